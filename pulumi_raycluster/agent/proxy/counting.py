"""Counts and times one request of a canary."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable

from ..event_stream import CONTENT_TYPE, NO_END_MARK, EventStream
from ..tally import BYTE_PACE, EVENT_PACE, FIRST_BYTE, SILENCE, Counts, bucket_of
from .forwarding import Message, Receive, Send

#: Serve's own answers to a request that took too long, and to one that it has no room for.
_OVERWHELMED = (408, 429)
#: A stream's pace is taken over this long at most, or the slowest streams would outlast the canary.
_PACE_SECONDS = 5
#: A shorter stream counts as this long, since its pace would be the network's.
_LEAST_STREAM_SECONDS = 0.05
#: A stream that is silent for this long is timed at once, as it may never go on.
_STALL_SECONDS = 10


class CountedRequest:
    """It fails with 408, 429 or a status from 500 up, a reply that breaks off, or none before the client gives up."""

    def __init__(self, counts: Counts, path: str, *, timed: bool, now: Callable[[], float] = time.monotonic) -> None:
        self._counts, self._path, self._timed, self._now = counts, path, timed, now
        self._began = now()
        self._status, self._failed, self._ended = 0, False, False
        self._events: EventStream | None = None
        self._is_stream = False
        #: When the first bytes came, and how many bytes and events have come since.
        self._first_at: float | None = None
        self._bytes, self._first_events = 0, 0
        self._last_at, self._longest_silence = 0.0, 0.0
        self._watchdog: asyncio.TimerHandle | None = None

    async def run(self, answer: Callable[[Receive, Send], Awaitable[None]], receive: Receive, send: Send) -> None:
        async def listen() -> Message:
            message = await receive()
            self._ended = self._ended or message["type"] == "http.disconnect"
            return message

        async def watch(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._start(message)
            elif message["type"] == "http.response.body":
                self._read(message.get("body", b""), is_last=not message.get("more_body"))
            await send(message)

        self._counts["waiting"] += 1
        try:
            await answer(listen, watch)
        finally:
            if not self._status:
                self._settle()
            if not self._status or not self._ended:
                self._fail()
            self._take_pace()
            self._take_silence()

    def _start(self, message: Message) -> None:
        self._status = message["status"]
        self._settle()
        if self._status >= 500 or self._status in _OVERWHELMED:
            self._fail()
        elif self._status >= 400:
            self._counts["rejected"] += 1
        self._timed = self._timed and self._status < 400
        headers = {name.lower(): value for name, value in message.get("headers", ())}
        self._is_stream = b"content-length" not in headers
        is_readable = self._status == 200 and b"content-encoding" not in headers
        if is_readable and headers.get(b"content-type", b"").lower().startswith(CONTENT_TYPE.encode()):
            self._events = EventStream(self._path)

    def _read(self, body: bytes, *, is_last: bool) -> None:
        if self._events:
            self._events.feed(body)
            # A server that sees its client go ends the stream early, and that is no fault.
            if error := self._events.close() if is_last and not self._ended else self._events.error:
                self._counts["stream_error"] = error
                self._counts["unmarked"] += error == NO_END_MARK and not self._failed
                self._fail()
        self._ended = self._ended or is_last
        if self._first_at is not None:
            self._bytes += len(body)
            self._longest_silence = max(self._longest_silence, self._now() - self._last_at)
            if self._now() - self._first_at >= _PACE_SECONDS:
                self._take_pace()
        elif body or is_last:
            self._first_at, self._first_events = self._now(), self._events.events if self._events else 0
            self._time(FIRST_BYTE, self._first_at - self._began)
            if self._timed and self._is_stream and not is_last:
                self._watchdog = asyncio.get_running_loop().call_later(_STALL_SECONDS, self._look_for_stall)
        self._last_at = self._now()

    def _look_for_stall(self) -> None:
        if (left := self._last_at + _STALL_SECONDS - self._now()) > 0:
            self._watchdog = asyncio.get_running_loop().call_later(left, self._look_for_stall)
        else:
            self._take_silence()

    def _take_silence(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
            self._watchdog = None
            self._time(SILENCE, max(self._longest_silence, self._now() - self._last_at))

    def _take_pace(self) -> None:
        count = self._events.events - self._first_events if self._events else self._bytes
        if self._first_at is not None and self._is_stream and count:
            seconds = max(self._now() - self._first_at, _LEAST_STREAM_SECONDS)
            self._time(EVENT_PACE if self._events else BYTE_PACE, seconds / count)
            self._is_stream = False

    def _time(self, measure: str, seconds: float) -> None:
        if self._timed and not self._failed:
            buckets, bucket = self._counts["timings"].setdefault(measure, {}), bucket_of(seconds)
            buckets[bucket] = buckets.get(bucket, 0) + 1

    def _settle(self) -> None:
        self._counts["waiting"] -= 1
        self._counts["requests"] += 1

    def _fail(self) -> None:
        self._counts["errors"] += not self._failed
        self._failed = True
