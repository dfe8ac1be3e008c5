"""One generation in a stepwise rollout: how it grows and shrinks. All that it knows is read from the cluster."""

import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from ...agent.protocol import Report, Step, StepReport
from ...errors import DoesNotFit, RolloutError
from ...kube.sidecar_status import read_report, read_step, send_step
from ...kube.snapshot import Pod, Snapshot, has_autoscaler, observe
from ...plan.steps import Sizes, capacity_of
from ...render.kinds.service import ServiceInstance
from ...render.workloads import group_of
from ...spec.tree import Json, dig
from ..lost_pods import LostPodRemover
from ..scaling import is_leaving, mark_as_leaving, scale_partly, size_when_awake, stop_now, wait_for_removal
from ..session import Session
from ..wait.loop import wait_until_ready
from ..wait.serve import WantedService
from ..wait.step import WantedStep

#: Long enough for a head that restarts.
_ANSWER_SECONDS = 180
#: A replica's bundles and actors go a moment after it.
_RELEASE_SECONDS = 10
#: For the controllers to see one change before the next.
_CACHE_SECONDS = 0.5


class Side:
    def __init__(self, session: Session, wanted: ServiceInstance, name: str) -> None:
        """The time-outs are those of `wanted`, which the program declares."""
        self.session, self.name = session, name
        self.instance = replace(wanted, generation=int(name.rpartition("-")[2]))
        self.step = read_step(session.api, name)

    def observe(self) -> Snapshot:
        return observe(self.session.api, self.name, has_agent=True)

    def sizes(self) -> Sizes:
        return {name: each["spec"]["replicas"] for name, each in _groups(self.observe()).items()}

    def whole_sizes(self) -> Sizes:
        return {name: size_when_awake(each) for name, each in _groups(self.observe()).items()}

    def running_replicas(self) -> int:
        return sum(each["running"] for each in _deployments(read_report(self.session.api, self.name)))

    def is_serving(self) -> bool:
        return any(pod.serving for pod in self.observe().pods)

    def send(self, **changes: Any) -> None:
        deadline = self.instance.spec.drain.deadline_seconds
        first = Step(
            id="", capacity=0, replicas={}, stop_seconds=deadline, leaving=[], vacating=[], drains=False, forward=None
        )
        self.step = cast(Step, {**(self.step or first), **changes, "id": uuid.uuid4().hex})
        send_step(self.session.api, self.name, self.step)

    def end_steps(self) -> None:
        self.step = None
        send_step(self.session.api, self.name, None)

    def confirm(self) -> Snapshot:
        """Waits until Serve, every proxy and any autoscaler have taken up the last step."""
        if not (snapshot := self._wait(lambda _: True, _ANSWER_SECONDS, f"waiting for {self.name}")):
            command = f"kubectl logs -n {self.instance.namespace} {self.name}-head-0 -c agent"
            url = dig(self.step, "forward", "url")
            reach = f"check that its pods may reach {url}, and " if url else ""
            raise RolloutError(
                f"{self.name} has not confirmed the current step of the rollout in {_ANSWER_SECONDS} seconds.\n"
                f"Next: {reach}read `{command}`."
            )
        return snapshot

    def grow(self, sizes: Sizes, whole: Sizes, asked: WantedService | None = None) -> None:
        """Ends when the replicas run. `asked` is what a new generation must show besides."""
        for pod in filter(is_leaving, self.observe().live_pods):
            mark_as_leaving(self.session.api, pod, leaving=False)
        for name, workload in _groups(self.observe()).items():
            scale_partly(self.session, workload, sizes[name], whole[name])
        capacity = float(capacity_of(sizes, whole))
        self.send(capacity=capacity, leaving=[], vacating=[], drains=False)
        if not asked:
            report = self.confirm().report
            asked = WantedService({}, None, dig(report, "request"), dig(report, "config"))
        step = dig(self.step, "id")
        wanted = WantedStep(self.observe().workloads, None, asked.request, asked.config, asked.checks, step, capacity)
        wait_until_ready(self.session, self.instance, wanted, lambda *_: None)

    def shrink(self, sizes: Sizes, whole: Sizes) -> None:
        """Ends when the surplus pods no longer exist, as one that is stopping still holds its GPUs."""
        surplus = {name: size - sizes[name] for name, size in self.sizes().items() if size > sizes[name]}
        if surplus:
            self._stop_replicas(float(capacity_of(sizes, whole)))
            snapshot, leaving = self._choose(sizes, surplus)
            self._free(leaving, snapshot)
            for name, workload in _groups(self.observe()).items():
                scale_partly(self.session, workload, sizes[name], whole[name])
        self.wait_for_exits()

    def _choose(self, sizes: Sizes, surplus: Sizes) -> tuple[Snapshot, list[Pod]]:
        for _ in self.session.clock.ticks(_RELEASE_SECONDS):
            snapshot = self._stopped_replicas()
            leaving = [
                pod for name, count in surplus.items() for pod in _least_used(snapshot, name, sizes[name], count)
            ]
            if not any(pod.name in dig(snapshot.report, "step", "occupied") for pod in leaving):
                break
        return snapshot, leaving

    def _stop_replicas(self, capacity: float) -> None:
        if not capacity:
            # A request that waits for its turn at a replica would never get one.
            self._wait(
                lambda step: not step["own_requests"], self.instance.spec.drain.deadline_seconds, "ending requests"
            )
        self.send(capacity=capacity)
        self.confirm()
        self._stopped_replicas()

    def _stopped_replicas(self) -> Snapshot:
        seconds = self.instance.spec.drain.deadline_seconds + _ANSWER_SECONDS
        if not (snapshot := self._wait(lambda step: step["occupied"] is not None, seconds, "stopping replicas")):
            raise RolloutError(f"The surplus replicas of {self.name} have not stopped in {seconds:g} seconds.")
        return snapshot

    def _free(self, pods: list[Pod], snapshot: Snapshot) -> None:
        """Their proxies carry requests for other pods too, so those end first. Then any replica that is left moves."""
        session, spec, names = self.session, self.instance.spec, [pod.name for pod in pods]
        occupied = [pod for pod in pods if pod.name in dig(snapshot.report, "step", "occupied")]
        # Serve moves a replica off a drained node, and not a shard.
        can_move = dig(snapshot.report, "step", "can_vacate") and all(_replicas_on(snapshot, pod) for pod in occupied)
        if occupied and not (can_move and _has_room(snapshot, pods, self.step)):
            raise DoesNotFit(_in_the_way(self.name, snapshot, occupied[0]))
        for pod in filter(is_leaving, snapshot.live_pods):
            if pod.name not in names:
                mark_as_leaving(session.api, pod, leaving=False)
        for pod in pods:
            mark_as_leaving(session.api, pod)
        self.send(leaving=names)
        # Only the Services that clients use are followed by load balancers.
        delay = spec.drain.load_balancer_delay_seconds if dig(self.step, "forward") else 0
        earliest, deadline = session.clock.now() + min(delay, spec.drain.deadline_seconds), spec.drain.deadline_seconds
        if not self._wait(lambda step: step["drain"]["idle"], deadline, f"draining {', '.join(names)}") and deadline:
            session.warn(
                f"{', '.join(names)} reached the drain deadline of {deadline:g} seconds; open requests are cut."
            )
        session.clock.sleep(max(_CACHE_SECONDS, earliest - session.clock.now()))
        if occupied:
            self.send(vacating=[pod.name for pod in occupied])

        def are_empty(step: StepReport) -> bool:
            return step["occupied"] is not None and set(step["occupied"]).isdisjoint(names)

        doing = f"moving replicas off {', '.join(names)}" if occupied else "stopping workers"
        if not self._wait(are_empty, spec.timeout_seconds, doing):
            raise RolloutError(_in_the_way(self.name, self.observe(), (occupied or pods)[0]))
        self._wait_until_first_to_go(names)

    def _wait_until_first_to_go(self, names: list[str]) -> None:
        """A ReplicaSet removes a pod that is not Ready before any that is, whatever their costs."""
        for _ in self.session.clock.ticks(_ANSWER_SECONDS):
            snapshot = self.observe()
            groups = {pod.group for pod in snapshot.live_pods if pod.name in names and pod.ready}
            occupied = dig(snapshot.report, "step", "occupied", default=[])
            if not (
                ahead := [p for p in snapshot.live_pods if p.group in groups and p.name in occupied and not p.ready]
            ):
                return
            self.session.progress(f"waiting until {ahead[0].name} is Ready")
        raise RolloutError(f"{ahead[0].name} holds a replica and is not Ready, so Kubernetes would remove it first.")

    def wait_for_exits(self) -> None:
        session, remover, sizes = self.session, LostPodRemover(self.session), self.sizes()
        for _ in session.clock.ticks(_ANSWER_SECONDS):
            pods = [pod for pod in self.observe().pods if not pod.is_head and not pod.ended]
            if all(sum(pod.group == name for pod in pods) <= size for name, size in sizes.items()):
                return wait_for_removal(session, self.name)
            for pod in remover.find(pods):
                remover.remove(pod)
            for pod in (pod for pod in pods if pod.stopping and is_leaving(pod)):
                stop_now(session.api, pod)
            session.progress(f"stopping workers of {self.name}")
        raise RolloutError(f"Workers of {self.name} are still terminating after {_ANSWER_SECONDS} seconds.")

    def _wait(self, holds: Callable[[StepReport], bool], seconds: float, doing: str) -> Snapshot | None:
        for _ in self.session.clock.ticks(seconds):
            snapshot = self.observe()
            if obstacle := dig(snapshot.report, "step_obstacle"):
                raise DoesNotFit(f"{self.name} cannot move in steps, as {obstacle}.\nNext: choose another `strategy`.")
            step = dig(snapshot.report, "step")
            paused = dig(snapshot.scaler, "paused") or not has_autoscaler(snapshot.workloads)
            if step and paused and step["id"] == dig(self.step, "id") and holds(step):
                return snapshot
            self.session.progress(doing)
        return None


