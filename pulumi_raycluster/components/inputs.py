"""From a user's arguments, with Outputs at any leaf, to plain data with placeholders."""

import inspect
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pulumi
from pydantic import BaseModel

from ..spec.components import MODELS, marks_of
from ..spec.limits import size_problem
from ..spec.marks import ADDS_RESOURCES, MAY_BE_SECRET, PLAIN, marks_at, must_be_plain
from ..spec.placeholders import UNKNOWN, key_for_secret, secret_placeholder
from ..spec.problems import Path, Problem
from ..spec.tree import Json, dig, leaves, map_leaves, whole
from .local_files import LocalFiles, may_be_local
from .sdk import typed_arguments_as_dict

_PLAIN_ADVICE = "decides which resources exist, so it cannot be an Output; use Outputs for the values inside it"
_SECRET_PLACES = (
    "values in `env`, `files`, `auth_token`, `restart_token`, Redis's settings, a check's headers and body, a job's "
    "`entrypoint`, `runtime_env` and `run_token`, and a Serve config's args, runtime_env and user_config"
)


@dataclass
class Resolved:
    data: Json = field(default_factory=dict)
    secrets: dict[str, Any] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    dependencies: set[pulumi.Resource] = field(default_factory=set)


class Arguments:
    """A private copy of the arguments, so that the caller may reuse and change its own."""

    def __init__(self, model: type[BaseModel], given: Mapping[str, Any], files: LocalFiles) -> None:
        self._files = files
        self._problems: list[Problem] = []
        self._data: Json = {key: _limited_copy(value, (key,), self._problems) for key, value in given.items()}
        self.keys = list(self._data)
        for path, leaf in leaves(self._data):
            if isinstance(leaf, pulumi.Output) and PLAIN in marks_at(model, path):
                self._problems.append(Problem(path, _PLAIN_ADVICE))

    def outline(self) -> Resolved:
        """What is known at once: every Output counts as unknown."""
        data = map_leaves(self._data, lambda _, leaf: UNKNOWN if isinstance(leaf, pulumi.Output) else leaf)
        return Resolved(data, problems=self._problems + self._files.read_into(data))

    async def resolve(self) -> Resolved:
        resolved = Resolved()
        resolved.data = await _resolve(self._data, (), resolved, secret=False)
        resolved.problems += self._files.read_into(resolved.data, resolved.secrets)
        return resolved


def counts_that_must_be_plain(outline: Json) -> Iterator[Problem]:
    """Each pod of a multi-host group is a resource of its own."""
    for path, value in leaves(outline):
        in_group = path[:-2] in (("workers",), ("cluster", "workers")) and str(path[-1]).endswith("replicas")
        if in_group and value == UNKNOWN and dig(outline, *path[:-1], "hosts", default=1) != 1:
            yield Problem(path, "decides which resources exist in a multi-host group, so it cannot be an Output")


def _limited_copy(value: Any, path: Path, problems: list[Problem]) -> Any:
    if problem := size_problem(value, path, typed_arguments_as_dict):
        problems.append(problem)
        return UNKNOWN
    return _copy(value, path, problems)


def _copy(value: Any, path: Path, problems: list[Problem]) -> Any:
    if isinstance(value, pulumi.Output):
        return value
    if inspect.isawaitable(value):
        return pulumi.Output.from_input(value)
    value = typed_arguments_as_dict(value)
    if isinstance(value, Mapping):
        for key in (key for key in value if not isinstance(key, str)):
            problems.append(Problem(path, f"has a key that is not plain text, of type {type(key).__name__}"))
        return {key: _copy(item, (*path, key), problems) for key, item in value.items() if isinstance(key, str)}
    if isinstance(value, list | tuple):
        return [_copy(item, (*path, index), problems) for index, item in enumerate(value)]
    if may_be_local(value, path):
        return value
    if isinstance(value, float) and not math.isfinite(value):
        problems.append(Problem(path, f"{value} is not a finite number"))
    elif isinstance(value, str) and "Calling __str__ on an Output" in value:
        problems.append(Problem(path, "holds an Output that was turned into text; use pulumi.Output.format instead"))
    elif isinstance(value, str) and ("\0" in value or (not value.isascii() and _has_surrogate(value))):
        problems.append(Problem(path, "holds a character that Kubernetes cannot carry; encode it, as base64 say"))
    elif value is None or isinstance(value, str | int | float):
        return value
    else:
        problems.append(Problem(path, f"is a {type(value).__name__}; use plain dicts, lists, text and numbers"))
    return UNKNOWN


def _has_surrogate(text: str) -> bool:
    return any("\ud800" <= character <= "\udfff" for character in text)


async def _resolve(value: Any, path: Path, resolved: Resolved, *, secret: bool) -> Any:
    if isinstance(value, pulumi.Output):
        resolved.dependencies |= await value.resources()
        inner = await value.future(with_unknowns=True)
        if not await value.is_known():
            return UNKNOWN
        if inner is None and ADDS_RESOURCES in marks_of(path):
            resolved.problems.append(Problem(path, "decides which resources exist, so an Output must give it a value"))
        if any(must_be_plain(model, path, inner) for model in MODELS.values()):
            resolved.problems.append(Problem(path, _PLAIN_ADVICE))
        inner = map_leaves(_limited_copy(inner, path, resolved.problems), lambda _, leaf: whole(leaf))
        return await _resolve(inner, path, resolved, secret=secret or await value.is_secret())
    if isinstance(value, dict):
        return {key: await _resolve(item, (*path, key), resolved, secret=secret) for key, item in value.items()}
    if isinstance(value, list):
        return [await _resolve(item, (*path, index), resolved, secret=secret) for index, item in enumerate(value)]
    if not secret or value is None:
        return value
    if may_be_local(value, path):
        resolved.problems.append(Problem(path, f"is a secret {type(value).__name__}; only text can be a secret file"))
        return UNKNOWN
    if MAY_BE_SECRET not in marks_of(path):
        advice = "if it is not sensitive, wrap it in pulumi.Output.unsecret"
        resolved.problems.append(Problem(path, f"is secret, but only {_SECRET_PLACES} can be; {advice}"))
        return UNKNOWN
    resolved.secrets[key_for_secret(path)] = value
    return secret_placeholder(key_for_secret(path))
