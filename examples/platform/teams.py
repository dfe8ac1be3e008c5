"""A platform team's module: one call gives a team its namespace, its queue and a Ray cluster of a preset size."""

from typing import Literal

import pulumi
import pulumi_kubernetes as k8s

from pulumi_raycluster import RayCluster
from pulumi_raycluster.args import WorkerGroupArgs

Size = Literal["small", "medium", "gpu"]

IMAGE = "rayproject/ray:2.61.0"
PRESETS: dict[Size, dict[str, WorkerGroupArgs]] = {
    "small": {"cpu": {"replicas": 2, "cpu": 4, "memory": "16Gi"}},
    "medium": {"cpu": {"replicas": 8, "cpu": 8, "memory": "32Gi"}},
    "gpu": {"gpu": {"replicas": 2, "cpu": 8, "memory": "64Gi", "gpu": 1}},
}


class TeamCluster(pulumi.ComponentResource):
    def __init__(self, team: str, size: Size, cost_center: str, opts: pulumi.ResourceOptions | None = None) -> None:
        super().__init__("platform:index:TeamCluster", team, None, opts)
        child = pulumi.ResourceOptions(parent=self)
        labels = {"example.com/team": team, "example.com/cost-center": cost_center}
        namespace = k8s.core.v1.Namespace(team, metadata={"name": f"ray-{team}", "labels": labels}, opts=child)
        queue = k8s.apiextensions.CustomResource(
            f"{team}-queue",
            api_version="kueue.x-k8s.io/v1beta2",
            kind="LocalQueue",
            metadata={"name": "ray", "namespace": namespace.metadata.name, "labels": labels},
            spec={"clusterQueue": "shared"},
            opts=child,
        )
        self.cluster = RayCluster(
            f"{team}-ray",
            name="ray",
            namespace=namespace.metadata.name,
            image=IMAGE,
            labels=labels,
            head={"cpu": 2, "memory": "8Gi"},
            workers=PRESETS[size],
            queue="ray",
            # A team that is over its quota must not hold up the others.
            wait=False,
            opts=child.merge(pulumi.ResourceOptions(depends_on=queue)),
        )
        self.register_outputs({"queued": self.cluster.queued})
