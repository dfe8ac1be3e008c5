"""All Kubernetes objects of a component. The keys end the names of its Pulumi children, so they never change."""

from ..spec.cluster import HEAD_GROUP, WorkerGroup
from ..spec.owned import PREFIX
from ..spec.placeholders import digest
from ..spec.tree import Json
from .agent import agent_objects
from .files import files_config_map, pod_secret
from .instance import Instance
from .network import head_service, ingresses, stable_services
from .pod import pod_template, selector
from .redis import cleanup_job, storage_config_map

WORKLOAD_KINDS = ("StatefulSet", "Deployment")
_HEAD_REVISION = PREFIX + "head-revision"


def cluster_objects(instance: Instance) -> dict[str, Json]:
    """The objects of one Ray cluster: a plain one, or one generation."""
    head = pod_template(instance, HEAD_GROUP, instance.cluster.head)
    # With this label an edit to a plain cluster's head restarts the workers too, and they cannot join the old head.
    revision = {} if instance.service else {_HEAD_REVISION: digest(head)}
    objects = {"secrets": pod_secret(instance), "head-svc": head_service(instance, revision)}
    if instance.spec.files:
        objects["files"] = files_config_map(instance)
    if instance.cluster.fault_tolerance:
        objects["storage"] = storage_config_map(instance)
    if instance.service:
        objects |= agent_objects(instance, instance.service, head["spec"]["serviceAccountName"])
    objects["head"] = _head(instance, _labelled(head, revision))
    for name, group in sorted(instance.cluster.workers.items()):
        template = _labelled(pod_template(instance, name, group), revision)
        objects[f"{name}-worker"] = _workers(instance, name, group, template)
    return objects


def shared_objects(instance: Instance) -> dict[str, Json]:
    """What the pods of every generation need."""
    if not instance.service or instance.cluster.service_account:
        return {}
    return {"account": instance.object("ServiceAccount", instance.spec.name, stable=True)}


def front_objects(instance: Instance) -> dict[str, Json]:
    """What leads clients to the cluster, once it has passed the gate."""
    return (stable_services(instance, instance.service) if instance.service else {}) | ingresses(instance)


def all_objects(instance: Instance) -> list[Json]:
    return [each for part in (shared_objects, cluster_objects, front_objects) for each in part(instance).values()]


def workloads(instance: Instance) -> list[Json]:
    return [each for each in cluster_objects(instance).values() if each["kind"] in WORKLOAD_KINDS]


def redis_cleanup(instance: Instance) -> Json | None:
    if not instance.cluster.fault_tolerance:
        return None
    return cleanup_job(instance, pod_template(instance, HEAD_GROUP, instance.cluster.head))


def _labelled(template: Json, labels: dict[str, str]) -> Json:
    return {**template, "metadata": {**template["metadata"], "labels": template["metadata"]["labels"] | labels}}


def _head(instance: Instance, template: Json) -> Json:
    """A StatefulSet never runs two heads. Unless it is Parallel, a revert leaves a broken pod in place."""
    spec = {
        "replicas": 1,
        "serviceName": instance.own("head-svc"),
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": selector(instance, HEAD_GROUP, instance.cluster.head)},
        "template": template,
    }
    return instance.object("StatefulSet", instance.workload_name(None), spec=spec)


def _workers(instance: Instance, name: str, group: WorkerGroup, template: Json) -> Json:
    spec = {
        "replicas": group.size,
        # A rolling update would need spare GPUs, and would mix versions of Ray.
        "strategy": {"type": "Recreate"},
        "selector": {"matchLabels": selector(instance, name, group)},
        "template": template,
    }
    return instance.object("Deployment", instance.workload_name(name), spec=spec)
