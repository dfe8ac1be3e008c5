"""The operator's NetworkPolicies, as ordinary objects. `network_policy` opens the Serve port and limits no egress."""

from ...spec.owned import CLUSTER_LABEL, GROUP_LABEL, NODE_TYPE_LABEL, object_name_part
from ...spec.scheduling import EXTRA
from ...spec.tree import Json
from ..objects import Object
from ..source import Node
from .template import ray_container

_MAX_LABEL = 63
_DENIED = {"DenyAll": ("Ingress", "Egress"), "DenyAllIngress": ("Ingress",), "DenyAllEgress": ("Egress",)}


def default_policy(cluster: Node, *, alone: bool) -> Node:
    """A manifest that says nothing of who may run code gets no token, so its ports are closed to other pods."""
    options, head = cluster["authOptions"], cluster["headGroupSpec"]
    if cluster["networkPolicy"].given:
        return options.becomes(False if options["mode"].value == "token" else None)
    has_mode = options["mode"].value or ray_container(head)["env"].named("RAY_AUTH_MODE").given
    types = {head["serviceType"].value, head["headService"]["spec"]["type"].value}
    if has_mode or head["enableIngress"].value or types & {"LoadBalancer", "NodePort"}:
        return options.becomes(None)
    if alone:
        options.notice(
            "has no mode, so other pods are shut out of Ray's ports; set it to 'token', or to 'disabled' to let anyone "
            "run code",
            settled_by=("network_policy",),
        )
    return options.becomes({"closes": "unguarded"})


def network_policies(cluster: Node, name: str, label: str) -> list[Object]:
    """`label` is the one that all pods of the component share. The policies outlive a service's generations."""
    options = cluster["networkPolicy"]
    if not options.given:
        return []
    denied = _DENIED[options["mode"].text or "DenyAll"]
    # An autoscaler needed the API server under the operator too, so the rules already allow for it.
    watches_idleness = cluster["idleTerminationOptions"].given and not cluster["enableInTreeAutoscaling"].value
    if (label != CLUSTER_LABEL or watches_idleness) and "Egress" in denied:
        options.notice(
            "the head also runs a sidecar of this package, so its egressRules must let it reach the API server"
        )
    own = {label: name}

    def policy(suffix: str, node_type: str, rules: Node, groups: Json | None = None) -> Object:
        pods = {
            "matchLabels": {**own, NODE_TYPE_LABEL: node_type},
            **({"matchExpressions": [groups]} if groups else {}),
        }
        spec: Json = {"podSelector": pods, "policyTypes": list(denied)}
        for direction, peers in (("Ingress", "from"), ("Egress", "to")):
            given = rules[f"{direction.lower()}Rules"]
            if direction in denied:
                spec[direction.lower()] = [{peers: [{"podSelector": {"matchLabels": {**own}}}]}, *(given.plain or [])]
            else:
                given.drop(f"the mode denies no {direction.lower()}; remove it, or change the mode")
        kind = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"}
        return Object({**kind, "metadata": {"name": f"{name}-{suffix}"}, "spec": spec})

    special = _groups_with_own_rules(cluster)
    rest = _groups(cluster, "NotIn", *special) if special else None
    return [
        policy("head", "head", options["head"]),
        policy("workers", "worker", options["worker"], rest),
        *(
            policy(f"workers-{object_name_part(group)}", "worker", rules, _groups(cluster, "In", group))
            for group, rules in special.items()
        ),
    ]


def _groups_with_own_rules(cluster: Node) -> dict[str, Node]:
    names, found = [each["groupName"].text for each in cluster["workerGroupSpecs"]], {}
    for entry in cluster["networkPolicy"]["workerGroups"]:
        if (group := entry["groupName"]).text in found:
            group.error("has an earlier entry; merge them")
        elif group.text in names:
            found[group.text] = entry
        elif group.given:
            group.error(f"is no worker group; there is {', '.join(names) or 'none'}")
    return found


def _groups(cluster: Node, operator: str, *names: str) -> Json:
    """Under a queue, a group's autoscaled workers have a name of their own."""
    real = [each["groupName"].text for each in cluster["workerGroupSpecs"]]
    extra = [each for name in names if (each := name + EXTRA) not in real and len(each) <= _MAX_LABEL]
    return {"key": GROUP_LABEL, "operator": operator, "values": [*names, *extra]}
