"""The StatefulSets and Deployments that keep a cluster's pods alive."""

from collections.abc import Mapping

from ..spec.groups import HEAD_GROUP
from ..spec.owned import HOST_INDEX_LABEL, PREFIX, REPLICA_INDEX_LABEL, REPLICA_NAME_LABEL
from ..spec.placeholders import digest
from ..spec.tree import Json, dig
from .embedded_store import with_store
from .instance import Instance, rendered_once
from .kueue import gang_additions, queue_labels, single_additions
from .labels import AUTOSCALED, GPU_TYPE, group_of, is_autoscaled, is_host, place_of
from .merge import merge
from .pod import head_template, pod_templates, selector
from .pools import Member, Pool, head_and_pools, pools
from .schedulers import scheduled
from .tpu import Place, with_tpu_settings
from .versions import Feature

_HEAD_REVISION = PREFIX + "head-revision"
_SIZE = PREFIX + "size"
_SCALED_BY_RUNS = PREFIX + "scaled-by-runs"


@rendered_once
def workloads(instance: Instance) -> dict[str, Json]:
    """Returns the instance's StatefulSets and Deployments, at their whole size."""
    return instance.render_workloads()


def ray_workloads(
    instance: Instance, pod_labels: dict[str, str], elastic_priority_class: str | None = None
) -> dict[str, Json]:
    """Renders the head and the workers.

    Under a queue, the workers above the minimum have no priority unless they are given one. So a gang that waits can
    evict its own.
    """
    cluster, elastic_labels = instance.cluster, queue_labels(instance, elastic_priority_class)
    templates = {name: _labelled(template, pod_labels) for name, template in _in_gang(instance, elastic_labels).items()}
    # A StatefulSet never runs two heads.
    head = selector(instance, HEAD_GROUP, cluster.head)
    found = {"head": with_store(instance, _stateful_set(instance, None, head, templates[HEAD_GROUP], 1))}
    for pool in pools(cluster):
        key, template = f"{pool.name}-worker", templates[pool.name]
        if pool.group.hosts > 1:
            found |= _hosts(instance, pool, template)
            continue
        template = with_tpu_settings(instance, template)
        if cluster.queue and not pool.elastic:
            # A Deployment would replace a pod that is still stopping, and Kueue would delete each replacement.
            pods = selector(instance, pool.name, pool.group)
            found[key] = _stateful_set(instance, pool.name, pods, template, cluster.pods_of(pool.group))
        else:
            found[key] = _deployment(instance, pool, template)
            found[key]["metadata"]["labels"] |= elastic_labels
    groups = head_and_pools(cluster)
    for workload in found.values() if instance.has(Feature.REPORTS_TO_OPERATORS) else ():
        if name := groups[group_of(workload)].named_gpu:
            workload["metadata"].setdefault("annotations", {})[GPU_TYPE] = name
    if instance.spec.suspend:
        for workload in found.values():
            workload["spec"]["replicas"] = 0
    return found


def pod_groups(instance: Instance, *, idle: bool) -> dict[str, Json]:
    """Renders the batch scheduler's PodGroup, if it has one."""
    options = instance.cluster.scheduler
    if not options or not (pod_group := scheduled(instance, options, _members(instance)).pod_group):
        return {}
    if idle and "minResources" in pod_group["spec"]:
        pod_group["spec"]["minResources"] = {}  # Volcano would keep them reserved.
    return {"pod-group": pod_group}


@rendered_once
def head_revision(instance: Instance) -> dict[str, str]:
    """Returns a label with which an edit to the head restarts the workers too, and they cannot join the old head."""
    return {_HEAD_REVISION: digest(head_template(instance))}


def part_of_group(workload: Json, sizes: Mapping[str, int]) -> int:
    """Returns an autoscaled workload's pods when its group has that many. A host's annotation counts the hosts."""
    size = sizes[group_of(workload)]
    if not is_host(workload):
        return size
    return int(place_of(workload)[0] * int(workload["metadata"]["annotations"][AUTOSCALED]) < size)


def without_pods(workload: Json) -> Json:
    """The size moves to an annotation, so that a resize is still a change to the object."""
    size = {} if is_autoscaled(workload) else {_SIZE: str(workload["spec"]["replicas"])}
    return merge(workload, {"metadata": {"annotations": size}, "spec": {"replicas": 0}})


