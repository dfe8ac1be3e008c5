"""Ray's autoscaler: its sidecar, its rights, and the description of the groups that it reads."""

import json
from dataclasses import asdict

from ..agent.protocol import AGENT_ROOT
from ..agent.scaler_protocol import (
    FALLBACK_OPTION,
    SCALER_SETTINGS_VARIABLE,
    SCALING_KEY,
    ScaledGroup,
    ScalerSettings,
    Scaling,
)
from ..spec.cluster import FALLBACK_SECONDS, Autoscaling
from ..spec.groups import Group, Head, WorkerGroup
from ..spec.owned import AUTOSCALER_CONTAINER, TLS_VARIABLES
from ..spec.placeholders import UNKNOWN, digest, has_unknown
from ..spec.quantity import parse_quantity
from ..spec.tree import Json, dig, whole
from .auth import CERTIFICATES_MOUNT
from .environment import variable
from .files import AGENT_MOUNT, AGENT_PACKAGE
from .instance import Instance
from .pools import pools
from .sidecars import (
    TOKEN_MOUNT,
    field_variable,
    fitting_request,
    helper_container,
    inherited_variables,
    role_objects,
    rule,
    sidecar_objects,
)
from .start_command import START_MARKER, start_flags
from .versions import Feature

AUTOSCALER_COMMAND = ("python3", "-Bum", f"{AGENT_PACKAGE}.autoscaler")
_UNBOUNDED = 2**31 - 1
_REQUESTS, _EARLIER_REQUESTS = {"cpu": "100m", "memory": "192Mi"}, {"cpu": "50m", "memory": "192Mi"}
#: Ray's own default was five minutes up to 2.52, which a GPU node and a large image can outlast.
_JOIN_SECONDS = {"RAY_AUTOSCALER_RECONCILE_ALLOCATE_STATUS_TIMEOUT_S": "3600"}


