"""The Job that fills the model cache, and the claim that it fills. Its pod asks for no accelerator."""

import json
from collections.abc import Mapping
from dataclasses import replace

from ..fetcher.protocol import Order, Wanted
from ..spec.fields import SecretKey
from ..spec.models import ModelCache
from ..spec.owned import FETCHER_CONTAINER, GROUP_LABEL
from ..spec.placeholders import secret_key
from ..spec.tree import Json, dig
from .embedded_store import VOLUME_GROUP
from .environment import variable
from .eviction import eviction_annotations
from .files import encoded
from .instance import Instance
from .labels import OWNER_LABEL, users_labels
from .merge import merge
from .models import CACHE_ROOT, CACHE_VOLUME, cache_volume, claim_name, compile_folder, folder_prefix, model_folder
from .pod import head_account, head_template, leaving_lost_nodes, restricted
from .runner_pod import NATIVE_SIDECARS, placement
from .sidecars import helper_container
from .versions import RENDER_VERSION
from .zipped_code import zipped_code

MAIN = "pulumi_raycluster.fetcher.main"
ORDER_KEY, _ZIP = "order.json", "modules.zip"
_INPUTS, _CACHE = "/opt/pulumi-raycluster/fetcher", "/var/cache/pulumi-raycluster/models"
#: PYTHONPATH stays as it is, since the image's own libraries do the work.
_START = f"import sys; sys.path.insert(0, '{_INPUTS}/{_ZIP}'); from {MAIN} import main; main('{_INPUTS}/{ORDER_KEY}')"
_RESOURCES = {"requests": {"cpu": "500m", "memory": "256Mi"}, "limits": {"cpu": "2", "memory": "1Gi"}}
#: They may hold credentials, certificates or libraries, and any number of pods can have them.
_SHARED_VOLUMES = {"secret", "configMap", "projected", "csi", "hostPath"}
#: For a Job whose `up` was killed. It finishes the download, and then goes.
_LONGEST_SECONDS, _KEPT_SECONDS = 86400, 600
_EVICTIONS = 4


def fetch_name(instance: Instance) -> str:
    return instance.stable("fetch")


def own_claim(instance: Instance, cache: ModelCache) -> Json:
    spec: Json = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": cache.size}}}
    spec |= {"storageClassName": cache.storage_class} if cache.storage_class else {}
    return instance.object("PersistentVolumeClaim", claim_name(instance), stable=True, spec=spec)


def fetch_order(instance: Instance, claim_uid: str, pins: Mapping[str, str], in_use: set[str]) -> Order:
    wanted = {
        model.key: Wanted(
            name=model.name,
            folder=model_folder(instance, model),
            source=model.settings.source,
            include=model.settings.include,
            exclude=model.settings.exclude,
            one_format=model.one_format,
            pin=pins.get(model.key),
        )
        for model in instance.models
    }
    return Order(
        root=f"{_CACHE}/{CACHE_ROOT}",
        claim=claim_uid,
        prefix=folder_prefix(instance),
        models=wanted,
        writable=sorted({compile_folder(instance, group) for group in instance.groups.values()}),
        in_use=sorted(in_use),
    )


