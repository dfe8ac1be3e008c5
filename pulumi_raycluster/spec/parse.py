"""Turns plain data into a spec, reporting every mistake at once.

A value that is wrong, or unknown where text cannot stand, is set aside and the rest is parsed without it.
So one mistake hides no other, and a preview checks all that is known.
"""

import copy
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from .checks.component import check_component, cluster_path
from .checks.pod_template import check_pod_template
from .checks.serve import check_serve
from .components import RayClusterSpec, RayServiceSpec
from .placeholders import UNKNOWN, secret_key
from .problems import Path, Problem, SpecError, nearest
from .tree import Json, dig, map_leaves, whole

S = TypeVar("S", RayClusterSpec, RayServiceSpec)

_STAND_INS: Json = {"name": "unnamed", "cluster": {}, "serve": {}}
_EXPECTED = {
    "dict_type": "is not a dict",
    "model_type": "is not a dict",
    "list_type": "is not a list",
    "string_type": "is not text",
    "int_from_float": "is not a whole number",
    "int_parsing": "is not a whole number",
    "too_short": "is empty",
}


@dataclass(frozen=True)
class Parsed(Generic[S]):
    spec: S
    #: Where a value is unknown and the spec holds the default in its place.
    guessed: list[Path]
    warnings: list[Problem]

    def dump(self) -> Json:
        """The spec in its normal form, with only what differs from the defaults."""
        data = map_leaves(self.spec.model_dump(exclude_defaults=True), _whole_outside_serve)
        for path in self.guessed:
            # An entry that was taken out of a list has shifted the others, so the whole list is unknown.
            keys = path[: next((i for i, step in enumerate(path) if isinstance(step, int)), len(path))]
            holder = data
            for key in keys[:-1]:
                holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder
            if isinstance(holder, dict):
                holder[keys[-1]] = UNKNOWN
        return typing.cast(Json, data)


def parse(model: type[S], data: Json, resource: str, earlier: Sequence[Problem] = ()) -> Parsed[S]:
    """Raises SpecError with `earlier`, the problems that the caller found, and all others."""
    data = {key: copy.deepcopy(value) for key, value in data.items() if value is not None}
    problems, guessed = list(earlier), list[Path]()
    set_aside = [problem.path for problem in earlier]
    while True:
        spec, found = _attempt(model, data)
        errors = [problem for problem in found if not problem.warning]
        if spec is not None and not errors:
            break
        for problem in errors:
            if dig(data, *problem.path) == UNKNOWN and not problem.in_key:
                guessed.append(problem.path)
            elif not any(_overlap(problem.path, path) for path in set_aside):
                problems.append(problem)
        set_aside += [problem.path for problem in errors]
        _remove(data, [problem.path for problem in errors])

    problems += found + [each for each in check_component(spec) if not _doubtful(each, set_aside, cluster_path(spec))]
    if isinstance(spec, RayServiceSpec) and ("serve",) not in set_aside:
        problems += [each for each in check_serve(spec.serve) if each.path not in set_aside]
    if errors := [problem for problem in problems if not problem.warning]:
        raise SpecError(resource, list(dict.fromkeys(errors)))
    return Parsed(spec, guessed, problems)


def _whole_outside_serve(path: Path, leaf: Any) -> Any:
    return leaf if {"user_config", "args"} & set(path) else whole(leaf)


def _attempt(model: type[S], data: Json) -> tuple[S | None, list[Problem]]:
    try:
        spec = model.model_validate(data)
    except ValidationError as error:
        return None, [_explain(model, data, detail) for detail in error.errors()]
    path = cluster_path(spec)
    groups = {(*path, "workers", name): group.pod_template for name, group in spec.cluster.workers.items()}
    templates = {(*path, "head"): spec.cluster.head.pod_template, **groups}
    return spec, [each for at, value in templates.items() for each in check_pod_template(value, (*at, "pod_template"))]


def _explain(model: type[BaseModel], data: Json, detail: ErrorDetails) -> Problem:
    path = tuple(step for step in detail["loc"] if step not in ("[key]", "<text>", "<reference>"))
    if detail["type"] == "missing":
        return Problem(path, "is required")
    if detail["type"] == "extra_forbidden":
        known = _keys_at(model, path[:-1])
        meant = nearest(str(path[-1]), known, cutoff=0.6)
        advice = f"did you mean {meant!r}?" if meant else f"the keys are {', '.join(known)}"
        return Problem(path, f"unknown key; {advice}", in_key=True)
    message = _EXPECTED.get(detail["type"]) or detail["msg"].removeprefix("Value error, ")
    message = message.replace("Input should", "must")
    if "[key]" in detail["loc"]:
        return Problem(path, f"the name {path[-1]!r} {message}", in_key=True)
    value = detail["input"]
    shown = "the secret" if secret_key(value) else repr(value)
    return Problem(path, message if len(shown) > 80 else f"{shown} {message}")


def _keys_at(model: type[BaseModel], path: Path) -> list[str]:
    for step in path:
        field = model.model_fields.get(str(step))
        model = next(_models_in(field.annotation), model) if field else model
    return sorted(model.model_fields)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if typing.get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def _remove(data: Json, paths: list[Path]) -> None:
    """Takes out each value, or the object that holds it if it is already missing."""
    present = set()
    for path in paths:
        while len(path) > 1 and isinstance(path[-1], str) and path[-1] not in dig(data, *path[:-1], default={}):
            path = path[:-1]
        present.add(path)
    for path in sorted(present, key=lambda path: [(isinstance(step, str), step) for step in path], reverse=True):
        if len(path) == 1 and path[0] in _STAND_INS and data.get(str(path[0])) != _STAND_INS[str(path[0])]:
            data[str(path[0])] = copy.copy(_STAND_INS[str(path[0])])
        else:
            del dig(data, *path[:-1])[path[-1]]


def _overlap(one: Path, other: Path) -> bool:
    return one[: len(other)] == other[: len(one)]


def _doubtful(problem: Problem, set_aside: list[Path], cluster: Path) -> bool:
    """Whether a broken rule may only be the effect of a value that was set aside."""
    field = str(problem.path[-1])
    for path in set_aside:
        sibling = path[:-1] == problem.path[: len(path) - 1]
        if _overlap(problem.path, path) or (sibling and nearest(str(path[-1]), [field], cutoff=0.6)):
            return True
        if field == "image" and ("pod_template" in path or nearest(str(path[-1]), ["image"])):
            return True
        if field == "serve_on_head" and path[: len(cluster) + 1] == (*cluster, "workers"):
            return True
        if "pod_template" in problem.path and (path[-1] in ("container_name", "ray_start_params", "serve", "command")):
            return True
        if sibling and path[-1] in ("memory", "gpu", "deadline_seconds") and problem.path[-2:-1] != ("env",):
            return "memory" in field or "gpu" in field or "delay" in field
    return False
