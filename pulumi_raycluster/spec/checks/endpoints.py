"""Rules on Services, Ingresses and routes."""

import re
from collections.abc import Iterator
from typing import Any

from ..endpoints import Gateway, Ingress, ServiceOptions
from ..kinds.base import Component
from ..placeholders import UNKNOWN
from ..ports import AGENT_PORT, CONTROL_PORTS, head_ports, is_serve_port
from ..problems import ANY, Path, Problem, misspelt_keys, required, shown
from ..serve import ServeConfig
from ..tree import dig
from .group import check_labels

_SPEC_KEYS = """allocateLoadBalancerNodePorts clusterIP clusterIPs externalIPs externalTrafficPolicy healthCheckNodePort
    internalTrafficPolicy ipFamilies ipFamilyPolicy loadBalancerClass loadBalancerIP loadBalancerSourceRanges ports
    publishNotReadyAddresses sessionAffinity sessionAffinityConfig trafficDistribution"""
_PORT_KEYS = "appProtocol name nodePort port protocol targetPort"
_PORT_SETTINGS = (("head",), ("cluster", "head"), ("serve",))
#: Annotations with which a controller changes a request's path, or answers the request itself.
_REWRITING = re.compile(
    r"rewrite|middlewares|snippet|strip|replace|transforms|plugins|path-prefix|redirect$|/actions\."
)
_PATTERN = re.compile(r"[()*|^$]")
_PROXY_PATHS = ("/-/healthz", "/-/routes")
_ELSEWHERE = {"selector": "is set by the package; remove it", "type": "belongs beside `spec`, not in it"}


def check_endpoints(spec: Component) -> Iterator[Problem]:
    yield from _check_service(spec, spec.head_service, "head")
    yield from _check_workers_port(spec)
    if spec.serve_service:
        yield from _check_service(spec, spec.serve_service, "serve")
        yield from _check_only_serve(spec, _listed_ports(spec.serve_service), ("serve_service", "spec", "ports"))
        if spec.serve_service.name == spec.head_service.name and spec.head_service.name not in (None, UNKNOWN):
            yield Problem(("serve_service", "name"), "is also the name of `head_service`; choose another")
    if spec.dashboard_ingress:
        yield from _check_dashboard_ingress(spec.dashboard_ingress)


def _check_service(spec: Component, options: ServiceOptions, role: str) -> Iterator[Problem]:
    path = (f"{role}_service",)
    yield from check_labels(options.labels, (*path, "labels"))
    is_usual = re.fullmatch(rf"{re.escape(spec.name)}(-\d+)?-((head|serve|dashboard)-svc|headless)", options.name or "")
    if is_usual or (spec.serve_config and options.name == f"{spec.name}-preview-svc"):
        yield Problem((*path, "name"), f"{options.name!r} is a name that the package gives itself; leave it out")
    for key in sorted(options.spec.keys() & _ELSEWHERE):
        yield Problem((*path, "spec", key), _ELSEWHERE[key])
    yield from misspelt_keys(options.spec, [*_SPEC_KEYS.split(), *_ELSEWHERE], (*path, "spec"), "Kubernetes")
    for key in ("clusterIPs", "externalIPs", "ipFamilies", "loadBalancerSourceRanges"):
        if (given := options.spec.get(key)) not in (None, UNKNOWN) and not isinstance(given, list):
            yield Problem((*path, "spec", key), f"{shown(given)} is not a list")
    ports, generated = options.spec.get("ports"), options.ports or _generated_ports(spec, role)
    yield from _check_ports(ports, (*path, "spec", "ports"), generated)
    yield from _check_selection(spec, options, role)


def _check_workers_port(spec: Component) -> Iterator[Problem]:
    gcs, reads = spec.cluster.head.port("port"), ((*spec.cluster_path, "head", "ray_start_params", "port"),)
    message = f"the workers reach the head at {gcs} through this Service; to change it, give the Service a `name`"
    for index, port in enumerate(_listed_ports(spec.workers_head_service)):
        if dig(port, "name") == "gcs-server" and dig(port, "port", default=gcs) not in (gcs, UNKNOWN):
            yield Problem(("head_service", "spec", "ports", index, "port"), message, reads=reads)


def _listed_ports(options: ServiceOptions) -> list[Any]:
    ports = options.spec.get("ports")
    return ports if isinstance(ports, list) else []


