"""The ports of a Ray pod, each derived from the one setting that moves it."""

from .groups import Group, Head
from .serve import ServeConfig

AGENT_PORT = 52400


def named_ports(group: Group, serve: ServeConfig | None) -> dict[str, int]:
    ports = {"metrics": group.port("metrics-export-port")}
    if isinstance(group, Head):
        ports |= {"gcs-server": group.port("port"), "client": group.port("ray-client-server-port")}
        if group.has_dashboard:
            ports["dashboard"] = group.port("dashboard-port")
    return ports | (serve_ports(serve) if serve else {})


def serve_ports(serve: ServeConfig) -> dict[str, int]:
    return {"serve": serve.http_port, **({"serve-grpc": serve.grpc_port} if serve.grpc_port else {})}
