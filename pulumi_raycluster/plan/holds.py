"""A new generation that is held: which one keeps serving, what keeps an edit from being held, and the words for it."""

import json
from dataclasses import replace

from ..errors import RolloutError
from ..render.kinds.service import ServiceInstance
from ..render.pod import head_account
from ..render.versions import Feature
from ..spec.ports import head_ports
from ..spec.problems import Problem, SpecError
from .capacity import capacity, join, needs
from .record import PlanRecord
from .standby import load_standby
from .strategies import first_step, shared_claims
from .summary import NO_RESTART, Summary, clause, growth_note, hurdles

MAY_ROLL = "may roll"


def served_record(passed: PlanRecord, serving: int | None = None) -> PlanRecord | None:
    """The Gate's record as if the generation with the traffic had passed last. A killed switch leaves the earlier."""
    previous, number = load_standby(passed["previous"]), serving or passed["held_behind"] or passed["generation"]
    if number == passed["generation"]:
        return passed
    if previous and previous["generation"] == number:
        return {**passed, "generation": number, "spec": previous["spec"], "standby": "", "held_behind": 0}
    return None


def is_held(served: PlanRecord | None, wanted: PlanRecord, new: ServiceInstance) -> bool:
    """A first deploy, and one after a suspension, have nothing to keep serving."""
    if not served or served["generation"] == wanted["generation"]:
        return False
    return new.spec.holds and not json.loads(served["spec"]).get("suspend")


def refuse_unknown_server(new: ServiceInstance, serving: int) -> RolloutError:
    cause = f"Nothing can be held behind {new.spec.name}-{serving}, as a run that was cut short has left it serving."
    return RolloutError(cause, "deploy once with `promote` set to True.")


def refuse_obstacles(old: ServiceInstance, new: ServiceInstance) -> None:
    """Clients of both generations share the stable Services and the Secret with the token."""
    assert new.spec.canary
    before, after = (
        {
            "ports": (head_ports(each.cluster.head, each.serve), each.serve.scheme),
            "token": (each.cluster.lacks_auth, each.cluster.auth_token),
            "head's ServiceAccount": head_account(each),
        }
        for each in (old, new)
    )
    reasons = [clause("it changes the {}", join([part for part in before if before[part] != after[part]]))]
    advice = "set it to True for this edit"
    if new.spec.suspend:
        reasons, advice = ["it suspends the service"], "promote or revert the new version first"
    elif not new.has(Feature.HOLDS):
        reasons.append(f"an older release of this package made {new.name}")
    elif not reasons[0] and new.spec.canary.share and not old.has(Feature.HOLDS):
        reasons, advice = (
            ["an older release of this package made the generation that serves"],
            f"{advice}, or `share` to 0",
        )
    elif not reasons[0] and (step := first_step(old, new)) and step.obstacle:
        reasons, advice = [step.obstacle], "raise `stepwise.max_surge`, or lower `share`"
    if listed := join([*filter(None, reasons)]):
        problem = Problem(("canary", "promote"), f"False cannot hold this edit, as {listed}; {advice}")
        raise SpecError(f"RayService {new.spec.name!r}", [problem])


def standing(old: ServiceInstance, held: ServiceInstance, since: str) -> str:
    """Such as "generation 2 is held since 2026-01-05T17:00:00Z on 10% of the requests, and takes 4 GPUs"."""
    return f"generation {held.generation} is {_held(held, since)}{clause(', and takes {}', _taken(old, held))}"


def holding(old: ServiceInstance, new: ServiceInstance, generation: int) -> Summary:
    """Stands in for the strategy's own words. What the switch would cost is told when it is promoted."""
    in_steps = first_step(old, new)
    return Summary(
        f"holds generation {generation} {_share(new)}",
        effects=["only the first step starts" if in_steps else "", shared_claims(old, new), hurdles(new)],
        needs=clause("{} while it is held" + ("" if in_steps else growth_note(new)), _cost(old, new)),
    )