def _check_selection(spec: Component, options: ServiceOptions, role: str) -> Iterator[Problem]:
    path, generated = (f"{role}_service", "ports"), _generated_ports(spec, role)
    if options.ports and not options.name:
        yield Problem(path, "needs a `name`, as the usual Service keeps all its ports")
    for index, name in enumerate(options.ports or ()):
        if name not in (*generated, UNKNOWN):
            yield Problem((*path, index), f"{shown(name)} is none of {', '.join(generated)}", reads=_PORT_SETTINGS)
    if role != "head" or options.type == "ClusterIP":
        return
    if spec.cluster.lacks_auth and not spec.cluster.policy and set(options.ports or generated) & CONTROL_PORTS:
        message = f"{options.type!r} lets whoever reaches it run code, as Ray asks for no token"
        yield Problem(("head_service", "type"), message, warning=True)
    if not options.ports:
        message = f"{options.type!r} opens all of {', '.join(generated)}; to open fewer, set `name` and `ports`"
        yield Problem(("head_service", "type"), message, warning=True, reads=(path,))


def _check_only_serve(spec: Component, ports: list[Any], path: Path) -> Iterator[Problem]:
    head, serve = spec.cluster.head, spec.serve_config
    internal = {name: port for name, port in head_ports(head, serve).items() if name in {*CONTROL_PORTS, "metrics"}}
    internal |= {"agent": AGENT_PORT, "dashboard agent": head.port("dashboard-agent-listen-port")}
    for index, port in enumerate(ports):
        own = dig(port, "name") in _generated_ports(spec, "serve")
        target = dig(port, "targetPort", default=None if own else dig(port, "port"))
        for name in (name for name, number in internal.items() if target in (name, number)):
            yield Problem((*path, index), f"leads to Ray's {name} port; the Serve Service opens Serve alone")


def _generated_ports(spec: Component, role: str) -> list[str]:
    return [name for name in head_ports(spec.cluster.head, spec.serve_config) if role == "head" or is_serve_port(name)]


def _check_ports(ports: Any, path: Path, generated: list[str]) -> Iterator[Problem]:
    if ports is None or ports == UNKNOWN:
        return
    if not isinstance(ports, list):
        yield Problem(path, f"{shown(ports)} is not a list")
        return
    for index, port in enumerate(ports):
        if isinstance(port, dict):
            yield from misspelt_keys(port, _PORT_KEYS.split(), (*path, index), "Kubernetes")
            if not isinstance(port.get("name"), str):
                yield required((*path, index, "name"))
            elif port.get("port") is None and port["name"] not in (*generated, UNKNOWN):
                message = f"is required, as {port['name']!r} is none of {', '.join(generated)}"
                yield Problem((*path, index, "port"), message, reads=(*_PORT_SETTINGS, (path[0], "ports", ANY)))
            for key in sorted(port.keys() & {"nodePort", "port", "targetPort"}):
                named = key == "targetPort" and isinstance(port[key], str)
                if port[key] not in (None, UNKNOWN) and type(port[key]) is not int and not named:
                    yield Problem((*path, index, key), f"{shown(port[key])} is not a whole number")
        elif port != UNKNOWN:
            yield Problem((*path, index), f"{shown(port)} is not a dict")


def _check_dashboard_ingress(ingress: Ingress) -> Iterator[Problem]:
    yield from _check_ingress(ingress, ("dashboard_ingress",))
    rewritten = any("rewrite" in key or "middlewares" in key for key in ingress.annotations)
    if ingress.path not in ("/", UNKNOWN) and not rewritten:
        message = (
            f"the dashboard answers at '/', so the controller must strip {ingress.path!r}: set the annotation "
            "nginx.ingress.kubernetes.io/rewrite-target, or a Traefik StripPrefix middleware, or use a host instead"
        )
        reads = (("dashboard_ingress", "annotations"),)
        yield Problem(("dashboard_ingress", "path"), message, warning=True, reads=reads)


def check_serve_ingress(ingress: Ingress, serve: ServeConfig) -> Iterator[Problem]:
    yield from _check_ingress(ingress, ("ingress",))
    is_pattern = ingress.path_type == "ImplementationSpecific" or any("regex" in key for key in ingress.annotations)
    if is_pattern or not _PATTERN.search(ingress.path):
        yield from _check_reach("ingress", ingress, serve, is_pattern=is_pattern)


