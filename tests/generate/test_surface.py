"""Kinds of field that the models may come to have reach all three generated files."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal

import pytest

from generate.__main__ import tidied
from generate.reference import reference_text
from generate.schema import package_schema
from generate.surface import ComponentType, ListOf, MapOf, RecordType, Shape, components, describe
from generate.typed_args import args_text
from pulumi_raycluster.plugin.construct import COMPONENTS, camel_case, in_python
from pulumi_raycluster.spec.fields import Model, Text
from pulumi_raycluster.spec.marks import PLAIN


class Rule(Model):
    """One rule."""

    match_mode: Literal["any", "all"] | None = None
    r"""Read as <a>|<b>, or as `\d+`. This goes on for long enough that it cannot stay on a single line
    of the module, and it ends in a "quote"
    """


class Policy(Model):
    """Some rules."""

    rules: Annotated[list[Rule], PLAIN]
    weight: Text = "1"
    """Scales `match_mode`."""


POLICY = [ComponentType(object, "Policy", "A policy.", describe(Policy), ())]


def test_typed_arguments() -> None:
    source = tidied(args_text(POLICY))
    module: dict[str, Any] = {}
    exec(source, module)
    assert module["PolicyArgs"].__required_keys__ == {"rules"}
    assert "rules: Required[Sequence[pulumi.Input[RuleArgs]]]" in source
    assert 'match_mode: pulumi.Input[Literal["any", "all"] | None]' in source
    assert "PurePath" not in source
    assert max(map(len, source.splitlines())) <= 120


def test_schema() -> None:
    schema = package_schema(POLICY)
    inputs = schema["resources"]["raycluster:index:Policy"]["inputProperties"]
    assert inputs["rules"] == {"type": "array", "items": {"$ref": "#/types/raycluster:index:Rule"}, "plain": True}
    assert inputs["weight"] == {
        "oneOf": [{"type": "string"}, {"type": "number"}],
        "description": 'Scales `matchMode`. The default is `"1"`.',
    }
    assert schema["types"]["raycluster:index:RuleMatchMode"]["enum"] == [{"value": "any"}, {"value": "all"}]


def test_reference() -> None:
    page = reference_text(POLICY)
    assert "| `rules` | *plain* list of [Rule](#rule) | required |" in page
    assert r"Read as &lt;a>\|&lt;b>, or as `\d+`." in page


def test_a_type_that_pulumi_cannot_carry_is_refused() -> None:
    class Odd(Model):
        tags: set[str]

    with pytest.raises(TypeError, match=r"cannot describe set\[str\]"):
        describe(Odd)


def every_field(shapes: tuple[Shape, ...], spell: Callable[[str], str]) -> Iterator[Any]:
    """A value of each shape, with every field that it can have."""
    for shape in shapes:
        if isinstance(shape, RecordType):
            for field in shape.properties:
                yield from ({spell(field.name): value} for value in every_field(field.value.shapes, spell))
        elif isinstance(shape, MapOf):
            yield from ({"usersKey": value} for value in every_field(shape.item.shapes, spell))
        elif isinstance(shape, ListOf):
            yield from ([value] for value in every_field(shape.item.shapes, spell))
        else:
            yield "text"


@pytest.mark.parametrize("component", components(), ids=lambda component: component.name)
def test_the_plugin_gives_every_field_of_the_schema_its_python_name(component: ComponentType) -> None:
    given, model = every_field((component.arguments,), camel_case), COMPONENTS[component.resource]
    assert [in_python(value, [model]) for value in given] == list(every_field((component.arguments,), str))