def might_hold(new: ServiceInstance) -> str:
    return f"a new generation is held {_share(new)}"


def staying(edit: Summary, old: ServiceInstance, held: ServiceInstance, new: ServiceInstance, since: str) -> Summary:
    """`edit` is from the held generation's spec, and needs no new pods as far as is known."""
    name, moves = f"the held generation {new.generation}", _fraction(held) != _fraction(new)
    outcome = f"moves {name} from {_percent(held)} to {_percent(new)} of the requests" if moves else f"changes {name}"
    state = f"it is held{clause(' since {}', since)}" if moves else f"it is {_held(new, since)}"
    effects = [*edit.effects, _first_trial(held, new), state + clause(", and takes {}", _taken(old, held))]
    if edit.outcome == MAY_ROLL:
        outcome, effects = f"may replace {name}", [*edit.effects, standing(old, held, since)]
    return replace(edit, outcome=outcome, effects=[*effects, f"generation {old.generation} keeps serving as it is"])


def promoting(
    rollout: Summary, edit: Summary, old: ServiceInstance, held: ServiceInstance, new: ServiceInstance, since: str
) -> Summary:
    """`rollout` is from the spec that serves, and `edit` from the held generation's."""
    outcome = f"{'may promote' if edit.outcome == MAY_ROLL else 'promotes'} generation {new.generation}"
    was = f"it was {_held(held, since)}"
    if first_step(old, new):
        cost = clause("{}, counting what it takes already", rollout.needs)
        found = replace(rollout, outcome=f"{outcome} stepwise", effects=[was, *rollout.effects], needs=cost)
    else:
        way, cost = "the same pods take all the traffic", edit.needs
        if step := first_step(old, held):
            way, cost = "the rest of its pods start", clause("{} until the switch", needs(capacity(new), step.requests))
        own = edit.effects if edit.outcome == MAY_ROLL else [way, *edit.effects, _first_trial(held, new)]
        rest = [it for it in rollout.effects if it not in (hurdles(new), shared_claims(old, new), *own)]
        found = replace(rollout, outcome=outcome, effects=[was, *own, *rest], needs=cost)
    weakens = list(dict.fromkeys([*rollout.weakens, *edit.weakens]))
    return replace(found, reason=edit.reason, downtime=rollout.downtime or edit.downtime, weakens=weakens)


def removing(summary: Summary, old: ServiceInstance, held: ServiceInstance, generation: int, since: str) -> Summary:
    """Adds the end of the held generation to the way from the one that serves to another."""
    effect = f"removes generation {held.generation}, which is {_held(held, since)}"
    effect += clause(", and frees {}", _taken(old, held))
    if generation != old.generation:
        return replace(summary, effects=[f"first {effect}", *summary.effects])
    kept = [it for it in summary.effects if it != NO_RESTART]
    if summary.outcome == MAY_ROLL or summary.downtime:
        return replace(summary, effects=[effect, *kept])
    effects = [effect, clause("in place, {}", summary.reason), *kept]
    return replace(summary, outcome=f"back to generation {generation}, which still serves", reason="", effects=effects)


def _first_trial(held: ServiceInstance, new: ServiceInstance) -> str:
    return hurdles(new) if _fraction(new) and not _fraction(held) else ""


def _held(held: ServiceInstance, since: str) -> str:
    return f"held{clause(' since {}', since)} {_share(held)}"


def _fraction(instance: ServiceInstance) -> float:
    return instance.spec.canary.share if instance.spec.canary else 0


def _percent(instance: ServiceInstance) -> str:
    return f"{_fraction(instance) * 100:g}%"


def _share(new: ServiceInstance) -> str:
    return f"on {_percent(new)} of the requests" if _fraction(new) else "with no real traffic"


def _taken(old: ServiceInstance, held: ServiceInstance) -> str:
    return _cost(old, held).replace(" more", "")


def _cost(old: ServiceInstance, new: ServiceInstance) -> str:
    return needs(step.requests if (step := first_step(old, new)) else capacity(new))
