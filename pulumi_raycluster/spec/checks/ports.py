"""Rules on the ports of one group's pods."""

from collections.abc import Iterator, Sequence

from ..cluster import Cluster
from ..groups import Group, Head
from ..owned import START_COMMAND_VARIABLE
from ..ports import AGENT_PORT, METRICS_PORT, named_ports
from ..problems import ANY, Path, Problem, dotted
from ..serve import ServeConfig
from ..start_params import DEFAULT_PORTS, is_free_port, whole_number
from ..tree import dig

_FLAGS = {
    "client": "ray-client-server-port",
    "dashboard": "dashboard-port",
    "dashboard agent": "dashboard-agent-listen-port",
    "gcs-server": "port",
    "metrics": "metrics-export-port",
}
#: Ray picks these at random unless it is given a number.
_OTHER_FLAGS = {
    "dashboard agent's gRPC": "dashboard-agent-grpc-port",
    "node manager": "node-manager-port",
    "object manager": "object-manager-port",
    "runtime env agent": "runtime-env-agent-port",
}
_SERVE_OPTIONS = {"serve": "http_options", "serve-grpc": "grpc_options"}
_WORKER_RANGE = {"min-worker-port": "10002", "max-worker-port": "19999"}
_WORKER_LIST = "worker-port-list"


def check_ports(cluster: Cluster, group: Group, serve: ServeConfig | None, path: Path) -> Iterator[Problem]:
    ports, params = named_ports(group, serve), group.ray_start_params
    settings: dict[str, Path] = {
        name: (*path, "ray_start_params", flag) for name, flag in (_FLAGS | _OTHER_FLAGS).items()
    }
    settings |= {name: ("serve", options, "port") for name, options in _SERVE_OPTIONS.items()}
    used = dict(ports)
    if not is_free_port(params, _FLAGS["dashboard agent"]):
        used["dashboard agent"] = group.port(_FLAGS["dashboard agent"])
    if serve and isinstance(group, Head):
        used["agent sidecar"], used["agent's metrics"] = AGENT_PORT, METRICS_PORT
    # A command that spells out `ray start` by itself gets none of the flags.
    if not group.own_command or START_COMMAND_VARIABLE in " ".join(group.own_command):
        used |= {name: number for name, flag in _OTHER_FLAGS.items() if (number := whole_number(params.get(flag)))}
        yield from _check_worker_range(params, used, (*path, "ray_start_params"))
    users: dict[int, str] = {}
    for name, number in used.items():
        if (first := users.setdefault(number, name)) != name:
            reads = tuple(settings[each] for each in (first, name) if each in settings)
            advice = " or ".join(f"`{dotted(each)}`" for each in reads)
            yield Problem(path, f"the {first} and {name} ports are both {number}; change {advice}", reads=reads)
    for declared in dig(group.ray_container, "ports", default=[]):
        name, number = declared.get("name"), declared["containerPort"]
        if ports.get(name, number) != number:
            message = f"{name!r} is {number}, but Ray listens on {ports[name]}; set `{dotted(settings[name])}`"
            field = (*path, "pod_template", "spec", "containers", group.ray_container_name, "ports")
            yield Problem(field, message, reads=(settings[name],))
    yield from _check_free_ports(cluster, group, path)


def _check_free_ports(cluster: Cluster, group: Group, path: Path) -> Iterator[Problem]:
    params, agent, metrics = group.ray_start_params, _FLAGS["dashboard agent"], _FLAGS["metrics"]
    if is_free_port(params, agent) and cluster.probes and group.uses_dashboard_agent:
        message = (
            f"{params[agent]!r} is not a fixed port, and the pod's probes ask Ray for its health there; "
            "give a number, or give the Ray container a readinessProbe and a livenessProbe of its own"
        )
        reads = ((*path, "pod_template", "spec", "containers", ANY),)
        yield Problem((*path, "ray_start_params", agent), message, reads=reads)
    if is_free_port(params, metrics):
        message = (
            "is not a fixed port, so no Service or PodMonitor leads to the metrics; give a number if you need them"
        )
        yield Problem((*path, "ray_start_params", metrics), message, warning=True)


def _check_worker_range(params: dict[str, str], used: dict[str, int], path: Path) -> Iterator[Problem]:
    """Ray refuses to start if one of its own ports is among those that it keeps for its worker processes."""
    least, most = (whole_number(params.get(flag, default)) for flag, default in _WORKER_RANGE.items())
    reads = tuple((*path, flag) for flag in (*_WORKER_RANGE, _WORKER_LIST))
    kept: Sequence[int | None]
    if least and most and most <= least:
        flag = "max-worker-port" if "max-worker-port" in params else "min-worker-port"
        message = f"gives Ray's worker processes the ports {least} to {most}; set max-worker-port above min-worker-port"
        yield Problem((*path, flag), message, reads=reads)
        return
    if _WORKER_LIST in params:
        kept, cause = [whole_number(each.strip()) for each in params[_WORKER_LIST].split(",")], _WORKER_LIST
        where = f"in {_WORKER_LIST}"
    elif least and most:
        kept, cause = range(least, most + 1), "min-worker-port" if "min-worker-port" in params else "max-worker-port"
        where = f"in the range {least} to {most}"
    else:
        return
    for name, flag in (_FLAGS | _OTHER_FLAGS).items():
        if name in used and used[name] in kept:
            message = (
                f"the {name} port, {used[name]}, is {where}, which Ray keeps for its worker processes, so Ray "
                f"would not start; change {flag} or {cause}"
            )
            # Ray opens its client port only where the packages for that are installed.
            unsure = flag not in params and used[name] == DEFAULT_PORTS["ray-client-server-port"]
            field = (*path, flag if flag in params else cause)
            yield Problem(field, message, warning=unsure, reads=(*reads, (*path, flag)))
