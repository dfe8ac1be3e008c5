"""The RayCluster resource that Ray's autoscaler reads and patches, emulated with the groups' Deployments."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable
from typing import Any

from ..kubernetes import Kubernetes
from ..pods import Pod
from ..scaler_protocol import ScaledGroup, Scaling

_PATCHED = re.compile(r"/spec/workerGroupSpecs/(\d+)/(replicas|scaleStrategy)")
_LOWEST_COST = {"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": str(1 - 2**31)}}}
_UNREADY_SECONDS = 20
_CONTROLLER_SECONDS = 10
#: Two of Ray's updates.
_HIDDEN_SECONDS = 12
_POLL_SECONDS = 0.25
#: Ray is no longer running in a pod that is deleted here.
_GRACE_SECONDS = 2


class Workers:
    def __init__(
        self, kubernetes: Kubernetes, namespace: str, cluster: str, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self._kubernetes, self._namespace, self._cluster, self._sleep = kubernetes, namespace, cluster, sleep
        #: As last shown to Ray, whose patches refer to groups by position.
        self._groups: list[ScaledGroup] = []
        #: For each pod of a fixed group, its uid, and until when it is hidden from Ray.
        self._seen: dict[str, tuple[str, float]] = {}

    def reconcile(self, scaling: Scaling, minimums: dict[str, int]) -> dict[str, Any]:
        """Replaces dead workers, raises groups to their minimums, and returns the RayCluster."""
        self.replace_dead()
        self._groups = scaling["groups"]
        spec = {
            "autoscalerOptions": scaling["options"],
            "headGroupSpec": scaling["head"],
            "workerGroupSpecs": [self._reconcile_group(group, minimums) for group in self._groups],
        }
        return {"metadata": {"name": self._cluster, "namespace": self._namespace}, "spec": spec}

    def replace_dead(self) -> None:
        pods = self._live_pods()
        if not any(pod.is_head for pod in pods):
            raise SystemExit("The head is being removed, so nothing more is scaled.")
        for pod in pods:
            if pod.is_worker and pod.ray.get("restartCount"):
                logging.info("replacing %s, in which Ray has stopped", pod.name)
                self._kubernetes.delete("pods", pod.name, _GRACE_SECONDS)

    def pods(self) -> dict[str, Any]:
        """Lists the pods for Ray, without those of a removed group, which it would not know what to do with."""
        listed = self._kubernetes.find("pods", f"ray.io/cluster={self._cluster}")
        known = {"headgroup", *(group["spec"]["groupName"] for group in self._groups)}
        pods = [pod for pod in map(Pod, listed["items"]) if pod.group in known]
        return {**listed, "items": [pod.data for pod in pods if not self._hide_if_recreated(pod)]}

    def _hide_if_recreated(self, pod: Pod) -> bool:
        """A StatefulSet reuses a name at once. Ray must see the old pod gone, or it keeps deleting the new one."""
        if not pod.label("statefulset.kubernetes.io/pod-name"):
            return False
        name, uid, now = pod.name, pod.uid, time.monotonic()
        last_uid, hidden_until = self._seen.get(name, (uid, 0))
        if uid != last_uid:
            hidden_until = now + _HIDDEN_SECONDS
        self._seen[name] = uid, hidden_until
        return now < hidden_until

    def apply(self, operations: list[dict[str, Any]]) -> None:
        changes: dict[int, dict[str, Any]] = {}
        for operation in operations:
            if not (match := _PATCHED.fullmatch(operation["path"])):
                raise ValueError(f"this version of Ray patches {operation['path']}, which the package does not know")
            changes.setdefault(int(match[1]), {})[match[2]] = operation["value"]
        for index, change in changes.items():
            to_delete = change.get("scaleStrategy", {}).get("workersToDelete") or []
            self._change(self._groups[index], change.get("replicas"), to_delete)

    def stop_if_evicted(self, scaling: Scaling) -> None:
        """If Kueue is evicting the gang, stops the workers outside it, which would hold the quota for its return."""
        if any(pod.is_head and pod.preempted for pod in self._all_pods()):
            for deployment in filter(None, (group["deployment"] for group in scaling["groups"])):
                self._kubernetes.patch("deployments", f"{deployment}/scale", {"spec": {"replicas": 0}})

    def _reconcile_group(self, group: ScaledGroup, minimums: dict[str, int]) -> dict[str, Any]:
        spec = group["spec"]
        if not group["deployment"]:
            return {**spec, "replicas": spec["minReplicas"]}
        least = min(max(spec["minReplicas"], minimums.get(spec["groupName"], 0)), spec["maxReplicas"])
        scale = self._kubernetes.get("deployments", f"{group['deployment']}/scale")
        if not scale:  # An appended group, which Pulumi is about to create.
            return {**spec, "replicas": 0, "minReplicas": 0, "maxReplicas": 0}
        replicas = scale["spec"].get("replicas", 0)
        if replicas < least:
            # Ray expects the minimum to be kept for it, and would launch the missing workers on top.
            self._change(group, least, [])
        return {**spec, "replicas": max(replicas, least), "minReplicas": least}

    def _change(self, group: ScaledGroup, replicas: int | None, to_delete: list[str]) -> None:
        """A ReplicaSet drops unready pods first, and only among those does it go by cost."""

        def own() -> list[Pod]:
            return [pod for pod in self._live_pods() if pod.group == group["spec"]["groupName"]]

        if replicas is not None and group["deployment"]:
            if present := [pod.name for pod in own() if pod.name in to_delete]:
                for name in present:
                    self._kubernetes.patch("pods", name, _LOWEST_COST)
                if not self._wait(
                    lambda: not any(pod.ready and pod.name in present for pod in own()), _UNREADY_SECONDS
                ):
                    logging.warning("%s stay ready without Ray; check their readiness probe", present)
                self._sleep(1)  # For the controller to see both changes before the next.
            logging.info("scaling %s to %d", group["deployment"], replicas)
            self._kubernetes.patch("deployments", f"{group['deployment']}/scale", {"spec": {"replicas": replicas}})
            self._wait(lambda: len(own()) == replicas, _CONTROLLER_SECONDS)
        for name in to_delete:
            self._kubernetes.delete("pods", name, _GRACE_SECONDS)

    def _live_pods(self) -> list[Pod]:
        return [pod for pod in self._all_pods() if pod.alive]

    def _all_pods(self) -> list[Pod]:
        return [Pod(item) for item in self._kubernetes.find("pods", f"ray.io/cluster={self._cluster}")["items"]]

    def _wait(self, condition: Callable[[], bool], seconds: float) -> bool:
        for _ in range(int(seconds / _POLL_SECONDS)):
            if condition():
                return True
            self._sleep(_POLL_SECONDS)
        return False
