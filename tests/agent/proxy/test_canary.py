import asyncio
import random
import socket

import pytest

from pulumi_raycluster.agent.proxy.canary import CanaryRouter
from pulumi_raycluster.agent.proxy.forwarding import Forwarder

OK = b"HTTP/1.1 200 OK\r\nX-Model: 2\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nnew\r\n"
END = b"0\r\n\r\n"


async def old_generation(scope, receive, send):
    body = (await receive())["body"]
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": b"old:" + body})


class Exchange:
    """Requests through a router, to a new generation that writes `reply` and hangs up, or with None never answers."""

    def __init__(
        self, reply=OK + END, *, share=1, count=1, headers=(), listening=True, path=b"/a%2Fb", old=old_generation
    ):
        self._path, self._old = path, old
        self._forwarder = Forwarder()
        self.router, self.received, self.sent, self.error = CanaryRouter("a", self._forwarder), [], [], None
        self._reply, self._asked = reply, asyncio.Event()
        asyncio.run(self._run(share, count, [(b"host", b"api"), (b"content-length", b"2"), *headers], listening))
        self.body = b"".join(each.get("body", b"") for each in self.sent)
        self.counts = {side: tuple(self.router.tally[side].values())[:2] for side in ("old", "new")}

    async def _answer(self, reader, writer):
        self.received.append(await reader.readuntil(b"hi"))
        self._asked.set()
        await reader.read() if self._reply is None else writer.write(self._reply)
        writer.close()

    async def _run(self, share, count, headers, listening):
        scope = {"method": "POST", "raw_path": b"/root" + self._path, "root_path": "/root", "query_string": b"q=%20"}
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            async with await asyncio.start_server(self._answer, "127.0.0.1") as server:
                port = (server.sockets[0] if listening else closed).getsockname()[1]
                canary = {"share": share, "urls": [f"http://127.0.0.1:{port}"]}
                for _ in range(count):
                    await self._request(canary, {**scope, "headers": headers})
                await self._forwarder.session.close()

    async def _request(self, canary, scope):
        unread = [{"type": "http.request", "body": b"hi"}]

        async def receive():
            if unread:
                return unread.pop()
            await (self._asked if self._reply is None else asyncio.Event()).wait()
            return {"type": "http.disconnect"}

        async def send(message):
            self.sent.append(message)

        try:
            await self.router.serve(canary["share"], canary["urls"], self._old, scope, receive, send, "/root")
        except Exception as error:
            self.error = error


def test_a_request_and_its_reply_pass_unchanged():
    random.seed(1)
    exchange = Exchange(headers=[(b"x-a", b"1"), (b"x-a", b"2")])
    assert exchange.received == [
        b"POST /a%2Fb?q=%20 HTTP/1.1\r\nhost: api\r\ncontent-length: 2\r\nx-a: 1\r\nx-a: 2\r\n\r\nhi"
    ]
    assert (exchange.sent[0]["headers"], exchange.body) == ([(b"X-Model", b"2")], b"new")
    assert (exchange.sent[-1].get("more_body"), exchange.counts) == (None, {"old": (0, 0), "new": (1, 0)})


def test_the_new_generation_gets_its_share():
    random.seed(1)
    counts = Exchange(share=0.1, count=1000).counts
    assert (80 < counts["new"][0] < 120, counts["old"][0] + counts["new"][0]) == (True, 1000)


@pytest.mark.parametrize(
    ("status", "errors", "rejected"), [(302, 0, 0), (404, 0, 1), (408, 1, 0), (429, 1, 0), (500, 1, 0), (503, 1, 0)]
)
def test_a_time_out_an_overload_and_a_server_error_fail_and_other_4xx_are_counted_apart(status, errors, rejected):
    exchange = Exchange(b"HTTP/1.1 %d X\r\nContent-Length: 0\r\n\r\n" % status)
    counts = exchange.router.tally["new"]
    assert [counts[key] for key in ("requests", "errors", "waiting", "rejected")] == [1, errors, 0, rejected]


def test_a_reply_that_breaks_off_is_an_error_and_does_not_look_whole():
    exchange = Exchange(OK)
    assert (exchange.counts["new"], bool(exchange.error), exchange.sent[-1].get("more_body", True)) == (
        (1, 1),
        True,
        True,
    )


def test_a_client_that_gives_up_waiting_is_an_error():
    assert Exchange(None).counts["new"] == (1, 1)


def test_a_request_that_the_new_generation_never_got_is_answered_by_the_old_and_counts_against_the_new():
    exchange = Exchange(listening=False)
    assert (exchange.body, exchange.counts["new"]) == (b"old:hi", (1, 1))


def test_a_request_that_offers_to_upgrade_its_connection_goes_on_without_the_offer():
    exchange = Exchange(headers=[(b"upgrade", b"h2c")])
    assert (exchange.body, b"upgrade" in exchange.received[0]) == (b"new", False)


@pytest.mark.parametrize("path", [b"*", b"@127.0.0.1:0/"])
def test_a_target_that_is_no_path_is_never_joined_to_an_address(path):
    assert Exchange(path=path).counts == {"old": (1, 0), "new": (0, 0)}


def test_a_reply_that_breaks_off_counts_against_the_old_generation_too():
    async def gives_up_quietly(scope, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": []})

    assert Exchange(share=0, old=gives_up_quietly).counts["old"] == (1, 1)


def test_a_long_header_comes_back():
    assert Exchange(b"HTTP/1.1 200 OK\r\nX: %b\r\nContent-Length: 2\r\n\r\nok" % (b"x" * 20000)).body == b"ok"
