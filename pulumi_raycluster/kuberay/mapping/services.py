"""The head Service, the Serve Service and the Ingress to the dashboard."""

import re
from typing import Any

from ...spec.ports import is_serve_port
from ...spec.tree import Json
from ..fields import ANNOTATIONS
from ..shape import copied, has_type
from ..source import Node
from .ports import Ports
from .template import drop_generated_labels


def head_service(cluster: Node, name: str, running_name: str, ports: Ports) -> Node:
    head = cluster["headGroupSpec"]
    service = _service(head["headService"], head["serviceType"], f"{name}-head-svc", ports.kept)
    annotations = dict(service["annotations"].items()) | _texts(cluster["headServiceAnnotations"])
    service["annotations"] = annotations or None
    listed = {*map(str, ports.declared.values()), *(each["port"].text for each in service["spec"]["ports"])}
    hidden = "dashboard" not in ports.declared and str(ports.listening.get("dashboard")) not in (*listed, "None")
    if service["type"].given and ports.declared and hidden:
        _open_declared_only(service, running_name, ports)
    return service.unless({})


def _open_declared_only(service: Node, name: str, ports: Ports) -> None:
    """Whoever reaches the dashboard can run code. The usual Service needs that port, so it stays inside."""
    numbers = set(ports.declared.values())
    own = {key: number for key, number in ports.declared.items() if number not in ports.usual.values()}
    opened = [key for key, number in (own | ports.usual).items() if number in numbers or key in ports.declared]
    service["ports"] = sorted({*opened, "metrics"})
    if not service["name"].given:
        service["name"] = f"{name}-head-ext"
        service["type"].notice(
            f"goes to the Service {name}-head-ext, with the declared ports alone, and {name}-head-svc stays inside the "
            "cluster, with Ray's usual port names; use the new name for the outside address, or name it in headService"
        )


def serve_service(given: Node, head: Node, name: str, ports: Ports) -> Node:
    """KubeRay lets the ports of `serveService` change the head's Serve ports, but not add to them."""
    detected = [key for key in ports.declared or ["serve"] if is_serve_port(key)]
    for port in given["spec"]["ports"] if detected else ():
        if isinstance(port.value, dict) and port["name"].value not in detected:
            port.drop(f"the Service has only the head's ports {', '.join(detected)}; give it such a name, or remove it")
    kept = [port for port in ports.kept if is_serve_port(port["name"])]
    return _service(given, head["serviceType"], f"{name}-serve-svc", kept).unless({})


def _service(given: Node, default_type: Node, usual_name: str, kept: list[Json]) -> Node:
    metadata, spec = given["metadata"], given["spec"]
    spec["selector"].take()  # The operator replaced it too.
    drop_generated_labels(metadata["labels"])
    kind = spec["type"].take() if spec["type"].value else default_type
    if ports := _ports(spec["ports"], kept):
        spec["ports"] = ports
    else:
        spec["ports"].take()
    arguments = {
        "name": metadata["name"].unless(usual_name).unless(""),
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


def dashboard_ingress(cluster: Node, metadata: Node) -> Node:
    head = cluster["headGroupSpec"]
    switch, options = head["enableIngress"], head["ingressOptions"]
    class_name = metadata["annotations"]["kubernetes.io/ingress.class"]
    if not switch.value:
        for each in () if switch.given else (options, class_name):
            each.drop("it has no effect without enableIngress; set that to true or false")
        return switch.becomes(None)
    annotations = {key: text for key, text in _texts(metadata["annotations"]).items() if key not in ANNOTATIONS}
    arguments = copied(options, "IngressOptions")
    captures = any(key.endswith("/rewrite-target") and "$1" in each.text for key, each in annotations.items())
    if captures and not options["path"].given:
        # The rewrite was written for the fixed path that KubeRay had up to 1.5.
        arguments["path"] = switch.becomes(f"/{metadata['name'].text}/(.*)")
    elif not options.given:
        switch.notice("the dashboard is at '/' on any host, as from KubeRay 1.6; set ingressOptions to move it")
    if re.search(r"[()*|^$]", arguments["path"].text) and options["pathType"].value != "ImplementationSpecific":
        arguments["path_type"] = options["pathType"].becomes("ImplementationSpecific")
    if cluster["authOptions"]["mode"].value != "token":
        switch.notice("whoever reaches the Ingress can run code on the cluster; set authOptions.mode to 'token'")
    if cluster["authOptions"]["mode"].value != "token" or cluster["authOptions"]["enableK8sTokenAuth"].value:
        arguments["allow_unauthenticated"] = switch.becomes(True)
    rest = {"class_name": class_name, "tls_secret": _certificate(options), "annotations": annotations or None}
    return switch.becomes({**arguments, **rest})


def _certificate(options: Node) -> Node:
    entries = list(options["tls"]) or [options["tls"].becomes(None)]
    first = next((each for each in entries if options["host"].value in (each["hosts"].plain or ())), entries[0])
    for each in entries:
        if each is not first:
            each.drop("the Ingress has one host and one certificate; remove it, or add an Ingress of your own")
    if any(host.value != options["host"].value for host in first["hosts"]):
        first["hosts"].notice("becomes the Ingress's own host, or any host if it has none; make it the same as `host`")
    return first["secretName"]
