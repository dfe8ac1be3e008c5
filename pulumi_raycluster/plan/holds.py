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
from .strategies import first_step
from .summary import NO_RESTART, Summary, clause, hurdles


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


def standing(old: ServiceInstance, new: ServiceInstance, since: str) -> str:
    """Such as "generation 2 is held since 2026-01-05T17:00:00Z on 10% of the requests, and takes 4 GPUs"."""
    cost = clause(", and takes {}", _cost(old, new).replace(" more", ""))
    return f"generation {new.generation} is held{clause(' since {}', since)} {_share(new)}{cost}"


def holding(rollout: Summary, old: ServiceInstance, new: ServiceInstance) -> Summary:
    """For a generation that is not held yet. What the switch would cost is told when it is promoted."""
    return Summary(
        f"holds generation {new.generation} {_share(new)}",
        rollout.reason,
        [f"generation {old.generation} keeps serving", hurdles(new)],
        clause("{} until it is promoted or reverted", _cost(old, new)),
        weakens=rollout.weakens,
    )


def staying(edit: Summary, old: ServiceInstance, new: ServiceInstance, since: str) -> Summary:
    """`edit` is from the held generation's spec, and is in place."""
    effects = [standing(old, new, since), *edit.effects, f"generation {old.generation} keeps serving as it is"]
    return replace(edit, outcome="changes the held generation", effects=effects)


def promoting(rollout: Summary, held: str, new: ServiceInstance, *, in_steps: bool) -> Summary:
    outcome = f"promotes generation {new.generation}"
    if in_steps:
        return replace(rollout, outcome=f"{outcome} stepwise", effects=[f"now {held}", *rollout.effects])
    effects = [f"now {held}", "the same pods take all the traffic", NO_RESTART]
    return replace(
        rollout, outcome=outcome, effects=effects + [it for it in rollout.effects if it != hurdles(new)], needs=""
    )


def _share(new: ServiceInstance) -> str:
    share = new.spec.canary.share if new.spec.canary else 0
    return f"on {share * 100:g}% of the requests" if share else "with no real traffic"


def _cost(old: ServiceInstance, new: ServiceInstance) -> str:
    return needs(step.requests if (step := first_step(old, new)) else capacity(new))
