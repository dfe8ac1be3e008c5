"""Which groups could take the work that waits in Ray, by the rules of Ray's own scheduler."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..ray_names import COMBINE_REQUESTS, GROUP_RESOURCES, resolve

#: Every node has one of each such resource. Serve uses them for `max_replicas_per_node`.
_IMPLICIT = "node:__internal_implicit_resource_"
#: The operator of a label's constraint. The only other is "not in".
_IN = 1


def takers(state: Any, groups: list[dict[str, Any]]) -> list[set[str]]:
    """For each request in Ray's resource state, the groups on whose new pod it would fit."""
    offers = [(spec, resolve(GROUP_RESOURCES)(spec, False)) for spec in groups]
    return [
        {spec["groupName"] for spec, resources in offers if _fits(request, resources, spec["labels"])}
        for request in _requests(state)
    ]


def _requests(state: Any) -> Iterator[Any]:
    yield from (each.request for each in state.pending_resource_requests)
    for constraint in state.cluster_resource_constraints:
        yield from (each.request for each in constraint.resource_requests)
    for gang in state.pending_gang_resource_requests:
        bundles = gang.bundle_selectors[0].resource_requests if gang.bundle_selectors else gang.requests
        yield from resolve(COMBINE_REQUESTS)(bundles)  # Those that must share a node become one.


def _fits(request: Any, resources: dict[str, float], labels: dict[str, str]) -> bool:
    asked = request.resources_bundle.items()
    if any(amount > resources.get(name, 1 if name.startswith(_IMPLICIT) else 0) for name, amount in asked):
        return False
    return not request.label_selectors or any(
        all((labels.get(it.label_key) in it.label_values) == (it.operator == _IN) for it in selector.label_constraints)
        for selector in request.label_selectors
    )
