"""The pods and containers that see a job's runs through: the runner, the guard and the sweeper."""

import json
from dataclasses import asdict
from typing import NamedTuple

from ..agent.job_protocol import (
    JOB_NAME_LABEL,
    JOB_SETTINGS_VARIABLE,
    LOG_STORAGE_VARIABLE,
    REQUEST_ANNOTATION,
    REQUEST_VARIABLE,
    JobSettings,
)
from ..agent.protocol import AGENT_ROOT, SecretReference
from ..spec.components import RayJobSpec
from ..spec.kinds.job import LogStorage
from ..spec.owned import GROUP_LABEL, GUARD_CONTAINER, RUNNER_CONTAINER
from ..spec.placeholders import UNKNOWN
from ..spec.quantity import parse_quantity
from ..spec.tree import Json, dig
from .embedded_store import VOLUME_GROUP
from .eviction import eviction_annotations
from .files import AGENT_MOUNT, AGENT_PACKAGE, code_volumes, file_mounts
from .instance import Instance
from .merge import merge
from .packed_code import unpack_containers
from .pod import ON_LOST_NODES, leaving_lost_nodes, restricted
from .sidecars import TOKEN_MOUNT, field_variable, fitting_request, helper_container, inherited_variables, token_volume
from .versions import Feature

_AS_THE_HEAD = ("imagePullSecrets", "nodeSelector", "priorityClassName", "securityContext", "tolerations")
#: Without these, an older mesh adds a proxy that keeps the pod from ending.
NATIVE_SIDECARS = {
    "sidecar.istio.io/nativeSidecar": "true",
    "config.alpha.linkerd.io/proxy-enable-native-sidecar": "true",
    "config.beta.linkerd.io/proxy-enable-native-sidecar": "true",
}
_LOGS_MOUNT = {"name": "raycluster-logs", "mountPath": "/var/lib/pulumi-raycluster/logs"}
#: For a cloud's library, and for the logs that wait while the storage is away.
_STORING_MEMORY = "384Mi"


class Target(NamedTuple):
    """The cluster that the runner submits to."""

    #: Its host and port.
    dashboard: str
    #: The PodSpec from which the runner takes its image and its placement.
    head: Json
    #: The variables that give the runner Ray's token.
    token: list[Json]
    #: What the runner blanks out, since a driver can print whatever its cluster's pods read.
    secrets: list[SecretReference]
    #: The runner's rights over the cluster's pods.
    rules: list[Json]


def job_settings(namespace: str, name: str) -> JobSettings:
    return JobSettings(namespace, name, f"{name}-runs", f"{name}-job-config", f"{name}-run-logs")


def guard_container(instance: Instance, ray: Json) -> Json:
    container = _container(instance, GUARD_CONTAINER, ray)
    container["env"] += inherited_variables(ray, ["RAY_AUTH_TOKEN"]) if instance.has(Feature.DURABLE_RUNS) else []
    return {**container, "volumeMounts": [AGENT_MOUNT, TOKEN_MOUNT]}


def runner_template(instance: Instance, job: RayJobSpec, target: Target, account: str, *, sweeps: bool = False) -> Json:
    """The sweeper's pod is the runner's with another command."""
    ray, is_durable = target.head["containers"][0], instance.has(Feature.DURABLE_RUNS)
    container = _container(instance, RUNNER_CONTAINER, ray)
    container["command"].append(str(instance.generation))
    if sweeps:
        container["command"][-2:] = [f"{AGENT_PACKAGE}.{GUARD_CONTAINER}", "sweep"]
    container["env"] += [field_variable("POD_NAME", "metadata.name"), *target.token]
    container["env"].append(field_variable("RUN_NAME", f"metadata.labels['{JOB_NAME_LABEL}']"))
    container["env"].append(field_variable("RUN_UID", "metadata.labels['batch.kubernetes.io/controller-uid']"))
    if is_durable:
        container["env"].append(field_variable(REQUEST_VARIABLE, f"metadata.annotations['{REQUEST_ANNOTATION}']"))
    memory = max(job.runner.memory, _STORING_MEMORY if job.log_storage else "0", key=parse_quantity)
    limits, usual = {"cpu": job.runner.cpu, "memory": memory}, container["resources"]["requests"]
    requests = {name: min(usual[name], limit, key=parse_quantity) for name, limit in limits.items()}
    if instance.has(Feature.FITS_LIMIT_RANGES):
        requests = {name: fitting_request(name, usual[name], limit) for name, limit in limits.items()}
    container["resources"] = {"requests": requests, "limits": limits}
    container["volumeMounts"] = [AGENT_MOUNT, TOKEN_MOUNT, *file_mounts(instance)]
    pod = {
        **placement(target.head),
        "containers": [container],
        "volumes": [*code_volumes(instance), token_volume()],
        "serviceAccountName": account,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "restartPolicy": "Never",
        # To stop the driver and free the cluster, if its Job is deleted.
        "terminationGracePeriodSeconds": 60,
    }
    if is_durable:
        # Also to save the log and to copy Ray's own.
        pod["terminationGracePeriodSeconds"] = 120
        # The head stays on a silent node, and the runner must not.
        pod["tolerations"] = [each for each in pod.get("tolerations", []) if each != ON_LOST_NODES]
    if first := unpack_containers(instance, ray):
        pod["initContainers"] = first
    # It lacks the cluster's own label, so no Service or budget takes it for a node of Ray.
    labels = instance.common_labels | {GROUP_LABEL: RUNNER_CONTAINER}
    metadata: Json = {"labels": labels}
    if is_durable:
        placed = merge({"spec": placement(target.head)}, job.runner.pod_template)
        protection = eviction_annotations(placed, job.cluster.head.evictable, is_protected=True)
        metadata["annotations"] = NATIVE_SIDECARS | protection
    if job.log_storage and not sweeps:
        _add_log_storage(pod, job.log_storage)
    template = merge({"metadata": metadata, "spec": pod}, job.runner.pod_template)
    pod = leaving_lost_nodes(template["spec"])
    return {**template, "spec": restricted(pod) if job.cluster.pod_security or job.runner.restricted else pod}


def _add_log_storage(pod: Json, storage: LogStorage) -> None:
    (container,) = pod["containers"]
    container["env"].append({"name": LOG_STORAGE_VARIABLE, "value": storage.bucket or _LOGS_MOUNT["mountPath"]})
    if storage.bucket:
        container["command"][1] = "-Bum"  # With the image's own packages.
    else:
        container["volumeMounts"].append(_LOGS_MOUNT)
        pod["volumes"].append({"name": _LOGS_MOUNT["name"], "persistentVolumeClaim": {"claimName": storage.claim}})
        pod["securityContext"] = VOLUME_GROUP | pod.get("securityContext", {})


def placement(head: Json) -> Json:
    """Where the head's image can be pulled and run. Its affinity to other pods is no concern of the runner's."""
    nodes = dig(head, "affinity", "nodeAffinity")
    return {key: head[key] for key in _AS_THE_HEAD if head.get(key)} | (
        {"affinity": {"nodeAffinity": nodes}} if nodes else {}
    )


def _container(instance: Instance, name: str, ray: Json) -> Json:
    settings = json.dumps(asdict(job_settings(instance.namespace, instance.name)))
    return {
        **helper_container(instance, name, ray),
        "command": ["python3", "-BSum", f"{AGENT_PACKAGE}.{name}"],
        "workingDir": AGENT_ROOT,
        "env": [{"name": JOB_SETTINGS_VARIABLE, "value": UNKNOWN if UNKNOWN in settings else settings}],
    }
