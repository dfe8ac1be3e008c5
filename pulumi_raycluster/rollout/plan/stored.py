"""A spec as the stack's state holds it.

It is JSON text, because Pulumi would turn its integers into floats and drop its nulls, and still shows a
change to JSON text field by field.
"""

import json
from typing import Any

from ...spec.components import RayClusterSpec, RayServiceSpec, Spec
from ...spec.parse import Parsed, reread
from ...spec.placeholders import UNKNOWN, has_unknown
from ...spec.problems import Path
from ...spec.tree import Json, dig, map_leaves


def store(data: Json) -> str:
    return json.dumps(data, sort_keys=True, separators=(",", ":"))


def restore(data: Json) -> tuple[Spec, list[Path]]:
    """The spec, and the paths at which it holds a default in place of an unknown value."""
    parsed = _reread(data)
    return parsed.spec, parsed.guessed


def assume_unchanged(data: Json, earlier: Json | None) -> Json:
    """Gives each unknown value the one that it had before, where it had one. That may have been the default."""
    if not earlier or not has_unknown(data):
        return data
    before = _reread(earlier).spec.model_dump()

    def fill(path: Path, leaf: Any) -> Any:
        return dig(before, *path, default=leaf) if leaf == UNKNOWN else leaf

    return _reread(map_leaves(data, fill)).dump()


def _reread(data: Json) -> Parsed[Any]:
    if "cluster" in data:
        return reread(RayServiceSpec, data, "the saved spec")
    return reread(RayClusterSpec, data, "the saved spec")
