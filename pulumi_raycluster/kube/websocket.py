"""Runs websocket-client over an HTTP client's own connection, so that it shares that client's login, TLS and proxy.

That library starts no thread. The threads of httpx-ws read during writes, and keep a program from exiting.
"""

import base64
import os
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

import httpcore
import httpx
import websocket

from ..errors import Refused, Unreachable
from ..spec.tree import Json

#: Load balancers close a connection that has been quiet for a minute.
_PING_SECONDS = 20
_READ_SECONDS = 0.001
_BROKEN = (websocket.WebSocketException, httpcore.NetworkError)


class WebSocket:
    """One thread may send while another reads. A broken connection ends `messages`, and makes `send` do nothing."""

    def __init__(self, stream: Any) -> None:
        self._socket, self._client = _Socket(stream), websocket.WebSocket()
        self._client.sock = cast(socket.socket, self._socket)

    def send(self, data: bytes) -> None:
        with suppress(*_BROKEN):
            self._client.send_binary(data)

    def messages(self) -> Iterator[bytes]:
        with suppress(*_BROKEN):
            while True:
                try:
                    opcode, data = self._client.recv_data()
                except websocket.WebSocketTimeoutException:
                    self._client.ping()
                    continue
                if opcode == websocket.ABNF.OPCODE_CLOSE:
                    return
                yield data

    def close(self) -> None:
        """Closes the connection, which also ends `messages` in another thread."""
        self._socket.close()


class _Socket:
    """The HTTP client's stream as a socket. It keeps reads and writes apart, as TLS breaks if they meet."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._socket, self._in_use = stream, stream.get_extra_info("socket"), threading.Lock()

    def recv(self, size: int) -> bytes:
        while True:
            with self._in_use, suppress(httpcore.ReadTimeout):
                return bytes(self._stream.read(size, timeout=_READ_SECONDS))
            if not select.select([self._socket], [], [], _PING_SECONDS)[0]:
                raise TimeoutError

    def send(self, data: bytes) -> int:
        with self._in_use:
            self._stream.write(data)
        return len(data)

    def gettimeout(self) -> float:
        return _PING_SECONDS

    def close(self) -> None:
        # A TLS socket's own `shutdown` would leave the reader to take encrypted bytes for frames.
        with suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


@contextmanager
def open_websocket(client: httpx.Client, path: str, query: Json, protocol: str) -> Iterator[WebSocket]:
    headers = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": base64.b64encode(os.urandom(16)).decode(),
        "Sec-WebSocket-Protocol": protocol,
    }
    try:
        with client.stream("GET", path, params=query, headers=headers) as response:
            if response.status_code != 101:
                response.read()
                raise Refused(f"{path} answered {response.status_code}: {response.text[:300].strip()}")
            yield WebSocket(response.extensions["network_stream"])
    except httpx.TransportError as error:
        raise Unreachable(f"{client.base_url} does not answer: {error}") from None
