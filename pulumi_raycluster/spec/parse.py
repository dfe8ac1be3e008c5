"""Turns plain data into a spec, reporting every mistake at once.

A value that is wrong, or unknown where text cannot stand, is set aside and the rest is parsed without it.
So one mistake hides no other, and a preview checks all that is known.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

from pydantic import ValidationError

from .checks.pod_template import check_pod_template
from .components import Spec
from .documents import load_document
from .explain import explain
from .fields import kubernetes_data
from .limits import size_problem
from .marks import INTERPRETED, USER_DATA, marks_at
from .placeholders import UNKNOWN, has_unknown
from .problems import Path, Problem, SpecError
from .shared_template import check_container_names, with_shared_template
from .tree import Json, copied, dig, leaves, map_leaves, whole

S = TypeVar("S", bound=Spec)


@dataclass(frozen=True)
class Parsed(Generic[S]):
    spec: S
    #: Where a value is unknown and rendering uses the default in its place.
    defaulted: list[Path]
    warnings: list[Problem]
    given: Json = field(repr=False)

    def dump(self) -> Json:
        """The spec in its normal form, with only what differs from the defaults."""
        data: Json = map_leaves(self.spec.model_dump(exclude_defaults=True), self._normal_number)
        for path in self.defaulted:
            # A list in a pod template may have lost an entry, so all of it is put back.
            keys = path[: next((i for i, step in enumerate(path) if isinstance(step, int)), len(path))]
            holder: Any = data
            for depth, key in enumerate(keys[:-1], 1):
                if isinstance(holder.get(key), str):  # The short spelling of a model has no room for it.
                    holder[key] = copied(dig(self.given, *keys[:depth]))
                holder = holder.setdefault(key, {})
            holder[keys[-1]] = UNKNOWN if keys == path else kubernetes_data(dig(self.given, *keys))
        return data

    def _normal_number(self, path: Path, leaf: Any) -> Any:
        is_ours = isinstance(leaf, float) and USER_DATA not in marks_at(type(self.spec), path)
        return whole(leaf) if is_ours else leaf


def parse(model: type[S], data: Json, resource: str, earlier: Sequence[Problem] = ()) -> Parsed[S]:
    """Raises SpecError with `earlier`, the problems that the caller found, and all others."""
    if problem := _size_problem(data):
        raise SpecError(resource, [problem])
    spec, found = _read(model, data)
    names = list(check_container_names(spec))
    wrong = [each.meant or each.path for each in found + names if not each.warning and (each.meant or not each.in_key)]
    earlier = [*earlier, *names]
    if (shared := with_shared_template(spec, data, wrong)) != data:
        # Mistakes are reported where they were made, and not again for each group.
        earlier += [each for each in found if not _is_unknown(each, data)]
        data, (spec, found) = shared, _read(model, shared)
        found = [each for each in found if not each.warning]
    rules = list(spec.check_rules())
    set_aside = [each.path for each in found if not each.warning]
    missing_values = [*set_aside, *_unknown_text(spec), *(each.meant for each in found + rules if each.meant)]
    broken_rules = [each for each in rules if not each.rests_on(missing_values)]
    return _conclude(spec, data, resource, found, earlier, broken_rules)


def reread(model: type[S], data: Json, resource: str) -> Parsed[S]:
    """For a spec that passed before. It skips the rules between fields, so that a new rule blocks no upgrade."""
    spec, found = _read(model, data)
    return _conclude(spec, data, resource, found, (), ())


def _size_problem(data: Json) -> Problem | None:
    """A Serve config may still be text, in which a few aliases stand for much."""
    with suppress(ValueError):  # The field's own check reports it.
        if isinstance(data.get("serve"), str):
            data = {**data, "serve": load_document(data["serve"])}
    return size_problem(data)


def _conclude(
    spec: S, data: Json, resource: str, found: list[Problem], before: Sequence[Problem], after: Sequence[Problem]
) -> Parsed[S]:
    unknown = [each for each in found if _is_unknown(each, data)]
    problems = [*before, *(each for each in found if each not in unknown), *after]
    # A required key that is only misspelt is one mistake.
    meant = {each.meant for each in problems}
    problems = [each for each in dict.fromkeys(problems) if not (each.missing and each.path in meant)]
    if errors := [each for each in problems if not each.warning]:
        raise SpecError(resource, errors)
    defaulted = [each.path for each in unknown]
    defaulted += [path for path in _unknown_text(spec) if INTERPRETED in marks_at(type(spec), path)]
    return Parsed(spec, defaulted, problems, copied(data))


def _is_unknown(problem: Problem, data: Json) -> bool:
    return not (problem.in_key or problem.warning) and dig(data, *problem.path) == UNKNOWN


def _read(model: type[S], data: Json) -> tuple[S, list[Problem]]:
    """The spec without its bad values. Only each check's first findings count; later ones follow from the removals."""
    data = copied(data)
    spec, in_fields = _validated(model, data)
    in_templates = problems = _template_problems(spec)
    while errors := [problem for problem in problems if not problem.warning]:
        _remove(model, data, errors)
        spec = cast(S, model.model_validate(data))
        problems = _template_problems(spec)
    return spec, in_fields + in_templates


def _validated(model: type[S], data: Json) -> tuple[S, list[Problem]]:
    """Removes from `data` what the model refuses, until it passes."""
    first: list[Problem] = []
    while True:
        try:
            return cast(S, model.model_validate(data)), first
        except ValidationError as error:
            problems = [explain(model, data, detail) for detail in error.errors()]
        first = first or problems
        _remove(model, data, problems)


def _template_problems(spec: Spec) -> list[Problem]:
    holders: dict[Path, Json] = {spec.cluster_path: spec.cluster.pod_template}
    holders |= {spec.group_path(name, group): group.pod_template for name, group in spec.cluster.groups()}
    if cache := spec.cluster.model_cache:
        holders |= {(*spec.cluster_path, "model_cache"): cache.pod_template}
    return [found for at, template in holders.items() for found in check_pod_template(template, (*at, "pod_template"))]


def _remove(model: type[S], data: Json, errors: list[Problem]) -> None:
    if bad_keys := [error for error in errors if error.in_key]:
        _drop_keys(data, bad_keys)
    else:
        _set_aside(model, data, [error.path for error in errors])


def _drop_keys(data: Json, problems: list[Problem]) -> None:
    for problem in problems:
        holder = dig(data, *problem.path[:-1], default={})
        holder.pop(problem.path[-1], None)
        if problem.meant:
            holder.setdefault(problem.meant[-1], UNKNOWN)


def _set_aside(model: type[S], data: Json, paths: list[Path]) -> None:
    """Takes each value one step towards nothing: a wrong one becomes unknown, and an unknown one goes."""
    present = {path if len(path) == 1 or _has(data, path) else path[:-1] for path in paths}
    # Last first, so that a removal moves no value that is still to be handled.
    for path in sorted(present, key=lambda path: [(isinstance(step, str), step) for step in path], reverse=True):
        holder, key = dig(data, *path[:-1]), path[-1]
        if holder is data and (declared := model.model_fields.get(str(key))) and declared.is_required():
            holder[str(key)] = UNKNOWN if declared.annotation is str else {}
        elif holder[key] == UNKNOWN:
            del holder[key]
        else:
            holder[key] = UNKNOWN


def _has(data: Json, path: Path) -> bool:
    return isinstance(path[-1], int) or path[-1] in dig(data, *path[:-1])


def _unknown_text(spec: S) -> list[Path]:
    data = spec.model_dump()
    return [path for path, leaf in leaves(data) if leaf == UNKNOWN] if has_unknown(data) else []
