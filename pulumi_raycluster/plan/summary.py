"""What an update will do, why, and what it costs, for a reviewer."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from ..render.autoscaler import bounds
from ..render.instance import Instance
from ..render.kinds.service import ServiceInstance
from ..render.versions import RENDER_VERSION
from ..spec.groups import SIZES
from ..spec.llm.configs import CONFIG_ARGUMENTS, builder_of
from ..spec.problems import Path
from ..spec.tree import Json
from .capacity import capacity, join, needs
from .client_addresses import decides_access, lost_addresses, narrowed_access
from .edits import APPLICATION, as_in_service, part_of, routes, unknown_paths
from .reasons import all_reasons, field_names, named_parts, not_known
from .record import assume_unchanged, read_spec, restore, store
from .safety import weaker_access

NO_RESTART = "no pod restarts"


@dataclass(frozen=True)
class Summary:
    outcome: str
    reason: str = ""
    #: Empty ones are left out.
    effects: Sequence[str] = ()
    #: The capacity that it takes beyond what runs now.
    needs: str = ""
    #: Whether requests or running work will, or may, be lost.
    downtime: bool = False
    #: The guards that the edit removes or loosens.
    weakens: Sequence[str] = ()
    #: With `prices`: what it costs in words, the most that it adds to a month unless that has no bound or is not
    #: known, and what it costs once.
    cost: str = ""
    most_monthly: float | None = 0
    one_off: float = 0
    #: What those amounts leave out, as nothing tells how long it lasts.
    open_ended: str = ""

    def __str__(self) -> str:
        first = f"{self.outcome}, because {self.reason}" if self.reason else self.outcome
        weakens = clause("WEAKENS SAFETY: {}", join(list(self.weakens)))
        return "; ".join(filter(None, [first, *self.effects, weakens, clause("needs {}", self.needs), self.cost]))

    def along_with(self, other: "Summary") -> "Summary":
        effects = [each for each in self.effects if each != NO_RESTART]
        return replace(self, effects=[*effects, f"also {other}"], downtime=self.downtime or other.downtime)

    def with_losses(self, losses: Sequence[str]) -> "Summary":
        return replace(self, effects=[*self.effects, *losses], downtime=self.downtime or any(losses))

    def stored(self) -> str:
        return store({**asdict(self), "effects": [*filter(None, self.effects)]})

    @classmethod
    def restored(cls, text: str) -> "Summary":
        return cls(**json.loads(text))


class Edit:
    """Two stored specs of a component, and what every kind of component says of the difference."""

    def __init__(self, kind: str, before: Json, after: Json, render_version: int = RENDER_VERSION) -> None:
        #: The new spec, as if no unknown value has changed.
        self.after = assume_unchanged(kind, after, before)
        self.before = before
        self.old, self.new = (restore(kind, each, render_version=render_version) for each in (before, self.after))
        unknown = unknown_paths(after)
        self.reasons = all_reasons(before, self.after, self.new.spec)
        #: The unknown values that could restart pods, and the others.
        self.risky_unknowns = [path for path in unknown if self._may_restart(path, after)]
        self.harmless_unknowns = [path for path in unknown if path not in self.risky_unknowns]

    def suspension(self, loss: str) -> Summary | None:
        was, will_be = self.old.spec.suspend, self.new.spec.suspend
        if ("suspend",) in self.harmless_unknowns:
            return Summary("may suspend, which stops every pod", not_known([("suspend",)]), downtime=True)
        if will_be and not was:
            return Summary("suspends, which stops every pod", effects=[loss], downtime=True)
        if was and not will_be:
            return Summary("resumes", needs=needs(capacity(self.new, assured=True)))
        return Summary("stays suspended") if will_be else None

    def perhaps_in_place(self) -> Summary | None:
        unknown = self.harmless_unknowns
        return Summary("may change in place", not_known(unknown), [NO_RESTART]) if unknown else None

    def growth(self) -> str:
        return needs(capacity(self.new, assured=True), capacity(self.old, assured=True, today=self.new))

    def resizing(self) -> list[str]:
        old, new = self.old.cluster, self.new.cluster
        pairs = [(old.workers.get(name, group), group) for name, group in new.workers.items()]
        effects = [self._shrinkage(), clause("deletes {}", join(sorted(self._named_workers())))]
        if old.autoscaling and new.autoscaling and any(then.replicas != now.replicas for then, now in pairs):
            effects.append("under autoscaling, replicas is only the size that a new cluster starts at")
        return effects

    def with_losses(self, summary: Summary, *, proven_first: bool = False) -> Summary:
        """Adds what any update can take away. Pods that are `proven_first` have shown that they need no more."""
        old, new = self.old, self.new
        summary = replace(summary, weakens=[*summary.weakens, *weaker_access(old.spec, new.spec)])
        if old.spec.suspend or new.spec.suspend:
            return summary
        gone = lost_addresses(old, new) if old.namespace == new.namespace else []
        emptied = [] if proven_first else sorted(_groups_with_pods(old) - _groups_with_pods(new))
        unknown = [path for path in self.risky_unknowns + self.harmless_unknowns if _may_cut_off(path)]
        losses = [
            clause("clients lose {}", join(gone)),
            *narrowed_access(old, new),
            clause("leaves no worker in {}", join(emptied)),
            clause("clients may lose an address or all capacity, depending on {}", field_names(unknown)),
        ]
        return summary.with_losses(losses)

    def stops_workers(self) -> bool:
        return bool(self._shrinkage() or self._named_workers())

    def _named_workers(self) -> set[str]:
        before, after = (
            {pod for group in it.cluster.workers.values() for pod in group.workers_to_delete}
            for it in (self.old, self.new)
        )
        return after - before

    def _shrinkage(self) -> str:
        old, new = self.old.cluster, self.new.cluster
        if old.autoscaling and new.autoscaling:
            groups = [(group, new.workers.get(name)) for name, group in old.workers.items()]
            lowered = any(not now or bounds(now)[1] < bounds(then)[1] for then, now in groups)
            return "stops any workers above the new maximum" if lowered else ""
        sizes = {name: new.pods_of(group) for name, group in new.workers.items()}
        lost = sum(max(0, old.pods_of(group) - sizes.get(name, 0)) for name, group in old.workers.items())
        return f"stops {_count(lost, 'worker')}" if lost and not self.old.spec.suspend else ""

    def _may_restart(self, path: Path, given: Json) -> bool:
        if self.new.cluster.gang is not None and path[-1] in SIZES:
            return True
        if self.new.cluster.model_cache and self._may_name_weights(path):
            return True
        if path[:2] == ("serve", "applications") and given.get("update_serve_in_place"):
            return False
        part = part_of(as_in_service(path))
        if path[0] == "serve" and path[5:7] in (("autoscaling_config",), ("autoscaling_config", "policy")):
            part = f"{APPLICATION} {path[2]}"
        if part in named_parts(self.after) - named_parts(self.before):
            # An added application may turn out to take the route of one that is removed.
            return path[-1] == "route_prefix" and bool(routes(self.before).keys() - routes(self.after).keys())
        return part is not None

    def _may_name_weights(self, path: Path) -> bool:
        """Whether the value there decides, or holds what decides, which cached model the pods mount."""
        if {"llm_configs", "model_loading_config", "revision"} & set(path):
            return True
        if not self.new.serve or path[:2] != ("serve", "applications") or path[3:4] != ("args",):
            return False
        builder = builder_of(self.new.serve.applications.get(str(path[2]), {}))
        return builder is not None and path[-1] in ("args", *CONFIG_ARGUMENTS[builder], "engine_kwargs", "load_format")


def creation(kind: str, data: Json) -> Summary:
    parsed = read_spec(kind, data)
    if parsed.spec.suspend:
        return Summary("creates a suspended cluster, with no pod")
    cluster = parsed.spec.cluster
    workers = _count(sum(map(cluster.pods_of, cluster.workers.values())), "worker")
    workers += ", with autoscaling" if cluster.autoscaling else ""
    workers += f", as one gang in queue {cluster.queue}" if cluster.queue else ""
    workers += " (some values are not known yet)" if parsed.defaulted else ""
    cost = needs(capacity(restore(kind, data))).replace(" more", "")
    return Summary(f"creates a head and {workers}", needs=cost)


def hurdles(new: ServiceInstance) -> str:
    checks, canary = new.spec.checks, new.spec.canary
    listed = [_count(len(checks), "check")] if checks else []
    if canary and canary.share:
        listed.append(f"{canary.seconds:g} seconds on {canary.share * 100:g}% of the requests")
    return clause("must first pass {}", join(listed))


def growth_note(new: ServiceInstance) -> str:
    return ", and as many more workers as the old generation has grown by" if new.cluster.autoscaling else ""


def clause(form: str, text: str) -> str:
    """Nothing, if there is no text to put in the form."""
    return form.format(text) if text else ""


def _may_cut_off(path: Path) -> bool:
    if path[0] == "serve":
        return decides_access(path) or path == ("serve", "target_capacity")
    return decides_access(path) or ("workers" in path[:2] and path[-1] in SIZES)


def _groups_with_pods(instance: Instance) -> set[str]:
    return {name for name, group in instance.cluster.workers.items() if instance.cluster.may_have_pods(group)}


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
