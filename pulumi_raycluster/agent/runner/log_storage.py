"""A run's whole logs, on a volume or in a bucket. `python -m` prints them, for `pulumi-raycluster logs`.

A bucket cannot append, so a run's folder holds numbered zip files, each with what the logs have gained since the last.
"""

from __future__ import annotations

import codecs
import importlib
import io
import itertools
import json
import logging
import os
import sys
import threading
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from ..job_protocol import LOG_STORAGE_VARIABLE

_DRIVER, _INDEX = "driver.log", "index.json"
_PART_BYTES = 2**23
#: While the storage is away, this much waits in memory.
_WAITING_BYTES = 2**25


class StorageError(Exception):
    pass


class Folder:
    """Buckets go through smart_open, which Ray's images have for remote working directories."""

    def __init__(self, location: str, job: str, run: str) -> None:
        self.path = f"{location.rstrip('/')}/{job}/{run}"

    def write(self, number: int, content: bytes) -> None:
        path = self._part(number)
        try:
            if "://" in path:
                with importlib.import_module("smart_open").open(path, "wb") as file:
                    file.write(content)
            else:
                Path(self.path).mkdir(parents=True, exist_ok=True)
                Path(f"{path}.draft").write_bytes(content)
                os.replace(f"{path}.draft", path)
        except Exception as error:  # Each cloud's library has errors of its own.
            raise StorageError(f"{path} cannot be written: {error}") from None

    def parts(self, first: int = 0) -> Iterator[zipfile.ZipFile]:
        for path in map(self._part, itertools.count(first)):
            try:
                with (importlib.import_module("smart_open").open if "://" in path else open)(path, "rb") as file:
                    part = zipfile.ZipFile(io.BytesIO(file.read()))
            except Exception as error:
                if isinstance(error, FileNotFoundError) or _is_missing(error):
                    return
                raise StorageError(f"{path} cannot be read: {error}") from None
            yield part

    def _part(self, number: int) -> str:
        return f"{self.path}/{number:06}.zip"


def _is_missing(error: Exception) -> bool:
    return type(error).__name__ in ("NotFound", "ResourceNotFoundError") or "NoSuchKey" in str(error)


class LogStorage:
    def __init__(self, folder: Folder, uid: str, parts: int) -> None:
        """`parts` are known to exist. A run that is repeated under its name goes on after the earlier one's."""
        self._folder, self._uid, self.parts = folder, uid, parts
        self._is_open = False
        #: How much of each of Ray's files has been taken.
        self.offsets: dict[str, int] = {}
        self._waiting: dict[str, bytearray] = defaultdict(bytearray)
        self._driver_at = self._unflushed = 0
        self._lock = threading.RLock()

    def open(self) -> None:
        """Finds where to go on. Raises StorageError if the folder cannot be read and written."""
        with self._lock:
            if not self._is_open:
                self.parts = max(0, self.parts - 1)
                stored: dict[str, int] = {}
                for part in self._folder.parts(self.parts):
                    index, self.parts = json.loads(part.read(_INDEX)), self.parts + 1
                    stored = index["offsets"] if index["uid"] == self._uid else {}
                self.offsets = stored | self.offsets  # Files are taken while the storage is away too.
                self._write()
                self._is_open = True

    def add_to_driver(self, offset: int, data: bytes) -> None:
        with self._lock:
            if not self._waiting.get(_DRIVER):
                self._driver_at = offset
            self._add(_DRIVER, data)

    def add_to_file(self, name: str, data: bytes, taken: int) -> None:
        """`name` is the pod's, a slash and the file's."""
        with self._lock:
            self.offsets[name] = taken
            self._add(name, data)

    def flush(self) -> None:
        """A storage that is away must not end the run."""
        with self._lock:
            self._unflushed = 0
            try:
                self.open()
                if any(self._waiting.values()):
                    self._write()
            except StorageError as error:
                logging.warning("%s", error)
                if sum(map(len, self._waiting.values())) >= _WAITING_BYTES:
                    logging.warning("The logs that were waiting for it are dropped.")
                    self._waiting.clear()

    def _add(self, name: str, data: bytes) -> None:
        self._waiting[name] += data
        self._unflushed += len(data)
        if self._unflushed >= _PART_BYTES:
            self.flush()

    def _write(self) -> None:
        packed, index = io.BytesIO(), {"uid": self._uid, "driver_at": self._driver_at, "offsets": self.offsets}
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as part:
            part.writestr(_INDEX, json.dumps(index))
            for name, data in self._waiting.items():
                part.writestr(name, data)
        self._folder.write(self.parts, packed.getvalue())
        self.parts += 1
        self._waiting.clear()


def driver_log(folder: Folder) -> Iterator[bytes]:
    """A runner's successor may have stored some of it again."""
    positions: dict[str, int] = defaultdict(int)
    for part in folder.parts():
        if _DRIVER in part.namelist():
            index, data = json.loads(part.read(_INDEX)), part.read(_DRIVER)
            if positions and index["uid"] not in positions:
                yield b"\n[The run was repeated.]\n"
            ahead = index["driver_at"] - positions[index["uid"]]
            if ahead > 0:
                yield f"\n[{ahead:,} bytes of the log did not reach its storage.]\n".encode()
            yield data[max(0, -ahead) :]
            positions[index["uid"]] += max(0, ahead + len(data))


def ray_files(folder: Folder, pod: str | None, patterns: list[str]) -> Iterator[tuple[str, bytes]]:
    for part in folder.parts():
        for name in part.namelist():
            owner, _, file = name.partition("/")
            if (
                file
                and pod in (None, owner, owner.rpartition(".")[0])
                and any(fnmatch(file, pattern) for pattern in patterns)
            ):
                yield name, part.read(name)


def main() -> None:
    """Each line of output is a JSON pair: the file, which is empty for the driver's log, and a piece of its text."""
    asked = json.loads(sys.argv[1])
    folder = Folder(os.environ[LOG_STORAGE_VARIABLE], asked["job"], asked["run"])
    files = ray_files(folder, asked["pod"], asked["files"])
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    try:
        for name, data in files if asked["files"] else (("", piece) for piece in driver_log(folder)):
            print(json.dumps([name, decoder.decode(data)]))
    except StorageError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
