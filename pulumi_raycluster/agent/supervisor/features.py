"""What a generation says when its Ray lacks a private name: a refusal if the rollout needs it, and a warning."""

from __future__ import annotations

from typing import Any

from ..ray_names import DRAIN, GRPC_DRAIN, HAPROXY_DRAIN, HUB_TOKEN, MINIMUMS, SERVE_FEATURES, TESTED
from .applications import declared, ports
from .minimums import carry_over
from .model_checker import serves_models


def needed_for_traffic(details: dict[str, Any], old_sizes: dict[str, dict[str, int]], *, haproxy: bool) -> set[str]:
    """The features without which a generation that takes the traffic would lose requests, now or when it is left."""
    needed = {DRAIN}
    if haproxy:
        needed.add(HAPROXY_DRAIN)
    elif (listening := ports(details)) and listening["grpc"]:
        needed.add(GRPC_DRAIN)
    if carry_over(old_sizes, details).counts:
        needed.add(MINIMUMS)
    if any(map(serves_models, declared(details).values())):
        needed.add(HUB_TOKEN)
    return needed


def refusal(needed: set[str], unavailable: dict[str, str]) -> str | None:
    for feature, purpose in SERVE_FEATURES.items():
        if feature in needed and feature in unavailable:
            return f"this generation cannot {purpose}: {unavailable[feature]}. The package knows Ray {TESTED}."
    return None


def warnings(unavailable: dict[str, str]) -> list[str]:
    lost: dict[str, list[str]] = {}
    for feature, reason in unavailable.items():
        lost.setdefault(reason, []).append(SERVE_FEATURES[feature])
    return [f"{reason}. So this generation cannot {', or '.join(purposes)}." for reason, purposes in lost.items()]
