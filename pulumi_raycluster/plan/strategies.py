"""How a service moves from one generation to the next: each strategy as data, with its line in the preview."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

from ..render.kinds.service import ServiceInstance
from ..render.models import CACHE_VOLUME
from ..render.shape import shape_of
from ..render.versions import Feature
from ..render.workloads import workloads
from ..spec.placeholders import UNKNOWN
from ..spec.replicas import replica_needs
from ..spec.stepwise import step_obstacles
from ..spec.tree import dig
from .capacity import Amounts, capacity, join, needs
from .ladder import Ladder, Sizes, hosts_of, needs_of
from .models import pulls
from .steps import Move
from .summary import Summary, clause, growth_note, hurdles

OLD_AGENT = "an older release of this package made the generation that serves"
OTHER_STRATEGY = "set `strategy` to 'blue_green' or 'recreate' for this edit"


@dataclass(frozen=True)
class Strategy:
    #: What a move from the first generation to the second costs, and what clients notice of it.
    describe: Callable[[ServiceInstance, ServiceInstance], Summary]
    starts_pods: bool = True
    #: All pods may be unavailable, and none may be spare.
    stops_old_first: bool = False
    #: The limits are those of `stepwise`. Otherwise all pods may be spare, and none may be unavailable.
    in_steps: bool = False

    def objection(self, old: ServiceInstance, new: ServiceInstance) -> str | None:
        """Returns why it cannot make that move, and what to do about it."""
        if self.in_steps and not new.spec.stepwise.fall_back and (obstacle := _obstacle(old, new)):
            return f"'stepwise' cannot work, as {obstacle}; change that, or {OTHER_STRATEGY}"
        return None


def _blue_green(old: ServiceInstance, new: ServiceInstance) -> Summary:
    cost = clause("{} until the switch" + growth_note(new), needs(capacity(new)))
    effects = [shared_claims(old, new), hurdles(new)]
    if (overlap := new.spec.balancer_seconds) and old.serve.http_port != new.serve.http_port:
        effects.append("requests through a load balancer FAIL until it has checked the new port")
    elif overlap:
        effects.append(f"both versions answer for {overlap:g} seconds, until load balancers use the new pods")
    if seconds := new.spec.keep_previous_seconds:
        held = clause(", which holds {}", needs(capacity(old)).replace(" more", ""))
        effects.append(f"keeps the old generation warm for {seconds:g} seconds{held}")
    return Summary("blue/green", effects=effects, needs=cost)


def _recreate(old: ServiceInstance, new: ServiceInstance) -> Summary:
    cost = clause("{}" + growth_note(new), needs(capacity(new), capacity(old)))
    effects = [pulls(old, new), "the service is DOWN until the new pods are ready", hurdles(new)]
    return Summary("recreate", effects=effects, needs=cost, downtime=True)


def _stepwise(old: ServiceInstance, new: ServiceInstance) -> Summary:
    move = _move(old, new)
    if obstacle := _obstacle(old, new):
        whole = _blue_green(old, new)
        return replace(whole, effects=[f"not in steps, as {obstacle}", *whole.effects])
    if not (rounds := move.rounds({}, move.falling.whole)):
        refusal = f"`up` refuses it unless autoscaling has added workers to the old generation, as {move.obstacle}"
        return Summary("stepwise", effects=[refusal])
    peak: Amounts = {}
    for step, falling in zip(rounds, [move.falling.whole, *(step.falling for step in rounds)], strict=False):
        parts = _requests(new, step.rising), _requests(old, falling)
        both = {unit: sum(part.get(unit, 0) for part in parts) for unit in {**parts[0], **parts[1]}}
        peak = {unit: max(peak.get(unit, 0), amount) for unit, amount in both.items()}
    lowest = move.lowest_capacity(rounds)
    effects = [
        f"{len(rounds)} step{'' if len(rounds) == 1 else 's'}"
        + (" at the starting size, and autoscaling pauses meanwhile" if new.cluster.autoscaling else ""),
        pulls(old, new),
        "both versions answer meanwhile",
        f"capacity falls to {float(lowest):.0%}" if lowest < 1 else "capacity stays at 100%",
        shared_claims(old, new),
        hurdles(new) + (", at every step" if new.spec.canary else ""),
    ]
    return Summary("stepwise", effects=effects, needs=clause("{} until the end", needs(peak, capacity(old))))


class FirstStep(NamedTuple):
    requests: Amounts
    #: Why it cannot be held.
    obstacle: str | None


def first_step(old: ServiceInstance, new: ServiceInstance) -> FirstStep | None:
    """None unless the rollout is in steps."""
    if new.spec.strategy != "stepwise" or _obstacle(old, new):
        return None
    move, share = _move(old, new), new.spec.canary.share if new.spec.canary else 0
    if not any(move.falling.whole.values()):
        return None
    return FirstStep(_requests(new, move.first_step()), move.hold_obstacle(move.first_step(), share))


def _requests(instance: ServiceInstance, workers: Sizes) -> Amounts:
    """`capacity` takes the size of each workload, and a multi-host group has one for each of its pods."""
    cluster = instance.cluster
    count = {name: cluster.replicas_of(it) * it.hosts if it.hosts > 1 else 1 for name, it in cluster.workers.items()}
    sizes = {name: Fraction(size, count[name] or 1) for name, size in workers.items()}
    return capacity(instance, workers=sizes)


def _move(old: ServiceInstance, new: ServiceInstance) -> Move:
    """As `up` will find it, if the old generation runs its least replicas."""
    shape, old_shape, counts = shape_of(new.spec), shape_of(old.spec), dict[str, dict[str, int]]()
    for each in old_shape:
        counts.setdefault(each["application"], {})[each["deployment"]] = each["least"]
    recorded = old_shape if old.has(Feature.STEPS_BY_REPLICA) else []
    rising, falling = (
        Ladder({name: cluster.pods_of(group) for name, group in cluster.workers.items()}, held, hosts_of(cluster))
        for cluster, held in (
            (new.cluster, needs_of(shape, counts, is_old=False)),
            (old.cluster, needs_of(recorded or shape, counts, is_old=True)),
        )
    )
    return Move.within(new.spec.stepwise, rising, falling, keeps_worker=not old.spec.serve_on_head)


def outdated(new: ServiceInstance) -> str | None:
    """A program that returns to an earlier generation gets that generation's render version."""
    if new.spec.uses_haproxy and not new.has(Feature.STEPS_UNDER_HAPROXY):
        return f"an older release of this package made {new.name}, which uses HAProxy"
    if max(hosts_of(new.cluster).values(), default=1) > 1 and not new.has(Feature.STEPS_BY_REPLICA):
        return f"an older release of this package made {new.name}, which has a multi-host group"
    return None


