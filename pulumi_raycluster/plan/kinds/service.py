"""A RayService takes an edit in place if its pods can, and otherwise in another generation."""

import json
from dataclasses import replace
from typing import NoReturn, cast

from ...errors import RolloutError
from ...render.instance import Instance
from ...render.kinds.service import ServiceInstance
from ...render.versions import RENDER_VERSION, Feature
from ...spec.placeholders import has_unknown
from ...spec.problems import Problem, SpecError
from ...spec.tree import Json, dig
from ..capacity import capacity, join, needs
from ..cost import Use, use_of, with_cost
from ..edits import APPLICATION, changed_paths
from ..generations import Entry, Neighbours, pick
from ..holds import (
    MAY_ROLL,
    holding,
    is_held,
    might_hold,
    promoting,
    refuse_obstacles,
    refuse_unknown_server,
    removing,
    served_record,
    standing,
    staying,
)
from ..llm import as_served, model_costs, resizes, with_sizes
from ..planner import Pick, Planner, Seen
from ..reasons import application_edits, field_names, named_parts, not_known, rolling_reasons
from ..record import PlanRecord, assume_unchanged, restore, store
from ..replica_restarts import listed_deployments, newly_listed, restarting_edits
from ..safety import weaker_service
from ..serve_losses import drain_gaps, outages, reductions
from ..standby import Standby, load_standby
from ..strategies import STRATEGIES, Strategy, first_step
from ..summary import NO_RESTART, Edit, Summary, clause, creation


