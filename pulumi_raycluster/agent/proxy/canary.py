"""Runs in each Serve proxy of the generation that serves. It hands a share of requests to the new one, and counts.

No Service changes and no client connects to the new pods, so the share is exact, and ending it moves nobody.
"""

from __future__ import annotations

import random
import uuid
from functools import partial

from ..tally import Tally, total
from .counting import CountedRequest
from .forwarding import App, Forwarder, Message, NotSent, Receive, Send, forwardable_path, replay


class CanaryRouter:
    """One proxy's part in one canary, or in the lasting share of a stepwise rollout, whose counts nobody reads."""

    def __init__(self, canary: str, forwarder: Forwarder) -> None:
        #: A proxy that restarts counts from zero.
        self.counter = uuid.uuid4().hex
        self.tally = Tally(canary=canary, old=total([]), new=total([]))
        self.timed = False
        self._forwarder = forwarder

    async def serve(
        self, share: float, urls: list[str], app: App, scope: Message, receive: Receive, send: Send, added_root: str
    ) -> None:
        counted = partial(CountedRequest, path=scope["raw_path"].decode("latin-1"), timed=self.timed)
        if not (urls and random.random() < share and (path := forwardable_path(scope, added_root))):
            return await counted(self.tally["old"]).run(partial(app, scope), receive, send)
        if (first := await receive())["type"] != "http.request":
            return
        forward = partial(self._forwarder.forward, random.choice(urls) + path, scope, first)
        try:
            await counted(self.tally["new"]).run(forward, receive, send)
        except NotSent:
            await app(scope, replay(first, receive), send)
