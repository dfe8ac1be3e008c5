"""A manifest's values, each with its line and field, so that any message can point at its cause."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import yaml

from ..spec.documents import DocumentError, load_documents
from ..spec.problems import Path, dotted

_MOST_SHOWN = 100
#: A null that means something. Any other counts as absent, as it does to the API server.
NULL = object()


@dataclass(frozen=True)
class Sensitive:
    """Text that may reach a pod only through a Secret."""

    text: str = field(repr=False)


class ManifestError(ValueError):
    """Everything that keeps a file from being imported."""

    def __init__(self, file: str, errors: list[str]) -> None:
        self.errors = errors
        count = "1 problem" if len(errors) == 1 else f"{len(errors)} problems"
        rest = [f"and {len(errors) - _MOST_SHOWN} more"] if len(errors) > _MOST_SHOWN else []
        super().__init__("\n  - ".join([f"{file} has {count}:", *errors[:_MOST_SHOWN], *rest]))


@dataclass
class Findings:
    file: str
    errors: list[tuple["Node", str]] = field(default_factory=list)
    notices: list[tuple["Node", str]] = field(default_factory=list)
    #: The override that settles a notice, as a path of arguments, by the notice's message.
    settled_by: dict[str, Path] = field(default_factory=dict)


def in_order(findings: list[tuple["Node", str]]) -> list[str]:
    ordered = sorted(findings, key=lambda finding: finding[0].line)
    return list(dict.fromkeys(f"{node.place}: {message}" for node, message in ordered))


def once_each(findings: list[tuple["Node", str]]) -> list[str]:
    """Says each thing once, at its first place, and all that concerns one field together."""
    places: dict[str, list[Node]] = {}
    for node, message in sorted(findings, key=lambda finding: finding[0].line):
        places.setdefault(message, []).append(node)
    said: dict[str, list[str]] = {}
    for message, (first, *others) in places.items():
        lines = [str(line) for line in dict.fromkeys(each.line for each in others) if line != first.line]
        also = f" (also on line{'s' * (len(lines) > 1)} {', '.join(lines)})" if lines else ""
        said.setdefault(first.place, []).append(message + also)
    return [f"{place}: {'. Also: '.join(messages)}" for place, messages in said.items()]


@dataclass(eq=False)
class Node:
    """A value whose dicts and lists hold further nodes. Reading what is not there gives a node with no value."""

    value: Any = field(repr=False)
    report: Findings = field(repr=False)
    line: int = 0
    #: Tells apart the same field of two documents.
    document: int = 0
    path: Path = ()
    #: For text written as a block, whose lines are the file's own: how many come before it.
    block_offset: int | None = None
    #: Whether `text` differs from what the file says, as 1.1 does from 1.10.
    respelt: bool = False

    @property
    def place(self) -> str:
        file = f"{self.report.file}:{self.line}" if self.line else self.report.file
        return f"{file}: {dotted(self.path)}" if self.path else file

    @property
    def given(self) -> bool:
        return self.value is not None

    @property
    def text(self) -> str:
        """A scalar as text, whether or not it was quoted."""
        if isinstance(self.value, bool):
            return str(self.value).lower()
        return str(self.value) if isinstance(self.value, str | int | float) else ""

    @property
    def is_true(self) -> bool:
        return self.text.lower() == "true"

    @property
    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: each.plain for key, each in self.items()}
        if isinstance(self.value, list):
            return [each.plain for each in self]
        return None if self.value is NULL else self.value

    def __getitem__(self, key: str) -> "Node":
        found: Node | None = self.value.get(key) if isinstance(self.value, dict) else None
        return found or replace(self, value=None, path=(*self.path, key))

    def __setitem__(self, key: str, value: Any) -> None:
        child = self[key].becomes(value)
        self.value = {**(self.value if isinstance(self.value, dict) else {}), key: child}

    def __iter__(self) -> Iterator["Node"]:
        return iter([each for each in self.value if each.given] if isinstance(self.value, list) else [])

    def items(self) -> list[tuple[str, "Node"]]:
        return [(key, each) for key, each in self.value.items() if each.given] if isinstance(self.value, dict) else []

    def walk(self) -> Iterator["Node"]:
        """This node and every one inside it."""
        yield self
        for each in (*self, *(child for _, child in self.items())):
            yield from each.walk()

    def copy(self) -> "Node":
        """One that later edits to this node do not reach."""
        if isinstance(self.value, dict):
            return replace(self, value={key: each.copy() for key, each in self.items()})
        return replace(self, value=[each.copy() for each in self] if isinstance(self.value, list) else self.value)

    def named(self, name: str) -> "Node":
        """The list's last entry with that name."""
        return next((each for each in reversed(list(self)) if each["name"].value == name), self[name])

    def add(self, key: str, *entries: Any) -> None:
        """Appends to the list at `key`."""
        self[key] = [*self[key], *entries]

    def take(self) -> "Node":
        """Removes the value from the manifest, for a caller that gives it another home."""
        taken = replace(self)
        self.value = None
        return taken

    def becomes(self, value: Any) -> "Node":
        """Another value with this one's place. Nodes inside it keep their own."""
        if isinstance(value, Node):
            return value
        if isinstance(value, dict):
            value = {key: self.becomes(each) for key, each in value.items()}
        elif isinstance(value, list):
            value = [self.becomes(each) for each in value]
        return replace(self, value=value)

    def unless(self, default: Any) -> "Node":
        return self.becomes(None) if self.plain == default else self

    def at(self, path: Path) -> "Node":
        """The deepest node on the way to `path`, in which a list's entry may go by its name."""
        node = self
        for step in path:
            if isinstance(node.value, list):
                entries = list(node)
                found = entries[step] if isinstance(step, int) and step < len(entries) else node.named(str(step))
                node = found if found.given else node
            elif isinstance(node.value, dict) and step in node.value:
                node = node.value[step]
            else:
                break
        return node

    def holds(self, other: "Node") -> bool:
        return self.document == other.document and other.path[: len(self.path)] == self.path

    def error(self, message: str) -> None:
        self.report.errors.append((self, message))

    def notice(self, message: str, *, settled_by: Path = ()) -> None:
        """Only for what asks for a decision. Whatever acts as it did under KubeRay needs none."""
        self.report.notices.append((self, message))
        if settled_by:
            self.report.settled_by[message] = settled_by

    def drop(self, reason: str) -> None:
        if self.take().given:
            self.notice(f"is left out: {reason}")


