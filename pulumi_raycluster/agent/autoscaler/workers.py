"""The RayCluster resource that Ray's autoscaler reads and patches, emulated with the groups' Deployments."""

from __future__ import annotations

import logging
import math
import re
import time
from collections.abc import Callable
from typing import Any

from ..events import Subject
from ..kubernetes import Kubernetes
from ..pods import LostPods, Pod
from ..scaler_protocol import FALLBACK_OPTION, ScaledGroup, Scaling
from ..slices import Slices, slices
from .advice import Advice
from .hosts import HostGroup

_PATCHED = re.compile(r"/spec/workerGroupSpecs/(\d+)/(replicas|scaleStrategy)")
_LOWEST_COST = {"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": str(1 - 2**31)}}}
_UNREADY_SECONDS = 20
_CONTROLLER_SECONDS = 10
#: Two of Ray's updates.
_HIDDEN_SECONDS = 12
_POLL_SECONDS = 0.25
#: Ray is no longer running in a pod that is deleted here.
_GRACE_SECONDS = 2
_FALLS_BACK = "Other groups are tried first for a while."


class Workers:
    def __init__(
        self, kubernetes: Kubernetes, namespace: str, cluster: str, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self._kubernetes, self._namespace, self._cluster, self._sleep = kubernetes, namespace, cluster, sleep
        #: As last shown to Ray, whose patches refer to groups by position.
        self._groups: list[ScaledGroup] = []
        #: For each pod of a fixed group, its uid, and until when it is hidden from Ray.
        self._seen: dict[str, tuple[str, float]] = {}
        self._listed_at: dict[str, float] = {}
        self._hosts: dict[str, HostGroup] = {}
        self._slices, self._lost = Slices(), LostPods()
        self.advice = Advice(lambda pod: self._note(pod, "SoldOut", f"{pod.name} fits on no node. {_FALLS_BACK}"))

    def reconcile(self, scaling: Scaling, minimums: dict[str, int]) -> dict[str, Any]:
        """Replaces dead workers, raises groups to their minimums, and returns the RayCluster."""
        pods = self.replace_dead()
        self._follow_groups(scaling["groups"])
        groups = [self._reconcile_group(group, minimums) for group in self._groups]
        self.advice.follow(groups, pods, scaling["options"].get(FALLBACK_OPTION, math.inf))
        spec = {"autoscalerOptions": scaling["options"], "headGroupSpec": scaling["head"], "workerGroupSpecs": groups}
        return {"metadata": {"name": self._cluster, "namespace": self._namespace}, "spec": spec}

    def _follow_groups(self, groups: list[ScaledGroup]) -> None:
        named = {group["spec"]["groupName"]: "hosts" in group for group in groups}
        if any(named.get(it["spec"]["groupName"], "hosts" in it) != ("hosts" in it) for it in self._groups):
            # Ray would know the nodes that stay by other ids than it is shown.
            raise SystemExit(
                "A multi-host group has begun or ceased to be autoscaled, so the autoscaler starts afresh."
            )
        self._groups = groups
        self._hosts = {
            name: self._hosts.get(name) or HostGroup(self._kubernetes, self._cluster) for name in named if named[name]
        }

    def adjust_nodes(self, nodes: list[Any], dead: int) -> None:
        """Changes Ray's account of its nodes before the autoscaler reads it. `dead` is the status of a dead one."""
        self.advice.join_idle_times(node for node in nodes if node.status != dead)
        pods = self._all_pods() if self._hosts else []
        for hosts in self._hosts.values():
            hosts.rename(nodes, dead, pods)

    def replace_dead(self) -> list[Pod]:
        """Returns the pods as they were before."""
        listed = self._all_pods()
        pods = [pod for pod in listed if pod.alive]
        if not any(pod.is_head for pod in pods):
            raise SystemExit("The head is being removed, so nothing more is scaled.")
        for pod in self._slices.survivors(pods):
            self._note(pod, "ReplicaReplaced", f"{pod.name} is replaced, as another pod of its replica was lost.")
            self._kubernetes.delete("pods", pod.name, None)
        # A StatefulSet replaces no pod while the old one exists.
        for pod in self._lost.find([pod for members in slices(listed).values() for pod in members], time.monotonic()):
            self._kubernetes.delete("pods", pod.name, 0)
        for pod in pods:
            if pod.is_worker and pod.ray.get("restartCount"):
                logging.info("replacing %s, in which Ray has stopped", pod.name)
                self._kubernetes.delete("pods", pod.name, _GRACE_SECONDS)
        return listed

    def pods(self) -> dict[str, Any]:
        """Lists the pods for Ray, without those of a removed group, which it would not know what to do with."""
        listed = self._kubernetes.find("pods", f"ray.io/cluster={self._cluster}")
        known = {"headgroup", *(group["spec"]["groupName"] for group in self._groups)} - self._hosts.keys()
        pods = [pod for pod in map(Pod, listed["items"]) if pod.group in known]
        # Ray has long forgotten a pod whose name has been free for a while.
        names, now = {pod.name for pod in pods}, time.monotonic()
        self._listed_at = {name: at for name, at in self._listed_at.items() if name in self._seen}
        self._listed_at |= dict.fromkeys(names, now)
        self._seen = {name: it for name, it in self._seen.items() if now - self._listed_at[name] < _HIDDEN_SECONDS}
        claimed = [pod for hosts in self._hosts.values() for pod in hosts.pods()]
        return {**listed, "items": [pod.data for pod in pods if not self._hide_if_recreated(pod)] + claimed}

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
        if hosts := self._hosts.get(spec["groupName"]):
            return hosts.reconcile(group, minimums.get(spec["groupName"], 0), self._all_pods())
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
            return [pod for pod in self._all_pods() if pod.alive and pod.group == group["spec"]["groupName"]]

        hosts = self._hosts.get(group["spec"]["groupName"])
        if hosts and to_delete:
            to_delete = hosts.remove(to_delete, self.advice.busy)
        elif hosts and replicas is not None:
            hosts.grow(replicas, self._all_pods())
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

    def _note(self, pod: Pod, reason: str, message: str) -> None:
        """On its controller, which outlasts it."""
        owners = [it for it in pod.data["metadata"].get("ownerReferences", []) if it.get("controller")]
        for owner in owners:
            self._kubernetes.note(Subject(owner["kind"], owner["name"], owner["uid"]), reason, message, warning=True)

    def _all_pods(self) -> list[Pod]:
        return [Pod(item) for item in self._kubernetes.find("pods", f"ray.io/cluster={self._cluster}")["items"]]

    def _wait(self, condition: Callable[[], bool], seconds: float) -> bool:
        for _ in range(int(seconds / _POLL_SECONDS)):
            if condition():
                return True
            self._sleep(_POLL_SECONDS)
        return False
