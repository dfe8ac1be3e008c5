"""A job's own Ray cluster, whose workloads wait at zero between runs."""

from __future__ import annotations

import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ..idle_protocol import Sleep, want
from ..job_protocol import JOB_LABEL, JobConfig, ScaledWorkload
from ..kubernetes import Kubernetes
from ..pods import LostPods, Pod
from .job_objects import persistently

_LOOK_SECONDS = 0.25
_QUOTA_SECONDS = 60
_CANNOT_START = (
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "CreateContainerConfigError",
)
_MOST_RESTARTS = 3
_AGENT_PORT = 52365


class JobCluster:
    def __init__(self, kubernetes: Kubernetes, name: str, config: JobConfig) -> None:
        self._kubernetes, self._name, self._config = kubernetes, name, config

    def pods(self) -> list[Pod]:
        """The job's own."""
        return [pod for pod in self.watched_pods() if not pod.ended] if self._config["workloads"] else []

    def watched_pods(self) -> list[Pod]:
        """Those that the job runs on, whether or not they are its own. One that has ended may tell why."""
        if not (name := self._name if self._config["workloads"] else self._config.get("existing_cluster")):
            return []
        listed = persistently(partial(self._kubernetes.find, "pods", f"ray.io/cluster={name}"))["items"]
        # A KubeRay cluster may have the same name.
        return [pod for pod in map(Pod, listed) if pod.label(JOB_LABEL) or not self._config["workloads"]]

    def scale(self, *, up: bool) -> list[str]:
        """Returns the workloads that are missing. The head comes first, so that its autoscaler adds no worker back."""
        missing = []
        for workload in self._config["workloads"]:
            if not self._resize(workload, workload["size"] if up else 0):
                missing.append(workload["name"])
        return missing

    def clear(self, meanwhile: Callable[[], object], *, driver_ended: bool = False) -> Pod | None:
        """Waits until no pod is left. Returns a head that is left on a lost node, where its driver may still run."""
        lost_pods = LostPods()
        while True:
            self._stop_pods()
            pods = self.pods()
            lost = lost_pods.find(pods, time.monotonic())
            stays = [pod for pod in lost if pod.is_head and not (driver_ended or self._config["replace_lost_head"])]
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
        for workload in self._config["workloads"]:
            for pod in pods:
                if pod.has_labels(workload["selector"]):
                    self._delete(pod, grace=1)
            self._resize(workload, 0)

    def _resize(self, workload: ScaledWorkload, size: int) -> bool:
        return persistently(partial(self._kubernetes.scale, workload["resource"], workload["name"], size))

    def _delete(self, pod: Pod, grace: int) -> None:
        if pod.data["metadata"].get("deletionGracePeriodSeconds", grace + 1) > grace:
            persistently(partial(self._kubernetes.delete, "pods", pod.name, grace))

    def wake(self, sleep: Sleep | None) -> Sleep | None:
        """Keeps an existing cluster from falling asleep, or wakes it. Returns its sleep until it has all its pods."""
        if not (name := self._config.get("existing_cluster")):
            return None
        kubernetes, status = self._kubernetes, f"{name}-status"
        patch = partial(kubernetes.patch, "configmaps", status, missing_ok=True)

        def once() -> Sleep | None:
            """After an outage it reads again, as the program may have suspended the cluster meanwhile."""
            if found := want(patch, partial(kubernetes.get, "configmaps", status)):
                pods = map(Pod, kubernetes.find("pods", f"ray.io/cluster={name}")["items"])
                if not any(pod.uid == found["head_uid"] for pod in pods):
                    kubernetes.scale("statefulsets", found["head"], 1)
            return found

        if asleep := persistently(once):
            return asleep
        return sleep if sleep and sum(pod.ready for pod in self.watched_pods()) < sleep["pods"] else None

    def is_queued(self, pods: list[Pod]) -> bool:
        """Whether the head waits its turn. Workers outside a gang wait their own, and do not hold the entrypoint up."""
        if not (head := next((pod for pod in pods if pod.is_head), None)):
            return False
        return not head.node if self._config["batch_scheduled"] else head.queued

    def missing(self, pods: list[Pod]) -> str | None:
        for workload in self._config["workloads"]:
            own = [pod for pod in pods if pod.has_labels(workload["selector"])]
            if (ready := sum(pod.ready for pod in own)) < workload["least"]:
                return f"{ready} of {workload['least']} pods of {workload['name']} are ready{_why_unscheduled(own)}"
        return None


def head_identity(pods: list[Pod]) -> str | None:
    """Names the head. It changes when that is replaced or restarted."""
    heads = [pod for pod in pods if pod.is_head and not pod.ended]
    return f"{heads[0].uid}/{heads[0].ray.get('restartCount', 0)}" if heads else None


def all_answer(addresses: set[str]) -> bool:
    """Whether each pod's node does. A refusal is an answer too."""

    def answers(address: str) -> bool:
        try:
            socket.create_connection((address, _AGENT_PORT), timeout=2).close()
        except OSError as error:
            return isinstance(error, ConnectionRefusedError)
        return True

    with ThreadPoolExecutor(16) as threads:
        return all(threads.map(answers, addresses))


def start_fault(pods: list[Pod]) -> str | None:
    for pod in pods:
        for container in pod.containers:
            reason = container["state"].get("waiting", {}).get("reason")
            if reason in _CANNOT_START or (reason and container["restartCount"] >= _MOST_RESTARTS):
                where = f"container {container['name']} of {pod.name}"
                return f"{where}, with the image {container['image']}, is in {reason}"
    return None


def _why_unscheduled(pods: list[Pod]) -> str:
    for pod in pods:
        if (scheduled := pod.condition("PodScheduled")).get("reason") == "Unschedulable":
            return f" ({scheduled['message']})"
    return ""
