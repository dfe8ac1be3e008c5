"""Why a cluster is not coming up, what to do about it, and when the cause is final."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..spec.owned import AGENT_CONTAINER, GROUP_LABEL
from ..spec.tree import Json, dig
from .evidence import indented, users_part
from .readiness import Wanted, joined
from .session import Session
from .status import Pod, Snapshot

_NEVER = math.inf
_EVENT_SECONDS = 3
#: How long a missing Secret or a full quota may be a passing state, as when another controller is at work.
_SETTLE_SECONDS = 15
_REGISTRY_SECONDS = 90
_SILENT_AGENT_SECONDS = 30
_NO_SUCH_IMAGE = re.compile(r"not found|manifest unknown|denied|unauthorized|forbidden|no match for platform", re.I)
_NODE_COMING = ("TriggeredScaleUp", "Nominated")


@dataclass(frozen=True)
class Fault:
    #: The same from one look to the next, for as long as the fault lasts.
    key: str
    cause: str
    next_step: str
    #: How long it must last to be final.
    patience: float
    #: Fetches supporting lines, which is worth doing only once the fault is reported.
    evidence: Callable[[], str] = str

    def __str__(self) -> str:
        lines = [self.cause, indented(users_part(self.evidence())), f"Next: {self.next_step}"]
        return "\n".join(line for line in lines if line)


class Diagnosis:
    """Follows the faults of one wait."""

    def __init__(self, session: Session, wanted: Wanted, unschedulable_seconds: float) -> None:
        self._api, self._clock, self._wanted = session.api, session.clock, wanted
        self._unschedulable_seconds = unschedulable_seconds
        self._since: dict[str, float] = {}
        self._restarts: dict[tuple[str, str], int] | None = None
        self._events: list[Json] = []
        self._events_at = -math.inf
        self._nudged: set[str] = set()
        self.faults: list[Fault] = []

    def final_fault(self, snapshot: Snapshot) -> Fault | None:
        now = self._clock.now()
        if self._restarts is None:
            self._restarts = {_key(pod, each): each["restartCount"] for pod in snapshot.pods for each in pod.containers}
        self.faults = sorted(self._find(snapshot), key=lambda fault: fault.patience)
        self._since = {fault.key: self._since.get(fault.key, now) for fault in self.faults}
        return next((fault for fault in self.faults if now - self._since[fault.key] >= fault.patience), None)

    def _find(self, snapshot: Snapshot) -> Iterator[Fault]:
        for name in self._wanted.workloads.keys() & snapshot.workloads.keys():
            pods = [pod for pod in snapshot.live_pods if pod.group == self._wanted.group(name)]
            workload = snapshot.workloads[name]
            if len(pods) < self._wanted.size(name):
                yield from self._refused_pods(workload, others_leaving=len(snapshot.pods) > len(snapshot.live_pods))
            # Pods of the template before this one are on their way out, and so are their faults.
            if dig(workload, "status", "updatedReplicas", default=0) >= len(pods):
                for pod in pods:
                    if not joined(self._wanted, snapshot, pod) or pod.is_head or not pod.ready:
                        yield from self._pod(pod)
        yield from self._serve(snapshot)

    def _refused_pods(self, workload: Json, *, others_leaving: bool) -> Iterator[Fault]:
        name, conditions = workload["metadata"]["name"], dig(workload, "status", "conditions", default=[])
        message = next((each["message"] for each in conditions if each["type"] == "ReplicaFailure"), None)
        message = message or dig(self._event(workload, "FailedCreate"), "message")
        if not message:
            return
        if name not in self._nudged:
            # The controller backs off for minutes. Any change makes it try again, in case the cause is gone.
            self._nudged.add(name)
            annotations = {"pulumi-raycluster/retried": f"{self._clock.now():.0f}"}
            self._api.patch(workload["kind"], name, {"metadata": {"annotations": annotations}})
        group = workload["spec"]["selector"]["matchLabels"][GROUP_LABEL]
        cause = f"Kubernetes refuses the pods of {_group(group)}: {message.rpartition('is forbidden: ')[2]}"
        if "exceeded quota" in message:
            step = (
                "raise the quota or ask for less. For a service, strategy='recreate' needs no room for two generations."
            )
        elif "failed quota" in message:
            step = "the quota wants requests and limits on every container; set `cpu` and `memory`."
        else:
            step = "change the group's settings, or the namespace's policy, so that the pod is allowed."
        yield Fault(f"refused {name}", cause, step, _NEVER if others_leaving else _SETTLE_SECONDS)

    def _pod(self, pod: Pod) -> Iterator[Fault]:
        scheduled = pod.condition("PodScheduled")
        if scheduled.get("reason") == "Unschedulable":
            coming = self._event(pod.data, *_NODE_COMING)
            reason = (
                scheduled.get("message", "").partition(" preemption:")[0].replace(" no new claims to deallocate,", "")
            )
            cause = f"A pod of {_group(pod.group)} fits no node: {reason}"
            step = "ask for less, add nodes, or check the node selector and tolerations in `pod_template`."
            yield Fault(f"unschedulable {pod.name}", cause, step, _NEVER if coming else self._unschedulable_seconds)
        for container in pod.containers:
            yield from self._waiting(pod, container)
            yield from self._crashed(pod, container)

    def _waiting(self, pod: Pod, container: Json) -> Iterator[Fault]:
        reason = dig(container, "state", "waiting", "reason", default="")
        message = dig(container, "state", "waiting", "message", default="")
        key, where = f"{pod.name} {container['name']}", _group(pod.group)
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
        elif reason in ("ContainerCreating", "PodInitializing") and (event := self._event(pod.data, "FailedMount")):
            # The event outlives its cause, but a pod gets its sandbox only once every volume is mounted.
            mounted = pod.condition("PodReadyToStartContainers").get("status") == "True"
            if not mounted and not self._event(pod.data, "Pulling"):
                step = f"create what the volume refers to in namespace {self._api.namespace!r}, or correct its name."
                patience = 2 * _SETTLE_SECONDS if "not found" in event["message"] else _NEVER
                yield Fault(f"mount {pod.name}", f"A pod of {where} cannot start: {event['message']}", step, patience)

    def _crashed(self, pod: Pod, container: Json) -> Iterator[Fault]:
        now_ended = dig(container, "state", "terminated")
        ended = now_ended or dig(container, "lastState", "terminated")
        is_init = container in dig(pod.data, "status", "initContainerStatuses", default=[])
        if not ended or (is_init and dig(container, "state", "terminated", "exitCode") == 0):
            return
        down = "running" not in container["state"]
        deaths = container["restartCount"] - (self._restarts or {}).get(_key(pod, container), 0) + down
        if not deaths:
            return
        where = f"Container {container['name']!r} of {_group(pod.group)}"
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
        yield Fault(f"crash {pod.name}", cause, step, 0 if usage or deaths >= 3 else _NEVER, log)

    def _serve(self, snapshot: Snapshot) -> Iterator[Fault]:
        report, head = snapshot.report, snapshot.head
        if not self._wanted.request or not head:
            return
        if not report or report["request"] != self._wanted.request:
            if any(each["name"] == AGENT_CONTAINER and "running" in each["state"] for each in head.containers):
                log = self._api.log
                step = "the head pod must reach the API server, with the rights of its generation's Role."
                cause = "The agent on the head does not report:"
                # It says nothing while Serve starts, which takes up to two minutes on a slow node.
                patience = 5 * _SILENT_AGENT_SECONDS if report else _SILENT_AGENT_SECONDS
                yield Fault("agent", cause, step, patience, lambda: log(head.name, AGENT_CONTAINER))
            return
        failure = report["failure"]
        if failure and failure["config"] == self._wanted.config:
            heading, _, detail = failure["message"].partition(": ")
            unimportable = re.search(r"ModuleNotFoundError|AttributeError: module|ImportError", detail)
            step = "check `import_path`, and that the image or `files` holds the module and what it imports."
            step = step if unimportable else "correct the application, or revert the edit."
            yield Fault("serve", f"{heading[0].upper()}{heading[1:]}:", step, 0, lambda: detail)
        if report["problem"] and head.ray.get("started"):
            step = f"read the log of pod {head.name}."
            yield Fault("ray", "The agent cannot configure Serve:", step, _NEVER, report["problem"].strip)
        for name, app in report["applications"].items():
            messages = [each["message"] for each in app["deployments"].values() if each["message"]] or [app["message"]]
            if app["status"] != "RUNNING" and any(messages):
                step = "give the cluster the resources that the replicas ask for, or raise `timeout_seconds`."
                cause = f"Application {name!r} is {app['status']}:"
                yield Fault(f"application {name}", cause, step, _NEVER, "\n".join(messages).strip)

    def _event(self, subject: Json, *reasons: str) -> Json | None:
        return next((each for each in reversed(self._events_of(subject)) if each.get("reason") in reasons), None)

    def _events_of(self, subject: Json) -> list[Json]:
        if self._clock.now() - self._events_at >= _EVENT_SECONDS:
            events = [{"message": "", **each} for each in self._api.find("Event", {})]
            self._events = sorted(events, key=lambda each: each.get("lastTimestamp") or each.get("eventTime") or "")
            self._events_at = self._clock.now()
        return [each for each in self._events if each["involvedObject"].get("uid") == subject["metadata"]["uid"]]


def _key(pod: Pod, container: Json) -> tuple[str, str]:
    return pod.data["metadata"]["uid"], container["name"]


def _group(name: str) -> str:
    return "the head" if name == "headgroup" else f"group {name!r}"
