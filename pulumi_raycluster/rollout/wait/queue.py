"""Follows a gang through Kueue's queue."""

from collections.abc import Callable

from ...agent.protocol import GANG_LABEL
from ...errors import RolloutError
from ...kube.snapshot import Pod, Snapshot
from ...render.kueue import gang_of
from ...render.workloads import is_autoscaled
from ...spec.scheduling import KUEUE
from ...spec.tree import Json, dig
from ..scaling import scale
from ..session import Session
from .readiness import Wanted

_NO_WORKLOAD_SECONDS = 30
#: How long a reason must stand. Quota that a stopped gang held takes Kueue a moment to hand out again.
_SETTLE_SECONDS = 5

#: Is given Kueue's Workload and its reason. It may end the wait by raising, or return a warning.
StillQueuedHandler = Callable[[Json, str], str | None]


class LeftQueued(Exception):
    """The cluster is queued, and was not to be waited for. The message is Kueue's reason."""


class Admission:
    def __init__(self, session: Session, wanted: Wanted, still_queued: StillQueuedHandler) -> None:
        self._session, self._wanted, self._still_queued = session, wanted, still_queued
        members = {name: each for name, each in wanted.workloads.items() if gang_of(each)}
        self._members, self._size = list(members), sum(map(wanted.size, members))
        self._gang = next(map(gang_of, members.values()), None)
        self._state: tuple[str | None, float] = None, 0
        self._warned = False

    def clear_the_way(self, snapshot: Snapshot) -> None:
        """Stops the pods that would keep the gang from being admitted."""
        if self._gang:
            self._replace_outdated(snapshot)
            if any(pod.queued for pod in self._gang_pods(snapshot)):
                self._stop_single_workers(snapshot)

    def follow(self, snapshot: Snapshot) -> str | None:
        """Returns why the cluster is queued, if it is. Raises RolloutError if it will never be admitted."""
        if not self._gang:
            if any(pod.queued for pod in snapshot.live_pods):
                self._warn("Kueue admits these pods one by one, as the namespace has a default queue. Set `queue`.")
            return None
        pods = self._gang_pods(snapshot)
        if any(KUEUE + "managed" in dig(pod.data, "metadata", "finalizers", default=[]) for pod in pods):
            raise RolloutError("This version of Kueue cannot replace a lost pod.", "upgrade it to 0.16.1 or later.")
        if any(pod.queued for pod in pods):
            held = len(pods) >= self._size
            workload = self._session.api.get("Workload", self._gang) if held else None
        else:
            held = bool(single := self._queued_single(snapshot))
            owned = single and self._session.api.find("Workload", {KUEUE + "job-uid": single.data["metadata"]["uid"]})
            workload = owned[0] if owned else None
        if not held:
            self._lasted(None)
            return None
        if not workload:
            if self._lasted("no workload") >= _NO_WORKLOAD_SECONDS:
                raise RolloutError(
                    "Kueue has not taken up the pods, so they are held and nothing runs.",
                    f"check that Kueue runs "
                    f"with its pod integration, that it manages namespace {self._session.api.namespace!r}, and that "
                    "`priority_class` exists.",
                )
            return None
        reason = queue_reason(workload)
        settled = self._lasted("queued" if reason else None) >= _SETTLE_SECONDS
        if reason and settled and not self._warned and (warning := self._still_queued(workload, reason)):
            self._warn(warning)
        return reason

    def _gang_pods(self, snapshot: Snapshot) -> list[Pod]:
        return [pod for pod in snapshot.live_pods if pod.label(GANG_LABEL) == self._gang]

    def _stop_single_workers(self, snapshot: Snapshot) -> None:
        """They would take the quota that their gang waits for, and are of no use without its head."""
        for name, workload in snapshot.workloads.items():
            if is_autoscaled(workload) and workload["spec"]["replicas"]:
                scale(self._session.api, workload["kind"], name, 0)

    def _queued_single(self, snapshot: Snapshot) -> Pod | None:
        """A worker outside the gang that the gate waits for, and that is not admitted."""
        for name in self._wanted.workloads.keys() - self._members:
            pods = [pod for pod in snapshot.pods_of(self._wanted.workloads[name]) if pod.alive]
            if (queued := [pod for pod in pods if pod.queued]) and len(pods) - len(queued) < self._wanted.size(name):
                return queued[0]
        return None

    def _lasted(self, state: str | None) -> float:
        now = self._session.clock.now()
        if state != self._state[0]:
            self._state = state, now
        return now - self._state[1]

    def _warn(self, message: str) -> None:
        if not self._warned:
            self._session.warn(message)
        self._warned = True

    def _replace_outdated(self, snapshot: Snapshot) -> None:
        """A rolling update waits for each new pod, and a new gang's first pod waits for all the others."""
        outdated: list[Pod] = []
        for workload in (snapshot.workloads[name] for name in self._members if name in snapshot.workloads):
            if dig(workload, "status", "observedGeneration") == workload["metadata"]["generation"]:
                pods, revision = snapshot.pods_of(workload), dig(workload, "status", "updateRevision", default="")
                outdated += [pod for pod in pods if pod.alive and pod.label("controller-revision-hash") != revision]
        members = self._gang_pods(snapshot)
        # A gang whose pods all go at once loses its admission, or its place in the queue.
        anchored = any(pod not in outdated and not pod.queued for pod in members)
        anchor = [] if anchored else [pod for pod in members if pod in outdated][-1:]
        for pod in (pod for pod in outdated if pod not in anchor):
            self._session.api.delete("Pod", pod.name)


def queue_reason(workload: Json) -> str | None:
    conditions = {each["type"]: each for each in dig(workload, "status", "conditions", default=[])}
    true = {kind for kind, each in conditions.items() if each["status"] == "True"}
    if "Finished" in true:
        step = f"run `kubectl delete workload {workload['metadata']['name']}`, and then `up` again."
        problem = "Kueue has marked the cluster's Workload as finished, and will not admit its pods again"
        raise RolloutError(f"{problem}: {conditions['Finished']['message']}", step)
    if "Admitted" in true and "Evicted" not in true:
        return None
    if "QuotaReserved" in true and "Evicted" not in true:
        return "its quota is reserved, and admission checks are outstanding"
    kinds = ["Evicted"] if "Evicted" in true else []
    if "QuotaReserved" in conditions.keys() - true:
        kinds.append("QuotaReserved")
    return "; ".join(dict.fromkeys(conditions[kind]["message"] for kind in kinds)) or "Kueue has not considered it yet"
