"""Which edits need new pods: all but those of the fields that are marked `LIVE`."""

import json
from typing import Any

from ..render.instance import Instance
from ..render.workloads import workloads
from ..spec.cluster import Cluster
from ..spec.components import RayServiceSpec, marks_of
from ..spec.limits import holds_files
from ..spec.marks import ADDS_RESOURCES, DERIVED, FEATURE, LIVE
from ..spec.owned import GROUP_LABEL
from ..spec.placeholders import UNKNOWN, digest, has_unknown
from ..spec.problems import Path
from ..spec.security import NO_POLICY
from ..spec.serve import ServeConfig
from ..spec.tree import Json, dig, map_leaves, whole

PODS, GROUP, APPLICATION, ROUTE, OVERRIDE = "pods", "group", "application", "route", "override"

#: Ends the path that stands for a feature being on.
ON = "<on>"


def settings(data: Json) -> dict[Path, Any]:
    """Every setting of a stored spec by path. Applications and deployments go by name, so their order is free."""
    serve = data.get("serve")
    if isinstance(serve, dict) and isinstance(serve.get("applications"), list):
        applications = {name: _by_name(app) for name, app in ServeConfig(serve).applications.items()}
        data = {**data, "serve": {**serve, "applications": applications}}
    found: dict[Path, Any] = {}
    _flatten({key: value for key, value in data.items() if DERIVED not in marks_of((key,))}, (), found)
    return found


def changed_paths(before: Json, after: Json) -> list[Path]:
    old, new = settings(before), settings(after)
    changed = (old.keys() ^ new.keys()) | {path for path, value in old.items() if _differ(value, new.get(path, value))}
    # A dict that was empty and now has a key is one change.
    holders = {path[:end] for path in changed for end in range(len(path))}
    return sorted(changed - holders)


def unknown_paths(data: Json) -> list[Path]:
    if UNKNOWN not in repr(data):
        return []
    found = [path for path, value in settings(data).items() if has_unknown([*path, value])]
    # An application that is unknown as a whole has no name to go by.
    listed = dig(data, "serve", "applications")
    return [*found, ("serve", "applications")] if isinstance(listed, list) and UNKNOWN in listed else found


def routes(data: Json) -> dict[str, str]:
    return ServeConfig(data["serve"]).routes if isinstance(data.get("serve"), dict) else {}


def as_in_service(path: Path) -> Path:
    return ("cluster", *path) if path[0] in Cluster.model_fields else path


def part_of(path: Path) -> str | None:
    """The part of a generation that a setting belongs to, or None if running pods can take a new value."""
    if LIVE in marks_of(path):
        return None
    match path:
        case ("serve", *_, "runtime_env", "working_dir", _):
            return PODS  # A file of a local folder, which pods unpack as they start.
    return holder_of(path) or PODS


def holder_of(path: Path) -> str | None:
    """The worker group or the application that a service's setting is inside."""
    match path:
        case ("cluster", "workers", name, *_):
            return f"{GROUP} {name}"
        case ("serve", "applications", name, *_):
            return f"{APPLICATION} {name}"
    return None


def part_digests(data: Json, service: RayServiceSpec) -> dict[str, str]:
    """A stored spec holds no defaults, so a field that a later release adds changes no digest."""
    gang = service.cluster.gang
    parts: dict[str, list[Any]] = {PODS: [] if gang is None else [gang]}
    # Pods mount the models that applications name.
    parts[PODS] += [[model.name, model.key] for model in service.cached_models]
    parts |= {f"{GROUP} {name}": [] for name in data["cluster"].get("workers", {})}
    # Serve takes a route from one application long before the next can answer on it.
    parts |= {f"{ROUTE} {route}": [name] for route, name in routes(data).items()}
    for path, value in sorted(settings(data).items()):
        if part := part_of(path):
            parts.setdefault(part, []).append([path, map_leaves(value, lambda _, leaf: whole(leaf))])
        elif path[:2] == ("serve", "applications"):
            parts[f"{OVERRIDE} {path[2]}.{path[4]}.{path[5]}"] = []
    return {part: digest(values) for part, values in parts.items()}


def conflicts(running: dict[str, str], wanted: dict[str, str], service: RayServiceSpec) -> list[str]:
    """The parts that keep pods made with `running` from becoming `wanted`."""
    # Older Ray keeps an override in force after it is removed from the config.
    found, forgets_overrides = [], (service.cluster.version or (0, 0)) >= (2, 60)
    applications = tuple(f"{part.partition(' ')[2]}." for part in wanted if part.startswith(APPLICATION))
    for part, value in running.items():
        kind, _, name = part.partition(" ")
        if kind in (APPLICATION, ROUTE) and (service.update_serve_in_place or part not in wanted):
            continue
        if kind == OVERRIDE and (forgets_overrides or not name.startswith(applications)):
            continue
        if wanted.get(part) != value:
            found.append(part)
    return found


def restarted_groups(old: Instance, new: Instance) -> list[str]:
    """Of a plain cluster. The head takes all workers with it."""
    before = _templates(old)
    return [name for name, each in sorted(_templates(new).items()) if before.get(name, each) != each]


def _templates(instance: Instance) -> dict[str, Json]:
    templates = [each["spec"]["template"] for each in workloads(instance).values()]
    return {each["metadata"]["labels"][GROUP_LABEL]: each for each in reversed(templates)}


def _differ(old: Any, new: Any) -> bool:
    """As JSON, because in Python True equals 1."""
    return old != new if isinstance(old, str) else json.dumps(old, sort_keys=True) != json.dumps(new, sort_keys=True)


def _by_name(app: Json) -> Json:
    listed = app.get("deployments")
    if isinstance(listed, list) and all(isinstance(each, dict) for each in listed):
        app = {**app, "deployments": {str(each.get("name")): _without_name(each) for each in listed}}
    return _without_name(app)


def _without_name(entry: Json) -> Json:
    return {key: value for key, value in entry.items() if key != "name"}


def _flatten(value: Any, path: Path, found: dict[Path, Any]) -> None:
    if FEATURE in marks_of(path) and value != NO_POLICY:
        found[(*path, ON)] = True
    if isinstance(value, str) and path[:-1] in (("models",), ("cluster", "models")):
        value = {"source": value}
    if isinstance(value, dict) and value:
        is_folder = holds_files(path)
        for key, item in value.items():
            if is_folder and isinstance(item, str):
                found[(*path, key)] = item
            else:
                _flatten(item, (*path, key), found)
    elif value != {} or _counts_when_empty(path):
        found[path] = value


def _counts_when_empty(path: Path) -> bool:
    """An empty dict turns an Ingress on, and can mean something in data that is passed on."""
    match path:
        case ("serve", *_, "user_config"):
            return True
    return ADDS_RESOURCES in marks_of(path) or bool({"pod_template", "args", "user_config"} & set(path[:-1]))