def waiting_for_runs(workload: Json) -> Json:
    return merge(workload, {"metadata": {"annotations": {_SCALED_BY_RUNS: "true"}}, "spec": {"replicas": 0}})


def waits_for_runs(workload: Json) -> bool:
    """Whether a job's runner owns its `replicas`."""
    return bool(dig(workload, "metadata", "annotations", _SCALED_BY_RUNS))


def is_sized_by_up(manifest: Json) -> bool:
    return dig(manifest, "metadata", "annotations", _SIZE) is not None


def with_pods(manifest: Json) -> Json:
    """The reverse of `without_pods`."""
    if not is_sized_by_up(manifest):
        return manifest
    return {**manifest, "spec": {**manifest["spec"], "replicas": int(manifest["metadata"]["annotations"][_SIZE])}}


def _members(instance: Instance) -> list[Member]:
    cluster, templates = instance.cluster, pod_templates(instance)
    workers = [Member(name, group, templates[name], cluster.least_pods(group)) for name, group, _ in pools(cluster)]
    return [Member(HEAD_GROUP, cluster.head, templates[HEAD_GROUP], 1), *workers]


def _in_gang(instance: Instance, elastic_labels: dict[str, str]) -> dict[str, Json]:
    """Returns each pod template with what Kueue and the batch scheduler need to see in it."""
    cluster, members = instance.cluster, _members(instance)
    elastic = {pool.name for pool in pools(cluster) if pool.elastic}
    gang = gang_additions(instance, members) if cluster.queue else {}
    scheduler = scheduled(instance, cluster.scheduler, members) if cluster.scheduler else None
    templates = {}
    for name, group, template, _ in members:
        if gang:
            additions = single_additions(group, template, elastic_labels) if name in elastic else gang[name]
            template = merge(template, additions)
        templates[name] = merge(template, scheduler.additions(name)) if scheduler else template
    return templates


def _deployment(instance: Instance, pool: Pool, template: Json) -> Json:
    spec = {
        # Single workers must not take the quota ahead of their gang. The autoscaler starts them once that runs.
        "replicas": 0 if instance.cluster.queue else instance.cluster.pods_of(pool.group),
        # A rolling update would need spare GPUs, and would mix versions of Ray.
        "strategy": {"type": "Recreate"},
        "selector": {"matchLabels": selector(instance, pool.name, pool.group)},
        "template": template,
    }
    deployment = instance.object("Deployment", instance.workload_name(pool.name), spec=spec)
    if pool.elastic:
        deployment["metadata"]["annotations"] = {AUTOSCALED: "true"}
    return deployment


def _hosts(instance: Instance, pool: Pool, template: Json) -> dict[str, Json]:
    """One StatefulSet a pod: admission webhooks read these labels, and a template gives all its pods the same."""
    found, (name, group, _) = {}, pool
    replicas, hosts = range(instance.cluster.rendered_replicas(group)), range(group.hosts)
    hostnames = [
        [f"{instance.workload_name(f'{name}-{replica}-{host}')}-0.{instance.own('headless')}" for host in hosts]
        for replica in replicas
    ]
    for replica in replicas:
        for host in hosts:
            place = {REPLICA_INDEX_LABEL: str(replica), HOST_INDEX_LABEL: str(host)}
            own = _labelled(template, {**place, REPLICA_NAME_LABEL: f"{name[:58]}-{replica}"})
            own = with_tpu_settings(instance, own, Place(name, replica, host, hostnames))
            part, pods = f"{name}-{replica}-{host}", selector(instance, name, group) | place
            size = int(replica * group.hosts < instance.cluster.pods_of(group))
            workload = found[f"{part}-worker"] = _stateful_set(instance, part, pods, own, size)
            if pool.elastic:
                workload["metadata"]["annotations"] = {AUTOSCALED: str(group.hosts)}
    return found


def _stateful_set(instance: Instance, part: str | None, pods: dict[str, str], template: Json, size: int) -> Json:
    spec = {
        "replicas": size,
        "serviceName": instance.own("headless" if part else "head-svc"),
        # Otherwise a revert leaves a broken pod in place.
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": pods},
        "template": template,
    }
    return instance.object("StatefulSet", instance.workload_name(part), spec=spec)


def _labelled(template: Json, labels: dict[str, str]) -> Json:
    return {**template, "metadata": {**template["metadata"], "labels": template["metadata"]["labels"] | labels}}