class ServicePlanner(Planner):
    kind = "RayService"

    def choose(self, earlier: PlanRecord | None, after: Json, assumed: Json, neighbours: Neighbours) -> Pick:
        before = json.loads(earlier["spec"]) if earlier else None
        table: list[Entry] = json.loads(earlier["generations"]) if earlier else []
        if before and table:
            # The first release did not record this, and its spec tells it for the latest pick.
            table[0].setdefault("deployments", listed_deployments(self._restore(before).serve))
        spec = self._restore(assumed).spec
        # After a failed attempt an earlier generation may still serve, unless no attempt could start pods.
        stay = before is not None and not self._strategy(before).starts_pods
        picked = pick(table, assumed, neighbours, stay=stay)
        # The Gate judges a generation that is in the table, as only it knows which one serves.
        if before and len(picked) > len(table) and not self._strategy(after).starts_pods:
            self._refuse_new_pods(before, assumed, table[0]["render_version"] if table else RENDER_VERSION)
        strategy, known = self._strategy(assumed), [each["generation"] for each in (table[:1] if stay else table)]
        competes = strategy.starts_pods and not strategy.stops_old_first and picked[0]["generation"] not in known
        if before and competes and dig(before, "cluster", "queue") and spec.cluster.queue:
            _refuse_new_priority(before, assumed)
        return Pick(picked[0]["render_version"], picked[0]["generation"], picked)

    def at_gate(self, passed: PlanRecord | None, wanted: PlanRecord, seen: Seen | None = None) -> Json:
        served = served_record(passed, seen and seen.serving) if passed else None
        new = self._generation(wanted, wanted, passed)
        if seen and seen.holds and not served:
            raise refuse_unknown_server(new, seen.serving)
        previous, held_behind = passed["previous"] if passed else "", 0
        if served and served["generation"] != wanted["generation"]:
            previous = store(Standby(generation=served["generation"], spec=served["spec"], seconds=0))
        if served and (seen.holds if seen else is_held(served, wanted, new)):
            refuse_obstacles(self._generation(served, wanted), new)
            held_behind = served["generation"]
        found = super().at_gate(passed, wanted) | {"previous": previous, "held_behind": held_behind}
        return found | {"standby": ""} if held_behind else found

    def standing(self, gate: PlanRecord, plan: PlanRecord) -> str:
        if not gate["held_behind"] or not (served := served_record(gate)):
            return ""
        return standing(self._generation(served, plan), self._generation(gate, plan), gate["held_since"])

    def summary_at_gate(self, passed: PlanRecord | None, wanted: PlanRecord) -> str:
        if not passed or not (served := served_record(passed)):
            return self._switch_summary(None, wanted).stored()
        if not passed["held_behind"]:
            return self._switch_summary(served, wanted).stored()
        old, held = self._generation(served, wanted), self._generation(passed, wanted)
        new, since = self._generation(wanted, wanted, passed), passed["held_since"]
        if new.generation != held.generation:
            return removing(self._switch_summary(served, wanted), old, held, new.generation, since).stored()
        # Another attempt may have removed the held pods.
        is_there = wanted["revision"] <= passed["revision"] + 1
        if not is_there or new.spec.suspend or STRATEGIES[new.spec.strategy].stops_old_first:
            return self._switch_summary(served, wanted).stored()
        edit = self._switch_summary(passed, wanted)
        if new.spec.holds:
            return staying(edit, old, held, new, since).stored()
        return promoting(self._switch_summary(served, wanted), edit, old, held, new, since).stored()

    def priced(self, summary: Summary, passed: PlanRecord | None, wanted: PlanRecord, new: Instance) -> Summary:
        """Against what serves, and with what a hold or a standby costs."""
        served = passed and served_record(passed)
        if not served or served["generation"] == wanted["generation"] or new.spec.suspend:
            return super().priced(summary, served, wanted, new)
        old, wants, held = self._generation(served, wanted), self._generation(wanted, wanted), None
        if is_held(served, wanted, wants):
            held = Use(step.requests, step.requests) if (step := first_step(old, wants)) else use_of(wants)
        given, seconds = json.loads(wanted["spec"]), wants.spec.keep_previous_seconds
        return with_cost(summary, old, new, given, held=held, standby_seconds=seconds)

    def _generation(self, record: PlanRecord, plan: PlanRecord, earlier: PlanRecord | None = None) -> ServiceInstance:
        """What is not known yet is taken to be as in the `earlier` record."""
        versions = {entry["generation"]: entry["render_version"] for entry in json.loads(plan["generations"])}
        data = assume_unchanged(self.kind, json.loads(record["spec"]), json.loads(earlier["spec"]) if earlier else None)
        number = record["generation"]
        found = restore(self.kind, data, generation=number, render_version=versions.get(number, RENDER_VERSION))
        return cast(ServiceInstance, found)

    def _switch_summary(self, passed: PlanRecord | None, wanted: PlanRecord) -> Summary:
        """`passed` is the record of what serves, or of the held generation that takes the edit."""
        after, generation = json.loads(wanted["spec"]), wanted["generation"]
        if not passed:
            spec = self._restore(after).spec
            return replace(creation(self.kind, after), effects=[] if spec.suspend else [*model_costs(spec)])
        before, serving = json.loads(passed["spec"]), passed["generation"]
        refuse_move(before, after)
        tried_since = wanted["revision"] > passed["revision"] + 1
        entries = {entry["generation"]: entry for entry in json.loads(wanted["generations"])}
        version = entries[serving]["render_version"] if serving in entries else RENDER_VERSION
        if serving != generation and not self._strategy(after).starts_pods:
            self._refuse_new_pods(before, after, version)
        of_held = bool(passed["held_behind"])
        standby, new = load_standby(passed["standby"]), self._generation(wanted, wanted, passed)
        summary = self.describe(
            before,
            after,
            serving,
            generation,
            returns=tried_since,
            served_version=version,
            wanted_version=new.render_version,
            of_held=of_held,
        )
        if is_held(passed, wanted, new):
            summary = replace(summary, effects=[f"generation {serving} keeps serving", *summary.effects])
        if standby and standby["generation"] == generation and not tried_since and not new.spec.suspend:
            summary = _back_to(standby, summary, new)
        elif standby and self.standby_at_gate(passed, wanted) != passed["standby"]:
            effect = f"frees the standby, generation {standby['generation']}, if it is still warm"
            summary = replace(summary, effects=[*summary.effects, effect])
        return summary

    def standby_at_gate(self, passed: PlanRecord | None, wanted: PlanRecord) -> str:
        spec, passed = self._restore(json.loads(wanted["spec"])).spec, passed and served_record(passed)
        if not passed or not spec.keep_previous_seconds or spec.suspend:
            return ""
        if passed["generation"] == wanted["generation"]:
            return passed["standby"]
        return store(Standby(generation=passed["generation"], spec=passed["spec"], seconds=spec.keep_previous_seconds))

    def describe(
        self,
        before: Json,
        after: Json,
        serving: int,
        generation: int,
        *,
        returns: bool,
        served_version: int = RENDER_VERSION,
        wanted_version: int = RENDER_VERSION,
        of_held: bool = False,
    ) -> Summary:
        """`returns` says that another generation was tried since `serving` passed with that render version.

        With `of_held`, the edit starts from a held generation, and `serving` is that one.
        """
        edit = Edit(self.kind, before, after)
        old, new = cast(ServiceInstance, edit.old), cast(ServiceInstance, edit.new)
        replaces_lost_head = replace(new, render_version=wanted_version).replaces_lost_head
        weakens = list(weaker_service(old.spec, new.spec, replaces_lost_head=replaces_lost_head))
        if suspension := edit.suspension(loss="the service is DOWN"):
            return edit.with_losses(replace(suspension, weakens=weakens))
        after, strategy, reasons = edit.after, self._strategy(edit.after), edit.reasons
        had, gets = as_served(before, served_version), as_served(after, served_version)
        listed, handed = listed_deployments(self._restore(had).serve), self._restore(gets).spec
        replicas = clause("replicas restart for {}", field_names(application_edits(had, gets)))
        replicas = replicas or clause("replicas restart as {}", join(restarting_edits(listed, handed)))
        unsure = clause("{} restarts if its code sets a runtime_env", join(newly_listed(listed, handed)))
        served = replace(old, render_version=served_version)
        if not served.has(Feature.STEERS_CONTROLLER) and serving > 1 and before["serve"] != after["serve"]:
            # The first release's agent raised minimums in Serve's config, and drops them with the next config.
            unsure = unsure or "replicas restart once if the last rollout raised a min_replicas that is set in code"
        effects = [replicas or unsure, *edit.resizing()]
        if new.spec.canary and any("user_config" in path for path in changed_paths(before, after)):
            reach = "the held generation's requests" if of_held and new.spec.holds else "every request"
            weakens += [f"a new user_config reaches {reach} at once, with no canary"] if generation == serving else []
        rollout = holding(served, new, generation) if new.spec.holds else strategy.describe(served, new)
        if not strategy.stops_old_first and not new.spec.holds:
            rollout = rollout.with_losses(drain_gaps(served, new.spec.drain))
        if generation != serving and (objection := strategy.objection(served, new)):
            raise SpecError(f"RayService {after['name']!r}", [Problem(("strategy",), objection)])
        in_place = Summary("in place", reasons, [NO_RESTART, *effects], edit.growth(), downtime=bool(replicas))
        if generation != serving:
            summary = replace(rollout, reason=self._rolling_reasons(before, after, served_version))
        elif edit.risky_unknowns:
            rolls = might_hold(new) if new.spec.holds else "it rolls"
            otherwise = f"if that changes, {rolls if strategy.starts_pods else 'it is refused'}"
            effects = [otherwise, *rollout.effects, clause("in any case, {}", reasons), *effects]
            downtime = rollout.downtime or bool(replicas)
            summary = Summary(MAY_ROLL, not_known(edit.risky_unknowns), effects, rollout.needs, downtime)
        elif returns:
            state = "which starts again if it was stopped" if strategy.stops_old_first else "which still serves"
            effects = ["" if strategy.stops_old_first else NO_RESTART, reasons, *effects]
            summary = replace(in_place, outcome=f"back to generation {generation}, {state}", reason="", effects=effects)
        elif reasons:
            summary = in_place
        else:
            same = Summary(f"stays as generation {generation} last served", effects=[NO_RESTART])
            summary = edit.perhaps_in_place() or same
        if any(part.startswith(APPLICATION) for part in named_parts(before) - named_parts(after)):
            summary = replace(summary, downtime=True)
        sizes = with_sizes(old.spec, new.spec)
        effects = [*summary.effects, *resizes(old.spec, new.spec), *reductions(*sizes)]
        summary = replace(summary, effects=effects, weakens=weakens).with_losses(list(outages(*sizes)))
        # Such a generation must serve without an emptied group before it gets the traffic.
        return edit.with_losses(summary, proven_first=generation != serving and not strategy.stops_old_first)

    def _refuse_new_pods(self, before: Json, after: Json, served_version: int) -> NoReturn:
        new, reasons = self._restore(after), self._rolling_reasons(before, after, served_version)
        advice = "undo the edit, or set strategy to 'blue_green' or 'recreate'"
        message = f"{new.spec.strategy!r} forbids new pods, which are needed because {reasons}; {advice}"
        raise SpecError(f"RayService {after['name']!r}", [Problem(("strategy",), message)])

    def _rolling_reasons(self, before: Json, after: Json, served_version: int) -> str:
        before, after = as_served(before, served_version), as_served(after, served_version)
        return rolling_reasons(before, after, self._restore(before), self._restore(after))

    def _restore(self, data: Json) -> ServiceInstance:
        return cast(ServiceInstance, restore(self.kind, data))

    def _strategy(self, data: Json) -> Strategy:
        """One that is not known yet counts as the default."""
        return STRATEGIES[self._restore(data).spec.strategy]


