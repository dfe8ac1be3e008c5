"""A file in which a provider's `check` tells the program what the state held before this run.

The engine calls `check` only if it means to act on the resource: not under refresh or destroy, nor when --target
leaves it out. The program has no other way to learn either.
"""

import atexit
import json
import shutil
import tempfile
import uuid
from functools import cache
from pathlib import Path

from ..spec.tree import Json

_REPORTED = ("kind", "spec", "generation", "revision", "previous", "held_behind", "held_since")


def new_prior_state_file() -> str:
    return str(_folder() / uuid.uuid4().hex)


def write_prior_state(path: str, olds: Json) -> None:
    Path(path).write_text(json.dumps({key: olds[key] for key in _REPORTED if key in olds}), "utf-8")


def read_prior_state(path: str) -> Json | None:
    """Empty for a new resource, and None for one that was not checked."""
    return json.loads(Path(path).read_text("utf-8")) if Path(path).exists() else None


@cache
def _folder() -> Path:
    folder = tempfile.mkdtemp(prefix="pulumi-raycluster-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
