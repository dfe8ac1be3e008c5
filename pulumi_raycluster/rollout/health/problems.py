"""What has gone wrong in a cluster lately, whether or not it is healthy now."""

from collections.abc import Iterator

from ...agent.blanking import blank_out, without_colours
from ...agent.protocol import GANG_LABEL, Report
from ...errors import Forbidden, RolloutError
from ...kube.client import Api
from ...kube.listed import ListedApi
from ...kube.secrets import secret_texts
from ...kube.sidecar_status import read_report
from ...kube.snapshot import Pod, Snapshot
from ...spec.tree import Json, dig
from ..wait.faults import indented, users_part
from ..wait.nodes import is_for_disk, time_of
from ..wait.queue import queue_reason

_MOST_EVENTS = 5


def recent_problems(api: Api, cluster: str, snapshot: Snapshot, events: list[Json]) -> Iterator[str]:
    if snapshot.has_agent:
        # A parked generation has no head, and its last report says why it was parked.
        yield from _agent_problems(snapshot.report or read_report(api, cluster), current=bool(snapshot.report))
    if snapshot.head and snapshot.head.queued:
        yield from _queue_reason(api, snapshot.head)
    if snapshot.scaler and snapshot.scaler["problem"]:
        yield f"The autoscaler fails: {snapshot.scaler['problem']}"
    yield from _recent_events(snapshot, events)
    yield from _ended_containers(api, cluster, snapshot)


def _agent_problems(report: Report | None, *, current: bool) -> Iterator[str]:
    if report and report["failure"]:
        yield users_part(report["failure"]["message"])
    if report and current and report["problem"]:
        yield report["problem"]


def _queue_reason(api: Api, head: Pod) -> list[str]:
    try:
        workload = api.get("Workload", gang) if (gang := head.label(GANG_LABEL)) else None
        return [f"Queued: {reason}"] if workload and (reason := queue_reason(workload)) else []
    except Forbidden as error:
        return [error.cause]
    except RolloutError as error:
        return [str(error)]


def _recent_events(snapshot: Snapshot, events: list[Json]) -> Iterator[str]:
    subjects = [*snapshot.workloads.values(), *(pod.data for pod in snapshot.pods)]
    uids = {each["metadata"]["uid"] for each in subjects}
    # Probes fail as a matter of course while a pod starts, and for as long as a worker holds no replica.
    ours = [each for each in events if each["involvedObject"].get("uid") in uids and each.get("reason") != "Unhealthy"]
    # An evicted pod may be gone, and its successor has another uid.
    starts = tuple(f"{name}-" for name in snapshot.workloads)
    evicted = [each for each in events if each.get("reason") == "Evicted"]
    ours += [each for each in evicted if each not in ours and each["involvedObject"]["name"].startswith(starts)]
    for event in sorted(ours, key=time_of)[-_MOST_EVENTS:]:
        message = event.get("message", "")
        if event in evicted and is_for_disk(message):
            message = f"It was evicted for its use of the disk, so raise `ephemeral_storage`. {message}"
        yield f"{time_of(event)} {event['involvedObject']['name']}: {message}"
    for workload in snapshot.workloads.values():
        conditions = dig(workload, "status", "conditions", default=[])
        yield from (each["message"] for each in conditions if each["type"] == "ReplicaFailure")


def _ended_containers(api: Api, cluster: str, snapshot: Snapshot) -> Iterator[str]:
    """The kubelet keeps the end of a failed container's log. It is shown once for each group and container."""
    explained = set()
    for pod in snapshot.pods:
        for container in pod.containers:
            failed = dig(container, "state", "terminated", "exitCode") and pod.alive
            if not (ended := dig(container, "state" if failed else "lastState", "terminated")):
                continue
            how = f"{ended.get('reason')}, exit code {ended['exitCode']}"
            line = f"{ended.get('finishedAt')} {pod.name}: container {container['name']} ended ({how})"
            if ended.get("message") and (key := (pod.group, container["name"])) not in explained:
                explained.add(key)
                line += f":\n{indented(_without_secrets(api, cluster, pod, ended['message']))}"
            yield line


def _without_secrets(api: Api, cluster: str, pod: Pod, log: str) -> str:
    if isinstance(api, ListedApi):
        return "`status` shows its last lines when it is given this component's name."
    try:
        return users_part(blank_out(without_colours(log), secret_texts(api, cluster, [pod])))
    except Forbidden:
        return "Its last lines may hold secrets, which cannot be blanked without the right to get secrets."
