"""The ports of a Ray pod, each derived from the one setting that moves it."""

from .groups import Group, Head
from .serve import ServeConfig
from .tree import dig

AGENT_PORT, METRICS_PORT = 52400, 52401
#: The name of the port on which a service's agent has its metrics.
AGENT_METRICS = "agent-metrics"
#: The head's ports on which Ray runs a client's code.
CONTROL_PORTS = frozenset({"client", "dashboard", "gcs-server"})


def named_ports(group: Group, serve: ServeConfig | None) -> dict[str, int]:
    ports = {"metrics": group.port("metrics-export-port")}
    if isinstance(group, Head):
        ports |= {"gcs-server": group.port("port"), "client": group.port("ray-client-server-port")}
        if group.has_dashboard:
            ports["dashboard"] = group.port("dashboard-port")
    return ports | (serve_ports(serve) if serve else {})


def serve_ports(serve: ServeConfig) -> dict[str, int]:
    return {"serve": serve.http_port, **({"serve-grpc": serve.grpc_port} if serve.grpc_port else {})}


def head_ports(head: Head, serve: ServeConfig | None) -> dict[str, int]:
    """Ray's own ports, and any others that the head declares. A plain cluster gets Serve's default port too."""
    declared = {
        each.get("name") or f"{each['containerPort']}-port": each["containerPort"]
        for each in dig(head.ray_container, "ports", default=[])
    }
    ports = named_ports(head, serve)
    for name, number in (serve_ports(ServeConfig({})) | declared).items():
        if number not in ports.values() and (name in declared or not serve):
            ports.setdefault(name, number)
    return ports


def is_serve_port(name: str) -> bool:
    return name.partition("-")[0] == "serve"
