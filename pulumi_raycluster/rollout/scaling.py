"""The rollout's side of a group's size: the floors that an autoscaler holds, and the removal of named workers."""

from collections import Counter

from ..render.autoscaler import bounds, scaling
from ..render.instance import OWNER_LABEL, Instance
from ..render.pools import pools
from ..render.workloads import group_of, is_autoscaled, workloads
from ..spec.autoscaling import Autoscaling
from ..spec.owned import CLUSTER_LABEL
from ..spec.scheduling import EXTRA
from .parking import size_when_awake
from .readiness import WantedScaling
from .session import Session
from .status import find_pods, find_workloads, read_scaler_request, selected_clusters, send_scaler_request

_REPLACEMENT_SECONDS = 15
_LOWEST_COST = {"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": str(1 - 2**31)}}}


def hold_floors(session: Session, instance: Instance, options: Autoscaling) -> WantedScaling:
    """Asks the autoscaler to keep the workers that the gate waits for, idle or not."""
    api, cluster = session.api, instance.cluster
    groups = {pool.name: pool.group for pool in pools(cluster)}
    # The starting sizes count until a run has passed with them, and has released its floors.
    earlier = read_scaler_request(api, instance.name)
    floors = {name: cluster.pods_of(group) for name, group in groups.items()}
    floors = {name: min(size, earlier["floors"].get(name, 0)) if earlier else size for name, size in floors.items()}
    for name, size in _serving_sizes(session, instance).items():
        if cluster.queue and name + EXTRA in groups:
            name, size = name + EXTRA, size - cluster.least_pods(groups[name])
        floors[name] = max(floors.get(name, 0), size)
    wanted = {}
    for workload in filter(is_autoscaled, workloads(instance).values()):
        least, most = bounds(groups[group_of(workload)])
        wanted[workload["metadata"]["name"]] = min(max(least, floors[group_of(workload)]), most), most
    trial = instance.service.canary.seconds if instance.service and instance.service.canary else 0
    request = send_scaler_request(api, instance.name, floors, instance.spec.timeout_seconds + trial)
    return WantedScaling(request, scaling(instance, options)["digest"], wanted)


def _serving_sizes(session: Session, instance: Instance) -> Counter[str]:
    """What each group has grown to in the generation that this one replaces."""
    sizes = Counter[str]()
    for old in sorted(selected_clusters(session.api, instance.spec.name) - {instance.name})[:1]:
        for workload in find_workloads(session.api, {OWNER_LABEL: instance.owner, CLUSTER_LABEL: old}):
            name = group_of(workload)
            sizes[name if name in instance.cluster.workers else name.removesuffix(EXTRA)] += size_when_awake(workload)
    return sizes


def release_floors(session: Session, instance: Instance) -> None:
    send_scaler_request(session.api, instance.name, {}, 0)


def remove_named_workers(session: Session, instance: Instance) -> None:
    """Before the engine lowers `replicas`, which would let the controller choose.

    A ReplicaSet drops unready pods first, and a Serve worker can be busy and unready. So the named pods are
    deleted, and the scale is lowered while their replacements are still the controller's first choice.
    """
    api = session.api
    for name, group in instance.cluster.workers.items():

        def own(name: str = name) -> set[str]:
            return {pod.name for pod in find_pods(api, instance.name) if pod.alive and pod.group == name}

        before = own() if group.workers_to_delete else set()
        if not (doomed := before & set(group.workers_to_delete)):
            continue
        session.progress(f"removing {', '.join(sorted(doomed))}")
        for pod in sorted(doomed):
            api.delete("Pod", pod)
        for _ in session.clock.ticks(_REPLACEMENT_SECONDS):
            if len(replacements := own() - before) >= len(doomed):
                break
        for pod in sorted(replacements):
            api.patch("Pod", pod, _LOWEST_COST)
        size = max(instance.cluster.pods_of(group), len(before - doomed))
        api.patch("Deployment", instance.workload_name(name), {"spec": {"replicas": min(size, len(before))}})
