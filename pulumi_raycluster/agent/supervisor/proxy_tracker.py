"""Hears from each proxy how busy it is, and tells it in the reply whether to drain, and of any canary."""

from __future__ import annotations

import hmac
import json
import math
import socket
import threading
import time
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ..protocol import LEASE_SECONDS, DrainStatus, RayNode, Step, Tally, TrafficSplit, total
from ..proxy_protocol import (
    REPORT_HEADER,
    ControllerWishes,
    Ports,
    ProxyReply,
    ProxyReport,
    ServiceAddress,
    report_key,
    wishes_digest,
)

#: A client that sends a request at least this often is told to reconnect before its pod goes.
QUIET_SECONDS = 2
_STALE_SECONDS = 5
_MAX_REPORT_BYTES = 4000


class ProxyTracker:
    def __init__(
        self,
        should_drain: Callable[[], bool],
        asked: Callable[[], TrafficSplit | None] = lambda: None,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self.should_drain, self._asked, self._now = should_drain, asked, now
        self._canary: TrafficSplit | None = None
        self._renewed_at = -math.inf
        #: Of the latest canary, by the proxy that counted.
        self._tallies: dict[str, Tally] = {}
        self._states: dict[str, tuple[float, dict[str, Any]]] = {}
        self.ports: Ports | None = None
        self.service: ServiceAddress | None = None
        self.wishes: ControllerWishes | None = None
        #: Why the head's proxy cannot pass the wishes on.
        self.controller_problem: str | None = None
        self.behind_haproxy = False
        self.step: Step | None = None
        self._granted: str | None = None

    def record(self, report: ProxyReport) -> None:
        now = self._now()
        # One process of a pod faces the clients, and has all of the pod's requests in its count.
        if report["faces_clients"]:
            fresh = {pod: self._states[pod] for pod in self._fresh_states()}
            state = {"open": int(report["open"]), "idle": report["draining"] and report["quiet"] >= QUIET_SECONDS}
            self._states = {**fresh, str(report["pod"]): (now, {**state, "step": report["step"], "own": report["own"]})}
        if report["steers"]:
            self.controller_problem, self._granted = report["controller_problem"], report["granted"]
            self.behind_haproxy = not report["faces_clients"]
        if self._canary and report["tally"]["canary"] == self._canary["id"]:
            self._tallies = {**self._tallies, report["counter"]: report["tally"]}

    def reply_to(self, report: ProxyReport) -> ProxyReply:
        step = self.step
        return ProxyReply(
            drain=self.should_drain() or bool(step and report["pod"] in step["leaving"]),
            canary=self.canary(),
            ports=self.ports,
            service=self.service,
            wishes=self.wishes if report["steers"] else None,
            step=step["id"] if step else None,
            forward=step["forward"] if step else None,
        )

    def controller_follows(self, step: Step) -> bool:
        wished = self.wishes and self.wishes["step"]
        return bool(wished and wished["id"] == step["id"] and self._granted == wishes_digest(self.wishes))

    def own_requests(self) -> int:
        return sum(state["own"] for state in self._fresh_states().values())

    def all_follow(self, step: Step, proxies: Iterable[RayNode]) -> bool:
        following = {pod for pod, state in self._fresh_states().items() if state["step"] == step["id"]}
        return following >= {node["pod"] for node in proxies if node["pod"]} | self._fresh_states().keys()

    def canary(self) -> TrafficSplit | None:
        """It lapses unless `pulumi up` keeps renewing it, so a killed run leaves no unjudged release serving."""
        if not (asked := self._asked()):
            return None
        if asked != self._canary:
            # What is found first may have been left long ago, so only a change to it counts.
            if self._canary and self._canary["id"] == asked["id"]:
                self._renewed_at = self._now()
            else:
                self._renewed_at, self._tallies = -math.inf, {}
            self._canary = asked
        return asked if self._now() - self._renewed_at < LEASE_SECONDS else None

    def tally(self) -> Tally | None:
        canary, tallies = self._canary, list(self._tallies.values())
        old, new = total([each["old"] for each in tallies]), total([each["new"] for each in tallies])
        return Tally(canary=canary["id"], old=old, new=new) if canary else None

    def drain(self, proxies: Iterable[RayNode], only: list[str] | None = None) -> DrainStatus:
        proxies = [node for node in proxies if only is None or node["pod"] in only]
        states = {pod: state for pod, state in self._fresh_states().items() if only is None or pod in only}
        open_requests = sum(state["open"] for state in states.values())
        # A proxy that says nothing may still be busy.
        all_heard = all(node["pod"] in states for node in proxies if node["pod"])
        idle = all_heard and open_requests == 0 and all(state["idle"] for state in states.values())
        return DrainStatus(open_requests=open_requests, idle=idle)

    def _fresh_states(self) -> dict[str, dict[str, Any]]:
        now = self._now()
        return {pod: state for pod, (at, state) in self._states.items() if now - at < _STALE_SECONDS}

    def listen(self, port: int) -> ThreadingHTTPServer:
        tracker, lock, key = self, threading.Lock(), report_key().encode()

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            timeout = 30
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                if key and not hmac.compare_digest(self.headers.get(REPORT_HEADER, "").encode(), key):
                    self.send_error(403)
                    return
                try:
                    report = json.loads(self.rfile.read(min(int(self.headers["Content-Length"]), _MAX_REPORT_BYTES)))
                    with lock:
                        tracker.record(report)
                        reply = json.dumps(tracker.reply_to(report)).encode()
                except (ValueError, KeyError, TypeError):
                    self.send_error(400)
                    return
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(reply), reply))

            def log_message(self, format: str, *args: Any) -> None:
                pass

        class Server(ThreadingHTTPServer):
            address_family = socket.AF_INET6 if socket.has_dualstack_ipv6() else socket.AF_INET
            request_queue_size = 128

            def handle_error(self, request: Any, client_address: Any) -> None:
                """A proxy that goes away in mid-report is no news."""

        server = Server(("", port), Handler)
        threading.Thread(target=server.serve_forever, args=(30,), daemon=True).start()
        return server
