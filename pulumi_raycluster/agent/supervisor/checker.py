"""Sends a service's checks to the head's own proxy, once for each request of `pulumi up`."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from ..blanking import SHOWN_CHARACTERS, blank_out
from ..event_stream import CONTENT_TYPE, EventStream
from ..http_client import NO_REPLY, send, unverified_tls
from ..protocol import Checks, Config, HttpCheck, Request, Verdict

_READ_BYTES = 2**20
#: A stream that goes on after this may never end.
_MOST_STREAM_BYTES = 2**24
_ROUTE_SECONDS = 15
#: A reply may have to wait for a node and a model. `pulumi up` has its own time-out.
_REPLY_SECONDS = 4 * 3600


class Reply(NamedTuple):
    status: int
    text: str
    #: What is wrong with a stream of events.
    fault: str | None = None


class Checker:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.verdict: Verdict | None = None
        self._changed = changed
        #: Until then, an unfinished verdict is that of an earlier agent.
        self._has_sent = False

    def run(
        self, config: Config, request: Request | None, checks: Checks | None, routes: set[str], selected: bool
    ) -> bool:
        """Starts the checks in the background unless the config has passed them. Returns whether it has."""
        if not request or not request["checks"] or request["config"] != config["digest"]:
            return True
        if not checks or checks["digest"] != request["checks"]:
            return False
        subject, last = [config["digest"], checks["digest"]], self.verdict
        if last and last["subject"] == subject:
            this_time = last["request"] == request["id"]
            # A run that changes nothing does not wake a sleeping application to ask it again.
            if last["passed"] == len(checks["checks"]) and (this_time or selected):
                self.verdict = {**last, "request": request["id"]}
                return True
            if this_time and (last["problem"] or self._has_sent):
                return False
        self.verdict = Verdict(request=request["id"], subject=subject, passed=0, problem=None, reply="")
        self._has_sent = True
        threading.Thread(target=self._send_all, args=(self.verdict, checks, routes, config), daemon=True).start()
        return False

    def _send_all(self, verdict: Verdict, checks: Checks, routes: set[str], config: Config) -> None:
        """It writes to its own verdict, so one that a later request has overtaken does no harm."""
        wait_for_routes(checks["url"], routes)
        for check in checks["checks"]:
            problem, reply = examine(checks["url"], check)
            if problem:
                verdict["reply"] = blank_out(reply, config["secrets"])[:SHOWN_CHARACTERS]
                verdict["problem"] = problem
                break
            verdict["passed"] += 1
        self._changed()


def examine(url: str, check: HttpCheck) -> tuple[str | None, str]:
    """What is wrong with the reply, if anything, and the reply."""
    wanted, limit = check["body_contains"], check["max_latency_seconds"]
    for _ in range(2):
        began = time.monotonic()
        try:
            status, reply, fault = ask(url, check["method"], check["path"], check["headers"], check["body"])
        except NO_REPLY as error:
            return f"got no whole reply ({type(error).__name__})", ""
        except ValueError:
            return "could not be sent, as a secret header holds a line break", ""
        seconds = time.monotonic() - began
        if status != check["status"]:
            return f"got the status {status}, not {check['status']}", reply
        if fault:
            return "got a stream that failed", fault
        if wanted is not None and wanted not in reply:
            return f"got a reply without {wanted!r}", reply
        if limit is None or seconds <= limit:
            return None, reply
    return f"took {seconds:.2f} seconds, over the limit of {limit:g}", reply


def wait_for_routes(url: str, routes: set[str]) -> None:
    """A proxy learns of an application a moment after Serve calls it running."""
    deadline = time.monotonic() + _ROUTE_SECONDS
    while time.monotonic() < deadline:
        with suppress(*NO_REPLY, ValueError):
            status, listed, _ = ask(url, "GET", "/-/routes", {}, None)
            # The user's own middleware may guard this path.
            if status not in (200, 503) or routes <= set(json.loads(listed)):
                return
        time.sleep(0.1)


def ask(url: str, method: str, path: str, headers: dict[str, str], body: str | bytes | None) -> Reply:
    scheme, address, *_ = urlsplit(url)
    tls = unverified_tls() if scheme == "https" else None  # The request never leaves the pod.
    encoded = {name: value.encode() for name, value in headers.items()}
    with send(address, method, path, body, encoded, _REPLY_SECONDS, tls) as response:
        if not response.getheader("Content-Type", "").lower().startswith(CONTENT_TYPE):
            return Reply(response.status, response.read(_READ_BYTES).decode(errors="replace"))
        events, start, size = EventStream(path), bytearray(), 0
        try:
            while size < _MOST_STREAM_BYTES and (chunk := response.read1(_READ_BYTES)):
                events.feed(chunk)
                start += chunk[: _READ_BYTES - len(start)]
                size += len(chunk)
            fault = events.close() if size < _MOST_STREAM_BYTES else events.error
        except NO_REPLY:
            fault = events.error or f"the stream broke off after {events.events} events"
        return Reply(response.status, start.decode(errors="replace"), fault)
