"""Observe: all that `up` and `status` know of a component's clusters, as one value that is read from Kubernetes."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..agent.protocol import Forward, Hold, HoldFailure, Reservation
from ..kube.client import Reader
from ..kube.snapshot import Snapshot, find_pods, find_workloads, is_head, snapshot_of
from ..plan.ladder import Ladder, Need, Sizes, needs_of
from ..render.labels import (
    OWNER_LABEL,
    group_of,
    is_autoscaled,
    is_preview,
    is_stable,
    place_of,
    recorded_shape,
    share_service_name,
)
from ..spec.owned import CLUSTER_LABEL
from ..spec.tree import Json, dig
from .earlier_size import earlier_size
from .expiry import is_standby, kept_until
from .overlap import Overlap, overlap_of, selections
from .readiness import bounds, has_taken_up_step, is_rejected, missing
from .scaling import is_gone, is_leaving, size_when_awake, was_parked

Role = Literal["serving", "stepping", "held", "canary", "candidate", "draining", "standby", "kept", "parked"]
Phase = Literal["switching", "stepping", "canary", "starting", "draining", "holding", "steady"]

#: Wide, since it compares the clock of the machine that runs `up` with this one's.
_CANARY_SECONDS = 60


class Component(NamedTuple):
    """What finds a component's objects."""

    name: str
    label: str
    owner: str


@dataclass(frozen=True)
class Generation:
    """One Ray cluster. A RayCluster has one, and a service one for each version."""

    name: str
    #: The pods asked of each workload, by its name, and the workloads whose size the autoscaler sets.
    sizes: Mapping[str, int] = field(default_factory=dict)
    autoscaled: frozenset[str] = frozenset()
    #: The workers asked of each group, and those that it runs when it is neither parked nor at a step.
    workers: Sizes = field(default_factory=dict)
    whole: Sizes = field(default_factory=dict)
    #: What its replicas take of the workers, and the pods in each replica of a group.
    shape: list[Reservation] = field(default_factory=list)
    needs: tuple[Need, ...] = ()
    hosts: Sizes = field(default_factory=dict)
    has_head: bool = False
    #: Whether it asks for any pod, or still has one.
    running: bool = False
    #: Whether a run has taken pods from it that it is to get back.
    parked: bool = False
    #: Whether a surplus worker is still stopping, and whether any is told to send its clients away.
    exiting: bool = False
    leaving: bool = False
    #: Whether an edit takes workers from it that no run has passed with, and whether they are gone by now.
    loses_workers: bool = False
    lost_workers: bool = False

    #: The last request to its sidecars, and the revision of the program that made it.
    request: str | None = None
    revision: int = 0
    has_minimums: bool = False
    #: False until the ConfigMap is there that its sidecars take orders from.
    can_be_told: bool = True
    #: What it lacks of all that it was told, and whether that request's config or checks have failed.
    missing: str | None = None
    rejected: bool = False
    #: Whether any of its pods takes requests, and whether the head does.
    answers: bool = False
    head_answers: bool = False
    #: The trial that it has last passed as a canary, and the generation that it hands a canary's share to.
    judged: str | None = None
    canary: tuple[str, float] | None = None
    #: The generation that it keeps on a share until a later run, and why that has lost the share, if it has.
    hold: Hold | None = None
    hold_failure: HoldFailure | None = None
    #: Why it lost its own share in a hold that has ended, if it has passed no trial since.
    lost_share: HoldFailure | None = None

    #: Its fraction of the replicas while it is at a step, and whether its last step has reached every pod.
    capacity: float | None = None
    confirmed: bool = True
    has_all_replicas: bool = True
    #: The share of its requests that it hands on. The generation that gets them has a Service for that.
    forward: Forward | None = None
    share_address: str | None = None

    #: Whether any workload goes at a deadline, when all of them do, and whether it served before that.
    expires: bool = False
    kept_until: str | None = None
    standby: bool = False

    snapshot: Snapshot = field(default=Snapshot({}, []), compare=False, repr=False)

    @property
    def number(self) -> int:
        """Only a service's has one."""
        return int(self.name.rpartition("-")[2])

    @property
    def at_step(self) -> bool:
        return self.capacity is not None

    @property
    def ladder(self) -> Ladder:
        return Ladder(self.whole, self.needs, self.hosts)

    @property
    def forwarded(self) -> float:
        return self.forward["share"] if self.forward else 0

    @property
    def has_shrunk(self) -> bool:
        return any(self.workers[group] < size for group, size in self.whole.items())

    @property
    def is_whole(self) -> bool:
        """Whether it has given up nothing to a stepwise rollout, or has it all back."""
        return not self.has_shrunk and self.capacity in (None, 1) and self.has_all_replicas and not self.leaving


