"""A run's log: the runner prints it, keeps its ends in a Secret, and sends all of it to the job's storage, if any."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable

from ..blanking import BlankedStream, blank_out
from ..kept_log import KeptLog
from .log_storage import LogStorage

_LAST_LINES, _LAST_BYTES = 200, 20_000


class Log:
    def __init__(self, secrets: list[str], kept: KeptLog, storage: LogStorage | None = None) -> None:
        self._secrets, self._kept, self._storage = secrets, kept, storage
        self._driver, self._skipping = BlankedStream(secrets), 0
        self._lock, self._is_copying = threading.RLock(), True

    def write(self, line: str) -> None:
        """A line of the runner's own, or of Ray's."""
        with self._lock:
            self._add(("" if self._kept.ends_a_line() else "\n") + blank_out(line, self._secrets) + "\n")

    def begin_driver(self, submission: str) -> None:
        """Ray sends a log from its start. What an earlier runner has copied is blanked again, and only then skipped."""
        progress = self._kept.progress
        if progress.submission != submission:
            progress.submission, progress.copied = submission, 0
        self._driver, self._skipping = BlankedStream(self._secrets), progress.copied

    def copy(self, output: bytes, *, last: bool = False) -> None:
        """A piece of the driver's output, which may end in the middle of a line, a character or a secret."""
        with self._lock:
            if not self._is_copying:
                return
            blanked = self._driver.feed(output, last=last).encode()
            new, self._skipping = blanked[self._skipping :], max(0, self._skipping - len(blanked))
            self._kept.progress.copied += len(new)
            self._add(new)

    def stop_copying(self) -> None:
        """Before a runner's last save. Its successor would print again whatever came after that."""
        with self._lock:
            self._is_copying = False

    def end_driver(self) -> None:
        self.copy(b"", last=True)
        if not self._kept.ends_a_line():
            self._add("\n")

    def last_lines(self) -> str:
        return "\n".join(self._kept.end(_LAST_BYTES).removesuffix("\n").split("\n")[-_LAST_LINES:])

    def save(self, keep: Callable[[KeptLog], None]) -> None:
        """The storage comes first, since the next runner goes on from what the Secret says."""
        with self._lock:
            if self._storage:
                self._storage.flush()
                self._kept.progress.parts = self._storage.parts
            keep(self._kept)

    def _add(self, output: str | bytes) -> None:
        data, progress = output.encode() if isinstance(output, str) else output, self._kept.progress
        if self._storage:
            self._storage.add_to_driver(progress.length, data)
        self._kept.add(data)
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
