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

from ..protocol import LEASE_SECONDS, DrainStatus, RayNode, Step, TrafficSplit
from ..proxy_protocol import (
    LEAVING_PATH,
    REPLACED_PATH,
    REPORT_HEADER,
    ControllerOverrides,
    Ports,
    ProxyReply,
    ProxyReport,
    ServiceAddress,
    StepOverrides,
    overrides_digest,
    report_key,
)
from ..ray_names import CONTROLLER_FEATURES, SERVE_FEATURES
from ..tally import Tally, total

#: A client that sends a request at least this often is told to reconnect before its pod goes.
QUIET_SECONDS = 2
_STALE_SECONDS = 5
#: How long the head's proxy may stay silent once the applications run.
_FIRST_REPORT_SECONDS = 120
_MAX_REPORT_BYTES = 250_000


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
        self.stream_error: str | None = None
        self._states: dict[str, tuple[float, dict[str, Any]]] = {}
        self.ports: Ports | None = None
        self.service: ServiceAddress | None = None
        self.overrides: ControllerOverrides | None = None
        #: Why the head's proxy cannot pass the overrides on.
        self.controller_problem: str | None = None
        self.behind_haproxy = False
        #: What the head's proxy has found that this Ray lacks. None until it has reported.
        self._unavailable: dict[str, str] | None = None
        self._expected_since = math.inf
        self.step: Step | None = None
        self._applied: str | None = None
        #: When each process behind HAProxy last reported, and how many requests it was forwarding.
        self._relayed: dict[str, tuple[float, int]] = {}
        #: When each pod that is being stopped last asked, and those of them that may go.
        self._leaving: dict[str, float] = {}
        self.emptied: set[str] = set()
        self.balancer_seconds = 0.0

    def answer(self, path: str, report: Any) -> object:
        if path == LEAVING_PATH:
            return self.must_stay(report["pod"], is_drained=report["is_drained"])
        self.record(report)
        return self.reply_to(report)

    def record(self, report: ProxyReport) -> None:
        now = self._now()
        # One process of a pod faces the clients, and has all of the pod's requests in its count.
        if report["faces_clients"]:
            fresh = {pod: self._states[pod] for pod in self._fresh_states()}
            state = {"open": int(report["open"]), "idle": report["draining"] and report["quiet"] >= QUIET_SECONDS}
            self._states = {**fresh, str(report["pod"]): (now, {**state, "step": report["step"], "own": report["own"]})}
        else:
            others = {key: seen for key, seen in self._relayed.items() if now - seen[0] < _STALE_SECONDS}
            self._relayed = {**others, report["counter"]: (now, report["open"] - report["own"])}
        if report["relays_overrides"]:
            self.controller_problem, self._applied = report["controller_problem"], report["applied"]
            self.behind_haproxy, self._unavailable = not report["faces_clients"], report["unavailable"]
        if self._canary and report["tally"]["canary"] == self._canary["id"]:
            self._tallies = {**self._tallies, report["counter"]: report["tally"]}

    def reply_to(self, report: ProxyReport) -> ProxyReply:
        step = self.step
        return ProxyReply(
            drain=self.should_drain() or bool(step and report["pod"] in step["leaving"]),
            balancer_seconds=self.balancer_seconds,
            canary=self.canary(),
            ports=self.ports,
            service=self.service,
            overrides=self.overrides if report["relays_overrides"] else None,
            step=step["id"] if step else None,
            forward=step["forward"] if step else None,
        )

    def must_stay(self, pod: str, *, is_drained: bool) -> bool:
        """Answers a worker's preStop hook. Its replicas move once its proxy has no request left."""
        if is_drained:
            self._leaving = {**self.leaving(), pod: self._now()}
        return pod not in self.emptied

    def leaving(self) -> dict[str, float]:
        return {pod: asked_at for pod, asked_at in self._leaving.items() if self._now() - asked_at < _STALE_SECONDS}

    def expect_head(self) -> bool:
        """Notes that the head's proxy should be running by now. Returns whether it has reported."""
        self._expected_since = min(self._expected_since, self._now())
        return self._unavailable is not None

    @property
    def unavailable(self) -> dict[str, str]:
        """The features that this Ray cannot provide, each with the reason."""
        if self._unavailable is None:
            overdue = self._now() - self._expected_since >= _FIRST_REPORT_SECONDS
            reason = "The head's proxy does not report, so Serve has not loaded the package's middleware"
            return dict.fromkeys(SERVE_FEATURES, reason) if overdue else {}
        if self.controller_problem:
            reason = f"Serve's controller is not as this package knows it ({self.controller_problem})"
            return {**dict.fromkeys(CONTROLLER_FEATURES, reason), **self._unavailable}
        return self._unavailable

    def controller_follows(self, wanted: StepOverrides) -> bool:
        """The step's id would not tell: its sizes are known only once Serve lists the deployments."""
        sent = self.overrides and self.overrides["step"]
        return sent == wanted and self._applied == overrides_digest(self.overrides)

    def own_requests(self) -> int:
        return sum(state["own"] for state in self._fresh_states().values())

    def relayed_requests(self) -> int:
        return sum(count for at, count in self._relayed.values() if self._now() - at < _STALE_SECONDS)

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
        old, new = total([tally["old"] for tally in tallies]), total([tally["new"] for tally in tallies])
        self.stream_error, old["stream_error"], new["stream_error"] = new["stream_error"], None, None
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

    def listen(self, port: int, on_replaced: Callable[[bytes], None] = lambda _: None) -> ThreadingHTTPServer:
        tracker, lock, key = self, threading.Lock(), report_key().encode()

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            timeout = 30
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                if self.path == REPLACED_PATH:
                    self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")
                    on_replaced(self.headers.get(REPORT_HEADER, "").encode())
                    return
                if key and not hmac.compare_digest(self.headers.get(REPORT_HEADER, "").encode(), key):
                    self.send_error(403)
                    return
                try:
                    report = json.loads(self.rfile.read(min(int(self.headers["Content-Length"]), _MAX_REPORT_BYTES)))
                    with lock:
                        reply = json.dumps(tracker.answer(self.path, report)).encode()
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
