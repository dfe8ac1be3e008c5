"""A Ray cluster's state, as Kubernetes has it at one moment."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property

from ..agent.idle_protocol import IDLE_SETTINGS_VARIABLE
from ..agent.pods import Pod as Pod
from ..agent.protocol import SETTINGS_VARIABLE, Report
from ..agent.scaler_protocol import SCALER_SETTINGS_VARIABLE, SCALING_KEY, ScalerReport, Scaling
from ..render.labels import WORKLOAD_KINDS
from ..spec.owned import CLUSTER_LABEL, NODE_TYPE_LABEL
from ..spec.tree import Json, dig
from .client import Reader
from .sidecar_status import Orders, read_status


@dataclass(frozen=True)
class Shortage:
    application: str
    deployment: str
    replicas: int
    least: int

    def __str__(self) -> str:
        return f"{self.replicas}/{self.least} replicas: {self.application} lacks {self.deployment}"


@dataclass(frozen=True)
class Snapshot:
    workloads: dict[str, Json]
    pods: list[Pod]
    #: The reports of the agent and of the autoscaler, if the head that wrote them is still there.
    report: Report | None = None
    scaler: ScalerReport | None = None
    orders: Orders = field(default_factory=Orders)
    #: The groups as the autoscaler is to know them.
    scaling: Scaling | None = None

    @cached_property
    def head_workload(self) -> Json | None:
        return next(filter(is_head, self.workloads.values()), None)

    @cached_property
    def has_agent(self) -> bool:
        return self._head_has(SETTINGS_VARIABLE)

    @cached_property
    def has_autoscaler(self) -> bool:
        return self._head_has(SCALER_SETTINGS_VARIABLE)

    @cached_property
    def may_sleep(self) -> bool:
        return self._head_has(IDLE_SETTINGS_VARIABLE)

    @cached_property
    def live_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if pod.alive]

    @property
    def head(self) -> Pod | None:
        return next((pod for pod in self.live_pods if pod.is_head), None)

    @property
    def lost_head(self) -> Pod | None:
        return next((pod for pod in self.pods if pod.is_head and pod.cut_off), None)

    def pods_of(self, workload: Json) -> list[Pod]:
        return [pod for pod in self.pods if pod.has_labels(workload["spec"]["selector"]["matchLabels"])]

    def has_joined(self, pod: Pod) -> bool:
        """Whether the pod is a node of Ray. A service's worker is Ready only with a proxy, so its agent is asked."""
        return bool(self._addresses_in_ray(pod)) if self.has_agent else pod.ready

    def shortages(self) -> list[Shortage]:
        """Serve calls an application running while it lacks replicas, and counts those in pods that are stopping."""
        staying = {address for pod in self.live_pods for address in self._addresses_in_ray(pod)}
        found = []
        for application, app in dig(self.report, "applications", default={}).items():
            for name, deployment in app["deployments"].items():
                count = sum(count for address, count in deployment["nodes"].items() if address in staying)
                if count < deployment["least"]:
                    found.append(Shortage(application, name, count, deployment["least"]))
        return found

    def _addresses_in_ray(self, pod: Pod) -> list[str]:
        # Ray lists a node for some seconds after its container has died.
        if not self.report or not pod.ray.get("started") or pod.cut_off:
            return []
        return [node["ip"] for node in self.report["nodes"] if pod.runs(node)]

    def _head_has(self, variable: str) -> bool:
        containers = dig(self.head_workload, "spec", "template", "spec", "containers", default=[])
        return any(entry["name"] == variable for container in containers for entry in container.get("env", []))


def take_snapshot(api: Reader, cluster: str) -> Snapshot:
    """Reads one cluster, with the same few requests however many pods it has."""
    return snapshot_of(api, cluster, find_workloads(api, {CLUSTER_LABEL: cluster}), find_pods(api, cluster))


def snapshot_of(api: Reader, cluster: str, workloads: list[Json], pods: list[Pod]) -> Snapshot:
    """Adds what the cluster's sidecars were told, and what they report."""
    bare = Snapshot({workload["metadata"]["name"]: workload for workload in workloads}, pods)
    if bare.head_workload and not (bare.has_agent or bare.has_autoscaler or bare.may_sleep):
        return bare
    status, heads = read_status(api, cluster), {pod.uid for pod in bare.live_pods if pod.is_head}
    scaling = api.get("ConfigMap", f"{cluster}-scaling") if bare.has_autoscaler else None
    return Snapshot(
        bare.workloads,
        pods,
        report=status.report if dig(status.report, "head_uid") in heads else None,
        scaler=status.scaler if dig(status.scaler, "head_uid") in heads else None,
        orders=status.orders,
        scaling=json.loads(dig(scaling, "data", SCALING_KEY, default="null")),
    )


def is_head(workload: Json) -> bool:
    return bool(workload["spec"]["selector"]["matchLabels"].get(NODE_TYPE_LABEL) == "head")


def find_workloads(api: Reader, labels: dict[str, str]) -> list[Json]:
    return [workload for kind in WORKLOAD_KINDS for workload in api.find(kind, labels)]


def find_pods(api: Reader, name: str, label: str = CLUSTER_LABEL) -> list[Pod]:
    """Lists the Ray pods of a cluster, or of a component. Those of a KubeRay cluster of that name have other owners."""
    pods = api.find("Pod", {label: name})
    return [Pod(pod) for pod in pods if dig(pod, "metadata", "ownerReferences", 0, "apiVersion") == "apps/v1"]
