"""Where the stable Services lead: to one generation, or during an overlap to two.

A load balancer that targets pods drops an old pod at once, and uses a new one only after a health check. So before a
switch, the Serve Services select all of the service's pods, of which only the two generations run by then. An
annotation tells which generations those are.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, replace

from ..render.labels import SERVICE_LABEL, is_preview, is_stable
from ..spec.owned import CLUSTER_LABEL, PREFIX, SERVE_LABEL
from ..spec.tree import Json, dig
from .session import Session

_OVERLAP = PREFIX + "overlap"


@dataclass(frozen=True)
class Overlap:
    old: str
    new: str
    #: How long a load balancer takes to follow a change.
    seconds: float
    #: Whether it has had that long to take up the new generation.
    is_ready: bool = False


def overlap_of(services: list[Json]) -> Overlap | None:
    marks = filter(None, (dig(service, "metadata", "annotations", _OVERLAP) for service in services))
    return max((Overlap(**json.loads(mark)) for mark in marks), key=lambda overlap: overlap.is_ready, default=None)


def selections(services: list[Json]) -> dict[str, str]:
    """Returns the generation that each stable Service leads to, with the Serve Service first.

    An overlap counts for the old generation, until the engine has switched any of its Services. A load balancer may
    have dropped the old pods by then.
    """
    found = {service["metadata"]["name"]: dig(service, "spec", "selector", CLUSTER_LABEL) for service in services}
    if overlap := overlap_of(services):
        names = [service["metadata"]["name"] for service in services if overlap_of([service])]
        leading = overlap.new if any(found[name] == overlap.new for name in names) else overlap.old
        found |= {name: found[name] or leading for name in names}
    stable = [service["metadata"]["name"] for service in services if is_stable(service) and not is_preview(service)]
    stable.sort(key=lambda name: (not name.endswith("-serve-svc"), name))
    return {name: found[name] for name in stable if found[name]}


def selector_apart_from_overlap(service: Json) -> Json:
    selector: Json = dig(service, "spec", "selector", default={})
    if not (overlap := overlap_of([service])):
        return selector
    return {CLUSTER_LABEL: overlap.old, **{key: value for key, value in selector.items() if key != SERVICE_LABEL}}


def begin_overlap(session: Session, services: list[Json], overlap: Overlap) -> None:
    stable = [each for each in services if is_stable(each) and not is_preview(each)]
    serving = [each for each in stable if dig(each, "spec", "selector", SERVE_LABEL)]
    for service in serving:
        both = {CLUSTER_LABEL: None, SERVICE_LABEL: service["metadata"]["labels"][SERVICE_LABEL]}
        session.api.patch("Service", service["metadata"]["name"], {**_marked(overlap), "spec": {"selector": both}})
    session.wait(overlap.seconds, f"waiting {overlap.seconds:g}s for load balancers to use {overlap.new}")
    for service in serving[:1]:
        session.api.patch("Service", service["metadata"]["name"], _marked(replace(overlap, is_ready=True)))


def end_overlap(session: Session, services: list[Json], overlap: Overlap, generation: str) -> None:
    """The marks go last, so that no run stops a pod to which a load balancer still sends."""
    names = [service["metadata"]["name"] for service in services if overlap_of([service])]
    alone = {"spec": {"selector": {CLUSTER_LABEL: generation, SERVICE_LABEL: None}}}
    # After a switch, it is the old generation's drain that waits.
    if generation == overlap.old:
        for name in names:
            session.api.patch("Service", name, alone)
        session.wait(overlap.seconds, f"waiting {overlap.seconds:g}s for load balancers to drop {overlap.new}")
    for name in names:
        session.api.patch("Service", name, alone | _marked(None))


def _marked(overlap: Overlap | None) -> Json:
    return {"metadata": {"annotations": {_OVERLAP: json.dumps(asdict(overlap)) if overlap else None}}}
