"""Whether a cluster is all that was asked for, and if not, what it is waiting for."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ...kube.client import Api
from ...kube.snapshot import Pod, Snapshot, observe
from ...render.workloads import group_of
from ...spec.owned import NODE_TYPE_LABEL
from ...spec.tree import Json, dig
from ..session import Session
from .faults import Fault


@dataclass(frozen=True)
class Ready:
    """What a wait that has ended well found."""

    #: Each application's status.
    applications: dict[str, str] = field(default_factory=dict)
    #: The cluster is still in its queue, and was not to be waited for.
    queued: bool = False


@dataclass(frozen=True)
class WantedScaling:
    #: The request and the description of the groups that the autoscaler must have acted on.
    request: str
    digest: str
    #: The least and the most pods of each autoscaled workload.
    bounds: dict[str, tuple[int, int]]


@dataclass(frozen=True)
class Wanted:
    """A cluster whose pods have all joined Ray. A kind of component that asks for more has a subclass."""

    #: The rendered workloads, by name.
    workloads: dict[str, Json]
    scaling: WantedScaling | None

    has_agent = False

    def pending(self, snapshot: Snapshot) -> str | None:
        """One line on what is missing, or None when nothing is. An empty or stale status never passes."""
        return missing_pods(self, snapshot) or missing_autoscaler(self, snapshot)

    def joined(self, snapshot: Snapshot, pod: Pod) -> bool:
        return pod.ready

    def turns_left(self, snapshot: Snapshot) -> int:
        """Of what starts one after another. Each gets the whole time-out."""
        return 0

    def own_faults(self, api: Api, snapshot: Snapshot) -> Iterable[Fault]:
        """Beyond those of the pods and the autoscaler."""
        return ()

    def warnings(self, snapshot: Snapshot) -> Iterable[str]:
        """What the user should know of a cluster that passes."""
        return ()

    def snapshots(
        self, session: Session, cluster: str, seconds: float, is_faulty: Callable[[], bool]
    ) -> Iterator[Snapshot]:
        """One that ends the wait or has a pod deleted is never from the watches, which may have stalled."""
        reader, turns = session.reader(), 0
        for _ in session.clock.ticks(seconds):
            snapshot = observe(reader, cluster, has_agent=self.has_agent)
            if (left := self.turns_left(snapshot)) == turns - 1:
                yield from self.snapshots(session, cluster, seconds, is_faulty)
                return
            turns = left
            is_waiting = self.pending(snapshot) and not is_faulty() and not any(pod.cut_off for pod in snapshot.pods)
            yield snapshot if is_waiting else observe(session.api, cluster, has_agent=self.has_agent)

    def bounds(self, name: str) -> tuple[int, int]:
        size = self.workloads[name]["spec"]["replicas"]
        return (self.scaling.bounds if self.scaling else {}).get(name, (size, size))

    def size(self, name: str) -> int:
        """How many of the workload's pods must join."""
        return self.bounds(name)[0]

    def group(self, name: str) -> str:
        return group_of(self.workloads[name])

    def is_head(self, name: str) -> bool:
        return bool(self.workloads[name]["spec"]["selector"]["matchLabels"][NODE_TYPE_LABEL] == "head")


def missing_pods(wanted: Wanted, snapshot: Snapshot) -> str | None:
    workers, in_ray, notes = 0, 0, []
    for name, rendered in wanted.workloads.items():
        (least, most), live = wanted.bounds(name), snapshot.workloads.get(name)
        pods = [pod for pod in snapshot.pods_of(rendered) if pod.alive]
        current = _is_current(live)
        waiting = [pod for pod in pods if not (current and wanted.joined(snapshot, pod))]
        counts = (len(pods), dig(live, "status", "replicas", default=0))
        if not current:
            stage = "replacing pods" if snapshot.pods_of(rendered) else "creating pods"
        elif len(pods) < least and any(pod.cut_off for pod in snapshot.pods_of(rendered)):
            stage = "node lost"
        elif min(counts) < least or max(counts) > most:
            stage = "creating pods" if len(pods) <= most else "stopping pods"
        elif len(pods) - len(waiting) < least:
            stage = min((stage_of(pod) for pod in waiting), key=_STAGES.index)
        else:
            stage = ""
        if wanted.is_head(name) and stage:
            return f"{stage}: head"
        if not wanted.is_head(name):
            workers, in_ray = workers + least, in_ray + min(least, len(pods) - len(waiting))
            notes += [f"{wanted.group(name)}: {stage}"] if stage else []
    return f"{in_ray}/{workers} workers joined ({', '.join(dict.fromkeys(notes))})" if notes else None


def missing_autoscaler(wanted: Wanted, snapshot: Snapshot) -> str | None:
    asked, report = wanted.scaling, snapshot.scaler
    if not asked:
        return None
    met = report and (report["request"], report["scaling"], report["problem"]) == (asked.request, asked.digest, None)
    return None if met else "autoscaler has not answered"


def _is_current(workload: Json | None) -> bool:
    """The controller has seen the latest spec, and every pod that it counts is made from that."""
    if not workload or dig(workload, "status", "observedGeneration", default=0) < workload["metadata"]["generation"]:
        return False
    return bool(workload["status"].get("updatedReplicas", 0) == workload["status"].get("replicas", 0))


_STAGES = [
    "node lost",
    "queued",
    "scheduling",
    "pulling the image",
    "running init containers",
    "restarting",
    "starting Ray",
]


def stage_of(pod: Pod) -> str:
    if pod.cut_off:
        return "node lost"
    if pod.queued:
        return "queued"
    if pod.condition("PodScheduled").get("status") != "True":
        return "scheduling"
    reason = dig(pod.ray, "state", "waiting", "reason")
    if reason == "PodInitializing":
        return "running init containers"
    if reason == "CrashLoopBackOff" or dig(pod.ray, "state", "terminated"):
        return "restarting"
    return "starting Ray" if dig(pod.ray, "state", "running") else "pulling the image"
