"""The replica counts that a new generation holds until the switch: those that the old one has grown to."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from .applications import ROUTER, at_capacity, capacity, declared, gang_size, placed_deployments, running_count

_Key = tuple[str, str]
_UNBOUNDED = 10**9


@dataclass(frozen=True)
class Minimums:
    #: By application and deployment.
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    reached: bool = True
    warnings: list[str] = field(default_factory=list)
    #: The counts that Serve has yet to be told of, as an external scaler would tell it.
    to_scale: dict[_Key, int] = field(default_factory=dict)


def carry_over(old_sizes: dict[str, dict[str, int]], details: dict[str, Any]) -> Minimums:
    old = {(app, name): count for app, counts in old_sizes.items() for name, count in counts.items() if name != ROUTER}
    new = {(app, name): found for app, name, found in placed_deployments(details)}
    scaled = {key: bounds for key, found in new.items() if (bounds := _bounds(found, declared(details)[key[0]]))}
    # An application lists no deployment until its code is imported, and then a name only seems to have gone.
    all_listed = all(app["deployments"] for app in declared(details).values())
    successors = _successors(sorted(old), sorted(new)) if all_listed else {key: key for key in old if key in new}
    counts: dict[str, dict[str, int]] = {}
    reached, percent, to_scale = True, capacity(details), {}
    for key, (app, name) in successors.items():
        if (app, name) not in scaled:
            continue
        deployment, (least, most) = new[app, name], (at_capacity(bound, percent) for bound in scaled[app, name])
        count = min(math.ceil(old[key] / gang_size(deployment)) * gang_size(deployment), most)
        if count > least:
            counts.setdefault(app, {})[name] = count
            reached = reached and running_count(deployment) >= count
            is_autoscaled = deployment["deployment_config"].get("autoscaling_config")
            if not is_autoscaled and deployment["target_num_replicas"] < count:
                to_scale[app, name] = count
    unmatched = sorted(scaled.keys() - set(successors.values()))
    lost = [
        f"{name!r} had {count}"
        for (app, name), count in sorted(old.items())
        if (app, name) not in successors and count > 1
    ]
    warnings = [_starts_small([name for _, name in unmatched], lost)] if unmatched and lost else []
    return Minimums(counts, reached, warnings, to_scale)


def _bounds(deployment: dict[str, Any], application: dict[str, Any]) -> tuple[int, int] | None:
    """The sizes between which a deployment may be scaled, if it may."""
    settings = deployment["deployment_config"]
    if scaling := settings.get("autoscaling_config"):
        return scaling["min_replicas"], scaling["max_replicas"]
    return (settings["num_replicas"], _UNBOUNDED) if application.get("external_scaler_enabled") else None


def _successors(old: list[_Key], new: list[_Key]) -> dict[_Key, _Key]:
    """A deployment goes by its name. `ray.serve.llm` names one after its model, so names change with the model."""
    found = {key: key for key in old if key in new}
    # Of what is left, a lone pair belongs together: within one application, then under one name, then anywhere.
    for part in (slice(0, 1), slice(1, 2), slice(0, 0)):
        gone, come = [key for key in old if key not in found], [key for key in new if key not in found.values()]
        for key in gone:
            rivals, heirs = ([other for other in keys if other[part] == key[part]] for keys in (gone, come))
            if len(rivals) == len(heirs) == 1:
                found[key] = heirs[0]
    return found


def _starts_small(new: list[str], lost: list[str]) -> str:
    return (
        f"The deployments {', '.join(map(repr, new))} take traffic at their minimum size. The old generation had other "
        f"names, and their replica counts could not be carried over: {', '.join(lost)}."
    )
