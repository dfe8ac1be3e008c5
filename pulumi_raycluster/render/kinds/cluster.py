"""A RayCluster: one Ray cluster, which is edited in place."""

from dataclasses import dataclass

from ...spec.components import RayClusterSpec
from ...spec.owned import CLUSTER_LABEL
from ...spec.tree import Json
from ..agent_source import code_objects
from ..autoscaler import autoscaler_objects
from ..files import secrets_and_files
from ..image_check import image_identity
from ..instance import Instance
from ..labels import RENDERED_IMAGE
from ..merge import merge
from ..network_policy import network_policy
from ..objects import client_objects, own_account, pod_monitor
from ..pod import head_account
from ..redis import storage_objects
from ..services import cluster_services
from ..versions import Feature
from ..workloads import head_revision, pod_groups, ray_workloads, workloads


@dataclass(frozen=True)
class ClusterInstance(Instance):
    spec: RayClusterSpec

    component_label = CLUSTER_LABEL

    def render_shared(self) -> dict[str, Json]:
        account = own_account(self) if self.cluster.autoscaling else {}
        return account | pod_monitor(self)

    def render_cluster(self) -> dict[str, Json]:
        return {
            **secrets_and_files(self, immutable=False),
            **cluster_services(self, head_revision(self)),
            **storage_objects(self),
            **network_policy(self),
            **(code_objects(self) if self.cluster.tls else {}),
            **autoscaler_objects(self, head_account(self)),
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
            mark = {"metadata": {"annotations": {RENDERED_IMAGE: image_identity(found["head"])}}}
            found["head"] = merge(found["head"], mark)
        return found

    def keeps_pods_of(self, earlier: Instance) -> bool:
        before, after = (workloads(instance)["head"]["spec"]["template"] for instance in (earlier, self))
        return self.namespace == earlier.namespace and after == before
