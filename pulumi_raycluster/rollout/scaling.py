"""Every change that a run makes to a replica count.

To park a cluster is to scale it to nothing: it keeps its objects and frees its nodes. To wake it is the reverse.
"""

import json

from ..kube.client import Api
from ..kube.snapshot import Pod, find_pods, find_workloads
from ..render.instance import OWNER_LABEL, Instance
from ..render.kueue import gang_among
from ..render.schedulers import VOLCANO_KIND, volcano_group_name
from ..render.workloads import is_autoscaled
from ..spec.owned import CLUSTER_LABEL, PREFIX, SERVE_LABEL
from ..spec.tree import Json, dig
from .lost_pods import LostPodRemover
from .session import Session

_PARKED_SIZE = PREFIX + "parked-replicas"
_PARKED_RESOURCES = PREFIX + "parked-resources"
#: With 0 the API server would forget the pod at once, while it still held its GPUs.
_SHORTEST_GRACE = 1
_EXIT_SECONDS = 120
_QUOTA_SECONDS = 30
_REMOVAL_SECONDS = 10
_REPLACEMENT_SECONDS = 15
_COST, _LOWEST = "controller.kubernetes.io/pod-deletion-cost", str(1 - 2**31)
#: On a worker that is leaving, what its Serve label was.
_SERVED = PREFIX + "served"


def park(
    session: Session,
    owner: str,
    cluster: str,
    *,
    gently: bool = False,
    within_surge: bool = False,
    remember: bool = True,
    for_good: bool = False,
) -> bool:
    """Returns whether the head has surely stopped. Unless `gently`, pods get no time to finish their work.

    A kubelet keeps to the first grace period that it sees, so this tries to delete pods ahead of their controller. If
    the controller is first, a pod can take its whole grace period. If not, a Deployment may replace the pod for a
    moment. `within_surge` rules that out, by always letting the controller be first.
    """
    api = session.api

    def scale_to_nothing() -> list[Json]:
        found = find_workloads(api, {OWNER_LABEL: owner, CLUSTER_LABEL: cluster})
        for workload in found:
            if size := workload["spec"]["replicas"]:
                # The autoscaler may have added one since, or a stepwise rollout have taken some.
                size = max(size, size_when_awake(workload))
                _resize(session, workload, 0, parked_size=str(size) if remember else None)
        return found

    workloads = scale_to_nothing()
    for name, group in _volcano_groups(session, workloads) if remember else ():
        if reserved := group["spec"].get("minResources"):
            _reserve(session, name, None, parked=json.dumps(reserved))
    graces = [dig(each, "spec", "template", "spec", "terminationGracePeriodSeconds", default=30) for each in workloads]
    remover, head_stopped = LostPodRemover(session), True
    for _ in session.clock.ticks(_EXIT_SECONDS + (max(graces, default=0) if gently else 0)):
        if any(map(is_autoscaled, workloads)):
            scale_to_nothing()  # The autoscaler may have had one more round.
        pods = [pod for pod in find_pods(api, cluster) if not pod.ended] if workloads else []
        for pod in remover.find(pods):
            pods.remove(pod)
            head_stopped = head_stopped and not pod.is_head
            # While that pod exists, waking the cluster starts no second head on the same keys.
            if for_good or not pod.writes_to_redis:
                remover.remove(pod)
        if not pods:
            if within_surge or for_good:
                wait_for_removal(session, cluster)
            _wait_for_free_quota(session, workloads)
            return head_stopped
        for pod in pods if not gently else ():
            if pod.stopping or not within_surge:
                stop_now(api, pod)
        session.progress(f"stopping {cluster}")
    session.warn(f"Pods of {cluster} are still terminating, perhaps on a node that cannot be reached.")
    return False


def wait_for_removal(session: Session, cluster: str) -> None:
    """A pod is still listed for a moment after it has ended. It holds nothing, so a finalizer is not waited out."""
    for _ in session.clock.ticks(_REMOVAL_SECONDS):
        if not any(pod.ended and pod.deleted for pod in find_pods(session.api, cluster)):
            return


def stop_now(api: Api, pod: Pod) -> None:
    if pod.data["metadata"].get("deletionGracePeriodSeconds", _SHORTEST_GRACE + 1) > _SHORTEST_GRACE:
        api.delete("Pod", pod.name, grace_seconds=_SHORTEST_GRACE)


def wake(session: Session, owner: str, cluster: str, sizes: dict[str, int] | None = None) -> None:
    """Brings workloads to `sizes`, by name, or else to the size that they were parked at."""
    workloads = find_workloads(session.api, {OWNER_LABEL: owner, CLUSTER_LABEL: cluster})
    for name, group in _volcano_groups(session, workloads):
        if reserved := dig(group, "metadata", "annotations", _PARKED_RESOURCES):
            _reserve(session, name, group["spec"].get("minResources") or json.loads(reserved), parked=None)
    for workload in workloads:
        parked = dig(workload, "metadata", "annotations", _PARKED_SIZE)
        size = sizes.get(workload["metadata"]["name"]) if sizes else parked and int(parked)
        if size is not None and is_autoscaled(workload):
            size = max(size, workload["spec"]["replicas"])
        if size is not None and (parked or size != workload["spec"]["replicas"]):
            _resize(session, workload, size, parked_size=None)