def _back_to(standby: Standby, rollout: Summary, new: ServiceInstance) -> Summary:
    warm = f"no pod starts while it is warm, which is for {standby['seconds']:g} seconds from its drain"
    cost = clause("{} if it is no longer warm", needs(capacity(new)))
    if new.spec.holds:
        return replace(rollout, effects=[f"it is the standby, and {warm}", *rollout.effects], needs=cost)
    effects = [warm, f"after that it is {rollout.outcome}", *rollout.effects]
    return replace(
        rollout, outcome=f"back to the standby, generation {standby['generation']}", effects=effects, needs=cost
    )


def refuse_move(served: Json, wanted: Json) -> None:
    """A service that has served keeps its name and namespace: its clients and its pods' account depend on both."""
    for field in ("name", "namespace"):
        if served[field] != wanted[field] and not has_unknown(wanted[field]):
            raise RolloutError(
                f"`{field}` cannot change from {served[field]!r} to {wanted[field]!r}, as the service's address would "
                f"stop answering.",
                f"set {field}={served[field]!r}. To move it, add a second RayService, move the "
                "clients, and then remove this one.",
            )


def _refuse_new_priority(before: Json, after: Json) -> None:
    """Which of two classes is higher cannot be read from inside a namespace."""
    changed = [path for path in changed_paths(before, after) if path[-1] in ("priority_class", "priorityClassName")]
    if changed:
        message = "could let the new generation preempt the one that serves; set strategy to 'recreate' for this edit"
        raise SpecError(f"RayService {after['name']!r}", [Problem(path, message) for path in changed])
