"""How many replicas a deployment of `ray.serve.llm` gets. A size is an autoscaling_config, or a fixed number."""

from typing import Any

from ..placeholders import is_placeholder
from ..tree import Json, leaves, map_leaves, whole

SIZE_KEYS = ("num_replicas", "autoscaling_config")
BOUNDS = ("min_replicas", "initial_replicas", "max_replicas")
TARGET = "target_ongoing_requests"
#: The builders' default target, which no load reaches.
NO_TARGET = 10**9

Size = Json | int

_SINGLE = {"min_replicas": 1, "max_replicas": 1}
_AUTO = {"min_replicas": 1, "max_replicas": 100}


def is_count(value: Any, least: int = 1) -> bool:
    return type(whole(value)) is int and value >= least


def bounds(size: Size) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else (size["min_replicas"], size["max_replicas"])


def built_size(options: Any, defaults: Json, gang: int = 1, *, always_merged: bool = False) -> Size | None:
    """From a `deployment_config`. A builder drops its `defaults` beside `num_replicas`, unless `always_merged`."""
    if (given := _given(options)) is None:
        return None
    count, scaling = given.get("num_replicas"), given.get("autoscaling_config")
    if isinstance(count, int):
        return count * gang
    if gang > 1:
        if count != "auto" and "autoscaling_config" not in given:
            return gang
        groups = _AUTO | (scaling or {})
        return groups | {key: groups[key] * gang for key in BOUNDS if groups.get(key)}
    if ("num_replicas" not in given or always_merged) and given.get("autoscaling_config", {}) is not None:
        scaling = defaults | (scaling or {})
    if count == "auto":
        return _AUTO | (scaling or {})
    return 1 if scaling is None else _SINGLE | scaling


def overridden_size(built: Size | None, override: Json) -> Size | None:
    """With an entry of `deployments` applied. A number wins here, as the rendered config turns autoscaling off."""
    if built is None or (given := _given(override)) is None:
        return None
    count, scaling = given.get("num_replicas"), dict(given.get("autoscaling_config") or {})
    if isinstance(count, int):
        return count
    if count == "auto":
        return _AUTO | (scaling or (built if isinstance(built, dict) else {}))
    if given.get("autoscaling_config") is not None:
        return _SINGLE | scaling
    return 1 if "autoscaling_config" in given and isinstance(built, dict) else built


def _given(options: Any) -> Json | None:
    """The keys that set the size, unless one is wrong, secret or not known."""
    if not isinstance(options, dict):
        return None
    given: Json = map_leaves({key: options[key] for key in SIZE_KEYS if key in options}, lambda _, leaf: whole(leaf))
    count, scaling = given.get("num_replicas"), given.get("autoscaling_config")
    if any(is_placeholder(leaf) for _, leaf in leaves(given)) or not isinstance(scaling, dict | None):
        return None
    limits = _SINGLE | (scaling or {})
    numbers = [limits["min_replicas"], limits["max_replicas"], limits.get("initial_replicas") or 0]
    return given if (count in (None, "auto") or is_count(count)) and all(is_count(n, 0) for n in numbers) else None
