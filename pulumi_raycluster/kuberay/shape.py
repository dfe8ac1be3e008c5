"""Checks a manifest against the table of fields. A wrong value is removed, so that the rest can still be read."""

import re
from typing import Any

from ..spec.problems import nearest
from .field import CHANGED, REFUSED, TEXTS
from .fields import ANNOTATIONS, LABELS, SECTIONS
from .source import Node

_NAMES = {str: "text", int: "a whole number", bool: "true or false", dict: "a map", list: "a list"}
#: Keys in the name of the operator, of Ray or of a batch scheduler. `take_scheduling` has Kueue's.
_ACTED_ON = re.compile(
    r"([-\w.]+\.)?(ray\.io|volcano\.sh|yunikorn\.apache\.org|kai\.scheduler|scheduling\.(x-)?k8s\.io)/.*"
    r"|sla-waiting-time|priorityClassName"
)


def check_shape(node: Node, shape: Any) -> None:
    """No message quotes a value, which may be a password."""
    if isinstance(shape, tuple):
        if node.value not in (*shape, ""):
            node.take().error(f"must be {' or '.join(shape)}")
    elif isinstance(shape, list):
        for each in node if has_type(node, list) else ():
            check_shape(each, shape[0])
    elif isinstance(shape, type):
        has_type(node, shape)
    elif has_type(node, dict):
        if shape == TEXTS:
            for _, each in node.items():
                if isinstance(each.value, dict | list) or each.respelt:
                    has_type(each, str)
        else:
            _check_section(node, shape)


def has_type(node: Node, expected: type) -> bool:
    if expected is int and isinstance(node.value, float) and node.value.is_integer():
        node.value = int(node.value)
    if expected is object or type(node.value) is expected:
        return True
    advice = "; put it in quotes" if expected is str and not isinstance(node.value, list) else ""
    advice = "; write it without quotes" if expected in (int, bool) and isinstance(node.value, str) else advice
    if node.take().given:
        node.error(f"is not {_NAMES[expected]}{advice}")
    return False


def _check_section(node: Node, section: str) -> None:
    fields = SECTIONS[section]
    written = {key for key, each in node.items() if each.value != ""}
    for key, child in list(node.value.items()):
        if key in fields:
            if child.given:
                check_shape(child, fields[key].shape)
            if child.given and fields[key].fate == CHANGED:
                child.notice(fields[key].note)
        elif meant := nearest(key, fields):
            written.add(meant)
            child.take().error(f"unknown field; did you mean {meant!r}?")
        else:
            child.take().error(f"unknown field; {section} has {', '.join(sorted(fields))}")
    for key, field in fields.items():
        if field.required and key not in written:
            node[key].take().error("is required")


def check_metadata(metadata: Node) -> None:
    """Notes each label and annotation of the manifest itself that the operator, Ray or a scheduler would read."""
    for kind, known, others in (("annotation", ANNOTATIONS, LABELS), ("label", LABELS, ANNOTATIONS)):
        for key, value in metadata[f"{kind}s"].items():
            if key in known:
                if known[key].fate == CHANGED and value.text != "false":
                    value.notice(known[key].note)
                elif known[key].fate == REFUSED:
                    value.error(known[key].note)
            elif key.startswith("ray.io/") and (meant := nearest(key, known, cutoff=0.9)):
                value.take().error(f"unknown key; did you mean {meant!r}?")
            elif _ACTED_ON.fullmatch(key) and key in others:
                place = "labels" if others is LABELS else "annotations"
                value.notice(f"has no effect among the {kind}s; move it to the {place}, or remove it")
            elif _ACTED_ON.fullmatch(key):
                value.notice(
                    "reaches no pod or pod group; move it to the pod templates if it works there, or remove it"
                )


def copied(node: Node, section: str) -> dict[str, Node]:
    """The section's fields that an argument takes as they are."""
    fields = SECTIONS[section].items()
    return {field.argument: node[key].unless(field.default) for key, field in fields if field.argument}


def refuse(holder: Node, section: str, key: str) -> None:
    if holder[key].value:
        holder[key].error(SECTIONS[section][key].note)


def refuse_multikueue(spec: Node) -> None:
    if spec["managedBy"].text.startswith("kueue"):
        spec["managedBy"].error("MultiKueue needs the operator. Remove it, and give Pulumi that cluster's provider.")
