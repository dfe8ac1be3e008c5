"""`historyServerOptions`: a collector beside Ray in every pod."""

from typing import Any

from ...render.sidecars import field_variable
from ..source import Node
from .container import unset_variables
from .template import check_part, groups_of, ray_container

_LOGS = "/tmp/ray"
_PORT = "8084"
_RESOURCES = {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"cpu": "200m", "memory": "256Mi"}}
_EVENTS = (
    "TASK_DEFINITION_EVENT,TASK_LIFECYCLE_EVENT,ACTOR_DEFINITION_EVENT,ACTOR_LIFECYCLE_EVENT,"
    "DRIVER_JOB_DEFINITION_EVENT,DRIVER_JOB_LIFECYCLE_EVENT,NODE_DEFINITION_EVENT,NODE_LIFECYCLE_EVENT,"
    "ACTOR_TASK_DEFINITION_EVENT,TASK_PROFILE_EVENT"
)
_AGGREGATOR = "RAY_DASHBOARD_AGGREGATOR_AGENT"
_RAY_VARIABLES = {
    "RAY_enable_ray_event": "true",
    "RAY_enable_core_worker_ray_event_to_aggregator": "true",
    f"{_AGGREGATOR}_EVENTS_EXPORT_ADDR": f"http://localhost:{_PORT}/v1/events",
    # Ray has renamed this setting.
    f"{_AGGREGATOR}_EXPOSABLE_EVENT_TYPES": _EVENTS,
    f"{_AGGREGATOR}_PUBLISHER_HTTP_ENDPOINT_EXPOSABLE_EVENT_TYPES": _EVENTS,
}
_POD_FIELDS = {
    "POD_IP": "status.podIP",
    "RAY_CLUSTER_NAME": "metadata.labels['ray.io/cluster']",
    "RAY_CLUSTER_NAMESPACE": "metadata.namespace",
}


def add_collectors(cluster: Node, service: str | None) -> None:
    options = cluster["historyServerOptions"]["collectorOptions"]
    if not options["image"].given:
        return
    given = options.becomes({"name": "ray-history-collector", **dict(options.items())})
    check_part(given, "containers")
    for group in groups_of(cluster):
        pod, ray = group["template"]["spec"], ray_container(group)
        if not ray.given:
            continue
        mount = next((each.plain for each in ray["volumeMounts"] if each["mountPath"].value == _LOGS), None)
        if not mount:
            mount = {"name": "ray-logs", "mountPath": _LOGS}
            ray.add("volumeMounts", mount)
            if not pod["volumes"].named("ray-logs").given:
                pod.add("volumes", {"name": "ray-logs", "emptyDir": {}})
        ray.add("env", *unset_variables(ray["env"], _RAY_VARIABLES))
        env = [*_variables(given["env"], service, head=group is cluster["headGroupSpec"]), *given["env"]]
        collector = {"resources": _RESOURCES, **dict(given.items()), "env": env, "volumeMounts": [mount]}
        pod.add("containers", options.becomes(collector))


def _variables(env: Node, service: str | None, *, head: bool) -> list[Any]:
    values = {
        # A generation's name is not known here, and the pod's search path supplies the cluster's domain.
        "FQ_RAY_IP": "$(RAY_CLUSTER_NAME)-head-svc.$(RAY_CLUSTER_NAMESPACE).svc",
        "RAY_ROLE": "Head" if head else "Worker",
        "EVENTS_PORT": _PORT,
        **({"OWNER_KIND": "RayService", "OWNER_NAME": service} if service else {}),
        **({"RAY_DASHBOARD_ADDRESS": "http://localhost:8265"} if head else {}),
    }
    fields = [field_variable(name, path) for name, path in _POD_FIELDS.items()]
    return [*fields, *unset_variables(env, values)]
