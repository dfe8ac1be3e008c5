"""Why a cluster is not coming up, what to do about it, and when the cause is final."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...agent.job_protocol import JOB_NAME_LABEL
from ...kube.client import Api
from ...kube.snapshot import Pod, Snapshot
from ...loop.readiness import bounds
from ...loop.session import Session
from ...spec.groups import HEAD_GROUP
from ...spec.owned import AUTOSCALER_CONTAINER, FETCHER_CONTAINER, GROUP_LABEL, RUNNER_CONTAINER
from ...spec.tree import Json, dig
from .faults import NEVER, Fault
from .nodes import evicted_for_disk, is_for_disk, time_of, unschedulable

_EVENT_SECONDS = 3
#: How long a missing Secret or a full quota may be a passing state, as when another controller is at work.
_SETTLE_SECONDS = 15
_REGISTRY_SECONDS = 90
_VOLUME_IN_USE_SECONDS = 120
_SILENT_AUTOSCALER_SECONDS = 120
#: Several rounds, and longer than a restart of the API server or a new Role takes.
_FAILING_AUTOSCALER_SECONDS = 25
#: Kubernetes has waited most of a minute for the node already.
_LOST_NODE_SECONDS = 20
_CONFIRMING_SECONDS = 5
_NO_SUCH_IMAGE = re.compile(r"not found|manifest unknown|denied|unauthorized|forbidden|no match for platform", re.I)
_NODES_COUNTED = re.compile(r"0/(\d+) nodes")


class Diagnosis:
    """Follows the faults of one wait."""

    def __init__(
        self,
        session: Session,
        unschedulable_seconds: float,
        more_faults: Callable[[Snapshot], Iterable[Fault]] = lambda _: (),
    ) -> None:
        self._api, self._clock, self._more_faults = session.api, session.clock, more_faults
        self._reader, self._unschedulable_seconds = session.reader(), unschedulable_seconds
        self._since: dict[str, float] = {}
        self._restarts: dict[tuple[str, str], int] | None = None
        self._events: list[Json] = []
        self._events_at = -math.inf
        #: Every pod of the latest templates that has been alive during the wait, by its uid.
        self._seen: dict[str, Pod] = {}
        #: Under autoscaling, the pods of each group that have died, and the size of the largest group.
        self._dead: dict[str, set[str]] = {}
        self._autoscaled_size = 0
        #: The most nodes that the scheduler has counted, and the most pods that have had one.
        self._most_nodes = self._most_scheduled = 0
        #: The workloads whose pods Kubernetes has refused.
        self.refused: set[str] = set()
        self.faults: list[Fault] = []

    def follow(self, snapshot: Snapshot, lost: Sequence[Pod] = ()) -> Fault | None:
        """Notes the faults of this moment, and returns one that has lasted long enough to be final."""
        now = self._clock.now()
        if self._restarts is None:
            self._restarts = {_key(pod, each): each["restartCount"] for pod in snapshot.pods for each in pod.containers}
        self.faults = sorted(
            [*self._lost_head(snapshot, lost), *self._find(snapshot)], key=lambda fault: fault.patience
        )
        self._since = {fault.key: self._since.get(fault.key, now) for fault in self.faults}
        return next((fault for fault in self.faults if now - self._since[fault.key] >= fault.patience), None)

    def is_nearly_final(self) -> bool:
        now = self._clock.now()
        return any(now - self._since[fault.key] >= fault.patience - _CONFIRMING_SECONDS for fault in self.faults)

    def _lost_head(self, snapshot: Snapshot, lost: Sequence[Pod]) -> Iterator[Fault]:
        if head := snapshot.lost_head or next((pod for pod in lost if pod.is_head), None):
            step = (
                "run `up` again. If the pod is still there, make sure that its node is off, and first run "
                f"`{replace_head_command(self._api.namespace, head)}`."
            )
            cause = f"The head {head.name} is on node {head.node}, which does not answer."
            yield Fault("lost head", cause, step, NEVER if head.fails_over else _LOST_NODE_SECONDS)

    def _find(self, snapshot: Snapshot) -> Iterator[Fault]:
        waiting: list[Pod] = []
        for workload in snapshot.workloads.values():
            pods = [pod for pod in snapshot.pods_of(workload) if pod.alive]
            if len(pods) < workload["spec"]["replicas"]:
                yield from self._refused_pods(workload, others_leaving=any(pod.stopping for pod in snapshot.pods))
            # Pods of the template before this one are on their way out, and so are their faults.
            if dig(workload, "status", "updatedReplicas", default=0) >= len(pods):
                self._seen |= {pod.uid: pod for pod in pods}
                waiting += [pod for pod in pods if not snapshot.has_joined(pod) or pod.is_head or not pod.ready]
        yield from self._unschedulable(snapshot, waiting)
        yield from self._evictions(snapshot)
        if snapshot.orders.scaler_request:
            self._autoscaled_size = max(1, *(bounds(snapshot, workload)[0] for workload in snapshot.workloads.values()))
        for pod in waiting:
            yield from self._pod(pod)
        yield from self._more_faults(snapshot)
        yield from _autoscaler_faults(self._api, snapshot)

    def _refused_pods(self, workload: Json, *, others_leaving: bool) -> Iterator[Fault]:
        name, conditions = workload["metadata"]["name"], dig(workload, "status", "conditions", default=[])
        message = next((each["message"] for each in conditions if each["type"] == "ReplicaFailure"), None)
        message = message or dig(self._event(workload, "FailedCreate"), "message")
        if not message:
            return
        self.refused.add(name)
        group = workload["spec"]["selector"]["matchLabels"][GROUP_LABEL]
        cause = f"Kubernetes refuses the pods of {group_in_words(group)}: {message.rpartition('is forbidden: ')[2]}"
        if "exceeded quota" in message:
            step = (
                "raise the quota or ask for less. For a service, strategy='recreate' needs no room for two generations."
            )
        elif "per Container" in message:
            step = "set `cpu` and `memory` to fit. For a sidecar, set `resources` under its name in `pod_template`."
        elif "failed quota" in message:
            step = "the quota wants requests and limits on every container; set `cpu` and `memory`."
        else:
            step = "change the group's settings, or the namespace's policy, so that the pod is allowed."
        yield Fault(f"refused {name}", cause, step, NEVER if others_leaving else _SETTLE_SECONDS)

    def _unschedulable(self, snapshot: Snapshot, waiting: list[Pod]) -> Iterator[Fault]:
        """By group, since Karpenter announces a node for only about ten pods at a time."""
        groups: dict[str, list[Pod]] = {}
        for pod in (pod for pod in waiting if pod.condition("PodScheduled").get("reason") == "Unschedulable"):
            groups.setdefault(pod.group, []).append(pod)
            counted = _NODES_COUNTED.match(pod.condition("PodScheduled").get("message", ""))
            self._most_nodes = max(self._most_nodes, int(counted[1]) if counted else 0)
        self._most_scheduled = max(self._most_scheduled, sum(bool(pod.node) for pod in snapshot.live_pods))
        for group, pods in groups.items():
            message = pods[0].condition("PodScheduled").get("message", "")
            reason = message.partition(" preemption:")[0].replace(" no new claims to deallocate,", "")
            # Each node that arrives makes this another fault, whose patience starts afresh.
            key = f"{group} {self._most_nodes} {self._most_scheduled}"
            cause, events = (
                f"A pod of {group_in_words(group)} fits no node: {reason}",
                self._events_of(*(pod.data for pod in pods)),
            )
            yield from unschedulable(key, cause, events, self._unschedulable_seconds)

    def _evictions(self, snapshot: Snapshot) -> Iterator[Fault]:
        """A StatefulSet deletes an evicted pod at once, and then only its Event is left."""
        gone = self._seen.keys() - {pod.uid for pod in snapshot.live_pods}
        for pod in map(self._seen.__getitem__, sorted(gone)):
            if is_for_disk(message := dig(self._event(pod.data, "Evicted"), "message", default="")):
                yield evicted_for_disk(group_in_words(pod.group), message)

    def _pod(self, pod: Pod) -> Iterator[Fault]:
        if dig(pod.ray, "state", "waiting", "reason") in ("ContainerCreating", "PodInitializing"):
            yield from self._volumes(pod)
        for container in pod.containers:
            yield from self._waiting(pod, container)
            yield from self._crashed(pod, container)

    def _volumes(self, pod: Pod) -> Iterator[Fault]:
        # An event outlives its cause, but a pod gets its sandbox only once every volume is mounted.
        if pod.condition("PodReadyToStartContainers").get("status") == "True" or self._event(pod.data, "Pulling"):
            return
        cause = f"A pod of {group_in_words(pod.group)} cannot start: "
        if "Multi-Attach" in (held := dig(self._event(pod.data, "FailedAttachVolume"), "message", default="")):
            step = "use a ReadWriteMany volume. For a service, strategy='recreate' stops the old pods first."
            # A volume whose last pod has gone can take minutes to come loose.
            patience = _VOLUME_IN_USE_SECONDS if "used by pod" in held else NEVER
            yield Fault(f"attach {pod.name}", cause + held, step, patience)
        elif event := self._event(pod.data, "FailedMount"):
            step = f"create what the volume refers to in namespace {self._api.namespace!r}, or correct its name."
            patience = 2 * _SETTLE_SECONDS if "not found" in event["message"] else NEVER
            yield Fault(f"mount {pod.name}", cause + event["message"], step, patience)

    def _waiting(self, pod: Pod, container: Json) -> Iterator[Fault]:
        reason = dig(container, "state", "waiting", "reason", default="")
        message = dig(container, "state", "waiting", "message", default="")
        key, where = f"{pod.name} {container['name']}", group_in_words(pod.group)
        if reason in ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"):
            # Only the first failure carries the registry's answer on older kubelets.
            pulls = [each["message"] for each in self._events_of(pod.data) if "Failed to pull" in each["message"]]
            message = message if reason != "ImagePullBackOff" or "ErrImagePull" in message or not pulls else pulls[-1]
            final = _NO_SUCH_IMAGE.search(message) or "Pull" not in reason.replace("NeverPull", "")
            cause = f"The image {container['image']} of {where} cannot be pulled: {message.rpartition('desc = ')[2]}"
            step = "check the name and tag, push the image, or add imagePullSecrets to `pod_template`."
            yield Fault(f"image {key}", cause, step, 0 if final else _REGISTRY_SECONDS)
        elif reason in ("CreateContainerConfigError", "CreateContainerError", "RunContainerError"):
            missing = "not found" in message or "find key" in message
            step = f"create it in namespace {self._api.namespace!r}, or correct its name and key."
            step = step if missing and "Config" in reason else "correct the container's settings."
            yield Fault(f"config {key}", f"A pod of {where} cannot start: {message}", step, _SETTLE_SECONDS)

    def _crashed(self, pod: Pod, container: Json) -> Iterator[Fault]:
        now_ended = dig(container, "state", "terminated")
        ended = now_ended or dig(container, "lastState", "terminated")
        is_init = container in dig(pod.data, "status", "initContainerStatuses", default=[])
        if not ended or (is_init and dig(container, "state", "terminated", "exitCode") == 0):
            return
        deaths = container["restartCount"] - (self._restarts or {}).get(_key(pod, container), 0)
        if "running" not in container["state"]:
            deaths += 1  # Kubernetes counts it only at the next start.
        if not deaths:
            return
        if self._autoscaled_size and not pod.is_head:
            # The autoscaler replaces such a pod, so the deaths of a group add up. All may die once with the head.
            self._dead.setdefault(pod.group, set()).add(pod.name)
            deaths = max(deaths, len(self._dead[pod.group]) // self._autoscaled_size)
        where = f"Container {container['name']!r} of {group_in_words(pod.group)}"
        if ended.get("reason") == "OOMKilled":
            cause = f"{where} was killed for using more than its memory limit."
            yield Fault(f"memory {pod.name}", cause, "raise `memory`, or lower `object_store_memory`.", 0)
            return

        def log() -> str:
            return str(ended.get("message") or self._api.log(pod.name, container["name"], previous=not now_ended))

        # A worker exits once when its head is replaced. A usage error or a missing program will happen again.
        usage = ended["exitCode"] in (2, 126, 127, 128)
        step = "correct `ray_start_params`, `setup` or the command." if usage else "correct the cause shown above."
        cause = f"{where} exits with code {ended['exitCode']}:"
        yield Fault(f"crash {pod.name}", cause, step, 0 if usage or deaths >= 3 else NEVER, log)

    def _event(self, subject: Json, *reasons: str) -> Json | None:
        return next((each for each in reversed(self._events_of(subject)) if each.get("reason") in reasons), None)

    def _events_of(self, *subjects: Json) -> list[Json]:
        if self._clock.now() - self._events_at >= _EVENT_SECONDS:
            events = [{"message": "", **each} for each in self._reader.find("Event", {})]
            self._events = sorted(events, key=time_of)
            self._events_at = self._clock.now()
        uids = {subject["metadata"]["uid"] for subject in subjects}
        return [each for each in self._events if each["involvedObject"].get("uid") in uids]


def replace_head_command(namespace: str, head: Pod) -> str:
    return f"kubectl delete pod -n {namespace} {head.name} --force"


def job_as_workload(api: Api, name: str, group: str) -> dict[str, Json]:
    """To a diagnosis, a Job is a workload of one pod."""
    metadata = dig(api.get("Job", name), "metadata", default={"name": name, "uid": ""})
    spec = {"replicas": 1, "selector": {"matchLabels": {GROUP_LABEL: group, JOB_NAME_LABEL: name}}}
    return {name: {"metadata": metadata, "spec": spec, "status": {"updatedReplicas": 1}}}


def _autoscaler_faults(api: Api, snapshot: Snapshot) -> Iterator[Fault]:
    request, report, head = snapshot.orders.scaler_request, snapshot.scaler, snapshot.head
    if not request or not snapshot.has_autoscaler or not head or not head.ray.get("started"):
        return
    step = f"read `kubectl logs -n {api.namespace} {head.name} -c {AUTOSCALER_CONTAINER}`, or turn `autoscaling` off."
    if report and report["problem"]:
        yield Fault("autoscaler", "The autoscaler fails:", step, _FAILING_AUTOSCALER_SECONDS, report["problem"].strip)
    elif not report or report["request"] != request["id"]:
        cause, patience = "The autoscaler does not report:", _SILENT_AUTOSCALER_SECONDS
        yield Fault("silent autoscaler", cause, step, patience, lambda: api.log(head.name, AUTOSCALER_CONTAINER))


def _key(pod: Pod, container: Json) -> tuple[str, str]:
    return pod.data["metadata"]["uid"], container["name"]


def group_in_words(name: str) -> str:
    own = {HEAD_GROUP: "the head", RUNNER_CONTAINER: "the runner", FETCHER_CONTAINER: "the download"}
    return own.get(name, f"group {name!r}")
