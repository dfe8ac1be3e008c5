"""How Ray's pods read the model cache. Each component has folders of its own there, and a folder never changes."""

from ..spec.groups import Group
from ..spec.models import CachedModel
from ..spec.placeholders import digest
from ..spec.tree import Json, dig
from .instance import Instance

CACHE_VOLUME = "raycluster-models"
#: The one folder of the volume that the package uses.
CACHE_ROOT = "pulumi-raycluster"
_COMPILE_CACHE = "/var/cache/pulumi-raycluster/vllm"


def claim_name(instance: Instance) -> str:
    """A claim's class cannot be edited, so another class is another claim."""
    cache = instance.cluster.model_cache
    assert cache
    return cache.claim or instance.stable(f"models-{digest(cache.storage_class, 6)}")


def cache_volume(instance: Instance) -> Json:
    return {"name": CACHE_VOLUME, "persistentVolumeClaim": {"claimName": claim_name(instance)}}


def folder_prefix(instance: Instance) -> str:
    return f"{instance.spec.name}-{instance.owner}-"


def model_folder(instance: Instance, model: CachedModel) -> str:
    return folder_prefix(instance) + model.key


def compile_folder(instance: Instance, group: Group) -> str:
    """vLLM keys its graphs by a model's path, which stays the same when the weights change."""
    nodes = dig(group.pod_template, "spec", "nodeSelector")
    compiled = [instance.cluster.image_of(group), group.gpu_resource, nodes, [model.key for model in instance.models]]
    return f"{folder_prefix(instance)}compiled-{digest(compiled, 12)}"


def model_volumes(instance: Instance, group: Group) -> tuple[list[Json], list[Json]]:
    if not instance.cluster.model_cache:
        return [], []
    mounts = [_mount(model.path, model_folder(instance, model)) | {"readOnly": True} for model in instance.models]
    return [cache_volume(instance)], [*mounts, _mount(_COMPILE_CACHE, compile_folder(instance, group))]


def cache_variables(instance: Instance) -> dict[str, str]:
    return {"VLLM_CACHE_ROOT": _COMPILE_CACHE} if instance.cluster.model_cache else {}


def mounted_folders(pod: Json, claim: str) -> set[str]:
    """The folders of the cache that any PodSpec uses."""
    volumes = {
        each["name"] for each in pod.get("volumes", []) if dig(each, "persistentVolumeClaim", "claimName") == claim
    }
    mounts = [mount for container in pod["containers"] for mount in container.get("volumeMounts", [])]
    paths = [mount.get("subPath", "").split("/") for mount in mounts if mount["name"] in volumes]
    return {path[1] for path in paths if path[0] == CACHE_ROOT and path[1:]}


def _mount(path: str, folder: str) -> Json:
    return {"name": CACHE_VOLUME, "mountPath": path, "subPath": f"{CACHE_ROOT}/{folder}"}
