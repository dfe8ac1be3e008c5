"""What a pod's object says of it. The sidecars and `pulumi up` judge pods alike, and neither may read Nodes."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from .protocol import RayNode

GPU_RESOURCE = re.compile(r"gpu$|nvidia\.com/mig-\d+g\.\d+gb")
_OFFERED_GPUS = re.compile(r"\bray start .*--num-gpus=(\d+)")
_ADMISSION_GATE = {"name": "kueue.x-k8s.io/admission"}
#: How long past its grace period a kubelet that works may take to stop a pod.
_OVERDUE_SECONDS = 30


@dataclass(frozen=True)
class Pod:
    data: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.data["metadata"]["name"])

    @property
    def uid(self) -> str:
        return str(self.data["metadata"]["uid"])

    @property
    def group(self) -> str:
        return self.label("ray.io/group")

    @property
    def is_head(self) -> bool:
        return self.label("ray.io/node-type") == "head"

    @property
    def is_worker(self) -> bool:
        return self.label("ray.io/node-type") == "worker"

    @property
    def ip(self) -> str:
        return str(self._field("status", "podIP", ""))

    @property
    def node(self) -> str:
        return str(self._field("spec", "nodeName", ""))

    @property
    def ended(self) -> bool:
        """An eviction or a node's shutdown leaves such a pod behind. It holds nothing, and may stay for good."""
        return self._field("status", "phase", "") in ("Failed", "Succeeded")

    @property
    def deleted(self) -> bool:
        return "deletionTimestamp" in self.data["metadata"]

    @property
    def stopping(self) -> bool:
        return self.deleted and not self.ended

    @property
    def alive(self) -> bool:
        return not self.ended and not self.deleted

    @property
    def cut_off(self) -> bool:
        """Whether its node has gone silent. Kubernetes then marks it as not Ready, and leaves the rest as it was."""
        ready = self.condition("Ready")
        overruled = ready.get("status") == "False" and self._holds("ContainersReady")
        return overruled and ready.get("reason") != "ReadinessGatesNotReady"

    @property
    def fails_over(self) -> bool:
        """Whether Kubernetes replaces it without hearing from its node."""
        return not self._field("spec", "terminationGracePeriodSeconds", 30)

    @property
    def has_store(self) -> bool:
        """Whether it is a head whose state outlives it, so that a second one would write to the same place."""
        return any(_has_variable(self.ray_container, name) for name in ("RAY_REDIS_ADDRESS", "RAY_gcs_storage"))

    @property
    def ready(self) -> bool:
        return self.alive and self._holds("Ready")

    @property
    def serving(self) -> bool:
        return self.ready and self.label("ray.io/serve") == "true"

    @property
    def queued(self) -> bool:
        """Whether Kueue has yet to admit it."""
        return _ADMISSION_GATE in self._field("spec", "schedulingGates", [])

    @property
    def preempted(self) -> bool:
        """Whether Kueue is evicting it."""
        return self._holds("TerminationTarget")

    @property
    def disrupted(self) -> bool:
        """Whether it is being evicted or preempted, or its node is shutting down. A plain deletion is none of those."""
        return self._holds("DisruptionTarget") or self.preempted

    @property
    def containers(self) -> list[dict[str, Any]]:
        """The status of each container."""
        return [*self._field("status", "initContainerStatuses", []), *self._field("status", "containerStatuses", [])]

    @property
    def ray(self) -> dict[str, Any]:
        """The status of Ray's container."""
        name = self.ray_container.get("name")
        return next((status for status in self.containers if status["name"] == name), {})

    @property
    def ray_container(self) -> dict[str, Any]:
        """The spec of Ray's container. A webhook may have put a sidecar of its own first."""
        containers = self.data["spec"]["containers"]
        return next((container for container in containers if _has_variable(container, "RAY_CLOUD_INSTANCE_ID")), {})

    @property
    def restarts(self) -> int:
        return sum(status["restartCount"] for status in self.containers)

    @property
    def gpus(self) -> int:
        """Those that it holds, which it does from when it has a node until it has ended."""
        limits = [(each.get("resources") or {}).get("limits") or {} for each in self.data["spec"]["containers"]]
        asked = sum(int(amount) for each in limits for name, amount in each.items() if GPU_RESOURCE.search(name))
        return (asked or self._other_gpus()) if self.node and not self.ended else 0

    def _other_gpus(self) -> int:
        """A `gpu_resource` may have any name, so it is known as the device whose count Ray is given as GPUs."""
        ray = self.ray_container
        offered = {count for each in ray.get("env", []) for count in _OFFERED_GPUS.findall(each.get("value") or "")}
        limits = (ray.get("resources") or {}).get("limits") or {}
        return next((int(amount) for name, amount in limits.items() if "/" in name and str(amount) in offered), 0)

    def label(self, key: str) -> str:
        return str(self._field("metadata", "labels", {}).get(key, ""))

    def has_labels(self, labels: dict[str, str]) -> bool:
        return all(self.label(key) == value for key, value in labels.items())

    def condition(self, kind: str) -> dict[str, Any]:
        return next((found for found in self._field("status", "conditions", []) if found["type"] == kind), {})

    def runs(self, node: RayNode) -> bool:
        """Whether that node of Ray is in this pod. The user's own RAY_OVERRIDE_LABELS may have hidden its name."""
        return node["pod"] == self.name if node["pod"] else node["ip"] == self.ip

    def _holds(self, condition: str) -> bool:
        return self.condition(condition).get("status") == "True"

    def _field(self, part: str, key: str, default: Any) -> Any:
        value = (self.data.get(part) or {}).get(key)
        return default if value is None else value


def _has_variable(container: dict[str, Any], name: str) -> bool:
    return any(variable["name"] == name for variable in container.get("env", []))


class LostPods:
    """Finds the deleted pods that no kubelet is going to stop. They stay until they are deleted by force."""

    def __init__(self) -> None:
        self._deleted_at: dict[str, float] = {}

    def find(self, pods: list[Pod], now: float) -> list[Pod]:
        """Returns the lost ones. Time counts from when a pod was first seen deleted, as this clock may be wrong."""
        deleted = [pod for pod in pods if pod.deleted]
        self._deleted_at = {pod.uid: self._deleted_at.get(pod.uid, now) for pod in deleted}
        return [pod for pod in deleted if pod.cut_off or self._is_overdue(pod, now)]

    def _is_overdue(self, pod: Pod, now: float) -> bool:
        """A pod that was not Ready shows no change when its node goes silent."""
        return now - self._deleted_at[pod.uid] >= _seconds_to_stop(pod) + _OVERDUE_SECONDS


def _seconds_to_stop(pod: Pod) -> int:
    if not pod.condition("Ready"):
        return 0  # No kubelet has taken it up.
    asked: int = pod.data["metadata"].get("deletionGracePeriodSeconds", 0)
    if pod.condition("DisruptionTarget").get("reason") == "DeletionByTaintManager":
        return asked  # Its node is lost or takes no pods, so nothing waits for what it holds there.
    # A kubelet that has begun to stop a pod may not heed a shorter grace period that comes later.
    first: int = pod.data["spec"].get("terminationGracePeriodSeconds", 0)
    return max(first, asked)
