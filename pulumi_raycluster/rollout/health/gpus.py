"""The GPUs that a cluster's pods hold."""

from collections import Counter

from ...kube.snapshot import Snapshot
from ...render.labels import GPU_TYPE
from ...spec.prices import gpu_type
from ...spec.tree import dig


def held_gpus(snapshot: Snapshot) -> dict[str, int]:
    """By type, which is empty where nothing tells it."""
    held = Counter[str]()
    for workload in snapshot.workloads.values():
        kind = gpu_type(workload["spec"]["template"]["spec"], dig(workload, "metadata", "annotations", GPU_TYPE))
        held[kind] += sum(pod.gpus for pod in snapshot.pods_of(workload))
    return dict(sorted((+held).items()))
