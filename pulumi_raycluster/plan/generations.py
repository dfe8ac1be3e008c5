"""The table of a service's generations, and the choice of one for a spec.

The table records attempts and drops nothing, since it cannot know which of them is serving.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TypedDict

from ..render.versions import RENDER_VERSION
from ..spec.components import RayServiceSpec
from .edits import GROUP, conflicts
from .replica_restarts import Listed, listed_deployments, restarting_edits


class _LaterEntry(TypedDict, total=False):
    deployments: Listed


class Entry(_LaterEntry):
    generation: int
    render_version: int
    namespace: str
    parts: dict[str, str]


@dataclass(frozen=True)
class Neighbours:
    """Generation 3 of `llama` is named `llama-3`, and so may another component be. These are such numbers."""

    #: Declared in the same program. A generation that has such a number already may be serving, and keeps it.
    declared: Collection[int] = ()
    #: Found in the namespace, so no generation with such a number can exist.
    deployed: Collection[int] = ()


NO_NEIGHBOURS = Neighbours()


def numbers_among(names: Iterable[str], service: str) -> list[int]:
    """The generations of `service` that would have one of these names."""
    endings = {name.removeprefix(f"{service}-") for name in names if name.startswith(f"{service}-")}
    return sorted(int(ending) for ending in endings if ending.isdecimal() and not ending.startswith("0"))


def pick(
    table: list[Entry], parts: dict[str, str], service: RayServiceSpec, neighbours: Neighbours, *, stay: bool
) -> list[Entry]:
    """The table with the generation for `parts` first: the latest pick that can take them, or else a new one.

    One that already has every group is preferred, so that undoing a failed removal finds the pods that still
    serve. `stay` says that the latest pick is known to be the one serving.
    """
    free = [entry for entry in table if entry["generation"] not in neighbours.deployed]
    able = [entry for entry in free if not conflicts(entry["parts"], parts, service)]
    if not service.update_serve_in_place:
        able = [entry for entry in able if not restarting_edits(entry.get("deployments", {}), service)]
    listed = listed_deployments(service.serve_config)
    groups = {part for part in parts if part.startswith(GROUP)}
    complete = [] if stay else [entry for entry in able if groups <= entry["parts"].keys()]
    if entry := next(iter(complete + able), None):
        # A removed application stays listed: if its removal failed, it is still running.
        grown = entry.copy()
        grown["parts"], grown["deployments"] = entry["parts"] | parts, entry.get("deployments", {}) | listed
        return [grown, *(other for other in table if other is not entry)]
    number = max((entry["generation"] for entry in table), default=0) + 1
    while number in neighbours.declared or number in neighbours.deployed:
        number += 1
    new = Entry(generation=number, render_version=RENDER_VERSION, namespace=str(service.namespace), parts=parts)
    new["deployments"] = listed
    return [new, *table]
