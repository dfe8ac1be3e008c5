"""How large a component may be. `docs/clusters.md` states each of these."""

from collections.abc import Callable, Mapping
from typing import Any

from .problems import Path, Problem

MOST_FILES = 50_000
#: The state lists a folder's files once for each application that has it as its working directory.
MOST_LISTED_FILES = 250_000
#: Each is an entry in every pod's template.
MOST_TEXT_FILES = 2_000
MOST_FOLDERS = 50_000
#: Folders that link to each other have more paths than can be walked.
MOST_LINKS = 1_000
#: Ray's own limit for a working directory.
MOST_BYTES = 100 * 2**20
MOST_TEXT_BYTES = 900_000

MOST_WORKER_GROUPS = 500
#: Each is a workload of its own, and so a resource of the stack.
MOST_PODS_OF_A_MULTI_HOST_GROUP = 1_024
MOST_MULTI_HOST_PODS = 4_096

MOST_LEVELS = 100
MOST_VALUES = 100_000
MOST_CHARACTERS = 10_000_000

_SHOWN_STEPS = 5
_ELSEWHERE = "ship large data in `files`, or put it on a volume"


def size_problem(value: Any, path: Path = (), as_data: Callable[[Any], Any] = lambda value: value) -> Problem | None:
    """The first limit that `value` is over. It stops there, as data that refers to itself has no end."""
    values, characters, pending = 0, 0, [(path, value)]
    while pending:
        at, item = pending.pop()
        if isinstance(item, str):
            characters += len(item)
        elif isinstance(item := as_data(item), Mapping | list | tuple):
            if problem := _count_problem(at, len(item)):
                return problem
            children = list(item.items() if isinstance(item, Mapping) else enumerate(item))
            if holds_files(at):
                children = [(name, source) for name, source in children if isinstance(source, Mapping | list | tuple)]
            values += len(children)
            pending += [((*at, key), child) for key, child in children[: MOST_VALUES + 1]]
        if values > MOST_VALUES:
            message = f"takes the arguments over the limit of {MOST_VALUES:,} values, with each alias expanded"
            return Problem(at[:_SHOWN_STEPS], f"{message}; {_ELSEWHERE}")
        if characters > MOST_CHARACTERS:
            message = f"takes the arguments over the limit of {MOST_CHARACTERS:,} characters"
            return Problem(at[:_SHOWN_STEPS], f"{message}; {_ELSEWHERE}")
    return None


def holds_files(path: Path) -> bool:
    """Whether a dict at this path has a key for each file."""
    return path == ("files",) or path[-2:] == ("runtime_env", "working_dir")


def _count_problem(path: Path, count: int) -> Problem | None:
    if count and len(path) >= MOST_LEVELS:
        message = f"is nested deeper than the limit of {MOST_LEVELS} levels, or holds itself; flatten it"
        return Problem(path[:_SHOWN_STEPS], message)
    if count > MOST_WORKER_GROUPS and path in (("workers",), ("cluster", "workers")):
        advice = "give pods of one shape one group with more `replicas`, or use several clusters"
        return Problem(path, f"has {count:,} groups, and the limit is {MOST_WORKER_GROUPS:,}; {advice}")
    if count > MOST_FILES and holds_files(path):
        return Problem(path, f"has {count:,} files, and the limit is {MOST_FILES:,}; put them in the image")
    return None
