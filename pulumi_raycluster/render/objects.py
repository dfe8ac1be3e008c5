"""All Kubernetes objects of a component. The keys end the names of its Pulumi children, so they never change.

Each kind lists its own in `kinds/`, from parts that give no object where their feature is off.
"""

from ..spec.tree import Json
from .auth import client_secret
from .gateway import gateway_routes
from .instance import Instance, rendered_once
from .labels import WORKLOAD_KINDS, is_preview
from .pod import head_template
from .redis import cleanup_job
from .services import client_services, ingresses


@rendered_once
def shared_objects(instance: Instance) -> dict[str, Json]:
    """Returns what the pods of every generation need."""
    return instance.render_shared()


@rendered_once
def cluster_objects(instance: Instance) -> dict[str, Json]:
    """Returns the objects of one Ray cluster: a plain one, one generation, or a job's."""
    return instance.render_cluster()


@rendered_once
def front_objects(instance: Instance) -> dict[str, Json]:
    """Returns what leads clients to the cluster, once it has passed the gate."""
    return instance.render_front()


@rendered_once
def preview_objects(instance: Instance) -> dict[str, Json]:
    """Returns what leads to the cluster once it has passed, even if it is held."""
    return instance.render_preview()


def cluster_objects_for_pulumi(instance: Instance) -> dict[str, Json]:
    objects = cluster_objects(instance)
    for key, manifest in objects.items():
        if manifest["kind"] in WORKLOAD_KINDS:
            objects[key] = instance.as_pulumi_creates(manifest)
    return objects


def all_objects(instance: Instance) -> list[Json]:
    parts = (shared_objects, cluster_objects, front_objects, preview_objects)
    return [manifest for part in parts for manifest in part(instance).values()]


def objects_for_pulumi(instance: Instance) -> list[Json]:
    parts = (shared_objects, cluster_objects_for_pulumi, front_objects, preview_objects)
    return [manifest for part in parts for manifest in part(instance).values()]


def objects_for_kubectl(instance: Instance) -> list[Json]:
    objects = [manifest for manifest in all_objects(instance) if not is_preview(manifest)]
    return [instance.at_rest(manifest) if manifest["kind"] in WORKLOAD_KINDS else manifest for manifest in objects]


def redis_cleanup(instance: Instance) -> Json | None:
    if not (redis := instance.cluster.redis):
        return None
    return cleanup_job(instance, head_template(instance), redis.cleanup_timeout_seconds)


def client_objects(instance: Instance) -> dict[str, Json]:
    """Renders the clients' Services, Ingresses and routes, and the Secret with their token."""
    return client_services(instance) | ingresses(instance) | gateway_routes(instance) | client_secret(instance)


def own_account(instance: Instance) -> dict[str, Json]:
    """Renders the ServiceAccount that holds the sidecars' rights, unless the user has named one."""
    if instance.cluster.service_account:
        return {}
    return {"account": instance.object("ServiceAccount", instance.spec.name, stable=True)}