def _groups(snapshot: Snapshot) -> dict[str, Json]:
    return {group_of(each): each for each in snapshot.workloads.values() if each["kind"] == "Deployment"}


def _deployments(report: Report | None) -> list[Json]:
    return [each for app in dig(report, "applications", default={}).values() for each in app["deployments"].values()]


def _replicas_on(snapshot: Snapshot, pod: Pod) -> int:
    return sum(each["nodes"].get(pod.ip, 0) for each in _deployments(snapshot.report))


def _least_used(snapshot: Snapshot, group: str, staying: int, count: int) -> list[Pod]:
    """A pod that was never created need not be chosen."""
    occupied = dig(snapshot.report, "step", "occupied")
    pods = [pod for pod in snapshot.live_pods if pod.group == group]
    pods.sort(
        key=lambda pod: (pod.name in occupied, _replicas_on(snapshot, pod), pod.ready, not is_leaving(pod), pod.name)
    )
    return pods[: max(0, min(count, len(pods) - staying))]


def _has_room(snapshot: Snapshot, leaving: list[Pod], step: Step | None) -> bool:
    """A drain cannot be taken back. If no replica has stopped, nothing has made room for a move."""
    stays = any(not pod.is_head and pod not in leaving for pod in snapshot.live_pods)
    whole = sum(sum(counts.values()) for counts in dig(step, "replicas", default={}).values())
    return stays and whole > sum(each["target"] for each in _deployments(snapshot.report))


def _in_the_way(generation: str, snapshot: Snapshot, pod: Pod) -> str:
    applications = dig(snapshot.report, "applications", default={}).values()
    held = [name for app in applications for name, each in app["deployments"].items() if pod.ip in each["nodes"]]
    return (
        f"{generation} cannot free a worker: the least used, {pod.name}, still holds "
        f"{', '.join(held) or 'an actor or a bundle'}.\nNext: raise `stepwise.max_surge`, or choose another `strategy`."
    )
