"""The Services and Ingresses, and the addresses that they give."""

from ..spec.endpoints import Ingress, ServiceOptions
from ..spec.owned import CLUSTER_LABEL, NODE_TYPE_LABEL
from ..spec.ports import head_ports, is_serve_port
from ..spec.tree import Json
from .instance import Instance, rendered_once
from .labels import PREVIEW_LABEL
from .merge import merge
from .versions import Feature

HEALTH_PATH = "/-/healthz"
_ALB = "alb.ingress.kubernetes.io/"
_PLAIN = ServiceOptions()
# An unready head becomes ready only after others have reached it.
_UNREADY_TOO = {"publishNotReadyAddresses": True}


def cluster_services(instance: Instance, head_labels: dict[str, str], **more_ports: int) -> dict[str, Json]:
    """Renders the Services by which the pods of one cluster find each other.

    The head has a virtual address: a headless name is cached as missing while the head starts, and goes stale
    when the head is replaced.
    """
    spec = _leading_to_head(instance, head_labels, _head_ports(instance) | more_ports)
    head = _service(instance.object("Service", instance.own("head-svc")), spec, instance.spec.workers_head_service)
    found = {"head-svc": _labelled_as_head(instance, head)}
    if any(group.hosts > 1 for group in instance.cluster.workers.values()):
        workers = {CLUSTER_LABEL: instance.name, NODE_TYPE_LABEL: "worker"}
        spec = {"clusterIP": "None", "selector": workers, **_UNREADY_TOO}
        found["headless"] = instance.object("Service", instance.own("headless"), spec=spec)
    return found


@rendered_once
def client_services(instance: Instance) -> dict[str, Json]:
    """Renders the Services by which clients reach the component, under names that outlive generations."""
    head = _leading_to_head(instance, {}, _head_ports(instance))
    found = _usual_and_named(instance, "head", head, instance.spec.head_service)
    found = {key: _labelled_as_head(instance, service) for key, service in found.items()}
    if instance.spec.serve_service:
        pods = instance.serve_selector
        ports = {name: port for name, port in _head_ports(instance).items() if is_serve_port(name)}
        found |= _usual_and_named(instance, "serve", _leading_to(instance, pods, ports), instance.spec.serve_service)
    if instance.spec.dashboard_agent_service:
        ports = {"dashboard-agent": instance.cluster.head.port("dashboard-agent-listen-port")}
        found |= _usual_and_named(instance, "dashboard", _leading_to(instance, {}, ports), _PLAIN)
    return found


def preview_service(instance: Instance) -> Json:
    """It takes none of the Serve Service's settings, so it is never exposed outside the cluster."""
    ports = {name: port for name, port in _head_ports(instance).items() if is_serve_port(name)}
    spec = {"type": "ClusterIP", **_leading_to(instance, instance.serve_selector, ports)}
    service = instance.object("Service", instance.stable("preview-svc"), stable=True, spec=spec)
    service["metadata"]["labels"][PREVIEW_LABEL] = "true"
    return service


def preview_url(instance: Instance) -> str:
    """Nothing is held while the latest generation is an older release's, which has no preview Service."""
    if not instance.serve or not instance.has(Feature.HOLDS):
        return addresses(instance)["url"]
    return f"{instance.serve.scheme}://{instance.host(instance.stable('preview-svc'))}:{instance.serve.http_port}"


def client_port(instance: Instance, role: str, port: str) -> tuple[str, Json]:
    """The Service that clients use and its entry for one of the head's ports, either of which the user may rename."""
    services = client_services(instance)
    target = _head_ports(instance).get(port) or instance.cluster.head.port("dashboard-port")
    for service in filter(None, (services.get(f"{role}-named-svc"), services[f"{role}-svc"])):
        for entry in service["spec"]["ports"]:
            if entry["name"] == port or entry.get("targetPort", entry.get("port")) in (target, port):
                return service["metadata"]["name"], entry
    return services[f"{role}-svc"]["metadata"]["name"], {"name": port, "port": target}


def client_ports(instance: Instance) -> dict[str, int]:
    """The number by which clients reach each of the head's ports."""
    serves = bool(instance.spec.serve_service)
    roles = {name: "serve" if serves and is_serve_port(name) else "head" for name in sorted(_head_ports(instance))}
    return {name: client_port(instance, role, name)[1]["port"] for name, role in roles.items()}


def addresses(instance: Instance) -> dict[str, str]:
    def address(role: str, port: str) -> str:
        name, entry = client_port(instance, role, port)
        return f"{instance.host(name)}:{entry['port']}"

    found = {
        "head_service_name": client_port(instance, "head", "gcs-server")[0],
        "gcs_address": address("head", "gcs-server"),
        "client_address": f"ray://{address('head', 'client')}",
        "dashboard_url": f"http://{address('head', 'dashboard')}",
    }
    if serve := instance.serve:
        found["serve_service_name"] = client_port(instance, "serve", "serve")[0]
        found["url"] = f"{serve.scheme}://{address('serve', 'serve')}"
    return found


