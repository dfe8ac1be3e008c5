"""Writes the Pulumi package schema, from which Pulumi makes an SDK for each other language."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import PurePath
from typing import Any

from pulumi_raycluster.components.graph import SECRET_OUTPUTS
from pulumi_raycluster.components.own_resources import PACKAGE
from pulumi_raycluster.plugin.construct import camel_case
from pulumi_raycluster.spec.fields import Archive, Asset, PodTemplateSpecArgs
from pulumi_raycluster.spec.tree import Json

from .examples import EXAMPLES
from .surface import (
    Choice,
    ComponentType,
    ListOf,
    MapOf,
    Property,
    RecordType,
    Scalar,
    Shape,
    Value,
    nested_records,
)

_PRIMITIVES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_BUILT_IN = {Any: "Any", Asset: "Asset", Archive: "Archive"}
_PYTHON_ONLY = (Scalar(bytes), Scalar(PodTemplateSpecArgs))


def schema_text(components: Sequence[ComponentType]) -> str:
    return json.dumps(package_schema(components), indent=2) + "\n"


def package_schema(components: Sequence[ComponentType]) -> Json:
    writer = _Writer(components)
    resources = {_token(each.name): writer.resource(each) for each in components}
    return {
        "name": PACKAGE,
        "version": version("pulumi-raycluster"),
        "displayName": "Ray on Kubernetes",
        "description": "Ray clusters, Ray Serve services and Ray jobs on Kubernetes, with no operator and no CRD.",
        "keywords": ["ray", "kubernetes", "kind/component"],
        "license": "Apache-2.0",
        "language": {"nodejs": {"packageName": "pulumi-raycluster", "respectSchemaVersion": True}},
        "resources": resources,
        "types": dict(sorted(writer.types.items())),
    }


def _token(name: str) -> str:
    return f"{PACKAGE}:index:{name}"


class _Writer:
    """Collects the named types as the resources come to refer to them."""

    def __init__(self, components: Sequence[ComponentType]) -> None:
        self.types: Json = {}
        records = [*nested_records(components), *(each.arguments for each in components)]
        self._field_names = {each.name for record in records for each in record.properties}

    def resource(self, component: ComponentType) -> Json:
        inputs = component.arguments.properties
        return {
            "isComponent": True,
            "description": self._prose(component.description) + _example(component.name),
            "inputProperties": self._properties(component.name, inputs),
            "requiredInputs": _required(inputs),
            "properties": self._properties(f"{component.name}Output", component.outputs),
            "required": _required(component.outputs),
        }

    def _properties(self, owner: str, properties: Sequence[Property]) -> Json:
        return {camel_case(each.name): self._property(owner, each) for each in properties}

    def _property(self, owner: str, field: Property) -> Json:
        written = self._type(field.value, owner + camel_case(f"_{field.name}"))
        description = self._prose(field.description)
        if field.default is not None:
            # Pulumi takes a default only for a primitive or an enum.
            if isinstance(field.default, dict | list) or "oneOf" in written:
                description = f"{description} The default is `{json.dumps(field.default)}`.".strip()
            else:
                written["default"] = field.default
        written |= {"secret": True} if field.name in SECRET_OUTPUTS and owner.endswith("Output") else {}
        return written | ({"description": description} if description else {})

    def _type(self, value: Value, enum_name: str) -> Json:
        # Other languages give a path as text, and their numbers take in the integers.
        shapes = [Scalar(str) if shape == Scalar(PurePath) else shape for shape in value.shapes]
        shapes = [shape for shape in shapes if shape not in _PYTHON_ONLY]
        options: list[Json] = []
        for shape in shapes:
            option = self._shape(shape, enum_name)
            if option not in options and not (shape == Scalar(int) and Scalar(float) in shapes):
                options.append(option)
        written = options[0] if len(options) == 1 else {"oneOf": options}
        return written | ({"plain": True} if value.plain else {})

    def _shape(self, shape: Shape, enum_name: str) -> Json:
        match shape:
            case Scalar(python) if python in _PRIMITIVES:
                return {"type": _PRIMITIVES[python]}
            case Scalar(python):
                return {"$ref": f"pulumi.json#/{_BUILT_IN[python]}"}
            case MapOf(item):
                return {"type": "object", "additionalProperties": self._type(item, enum_name)}
            case ListOf(item):
                return {"type": "array", "items": self._type(item, enum_name)}
            case Choice(values):
                members = [{"value": each} for each in values]
                return self._named(enum_name, {"type": _PRIMITIVES[type(values[0])], "enum": members})
            case RecordType(name, description, properties):
                body = {"properties": self._properties(name, properties), "required": _required(properties)}
                return self._named(name, {"type": "object", "description": self._prose(description), **body})

    def _named(self, name: str, definition: Json) -> Json:
        if self.types.setdefault(_token(name), definition) != definition:
            raise TypeError(f"two types of the schema would be named {name}; rename a model or a field")
        return {"$ref": f"#/types/{_token(name)}"}

    def _prose(self, text: str) -> str:
        """Descriptions mention other fields by their Python names."""
        return re.sub(
            r"`(\w+)`", lambda found: f"`{camel_case(found[1])}`" if found[1] in self._field_names else found[0], text
        )


def _example(name: str) -> str:
    code = "".join(f"```{language}\n{text}```\n" for language, text in EXAMPLES.get(name, {}).items())
    return "\n\n{{% examples %}}\n## Example Usage\n{{% example %}}\n" + code + "{{% /example %}}\n{{% /examples %}}"


def _required(properties: Sequence[Property]) -> list[str]:
    return [camel_case(each.name) for each in properties if each.required]