def _obstacle(old: ServiceInstance, new: ServiceInstance) -> str | None:
    for _, reason in (*step_obstacles(new.spec), *step_obstacles(old.spec)):
        return reason
    if not old.has(Feature.STEERS_CONTROLLER):
        return OLD_AGENT
    if old.spec.uses_haproxy and not old.has(Feature.STEPS_UNDER_HAPROXY):
        return f"{OLD_AGENT}, and its HAProxy cannot forward a share of its requests"
    if any(need.gang > 1 for need in replica_needs(old.spec)) and not old.has(Feature.STEPS_BY_REPLICA):
        return f"{OLD_AGENT}, and its replicas start in gangs"
    move = _move(old, new)
    # Under autoscaling, only `up` knows the sizes.
    return None if old.cluster.autoscaling or move.rounds({}, move.falling.whole) else move.obstacle


def shared_claims(old: ServiceInstance, new: ServiceInstance) -> str:
    shared = join(sorted(_lone_claims(old) & _lone_claims(new)))
    return clause("both generations mount the claim {}, which fails if it attaches to one node only", shared)


def _lone_claims(instance: ServiceInstance) -> set[str]:
    """Those that one pod mounts. A preview cannot read a claim, but one that several pods share will take more."""
    pods = Counter[str]()
    for workload in workloads(instance).values():
        volumes = [each for each in workload["spec"]["template"]["spec"]["volumes"] if each["name"] != CACHE_VOLUME]
        claims = {dig(volume, "persistentVolumeClaim", "claimName") for volume in volumes}
        pods.update(dict.fromkeys(filter(None, claims), workload["spec"]["replicas"]))
    return {claim for claim, count in pods.items() if count == 1 and UNKNOWN not in claim}


STRATEGIES = {
    "blue_green": Strategy(_blue_green),
    "stepwise": Strategy(_stepwise, in_steps=True),
    "recreate": Strategy(_recreate, stops_old_first=True),
    "none": Strategy(lambda *_: Summary("is refused"), starts_pods=False),
}
