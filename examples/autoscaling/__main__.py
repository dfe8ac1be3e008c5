"""A cluster with no workers until a job needs them. Each goes again after two idle minutes."""

import pulumi

from pulumi_raycluster import RayCluster

elastic = RayCluster(
    "elastic",
    image="rayproject/ray:2.61.0",
    autoscaling={"idle_timeout_seconds": 120},
    # With no CPUs of its own, the head leaves all work to the workers.
    head={"cpu_request": "100m", "memory": "3Gi", "memory_request": "1Gi", "ray_start_params": {"num-cpus": 0}},
    workers={
        "cpu": {"cpu": 4, "memory": "16Gi", "max_replicas": 10},
        "gpu": {"cpu": 8, "memory": "32Gi", "gpu": 1, "max_replicas": 2},
    },
)

pulumi.export("dashboard_url", elastic.dashboard_url)
