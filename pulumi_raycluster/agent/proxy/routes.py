"""Finds out where this pod's node sends a Service's new connections.

Each node applies a changed Service by itself, some time later, and tells nobody.
"""

from __future__ import annotations

from contextlib import suppress
from urllib.parse import urlsplit

from ..http_client import NO_REPLY, send, unverified_tls
from ..proxy_protocol import ServiceAddress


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
