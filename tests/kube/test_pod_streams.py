"""Exec and port-forward over TLS, against a WebSocket server on this machine that plays the kubelet."""

import asyncio
import os
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from aiohttp import WSMsgType, web

from pulumi_raycluster.errors import Refused, RolloutError
from pulumi_raycluster.kube import websocket
from pulumi_raycluster.kube.client import Api
from pulumi_raycluster.kube.clock import Clock
from pulumi_raycluster.kube.pod_streams import forward, run_in_pod
from tests.authority import make_old_server

SUCCESS = b'\x03{"status": "Success"}'
PORT = b"\x49\x20"


async def kubelet(request):
    """The pod's name says what it does."""
    pod = request.match_info["pod"]
    if pod == "forbidden":
        return web.Response(status=403, text="no such right")
    channels = web.WebSocketResponse(protocols=["v4.channel.k8s.io"], autoping=False)
    await channels.prepare(request)
    if pod == "talking":
        await channels.ping()
        assert (await channels.receive()).type == WSMsgType.PONG
        for message in (b"\x01one\ntw", b"\x01o\n" + b"x" * 200_000 + b"\n", SUCCESS):
            await channels.send_bytes(message)
    elif pod == "quiet":
        assert (await channels.receive()).type == WSMsgType.PING
        await channels.send_bytes(SUCCESS)
    elif pod == "lost":
        request.transport.abort()
    else:
        await channels.send_bytes(b"\x00" + PORT)
        await channels.send_bytes(b"\x01" + PORT)
        async for message in channels:
            await channels.send_bytes(message.data)
    return channels


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = make_old_server(tmp_path_factory.mktemp("server"), "IP:127.0.0.1")
    ours, theirs = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    ours.load_verify_locations(folder / "ca.crt")
    theirs.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    app, loop = web.Application(), asyncio.new_event_loop()
    app.router.add_get("/api/v1/namespaces/ml/pods/{pod}/{action}", kubelet)
    runner = web.AppRunner(app, shutdown_timeout=1)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0, ssl_context=theirs).start())
    serving = threading.Thread(target=loop.run_forever, daemon=True)
    serving.start()
    with httpx.Client(base_url=f"https://127.0.0.1:{runner.addresses[0][1]}", verify=ours, trust_env=False) as client:
        yield Api(client, "ml", Clock())
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    serving.join()
    loop.close()


def test_a_commands_lines_arrive_whole_and_a_ping_is_answered(api):
    assert list(run_in_pod(api, "talking", "ray", ["true"])) == [b"one", b"two", b"x" * 200_000]


def test_a_quiet_connection_is_pinged(api, monkeypatch):
    monkeypatch.setattr(websocket, "_PING_SECONDS", 0.05)
    assert list(run_in_pod(api, "quiet", "ray", ["true"])) == []


@pytest.mark.parametrize(
    ("pod", "error", "message"),
    [("lost", RolloutError, "the connection was lost"), ("forbidden", Refused, "answered 403: no such right")],
)
def test_a_command_that_cannot_finish_says_why(api, pod, error, message):
    with pytest.raises(error, match=message):
        list(run_in_pod(api, pod, "ray", ["true"]))


def test_a_port_carries_bytes_both_ways_at_once_and_ends_with_its_client(api):
    sent, (browser, accepted) = os.urandom(1_000_000), socket.socketpair()
    browser.settimeout(60)
    with ThreadPoolExecutor() as threads, accepted, browser:
        forwarding = threads.submit(forward, api, "echo", 8265, accepted, lambda _: None)
        threads.submit(browser.sendall, sent)
        with browser.makefile("rb") as replies:
            assert replies.read(len(sent)) == sent
        browser.shutdown(socket.SHUT_WR)
        forwarding.result(60)