def note_repeats(repeated: list[tuple[int, str]], place: Node, offset: int | None = 0) -> None:
    for line, key in repeated:
        node = replace(place, line=place.line if offset is None else offset + line)
        node.notice(f"the key {key!r} is set again further down, and only that value counts; remove one of them")


def located(data: Any, tree: yaml.Node, place: Node, *, offset: int | None = 0, null: Any = None) -> Node:
    """`offset` lines come before the text. Without one, every value is on the line of `place`."""

    def child(step: str | int, value: Any, start: yaml.Node, subtree: yaml.Node) -> Node:
        line = place.line if offset is None else offset + start.start_mark.line + 1
        inner = Node(None, place.report, line, place.document, (*place.path, step))
        return located(value, subtree, inner, offset=offset, null=null)

    if isinstance(data, dict):
        pairs = {key.value: (key, value) for key, value in tree.value}
        place.value = {key: child(key, value, *pairs[key]) for key, value in data.items()}
    elif isinstance(data, list):
        place.value = [child(index, data[index], each, each) for index, each in enumerate(tree.value)]
    else:
        place.value = null if data is None else data
        place.respelt = isinstance(data, int | float) and place.text != tree.value
        place.block_offset = tree.start_mark.line + 1 if getattr(tree, "style", None) == "|" else None
    return place


def embedded_document(text: Node, expected: str) -> Node:
    """Reads a field whose text is YAML itself, with the file's own lines where it is written as a block."""
    if not isinstance(text.value, str):
        return text
    try:
        documents = load_documents(text.value, allow_repeats=True)
    except DocumentError as error:
        line = text.block_offset + error.line if text.block_offset and error.line else text.line
        replace(text, line=line).error(f"is not valid YAML: {error.problem}")
        return text.becomes(None)
    if len(documents) != 1 or not isinstance(documents[0].data, dict):
        text.error(f"must hold {expected}")
        return text.becomes(None)
    data, tree, repeated = documents[0]
    note_repeats(repeated, text, text.block_offset)
    return located(data, tree, text.becomes(None), offset=text.block_offset, null=NULL)
