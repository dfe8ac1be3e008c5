"""The `rocksdb` backend: a volume of the head, and the claim behind it."""

from ...spec.quantity import parse_quantity
from ..source import Node
from .container import unset_variables
from .template import ray_container

_PATH = "/data/gcs"
_VOLUME = "gcs-storage"
_REDIS_FIELDS = ("redisAddress", "redisUsername", "redisPassword", "externalStorageNamespace")
_CLAIM_FIELDS = ("size", "storageClassName", "accessModes")


def add_embedded_storage(cluster: Node, name: str, *, in_service: bool) -> Node:
    """Edits the pod templates, and gives the PersistentVolumeClaim to create, if any."""
    options, head = cluster["gcsFaultToleranceOptions"], cluster["headGroupSpec"]
    storage, nothing = options["storage"], options.becomes(None)
    if options["backend"].value != "rocksdb":
        return nothing
    if in_service:
        options["backend"].error("cannot serve two generations from one volume; use Redis, or remove the options")
        return nothing
    existing = storage["claimName"].value
    for each in (*(options[key] for key in _REDIS_FIELDS), *(storage[key] for key in _CLAIM_FIELDS if existing)):
        if each.value:
            each.error(f"has no effect with {'`claimName`' if storage.holds(each) else 'rocksdb'}; remove it")

    claim = existing or f"{name}-gcs-pvc"
    head["template"]["spec"].add("volumes", {"name": _VOLUME, "persistentVolumeClaim": {"claimName": claim}})
    ray = ray_container(head)
    ray.add("volumeMounts", {"name": _VOLUME, "mountPath": _PATH, "subPath": storage["subPath"]})
    ray.add("env", {"name": "RAY_gcs_storage", "value": "rocksdb"}, {"name": "RAY_gcs_storage_path", "value": _PATH})
    for worker in map(ray_container, cluster["workerGroupSpecs"]):
        worker.add("env", *unset_variables(worker["env"], {"RAY_gcs_rpc_server_reconnect_timeout_s": "600"}))
    return nothing if existing else _claim(storage, claim)


def _claim(storage: Node, name: str) -> Node:
    size = storage["size"].text if storage["size"].given else "1Gi"
    try:
        parse_quantity(size)
    except ValueError as error:
        storage["size"].error(str(error))
    spec = {
        "accessModes": storage["accessModes"].plain or ["ReadWriteOnce"],
        "storageClassName": storage["storageClassName"],
        "resources": {"requests": {"storage": size}},
    }
    return storage.becomes(
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec}
    )
