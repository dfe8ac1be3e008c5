"""Limits a cluster's internal ports to its own pods."""

from ..spec.owned import CLUSTER_LABEL
from ..spec.ports import head_ports, is_serve_port
from ..spec.security import NetworkPolicy
from ..spec.tree import Json
from .instance import Instance


def network_policy(instance: Instance, options: NetworkPolicy) -> Json:
    """It limits only what comes in. The node's own probes always pass."""
    own = {"matchLabels": {CLUSTER_LABEL: instance.name}}
    rules: list[Json] = [{"from": [{"podSelector": own}, *options.allow_from]}]
    if instance.spec.serve_service:
        ports = head_ports(instance.cluster.head, instance.serve)
        rules.append({"ports": _ports({port for name, port in ports.items() if is_serve_port(name)})})
    if options.metrics_from:
        metrics = {group.port("metrics-export-port") for _, group in instance.cluster.groups()}
        rules.append({"from": options.metrics_from, "ports": _ports(metrics)})
    spec = {"podSelector": own, "policyTypes": ["Ingress"], "ingress": rules}
    return instance.object("NetworkPolicy", instance.name, spec=spec)


def _ports(numbers: set[int]) -> list[Json]:
    return [{"protocol": "TCP", "port": number} for number in sorted(numbers)]
