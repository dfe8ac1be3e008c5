"""The components, for programs in other languages: camelCase in and out, and all else as in Python."""

import inspect
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import pulumi
from pulumi import provider
from pydantic import BaseModel

from ..components.cluster import RayCluster
from ..components.job import RayJob
from ..components.own_resources import IN_PLUGIN, PACKAGE
from ..components.service import RayService
from ..spec.components import RayClusterSpec, RayJobSpec, RayServiceSpec
from ..spec.tree import whole

#: Each component, and the model of its arguments.
COMPONENTS: dict[type, type[BaseModel]] = {RayCluster: RayClusterSpec, RayService: RayServiceSpec, RayJob: RayJobSpec}


class Components(provider.Provider):
    def __init__(self) -> None:
        super().__init__(version("pulumi-raycluster"), schema_file().read_text("utf-8"))
        self._components = {f"{PACKAGE}:index:{component.__name__}": component for component in COMPONENTS}

    def construct(
        self, name: str, resource_type: str, inputs: pulumi.Inputs, options: pulumi.ResourceOptions | None = None
    ) -> provider.ConstructResult:
        if not (component := self._components.get(resource_type)):
            raise pulumi.RunError(f"There is no {resource_type}. The types are {', '.join(self._components)}.")
        IN_PLUGIN.set(True)
        made = component(name, options, **in_python(inputs, [COMPONENTS[component]]))
        outputs = {camel_case(output): getattr(made, output) for output in output_types(component)}
        return provider.ConstructResult(made.urn, outputs)


def schema_file() -> Path:
    """Finds the schema. A wheel has it inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return next(path for folder in (package, package.parent) if (path := folder / "schema.json").exists())


def output_types(component: type) -> dict[str, Any]:
    annotations = inspect.get_annotations(component, eval_str=True)
    return {name: get_args(output)[0] for name, output in annotations.items() if not name.startswith("_")}


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def in_python(value: Any, annotations: list[Any]) -> Any:
    """Renames the keys that are fields. Those that the user chose, or that are Kubernetes' or Ray's, stay."""
    if isinstance(value, pulumi.Output):
        return value.apply(lambda inner: in_python(inner, annotations))
    if not isinstance(value, list | Mapping):
        return whole(value)
    items = []
    fields: dict[str, tuple[str, list[Any]]] = {}
    for option in _alternatives(annotations):
        if get_origin(option) in (dict, list):
            items.append(get_args(option)[-1])
        elif isinstance(option, type) and issubclass(option, BaseModel):
            fields |= {camel_case(name): (name, [field.annotation]) for name, field in option.model_fields.items()}
    if isinstance(value, list):
        return [in_python(item, items) for item in value]
    renamed = {}
    for key, item in value.items():
        name, inner = fields.get(key, (key, items))
        renamed[name] = in_python(item, inner)
    return renamed


def _alternatives(annotations: list[Any]) -> Iterator[Any]:
    for annotation in annotations:
        if get_origin(annotation) is Annotated:
            yield from _alternatives([get_args(annotation)[0]])
        elif get_origin(annotation) in (Union, UnionType):
            yield from _alternatives(list(get_args(annotation)))
        else:
            yield annotation
