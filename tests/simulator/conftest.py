"""Gives the program and the agent the simulator's stand-ins for threads and sockets."""

import json
import math
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from pulumi_raycluster.agent.supervisor import checker, log_collector, old_head
from pulumi_raycluster.agent.supervisor.proxy_tracker import ProxyTracker
from pulumi_raycluster.components import run
from pulumi_raycluster.rollout.health import verdict
from tests.simulator.world import World


class InlineThread:
    def __init__(self, target, args, daemon):
        target(*args)

    def start(self):
        pass


async def inline(step=lambda: None, *arguments, **options):
    return step(*arguments, **options)


def ask_proxy(_url, _method, path, _headers, _body):
    if path == "/-/routes":
        return checker.Reply(200, json.dumps({"/chat": "chat"}))
    return checker.Reply(500 if World.current.ray.checked.behaviour == "errs" else 200, "")


@pytest.fixture(autouse=True, scope="module")
def without_threads_or_sockets():
    with pytest.MonkeyPatch.context() as patch:
        for module in (checker, log_collector, old_head):
            patch.setattr(module, "threading", SimpleNamespace(Thread=InlineThread))
        patch.setattr(checker, "ask", ask_proxy)
        patch.setattr(ProxyTracker, "listen", lambda *_: None)
        patch.setattr(old_head, "_send", lambda *_: None)
        patch.setattr(run, "repeating", lambda _: nullcontext())
        patch.setattr(run, "in_thread", inline)
        patch.setattr(run, "others_finished", inline)
        patch.setattr(run, "end_quietly_on_interrupt", lambda: None)
        # A heartbeat has the real time, which passes while a deployed world waits for its next test.
        patch.setattr(verdict, "_STALE_SECONDS", math.inf)
        yield
