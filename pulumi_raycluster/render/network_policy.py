"""Limits a cluster's ports to its own pods: all but Serve's, or those on which Ray would run a stranger's code."""

from collections.abc import Iterable

from ..agent.job_protocol import JOB_LABEL
from ..spec.owned import CLUSTER_LABEL, GROUP_LABEL, RUNNER_CONTAINER
from ..spec.ports import METRICS_PORT, head_ports
from ..spec.security import NetworkPolicy
from ..spec.start_params import whole_number
from ..spec.tree import Json, dig
from .instance import Instance
from .services import client_services
from .versions import Feature

Port = tuple[str, int | str]
_HEAD_FLAGS = ("port", "ray-client-server-port", "dashboard-port")
#: The runners of the jobs in the namespace, which may be `on` this cluster.
_RUNNERS = {
    "matchLabels": {GROUP_LABEL: RUNNER_CONTAINER},
    "matchExpressions": [{"key": JOB_LABEL, "operator": "Exists"}],
}


def network_policy(instance: Instance, *own_peers: Json) -> dict[str, Json]:
    """Renders the policy in force, if any. It limits only what comes in, and the node's own probes always pass."""
    if not (options := instance.cluster.policy):
        return {}
    own = {"matchLabels": {CLUSTER_LABEL: instance.name}}
    rules: list[Json] = [{"from": [{"podSelector": own}, *options.allow_from, *own_peers]}]
    open_ports = _serve_ports(instance)
    if options.closes == "unguarded":
        open_ports |= _harmless_ports(instance, options)
        dashboard = {("TCP", instance.cluster.head.port("dashboard-port"))}
        rules.append({"from": [{"podSelector": _RUNNERS}], "ports": _listed(dashboard)})
    if open_ports:
        rules.append({"ports": _listed(open_ports)})
    if options.metrics_from:
        rules.append({"from": options.metrics_from, "ports": _listed(_metrics_ports(instance))})
    spec = {"podSelector": own, "policyTypes": ["Ingress"], "ingress": rules}
    return {"network-policy": instance.object("NetworkPolicy", instance.name, spec=spec)}


def _serve_ports(instance: Instance) -> set[Port]:
    services = [service for key, service in client_services(instance).items() if key.startswith("serve-")]
    listed = [port for service in services for port in service["spec"]["ports"]]
    return {(port.get("protocol", "TCP"), port.get("targetPort", port.get("port"))) for port in listed}


def _metrics_ports(instance: Instance) -> set[Port]:
    agents = [METRICS_PORT] if instance.service and instance.has(Feature.REPORTS_TO_OPERATORS) else []
    return {
        ("TCP", port) for port in (*agents, *(it.port("metrics-export-port") for _, it in instance.cluster.groups()))
    }


def _harmless_ports(instance: Instance, options: NetworkPolicy) -> set[Port]:
    """Those that the pods declare for themselves, the metrics, and the head's where its token guards them."""
    cluster, head, ingress = instance.cluster, instance.cluster.head, instance.spec.dashboard_ingress
    declared: set[Port] = {("TCP", port) for port in head_ports(head, instance.serve).values()}
    rays: set[int | None] = {head.port(flag) for flag in _HEAD_FLAGS}
    for _, group in cluster.groups():
        rays.update(group.port(flag) for flag in ("dashboard-agent-listen-port", "metrics-export-port"))
        rays.update(whole_number(value) for flag, value in group.ray_start_params.items() if flag.endswith("-port"))
        for container in dig(group.pod_template, "spec", "containers", default=[]):
            ports = dig(container, "ports", default=[])
            declared.update((port.get("protocol", "TCP"), port["containerPort"]) for port in ports)
    harmless = {(protocol, port) for protocol, port in declared if port not in rays}
    if not options.metrics_from:
        harmless |= _metrics_ports(instance)
    if cluster.guards_head:
        harmless.update(("TCP", head.port(flag)) for flag in _HEAD_FLAGS)
    elif ingress and ingress.allow_unauthenticated:
        harmless.add(("TCP", head.port("dashboard-port")))
    return harmless


def _listed(ports: Iterable[Port]) -> list[Json]:
    return [{"protocol": protocol, "port": port} for protocol, port in sorted(ports, key=str)]
