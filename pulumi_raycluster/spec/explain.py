"""Rewords pydantic's errors as the field, the value found and the fix."""

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from .checks.pod_template import POD_SPEC_KEYS
from .cluster import Cluster
from .groups import Group
from .kinds.base import Component
from .marks import arguments_of, model_at
from .problems import Path, Problem, dotted, misspelt, nearest, required, shown
from .tree import Json, dig

# Steps that pydantic adds to a location: for a dict's key, and for the branches of TextOrSecret and SourceOrSettings.
_MARKERS = ("[key]", "<text>", "<reference>", "<settings>")
_MESSAGES = {
    "bool_parsing": "is not True or False",
    "bool_type": "is not True or False",
    "dict_type": "is not a dict",
    "finite_number": "is not a finite number",
    "float_parsing": "is not a number; write it without a unit",
    "float_type": "is not a number",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be {ge:g} or more",
    "int_from_float": "is not a whole number",
    "int_parsing": "is not a whole number",
    "int_type": "is not a whole number",
    "less_than": "is too large",
    "less_than_equal": "must be {le:g} or less",
    "list_type": "is not a list",
    "literal_error": "must be {expected}",
    "model_type": "is not a dict",
    "string_type": "is not text",
    "too_short": "is empty; leave it out",
}


def explain(model: type[BaseModel], data: Json, detail: ErrorDetails) -> Problem:
    path: Path = ()
    for step in detail["loc"]:
        holder = dig(data, *path)
        if step not in _MARKERS or (isinstance(holder, dict) and step in holder):
            path = (*path, step)
    if detail["type"] == "missing":
        return required(path)
    if detail["type"] == "extra_forbidden":
        return _unknown_key(model_at(model, path[:-1]), path)
    template = _MESSAGES.get(detail["type"])
    message = template.format(**detail.get("ctx", {})) if template else detail["msg"].removeprefix("Value error, ")
    if detail["loc"][-1] == "[key]":
        return Problem(path, f"the name {shown(detail['input'])} {message}", in_key=True)
    if detail["type"] == "string_type" and isinstance(detail["input"], int | float):
        message += "; put it in quotes"
    # A whole document may hold a password, and its message gives the line.
    is_document = isinstance(detail["input"], str) and "\n" in detail["input"] and path == ("serve",)
    return Problem(path, message if is_document else f"{shown(detail['input'])} {message}")


def _unknown_key(model: type[BaseModel], path: Path) -> Problem:
    key, known = str(path[-1]), sorted(arguments_of(model))
    if issubclass(model, Component) and key in Cluster.model_fields:
        advice = f"it belongs under {dotted(model.cluster_path)!r}"
    elif issubclass(model, Cluster) and key in Group.model_fields:
        advice = "it belongs under 'head' or a worker group"
    elif issubclass(model, Group | Cluster) and not nearest(key, known) and (meant := nearest(key, POD_SPEC_KEYS)):
        advice = f"set it as pod_template.spec.{meant}"
    elif meant := nearest(key, known, cutoff=0.6):
        return misspelt(path, meant)
    else:
        advice = f"the keys are {', '.join(known)}"
    return Problem(path, f"unknown key; {advice}", in_key=True)
