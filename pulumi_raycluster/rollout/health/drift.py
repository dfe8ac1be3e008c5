"""How a live object differs from what was declared for it. What others add is no drift, except in a selector."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...loop.earlier_size import is_put_back
from ...loop.overlap import selector_apart_from_overlap
from ...loop.scaling import was_parked
from ...render.gateway import ROUTE_KINDS
from ...render.labels import TIMED_BY_RUNS, WORKLOAD_KINDS, is_autoscaled, is_preview
from ...render.workloads import waits_for_runs
from ...spec.owned import CLUSTER_LABEL, PREFIX
from ...spec.placeholders import digest
from ...spec.problems import Path, dotted
from ...spec.tree import Json, dig

_BODY = ("spec", "data", "rules", "roleRef", "subjects")
_CONFIGURED_BY_ANNOTATIONS = ("Service", "Ingress", *ROUTE_KINDS)
_MOST_COLUMNS = 70


@dataclass(frozen=True)
class Difference:
    path: Path
    declared: Any
    found: Any

    def __str__(self) -> str:
        field = dotted(self.path)
        if self.found is None:
            return f"has lost {field}"
        values = [json.dumps(each, sort_keys=True) for each in (self.found, self.declared)]
        if self.path[0] in ("data", "metadata") or "env" in self.path or max(map(len, values)) > _MOST_COLUMNS:
            return f"has a different {field} from the one that was declared"
        return f"has {field} {values[0]}, where {values[1]} was declared"


def body_of(manifest: Json) -> Json:
    """The fields that must hold. Data stands as digests, since it can be large or secret."""
    body = {key: manifest[key] for key in _BODY if manifest.get(key) and not manifest.get("immutable")}
    if "data" in body:
        body["data"] = {key: digest(value) for key, value in body["data"].items()}
    annotations = dig(manifest, "metadata", "annotations", default={})
    if manifest["kind"] in _CONFIGURED_BY_ANNOTATIONS and (keys := list(filter(_is_the_users, annotations))):
        body["metadata"] = {"annotations": {key: digest(annotations[key]) for key in keys}}
    # The autoscaler, a job's runner and the agent set these.
    theirs = ["replicas"] if is_autoscaled(manifest) or waits_for_runs(manifest) else ["minAvailable"]
    theirs += ["schedule", "suspend"] if TIMED_BY_RUNS in annotations else []
    if "spec" in body:
        body["spec"] = {key: value for key, value in body["spec"].items() if key not in theirs}
    return body


def differences(declared: Json, live: Json) -> list[Difference]:
    if live["kind"] == "Service" and dig(live, "spec", "selector"):
        live = {**live, "spec": {**live["spec"], "selector": selector_apart_from_overlap(live)}}
    found = list(_compare(declared, body_of(live), ()))
    if live["kind"] == "Service" and is_preview(live):  # The loop leads it away from a generation that goes.
        return [each for each in found if each.path != ("spec", "selector", CLUSTER_LABEL)]
    if live["kind"] in WORKLOAD_KINDS and (was_parked(live) or is_put_back(live)):
        return [each for each in found if each.path != ("spec", "replicas")]
    return found


def _is_the_users(annotation: str) -> bool:
    return not annotation.startswith((PREFIX, "pulumi.com/"))


def _compare(declared: Any, found: Any, path: Path) -> Iterator[Difference]:
    if declared is None or (found is None and not declared):
        return  # The server leaves out what is empty.
    if path == ("spec", "selector") and isinstance(found, dict):
        keys = sorted(declared.keys() | found.keys())
        changed = [key for key in keys if declared.get(key) != found.get(key)]
        yield from (Difference((*path, key), declared.get(key), found.get(key)) for key in changed)
    elif isinstance(declared, dict) and isinstance(found, dict):
        for key, value in declared.items():
            yield from _compare(value, found.get(key), (*path, key))
    elif isinstance(declared, list) and isinstance(found, list) and all(dig(each, "name") for each in declared):
        for item in declared:
            # The mounts of one volume share a name.
            namesakes = [each for each in found if dig(each, "name") == item["name"]] or [None]
            yield from min((list(_compare(item, each, (*path, item["name"]))) for each in namesakes), key=len)
    elif isinstance(declared, list) and isinstance(found, list) and len(declared) == len(found):
        for index, pair in enumerate(zip(declared, found, strict=True)):
            yield from _compare(*pair, (*path, index))
    elif declared != found:
        yield Difference(path, declared, found)