@dataclass(frozen=True)
class State:
    generations: Mapping[str, Generation]
    #: The generation that each stable Service leads to. The first is the one that carries the requests.
    services: Mapping[str, str]
    overlap: Overlap | None = None
    #: The name of the preview Service, and the generation that it leads to.
    preview: tuple[str, str] | None = None
    live_services: list[Json] = field(default_factory=list, compare=False, repr=False)

    def __getitem__(self, name: str) -> Generation:
        return self.generations.get(name) or Generation(name)

    @property
    def serving(self) -> Generation | None:
        return next((self[name] for name in self.services.values()), None)

    @property
    def stepping(self) -> Generation | None:
        """The generation that the serving one hands its requests to, a few more at each step."""
        serving = self.serving
        return self[serving.forward["generation"]] if serving and serving.running and serving.forward else None

    @property
    def held(self) -> Generation | None:
        serving = self.serving
        return self[serving.hold["generation"]] if serving and serving.hold else None

    def role(self, generation: Generation) -> Role:
        serving = self.serving
        if generation == serving:
            return "serving"
        if not generation.running:
            return "parked"
        if generation == self.stepping:
            return "stepping"
        if serving and serving.canary and serving.canary[0] == generation.name:
            return "canary"
        if generation == self.held:
            return "held"
        if generation.kept_until:
            return "standby" if generation.standby else "kept"
        was_replaced = serving and generation.request and generation.revision < serving.revision
        return "draining" if was_replaced else "candidate"

    def share(self, generation: Generation) -> float:
        """Its fraction of the requests."""
        if not (serving := self.serving):
            return 0
        handed_on = dict([serving.canary]) if serving.canary else {}
        if self.stepping and not handed_on:
            handed_on = {self.stepping.name: serving.forwarded}
        if self.held and not handed_on:
            handed_on = {self.held.name: dig(serving.snapshot.report, "hold", "share", default=0)}
        return 1 - sum(handed_on.values()) if generation == serving else handed_on.get(generation.name, 0)

    @property
    def phase(self) -> Phase:
        roles = set(map(self.role, self.generations.values()))
        if self.overlap or len(set(self.services.values())) > 1:
            return "switching"
        if "stepping" in roles:
            return "stepping"
        if "canary" in roles:
            return "canary"
        if "candidate" in roles:
            return "starting"
        if "draining" in roles:
            return "draining"
        return "holding" if "held" in roles else "steady"


def observe(api: Reader, component: Component, expected: Iterable[str] = ()) -> State:
    """Reads the state. It has the generations that are `expected` even if they have no workload."""
    services = api.find("Service", {OWNER_LABEL: component.owner, component.label: component.name})
    # A service that has never served may change its name, and its earlier generations are still its own.
    workloads = [
        workload
        for workload in find_workloads(api, {OWNER_LABEL: component.owner})
        if workload["metadata"]["labels"].get(component.label) == component.name or not is_stable(workload)
    ]
    pods = find_pods(api, component.name, component.label)
    addresses = {service["metadata"]["name"]: service["spec"].get("clusterIP") for service in services}
    generations = {}
    for name in sorted({*expected, *map(_cluster_of, workloads)}):
        own = [workload for workload in workloads if _cluster_of(workload) == name]
        # Without a workload of ours, a pod with that label is another owner's.
        own_pods = [pod for pod in pods if own and pod.label(CLUSTER_LABEL) == name]
        snapshot = snapshot_of(api, name, own, own_pods)
        generations[name] = _generation(name, snapshot, addresses.get(share_service_name(name)))
    selected = {name: to for name, to in selections(services).items() if to in generations}
    previews = [
        (it["metadata"]["name"], dig(it, "spec", "selector", CLUSTER_LABEL)) for it in services if is_preview(it)
    ]
    return State(generations, selected, overlap_of(services), next(iter(previews), None), services)


def _cluster_of(workload: Json) -> str:
    return str(workload["metadata"]["labels"][CLUSTER_LABEL])


