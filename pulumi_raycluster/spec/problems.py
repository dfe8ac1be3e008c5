"""How a mistake in a spec is reported: the field, the value found and the fix."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Path = tuple[str | int, ...]


def dotted(path: Path) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


@dataclass(frozen=True)
class Problem:
    path: Path
    message: str
    #: A warning is shown, and the spec is still deployed.
    warning: bool = False
    #: The fault is in the last key of the path, whatever its value.
    in_key: bool = False

    def __str__(self) -> str:
        return f"{dotted(self.path)}: {self.message}" if self.path else self.message


class SpecError(ValueError):
    """Everything that is wrong with one component's arguments."""

    def __init__(self, resource: str, problems: Sequence[Problem]) -> None:
        self.problems = list(problems)
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        super().__init__("\n".join([f"{resource} has {count}:", *(f"  - {problem}" for problem in problems)]))


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.8) -> str | None:
    """The choice that `word` is probably a misspelling of, whatever its case and separators."""
    by_letters = {_letters(choice): choice for choice in choices}
    matches = difflib.get_close_matches(_letters(word), by_letters, n=1, cutoff=cutoff)
    return by_letters[matches[0]] if matches else None


def misspelt_keys(keys: Iterable[str], known: Sequence[str], path: Path, reader: str) -> list[Problem]:
    """Checks the keys of another project's format, whose next release may add some that we do not know."""
    problems = []
    for key in keys:
        if key in known:
            continue
        if meant := nearest(key, known):
            problems.append(Problem((*path, key), f"unknown key; did you mean {meant!r}?", in_key=True))
        else:
            message = f"not a key that this package knows; it goes to {reader} unchecked"
            problems.append(Problem((*path, key), message, warning=True))
    return problems


def _letters(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "")
