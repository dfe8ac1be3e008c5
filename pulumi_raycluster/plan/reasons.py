"""Puts the difference between two specs into words."""

from collections.abc import Iterable

from ..render.kinds.service import ServiceInstance
from ..spec.components import Spec, marks_of
from ..spec.marks import USER_DATA
from ..spec.problems import Path, dotted
from ..spec.serve import ServeConfig
from ..spec.tree import Json, dig
from .capacity import join, join_first
from .edits import APPLICATION, GROUP, ON, PODS, as_in_service, changed_paths, holder_of, part_of, routes, settings
from .replica_restarts import listed_deployments, restarting_edits


def rolling_reasons(before: Json, after: Json, running: ServiceInstance, wanted: ServiceInstance) -> str:
    old, new = named_parts(before), named_parts(after)
    changed = changed_paths(before, after)
    kept = {part for part in old & new if part.startswith(GROUP) or not after.get("update_serve_in_place")}
    edits = _edits([path for path in changed if part_of(path) in (PODS, *kept)], before, after, wanted.spec)
    removed = [f"{part} was removed" for part in sorted(old - new)]
    removed += [] if after.get("update_serve_in_place") else _taken_routes(before, after)
    gangs = [running.cluster.gang, wanted.cluster.gang]
    resized = (
        ["pods that are admitted together cannot be resized"] if None not in gangs and gangs[0] != gangs[1] else []
    )
    reasons = join([*_switched(before, after), *edits, *removed, *resized])
    reasons = reasons or ("the cached models changed" if running.models != wanted.models else "")
    if not reasons and (restarts := restarting_edits(listed_deployments(running.serve), wanted.spec)):
        return f"{join(restarts)}, which restarts replicas"
    # Otherwise the cause is an override that older Ray cannot unset, or an earlier attempt.
    return reasons or all_reasons(before, after, wanted.spec) or "an earlier attempt changed its pods"


def not_known(paths: list[Path]) -> str:
    return f"{field_names(paths)} {'is' if len(paths) == 1 else 'are'} not known yet"


def application_edits(before: Json, after: Json) -> list[Path]:
    kept = {part for part in named_parts(before) & named_parts(after) if part.startswith(APPLICATION)}
    return [path for path in changed_paths(before, after) if part_of(path) in kept]


def named_parts(data: Json) -> set[str]:
    groups = dig(data, "cluster", "workers", default=data.get("workers", {}))
    applications = ServeConfig(data["serve"]).applications if isinstance(data.get("serve"), dict) else {}
    return {f"{GROUP} {name}" for name in groups} | {f"{APPLICATION} {name}" for name in applications}


def all_reasons(before: Json, after: Json, wanted: Spec) -> str:
    """Such as "image changed and group gpu was added"."""
    old, new = named_parts(before), named_parts(after)
    came = [f"{part} was added" for part in sorted(new - old)]
    went = [f"{part} was removed" for part in sorted(old - new)]
    changed = [path for path in changed_paths(before, after) if holder_of(as_in_service(path)) not in old ^ new]
    return join([*_switched(before, after), *_edits(changed, before, after, wanted), *came, *went])


def _edits(paths: list[Path], before: Json, after: Json, wanted: Spec) -> list[str]:
    """What is left out of the program may only have gone back to its default, so that is looked up."""
    given, in_force = settings(after), wanted.model_dump()
    switched = {path[:-1] for path in changed_paths(before, after) if ON in path}
    by_verb: dict[str, list[Path]] = {"was turned off": [], "was turned on": [], "was removed": [], "changed": []}
    for path in paths:
        if any(path[: len(feature)] == feature for feature in switched):
            continue
        value = given.get(path) if path[0] == "serve" else dig(in_force, *path)
        if isinstance(value, bool) and USER_DATA not in marks_of(path) and "pod_template" not in path:
            by_verb[f"was turned {'on' if value else 'off'}"].append(path)
        elif value in (None, []) and path not in given:
            by_verb["was removed"].append(_whole_removal(path, in_force))
        else:
            by_verb["changed"].append(path)
    phrases = []
    for verb, found in by_verb.items():
        if names := field_names(found):
            phrases.append(f"{names} {verb.replace('was', 'were') if len(set(found)) > 1 else verb}")
    return phrases


def _whole_removal(path: Path, in_force: Json) -> Path:
    """The Ingress itself, in place of each of its settings."""
    starts = (path[:end] for end in range(1, len(path)) if path[0] != "serve")
    return next((start for start in starts if dig(in_force, *start) is None), path)


def _taken_routes(before: Json, after: Json) -> list[str]:
    old, new = routes(before), routes(after)
    return [f"{name} takes the route {route}" for route, name in sorted(new.items()) if old.get(route, name) != name]


def _switched(before: Json, after: Json) -> list[str]:
    on = settings(after)
    return [
        f"{path[-2]} was turned {'on' if path in on else 'off'}" for path in changed_paths(before, after) if ON in path
    ]


def field_names(paths: Iterable[Path]) -> str:
    names = list(dict.fromkeys(dotted(path).removeprefix("cluster.") for path in paths if ON not in path))
    return join_first(names)