def _generation(name: str, snapshot: Snapshot, share_address: str | None) -> Generation:
    workloads, orders, step = list(snapshot.workloads.values()), snapshot.orders, snapshot.orders.step
    forward = step["forward"] if step else None
    workers, whole, hosts = Counter[str](), Counter[str](), Counter[str]()
    for workload in (workload for workload in workloads if not is_head(workload)):
        group, is_new = group_of(workload), step and not forward
        workers[group] += workload["spec"]["replicas"]
        whole[group] += size_when_awake(workload) - (0 if is_new else _out_of_reach(snapshot, workload))
        hosts[group] = max(hosts[group], place_of(workload)[1] + 1)
    shape = dig(forward, "shape") or recorded_shape(snapshot.head_workload)
    pods = [pod for pod in snapshot.pods if not is_gone(pod)]
    deadlines = list(map(kept_until, workloads))
    return Generation(
        name=name,
        sizes={key: workload["spec"]["replicas"] for key, workload in snapshot.workloads.items()},
        autoscaled=frozenset(key for key, workload in snapshot.workloads.items() if is_autoscaled(workload)),
        workers=dict(workers),
        whole={group: max(size, dig(forward, "whole", group, default=0)) for group, size in whole.items()},
        shape=shape,
        needs=needs_of(shape, replica_counts(snapshot), is_old=bool(forward or not step)),
        hosts=dict(hosts),
        has_head=bool(dig(snapshot.head_workload, "spec", "replicas")),
        running=bool(pods) or any(workload["spec"]["replicas"] for workload in workloads),
        parked=any(map(was_parked, workloads)),
        exiting=any(sum(pod.group == group for pod in pods) > size for group, size in workers.items()),
        leaving=any(map(is_leaving, snapshot.live_pods)) or bool(step and (step["leaving"] or step["drains"])),
        loses_workers=any(map(earlier_size, workloads)),
        lost_workers=any(earlier_size(workload) > _room(snapshot, workload) for workload in workloads),
        request=dig(orders.request or orders.scaler_request, "id"),
        revision=dig(orders.request, "revision", default=0),
        has_minimums=bool(dig(orders.scaler_request, "seconds")),
        can_be_told=orders.deliverable,
        missing=missing(snapshot),
        rejected=is_rejected(snapshot),
        answers=any(pod.serving for pod in pods),
        head_answers=bool(snapshot.head and snapshot.head.serving),
        judged=orders.judged,
        canary=_canary(snapshot),
        hold=orders.hold,
        hold_failure=orders.hold_failure if dig(orders.hold_failure, "hold") == dig(orders.hold, "id") else None,
        lost_share=orders.lost_share,
        capacity=step["capacity"] if step else None,
        confirmed=not step or has_taken_up_step(snapshot),
        has_all_replicas=not step or _runs_at_least(snapshot, step["replicas"]),
        forward=forward,
        share_address=share_address,
        expires=any(deadlines),
        kept_until=deadlines[0] if deadlines and all(deadlines) else None,
        standby=bool(workloads) and all(map(is_standby, workloads)),
        snapshot=snapshot,
    )


def replica_counts(snapshot: Snapshot) -> dict[str, dict[str, int]]:
    """Returns the whole size of each deployment, by application. One that is fixed may be autoscaled in the next."""
    if step := snapshot.orders.step:
        return step["replicas"]  # It has shrunk since.
    # Under load, Serve's target can be more than any cluster of this size will run.
    return {
        name: {key: max(it["least"], min(it["running"], it["target"])) for key, it in app["deployments"].items()}
        for name, app in dig(snapshot.report, "applications", default={}).items()
    }


def _room(snapshot: Snapshot, workload: Json) -> int:
    """Its size, or a lower maximum that its autoscaler has been given and has yet to act on."""
    return min(int(workload["spec"]["replicas"]), bounds(snapshot, workload)[1])


def _out_of_reach(snapshot: Snapshot, workload: Json) -> int:
    """The workers that the autoscaler has asked for, and that no node or no quota has room for."""
    if not is_autoscaled(workload) or was_parked(workload):
        return 0
    size, pods = workload["spec"]["replicas"], [pod for pod in snapshot.pods_of(workload) if pod.alive]
    placed = sum(pod.condition("PodScheduled").get("status") != "False" for pod in pods)
    is_refused = any(each["type"] == "ReplicaFailure" for each in dig(workload, "status", "conditions", default=[]))
    return max(0, int(size if is_refused else min(size, len(pods))) - placed)


def _canary(snapshot: Snapshot) -> tuple[str, float] | None:
    """A killed run leaves its canary behind, which the agent then lets lapse."""
    canary = snapshot.orders.canary
    if canary and time.time() - canary.get("sent_at", 0) < _CANARY_SECONDS:
        return canary["generation"], canary["share"]
    return None


def _runs_at_least(snapshot: Snapshot, replicas: dict[str, dict[str, int]]) -> bool:
    return all(
        dig(snapshot.report, "applications", application, "deployments", name, "running", default=0) >= count
        for application, counts in replicas.items()
        for name, count in counts.items()
    )
