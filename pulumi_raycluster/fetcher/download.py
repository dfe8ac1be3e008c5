"""Gets one file onto the volume, once, and never under its own name before it is whole."""

from __future__ import annotations

import errno
import hashlib
import os
import re
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..errors import Refused, Unreachable
from .cache import Cache, size_of
from .sources import CHUNK_BYTES, File, Source

#: Between attempts that gain nothing.
PAUSES = (1, 2, 4, 8, 15)
FULL = (errno.ENOSPC, errno.EDQUOT)
VOLUME_ERRORS = (*FULL, errno.EACCES, errno.EPERM, errno.EROFS)
_GIT_ID_DIGITS = 40
_Result = TypeVar("_Result")


def download(cache: Cache, source: Source, file: File, target: Path) -> None:
    with cache.locked(file.key):
        if not cache.reuse(file, target):
            # Only a checksum can show that what a killed fetcher has left is sound.
            for left in cache.downloads.glob(f"{file.key}.*.part"):
                left.unlink(missing_ok=True)
            part = cache.downloads / f"{file.key}{'' if file.has_checksum else '.' + uuid.uuid4().hex}.part"
            for _ in range(2):
                if retrying(partial(_complete, cache, source, file, part, target), lambda: size_of(part) or 0):
                    break
                part.unlink(missing_ok=True)
            else:
                raise Refused(f"{file.path} arrives with the wrong content.", "check any proxy or mirror on the way.")
        (cache.downloads / f"{file.key}.lock").unlink(missing_ok=True)


def retrying(attempt: Callable[[], _Result], progress: Callable[[], int] = int) -> _Result:
    pauses, best = list(PAUSES), progress()
    while True:
        try:
            return attempt()
        except Exception as error:  # Each library has errors of its own.
            if isinstance(error, Refused) or getattr(error, "errno", None) in VOLUME_ERRORS:
                raise
            if progress() > best:
                pauses, best = list(PAUSES), progress()
            if not pauses:
                # A redirect's query may hold a signature.
                cause = re.sub(r"\?\S+", "", str(error)) or type(error).__name__
                raise Unreachable(cause, "check that pods can reach the source, and run `up` again.") from None
            time.sleep(pauses.pop(0))


def _complete(cache: Cache, source: Source, file: File, part: Path, target: Path) -> bool:
    """Returns False if the content is wrong. It never appends, so a second writer would only repeat its bytes."""
    if cache.reuse(file, target):
        return True
    is_git_id = file.has_checksum and len(file.key) == _GIT_ID_DIGITS
    checksum = hashlib.sha1(b"blob %d\0" % file.size, usedforsecurity=False) if is_git_id else hashlib.sha256()
    part.touch()
    with part.open("r+b") as written:
        if not file.has_checksum:
            written.seek(0, os.SEEK_END)
        for chunk in iter(partial(written.read, CHUNK_BYTES), b""):
            checksum.update(chunk)
        for chunk in source.read(file, written.tell()) if written.tell() < file.size else ():
            written.write(chunk)
            if file.has_checksum:
                checksum.update(chunk)
        written.flush()
        os.fsync(written.fileno())
        if written.tell() < file.size:
            raise ConnectionError(f"{file.path} ends after {written.tell():,} of its {file.size:,} bytes")
        if written.tell() > file.size or (file.has_checksum and checksum.hexdigest() != file.key):
            return False
        if not os.path.samestat(os.fstat(written.fileno()), part.stat()):
            raise ConnectionError(f"another download has begun {file.path} anew")
    part.replace(target)
    return True