def autoscaler_container(instance: Instance, options: Autoscaling, ray: Json) -> Json:
    settings = ScalerSettings(instance.namespace, instance.name, instance.own("status"), instance.own("scaling"))
    limits = {"cpu": options.cpu, "memory": options.memory}
    requests = {name: _request(instance, name, limit) for name, limit in limits.items()}
    logs = [each for each in ray["volumeMounts"] if each["mountPath"] == _temp_dir(instance.cluster.head)]
    inherited = inherited_variables(ray) + (inherited_variables(ray, TLS_VARIABLES) if instance.cluster.tls else [])
    return {
        **helper_container(instance, AUTOSCALER_CONTAINER, ray, writes=True),
        "resources": {"requests": requests, "limits": limits},
        "command": list(AUTOSCALER_COMMAND),
        "workingDir": AGENT_ROOT,
        "env": [
            {"name": SCALER_SETTINGS_VARIABLE, "value": json.dumps(asdict(settings))},
            field_variable("POD_UID", "metadata.uid"),
            # This changes an older release's head, which is thereby replaced with one that can do it.
            *([{"name": "RAYCLUSTER_OUTDATED", "value": "1"}] if outgrows_autoscaler(instance) else []),
            *(each for each in inherited if each["name"] not in options.env),
            *(variable(instance, name, value) for name, value in sorted((_JOIN_SECONDS | options.env).items())),
        ],
        "volumeMounts": [AGENT_MOUNT, TOKEN_MOUNT, *logs, *([CERTIFICATES_MOUNT] if instance.cluster.tls else [])],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def outgrows_autoscaler(instance: Instance) -> bool:
    """Whether the spec asks for what the autoscaler of its render version would ignore."""
    cluster, options = instance.cluster, instance.cluster.autoscaling
    asks = any(map(cluster.scales_hosts, cluster.workers.values()))
    asks = asks or bool(options and options.fallback_seconds != FALLBACK_SECONDS)
    return asks and not instance.has(Feature.SCALES_HOSTS)


def _request(instance: Instance, name: str, limit: str) -> str:
    if not instance.has(Feature.FITS_LIMIT_RANGES):
        return min(_EARLIER_REQUESTS[name], limit, key=parse_quantity)
    return fitting_request(name, _REQUESTS[name], limit)


def autoscaling_volume(group: Group) -> tuple[list[Json], list[Json]]:
    """The head shares its logs with the sidecar. A worker keeps a note that Ray has been started in its pod."""
    name, path = ("ray-logs", _temp_dir(group)) if isinstance(group, Head) else ("raycluster-started", START_MARKER)
    if path in {each["mountPath"] for each in dig(group.ray_container, "volumeMounts", default=[])}:
        return [], []
    return [{"name": name, "emptyDir": {}}], [{"name": name, "mountPath": path}]


def bounds(group: WorkerGroup) -> tuple[int, int]:
    most = _UNBOUNDED if group.max_replicas is None else group.max_replicas
    return (0, 0) if group.suspend else (group.min_replicas, most)


def scaling(instance: Instance, options: Autoscaling) -> Scaling:
    """In the words of the RayCluster resource, which is what Ray's autoscaler expects to read."""
    groups = []
    for name, group, elastic in pools(instance.cluster):
        least, most = bounds(group)
        spec = {**_node_description(instance, group), "groupName": name, "minReplicas": least, "maxReplicas": most}
        spec["numOfHosts"] = group.hosts
        if group.priority:
            spec["priority"] = group.priority
        if group.idle_timeout_seconds is not None:
            spec["idleTimeoutSeconds"] = whole(group.idle_timeout_seconds)
        groups.append(ScaledGroup(deployment=instance.workload_name(name) if elastic else None, spec=spec))
        if instance.cluster.scales_hosts(group):
            replicas, hosts = range(instance.cluster.rendered_replicas(group)), range(group.hosts)
            names = [[instance.workload_name(f"{name}-{replica}-{host}") for host in hosts] for replica in replicas]
            groups[-1].update({"deployment": None, "hosts": names})
    settings = {
        "idleTimeoutSeconds": whole(options.idle_timeout_seconds),
        "upscalingMode": options.upscaling_mode.title(),
    }
    if instance.has(Feature.SCALES_HOSTS):
        settings[FALLBACK_OPTION] = whole(options.fallback_seconds)
    head = _node_description(instance, instance.cluster.head)
    return Scaling(digest=digest([settings, head, groups]), options=settings, head=head, groups=groups)


def autoscaler_objects(instance: Instance, account: str) -> dict[str, Json]:
    if not (options := instance.cluster.autoscaling):
        return {}
    described = scaling(instance, options)
    deployments = [name for group in described["groups"] if (name := group["deployment"])]
    rules = [
        rule("", "configmaps", "get watch patch", [instance.own("status")]),
        rule("", "configmaps", "get watch", [instance.own("scaling")]),
        # A Role cannot name pods that do not exist yet, nor select them by label.
        rule("", "pods", "list patch delete"),
        *([rule("apps", "deployments/scale", "get patch", deployments)] if deployments else []),
    ]
    if hosts := [name for group in described["groups"] for replica in group.get("hosts", []) for name in replica]:
        rules += [rule("apps", "statefulsets", "list"), rule("apps", "statefulsets/scale", "patch", hosts)]
    data = {SCALING_KEY: UNKNOWN if has_unknown(described) else json.dumps(described, indent=1, sort_keys=True)}
    return {
        **sidecar_objects(instance),
        "scaling": instance.object("ConfigMap", instance.own("scaling"), data=data),
        **role_objects(instance, "autoscaler", account, rules),
    }


def _node_description(instance: Instance, group: Group) -> Json:
    """What one node of the group offers to Ray."""
    flags = start_flags(instance, group)
    params: Json = {flag: flags[flag] for flag in ("memory", "num-cpus", "num-gpus") if flag in flags}
    if "resources" in flags:
        params["resources"] = f"'{flags['resources']}'"  # Ray takes the shell's quotes off this one.
    resources = {side: group.container_resources(side) for side in ("limits", "requests")}
    selector = dig(group.pod_template, "spec", "nodeSelector", default={})
    pod = {"containers": [{"resources": resources}], "nodeSelector": selector}
    return {"rayStartParams": params, "labels": dict(group.labels), "template": {"spec": pod}}


def _temp_dir(head: Group) -> str:
    return head.ray_start_params.get("temp-dir", "/tmp/ray")
