"""The ways by which clients reach a component, and which of them an update closes or may close."""

from collections.abc import Iterator
from ipaddress import ip_network

from ..render.gateway import ROUTE_KINDS
from ..render.instance import Instance
from ..render.objects import front_objects
from ..spec.cluster import Cluster
from ..spec.problems import Path
from ..spec.security import NetworkPolicy
from ..spec.serve import ServeConfig
from ..spec.tree import Json, dig

CLOSES_UNGUARDED = "a network policy shuts other pods out of the ports that Ray does not guard"
#: A way in, and the one that it is a part of.
Address = tuple[str, str | None]

#: Fields of a ServiceSpec. A new value moves the Service's address, or keeps some clients from it.
_ADDRESSING = (
    *("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "loadBalancerClass", "loadBalancerIP"),
    *("allocateLoadBalancerNodePorts", "externalTrafficPolicy", "internalTrafficPolicy"),
)
_FRONT_FIELDS = ("serve_service", "head_service", "ingress", "gateway", "dashboard_ingress")
_SERVE_FIELDS = ("route_prefix", "root_path", "port", "grpc_servicer_functions", "ssl_certfile", "ssl_ca_certs")
_SERVE_HOLDERS = ((), ("applications",), ("http_options",), ("grpc_options",))


def lost_addresses(old: Instance, new: Instance) -> list[str]:
    """A part is not named if the whole goes."""
    before = dict(_addresses(old))
    lost = before.keys() - dict(_addresses(new)).keys()
    return sorted(way for way in lost if before[way] not in lost)


def narrowed_access(old: Instance, new: Instance) -> Iterator[str]:
    """What keeps some clients out of a way in that stays."""
    before, after = old.cluster, new.cluster
    if not after.lacks_auth and (before.lacks_auth or before.auth_token != after.auth_token):
        yield f"clients of the dashboard and of Ray need {'a' if before.lacks_auth else 'the new'} token"
    if after.tls and before.tls != after.tls:
        yield f"clients of Ray need a certificate from {after.tls.ca_secret}"
    if after.policy:
        yield from _narrowed_by_policy(before, after, after.policy)
    if old.serve and new.serve:
        yield from _narrowed_in_serve(old.serve, new.serve)
    now = front_objects(new)
    for key, then in front_objects(old).items():
        if then["kind"] != "Secret" and dig(now, key, "metadata", "name") == then["metadata"]["name"]:
            yield from _narrowed_in_object(then, now[key])


def decides_access(path: Path) -> bool:
    """Whether a value at this path, if it is not known yet, may turn out to close a way in."""
    if path[0] in _FRONT_FIELDS:
        return "labels" not in path[:2]
    if path[0] == "serve":
        holds_any = path[1:] in _SERVE_HOLDERS or path[1:-1] == ("applications",)
        return holds_any or (path[-1] in _SERVE_FIELDS and not {"args", "user_config", "runtime_env"} & set(path))
    return bool({"allow_from", "auth_token", "tls"} & set(path[:3])) or path[-1] == "dashboard-host"


def _addresses(instance: Instance) -> Iterator[Address]:
    for each in front_objects(instance).values():
        if each["kind"] == "Service":
            yield from _through_service(each["metadata"]["name"], each["spec"])
        elif each["kind"] == "Ingress":
            yield from _through_ingress(each["spec"])
        elif each["kind"] in ROUTE_KINDS:
            yield from _through_route(each)
    if instance.cluster.head.has_dashboard and not instance.cluster.head.hides_dashboard:
        yield "the dashboard", None
    if instance.serve:
        yield from _through_serve(instance.serve)


def _through_service(name: str, spec: Json) -> Iterator[Address]:
    balancer, node_ports = f"the load balancer of {name}", f"the node ports of {name}"
    if spec.get("type") == "LoadBalancer":
        yield balancer, None
    if spec.get("type") in ("LoadBalancer", "NodePort"):
        yield node_ports, balancer
    for address in spec.get("externalIPs") or []:
        yield f"the address {address}", None
    for port in spec["ports"]:
        protocol = port.get("protocol", "TCP")
        yield f"{name}:{port['port']}" + ("" if protocol == "TCP" else f"/{protocol}"), None
        if "nodePort" in port:
            yield f"the node port {port['nodePort']}", node_ports


def _through_ingress(spec: Json) -> Iterator[Address]:
    [rule] = spec["rules"]
    [path] = rule["http"]["paths"]
    address = f"{rule.get('host', '*')}{path['path']}"
    ingress = f"the Ingress at {address}"
    yield ingress, None
    yield f"the {spec.get('ingressClassName', 'default')} controller's Ingress at {address}", ingress
    if path["pathType"] != "Exact":
        yield f"the paths that match {address} as {path['pathType']}", ingress
    if "tls" in spec:
        yield f"HTTPS at {address}", ingress


def _through_route(route: Json) -> Iterator[Address]:
    spec, [parent] = route["spec"], route["spec"]["parentRefs"]
    path = dig(spec, "rules", 0, "matches", 0, "path", default={})
    gateway = f"{parent.get('namespace', route['metadata']['namespace'])}/{parent['name']}"
    address = f"{dig(spec, 'hostnames', 0, default='*')}{path.get('value', '')}"
    way = f"the {route['kind']} at {address} on Gateway {gateway}"
    yield way, None
    yield f"{way} through {parent.get('sectionName', 'every listener')}", way
    if path and path["type"] != "Exact":
        yield f"the paths that match {address} as {path['type']}", way


def _through_serve(serve: ServeConfig) -> Iterator[Address]:
    scheme, root = f"{serve.scheme.upper()} to Serve", dig(serve.data, "http_options", "root_path", default="")
    yield scheme, None
    for route in serve.routes:
        yield f"the route {root}{route}", scheme
    for function in dig(serve.data, "grpc_options", "grpc_servicer_functions", default=[]):
        yield f"the gRPC service {function}", None


def _narrowed_by_policy(before: Cluster, after: Cluster, policy: NetworkPolicy) -> Iterator[str]:
    earlier = before.policy
    if policy.closes == "internal" and not (earlier and earlier.closes == "internal"):
        yield "the network policy shuts out every client of Ray's own ports that it does not list"
    elif not earlier or (earlier.closes == "unguarded" and before.guards_head and not after.guards_head):
        yield CLOSES_UNGUARDED
    elif any(peer not in policy.allow_from for peer in earlier.allow_from):
        yield "the network policy may shut out a peer that it let in"


def _narrowed_in_serve(old: ServeConfig, new: ServeConfig) -> Iterator[str]:
    for route, application in sorted(new.routes.items()):
        if (before := old.routes.get(route, application)) != application and before in new.applications:
            yield f"the route {route} leads to {application} in place of {before}"
        shorter = [each for each in old.routes if route.startswith(f"{each.rstrip('/')}/")]
        if route not in old.routes and shorter and (before := old.routes[max(shorter, key=len)]) != application:
            yield f"requests under {route} go to {application} in place of {before}"
    for protocol in ("http_options", "grpc_options"):
        then, now = (dig(each.data, protocol, "request_timeout_s") for each in (old, new))
        if isinstance(now, int | float) and now > 0 and not (isinstance(then, int | float) and 0 < then <= now):
            yield f"requests that take over {now:g} seconds are cut"
    authority = dig(new.data, "http_options", "ssl_ca_certs")
    if authority and authority != dig(old.data, "http_options", "ssl_ca_certs"):
        yield f"clients of Serve may need a certificate from {authority}"


def _narrowed_in_object(old: Json, new: Json) -> Iterator[str]:
    name, before, after = old["metadata"]["name"], old["spec"], new["spec"]
    # Their controllers take the address, the certificate and the allowed clients from annotations.
    is_controlled = old["kind"] != "Service" or before.get("type") == after.get("type") == "LoadBalancer"
    if is_controlled and old["metadata"].get("annotations") != new["metadata"].get("annotations"):
        yield f"the annotations of {name} change, which may move its address or keep clients out"
    then, now = (dig(each, "rules", 0, "timeouts", "request") for each in (before, after))
    if now not in (then, "0s") and not (now and then and 0 < int(then[:-1]) <= int(now[:-1])):
        yield f"the Gateway cuts requests that take over {now or 'its default time'}"
    if old["kind"] != "Service":
        return
    for field in (each for each in _ADDRESSING if before.get(each) != after.get(each)):
        yield f"{field} of {name} changes, which may move its address or keep clients out"
    if not _all_within(before.get("loadBalancerSourceRanges"), after.get("loadBalancerSourceRanges")):
        yield f"the load balancer of {name} lets in fewer addresses"
    targets = {each["port"]: each.get("targetPort", each["port"]) for each in after["ports"]}
    for port in before["ports"]:
        if (target := targets.get(port["port"])) not in (None, port.get("targetPort", port["port"])):
            yield f"{name}:{port['port']} leads to another port, {target}"


def _all_within(old: list[str] | None, new: list[str] | None) -> bool:
    """No ranges means every address."""
    if not new or old == new:
        return True
    try:
        before, after = ([ip_network(each.strip(), strict=False) for each in it] for it in (old or ["0.0.0.0/0"], new))
    except (AttributeError, ValueError):
        return False
    return all(any(each[0] in wider and each[-1] in wider for wider in after) for each in before)
