"""Services and Ingresses, and the addresses that they give."""

from ..spec.components import RayServiceSpec
from ..spec.endpoints import Ingress, ServiceOptions
from ..spec.owned import CLUSTER_LABEL, NODE_TYPE_LABEL, SERVE_LABEL
from ..spec.ports import AGENT_PORT, named_ports, serve_ports
from ..spec.serve import ServeConfig
from ..spec.tree import Json, dig
from .instance import Instance


def head_ports(instance: Instance) -> dict[str, int]:
    """Ray's own ports, and any others that the head declares. A plain cluster gets Serve's default port too."""
    head = instance.cluster.head
    declared = {
        each.get("name") or f"{each['containerPort']}-port": each["containerPort"]
        for each in dig(head.ray_container, "ports", default=[])
    }
    ports = named_ports(head, instance.serve)
    for name, number in (serve_ports(ServeConfig({})) | declared).items():
        if number not in ports.values() and (name in declared or not instance.service):
            ports.setdefault(name, number)
    return ports


def head_service(instance: Instance, selector: dict[str, str]) -> Json:
    """The way from workers to their own head.

    It has a virtual address: a headless name is cached as missing while the head starts, and goes stale when
    the head is replaced. It includes an unready head, which becomes ready only after others have reached it.
    """
    selector = {CLUSTER_LABEL: instance.name, NODE_TYPE_LABEL: "head", **selector}
    if instance.service:
        ports, options = head_ports(instance) | {"agent": AGENT_PORT}, ServiceOptions()
    else:
        ports, options = head_ports(instance), instance.spec.head_service
    service = instance.object("Service", instance.own("head-svc"))
    return _service(service, selector, ports, options, publishNotReadyAddresses=True)


def stable_services(instance: Instance, service: RayServiceSpec) -> dict[str, Json]:
    head = instance.object("Service", instance.stable("head-svc"), stable=True)
    serve = instance.object("Service", instance.stable("serve-svc"), stable=True)
    heads = {CLUSTER_LABEL: instance.name, NODE_TYPE_LABEL: "head"}
    proxies = {CLUSTER_LABEL: instance.name, SERVE_LABEL: "true"}
    return {
        "head-svc": _service(head, heads, head_ports(instance), service.head_service, publishNotReadyAddresses=True),
        "serve-svc": _service(serve, proxies, serve_ports(service.serve_config), service.serve_service),
    }


def ingresses(instance: Instance) -> dict[str, Json]:
    found = {}
    if instance.spec.dashboard_ingress:
        found["head-ingress"] = _ingress(instance, "head", "dashboard", instance.spec.dashboard_ingress)
    if instance.service and instance.service.ingress:
        found["serve-ingress"] = _ingress(instance, "serve", "serve", instance.service.ingress)
    return found


def addresses(instance: Instance) -> dict[str, str]:
    head, host = instance.cluster.head, instance.host(instance.stable("head-svc"))
    found = {
        "head_service_name": instance.stable("head-svc"),
        "gcs_address": f"{host}:{head.port('port')}",
        "client_address": f"ray://{host}:{head.port('ray-client-server-port')}",
        "dashboard_url": f"http://{host}:{head.port('dashboard-port')}",
    }
    if serve := instance.serve:
        found["serve_service_name"] = instance.stable("serve-svc")
        found["url"] = f"{serve.scheme}://{instance.host(instance.stable('serve-svc'))}:{serve.http_port}"
    return found


def _service(
    base: Json, selector: dict[str, str], ports: dict[str, int], options: ServiceOptions, **spec: bool
) -> Json:
    metadata = {**base["metadata"], "labels": base["metadata"]["labels"] | options.labels}
    listed = [{"name": name, "port": port, "targetPort": port} for name, port in sorted(ports.items())]
    return {
        **base,
        "metadata": metadata | ({"annotations": dict(options.annotations)} if options.annotations else {}),
        "spec": {"type": options.type, "selector": selector, "ports": listed, **spec},
    }


def _ingress(instance: Instance, service: str, port: str, options: Ingress) -> Json:
    annotations = dict(options.annotations)
    # The API server refuses the old annotation beside the field.
    class_name = annotations.pop("kubernetes.io/ingress.class", options.class_name)
    backend = {"service": {"name": instance.stable(f"{service}-svc"), "port": {"name": port}}}
    rule: Json = {"http": {"paths": [{"path": options.path, "pathType": options.path_type, "backend": backend}]}}
    spec: Json = {"rules": [rule | ({"host": options.host} if options.host else {})]}
    if class_name:
        spec["ingressClassName"] = class_name
    if options.tls_secret:
        spec["tls"] = [{"secretName": options.tls_secret, **({"hosts": [options.host]} if options.host else {})}]
    ingress = instance.object("Ingress", instance.stable(f"{service}-ingress"), stable=True, spec=spec)
    ingress["metadata"] |= {"annotations": annotations} if annotations else {}
    return ingress
