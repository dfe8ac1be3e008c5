"""A RayCluster: one Ray cluster, which is edited in place."""

from dataclasses import dataclass

from ...spec.components import RayClusterSpec
from ...spec.owned import CLUSTER_LABEL
from ...spec.tree import Json
from ..agent_source import code_objects
from ..alerts import cluster_alerts
from ..autoscaler import autoscaler_objects
from ..files import secrets_and_files
from ..idle import idle_container, idle_objects
from ..image_check import image_identity
from ..instance import Instance
from ..labels import RENDERED_IMAGE
from ..merge import merge
from ..monitoring import monitoring_objects
from ..network_policy import network_policy
from ..objects import client_objects, own_account
from ..pod import head_account
from ..redis import storage_objects
from ..services import cluster_services
from ..versions import Feature
from ..workloads import head_revision, pod_groups, ray_workloads, without_pods, workloads


@dataclass(frozen=True)
class ClusterInstance(Instance):
    spec: RayClusterSpec

    component_label = CLUSTER_LABEL

    def render_shared(self) -> dict[str, Json]:
        account = own_account(self) if self.cluster.autoscaling or self.sleeps else {}
        return account | monitoring_objects(self)

    def alerts(self) -> list[Json]:
        return cluster_alerts(self)

    def sidecars(self, ray: Json) -> list[Json]:
        return [idle_container(self, ray)] if self.sleeps else []

    def as_pulumi_creates(self, workload: Json) -> Json:
        """Otherwise a refresh would see a sleep as drift, and wake it."""
        return without_pods(workload) if self.sleeps else workload

    def render_cluster(self) -> dict[str, Json]:
        seconds = self.spec.idle_suspend_seconds
        return {
            **secrets_and_files(self, immutable=False),
            **cluster_services(self, head_revision(self)),
            **storage_objects(self),
            **network_policy(self),
            **(code_objects(self) if self.cluster.tls else {}),
            **autoscaler_objects(self, head_account(self)),
            **(idle_objects(self, seconds, head_account(self)) if seconds else {}),
            **pod_groups(self, idle=self.spec.suspend),
            **workloads(self),
        }

    def render_front(self) -> dict[str, Json]:
        objects = client_objects(self)
        del objects["head-svc"]  # Clients share the workers' own.
        return objects

    def render_workloads(self) -> dict[str, Json]:
        found = ray_workloads(self, head_revision(self))
        if self.has(Feature.RECORDS_IMAGE):
            for key, workload in found.items():
                found[key] = merge(workload, {"metadata": {"annotations": {RENDERED_IMAGE: image_identity(workload)}}})
        return found

    def keeps_pods_of(self, earlier: Instance) -> bool:
        before, after = (workloads(instance)["head"]["spec"]["template"] for instance in (earlier, self))
        return self.namespace == earlier.namespace and after == before