def scale(api: Api, kind: str, name: str, size: int) -> None:
    api.patch(kind, name, {"spec": {"replicas": size}})


def scale_partly(session: Session, workload: Json, size: int, whole: int) -> None:
    """For a step of a rollout. The rest of the workload counts as parked, so `wake` makes it whole."""
    _resize(session, workload, size, parked_size=str(whole))


def mark_as_leaving(api: Api, pod: Pod, *, leaving: bool = True) -> None:
    """Takes a worker out of the Services, and makes it the first that a lower replica count removes."""
    serves = pod.data["metadata"].get("annotations", {}).get(_SERVED, pod.label(SERVE_LABEL))
    annotations = {_COST: _LOWEST, _SERVED: serves} if leaving else {_COST: None, _SERVED: None}
    api.patch(
        "Pod",
        pod.name,
        {"metadata": {"annotations": annotations, "labels": {SERVE_LABEL: "false" if leaving else serves}}},
    )


def is_leaving(pod: Pod) -> bool:
    return _SERVED in pod.data["metadata"].get("annotations", {})


def retry_pods(session: Session, workload: Json) -> None:
    """A controller whose pods are refused backs off for minutes. Any change makes it try again at once."""
    annotations = {PREFIX + "retried": f"{session.clock.now():.0f}"}
    session.api.patch(workload["kind"], workload["metadata"]["name"], {"metadata": {"annotations": annotations}})


def remove_named_workers(session: Session, instance: Instance) -> None:
    """Removes the pods that `workers_to_delete` names, before the engine's new `replicas` lets the controller choose.

    A ReplicaSet drops unready pods first, and a Serve worker can be busy and unready. So the named pods are
    deleted, and the scale is lowered while their replacements are still the controller's first choice.
    """
    api = session.api
    for name, group in instance.cluster.workers.items():
        before = _pod_names(api, instance.name, name) if group.workers_to_delete else set()
        if not (named := before & set(group.workers_to_delete)):
            continue
        session.progress(f"removing {', '.join(sorted(named))}")
        for pod in sorted(named):
            api.delete("Pod", pod)
        for _ in session.clock.ticks(_REPLACEMENT_SECONDS):
            if len(replacements := _pod_names(api, instance.name, name) - before) >= len(named):
                break
        for pod in sorted(replacements):
            api.patch("Pod", pod, {"metadata": {"annotations": {_COST: _LOWEST}}})
        size = max(instance.cluster.pods_of(group), len(before - named))
        scale(api, "Deployment", instance.workload_name(name), min(size, len(before)))


def _pod_names(api: Api, cluster: str, group: str) -> set[str]:
    return {pod.name for pod in find_pods(api, cluster) if pod.alive and pod.group == group}


def size_when_awake(workload: Json) -> int:
    return int(dig(workload, "metadata", "annotations", _PARKED_SIZE) or workload["spec"]["replicas"])


def was_parked(workload: Json) -> bool:
    """Whether a run of this package took its pods away."""
    return bool(dig(workload, "metadata", "annotations", _PARKED_SIZE))


def is_parked(workload: Json) -> bool:
    return not workload["spec"]["replicas"] and not dig(workload, "status", "replicas")


def _wait_for_free_quota(session: Session, workloads: list[Json]) -> None:
    gang = gang_among(workloads)
    if gang and all(session.api.get("Workload", gang) for _ in session.clock.ticks(_QUOTA_SECONDS)):
        session.warn(f"Kueue has not released Workload {gang!r}. Check that it is running.")


def _volcano_groups(session: Session, workloads: list[Json]) -> list[tuple[str, Json]]:
    """Volcano reserves a PodGroup's `minResources` in its queue, whether or not the group has pods."""
    for workload in workloads[:1]:
        name = volcano_group_name(workload["metadata"]["labels"][CLUSTER_LABEL])
        if name in dig(workload, "spec", "template", "metadata", "annotations", default={}).values():
            return [(name, group)] if (group := session.api.get(VOLCANO_KIND, name)) else []
    return []


def _reserve(session: Session, name: str, resources: Json | None, parked: str | None) -> None:
    change = {"metadata": {"annotations": {_PARKED_RESOURCES: parked}}, "spec": {"minResources": resources}}
    session.api.patch(VOLCANO_KIND, name, change)


def _resize(session: Session, workload: Json, size: int, parked_size: str | None) -> None:
    change = {"metadata": {"annotations": {_PARKED_SIZE: parked_size}}, "spec": {"replicas": size}}
    session.api.patch(workload["kind"], workload["metadata"]["name"], change)