def fetch_objects(instance: Instance, cache: ModelCache, order: Order, labels: dict[str, str]) -> tuple[Json, Json]:
    """The Secret with its code, its order and its variables, and the Job. The engine has made nothing by then."""
    name, head, values = fetch_name(instance), instance.cluster.head, dict[str, str]()
    variables = []
    for number, (key, given) in enumerate(_variables(instance, cache).items()):
        if isinstance(given, str):
            values[f"variable-{number}"] = str(instance.secrets[secret]) if (secret := secret_key(given)) else given
            given = SecretKey(secret=name, key=f"variable-{number}")
        variables.append(variable(instance, key, given) if isinstance(given, SecretKey) else given)
    data = encoded(values | {ORDER_KEY: json.dumps(order)}) | {_ZIP: zipped_code(MAIN)}
    inputs = instance.object("Secret", name, stable=True, data=data)
    inputs["metadata"]["labels"] |= labels

    labels = users_labels(inputs)
    own = dig(head.pod_template, "metadata", default={})
    protection = eviction_annotations(head.pod_template, head.evictable, is_protected=True)
    metadata = {
        "labels": dig(own, "labels", default={}) | labels | {GROUP_LABEL: FETCHER_CONTAINER},
        "annotations": NATIVE_SIDECARS | protection | dig(own, "annotations", default={}),
    }
    template = merge({"metadata": metadata, "spec": _pod(instance, cache, variables)}, cache.pod_template)
    pod = leaving_lost_nodes(template["spec"])
    spec = {
        "backoffLimit": _EVICTIONS,
        "activeDeadlineSeconds": _LONGEST_SECONDS,
        "ttlSecondsAfterFinished": _KEPT_SECONDS,
        "template": {**template, "spec": restricted(pod) if instance.cluster.pod_security else pod},
    }
    job = instance.object("Job", name, spec=spec)
    job["metadata"]["labels"] = labels | {OWNER_LABEL: instance.owner}
    return inputs, job


def _variables(instance: Instance, cache: ModelCache) -> dict[str, str | SecretKey | Json]:
    """The head's, and what workers or applications tell the hub's client."""
    cluster, found = instance.cluster, dict[str, str | SecretKey | Json]()
    for group in (*cluster.workers.values(), cluster.head):
        own: dict[str, str | SecretKey | Json] = {**cluster.env, **group.env}
        for each in dig(group.ray_container, "env", default=[]):
            if not dig(each, "valueFrom", "resourceFieldRef"):
                own[each["name"]] = each["value"] if secret_key(each.get("value")) else each
        found |= {key: it for key, it in own.items() if group is cluster.head or key.startswith(("HF_", "HUGGING_"))}
    return {**found, **instance.spec.hub_variables, **cache.env}


def _pod(instance: Instance, cache: ModelCache, variables: list[Json]) -> Json:
    """It runs where the head runs, on its image and with its cloud identity."""
    head, given = head_template(instance)["spec"], instance.cluster.head
    volumes = [each for each in dig(given.pod_template, "spec", "volumes", default=[]) if _SHARED_VOLUMES & each.keys()]
    names = {volume["name"] for volume in volumes}
    mounts = [mount for mount in dig(given.ray_container, "volumeMounts", default=[]) if mount["name"] in names]
    volumes = [volume for volume in volumes if any(mount["name"] == volume["name"] for mount in mounts)]
    items = [{"key": key, "path": key} for key in (ORDER_KEY, _ZIP)]
    inputs = {"name": "raycluster-fetcher", "secret": {"secretName": fetch_name(instance), "items": items}}
    container = {
        **helper_container(replace(instance, render_version=RENDER_VERSION), FETCHER_CONTAINER, head["containers"][0]),
        "command": ["python3", "-Buc", _START],
        "env": variables,
        "envFrom": dig(given.ray_container, "envFrom", default=[]),
        "resources": _RESOURCES,
        "volumeMounts": [
            *mounts,
            {"name": inputs["name"], "mountPath": _INPUTS, "readOnly": True},
            {"name": CACHE_VOLUME, "mountPath": _CACHE},
        ],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    pod = {
        **placement(head),
        **{key: head[key] for key in ("dnsConfig", "dnsPolicy", "hostAliases") if key in head},
        "containers": [container],
        "volumes": [*volumes, inputs, cache_volume(instance)],
        "serviceAccountName": head_account(instance),
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
    }
    # A group would have the kubelet change the owner of every file on a user's claim.
    own_context = dig(given.pod_template, "spec", "securityContext", default={})
    return pod | {"securityContext": own_context if cache.claim else VOLUME_GROUP | own_context}
