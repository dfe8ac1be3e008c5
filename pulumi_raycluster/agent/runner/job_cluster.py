"""A job's own Ray cluster, whose workloads wait at zero between runs."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from ..job_protocol import JOB_LABEL, JobConfig, ScaledWorkload
from ..kubernetes import Kubernetes
from ..lost_pods import LostPods, Pod, is_cut_off
from ..protocol import ray_status
from .job_objects import persistently

_LOOK_SECONDS = 0.25
_QUOTA_SECONDS = 60
_ADMISSION_GATE = {"name": "kueue.x-k8s.io/admission"}
_CANNOT_START = (
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "CreateContainerConfigError",
)
_MOST_RESTARTS = 3


class JobCluster:
    def __init__(self, kubernetes: Kubernetes, name: str, config: JobConfig) -> None:
        self._kubernetes, self._name, self._config = kubernetes, name, config

    def pods(self) -> list[Pod]:
        if not self._config["workloads"]:
            return []
        listed = persistently(partial(self._kubernetes.find, "pods", f"ray.io/cluster={self._name}"))["items"]
        # A KubeRay cluster may have the same name.
        ours = [pod for pod in listed if JOB_LABEL in pod["metadata"]["labels"]]
        return [pod for pod in ours if pod["status"].get("phase") not in ("Failed", "Succeeded")]

    def scale(self, *, up: bool) -> list[str]:
        """Returns the workloads that are missing. The head comes first, so that its autoscaler adds no worker back."""
        missing = []
        for each in self._config["workloads"]:
            if not self._resize(each, each["size"] if up else 0):
                missing.append(each["name"])
        return missing

    def clear(self, meanwhile: Callable[[], object]) -> Pod | None:
        """Waits until no pod is left. Returns a head that is left on a lost node, where its driver may still run."""
        lost_pods = LostPods()
        while True:
            self._stop_pods()
            pods = self.pods()
            lost = lost_pods.among(pods, time.monotonic())
            stays = [pod for pod in lost if is_head(pod) and not self._config["replace_lost_head"]]
            if not pods:
                self._wait_for_free_quota(meanwhile)
                return None
            if pods == stays:
                return stays[0]
            for pod in pods:
                # With 0 the API server forgets a pod at once, which is right only if no kubelet will stop it.
                self._delete(pod, grace=0 if pod in lost and pod not in stays else 1)
            meanwhile()
            time.sleep(_LOOK_SECONDS)

    def _wait_for_free_quota(self, meanwhile: Callable[[], object]) -> None:
        """Kueue would admit new pods under the old pods' Workload, and stop them when that is garbage-collected."""
        gang, deadline = self._config["gang"], time.monotonic() + _QUOTA_SECONDS
        while gang and time.monotonic() < deadline and persistently(partial(self._kubernetes.get, "workloads", gang)):
            meanwhile()
            time.sleep(_LOOK_SECONDS)

    def _stop_pods(self) -> None:
        """Deletes the pods before their controller does, as a kubelet keeps to the first grace period that it sees.

        A worker would use all of the longer one, in asking a head that is gone to drain it. The pod that a Deployment
        makes in its place goes again at once.
        """
        pods = self.pods()
        for each in self._config["workloads"]:
            for pod in _pods_of(each, pods):
                self._delete(pod, grace=1)
            self._resize(each, 0)

    def _resize(self, workload: ScaledWorkload, size: int) -> bool:
        return persistently(partial(self._kubernetes.scale, workload["resource"], workload["name"], size))

    def _delete(self, pod: Pod, grace: int) -> None:
        if pod["metadata"].get("deletionGracePeriodSeconds", grace + 1) > grace:
            persistently(partial(self._kubernetes.delete, "pods", pod["metadata"]["name"], grace))

    def is_queued(self, pods: list[Pod]) -> bool:
        """Workers outside a gang wait their own turn, and do not hold the entrypoint up."""
        head = next(filter(is_head, pods), None)
        if head and self._config["batch_scheduled"]:
            return "nodeName" not in head["spec"]
        return bool(head and _ADMISSION_GATE in head["spec"].get("schedulingGates", []))

    def missing(self, pods: list[Pod]) -> str | None:
        for each in self._config["workloads"]:
            own = _pods_of(each, pods)
            if (ready := sum(map(_is_ready, own))) < each["least"]:
                waiting = next(filter(None, map(_waiting_for, own)), "")
                return f"{ready} of {each['least']} pods of {each['name']} are ready{waiting}"
        return None


def is_head(pod: Pod) -> bool:
    return bool(pod["metadata"]["labels"].get("ray.io/node-type") == "head")


def head_identity(pods: list[Pod]) -> str | None:
    """It changes when the head is replaced, restarted or cut off, any of which loses the job."""
    heads = [pod for pod in pods if is_head(pod) and "deletionTimestamp" not in pod["metadata"] and not is_cut_off(pod)]
    return f"{heads[0]['metadata']['uid']}/{ray_status(heads[0]).get('restartCount', 0)}" if heads else None


def is_preempted(pods: list[Pod]) -> bool:
    return any(is_head(pod) and _condition(pod, "TerminationTarget").get("status") == "True" for pod in pods)


def start_fault(pods: list[Pod]) -> str | None:
    for pod in pods:
        for container in _containers(pod):
            reason = container["state"].get("waiting", {}).get("reason")
            if reason in _CANNOT_START or (reason and container["restartCount"] >= _MOST_RESTARTS):
                where = f"container {container['name']} of {pod['metadata']['name']}"
                return f"{where}, with the image {container['image']}, is in {reason}"
    return None


def _pods_of(workload: ScaledWorkload, pods: list[Pod]) -> list[Pod]:
    return [pod for pod in pods if workload["selector"].items() <= pod["metadata"]["labels"].items()]


def _waiting_for(pod: Pod) -> str | None:
    scheduled = _condition(pod, "PodScheduled")
    return f" ({scheduled['message']})" if scheduled.get("reason") == "Unschedulable" else None


def _is_ready(pod: Pod) -> bool:
    return "deletionTimestamp" not in pod["metadata"] and _condition(pod, "Ready").get("status") == "True"


def _condition(pod: Pod, kind: str) -> dict[str, Any]:
    return next((each for each in pod["status"].get("conditions", []) if each["type"] == kind), {})


def _containers(pod: Pod) -> list[dict[str, Any]]:
    return [*pod["status"].get("initContainerStatuses", []), *pod["status"].get("containerStatuses", [])]
