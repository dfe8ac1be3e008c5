"""The table of a service's generations, and the choice of one for a spec.

The table records attempts and drops nothing, since it cannot know which of them is serving.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TypedDict

from ..render.autoscaler import outgrows_autoscaler
from ..render.versions import RENDER_VERSION, Feature
from ..spec.components import RayServiceSpec
from ..spec.llm.applications import llm_applications
from ..spec.tree import Json
from .edits import GROUP, conflicts, part_digests
from .llm import as_served
from .record import read_spec, restore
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


def pick(table: list[Entry], data: Json, neighbours: Neighbours, *, stay: bool) -> list[Entry]:
    """The table with the generation for a stored spec first: the latest pick that can take it, or else a new one.

    One that already has every group is preferred, so that undoing a failed removal finds the pods that still
    serve. `stay` says that the latest pick is known to be the one serving.
    """
    wanted = {version: _wanted(data, version) for version in {RENDER_VERSION, *(it["render_version"] for it in table)}}
    free = [entry for entry in table if entry["generation"] not in neighbours.deployed]
    restored = {version: restore("RayService", data, render_version=version) for version in wanted}
    free = [entry for entry in free if not outgrows_autoscaler(restored[entry["render_version"]])]
    able = [entry for entry in free if _can_take(entry, *wanted[entry["render_version"]])]
    parts, service = wanted[RENDER_VERSION]
    if not stay and any(llm_applications(service)):
        # A resize moves an older generation's model to a new one. If that failed, its revert must find the old pods.
        able.sort(key=lambda entry: entry["render_version"] >= Feature.RESIZES_LANGUAGE_MODELS)
    groups = {part for part in parts if part.startswith(GROUP)}
    complete = [] if stay else [entry for entry in able if groups <= entry["parts"].keys()]
    if entry := next(iter(complete + able), None):
        parts, service = wanted[entry["render_version"]]
        # A removed application stays listed: if its removal failed, it is still running.
        grown, listed = entry.copy(), listed_deployments(service.serve_config)
        grown["parts"], grown["deployments"] = entry["parts"] | parts, entry.get("deployments", {}) | listed
        return [grown, *(other for other in table if other is not entry)]
    number = max((entry["generation"] for entry in table), default=0) + 1
    while number in neighbours.declared or number in neighbours.deployed:
        number += 1
    new = Entry(generation=number, render_version=RENDER_VERSION, namespace=str(service.namespace), parts=parts)
    new["deployments"] = listed_deployments(service.serve_config)
    return [new, *table]


def _wanted(data: Json, render_version: int) -> tuple[dict[str, str], RayServiceSpec]:
    served = as_served(data, render_version)
    service = read_spec("RayService", served).spec
    return part_digests(served, service), service


def _can_take(entry: Entry, parts: dict[str, str], service: RayServiceSpec) -> bool:
    restarts = not service.update_serve_in_place and restarting_edits(entry.get("deployments", {}), service)
    return not restarts and not conflicts(entry["parts"], parts, service)
