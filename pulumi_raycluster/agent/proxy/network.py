"""What a draining proxy learns from the network: its pod's connections, and where its node sends a Service's clients.

No server's own count shows the first. Each node applies a changed Service by itself, later, and tells nobody.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ..http_client import NO_REPLY, send, unverified_tls
from ..proxy_protocol import ServiceAddress

_ESTABLISHED = "01"


class Connection(NamedTuple):
    port: int
    established: bool
    #: Whether the client has yet to receive bytes that the server has written. It may have closed the socket by now.
    sending: bool


def read_connections() -> list[Connection]:
    """Lists the pod's TCP connections as the kernel does."""
    tables = Path("/proc/net").glob("tcp*")
    return [connection for table in tables for connection in parse_connections(table.read_text("ascii"))]


def parse_connections(table: str) -> list[Connection]:
    connections = []
    for line in table.splitlines()[1:]:
        _, local, _, state, queues, *_ = line.split()
        port, unsent = int(local.partition(":")[2], 16), int(queues.partition(":")[0], 16)
        # The kernel counts the closing FIN as one byte.
        connections.append(Connection(port, established=state == _ESTABLISHED, sending=unsent > 1))
    return connections


def leads_to_draining_proxy(service: ServiceAddress) -> bool:
    return _probe(service)[1] == "close"


def leads_to_healthy_proxy(url: str) -> bool:
    parts = urlsplit(url)
    # A middleware of the user's may guard the path, and any answer shows that the way is open.
    return 0 < _probe(ServiceAddress(address=parts.netloc, tls=parts.scheme == "https"))[0] < 500


def _probe(service: ServiceAddress) -> tuple[int, str | None]:
    """The status, or 0 if there is no reply, and the Connection header."""
    tls = unverified_tls() if service["tls"] else None  # Nothing secret is sent.
    with suppress(*NO_REPLY), send(service["address"], "GET", "/-/healthz", None, {}, 1, tls) as response:
        return response.status, response.getheader("Connection")
    return 0, None
