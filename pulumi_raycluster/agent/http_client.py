"""One HTTP request on its own connection. Unlike `urllib`, it follows no redirect and uses no proxy."""

from __future__ import annotations

import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection

NO_REPLY = (OSError, HTTPException)


@contextmanager
def send(
    address: str,
    method: str,
    path: str,
    body: str | bytes | None,
    headers: Mapping[str, str | bytes],
    timeout: float,
    tls: ssl.SSLContext | None = None,
) -> Iterator[HTTPResponse]:
    connection: HTTPConnection
    if tls:
        connection = HTTPSConnection(address, timeout=timeout, context=tls)
    else:
        connection = HTTPConnection(address, timeout=timeout)
    with closing(connection):
        connection.request(method, path, body.encode() if isinstance(body, str) else body, headers)
        yield connection.getresponse()


def dashboard_headers(token: str) -> dict[str, str]:
    # Ray 2.46 answers 500 to a request that names no user agent.
    headers = {"Content-Type": "application/json", "User-Agent": "pulumi-raycluster"}
    # With authentication off, Ray refuses any request that carries a token.
    return {**headers, "Authorization": f"Bearer {token}"} if token else headers


def unverified_tls() -> ssl.SSLContext:
    """For a Serve proxy, whose certificate is for the service's public name and not for the address that is used."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return tls
