"""A component as the stack's state holds it.

A spec is stored as JSON text, because Pulumi would turn its integers into floats and drop its nulls, and still shows
a change to JSON text field by field.
"""

import json
from functools import lru_cache
from typing import Any, TypedDict, cast

from ..render.instance import Instance
from ..render.kinds import instance_of
from ..render.versions import RENDER_VERSION
from ..spec.components import MODELS
from ..spec.parse import Parsed, reread
from ..spec.placeholders import UNKNOWN, has_unknown
from ..spec.problems import Path
from ..spec.tree import Json, dig, map_leaves

#: Enough for the few plans that are made at once. A spec can list megabytes of file names.
_KEPT_SPECS = 16


class PlanRecord(TypedDict):
    """The properties of a Plan. A Gate has some of them. A new one needs an entry in `_DEFAULTS`."""

    kind: str
    spec: str
    #: A Secrets, as JSON.
    secrets: str
    #: Counts changes, a revert included, so that the Gate runs after each.
    revision: int
    generation: int
    render_version: int
    #: The table of generations, as JSON.
    generations: str
    #: A Revisions, as JSON.
    objects: str
    #: A Summary of the last change, if the Plan can tell.
    summary: str
    #: A Standby, as JSON. Only a Gate has one.
    standby: str
    #: The generation that last had the traffic before this one passed, as a Standby, and its number while it keeps the
    #: traffic since this one is held, or else 0. Only a Gate has them, and the time since which it is held.
    previous: str
    held_behind: int
    held_since: str


_DEFAULTS: Json = {
    "secrets": '{"values":{},"history":{}}',
    "revision": 1,
    "generation": 1,
    "render_version": 1,
    "generations": "[]",
    "objects": "{}",
    "summary": "",
    "standby": "",
    "previous": "",
    "held_behind": 0,
    "held_since": "",
}


def load_record(props: Json) -> PlanRecord:
    """From the properties that any release has stored."""
    # The first release stored no kind, and had these two.
    kind = props.get("kind") or ("RayService" if "cluster" in json.loads(props["spec"]) else "RayCluster")
    rest = {key: type(default)(props.get(key, default)) for key, default in _DEFAULTS.items()}
    return cast(PlanRecord, {"kind": kind, "spec": props["spec"], **rest})


def store(data: object) -> str:
    return json.dumps(data, sort_keys=True, separators=(",", ":"))


def read_spec(kind: str, data: Json) -> Parsed[Any]:
    """Reads a stored spec. Callers share the result, so they must not edit the dicts inside it."""
    return _read_spec(kind, json.dumps(data))


def restore(kind: str, data: Json, *, generation: int = 1, render_version: int = RENDER_VERSION) -> Instance:
    """Returns the instance of a stored spec. It is the same one for a while, so that a plan renders it once."""
    return _restore(kind, json.dumps(data), generation, render_version)


@lru_cache(maxsize=_KEPT_SPECS)
def _read_spec(kind: str, text: str) -> Parsed[Any]:
    return reread(MODELS[kind], json.loads(text), "the saved spec")


@lru_cache(maxsize=_KEPT_SPECS)
def _restore(kind: str, text: str, generation: int, render_version: int) -> Instance:
    return instance_of(_read_spec(kind, text).spec, generation=generation, render_version=render_version)


def assume_unchanged(kind: str, data: Json, earlier: Json | None) -> Json:
    """Gives each unknown value the one that it had before, where it had one. That may have been the default."""
    if not earlier or not has_unknown(data):
        return data
    before = read_spec(kind, earlier).spec.model_dump()

    def fill(path: Path, leaf: Any) -> Any:
        return _counterpart(data, before, path) if leaf == UNKNOWN else leaf

    return read_spec(kind, map_leaves(data, fill)).dump()


def _counterpart(now: Any, then: Any, path: Path) -> Any:
    """A list entry that has a name, such as an application, is the same one wherever it has moved to.

    Entries that share a name, as the mounts of one volume do, are matched in their order.
    """
    for step in path:
        if isinstance(then, list) and (name := dig(now, step, "name")) not in (None, UNKNOWN):
            rank = sum(dig(each, "name") == name for each in now[:step])
            then = dig([each for each in then if dig(each, "name") == name], rank)
        else:
            then = dig(then, step)
        now = now[step]
    return UNKNOWN if then is None else then
