"""A spec as the stack's state holds it.

It is JSON text, because Pulumi would turn its integers into floats and drop its nulls, and still shows a
change to JSON text field by field.
"""

import json
from typing import Any

from ...spec.components import RayClusterSpec, RayServiceSpec, Spec
from ...spec.parse import parse
from ...spec.placeholders import UNKNOWN
from ...spec.problems import Path
from ...spec.tree import Json, dig, leaves, map_leaves


def store(data: Json) -> str:
    return json.dumps(data, sort_keys=True, separators=(",", ":"))


def restore(data: Json) -> tuple[Spec, list[Path]]:
    """The spec, and the paths at which it holds a default in place of an unknown value."""
    if "cluster" in data:
        service = parse(RayServiceSpec, data, "the saved spec")
        return service.spec, service.guessed
    cluster = parse(RayClusterSpec, data, "the saved spec")
    return cluster.spec, cluster.guessed


def unknown_paths(data: Json) -> list[Path]:
    return [path for path, leaf in leaves(data) if leaf == UNKNOWN]


def assume_unchanged(data: Json, earlier: Json) -> Json:
    """Gives each unknown value the one that it had before, where it had one."""

    def fill(path: Path, leaf: Any) -> Any:
        return dig(earlier, *path, default=leaf) if leaf == UNKNOWN else leaf

    filled: Json = map_leaves(data, fill)
    return filled
