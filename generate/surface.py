"""The components' arguments and outputs, described in no language's terms.

The typed arguments, the schema and the reference page are all written from this, so they cannot disagree.
"""

import ast
import inspect
import itertools
import textwrap
import types
import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from pulumi_raycluster.plugin.construct import COMPONENTS, output_types
from pulumi_raycluster.spec.fields import Accepts, Archive, Asset, Model, PodTemplateSpecArgs
from pulumi_raycluster.spec.marks import PLAIN, PlainIf, arguments_of

_SCALARS = (str, int, float, bool, PurePath, Any, bytes, Asset, Archive, PodTemplateSpecArgs)


@dataclass(frozen=True)
class Value:
    """What may stand in one place: a field, or an item of a dict or a list."""

    shapes: tuple["Shape", ...]
    nullable: bool = False
    #: It cannot be an Output as a whole.
    plain: bool = False


@dataclass(frozen=True)
class Scalar:
    python: Any


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]


@dataclass(frozen=True)
class MapOf:
    item: Value


@dataclass(frozen=True)
class ListOf:
    item: Value


@dataclass(frozen=True)
class Property:
    name: str
    value: Value
    description: str
    required: bool = False
    #: None where there is nothing to show: no default, or an empty one.
    default: Any = None


@dataclass(frozen=True)
class RecordType:
    name: str
    description: str
    properties: tuple[Property, ...]


Shape = Scalar | Choice | MapOf | ListOf | RecordType


@dataclass(frozen=True)
class ComponentType:
    resource: type
    name: str
    description: str
    arguments: RecordType
    outputs: tuple[Property, ...]


def components() -> list[ComponentType]:
    return [
        ComponentType(kind, kind.__name__, _summary(kind), _arguments(kind.__name__, model), _outputs(kind))
        for kind, model in COMPONENTS.items()
    ]


def nested_records(described: Sequence[ComponentType]) -> list[RecordType]:
    """Each model that the components' arguments lead to, once, and after those that it uses."""
    values = [each.value for component in described for each in component.arguments.properties]
    found: dict[str, RecordType] = {}
    for record in itertools.chain.from_iterable(map(_records_in, values)):
        if found.setdefault(record.name, record) != record:
            raise TypeError(f"two models are named {record.name}; rename one")
    return list(found.values())


def describe(model: type[BaseModel]) -> RecordType:
    # pydantic could read these, but would do so at every import.
    bases = [each for each in reversed(model.__mro__) if issubclass(each, Model)]
    texts = {name: text for each in bases for name, text in _attribute_docstrings(each).items()}
    properties = tuple(_property(name, model.model_fields[name], texts.get(name, "")) for name in arguments_of(model))
    return RecordType(model.__name__, _summary(model), properties)


def _arguments(name: str, model: type[BaseModel]) -> RecordType:
    record = describe(model)
    # The model requires `name`, but the component fills it in from the resource's name.
    properties = tuple(replace(each, required=False) if each.name == "name" else each for each in record.properties)
    return replace(record, name=name, properties=properties)


def _property(name: str, field: FieldInfo, description: str) -> Property:
    default = None if field.is_required() else field.get_default(call_default_factory=True, validated_data={})
    if isinstance(default, BaseModel):
        default = default.model_dump(exclude_defaults=True)
    return Property(
        name,
        _value(field.annotation, field.metadata),
        description,
        required=field.is_required(),
        default=None if default in ({}, []) else default,
    )


def _value(annotation: Any, marks: Sequence[Any] = ()) -> Value:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return _value(arguments[0], [*arguments[1:], *marks])
    if origin in (typing.Union, types.UnionType):
        options = [_value(each) for each in arguments]
    elif annotation is types.NoneType:
        options = [Value((), nullable=True)]
    else:
        options = [Value((_shape(annotation),))]
    options += [_value(each) for mark in marks if isinstance(mark, Accepts) for each in mark.types]
    shapes = [shape for option in options for shape in option.shapes]
    return Value(
        tuple(shape for index, shape in enumerate(shapes) if shape not in shapes[:index]),
        nullable=any(option.nullable for option in options),
        plain=any(map(_is_plain, marks)) or any(option.plain for option in options),
    )


def _shape(annotation: Any) -> Shape:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return Choice(arguments)
    if origin is dict:
        return MapOf(_value(arguments[1]))
    if origin is list:
        return ListOf(_value(arguments[0]))
    if annotation in _SCALARS:
        return Scalar(annotation)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return describe(annotation)
    raise TypeError(f"cannot describe {annotation!r}; use a model, dict, list, Literal, str, int, float or bool")


def _records_in(value: Value) -> Iterator[RecordType]:
    for shape in value.shapes:
        if isinstance(shape, MapOf | ListOf):
            yield from _records_in(shape.item)
        elif isinstance(shape, RecordType):
            for each in shape.properties:
                yield from _records_in(each.value)
            yield shape


def _outputs(resource: type) -> tuple[Property, ...]:
    descriptions = _attribute_docstrings(resource)
    return tuple(
        Property(name, _value(output), descriptions.get(name, ""), required=True)
        for name, output in output_types(resource).items()
    )


@cache
def _attribute_docstrings(owner: type) -> dict[str, str]:
    """Python does not keep these, so they are read from the source."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0]
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in itertools.pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = _one_line(text)
    return found


def _summary(owner: type) -> str:
    return _one_line(owner.__doc__ or "")


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _is_plain(mark: object) -> bool:
    return mark == PLAIN or (isinstance(mark, PlainIf) and mark.mostly)
