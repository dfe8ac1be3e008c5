"""`haproxy_monitor CONFIG` does for a pod's HAProxy what the middleware does in Serve's own proxy."""

from __future__ import annotations

import csv
import json
import re
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from ..proxy.drain import Proxy, follow_routes, report_to_agent, serve_pre_stop
from .haproxy_wrapper import BACKEND, SHARE_FILE, WHOLE_SHARE

#: The rule that the wrapper adds reads this.
_CLOSE_VARIABLE = "proc.raycluster_close"
_LOOK_SECONDS = 0.25
#: These sections serve HAProxy's own statistics.
_NOT_APPLICATIONS = ("stats", "internal_metrics")


class Monitor:
    def __init__(self, proxy: Proxy, config: str) -> None:
        self._proxy, self._config = proxy, config
        self._admin_socket = re.findall(r"^ *stats socket (\S+)", Path(config).read_text("utf-8"), re.MULTILINE)[0]
        self._closing = False
        self._requests = 0

    def look(self) -> None:
        proxy, draining = self._proxy, self._proxy.draining
        if proxy.forward or proxy.share_in_haproxy:
            self._set_share()
        # A reload forgets the variable, so it is set at every look.
        if draining or self._closing:
            self._ask(f"experimental-mode on; set var {_CLOSE_VARIABLE} int({int(draining)})")
            self._closing = draining
        if not draining and not proxy.step:
            proxy.last_request = time.monotonic()
            return
        running, proxy.forwarded_by_haproxy, requests = count_requests(self._ask("show stat"))
        # A process that a reload has replaced lives until its last connection has ended, and tells nobody of them.
        proxy.open = running + max(0, count_processes(self._config) - 1)
        if proxy.open or not draining or requests != self._requests:
            proxy.last_request, self._requests = time.monotonic(), requests

    def _set_share(self) -> None:
        """At every look, since a reload may have read the file just before it changed."""
        proxy, file = self._proxy, Path(self._config).with_name(SHARE_FILE)
        share, target = proxy.share_for_haproxy, urlsplit(proxy.reached or "//127.0.0.1:1")
        parts, draft = round(share * WHOLE_SHARE), file.with_suffix(".new")
        draft.write_text(json.dumps({"share": parts, "address": target.netloc}), "utf-8")
        draft.replace(file)
        # An HAProxy that is not running will read the file.
        with suppress(OSError):
            self._ask(f"set server {BACKEND}/new addr {target.hostname} port {target.port}")
            self._ask(f"experimental-mode on; set var proc.raycluster_share int({parts})")
        proxy.share_in_haproxy = share

    def _ask(self, command: str) -> str:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(5)
            connection.connect(self._admin_socket)
            connection.sendall(f"{command}\n".encode())
            with connection.makefile(encoding="utf-8") as reply:
                return reply.read()


def count_requests(statistics: str) -> tuple[int, int, int]:
    """The open ones, those of them that are forwarded, and all so far. A frontend would count idle connections too."""
    rows = csv.DictReader(statistics.removeprefix("# ").splitlines())
    backends = [row for row in rows if row["svname"] == "BACKEND" and row["pxname"] not in _NOT_APPLICATIONS]
    forwarded = sum(int(row["scur"]) for row in backends if row["pxname"] == BACKEND)
    return sum(int(row["scur"]) for row in backends), forwarded, sum(int(row["stot"]) for row in backends)


def count_processes(config: str) -> int:
    found = 0
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += f"\0-f\0{config}\0".encode() in file.read_bytes()
    return found


def main(config: str) -> None:
    proxy = Proxy(ends_grpc_connections=False)
    proxy.share_in_haproxy = 0
    monitor = Monitor(proxy, config)
    for task in (report_to_agent, serve_pre_stop, follow_routes):
        threading.Thread(target=task, args=(proxy,), daemon=True).start()
    while True:
        try:
            monitor.look()
        except OSError:
            # HAProxy is starting, or Serve has stopped it because the pod has no replica left.
            proxy.open, proxy.forwarded_by_haproxy = count_processes(config), 0
        time.sleep(_LOOK_SECONDS)


if __name__ == "__main__":
    main(sys.argv[1])
