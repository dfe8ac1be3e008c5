"""A Ray cluster for jobs. docs/security.md shows how to submit one with the token."""

import pulumi

from pulumi_raycluster import RayCluster
from pulumi_raycluster.args import WorkerGroupArgs

small: WorkerGroupArgs = {"cpu": 1, "cpu_request": "100m", "memory": "3Gi", "memory_request": "1Gi"}

batch = RayCluster(
    "batch",
    image="rayproject/ray:2.61.0",
    head=small,
    workers={"cpu": {**small, "replicas": 2, "resources": {"slot": 2}}},
)

pulumi.export("dashboard_url", batch.dashboard_url)
pulumi.export("auth_token", batch.auth_token)
pulumi.export("worker_counts", batch.worker_counts)
