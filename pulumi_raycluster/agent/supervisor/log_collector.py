"""Reads the ends of Serve's log files on every node when `pulumi up` asks, as that cannot reach Ray itself."""

from __future__ import annotations

import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..blanking import blank_out
from ..protocol import CollectedLogs, LogEnd, RayNode, within_size
from .dashboard import Dashboard, Unavailable

#: In the order in which they are read, until the time is up. The last has what replicas print.
_FILES = ("serve/replica_*", "serve/controller_*", "serve/proxy_*", "worker-*.[oe][ur][tr]")
_SECONDS = 10
_MOST_BYTES = 150_000
_LINES_READ, _LINES_KEPT, _MOST_COLUMNS = 2000, 60, 500
_TRACEBACK = "Traceback (most recent call last):"
#: Ray writes these into a worker's output for its own use.
_MARKER = re.compile(r":(job_id|task_name|actor_name|task_attempt_start|task_attempt_end):")


class LogCollector:
    def __init__(self, dashboard: Dashboard, save: Callable[[CollectedLogs], None]) -> None:
        self._dashboard, self._save = dashboard, save
        self._answered: str | None = None

    def answer(self, request: str | None, nodes: list[RayNode], secrets: list[str]) -> None:
        if request and request != self._answered:
            self._answered = request
            threading.Thread(target=self._collect, args=(request, nodes, secrets), daemon=True).start()

    def _collect(self, request: str, nodes: list[RayNode], secrets: list[str]) -> None:
        logs, deadline = [], time.monotonic() + _SECONDS
        for node, file in self._files(nodes, deadline):
            # Secrets go first: once a log is cut, they could no longer be found in it.
            if text := excerpt(blank_out(self._dashboard.log_end(node["id"], file, _LINES_READ), secrets)):
                logs.append(LogEnd(pod=node["pod"] or node["ip"], source=file, text=text))
            if time.monotonic() > deadline:
                break
        logs.sort(key=lambda log: _TRACEBACK not in log["text"])
        self._save(CollectedLogs(request=request, logs=within_size(logs, _MOST_BYTES)))

    def _files(self, nodes: list[RayNode], deadline: float) -> Iterator[tuple[RayNode, str]]:
        for pattern in _FILES:
            for node in nodes:
                if time.monotonic() > deadline:
                    return
                with suppress(Unavailable):
                    yield from ((node, file) for file in self._dashboard.log_files(node["id"], pattern))


def excerpt(log: str) -> str:
    """The last lines, after the last traceback if later requests have pushed that out."""
    lines = [part for line in log.splitlines() if not _MARKER.match(line) for part in _as_text(line).splitlines()]
    start = max(len(lines) - _LINES_KEPT, 0)
    kept = lines[start:]
    if tracebacks := [number for number, line in enumerate(lines) if line.startswith(_TRACEBACK)]:
        first = max(tracebacks[-1] - 1, 0)
        last = next((n for n in range(tracebacks[-1] + 1, len(lines)) if not lines[n].startswith(" ")), len(lines))
        traceback = lines[first : last + 1]
        if len(traceback) > 2 * _LINES_KEPT:
            traceback = traceback[:2] + traceback[-2 * _LINES_KEPT :]
        if first < start:
            kept = [*traceback, *(["..."] if last + 1 < start else []), *lines[max(start, last + 1) :]]
    return "\n".join(line[:_MOST_COLUMNS] for line in kept)


def _as_text(line: str) -> str:
    """With Serve's JSON encoding, a whole traceback is one field of one line."""
    with suppress(ValueError, KeyError, TypeError):
        record = json.loads(line)
        return "{levelname} {asctime} -- {message}\n{exc_text}".format_map(record)
    return line
