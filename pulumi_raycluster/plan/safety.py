"""The edits that leave a component less guarded than it was."""

from collections.abc import Iterator

from ..spec.cluster import Cluster
from ..spec.components import RayServiceSpec
from ..spec.guards import Canary, Check
from ..spec.kinds.base import Component
from ..spec.tree import dig


def weaker_access(old: Component, new: Component) -> Iterator[str]:
    yield from _weaker_cluster(old.cluster, new.cluster)
    before, after = old.dashboard_ingress, new.dashboard_ingress
    if after and not before:
        yield "an Ingress opens the dashboard"
    elif after and before and after.allow_unauthenticated and not before.allow_unauthenticated:
        yield "the dashboard's Ingress may lead to a Ray with no token"
    if before and after and before.tls_secret and not after.tls_secret:
        yield "TLS was turned off on the dashboard's Ingress"
    if old.head_service.type == "ClusterIP" != new.head_service.type:
        yield f"a {new.head_service.type} Service opens the head's ports"


def weaker_service(old: RayServiceSpec, new: RayServiceSpec, *, replaces_lost_head: bool) -> Iterator[str]:
    """`replaces_lost_head` says that the new generation does so without `head_failover`."""
    for check in old.checks:
        same_request = [each for each in new.checks if (each.method, each.path) == (check.method, check.path)]
        if not any(_asks_as_much(each, check) for each in same_request):
            yield f"the check {check.method} {check.path} was {'loosened' if same_request else 'removed'}"
    if old.canary and not new.canary:
        yield "the canary was turned off"
    elif old.canary and new.canary and (fields := _loosened(old.canary, new.canary)):
        yield f"the canary was loosened in {', '.join(fields)}"
    if old.head_failover and not new.head_failover and not replaces_lost_head:
        yield "head failover was turned off"
    if old.go_back_after_seconds and not new.go_back_after_seconds:
        yield "nothing frees what a cancelled run has started"
    if new.update_serve_in_place and not old.update_serve_in_place:
        yield "application edits no longer get a generation of their own"
    if new.drain.deadline_seconds < old.drain.deadline_seconds:
        yield f"the drain was {'shortened' if new.drain.deadline_seconds else 'turned off'}"
    elif new.drain != old.drain and (
        new.balancer_seconds < old.balancer_seconds or new.drain_seconds < old.drain_seconds
    ):
        yield "load balancers get less time to notice a switch"
    if old.ingress and new.ingress and old.ingress.tls_secret and not new.ingress.tls_secret:
        yield "TLS was turned off on the Ingress"
    for key, loss in (("ssl_certfile", "TLS was turned off in Serve"), ("ssl_ca_certs", "Serve's CA was removed")):
        if dig(old.serve, "http_options", key) and not dig(new.serve, "http_options", key):
            yield loss


def _weaker_cluster(old: Cluster, new: Cluster) -> Iterator[str]:
    if new.lacks_auth and not old.lacks_auth:
        yield "Ray no longer asks for a token"
    guards = {
        "tls": "TLS between Ray's processes",
        "pod_security": "the restricted Pod Security level",
        "fault_tolerance": "fault tolerance",
        "probes": "probing",
    }
    for field, guard in guards.items():
        if getattr(old, field) and not getattr(new, field):
            yield f"{guard} was turned off"
    before, after = old.policy, new.policy
    if before and before.closes == "internal" and not (after and after.closes == "internal"):
        yield "the network policy was turned off"
    elif before and not after and new.has_unguarded_ports:
        yield "the ports that Ray does not guard are open to every pod"
    elif before and after:
        added = [peer for peer in after.allow_from if peer not in before.allow_from]
        added += [peer for peer in after.metrics_from if peer not in before.allow_from + before.metrics_from]
        if added:
            yield "the network policy lets in another peer"


def _asks_as_much(new: Check, old: Check) -> bool:
    limit, old_limit = new.max_latency_seconds, old.max_latency_seconds
    as_fast = old_limit is None or (limit is not None and limit <= old_limit)
    return as_fast and new.status == old.status and (old.body_contains or "") in (new.body_contains or "")


def _loosened(old: Canary, new: Canary) -> list[str]:
    looser = {
        "seconds": new.seconds < old.seconds,
        "share": new.share < old.share and new.promote and (old.promote or not new.share),
        "max_error_rate": new.max_error_rate > old.max_error_rate,
        "max_latency_ratio": new.max_latency_ratio > old.max_latency_ratio,
        "min_requests": new.min_requests < old.min_requests,
    }
    return [field for field, is_looser in looser.items() if is_looser]
