"""What a field does, declared in its `Annotated[...]`.

A field with no mark gets the cautious behaviour: a new value needs new pods, a secret is refused, and a preview
shows the pods as unknown while the value is.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel

from .limits import holds_files
from .problems import ANY, Path


@dataclass(frozen=True)
class Mark:
    name: str
    #: Whether it also holds for everything inside the field.
    inherited: bool = False


#: The field decides which resources exist, and so cannot be an Output as a whole.
PLAIN = Mark("plain")
#: Setting it at all adds resources. So an empty dict is a value, and an Output may not give None.
ADDS_RESOURCES = Mark("adds resources")
#: The package fills it in from other arguments. It is no argument itself, and a change to it is no edit.
DERIVED = Mark("derived", inherited=True)
#: Its presence turns something on, which a preview reports in those words.
FEATURE = Mark("feature")
#: The value can reach its pod through a Kubernetes Secret.
MAY_BE_SECRET = Mark("may be secret")
#: It decides how many pods there are.
SIZE = Mark("size")
#: Running pods can take a new value. Adding this to a released field, or removing it, changes stored digests.
LIVE = Mark("live", inherited=True)
#: The renderer acts on this text, where it would copy any other. So unknown text is rendered as a default.
INTERPRETED = Mark("interpreted", inherited=True)
#: An application reads it, and may tell 1.0 from 1.
USER_DATA = Mark("user data", inherited=True)
#: It may change the ports that pods listen on.
MOVES_PORTS = Mark("moves ports", inherited=True)
#: It may change the ports of its own Service.
SELECTS_PORTS = Mark("selects ports", inherited=True)


def affects(key: str) -> Mark:
    """It shapes the object with this key, other than a workload, so a preview hides that while it is unknown."""
    return Mark(f"affects {key}", inherited=True)


@dataclass(frozen=True)
class PlainIf:
    """An Output may give the field any value but those that pass this test, which decide which resources exist."""

    test: Callable[[Any], bool]
    #: Whether most values pass, so that the typed arguments and the schema offer no Output at all.
    mostly: bool = False


class Inside:
    """Marks parts of another project's format, by dotted path. "*" is any step, and "**.key" is a key at any depth."""

    def __init__(self, mark: Mark, *patterns: str) -> None:
        self.mark, self._patterns = mark, [pattern.split(".") for pattern in patterns]

    def covers(self, path: Path) -> bool:
        return any(steps[1] in path if steps[0] == "**" else _starts_with(path, steps) for steps in self._patterns)


def marks_at(model: type[BaseModel] | UnionType, path: Path) -> frozenset[Mark]:
    """Returns the marks at `path` in a model, or in any of a union of models."""
    # All files of a folder have the same marks.
    return _marks_at(model, (*path[:-1], ANY) if holds_files(path[:-1]) else path)


@lru_cache(maxsize=2**14)
def _marks_at(model: type[BaseModel] | UnionType, path: Path) -> frozenset[Mark]:
    found = set()
    for note, rest in _along(model, path):
        if isinstance(note, Mark) and (note.inherited or not rest):
            found.add(note)
        elif isinstance(note, Inside) and note.covers(rest):
            found.add(note.mark)
    return frozenset(found)


def arguments_of(model: type[BaseModel]) -> list[str]:
    """The fields that users write."""
    return [name for name, field in model.model_fields.items() if DERIVED not in field.metadata]


def must_be_plain(model: type[BaseModel], path: Path, value: Any) -> bool:
    return any(isinstance(each, PlainIf) and not rest and each.test(value) for each, rest in _along(model, path))


def model_at(model: type[BaseModel], path: Path) -> type[BaseModel]:
    found: type[BaseModel] = next(each for each, rest in _along(model, path) if not rest and _fields(each))
    return found


def _along(annotation: Any, path: Path, metadata: Sequence[Any] = ()) -> Iterator[tuple[Any, Path]]:
    """Each type and each piece of metadata on the way to `path`, with the steps that remain from there."""
    yield from ((each, path) for each in (annotation, *metadata))
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _along(arguments[0], path, arguments[1:])
    elif origin in (Union, UnionType):
        for option in arguments:
            yield from _along(option, path)
    elif path and origin in (dict, list):
        yield from _along(arguments[-1], path[1:])
    elif path and (field := _fields(annotation).get(str(path[0]))):
        yield from _along(field.annotation, path[1:], field.metadata)


def _fields(annotation: Any) -> dict[str, Any]:
    return getattr(annotation, "model_fields", {}) if get_origin(annotation) is None else {}


def _starts_with(path: Path, steps: list[str]) -> bool:
    return len(path) >= len(steps) and all(wanted in (ANY, step) for wanted, step in zip(steps, path, strict=False))