def _check_reach(field: str, route: Gateway | Ingress, serve: ServeConfig, *, is_pattern: bool) -> Iterator[Problem]:
    """The path is passed on as it is, so Serve answers 404 unless an application's prefix matches it."""
    path, prefixes = route.path, sorted(serve.routes)
    if path == UNKNOWN or any(map(_REWRITING.search, route.annotations)):
        return
    answered = [*prefixes, *_PROXY_PATHS]
    if is_pattern:
        # Only the text before its first special character is certain.
        start = "/" if "|" in path else re.split(r".[?*{]|[.+^$(\[\\]", path)[0]
        reached = _starts_any(start, answered) or any(_is_under(start, prefix) for prefix in answered)
    else:
        below = route.path_type != "Exact"
        reached = any(_is_under(path, prefix) or (below and _is_under(prefix, path)) for prefix in answered)
    if reached:
        return
    # Whether requests must carry `root_path` depends on the image's uvicorn, and Traefik matches part of a segment.
    root = dig(serve.data, "http_options", "root_path")
    rooted = isinstance(root, str) and root and (_is_under(path, root) or _is_under(root, path))
    partial = isinstance(route, Ingress) and route.path_type == "Prefix" and _starts_any(path, prefixes)
    unsure = bool(is_pattern or rooted or partial)
    served = f"the applications are at {', '.join(map(repr, prefixes))}" if prefixes else "no application has a route"
    message = f"{path!r} is passed on as it is, and {served}, so requests {'may' if unsure else 'would'} get 404"
    reads = (
        ("serve", "applications", ANY, "route_prefix"),
        ("serve", "http_options", "root_path"),
        (field, "path_type"),
        (field, "annotations"),
    )
    yield Problem((field, "path"), f"{message}; change it, or a `route_prefix`", warning=unsure, reads=reads)


def _starts_any(start: str, prefixes: list[str]) -> bool:
    return any(prefix.startswith(start) for prefix in prefixes)


def _is_under(path: str, prefix: str) -> bool:
    return f"{path}/".startswith(f"{prefix.rstrip('/')}/")


def _check_ingress(ingress: Ingress, path: Path) -> Iterator[Problem]:
    if ingress.path_type != "ImplementationSpecific" and _PATTERN.search(ingress.path):
        message = f"{ingress.path!r} is a pattern, which needs path_type 'ImplementationSpecific'"
        yield Problem((*path, "path"), message, reads=((*path, "path_type"),))
    if ingress.class_name and "kubernetes.io/ingress.class" in ingress.annotations:
        yield Problem((*path, "class_name"), "is also set by the annotation kubernetes.io/ingress.class; keep one")


def check_gateway(gateway: Gateway, serve: ServeConfig) -> Iterator[Problem]:
    path, servicers = ("gateway",), (("serve", "grpc_options", "grpc_servicer_functions"),)
    if gateway.path_type != "RegularExpression" and _PATTERN.search(gateway.path):
        message = f"{gateway.path!r} is a pattern, which needs path_type 'RegularExpression'"
        yield Problem((*path, "path"), message, reads=((*path, "path_type"),))
    else:
        yield from _check_reach("gateway", gateway, serve, is_pattern=gateway.path_type == "RegularExpression")
    if gateway.grpc and not serve.grpc_port:
        message = "True has nothing to lead to; list `grpc_options.grpc_servicer_functions` in the Serve config"
        yield Problem((*path, "grpc"), message, reads=servicers)
    elif not gateway.has_grpc_route(serve.grpc_port):
        for field in (each for each in ("grpc_host", "grpc_listener") if getattr(gateway, each)):
            yield Problem((*path, field), "has no effect, as there is no GRPCRoute; remove it", reads=servicers)
    elif gateway.path != "/" and not (gateway.host or gateway.grpc_host or gateway.grpc_listener):
        message = f"{gateway.path!r} limits only HTTP, so the GRPCRoute would take all of the Gateway's gRPC"
        yield Problem((*path, "path"), f"{message}; set `grpc_host`, or set `grpc` to False", reads=(*servicers, path))
    if serve.scheme == "https":
        yield Problem(path, "needs a BackendTLSPolicy of your own, as Serve speaks HTTPS", warning=True)
