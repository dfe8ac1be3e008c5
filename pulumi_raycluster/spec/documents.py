"""Reading YAML and JSON text into plain data, within limits."""

import json
import math
import re
from collections.abc import Hashable
from typing import Any, ClassVar

import yaml

MAX_CHARACTERS = 10_000_000
MAX_DEPTH = 100
MAX_VALUES = 1_000_000

_JSON_KINDS = ("null", "bool", "int", "float", "str", "seq", "map")


class _Loader(yaml.SafeLoader):
    """Gives only what JSON can hold, and refuses a key that is written twice."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith((":timestamp", ":value"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and not key.tag.endswith(":merge"):
                if key.value in seen:
                    raise _fault(f"the key {key.value!r} is repeated", key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        kind = node.tag.rpartition(":")[2]
        value = super().construct_object(node, deep) if kind in _JSON_KINDS else math.nan
        if isinstance(value, float) and not math.isfinite(value):
            found = repr(node.value) if kind == "float" else f"a value tagged {kind}"
            raise _fault(f"{found} cannot be sent as JSON", node.start_mark)
        return value


def _fault(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


# YAML 1.1 reads JSON's 1e-5 as text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?\d+(\.\d*)?[eE][-+]?\d{1,2}$"), list("-+0123456789")
)


def load_document(text: str) -> Any:
    """The one document in `text`. Raises ValueError with the line of the fault."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"is longer than the limit of {MAX_CHARACTERS:,} characters")
    if "\t" in text and _is_json(text):
        text = text.replace("\t", " ")  # JSON may be indented with tabs, and YAML may not.
    try:
        _check_size(text)
        documents = [each for each in yaml.load_all(text, _Loader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(f"is not valid YAML: {line}{error.problem}") from None
    except (yaml.YAMLError, LookupError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"is not valid YAML: {str(error).splitlines()[0]}") from None
    if len(documents) != 1:
        raise ValueError(f"holds {len(documents)} YAML documents; it must hold one")
    return documents[0]


def _is_json(text: str) -> bool:
    try:
        json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return False
    return True


def _check_size(text: str) -> None:
    """Counts values and depth with aliases expanded, before anything is built."""
    anchors: dict[str, tuple[int, int]] = {}
    open_nodes: list[list[Any]] = []  # Each holds the anchor, the count at its start and the deepest level in it.
    values = 0
    for event in yaml.parse(text, _Loader):
        depth = len(open_nodes)
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append([event.anchor, values, depth])
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start, depth = open_nodes.pop()
            anchors[anchor] = (values - start, depth - len(open_nodes))
        elif isinstance(event, yaml.AliasEvent):
            if any(event.anchor == node[0] for node in open_nodes):
                raise _fault("an alias refers to itself", event.start_mark)
            size, height = anchors.get(str(event.anchor), (1, 0))
            values, depth = values + size, depth + height
        elif isinstance(event, yaml.ScalarEvent):
            # Long text counts as many values, or aliases of it would get round the limit on characters.
            size = 1 + len(event.value) * MAX_VALUES // MAX_CHARACTERS
            anchors[str(event.anchor)] = (size, 0)
            values += size
        if open_nodes:
            open_nodes[-1][2] = max(open_nodes[-1][2], depth)
        if depth > MAX_DEPTH or values > MAX_VALUES:
            limits = f"it is over the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values"
            raise _fault(limits, event.start_mark)
