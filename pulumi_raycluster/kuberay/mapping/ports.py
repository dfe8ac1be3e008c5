"""Declared container ports. KubeRay builds its Services from them; ours follow the settings that Ray listens on."""

from dataclasses import dataclass, field

from ...spec.groups import Head, WorkerGroup
from ...spec.ports import named_ports, serve_ports
from ...spec.serve import ServeConfig
from ...spec.tree import Json
from ..source import Node
from .template import probe_ports, ray_container

_BEHIND_A_PROXY = ("dashboard", "serve", "serve-grpc")


@dataclass
class Ports:
    #: What the container declared, by name.
    declared: dict[str, int]
    #: Where Ray listens.
    listening: dict[str, int]
    #: The ports that the head Service has unasked. Without Serve, that includes Serve's usual one.
    usual: dict[str, int]
    #: The Service ports that keep a name or a target of the manifest's own.
    kept: list[Json] = field(default_factory=list)


def take_ports(group: Node, params: Node, serve: ServeConfig | None, *, head: bool) -> Ports:
    container, flags = ray_container(group), {flag: each.text for flag, each in params.items()}
    listening = named_ports((Head if head else WorkerGroup).model_construct(ray_start_params=flags), serve)
    has_sidecar = len(list(group["template"]["spec"]["containers"])) > 1
    usual = listening | ({} if serve else serve_ports(ServeConfig({})))
    ports = Ports({}, listening, usual)
    for entry in container["ports"]:
        name, number = entry["name"].text, entry["containerPort"].value
        in_service = name or f"{number}-port"
        ports.declared[in_service] = number
        if entry["protocol"].value == "TCP":
            entry["protocol"].take()
        if listening.get(name) == number:
            if len(entry.items()) == 2:
                entry.take()
        elif name in listening:
            _unname(container, entry)
            if has_sidecar and name in _BEHIND_A_PROXY:
                ports.kept.append({"name": name, "port": number, "targetPort": number})
                entry.notice(
                    f"Ray listens on {listening[name]}, so the Service's {name!r} is left to a sidecar; "
                    f"if none listens on {number}, correct the number"
                )
            else:
                entry.notice(
                    f"Ray listens on {listening[name]}, so the name {name!r} moves to that port; "
                    "correct the number here, or move Ray's port"
                )
        elif number in usual.values() and usual.get(name) != number:
            ports.kept.append({"name": in_service, "port": number})
            if number == listening["metrics"]:
                entry.notice("takes the place of the port 'metrics', which PodMonitors look for; give it that name")
    return ports


def _unname(container: Node, entry: Node) -> None:
    name = entry["name"].take().value
    for port in probe_ports(container):
        if port.value == name:
            port.value = entry["containerPort"].value
