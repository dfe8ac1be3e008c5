"""Rules on authentication, network policies and Pod Security."""

import re
from collections.abc import Iterator
from typing import Any

from ..cluster import Cluster
from ..groups import Group
from ..kinds.base import Component
from ..placeholders import UNKNOWN, is_placeholder
from ..ports import CONTROL_PORTS
from ..problems import Path, Problem, shown
from ..security import FIRST_WITH_AUTH
from ..tree import dig, leaves
from .group import in_ray_container

_PEER_KEYS = {
    "peer": ("ipBlock", "namespaceSelector", "podSelector"),
    "ipBlock": ("cidr", "except"),
    **dict.fromkeys(("namespaceSelector", "podSelector"), ("matchExpressions", "matchLabels")),
}
_SAFE_SYSCTLS = """ip_local_port_range ip_local_reserved_ports ip_unprivileged_port_start ping_group_range
    tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time tcp_rmem tcp_syncookies tcp_wmem"""
_SAFE_VOLUMES = "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret"
#: What the restricted level takes at each place in a pod's spec.
_RESTRICTED: dict[str, tuple[object, ...]] = {
    r"host(IPC|Network|PID)": (False,),
    r".*\.ports\.\d+\.hostPort": (0,),
    r"(.*\.)?securityContext\.(allowPrivilegeEscalation|privileged)": (False,),
    r"(.*\.)?securityContext\.runAsNonRoot": (True,),
    r"(.*\.)?securityContext\.procMount": ("Default",),
    r"(.*\.)?securityContext\.(seccomp|appArmor)Profile\.type": ("RuntimeDefault", "Localhost"),
    r"(.*\.)?securityContext\.capabilities\.add\.\d+": ("NET_BIND_SERVICE",),
    r"(.*\.)?seLinuxOptions\.type": ("", "container_t", "container_init_t", "container_kvm_t", "container_engine_t"),
    r"(.*\.)?seLinuxOptions\.(role|user)": ("",),
    r"securityContext\.sysctls\.\d+\.name": (
        "kernel.shm_rmid_forced",
        *(f"net.ipv4.{name}" for name in _SAFE_SYSCTLS.split()),
    ),
}


def check_access(spec: Component) -> Iterator[Problem]:
    cluster, path = spec.cluster, spec.cluster_path
    head = (*path, "head")
    version = ((*path, "ray_version"), (*path, "image"), (*head, "image"), *in_ray_container(head, "image"))
    yield from _check_token(cluster, path, version)
    if (ingress := spec.dashboard_ingress) and not ingress.allow_unauthenticated:
        accept = ("dashboard_ingress", "allow_unauthenticated")
        if cluster.lacks_auth or not cluster.version:
            mend = "set `ray_version`" if cluster.auth and not cluster.version else "use `auth` with Ray 2.52 or later"
            message = f"would let anyone run code, with no token; {mend}, or set `{accept[1]}` to accept that"
            yield Problem(("dashboard_ingress",), message, reads=(*version, accept))
    if given := cluster.network_policy:
        for field, peers in (("allow_from", given.allow_from), ("metrics_from", given.metrics_from)):
            for index, peer in enumerate(peers):
                yield from _check_peer(peer, (*path, "network_policy", field, index))
            if peers and given.closes == "nothing":
                yield Problem((*path, "network_policy", field), "has no effect while `closes` is 'nothing'; remove it")
    if (policy := cluster.policy) and not policy.allow_from:
        field_path = (*path, "network_policy", "allow_from")
        if policy.closes == "unguarded":
            yield from _check_closed_ways(spec, (*version, field_path))
        elif spec.dashboard_ingress or spec.head_service.type != "ClusterIP":
            message = "is empty, so the dashboard's Ingress or load balancer is shut out too; list it here"
            yield Problem(field_path, message, warning=True, reads=(field_path,))


def _check_closed_ways(spec: Component, reads: tuple[Path, ...]) -> Iterator[Problem]:
    """Services that would lead to a port that the policy closes."""
    mend = "list its clients in `network_policy.allow_from`, or set `network_policy` to False to let anyone run code"
    if spec.cluster.auth:
        mend = f"{'use Ray 2.54 or later' if spec.cluster.version else 'set `ray_version`'}, {mend}"
    message = f"leads to ports that are closed, as Ray does not guard them; {mend}"
    if spec.dashboard_agent_service:
        yield Problem(("dashboard_agent_service",), message, reads=reads)
    service = spec.head_service
    is_outside = service.type != "ClusterIP" or service.spec.get("externalIPs")
    if is_outside and not spec.cluster.guards_head and CONTROL_PORTS.intersection(service.ports or CONTROL_PORTS):
        yield Problem(("head_service",), message, reads=(*reads, ("head_service", "ports")))


def _check_token(cluster: Cluster, path: Path, version: tuple[Path, ...]) -> Iterator[Problem]:
    token, first = cluster.auth_token, "{}.{}".format(*FIRST_WITH_AUTH)
    if token is not None and not cluster.auth:
        yield Problem((*path, "auth_token"), "has no effect while `auth` is False")
    elif isinstance(token, str) and not is_placeholder(token):
        yield Problem((*path, "auth_token"), "is plain text; give a Pulumi secret, or the key of a Secret")
    closed = ", so other pods are shut out of Ray's ports" if cluster.policy else ""
    if cluster.auth and cluster.version and cluster.lacks_auth:
        found = "{}.{}".format(*cluster.version)
        message = f"is OFF, as Ray {found} has no token authentication{closed}; use {first} or later"
        yield Problem((*path, "auth"), message, warning=True)
    elif cluster.auth and not cluster.version and cluster.image_of(cluster.head):
        message = f"is not set, and the image's Ray may be too old for token authentication{closed}; set it"
        yield Problem((*path, "ray_version"), message, warning=True, reads=version)


def _check_peer(value: Any, path: Path, kind: str = "peer") -> Iterator[Problem]:
    """The API server drops a null or a key that it does not know, and an empty selector allows everyone."""
    known = _PEER_KEYS[kind]
    if not isinstance(value, dict) or (kind == "peer" and not value):
        yield Problem(path, f"{shown(value)} is not a dict with {' or '.join(known)}", reads=(path,))
        return
    for key, item in value.items():
        if key not in known:
            yield Problem((*path, key), f"unknown key; the keys are {', '.join(known)}")
        elif key in _PEER_KEYS:
            yield from _check_peer(item, (*path, key), key)
        else:
            nulls = [(*path, key, *at) for at, leaf in leaves(item) if leaf is None]
            yield from (Problem(at, "is None, which would let in more than is written") for at in nulls)


def check_pod_security(cluster: Cluster, group: Group, path: Path) -> Iterator[Problem]:
    if cluster.pod_security != "restricted":
        return
    pod, path = dig(group.pod_template, "spec", default={}), (*path, "pod_template", "spec")
    refusal = "does not pass pod_security 'restricted'"
    for at, value in leaves(pod):
        place = ".".join(map(str, at))
        allowed = next((values for pattern, values in _RESTRICTED.items() if re.fullmatch(pattern, place)), None)
        is_root = place.endswith("securityContext.runAsUser") and value == 0
        if is_root or (allowed and value not in (*allowed, UNKNOWN, None)):
            yield Problem((*path, *at), f"{shown(value)} {refusal}; remove it")
    for index, volume in enumerate(pod.get("volumes", [])):
        for kind in sorted(volume.keys() - _SAFE_VOLUMES.split()):
            yield Problem((*path, "volumes", index, kind), f"{refusal}; use a PersistentVolumeClaim")
