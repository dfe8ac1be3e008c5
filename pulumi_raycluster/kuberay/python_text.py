"""Writes data as Python source that `ruff format` leaves alone, at any line length from 88 up."""

from dataclasses import dataclass, field
from typing import Any

_WIDTH = 88
_INDENT = "    "


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: list[Any]
    keywords: dict[str, Any] = field(default_factory=dict)


def source(value: Any, before: str = "", after: str = "", indent: str = "") -> str:
    """On one line if it fits. Otherwise one entry to a line, which the trailing comma then preserves."""
    line = f"{indent}{before}{_flat(value)}{after}"
    opening, entries, closing = _parts(value)
    # A formatter counts a wide character twice.
    if not entries or ("\n" not in line and len(line) + sum(not each.isascii() for each in line) <= _WIDTH):
        return line
    lines = [source(item, label, ",", indent + _INDENT) for label, item in entries]
    return "\n".join([f"{indent}{before}{opening}", *lines, f"{indent}{closing}{after}"])


def _parts(value: Any) -> tuple[str, list[tuple[str, Any]], str]:
    if isinstance(value, dict):
        return "{", [(f"{_quoted(key)}: ", item) for key, item in value.items()], "}"
    if isinstance(value, list):
        return "[", [("", item) for item in value], "]"
    if isinstance(value, Call):
        positional = [("", Code(_quoted(item)) if isinstance(item, str) else item) for item in value.arguments]
        return f"{value.function}(", positional + [(f"{key}=", item) for key, item in value.keywords.items()], ")"
    return "", [], ""


def _flat(value: Any) -> str:
    opening, entries, closing = _parts(value)
    if opening:
        return opening + ", ".join(label + _flat(item) for label, item in entries) + closing
    if isinstance(value, str):
        return _block(value) or _quoted(value)
    return value.text if isinstance(value, Code) else repr(value).replace("e+", "e")


def _quoted(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    escaped = "".join(f"\\{each}" if each == quote else repr(each)[1:-1] for each in text)
    return f"{quote}{escaped}{quote}"


def _block(text: str) -> str | None:
    """A file's text stays readable."""
    quotes = "'''" if '"""' in text else '"""'
    if "\n" not in text.strip() or quotes in text or text[-1] in "'\"" or not text.replace("\n", "").isprintable():
        return None
    return quotes + "\\\n" + text.replace("\\", "\\\\") + quotes
