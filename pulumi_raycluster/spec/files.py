"""The files that a component ships.

Text from the program stands in the spec as it is. Anything else is packed, and a placeholder with its digest stands
for it. A local working directory becomes a dict of such placeholders, in the place of its path.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .limits import MOST_TEXT_BYTES, MOST_TEXT_FILES
from .placeholders import UNKNOWN, digest
from .problems import Path, Problem
from .tree import Json, dig

#: Where pods have `files`.
FILES_FOLDER = "/opt/pulumi-raycluster/files"
MOST_PACKED_BYTES = 8 * 2**20
_PACKED = re.compile(r"<file ([0-9a-f]{20})>")
#: Python reads the bytes of a name that is not UTF-8 as surrogates, which a zip file cannot hold.
_NOT_IN_A_NAME = re.compile("[\0\ud800-\udfff]")
#: Linux takes 4,096 bytes for a path, which here begins with the folder that Ray unpacks it in.
_LONGEST_NAME_BYTES, _LONGEST_PATH_BYTES = 255, 3_500

Tree = dict[str, str]


@dataclass(frozen=True)
class PackedCode:
    files: Tree
    #: By `tree_digest`.
    working_dirs: dict[str, Tree]

    @property
    def trees(self) -> list[Tree]:
        return [self.files, *self.working_dirs.values()]

    @cached_property
    def index(self) -> Json:
        folders = {name: _digests(tree) for name, tree in self.working_dirs.items()}
        return {"files": _digests(self.files), "working_dirs": folders}

    @cached_property
    def digest(self) -> str:
        return digest(self.index, 10)


def packed_placeholder(content_digest: str) -> str:
    return f"<file {content_digest}>"


def packed_digest(value: Any) -> str | None:
    match = _PACKED.fullmatch(value) if isinstance(value, str) else None
    return match[1] if match else None


def is_packed_folder(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(map(packed_digest, value.values()))


def tree_digest(tree: Tree) -> str:
    return digest(tree)


def working_dir_paths(data: Json) -> list[Path]:
    """Where a component's arguments name a working directory."""
    holders: list[Path] = [()]
    for at in _entries(data, ("serve", "applications")):
        holders += [at, *((*each, "ray_actor_options") for each in _entries(data, (*at, "deployments")))]
    return [path for holder in holders if dig(data, *(path := (*holder, "runtime_env", "working_dir"))) is not None]


def packed_code(data: Json) -> PackedCode | None:
    given = data.get("files")
    files = packed_files(given) if isinstance(given, dict) else {}
    trees = [tree for path in working_dir_paths(data) if is_packed_folder(tree := dig(data, *path))]
    return PackedCode(files, {tree_digest(tree): tree for tree in trees}) if files or trees else None


def packed_files(files: Mapping[str, str]) -> Tree:
    return {name: text for name, text in files.items() if packed_digest(text)}


def text_files(files: Mapping[str, str]) -> Tree:
    return {name: text for name, text in files.items() if not packed_digest(text)}


def is_relative(name: str) -> bool:
    return {"", ".", ".."}.isdisjoint(name.split("/"))


def name_fault(name: str) -> str | None:
    """Why no file in a pod can have this path."""
    if not is_relative(name):
        return "must be a relative path such as 'app.py' or 'models/chat.py'"
    if _NOT_IN_A_NAME.search(name):
        return "has a name that is not UTF-8 text; rename it"
    if len(spelt := name.encode()) > _LONGEST_PATH_BYTES:
        return f"has a path of {len(spelt):,} bytes; shorten it to {_LONGEST_PATH_BYTES:,}"
    if (longest := max(map(len, spelt.split(b"/")))) > _LONGEST_NAME_BYTES:
        return f"has a name of {longest} bytes; shorten it to {_LONGEST_NAME_BYTES}"
    return None


def check_files(files: Mapping[str, str]) -> Iterator[Problem]:
    texts, advice = text_files(files), "give them as paths or bytes, or put them in the image"
    if (size := sum(len(text.encode()) for text in texts.values())) > MOST_TEXT_BYTES:
        yield Problem(("files",), f"hold {size:,} bytes of text, over the limit of {MOST_TEXT_BYTES:,}; {advice}")
    if len(texts) > MOST_TEXT_FILES:
        yield Problem(("files",), f"hold {len(texts):,} texts, over the limit of {MOST_TEXT_FILES:,}; {advice}")
    for name in (name for name, text in texts.items() if text != UNKNOWN):
        if fault := name_fault(name):
            yield Problem(("files", name), fault)
        elif name.startswith(".."):
            yield Problem(("files", name), "begins with '..', which Kubernetes keeps for itself; rename it")
    for name in sorted(folders_of(files) & files.keys()):
        yield Problem(("files", name), "is both a file and a folder; rename one")


def folders_of(names: Iterable[str]) -> set[str]:
    """Every folder that holds one of these files, at any depth."""
    folders: set[str] = set()
    for name in names:
        while (name := name.rpartition("/")[0]) and name not in folders:
            folders.add(name)
    return folders - {"."}


def _digests(tree: Tree) -> dict[str, str | None]:
    return {name: packed_digest(text) for name, text in tree.items()}


def _entries(data: Json, path: Path) -> list[Path]:
    listed = dig(data, *path)
    return [(*path, index) for index in range(len(listed))] if isinstance(listed, list) else []
