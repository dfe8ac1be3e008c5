"""Gives each group the cluster's `pod_template`, before anything else reads the groups.

So a setting that moves from every group to the cluster leaves the spec as it was, and restarts nothing.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from .checks.pod_template import LIST_KEYS
from .groups import Group
from .kinds.base import Component
from .placeholders import UNKNOWN
from .problems import Path, Problem
from .tree import Json, copied, dig

RAY_CONTAINER = "ray"
#: The group's entries are added to the cluster's. Any other list without names is replaced.
_ADDED = ("envFrom", "hostAliases", "imagePullSecrets", "tolerations")
#: They have one handler, so the group's is taken whole.
_REPLACED = ("livenessProbe", "postStart", "preStop", "readinessProbe", "startupProbe")


def with_shared_template(spec: Component, data: Json, set_aside: list[Path]) -> Json:
    """A copy of `data`. `spec` was read from it without the values at `set_aside`, which are unknown or wrong."""
    data = dict(copied(data))
    if not isinstance(cluster := dig(data, *spec.cluster_path), dict):
        return data
    given = cluster.pop("pod_template", None)
    for name, group in spec.cluster.groups():
        at, template = spec.group_path(name, group), _template_for(group, spec.cluster.pod_template)
        if not given and template == group.pod_template:
            continue
        if dig(data, *at) is None:
            dig(data, *at[:-1])[at[-1]] = {}
        if isinstance(holder := dig(data, *at), dict):
            holder["pod_template"] = template
            for start in (spec.cluster_path, at):
                for path in (each for each in set_aside if each[: len(start) + 1] == (*start, "pod_template")):
                    _make_unknown(holder, path[len(start) :])
    return data


def _make_unknown(holder: Json, path: Path) -> None:
    """All of a list, since the merge moves its entries."""
    *steps, last = takewhile(lambda step: isinstance(step, str), path)
    for step in map(str, steps):
        if holder.get(step) is None:
            holder[step] = {}
        if not isinstance(holder := holder[step], dict):
            return
    holder[str(last)] = UNKNOWN


def _template_for(group: Group, shared: Json) -> Json:
    own = _with_ray_named(group.pod_template, group, or_with_image=False)
    under = _with_ray_named(shared, group, or_with_image=True)
    for container in _containers(under):
        if container["name"] == group.ray_container_name:
            _yield_to_fields(container, group)
    for key in group.labels:
        dig(under, "metadata", "labels", default={}).pop(key, None)
    merged: Json = _merge(under, own, "")
    return merged


def check_container_names(spec: Component) -> Iterator[Problem]:
    cluster, path = spec.cluster, spec.cluster_path
    ray_names = {group.ray_container_name for _, group in cluster.groups()} | {"ray-head", "ray-worker"}
    for index, container in enumerate(_containers(cluster.pod_template)):
        name, at = container["name"], (*path, "pod_template", "spec", "containers", index, "name")
        if name not in (RAY_CONTAINER, UNKNOWN) and (name in ray_names or not container.get("image")):
            advice = f"write {RAY_CONTAINER!r} for the Ray container, or move it to the group's `pod_template`"
            yield Problem(at, f"{name!r} is not a container that every group has; {advice}")
    for name, group in cluster.groups():
        given = {container["name"]: container for container in _containers(group.pod_template)}
        if group.ray_container_name != RAY_CONTAINER and dig(given, RAY_CONTAINER, "image"):
            at = spec.group_path(name, group)
            message = f"{RAY_CONTAINER!r} has an image, which makes it a sidecar; for Ray's, set the group's `image`"
            yield Problem((*at, "pod_template", "spec", "containers"), message, warning=True)


def _containers(template: Json) -> list[Json]:
    return list(dig(template, "spec", "containers", default=[]))


def _with_ray_named(template: Json, group: Group, *, or_with_image: bool) -> Json:
    """In a group's own template, a container with an image has always been a sidecar, whatever its name."""
    copy: Json = copied(template)
    for container in _containers(copy):
        if container["name"] == RAY_CONTAINER and (or_with_image or not container.get("image")):
            container["name"] = group.ray_container_name
    return copy


def _yield_to_fields(container: Json, group: Group) -> None:
    """The group's typed fields win over the cluster's template, as its own template does."""
    if group.image:
        container.pop("image", None)
    if group.command:
        container.pop("command", None)
        container.pop("args", None)
    if "env" in container:
        container["env"] = [each for each in container["env"] if each["name"] not in group.env]
    gpus = [group.gpu_resource] if "gpu" in group.model_fields_set else []
    for side, amounts in group.own_resources.items():
        for name in (*amounts, *gpus):
            dig(container, "resources", side, default={}).pop(name, None)


def _merge(under: Any, own: Any, key: str) -> Any:
    """A null of the group's stays, so that it removes the generated value too."""
    if isinstance(under, dict) and isinstance(own, dict) and key not in _REPLACED:
        return under | {name: _merge(under.get(name), value, name) for name, value in own.items()}
    if not (isinstance(under, list) and isinstance(own, list)):
        return own
    if key in _ADDED:
        return [*(entry for entry in under if entry not in own), *own]
    if key not in LIST_KEYS:
        return own
    by = LIST_KEYS[key]
    shared = {entry[by]: entry for entry in under}
    if key in ("containers", "initContainers"):
        own = [_merge(shared.get(entry[by]), entry, "") for entry in own]
    # A changed entry keeps its place, as init containers run in order, and a variable can refer only to earlier ones.
    changed = {entry[by]: entry for entry in own}
    return [*(changed.get(entry[by], entry) for entry in under), *(entry for entry in own if entry[by] not in shared)]
