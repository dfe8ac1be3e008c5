"""The watchdog of one `up`: a CronJob whose first tick that run keeps putting off, and what its pod needs."""

import math
import uuid
from dataclasses import replace

from ..spec.tree import Json
from .instance import Instance
from .labels import WATCHDOG_LABEL
from .pod import restricted
from .runner_pod import placement
from .sidecars import TOKEN_MOUNT, helper_container, token_volume
from .versions import RENDER_VERSION
from .zipped_code import zipped_code

MAIN = "pulumi_raycluster.loop.watchdog"
_CODE_MOUNT = {"name": "code", "mountPath": "/opt/pulumi-raycluster/watchdog", "readOnly": True}
_ZIP = "modules.zip"


def watchdog_name(service: str) -> str:
    """Each run has its own. A CronJob's name has at most 52 characters."""
    return f"{service[:33]}-watchdog-{uuid.uuid4().hex[:8]}"


def schedule(seconds: float) -> Json:
    """It counts from the CronJob's creation, so no two clocks are compared. A tick that fails is followed by more."""
    return {"schedule": f"@every {math.ceil(seconds)}s"}


def watchdog_objects(
    instance: Instance, name: str, labels: dict[str, str], pod: Json, rules: list[Json], seconds: float
) -> list[Json]:
    """The first is to own the others, and the last is the CronJob."""
    job = {"template": {"metadata": {"labels": labels | {WATCHDOG_LABEL: name}}, "spec": pod}}
    cron = {**schedule(seconds), "concurrencyPolicy": "Forbid", "jobTemplate": {"spec": job}}
    bodies: dict[str, Json] = {
        "ConfigMap": {"binaryData": {_ZIP: zipped_code(MAIN)}, "immutable": True},
        "ServiceAccount": {},
        "Role": {"rules": rules},
        "RoleBinding": {
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": instance.namespace}],
        },
        "CronJob": {"spec": cron},
    }
    objects = [instance.object(kind, name, stable=True, **body) for kind, body in bodies.items()]
    for manifest in objects:
        manifest["metadata"]["labels"] |= labels | {WATCHDOG_LABEL: name}
    return objects


def watchdog_pod(instance: Instance, name: str, head: Json, variables: dict[str, str]) -> Json:
    """It runs where the PodSpec `head` runs, and on its image."""
    ray = next(each for each in head["containers"] if "RAY_CLOUD_INSTANCE_ID" in str(each.get("env")))
    variables = variables | {"PYTHONPATH": f"{_CODE_MOUNT['mountPath']}/{_ZIP}"}
    container = {
        **helper_container(replace(instance, render_version=RENDER_VERSION), "watchdog", ray),
        "command": ["python3", "-BSum", MAIN],
        "workingDir": _CODE_MOUNT["mountPath"],
        "env": [{"name": key, "value": value} for key, value in variables.items()],
        "volumeMounts": [_CODE_MOUNT, TOKEN_MOUNT],
    }
    pod = {
        **placement(head),
        "containers": [container],
        "volumes": [{"name": _CODE_MOUNT["name"], "configMap": {"name": name}}, token_volume()],
        "serviceAccountName": name,
        "automountServiceAccountToken": False,
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
    }
    return restricted(pod) if instance.cluster.pod_security else pod
