"""The sidecar that suspends an idle RayCluster, what it reads, and the rights to put it to sleep and to wake it."""

import json
from dataclasses import asdict

from ..agent.idle_protocol import IDLE_SETTINGS_VARIABLE, IDLENESS_KEY, Idleness, IdleSettings, Sized
from ..agent.protocol import AGENT_ROOT
from ..spec.owned import IDLE_CONTAINER
from ..spec.placeholders import UNKNOWN, has_unknown
from ..spec.tree import Json
from .files import AGENT_MOUNT, AGENT_PACKAGE
from .instance import Instance, workload_name
from .labels import is_autoscaled
from .pools import pools
from .sidecars import (
    TOKEN_MOUNT,
    field_variable,
    helper_container,
    inherited_variables,
    role_objects,
    rule,
    sidecar_objects,
)
from .workloads import part_of_group, workloads


def idle_container(instance: Instance, ray: Json) -> Json:
    settings = IdleSettings(instance.namespace, instance.name, instance.cluster.head.port("dashboard-port"))
    variables = [{"name": IDLE_SETTINGS_VARIABLE, "value": json.dumps(asdict(settings))}]
    return {
        **helper_container(instance, IDLE_CONTAINER, ray),
        "command": ["python3", "-BSum", f"{AGENT_PACKAGE}.idle_watch"],
        "workingDir": AGENT_ROOT,
        "env": [*variables, field_variable("POD_UID", "metadata.uid"), *inherited_variables(ray)],
        "volumeMounts": [AGENT_MOUNT, TOKEN_MOUNT],
    }


def idle_objects(instance: Instance, seconds: float, account: str) -> dict[str, Json]:
    cluster, workers = instance.cluster, []
    least = {pool.name: cluster.least_pods(pool.group) for pool in pools(cluster)}
    for workload in (each for key, each in workloads(instance).items() if key != "head"):
        size = part_of_group(workload, least) if is_autoscaled(workload) else workload["spec"]["replicas"]
        workers.append(Sized(resource=f"{workload['kind'].lower()}s", name=workload["metadata"]["name"], size=size))
    head, pods = instance.workload_name(None), 1 + sum(each["size"] for each in workers)
    idleness = Idleness(
        seconds=seconds, head=head, workers=workers, pods=pods, has_autoscaler=bool(cluster.autoscaling)
    )
    rules = [*waking_rules(instance.name), rule("", "configmaps", "get", [instance.own("idle")])]
    for resource in ("deployments", "statefulsets"):
        names = [each["name"] for each in workers if each["resource"] == resource] + [head] * (
            resource != "deployments"
        )
        rules += [rule("apps", f"{resource}/scale", "get patch", names)] if names else []
    data = {IDLENESS_KEY: UNKNOWN if has_unknown(idleness) else json.dumps(idleness, indent=1)}
    return {
        **sidecar_objects(instance),
        "idle": instance.object("ConfigMap", instance.own("idle"), data=data),
        **role_objects(instance, IDLE_CONTAINER, account, rules),
    }


def waking_rules(cluster: str) -> list[Json]:
    return [
        rule("", "configmaps", "get patch", [f"{cluster}-status"]),
        rule("apps", "statefulsets/scale", "patch", [workload_name(cluster, None)]),
    ]