def _head_ports(instance: Instance) -> dict[str, int]:
    return head_ports(instance.cluster.head, instance.serve)


def _leading_to(instance: Instance, pods: dict[str, str], ports: dict[str, int]) -> Json:
    listed = [{"name": name, "port": port, "targetPort": port} for name, port in sorted(ports.items())]
    for entry in listed:
        if entry["name"] == "serve-grpc" and instance.has(Feature.INFORMS_BALANCERS):
            entry["appProtocol"] = "kubernetes.io/h2c"  # Otherwise a gateway may speak HTTP/1.1 to it.
    return {"selector": {CLUSTER_LABEL: instance.name, **pods}, "ports": listed}


def _leading_to_head(instance: Instance, labels: dict[str, str], ports: dict[str, int]) -> Json:
    spec = _leading_to(instance, {NODE_TYPE_LABEL: "head", **labels}, ports)
    if instance.has(Feature.PASSES_MESHES):
        # Otherwise a mesh guesses the protocol, and its HTTP rules cut Ray's long calls.
        spec["ports"] = [{**each, "appProtocol": "tcp"} for each in spec["ports"]]
    return {**spec, **_UNREADY_TOO}


def _labelled_as_head(instance: Instance, service: Json) -> Json:
    """ServiceMonitors that were written for KubeRay find the head by this label."""
    if instance.has(Feature.LABELLED_HEAD_SERVICE):
        service["metadata"]["labels"][NODE_TYPE_LABEL] = "head"
    return service


def _usual_and_named(instance: Instance, role: str, spec: Json, options: ServiceOptions) -> dict[str, Json]:
    """Running pods know the usual name, so it stays whatever other name the user picks or changes."""
    usual = instance.object("Service", instance.stable(f"{role}-svc"), stable=True)
    if not options.name:
        return {f"{role}-svc": _service(usual, spec, options)}
    chosen = {**spec, "ports": [each for each in spec["ports"] if not options.ports or each["name"] in options.ports]}
    named = instance.object("Service", options.name, stable=True)
    return {f"{role}-svc": _service(usual, spec, _PLAIN), f"{role}-named-svc": _service(named, chosen, options)}


def _service(base: Json, spec: Json, options: ServiceOptions) -> Json:
    metadata = {**base["metadata"], "labels": base["metadata"]["labels"] | options.labels}
    metadata |= {"annotations": dict(options.annotations)} if options.annotations else {}
    given = {key: value for key, value in options.spec.items() if key != "ports"}
    ports = _merged_ports(spec["ports"], options.spec.get("ports"))
    return {**base, "metadata": metadata, "spec": merge({"type": options.type, **spec, "ports": ports}, given)}


def _merged_ports(generated: list[Json], given: object) -> list[Json]:
    """By name. One that the user has only renamed is not listed twice."""
    ours = {each["name"]: each for each in generated}
    listed = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
    protocols = {each["port"]: {"appProtocol": each["appProtocol"]} for each in generated if "appProtocol" in each}
    theirs = [
        ours.pop(each["name"], protocols.get(each.get("port"), {}))
        | {key: value for key, value in each.items() if value is not None}
        for each in listed
    ]
    taken = {each.get("port") for each in theirs}
    return sorted(
        [*theirs, *(each for each in ours.values() if each["port"] not in taken)], key=lambda each: each["name"]
    )


def ingresses(instance: Instance) -> dict[str, Json]:
    found = {}
    if instance.spec.dashboard_ingress:
        found["head-ingress"] = _ingress(instance, "head", "dashboard", instance.spec.dashboard_ingress)
    if instance.serve_ingress:
        found["serve-ingress"] = _ingress(instance, "serve", "serve", instance.serve_ingress)
    return found


def _ingress(instance: Instance, service: str, port: str, options: Ingress) -> Json:
    annotations = dict(options.annotations)
    # The API server refuses the old annotation beside the field.
    class_name = annotations.pop("kubernetes.io/ingress.class", options.class_name)
    is_alb = class_name == "alb" or any(key.startswith(_ALB) for key in annotations)
    if service == "serve" and is_alb and instance.has(Feature.INFORMS_BALANCERS):
        annotations.setdefault(f"{_ALB}healthcheck-path", HEALTH_PATH)  # Serve answers its default, "/", with 404.
    name, entry = client_port(instance, service, port)
    backend = {"service": {"name": name, "port": {"name": entry["name"]}}}
    rule: Json = {"http": {"paths": [{"path": options.path, "pathType": options.path_type, "backend": backend}]}}
    spec: Json = {"rules": [rule | ({"host": options.host} if options.host else {})]}
    if class_name:
        spec["ingressClassName"] = class_name
    if options.tls_secret:
        spec["tls"] = [{"secretName": options.tls_secret, **({"hosts": [options.host]} if options.host else {})}]
    ingress = instance.object("Ingress", instance.stable(f"{service}-ingress"), stable=True, spec=spec)
    ingress["metadata"] |= {"annotations": annotations} if annotations else {}
    return ingress
