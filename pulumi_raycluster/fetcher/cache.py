"""The package's folder on the volume, which several fetchers may use at once.

    <folder>.json      its record, which is written first and removed last
    <folder>.partial/  its finished files, until it has them all
    <folder>/          what pods mount
    downloads/         a lock and a part for each file that is on its way

Some network file systems grant a lock to everyone. A download may then be repeated, and still nothing is corrupted.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from .protocol import Order
from .sources import File

#: Another component's folder is in no workload between its download and the start of its pods.
_UNMOUNTED_SECONDS = 86400
_ABANDONED_SECONDS = 120


class Record(NamedTuple):
    claim: str
    version: str
    files: list[File]


class Cache:
    def __init__(self, order: Order) -> None:
        self._order, self.root = order, Path(order["root"])
        self.downloads = self.root / "downloads"
        self.downloads.mkdir(parents=True, exist_ok=True)
        #: For each record that has been read, when it was written and the paths of its files by key.
        self._indexes: dict[Path, tuple[int, dict[str, list[str]]]] = {}

    def record(self, folder: str) -> Record | None:
        try:
            claim, version, files = json.loads((self.root / f"{folder}.json").read_bytes())
            return Record(claim, version, [File(*file) for file in files])
        except (OSError, ValueError, TypeError):
            return None  # It may not even be ours.

    def write_record(self, folder: str, version: str, files: list[File]) -> None:
        draft = self.downloads / f"{uuid.uuid4().hex}.part"
        draft.write_text(json.dumps(Record(self._order["claim"], version, files)), "utf-8")
        with self.locked("records"):
            draft.replace(self.root / f"{folder}.json")

    def has(self, folder: str, file: File) -> bool:
        return size_of(self.root / folder / file.path) == file.size

    def begin(self, folder: str, version: str, files: list[File]) -> Path:
        """Returns where its files go. A damaged folder is mended in place, since pods may have it mounted."""
        final, partial, earlier = self.root / folder, self.root / f"{folder}.partial", self.record(folder)
        if not earlier or earlier.version != version:
            shutil.rmtree(partial, ignore_errors=True)
            shutil.rmtree(final, ignore_errors=True)
        with suppress(OSError):
            final.rmdir()  # The kubelet makes an empty one for a pod that finds none, and only root can write to that.
        self.write_record(folder, version, files)
        (target := final if final.exists() else partial).mkdir(exist_ok=True)
        return target

    def finish(self, folder: str, target: Path) -> None:
        record = self.record(folder)
        assert record
        self.write_record(folder, record.version, record.files)
        if target != self.root / folder:
            target.rename(self.root / folder)

    def make_writable(self, folder: str) -> None:
        """Workers may run as another user."""
        self.write_record(folder, "", [])
        (self.root / folder).mkdir(exist_ok=True)
        with suppress(OSError):  # Some volumes have one fixed mode.
            (self.root / folder).chmod(0o777)

    def reuse(self, file: File, target: Path) -> bool:
        """Takes the file from any folder that has the same content. Returns whether `target` has it now."""
        if size_of(target) == file.size:
            return True
        target.parent.mkdir(parents=True, exist_ok=True)
        for found in self._copies(file):
            draft = self.downloads / f"{uuid.uuid4().hex}.part"
            try:
                _link(found, draft)
                draft.replace(target)
            except FileNotFoundError:
                continue  # Its folder has just been finished, or removed.
            finally:
                draft.unlink(missing_ok=True)
            return True
        return False

    def prune(self, keys: set[str]) -> None:
        """Removes the folders that nothing uses, and the abandoned parts of files other than those with `keys`."""
        order = self._order
        kept = {*order["in_use"], *order["writable"], *(model["folder"] for model in order["models"].values())}
        with self.locked("records"):
            for path in self.root.glob("*.json"):
                if path.stem in kept or not (record := self.record(path.stem)):
                    continue
                is_left = record.claim == order["claim"] and _age(path) > _UNMOUNTED_SECONDS
                if is_left or path.stem.startswith(order["prefix"]):
                    folders = [self.root / path.stem, path.with_suffix(".partial")]
                    for folder in folders:
                        shutil.rmtree(folder, ignore_errors=True)
                    if not any(folder.exists() for folder in folders):
                        path.unlink(missing_ok=True)
        for path in self.downloads.glob("*.part"):
            if path.stem not in keys and _age(path) > _ABANDONED_SECONDS:
                path.unlink(missing_ok=True)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """The lock ends with the process, however that ends."""
        with (self.downloads / f"{name}.lock").open("a") as file:
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def _copies(self, file: File) -> Iterator[Path]:
        for path in self.root.glob("*.json"):
            with suppress(FileNotFoundError):
                written = path.stat().st_mtime_ns
                if path not in self._indexes or self._indexes[path][0] != written:
                    record, index = self.record(path.stem), dict[str, list[str]]()
                    for each in record.files if record else ():
                        index.setdefault(each.key, []).append(each.path)
                    self._indexes[path] = written, index
                for name in self._indexes[path][1].get(file.key, []):
                    places = (path.with_suffix(".partial") / name, self.root / path.stem / name)
                    yield from (place for place in places if size_of(place) == file.size)


def size_of(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return None


def _link(found: Path, draft: Path) -> None:
    try:
        os.link(found, draft)
    except OSError:
        shutil.copyfile(found, draft)  # SMB has no hard links.


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return 0
