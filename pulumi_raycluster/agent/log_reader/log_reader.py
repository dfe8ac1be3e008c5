"""Prints the ends of Ray's log files, and follows them if asked. Each line of output is a JSON pair: file and text."""

from __future__ import annotations

import json
import re
import select
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_USUAL_FOLDER = "/tmp/ray/session_latest/logs"
_MOST_BYTES = 4 * 2**20
_POLL_SECONDS = 0.5
#: Ray writes these into a worker's output for its own use.
_MARKER = re.compile(r":(job_id|task_name|actor_name|task_attempt_start|task_attempt_end):")
_SERVE_ACTORS = ("ServeReplica:", "ProxyActor", "ServeController")
#: How a record of Serve's begins, as text or as JSON.
_RECORD = re.compile(r'(DEBUG|INFO|WARNING|ERROR|CRITICAL) |{"')


def find_folder() -> Path:
    """`temp-dir` and RAY_TMPDIR move it, and the raylet's flags tell where to."""
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if found := re.search(r"/raylet\0.*\0--log_dir=([^\0]+)", command.read_text(errors="replace"), re.S):
                return Path(found[1])
    return Path(_USUAL_FOLDER)


class Reader:
    def __init__(self, folder: Path, options: dict[str, Any]) -> None:
        self._folder, self._options = folder, options
        self._offsets: dict[Path, int] = {}
        #: Serve writes each of its lines to standard error too.
        self._from_serve: deque[str] = deque(maxlen=10_000)

    def read(self, tail: int | None) -> Iterator[tuple[str, list[str]]]:
        """The whole lines that each file has gained, or the last `tail` of them."""
        for pattern in self._options["files"]:
            for file in sorted(self._folder.glob(pattern)):
                name = str(file.relative_to(self._folder))
                with suppress(OSError):
                    if self._is_wanted(file, name) and (lines := self._unseen(file, name)):
                        yield name, lines if tail is None else lines[max(len(lines) - tail, 0) :]

    def _is_wanted(self, file: Path, name: str) -> bool:
        application = self._options["application"]
        if application and name.startswith("serve/"):
            # The files of "chat_v2" begin like those of "chat".
            longer = [other for other in self._options["applications"] if other.startswith(f"{application}_")]
            others = tuple(f"serve/replica_{other}_" for other in longer)
            return name.startswith(f"serve/replica_{application}_") and not name.startswith(others)
        if application:
            return _is_actors(file, f"ServeReplica:{application}:")
        return True

    def _new_lines(self, file: Path) -> list[str]:
        size, offset = file.stat().st_size, self._offsets.get(file, 0)
        offset = 0 if size < offset else offset  # The file was rotated.
        start = max(offset, size - _MOST_BYTES)
        with file.open("rb") as content:
            content.seek(start)
            data = content.read(size - start)
        if self._options["follow"]:
            data = data[: data.rfind(b"\n") + 1]
        self._offsets[file] = start + len(data)
        return data.decode(errors="replace").splitlines()[1 if start > offset else 0 :]

    def _unseen(self, file: Path, name: str) -> list[str]:
        lines = self._new_lines(file)
        if name.startswith("serve/"):
            self._from_serve.extend(lines)
            return lines
        is_serves = lines and name.endswith(".err") and any(_is_actors(file, actor) for actor in _SERVE_ACTORS)
        from_serve, repeated, unseen = set(self._from_serve) if is_serves else set(), False, []
        for line in lines:
            # Another traceback can have lines in common with Serve's, so only whole records are left out.
            repeated = line in from_serve and (repeated or bool(_RECORD.match(line)))
            if not repeated and not _MARKER.match(line):
                unseen.append(line)
        return unseen


def _is_actors(file: Path, name: str) -> bool:
    with file.open("rb") as content:
        return f":actor_name:{name}".encode() in content.read(2000)


def main() -> None:
    options = json.loads(sys.argv[1])
    reader, tail = Reader(find_folder(), options), options["tail"]
    while True:
        for name, lines in reader.read(tail):
            print(json.dumps([name, "\n".join(lines)]), flush=True)
        if not options["follow"]:
            return
        # The runtime goes on taking the output of a command whose reader has gone, but it closes the input.
        closed, _, _ = select.select([sys.stdin], [], [], _POLL_SECONDS)
        if closed:
            return
        tail = None


if __name__ == "__main__":
    main()
