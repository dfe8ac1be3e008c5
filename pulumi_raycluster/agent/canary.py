"""Runs in each Serve proxy of the generation that serves. It hands a share of requests to the new one, and counts.

No Service changes and no client connects to the new pods, so the share is exact, and ending it moves nobody.
"""

from __future__ import annotations

import asyncio
import random
import uuid
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote

from .protocol import Canary, Counts, Tally

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

_CONNECT_SECONDS = 2
#: These are about one connection, or the proxy's own server adds them.
_NOT_PASSED_BACK = (b"connection", b"date", b"keep-alive", b"server", b"transfer-encoding")
#: A request with one of these may need a reply before its body has ended.
_INTERACTIVE = (b"expect", b"transfer-encoding", b"upgrade")


class Trial:
    """One proxy's part in one canary."""

    def __init__(self, canary: str) -> None:
        #: A proxy that restarts counts from zero.
        self.counter = uuid.uuid4().hex
        self.tally = Tally(canary=canary, old=Counts(requests=0, errors=0), new=Counts(requests=0, errors=0))

    async def serve(self, canary: Canary, app: App, scope: Message, receive: Receive, send: Send) -> None:
        eligible = not any(name in _INTERACTIVE for name, _ in scope["headers"])
        if not (eligible and canary["urls"] and random.random() < canary["share"]):
            return await _counted(self.tally["old"], lambda send: app(scope, receive, send), send)
        if (body := await _whole_body(receive)) is None:
            return
        url = random.choice(canary["urls"])
        try:
            await _counted(self.tally["new"], lambda send: _while_connected(url, scope, body, receive, send), send)
        except _NotSent:
            await app(scope, _replay(body, receive), send)


class _NotSent(Exception):
    """The new generation never got the request, so the old one can answer it."""


async def _counted(counts: Counts, answer: Callable[[Send], Awaitable[None]], send: Send) -> None:
    """An error is a status from 500 up, a reply that breaks off, or none before the client gives up."""
    status, broke = 0, True

    async def watch(message: Message) -> None:
        nonlocal status
        if message["type"] == "http.response.start":
            status = message["status"]
            counts["requests"] += 1
            counts["errors"] += status >= 500
        await send(message)

    try:
        await answer(watch)
        broke = False
    finally:
        counts["requests"] += not status
        counts["errors"] += not status or (broke and status < 500)


async def _whole_body(receive: Receive) -> bytes | None:
    parts = []
    while (message := await receive())["type"] == "http.request":
        parts.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(parts)
    return None


def _replay(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body, "more_body": False}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again


async def _while_connected(url: str, scope: Message, body: bytes, receive: Receive, send: Send) -> None:
    """A client that goes away cancels the work, as it would without a canary."""
    forwarding = asyncio.ensure_future(_forward(url, scope, body, send))
    gone = asyncio.ensure_future(receive())
    try:
        done, _ = await asyncio.wait((forwarding, gone), return_when=asyncio.FIRST_COMPLETED)
        if forwarding in done:
            forwarding.result()
    finally:
        forwarding.cancel()
        gone.cancel()


async def _forward(url: str, scope: Message, body: bytes, send: Send) -> None:
    import aiohttp
    from yarl import URL

    # The server has put its root path in front, and the new generation's will do the same.
    path = scope["raw_path"].decode("latin-1").removeprefix(quote(scope.get("root_path", "")))
    query = scope["query_string"].decode("latin-1")
    headers = [(name.decode(), value.decode(errors="replace")) for name, value in scope["headers"]]
    session = aiohttp.ClientSession(
        auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
    )
    target = URL(f"{url}{path}{'?' if query else ''}{query}", encoded=True)
    # A certificate is for the service's public name, and not for a pod's address.
    options = {"headers": headers, "data": body or None, "allow_redirects": False, "ssl": False}
    try:
        async with session, session.request(scope["method"], target, **options) as response:
            kept = [(name, value) for name, value in response.raw_headers if name.lower() not in _NOT_PASSED_BACK]
            await send({"type": "http.response.start", "status": response.status, "headers": kept})
            async for chunk in response.content.iter_any():
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
    except (aiohttp.ClientConnectorError, aiohttp.ServerTimeoutError):
        raise _NotSent from None
    await send({"type": "http.response.body", "body": b""})
