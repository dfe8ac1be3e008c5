"""Reads Serve's own account of its applications."""

from __future__ import annotations

import copy
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from ..blanking import blank_out, without_colours
from ..protocol import AGENT_ROOT, Application, Deployment, RayNode, Report, host_and_port
from ..proxy_protocol import Ports, ServiceAddress

_MAX_MESSAGE = 6000
#: Under direct streaming, `ray.serve.llm` runs one of these beside each proxy.
ROUTER = "LLMRouter"
_BROKEN = ("DEPLOY_FAILED", "UNHEALTHY")


def declared(details: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The applications that came from a config, and not from `serve.run`."""
    return {name: app for name, app in (details.get("applications") or {}).items() if app.get("source") != "imperative"}


def name_of(app: dict[str, Any]) -> str:
    return str(app.get("name", "default"))


def names_in(serve: dict[str, Any]) -> set[str]:
    return {name_of(app) for app in serve["applications"]}


def capacity(serve: dict[str, Any]) -> float:
    """The `target_capacity` of a config, or of Serve's account."""
    percent: float | None = serve.get("target_capacity")
    return 100 if percent is None else percent


def at_capacity(replicas: int, percent: float) -> int:
    """How many of `replicas` Serve runs at that capacity. It rounds half up, and keeps at least one."""
    return max(1, int(replicas * percent / 100 + 0.5)) if replicas and percent else 0


def summarise(details: dict[str, Any], secrets: Iterable[str]) -> dict[str, Application]:
    def deployment(app: dict[str, Any], found: dict[str, Any]) -> Deployment:
        target, scaling = found.get("target_num_replicas", 0), found["deployment_config"].get("autoscaling_config")
        least = target
        # A scaler may ask for more than the cluster can hold.
        if scaling:
            least = at_capacity(scaling.get("min_replicas", 1), capacity(details))
        elif app.get("external_scaler_enabled"):
            least = at_capacity(found["deployment_config"].get("num_replicas") or 1, capacity(details))
        running = [str(replica.get("node_ip")) for replica in found["replicas"] if replica["state"] == "RUNNING"]
        return Deployment(
            status=found["status"],
            message=clean(found.get("message"), secrets),
            target=target,
            running=len(running),
            least=min(target, least),
            nodes=dict(Counter(running)),
            autoscaled=bool(scaling),
            unplaced=sum(not replica.get("node_id") for replica in found["replicas"] if replica["state"] == "STARTING"),
            resources={name: amount for name, amount in (found.get("required_resources") or {}).items() if amount},
        )

    return {
        name: Application(
            status=app["status"],
            message=clean(app.get("message"), secrets),
            route_prefix=app.get("route_prefix"),
            deployments={name: deployment(app, found) for name, found in app["deployments"].items()},
        )
        for name, app in declared(details).items()
    }


def failure_message(applications: dict[str, Application]) -> str | None:
    messages = []
    for name, app in applications.items():
        if app["status"] == "DEPLOY_FAILED":
            broken = [found for found in app["deployments"].values() if found["status"] in _BROKEN]
            cause = "\n".join(found["message"] for found in broken) or app["message"]
            messages.append(f"application {name!r} failed: {cause}")
    return "\n".join(messages) or None


def clean(message: str | None, secrets: Iterable[str]) -> str:
    text = blank_out(without_colours(message or ""), secrets)
    return text if len(text) <= _MAX_MESSAGE else f"{text[:500]}\n...\n{text[500 - _MAX_MESSAGE :]}"


def ports(details: dict[str, Any]) -> Ports | None:
    http, grpc = details.get("http_options"), details.get("grpc_options") or {}
    return (
        Ports(http=http["port"], grpc=grpc["port"] if grpc.get("grpc_servicer_functions") else None) if http else None
    )


def service_address(service: dict[str, Any] | None, listening: Ports | None, tls: bool) -> ServiceAddress | None:
    spec = (service or {}).get("spec", {})
    if not listening or spec.get("clusterIP", "None") == "None":
        return None
    leading = [port for port in spec["ports"] if port.get("targetPort") in (listening["http"], "serve")]
    return ServiceAddress(address=host_and_port(spec["clusterIP"], leading[0]["port"]), tls=tls) if leading else None


def given_up(details: dict[str, Any]) -> list[tuple[str, str, dict[str, Any]]]:
    """The deployments whose constructor Serve has stopped trying."""
    return [
        (app, name, deployment)
        for app, name, deployment in deployments(details)
        if deployment["status"] in _BROKEN and all(replica["state"] == "STOPPING" for replica in deployment["replicas"])
    ]


def with_retries(serve: dict[str, Any], details: dict[str, Any]) -> dict[str, Any]:
    """Serve tries such a deployment again only if its settings change, so one of them moves by a millisecond."""
    serve = copy.deepcopy(serve)
    wanted = {name_of(app): app for app in serve["applications"]}
    for app_name, name, deployment in given_up(details):
        app, deployed = wanted.get(app_name), details["applications"][app_name].get("deployed_app_config") or {}
        # New code is a new try anyway, and may have no deployment of that name.
        if app and code_of(app) == code_of(deployed):
            listed = {entry["name"]: entry for entry in app.get("deployments") or []}
            timeout = deployment["deployment_config"]["health_check_timeout_s"] + 0.001
            listed.setdefault(name, {"name": name})["health_check_timeout_s"] = timeout
            app["deployments"] = list(listed.values())
    return serve


def in_fixed_order(serve: dict[str, Any]) -> dict[str, Any]:
    """The order of the deployments is part of Serve's code version, so a new one would restart the replicas."""
    serve = copy.deepcopy(serve)
    for app in serve["applications"]:
        (app.get("deployments") or []).sort(key=lambda entry: entry["name"])
    return serve


def with_agent_path(value: Any) -> Any:
    """A `PYTHONPATH` in a runtime_env replaces the pod's, and replicas must still find the package's own code."""
    if isinstance(value, list):
        return list(map(with_agent_path, value))
    if not isinstance(value, dict):
        return value
    value = {key: item if key == "user_config" else with_agent_path(item) for key, item in value.items()}
    if isinstance(variables := value.get("env_vars"), dict) and "PYTHONPATH" in variables:
        variables["PYTHONPATH"] = f"{variables['PYTHONPATH']}:{AGENT_ROOT}".lstrip(":")
    return value


def deployments(details: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for app_name, app in declared(details).items():
        for name, deployment in app["deployments"].items():
            yield app_name, name, deployment


def placed_deployments(details: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Those that have a size of their own, and do not come and go with the proxies."""
    return ((application, name, found) for application, name, found in deployments(details) if name != ROUTER)


def running_count(deployment: dict[str, Any]) -> int:
    return sum(replica["state"] == "RUNNING" for replica in deployment["replicas"])


def gang_size(deployment: dict[str, Any]) -> int:
    return int((deployment["deployment_config"].get("gang_scheduling_config") or {}).get("gang_size", 1))


def code_of(application: dict[str, Any]) -> str:
    return json.dumps([application.get(key) for key in ("import_path", "args", "runtime_env")], sort_keys=True)


def worker_nodes(details: dict[str, Any], nodes: list[RayNode]) -> set[str]:
    return {node["id"] for node in nodes} - {(details.get("controller_info") or {}).get("node_id")}


def replica_nodes(details: dict[str, Any]) -> set[str]:
    return {replica.get("node_id") for _, _, found in placed_deployments(details) for replica in found["replicas"]}


def is_whole(report: Report) -> bool:
    counts = [each for application in report["applications"].values() for each in application["deployments"].values()]
    return bool(report["running"]) and all(each["running"] >= each["least"] for each in counts)
