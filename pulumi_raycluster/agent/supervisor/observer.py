"""Tells operators how a generation does: as metrics for Prometheus, and as an Event at each change."""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ..events import Subject
from ..kubernetes import Kubernetes
from ..protocol import HoldFailure, Report
from .applications import deployments, is_whole
from .dashboard import Dashboard, Rejected, Unavailable


@dataclass(frozen=True)
class Sight:
    """What the agent knows after one step."""

    report: Report
    #: Serve's own account.
    details: dict[str, Any]
    #: The Serve Service, and the generation that it leads to.
    service: dict[str, Any] | None
    serving: str | None
    #: Whether it serves, is held, or takes a share in a step.
    is_in_use: bool
    #: The share that this generation's proxies hand to another.
    share: float
    hold_failure: HoldFailure | None
    #: What `pulumi up` has last told it, unless it is at rest, and for how long `up` waits.
    pending: object
    patience: float


class Observer:
    def __init__(self, kubernetes: Kubernetes, dashboard: Dashboard, cluster: str, now: Callable[[], float]) -> None:
        self._kubernetes, self._dashboard, self._cluster, self._now = kubernetes, dashboard, cluster, now
        self._sight: Sight | None = None
        self._pending_since = 0.0
        #: Whether an Event has said that it lacks something.
        self._is_ailing = False
        self.is_new_head = False

    def follow(self, sight: Sight) -> None:
        before, self._sight = self._sight, sight
        if not before or before.pending != sight.pending:
            self._pending_since = self._now()
        # A parked generation that is woken has a new head too.
        self.is_new_head = self.is_new_head and sight.serving in (None, self._cluster)
        for reason, message, warning in self._changes(before, sight) if sight.serving == self._cluster else ():
            if found := sight.service:
                subject = Subject("Service", found["metadata"]["name"], found["metadata"]["uid"])
                self._kubernetes.note(subject, reason, message, warning=warning)

    def _changes(self, before: Sight | None, now: Sight) -> Iterator[tuple[str, str, bool]]:
        name, report = self._cluster, now.report
        # An edit or a step of `pulumi up` takes replicas away on purpose.
        is_left_alone = before and not before.pending and not now.pending and _orders(before.report) == _orders(report)
        was_whole = before and is_left_alone and is_whole(before.report)
        if self.is_new_head:
            self.is_new_head, self._is_ailing = False, True
            yield "HeadReplaced", f"{name} has a new head, and starts its applications again.", True
        elif was_whole and not is_whole(report) and not self._is_ailing:
            self._is_ailing = True
            yield "Degraded", f"{name} lacks replicas, or an application is unhealthy.", True
        elif self._is_ailing and is_whole(report):
            self._is_ailing = False
            yield "Healed", f"{name} runs all its replicas again.", False
        if before and now.hold_failure and not before.hold_failure:
            yield "HeldVersionFailed", f"The held version has lost its share, as {now.hold_failure['cause']}.", True

    def metrics(self) -> str:
        if not (sight := self._sight):
            return ""
        is_stuck = sight.pending and self._now() - self._pending_since > sight.patience
        gauges: dict[str, float] = {
            "healthy": is_whole(sight.report),
            "serving": sight.serving == self._cluster,
            "rollout_stuck": bool(is_stuck),
            "canary_share": sight.share,
            "held_version_failed": bool(sight.hold_failure),
        }
        if sight.serving and (number := sight.serving.rpartition("-")[2]).isdecimal():
            gauges[f'serving_generation{{serving="{sight.serving}"}}'] = int(number)
        # To wait for a dashboard that hangs would cost the scrape that says so.
        if sight.report["nodes"]:
            with suppress(Unavailable, Rejected, LookupError, TypeError, ValueError):
                held, used = self._gpus(sight)
                gauges |= {"gpus": held, "gpus_unused": max(0, held - used)}
        lines = []
        for name, value in gauges.items():
            lines += [f"# TYPE raycluster_{name.partition('{')[0]} gauge", f"raycluster_{name} {value:g}"]
        if tally := sight.report["tally"]:
            for key in ("requests", "errors"):
                lines.append(f"# TYPE raycluster_canary_{key}_total counter")
                counts = {"old": tally["old"], "new": tally["new"]}
                lines += [f'raycluster_canary_{key}_total{{version="{it}"}} {counts[it].get(key)}' for it in counts]
        return "".join(f"{line}\n" for line in lines)

    def _gpus(self, sight: Sight) -> tuple[float, float]:
        """Those of a generation that has been replaced answer nobody, whatever its replicas reserve."""
        offered, bundled = self._dashboard.resources()
        if not sight.is_in_use:
            return offered["GPU"], 0
        replicas = [
            (replica.get("actor_id"), gpus)
            for _, _, deployment in deployments(sight.details)
            if (gpus := (deployment.get("required_resources") or {}).get("GPU"))
            for replica in deployment["replicas"]
            if replica["state"] == "RUNNING"
        ]
        # A replica that has a placement group takes its own GPUs out of a bundle.
        groups = self._dashboard.bundle_nodes() if replicas and bundled["GPU"] else {}
        return offered["GPU"], bundled["GPU"] + sum(gpus for actor, gpus in replicas if not groups.get(actor))

    def listen(self, port: int) -> None:
        metrics = self.metrics

        class Handler(BaseHTTPRequestHandler):
            timeout = 30

            def do_GET(self) -> None:
                body, kind = metrics().encode(), b"text/plain; version=0.0.4"
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: %b\r\n\r\n%b" % (kind, body))

            def log_message(self, format: str, *args: Any) -> None:
                pass

        class Server(ThreadingHTTPServer):
            address_family = socket.AF_INET6 if socket.has_dualstack_ipv6() else socket.AF_INET

        with suppress(OSError):  # Serve must be looked after even if the port is taken.
            threading.Thread(target=Server(("", port), Handler).serve_forever, args=(30,), daemon=True).start()


def _orders(report: Report) -> tuple[str | None, str | None]:
    return report["request"], report["config"]
