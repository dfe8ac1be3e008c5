"""All Kubernetes objects of a component. The keys end the names of its Pulumi children, so they never change."""

from ..spec.groups import HEAD_GROUP
from ..spec.tree import Json
from .agent_source import agent_config_map
from .auth import client_secret
from .autoscaler import autoscaler_objects
from .files import pod_secret, text_files_objects
from .gateway import gateway_routes
from .instance import Instance
from .monitoring import pod_monitor
from .network_policy import network_policy
from .pod import pod_template
from .redis import cleanup_job, storage_config_map
from .services import cluster_services, ingresses, stable_services
from .workloads import WORKLOAD_KINDS, head_revision, pod_groups, workloads


def cluster_objects(instance: Instance) -> dict[str, Json]:
    """The objects of one Ray cluster: a plain one, one generation, or a job's."""
    objects = {"secrets": pod_secret(instance)} | text_files_objects(instance)
    if not instance.spec.has_cluster:
        return objects | {instance.agent_key: agent_config_map(instance)} | instance.own_objects()
    head = pod_template(instance, HEAD_GROUP, instance.cluster.head)
    objects |= cluster_services(instance, head_revision(instance, head))
    if instance.cluster.fault_tolerance:
        objects["storage"] = storage_config_map(instance)
    if policy := instance.cluster.policy:
        objects["network-policy"] = network_policy(instance, policy)
    if instance.ships_code:
        objects[instance.agent_key] = agent_config_map(instance)
    if instance.has_sidecar:
        objects["status"] = instance.object("ConfigMap", instance.own("status"))
        objects |= instance.sidecar_objects(head["spec"]["serviceAccountName"])
    if instance.cluster.autoscaling:
        objects |= autoscaler_objects(instance, instance.cluster.autoscaling, head["spec"]["serviceAccountName"])
    return objects | pod_groups(instance) | workloads(instance) | instance.own_objects()


def cluster_objects_for_pulumi(instance: Instance) -> dict[str, Json]:
    objects = cluster_objects(instance).items()
    return {key: instance.as_pulumi_creates(each) if each["kind"] in WORKLOAD_KINDS else each for key, each in objects}


def shared_objects(instance: Instance) -> dict[str, Json]:
    """What the pods of every generation need."""
    if not instance.spec.has_cluster:
        return {}
    objects = _way_in(instance) if instance.runs_to_an_end else {}
    if instance.has_sidecar and not instance.cluster.service_account:
        objects["account"] = instance.object("ServiceAccount", instance.spec.name, stable=True)
    if instance.spec.pod_monitor:
        objects["monitor"] = pod_monitor(instance, instance.spec.pod_monitor)
    return objects


def front_objects(instance: Instance) -> dict[str, Json]:
    """What leads clients to the cluster, once it has passed the gate."""
    return {} if instance.runs_to_an_end else _way_in(instance)


def _way_in(instance: Instance) -> dict[str, Json]:
    return stable_services(instance) | ingresses(instance) | gateway_routes(instance) | client_secret(instance)


def all_objects(instance: Instance) -> list[Json]:
    return [each for part in (shared_objects, cluster_objects, front_objects) for each in part(instance).values()]


def objects_for_pulumi(instance: Instance) -> list[Json]:
    parts = (shared_objects, cluster_objects_for_pulumi, front_objects)
    return [each for part in parts for each in part(instance).values()]


def redis_cleanup(instance: Instance) -> Json | None:
    if not (redis := instance.cluster.fault_tolerance):
        return None
    head = pod_template(instance, HEAD_GROUP, instance.cluster.head)
    return cleanup_job(instance, head, redis.cleanup_timeout_seconds)
