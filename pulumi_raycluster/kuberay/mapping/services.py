"""The head Service and the Serve Service."""

from typing import Any

from ...spec.tree import Json
from ..shape import has_type
from ..source import Node
from .ports import Ports
from .template import drop_generated_labels


def head_service(cluster: Node, name: str, ports: Ports) -> Node:
    head = cluster["headGroupSpec"]
    # The dashboard's Ingress finds its port by name.
    dashboard = ports.listening.get("dashboard") if head["enableIngress"].value else None
    kept = [each for each in ports.kept if each["port"] != dashboard]
    service = _service(head["headService"], head["serviceType"], f"{name}-head-svc", kept)
    annotations = dict(service["annotations"].items()) | _texts(cluster["headServiceAnnotations"])
    service["annotations"] = annotations or None
    listed = {*ports.declared.values(), *(each["port"].text for each in service["spec"]["ports"])}
    added = [
        key for key in ("dashboard", "client", "gcs-server") if key in ports.listening and key not in ports.declared
    ]
    added = [key for key in added if not {ports.listening[key], str(ports.listening[key])} & listed]
    if service["type"].given and ports.declared and added:
        # Each of them lets whoever reaches it run code, so it matters most if the dashboard was not open already.
        say = service["type"].error if "dashboard" in added else service["type"].notice
        say(
            f"would also expose Ray's ports {', '.join(added)}, which the head does not declare. "
            "Declare them if that is meant, or use ClusterIP here and set the type on a Service of your own"
        )
    return service.unless({})


def serve_service(given: Node, head: Node, name: str, ports: Ports) -> Node:
    """KubeRay lets the ports of `serveService` change the head's Serve ports, but not add to them."""
    detected = [key for key in ports.declared or ["serve"] if key.partition("-")[0] == "serve"]
    for port in given["spec"]["ports"] if detected else ():
        if isinstance(port.value, dict) and port["name"].value not in detected:
            port.drop(f"the Service has only the head's ports {', '.join(detected)}, as it did under the operator")
    kept = [each for each in ports.kept if each["name"].partition("-")[0] == "serve"]
    return _service(given, head["serviceType"], f"{name}-serve-svc", kept).unless({})


def _service(given: Node, default_type: Node, usual_name: str, kept: list[Json]) -> Node:
    metadata, spec = given["metadata"], given["spec"]
    metadata["namespace"].drop("the Service is in the component's namespace, as it was under the operator")
    spec["selector"].drop("the package sets the selector, as the operator did")
    drop_generated_labels(metadata["labels"])
    kind = spec["type"].take() if spec["type"].value else default_type
    if ports := _ports(spec["ports"], kept):
        spec["ports"] = ports
    else:
        spec["ports"].take()
    arguments = {
        "name": metadata["name"].unless(usual_name),
        "type": kind.unless("ClusterIP").unless(""),
        "labels": metadata["labels"].becomes(_texts(metadata["labels"]) or None),
        "annotations": metadata["annotations"].becomes(_texts(metadata["annotations"]) or None),
        "spec": spec.unless({}),
    }
    return given.becomes(arguments)


def _ports(given: Node, kept: list[Json]) -> list[Any]:
    ports = [each for each in given if has_type(each, dict)] if has_type(given, list) else []
    for port in ports:
        if port["targetPort"].value == 0:
            port["targetPort"].take()  # An export's way of saying that there is none.
        if not port["name"].value:
            port["name"] = f"{port['port'].text}-port"
    taken = {each[key].text for each in ports for key in ("name", "port")}
    return [*ports, *(each for each in kept if not {each["name"], str(each["port"])} & taken)]


def _texts(holder: Node) -> dict[str, Node]:
    return {key: each.becomes(each.text) for key, each in holder.items()}
