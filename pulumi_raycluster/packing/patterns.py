"""Patterns in the syntax of .gitignore. As in git, each is held against one entry of a folder at a time."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

import pathspec


@dataclass(frozen=True)
class Pattern:
    #: The folder that it starts at, with a slash at its end.
    start: str
    #: Without the "!" of one that brings a file back.
    text: str
    leaves_out: bool
    compiled: pathspec.Pattern

    def covers(self, entry: str) -> bool:
        """Whether it matches the entry or a folder above it. A folder's path ends with a slash."""
        return bool(self.compiled.match_file(entry.removeprefix(self.start)))

    def matches(self, entry: str) -> bool:
        above = _folder_of(entry)
        if "/" not in self.text.rstrip("/").removeprefix("**/"):
            return bool(self.compiled.match_file(entry.removeprefix(above)))
        return self.covers(entry) and (above == self.start or self.text.endswith("**") or not self.covers(above))

    @property
    def gives_a_name(self) -> bool:
        """Unlike "*" or "*.yaml", which were not written with one file in mind."""
        return not self._last_part.startswith("*")

    @cached_property
    def literal(self) -> str:
        """Text that the name of every match holds. Looking for it is much quicker than matching."""
        plain = "" if "[" in self.text[: self.text.rstrip("/").rfind("/") + 1] else self._last_part
        return max(re.split(r"[*?\s]", re.split(r"[\[\\]", plain)[0]), key=len)

    @property
    def _last_part(self) -> str:
        return self.text.rstrip("/").rpartition("/")[2]


def read_patterns(start: str, lines: Iterable[str]) -> list[Pattern]:
    found = []
    for line in lines:
        with suppress(ValueError, re.error):  # To git, an invalid pattern matches nothing.
            for compiled in pathspec.GitIgnoreSpec.from_lines([line]).patterns:
                if compiled.include is not None:
                    found.append(Pattern(start, line.rstrip().removeprefix("!"), compiled.include, compiled))
    return found


def last_match(entry: str, patterns: Sequence[Pattern]) -> Pattern | None:
    name = entry.removeprefix(_folder_of(entry))
    for pattern in reversed(patterns):
        if pattern.literal in name and pattern.matches(entry):
            return pattern
    return None


def leaves_out(entry: str, patterns: Sequence[Pattern]) -> bool:
    match = last_match(entry, patterns)
    return bool(match and match.leaves_out)


def asks_by_name(entry: str, patterns: Sequence[Pattern]) -> bool:
    return any(not pattern.leaves_out and pattern.gives_a_name and pattern.matches(entry) for pattern in patterns)


def asking_for(name: str) -> str:
    """The pattern that brings this file back. An escape would be spelt one way in a program and another in a file."""
    plain = "".join(character if character.isprintable() else "?" for character in name)
    return "!" + re.sub(r"[\\*\[\]]| $", "?", plain)


def without_excluded(names: Iterable[str], excludes: Sequence[str]) -> list[str]:
    """For files that are no longer in one folder."""
    patterns = read_patterns("/", excludes)

    @cache
    def is_excluded(entry: str) -> bool:
        return entry.strip("/") != "" and (leaves_out(entry, patterns) or is_excluded(_folder_of(entry)))

    return [name for name in names if not (patterns and is_excluded(f"/{name}"))]


def _folder_of(entry: str) -> str:
    return entry[: entry.rstrip("/").rfind("/") + 1]
