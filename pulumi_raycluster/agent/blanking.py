"""Blanks secrets out of text. Do that before the text is cut, wrapped or indented, or a secret is no longer found."""

from __future__ import annotations

import base64
import codecs
import json
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from .protocol import SecretReference

#: How much of a reply a message quotes.
SHOWN_CHARACTERS = 400
_MARK = "[secret]"
#: A shorter value would match everywhere, and so give itself away.
_SHORTEST = 4
#: A shorter line of a secret file, such as a bracket, is no secret by itself.
_SHORTEST_LINE = 16
_URL_PASSWORD = re.compile(r"://[^\s:/@]*:([^\s/]+)@")


def secret_values(
    get_secret: Callable[[str], dict[str, Any] | None], references: Iterable[SecretReference]
) -> set[str]:
    """Reads the user's own Secrets that Ray's pods read, whose values must be blanked like those of the program."""
    keys: dict[str, set[str | None]] = {}
    for reference in references:
        keys.setdefault(reference["name"], set()).add(reference["key"])
    values = set()
    for name, wanted in keys.items():
        for key, value in ((get_secret(name) or {}).get("data") or {}).items():
            if key in wanted or None in wanted:
                values.add(base64.b64decode(value).decode(errors="replace"))
    return values


def blank_out(text: str, secrets: Iterable[str]) -> str:
    """The text may be the end of a log that another has cut, and so begin in the middle of a secret."""
    forms = _forms(tuple(secrets))
    return _without(text, _occurrences(text, forms) + _cut_off_start(text, forms))


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)


class BlankedStream:
    """Blanks bytes that arrive in pieces. It holds back whatever may turn out to be the start of a secret."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._forms = _forms(tuple(secrets))
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held, self._at_start = "", True

    def feed(self, data: bytes, *, last: bool = False) -> str:
        text = self._held + self._decoder.decode(data, last)
        spans = _occurrences(text, self._forms)
        if self._at_start:
            spans += _cut_off_start(text, self._forms)
        end = len(text) if last else _unfinished_from(text, self._forms)
        for start, stop in sorted(spans, reverse=True):
            if start < end < stop:
                end = start
        self._held, self._at_start = text[end:], self._at_start and not end
        return _without(text[:end], [span for span in spans if span[0] < end])


@lru_cache(maxsize=4)
def _forms(secrets: tuple[str, ...]) -> set[str]:
    """Each secret and its telling parts, in the ways that programs print them."""
    parts = set(secrets)
    for secret in secrets:
        lines = secret.strip().splitlines()
        parts.add("\n".join(lines))
        parts.add(re.sub(r"^(Basic|Bearer) ", "", secret.strip()))
        parts.update(line.strip() for line in lines if len(line.strip()) >= _SHORTEST_LINE)
        parts.update(_URL_PASSWORD.findall(secret))
    forms = set()
    for part in parts:
        if len(part) >= _SHORTEST:
            quoted = (repr(part), json.dumps(part), json.dumps(part, ensure_ascii=False))
            in_shell = part.replace("'", "'\"'\"'")
            forms.update([part, in_shell, quote(part, safe=""), *(text[1:-1] for text in quoted)])
    return forms


def _occurrences(text: str, forms: set[str]) -> list[tuple[int, int]]:
    return [(start, start + len(form)) for form in forms for start in _positions(form, text)]


def _cut_off_start(text: str, forms: set[str]) -> list[tuple[int, int]]:
    if len(text) < _SHORTEST:
        return []
    endings = [form[start:] for form in forms for start in _positions(text[:_SHORTEST], form)]
    return [(0, len(ending)) for ending in endings if text.startswith(ending)]


def _unfinished_from(text: str, forms: set[str]) -> int:
    """Where the text's end begins to look like a secret that more text could complete."""
    earliest = len(text)
    for form in forms:
        for start in _positions(form[0], text, max(0, len(text) - len(form) + 1)):
            if form.startswith(text[start:]):
                earliest = min(earliest, start)
    return earliest


def _positions(part: str, text: str, start: int = 0) -> Iterable[int]:
    while (found := text.find(part, start)) >= 0:
        yield found
        start = found + 1


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    """Secrets that overlap give one mark."""
    pieces, shown_from = [], 0
    for start, stop in sorted(spans):
        if start >= shown_from:
            pieces += [text[shown_from:start], _MARK]
        shown_from = max(shown_from, stop)
    return "".join([*pieces, text[shown_from:]])
