"""What the agent and the drain middleware cost, beside a Serve application that does nothing."""

import asyncio
import http.client
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pulumi_raycluster.agent.proxy.drain import Proxy
from pulumi_raycluster.agent.proxy.middleware import DrainMiddleware
from tests.live.service import Service

from .bench import new_stack
from .figures import Figure

CLIENTS, LOAD_SECONDS, IDLE_SECONDS, CALLS = 8, 20, 40, 100_000


def process(marker):
    """The lab's containers are this machine's processes."""
    for folder in Path("/proc").glob("[0-9]*"):
        if folder.exists() and marker in (folder / "cmdline").read_bytes():
            return folder
    raise LookupError(marker)


def cpu_seconds(folder):
    fields = (folder / "stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def proxy_seconds_per_request(service):
    """The proxy is one event loop, so its time for each request bounds Serve's throughput."""

    def client(_):
        connection, end, count = http.client.HTTPConnection(service.address), time.monotonic() + LOAD_SECONDS, 0
        while time.monotonic() < end:
            connection.request("GET", "/")
            count += connection.getresponse().read() == b"v1"
        return count

    proxy = process(b"ray::ProxyActor")
    before = cpu_seconds(proxy)
    with ThreadPoolExecutor(CLIENTS) as pool:
        answered = sum(pool.map(client, range(CLIENTS)))
    return (cpu_seconds(proxy) - before) / answered


async def middleware_seconds_per_request():
    """Whole runs with and without it differ by more noise than it costs, so it is timed by itself."""

    async def app(scope, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b""})

    async def send(message):
        pass

    wrapped, began = DrainMiddleware(app, Proxy()), time.process_time()
    for _ in range(CALLS):
        await wrapped({"type": "http", "path": "/"}, None, send)
    return (time.process_time() - began) / CALLS


def one_round():
    with new_stack() as stack:
        service = Service(stack, {"cluster.workers": {}, "cluster.head.ray_start_params": {}})
        service.deploy()
        # Before it is measured, the agent has a new config to submit, and then full load to hear of.
        service.deploy({"serve.applications.0.deployments": [{"name": "Echo", "user_config": {"suffix": ""}}]})
        middleware, proxy = asyncio.run(middleware_seconds_per_request()), proxy_seconds_per_request(service)
        agent = process(b"-BSum\0raycluster_agent")
        before = cpu_seconds(agent)
        time.sleep(IDLE_SECONDS)
        idle = (cpu_seconds(agent) - before) / IDLE_SECONDS
        resident = int(re.search(r"VmRSS:\s+(\d+)", (agent / "status").read_text())[1]) * 1024
    return resident / 1e6, idle * 100, middleware * 1e6, proxy * 1e6


def measure(rounds):
    resident, idle, middleware, proxy = map(list, zip(*(one_round() for _ in range(rounds)), strict=True))
    return [
        Figure("The agent's resident memory", "MB", resident, target=30),
        Figure("The idle agent's share of a core", "%", idle, target=1),
        Figure("The drain middleware's CPU time for a request", "µs", middleware, "The whole proxy", proxy, 0.02),
    ]
