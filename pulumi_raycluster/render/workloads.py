"""The StatefulSets and Deployments that keep a cluster's pods alive."""

from ..spec.groups import HEAD_GROUP, WorkerGroup
from ..spec.owned import GROUP_LABEL, HOST_INDEX_LABEL, PREFIX, REPLICA_INDEX_LABEL, REPLICA_NAME_LABEL
from ..spec.placeholders import digest
from ..spec.tree import Json, dig
from .instance import Instance
from .pod import pod_template, selector

WORKLOAD_KINDS = ("StatefulSet", "Deployment")
_HEAD_REVISION = PREFIX + "head-revision"
_AUTOSCALED = PREFIX + "autoscaled"


def workloads(instance: Instance) -> dict[str, Json]:
    head = pod_template(instance, HEAD_GROUP, instance.cluster.head)
    revision = head_revision(instance, head)
    # A StatefulSet never runs two heads.
    pods = selector(instance, HEAD_GROUP, instance.cluster.head)
    found = {"head": _stateful_set(instance, None, pods, _labelled(head, revision), size=1)}
    for name, group in sorted(instance.cluster.workers.items()):
        template = _labelled(pod_template(instance, name, group), revision)
        if group.hosts > 1:
            found |= _hosts(instance, name, group, template)
        else:
            found[f"{name}-worker"] = _deployment(instance, name, group, template)
    for each in found.values() if instance.spec.suspend else ():
        each["spec"]["replicas"] = 0
    return found


def head_revision(instance: Instance, head: Json) -> dict[str, str]:
    """With this label an edit to a plain cluster's head restarts the workers too, and they cannot join the old head."""
    return {} if instance.service else {_HEAD_REVISION: digest(head)}


def assured_pods(instance: Instance, group: WorkerGroup) -> int:
    """How many pods the group has at least, whatever an autoscaler does."""
    if instance.spec.suspend or group.suspend:
        return 0
    return group.min_replicas * group.hosts if instance.cluster.autoscaling else instance.cluster.pods_of(group)


def group_of(workload: Json) -> str:
    return str(workload["spec"]["selector"]["matchLabels"][GROUP_LABEL])


def is_autoscaled(workload: Json) -> bool:
    """Whether the autoscaler owns its `replicas`, and the rendered number is only the first."""
    return bool(dig(workload, "metadata", "annotations", _AUTOSCALED))


def _deployment(instance: Instance, name: str, group: WorkerGroup, template: Json) -> Json:
    spec = {
        "replicas": instance.cluster.pods_of(group),
        # A rolling update would need spare GPUs, and would mix versions of Ray.
        "strategy": {"type": "Recreate"},
        "selector": {"matchLabels": selector(instance, name, group)},
        "template": template,
    }
    deployment = instance.object("Deployment", instance.workload_name(name), spec=spec)
    deployment["metadata"] |= {"annotations": {_AUTOSCALED: "true"}} if instance.cluster.autoscaling else {}
    return deployment


def _hosts(instance: Instance, name: str, group: WorkerGroup, template: Json) -> dict[str, Json]:
    """One StatefulSet a pod: admission webhooks read these labels, and a template gives all its pods the same."""
    found = {}
    for replica in range(instance.cluster.replicas_of(group)):
        for host in range(group.hosts):
            place = {REPLICA_INDEX_LABEL: str(replica), HOST_INDEX_LABEL: str(host)}
            own = _labelled(template, {**place, REPLICA_NAME_LABEL: f"{name[:58]}-{replica}"})
            part, pods = f"{name}-{replica}-{host}", selector(instance, name, group) | place
            found[f"{part}-worker"] = _stateful_set(instance, part, pods, own, size=0 if group.suspend else 1)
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
