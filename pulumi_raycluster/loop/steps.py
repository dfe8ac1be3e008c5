"""A generation's part in a stepwise rollout: how it hands on requests, grows and shrinks."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Callable
from typing import Any, cast

from ..agent.protocol import STEP_KEY, Deployment, Forward, Step, StepReport
from ..errors import DoesNotFit, RolloutError
from ..kube.sidecar_status import send
from ..kube.snapshot import Pod, Snapshot, is_head, take_snapshot
from ..plan.ladder import Ladder, Sizes
from ..plan.steps import Limits, Move
from ..render.labels import group_of, is_host, place_of
from ..spec.owned import REPLICA_INDEX_LABEL
from ..spec.tree import Json, dig
from .goal import Goal, Timeouts
from .readiness import has_taken_up_step
from .scaling import is_leaving, mark_as_leaving, resize, wait_for_exits
from .session import Session
from .state import Generation, State, replica_counts

#: Long enough for a head that restarts.
_ANSWER_SECONDS = 180
#: A replica's bundles and actors go a moment after it.
_RELEASE_SECONDS = 10
#: For the controllers to see one change before the next.
_CACHE_SECONDS = 0.5
MORE_SURGE = "raise `stepwise.max_surge`, or choose another `strategy`."


def heading(state: State, goal: Goal) -> str:
    """Says how far a stepwise rollout has got, ahead of each line of progress."""
    old, new = state.serving, state.stepping
    if not old or not new or not old.forward:
        return ""

    def describe(generation: Generation, share: float) -> str:
        count = sum(deployment["running"] for deployment in _deployments(generation.snapshot))
        return f"{generation.name} {share:.0%}, {count} replica{'' if count == 1 else 's'}"

    step = "back"
    if new.name == goal.target:
        move = Move(goal.ladder, old.ladder, old.forward["limits"], keeps_worker=not old.head_answers)
        count, left = len(move.rounds({}, old.whole) or []), len(move.rounds(new.workers, old.workers) or [])
        step = f"step {max(count - left, 0) + 1}/{count}"
    return f"{step} ({describe(new, old.forwarded)}; {describe(old, 1 - old.forwarded)}): "


class Steps:
    def __init__(self, session: Session, timeouts: Timeouts, generation: Generation) -> None:
        self._session, self._timeouts, self._generation, self.name = session, timeouts, generation, generation.name
        self._step = generation.snapshot.orders.step

    def send(self, **changes: Any) -> None:
        seconds = self._timeouts.most_drain_seconds
        first = Step(
            id="", capacity=0, replicas={}, stop_seconds=seconds, leaving=[], vacating=[], drains=False, forward=None
        )
        self._step = cast(Step, {**(self._step or first), **changes, "id": uuid.uuid4().hex})
        send(self._session.api, self.name, {STEP_KEY: self._step})

    def end(self) -> None:
        self._keep_all_but([])
        send(self._session.api, self.name, {STEP_KEY: None})

    def open_share(self, new: Steps, url: str, limits: Limits) -> None:
        """Holds this generation at its size, so that a fraction of it means something."""
        old = self._generation
        forward = Forward(
            generation=new.name,
            url=url,
            share=old.forwarded,
            limits={group: list(limit) for group, limit in limits.items()},
            whole=old.whole,
            # An older release recorded none, and its model is most likely the same.
            shape=old.shape or new._generation.shape,
        )
        replicas = replica_counts(old.snapshot)
        new.send(replicas=replicas, drains=False)
        self.send(forward=forward, replicas=replicas, capacity=dig(self._step, "capacity", default=1))

    def set_share(self, share: float) -> None:
        self.send(forward={**dig(self._step, "forward"), "share": share})

    def confirm(self) -> None:
        if not self._wait(lambda _: True, _ANSWER_SECONDS, f"waiting for {self.name}"):
            url = dig(self._step, "forward", "url")
            reach = f"check that its pods may reach {url}, and " if url else ""
            raise RolloutError(
                f"{self.name} has not confirmed the current step of the rollout in {_ANSWER_SECONDS} seconds.",
                f"{reach}read `kubectl logs -n {self._session.api.namespace} {self.name}-head-0 -c agent`.",
            )

    def grow(self, workers: Sizes, ladder: Ladder) -> None:
        for pod in _rest_of_stopped_slices(self._snapshot()):
            # The agent would replace it anyway once its slice is whole, and a replica may be on it by then.
            self._session.api.delete("Pod", pod.name)
        self._keep_all_but([])
        self.send(capacity=float(ladder.capacity_of(workers)), leaving=[], vacating=[], drains=False)
        self._resize(workers, ladder.whole)

    def shrink(self, workers: Sizes) -> None:
        ladder, now = self._generation.ladder, self._generation.workers
        if surplus := {group: size - workers[group] for group, size in now.items() if size > workers[group]}:
            self._stop_replicas(float(ladder.capacity_of(workers)))
            self._free(*self._choose(workers, surplus))
            self._resize(workers, ladder.whole)
        wait_for_exits(self._session, self.name, workers, _ANSWER_SECONDS)

    def _snapshot(self) -> Snapshot:
        return take_snapshot(self._session.api, self.name)

    def _resize(self, workers: Sizes, whole: Sizes) -> None:
        """The rest of a group counts as parked, so that waking makes it whole."""
        snapshot, hosts = self._snapshot(), Counter[str]()
        for workload in _first_to_run(snapshot):
            group = group_of(workload)
            size, most = (1, 1) if is_head(workload) else (workers.get(group, 0), whole.get(group, 0))
            if is_host(workload):
                size, most = int(hosts[group] < size), int(hosts[group] < most)
                hosts[group] += 1
            resize(self._session.api, workload, size, parked_size=most if size < most else None)

    def _keep_all_but(self, leaving: list[str]) -> None:
        for pod in self._snapshot().live_pods:
            if is_leaving(pod) != (pod.name in leaving):
                mark_as_leaving(self._session.api, pod, leaving=pod.name in leaving)

    def _stop_replicas(self, capacity: float) -> None:
        if not capacity:
            # A request that waits for its turn at a replica would never get one.
            self._wait(lambda step: not step["own_requests"], self._timeouts.most_drain_seconds, "ending requests")
        # Under HAProxy, a canary's requests pass through replicas, and Serve does not wait for those.
        self._wait(
            lambda step: not step.get("relayed"), self._timeouts.most_drain_seconds, "ending the canary's requests"
        )
        self.send(capacity=capacity)
        self.confirm()

    def _choose(self, workers: Sizes, surplus: Sizes) -> tuple[list[Pod], Snapshot]:
        """Picks the least used workers, once the surplus replicas have stopped."""
        # The time for their bundles to go begins only after their last requests have ended.
        self._wait_for_surplus()
        for _ in self._session.clock.ticks(_RELEASE_SECONDS):
            snapshot = self._wait_for_surplus()
            pods = [pod for group in surplus for pod in _least_used(snapshot, group, workers[group])]
            if not any(pod.name in _occupied(snapshot) for pod in pods):
                break
        return pods, snapshot

    def _wait_for_surplus(self) -> Snapshot:
        seconds = self._timeouts.most_drain_seconds + _ANSWER_SECONDS
        if not (snapshot := self._wait(lambda step: step["occupied"] is not None, seconds, "stopping replicas")):
            raise RolloutError(f"The surplus replicas of {self.name} have not stopped in {seconds:g} seconds.")
        return snapshot

    def _free(self, pods: list[Pod], snapshot: Snapshot) -> None:
        """Their proxies carry requests for other pods too, so those end first. Then any replica that is left moves."""
        session, names = self._session, [pod.name for pod in pods]
        occupied = [pod for pod in pods if pod.name in _occupied(snapshot)]
        # Serve moves a replica off a drained node, and not a shard.
        can_move = dig(snapshot.report, "step", "can_vacate") and all(_replicas_on(snapshot, pod) for pod in occupied)
        if occupied and not (can_move and _has_room(snapshot, pods)):
            raise DoesNotFit(_in_the_way(self.name, snapshot, occupied[0]), MORE_SURGE)
        self._keep_all_but(names)
        self.send(leaving=names)
        # Only the Services that clients use are followed by load balancers.
        delay = self._timeouts.least_drain_seconds if dig(self._step, "forward") else 0
        deadline, listed = self._timeouts.most_drain_seconds, ", ".join(names)
        earliest = session.clock.now() + min(delay, deadline)
        if not self._wait(lambda step: step["drain"]["idle"], deadline, f"draining {listed}") and deadline:
            session.warn(f"{listed} reached the drain deadline of {deadline:g} seconds; open requests are cut.")
        session.clock.sleep(max(_CACHE_SECONDS, earliest - session.clock.now()))
        if occupied:
            self.send(vacating=[pod.name for pod in occupied])

        def are_empty(step: StepReport) -> bool:
            return step["occupied"] is not None and set(step["occupied"]).isdisjoint(names)

        doing = f"moving replicas off {listed}" if occupied else "stopping workers"
        if not self._wait(are_empty, self._timeouts.ready_seconds, doing):
            raise RolloutError(_in_the_way(self.name, self._snapshot(), (occupied or pods)[0]), MORE_SURGE)
        self._wait_until_first_to_go(names)

    def _wait_until_first_to_go(self, names: list[str]) -> None:
        """A ReplicaSet removes a pod that is not Ready before any that is, whatever their costs."""
        for _ in self._session.clock.ticks(_ANSWER_SECONDS):
            snapshot = self._snapshot()
            groups = {pod.group for pod in snapshot.live_pods if pod.name in names and pod.ready and not _slice(pod)}
            used = [pod for pod in snapshot.live_pods if pod.group in groups and pod.name in _occupied(snapshot)]
            if not (ahead := [pod for pod in used if not pod.ready]):
                return
            self._session.progress(f"waiting until {ahead[0].name} is Ready")
        raise RolloutError(f"{ahead[0].name} holds a replica and is not Ready, so Kubernetes would remove it first.")

    def _wait(self, holds: Callable[[StepReport], bool], seconds: float, doing: str) -> Snapshot | None:
        for _ in self._session.clock.ticks(seconds):
            snapshot = self._snapshot()
            if obstacle := dig(snapshot.report, "step_obstacle"):
                raise DoesNotFit(f"{self.name} cannot move in steps, as {obstacle}.", "choose another `strategy`.")
            if has_taken_up_step(snapshot) and holds(dig(snapshot.report, "step")):
                return snapshot
            self._session.progress(doing)
        return None


def _deployments(snapshot: Snapshot) -> list[Deployment]:
    applications = dig(snapshot.report, "applications", default={}).values()
    return [deployment for application in applications for deployment in application["deployments"].values()]


def _occupied(snapshot: Snapshot) -> list[str]:
    return list(dig(snapshot.report, "step", "occupied", default=[]))


def _replicas_on(snapshot: Snapshot, pod: Pod) -> int:
    return sum(deployment["nodes"].get(pod.ip, 0) for deployment in _deployments(snapshot))


def _slice(pod: Pod) -> str:
    """Its replica of a multi-host group, if it is in one."""
    return pod.label(REPLICA_INDEX_LABEL)


def _rest_of_stopped_slices(snapshot: Snapshot) -> list[Pod]:
    """The empty hosts that a step was about to stop when it was cancelled, after it had stopped others of a slice."""
    hosts = [(it, (group_of(it), place_of(it)[0])) for it in snapshot.workloads.values() if is_host(it)]
    stopped = {place for host, place in hosts if not host["spec"]["replicas"]}
    pods = [pod for host, place in hosts if place in stopped for pod in snapshot.pods_of(host)]
    return [pod for pod in pods if pod.alive and is_leaving(pod) and pod.name not in _occupied(snapshot)]


def _first_to_run(snapshot: Snapshot) -> list[Json]:
    """The workloads, with the hosts whose pods stay ahead of the others, and then those that complete a slice."""
    stays = {
        name: any(pod.alive and not is_leaving(pod) for pod in snapshot.pods_of(it)) * it["spec"]["replicas"]
        for name, it in snapshot.workloads.items()
    }
    begun = {(group_of(it), place_of(it)[0]) for name, it in snapshot.workloads.items() if stays[name]}

    def rank(workload: Json) -> tuple[bool, bool, bool, tuple[int, int]]:
        is_begun = (group_of(workload), place_of(workload)[0]) in begun
        return (
            not stays[workload["metadata"]["name"]],
            not workload["spec"]["replicas"],
            not is_begun,
            place_of(workload),
        )

    return sorted(snapshot.workloads.values(), key=rank)


def _least_used(snapshot: Snapshot, group: str, staying: int) -> list[Pod]:
    """Among equals, whole slices go first, and so do pods that no node has taken."""
    occupied, held, sizes = _occupied(snapshot), Counter[str](), Counter[str]()
    for pod in (pod for pod in snapshot.live_pods if pod.group == group):
        held[_slice(pod)] += pod.name in occupied
        sizes[_slice(pod)] += 1

    def use(pod: Pod) -> tuple[Any, ...]:
        own, part = (pod.name in occupied, _replicas_on(snapshot, pod)), _slice(pod)
        return own, held[part], sizes[part], part, bool(pod.ip), pod.ready, not is_leaving(pod), pod.name

    pods = sorted((pod for pod in snapshot.live_pods if pod.group == group), key=use)
    return pods[: max(0, len(pods) - staying)]


def _has_room(snapshot: Snapshot, leaving: list[Pod]) -> bool:
    """A drain cannot be taken back. If no replica has stopped, nothing has made room for a move."""
    stays = any(pod.is_worker and pod not in leaving for pod in snapshot.live_pods)
    whole = sum(sum(counts.values()) for counts in dig(snapshot.orders.step, "replicas", default={}).values())
    return stays and whole > sum(deployment["target"] for deployment in _deployments(snapshot))


def _in_the_way(generation: str, snapshot: Snapshot, pod: Pod) -> str:
    applications = dig(snapshot.report, "applications", default={}).values()
    held = [name for app in applications for name, found in app["deployments"].items() if pod.ip in found["nodes"]]
    what = ", ".join(held) or "an actor or a bundle"
    return f"{generation} cannot free a worker: the least used, {pod.name}, still holds {what}."
