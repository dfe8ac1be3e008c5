"""Every change that a run makes to a replica count.

To park a cluster is to scale it to nothing: it keeps its objects and frees its nodes. To wake it is the reverse.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Mapping

from ..agent.pods import LostPods
from ..errors import RolloutError
from ..kube.client import Api
from ..kube.snapshot import Pod, Snapshot, find_pods, find_workloads
from ..render.labels import OWNER_LABEL, VOLCANO_KIND, gang_among, group_of, is_autoscaled, is_host, volcano_group_name
from ..spec.owned import CLUSTER_LABEL, PREFIX, SERVE_LABEL
from ..spec.tree import Json, dig
from .session import Session

_PARKED_SIZE = PREFIX + "parked-replicas"
_PARKED_RESOURCES = PREFIX + "parked-resources"
#: With 0 the API server would forget the pod at once, while it still held its GPUs.
_SHORTEST_GRACE = 1
_EXIT_SECONDS = 120
_QUOTA_SECONDS = 30
_REMOVAL_SECONDS = 10
_DELETION_SECONDS = 60
#: For the open requests of a head whose own template gives it no grace period.
_HEAD_GRACE = 30
FIRST_TO_GO = {"controller.kubernetes.io/pod-deletion-cost": str(1 - 2**31)}
#: On a worker that is leaving, what its Serve label was.
_SERVED = PREFIX + "served"


class LostPodRemover:
    """Kubernetes keeps a pod whose node is gone until the node returns or is removed, and holds up what waits."""

    def __init__(self, session: Session) -> None:
        self._session, self._lost = session, LostPods()

    def find(self, pods: list[Pod]) -> list[Pod]:
        return self._lost.find(pods, self._session.clock.now())

    def remove(self, pod: Pod) -> None:
        self._session.warn(f"Pod {pod.name} was deleted by force, as its node {pod.node} does not answer.")
        self._session.api.delete("Pod", pod.name, grace_seconds=0)


def see_out(
    session: Session,
    surplus: Callable[[], list[Pod]],
    seconds: float,
    doing: str,
    *,
    hurries: Callable[[Pod], bool],
    for_good: bool = False,
) -> list[Pod] | None:
    """Waits until there is no surplus pod, and returns those that were lost with their node. None is a time-out.

    This is the one way in which `up` ends pods. One that it `hurries` gets no time to finish its work.
    """
    remover, lost = LostPodRemover(session), list[Pod]()
    for _ in session.clock.ticks(seconds):
        pods = [pod for pod in surplus() if not pod.ended]
        for pod in remover.find(pods):
            pods.remove(pod)
            lost.append(pod)
            # While that pod exists, waking the cluster starts no second head on the same store.
            if for_good or not pod.has_store:
                remover.remove(pod)
        if not pods:
            return lost
        for pod in filter(hurries, pods):
            if pod.data["metadata"].get("deletionGracePeriodSeconds", _SHORTEST_GRACE + 1) > _SHORTEST_GRACE:
                session.api.delete("Pod", pod.name, grace_seconds=_SHORTEST_GRACE)
        session.progress(doing)
    return None


def park(
    session: Session,
    owner: str,
    cluster: str,
    *,
    gently: bool = False,
    within_surge: bool = False,
    remember: bool = True,
    for_good: bool = False,
    wakes_at: Mapping[str, int] | None = None,
) -> bool:
    """Scales a cluster to nothing, and returns whether its head has surely stopped.

    A kubelet keeps to the first grace period that it sees, so this tries to delete pods ahead of their controller. If
    the controller is first, a pod can take its whole grace period. If not, a Deployment may replace the pod for a
    moment. `within_surge` rules that out, by always letting the controller be first. `wakes_at` overrules the sizes of
    some groups.
    """
    api = session.api

    def scale_to_nothing() -> list[Json]:
        found = find_workloads(api, {OWNER_LABEL: owner, CLUSTER_LABEL: cluster})
        for workload in found:
            if size := workload["spec"]["replicas"]:
                # The autoscaler may have added one since, or a stepwise rollout have taken some.
                awake = max(size, size_when_awake(workload))
                awake = awake if is_host(workload) else (wakes_at or {}).get(group_of(workload), awake)
                resize(api, workload, 0, parked_size=awake if remember else None)
        return found

    def pods() -> list[Pod]:
        if any(map(is_autoscaled, workloads)):
            scale_to_nothing()  # The autoscaler may have had one more round.
        return find_pods(api, cluster) if workloads else []

    def hurries(pod: Pod) -> bool:
        return not gently and (pod.stopping or not within_surge)

    if gently:
        _stop_head_gently(api, owner, cluster)
    workloads = scale_to_nothing()
    for name, group in _volcano_groups(session, workloads) if remember else ():
        if reserved := group["spec"].get("minResources"):
            _reserve(session, name, None, parked=json.dumps(reserved))
    graces = [dig(it, "spec", "template", "spec", "terminationGracePeriodSeconds") or _HEAD_GRACE for it in workloads]
    seconds = _EXIT_SECONDS + (max(graces, default=0) if gently else 0)
    if (lost := see_out(session, pods, seconds, f"stopping {cluster}", hurries=hurries, for_good=for_good)) is None:
        raise RolloutError(
            f"Pods of {cluster} are still there after {seconds} seconds.",
            f"read `kubectl describe pods -n {api.namespace} -l {CLUSTER_LABEL}={cluster}`.",
        )
    if within_surge or for_good:
        _wait_for_removal(session, cluster)
    _wait_for_free_quota(session, workloads)
    return not any(pod.is_head for pod in lost)


def _stop_head_gently(api: Api, owner: str, cluster: str) -> None:
    """Its StatefulSet would delete a head that fails over with no grace period at all."""
    if api.find("StatefulSet", {OWNER_LABEL: owner, CLUSTER_LABEL: cluster}, metadata_only=True):
        for pod in find_pods(api, cluster):
            if pod.is_head and pod.fails_over and pod.alive and not pod.cut_off:
                api.delete("Pod", pod.name, grace_seconds=_HEAD_GRACE)


def wait_for_exits(session: Session, cluster: str, workers: Mapping[str, int], seconds: float) -> None:
    """Waits until no group has more pods than that, as one that is stopping still holds its GPUs."""

    def surplus() -> list[Pod]:
        pods = [pod for pod in find_pods(session.api, cluster) if not pod.ended]
        counts = Counter(pod.group for pod in pods)
        return [pod for pod in pods if counts[pod.group] > workers.get(pod.group, counts[pod.group])]

    doing = f"stopping workers of {cluster}"
    if see_out(session, surplus, seconds, doing, hurries=lambda pod: pod.stopping and is_leaving(pod)) is None:
        raise RolloutError(f"Workers of {cluster} are still terminating after {seconds} seconds.")
    _wait_for_removal(session, cluster)


def wake(session: Session, snapshot: Snapshot, sizes: Mapping[str, int] | None) -> None:
    """Brings workloads to `sizes`, by name, or else to the size that they were parked at."""
    for name, group in _volcano_groups(session, list(snapshot.workloads.values())):
        if reserved := dig(group, "metadata", "annotations", _PARKED_RESOURCES):
            _reserve(session, name, group["spec"].get("minResources") or json.loads(reserved), parked=None)
    for name, workload in snapshot.workloads.items():
        size = size_when_awake(workload) if sizes is None else sizes.get(name, 0)
        if is_autoscaled(workload) and (sizes is None or name in sizes):
            size = max(size, workload["spec"]["replicas"])
        resize(session.api, workload, size, parked_size=None)


def scale(api: Api, workload: Json, size: int) -> None:
    api.patch(workload["kind"], workload["metadata"]["name"], {"spec": {"replicas": size}})


def resize(api: Api, workload: Json, size: int, parked_size: int | None) -> None:
    """Scales a workload, and notes the size that waking is to give it."""
    mark = None if parked_size is None else str(parked_size)
    if (size, mark) != (workload["spec"]["replicas"], dig(workload, "metadata", "annotations", _PARKED_SIZE)):
        change = {"metadata": {"annotations": {_PARKED_SIZE: mark}}, "spec": {"replicas": size}}
        api.patch(workload["kind"], workload["metadata"]["name"], change)


def mark_as_leaving(api: Api, pod: Pod, *, leaving: bool) -> None:
    """Takes a worker out of the Services, and makes it the first that a lower replica count removes."""
    serves = pod.data["metadata"].get("annotations", {}).get(_SERVED, pod.label(SERVE_LABEL))
    annotations = {**FIRST_TO_GO, _SERVED: serves} if leaving else dict.fromkeys([*FIRST_TO_GO, _SERVED])
    api.patch(
        "Pod",
        pod.name,
        {"metadata": {"annotations": annotations, "labels": {SERVE_LABEL: "false" if leaving else serves}}},
    )


def is_gone(pod: Pod) -> bool:
    """Whether `see_out` is done with it. A finalizer can keep one that was deleted by force."""
    is_left_in_place = pod.cut_off and pod.has_store
    return pod.ended or (
        pod.deleted and (is_left_in_place or pod.data["metadata"].get("deletionGracePeriodSeconds") == 0)
    )


def is_leaving(pod: Pod) -> bool:
    return _SERVED in pod.data["metadata"].get("annotations", {})


def retry_pods(session: Session, workload: Json) -> None:
    """A controller whose pods are refused backs off for minutes. Any change makes it try again at once."""
    annotations = {PREFIX + "retried": f"{session.clock.now():.0f}"}
    session.api.patch(workload["kind"], workload["metadata"]["name"], {"metadata": {"annotations": annotations}})


def size_when_awake(workload: Json) -> int:
    return int(dig(workload, "metadata", "annotations", _PARKED_SIZE) or workload["spec"]["replicas"])


def was_parked(workload: Json) -> bool:
    """Whether a run of this package took its pods away."""
    return bool(dig(workload, "metadata", "annotations", _PARKED_SIZE))


def _wait_for_removal(session: Session, cluster: str) -> None:
    """A pod is still listed for a moment after it has ended. It holds nothing, so a finalizer is not waited out."""
    for _ in session.clock.ticks(_REMOVAL_SECONDS):
        if not any(pod.ended and pod.deleted for pod in find_pods(session.api, cluster)):
            return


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


def remove(session: Session, kind: str, name: str) -> None:
    session.api.delete(kind, name)
    for _ in session.clock.ticks(_DELETION_SECONDS):
        if not session.api.get(kind, name):
            return
