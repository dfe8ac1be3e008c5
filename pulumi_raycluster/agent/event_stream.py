"""Follows a stream of server-sent events. Its status is 200 before the work is done, so only the events tell."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

CONTENT_TYPE = "text/event-stream"
NO_END_MARK = "the stream ended with no end mark"

#: No error is this long, and a longer line must not fill a proxy's memory.
_MOST_LINE_BYTES = 2**16
#: Far more than is ever shown, so that a secret in the part that is shown is still whole when it is blanked.
_MOST_ERROR_CHARACTERS = 8000
#: The APIs that mark their end: OpenAI's completions and responses, and Anthropic's messages.
_STARTS = re.compile(rb'"choices" *:|"type" *: *"(response\.created|message_start)"')
_ENDS = re.compile(rb'^\[DONE\]$|"type" *: *"(response\.(completed|incomplete)|message_stop)"')


class EventStream:
    def __init__(self, path: str) -> None:
        self.events = 0
        #: The text of the first error.
        self.error: str | None = None
        self._needs_end, self._ended = path.partition("?")[0].endswith("/completions"), False
        self._unfinished, self._name = b"", b""

    def feed(self, chunk: bytes) -> None:
        lines = (self._unfinished + chunk).splitlines(keepends=True)
        has_rest = lines and not lines[-1].endswith((b"\n", b"\r"))
        self._unfinished = lines.pop()[:_MOST_LINE_BYTES] if has_rest else b""
        for line in lines:
            self._read(line)

    def close(self) -> str | None:
        """Returns what is wrong with a stream that its server has ended, if anything."""
        self._read(self._unfinished)
        return self.error or (NO_END_MARK if self._needs_end and not self._ended else None)

    def _read(self, line: bytes) -> None:
        field, _, value = line.strip().partition(b":")
        value = value.strip()
        if field == b"event":
            self._name = value
        elif field == b"data":
            self.events += 1
            self._needs_end = bool(_STARTS.search(value)) if self.events == 1 else self._needs_end
            self._ended = self._ended or bool(_ENDS.search(value))
            if not self.error and (self._name == b"error" or b'"error"' in value):
                self.error = _error_in(value.decode(errors="replace"), is_named_so=self._name == b"error")
            self._name = b""


def _error_in(data: str, *, is_named_so: bool) -> str | None:
    error: Any = is_named_so and (data or "an error event")
    with suppress(ValueError, AttributeError, RecursionError):
        event = json.loads(data)
        is_error = "error" in (event.get("type"), event.get("object"))
        error = event.get("error") or (is_error and event) or error or event.get("response", {}).get("error")
        error = error.get("message") or json.dumps(error)
    return str(error)[:_MOST_ERROR_CHARACTERS] if error else None
