"""Keeps a held generation on its share of the requests for as long as it does well.

It looks every few seconds for days, so it asks for far more evidence than a trial does. A lost pod fails some requests
through no fault of the version, so such a failure is lifted once the generation is whole again.
"""

from __future__ import annotations

import json
import math
import uuid
from collections import deque
from contextlib import suppress

from ..kubernetes import API_FAILURES, Kubernetes, json_entry
from ..latency import too_slow
from ..protocol import HOLD_FAILURE_KEY, REPORT_KEY, Hold, HoldFailure, HoldReport, Report, TrafficSplit, timestamp
from ..tally import Counts, Tally, failing, since, total
from .applications import is_whole

_LOOK_SECONDS = 1
#: How many of the canary's periods each look covers. Short ones find a sudden fault, and long ones a slight one.
_PERIODS = (1, 4, 16, 64)
#: The logarithm of the likelihood ratio. Chance reaches it about once in a million looks.
_EVIDENCE = 12
_DEVIATIONS, _FEWEST = 3, 3
#: Ray may take this long to notice a lost node.
_NOTICE_SECONDS = 90
#: For new pods to become endpoints.
_SETTLE_SECONDS = 5
#: A version may be what ends its pods.
_MOST_LIFTS, _LIFT_SECONDS = 3, 3600


class HoldJudge:
    def __init__(self, kubernetes: Kubernetes, cluster: str, status: str) -> None:
        self._kubernetes, self._cluster, self._status = kubernetes, cluster, status
        self._begin(None, None)

    def _begin(self, hold: Hold | None, failure: HoldFailure | None) -> None:
        self._hold = hold
        self._failure = self._saved = failure if hold and failure and failure["hold"] == hold["id"] else None
        #: What the proxies are to do. A new id has them count afresh.
        self.split: TrafficSplit | None = None
        self._counted_since: str | None = None
        #: The tally at the start of each period.
        self._tallies: deque[tuple[float, Tally]] = deque(maxlen=max(_PERIODS) + 1)
        #: The held generation's last report, and when that came.
        self._seen: Report | None = None
        self._looked_at = self._heard_at = self._short_at = self._lost_at = self._failed_at = -math.inf
        self._is_recovering = self._is_excused = False
        self._lifts: list[float] = []

    def report(self) -> HoldReport | None:
        share = self.split["share"] if self.split else 0
        return self._hold and HoldReport(id=self._hold["id"], share=share, counted_since=self._counted_since)

    def follow(self, hold: Hold | None, failure: HoldFailure | None, tally: Tally | None, now: float) -> None:
        if (hold and hold["id"]) != (self._hold and self._hold["id"]):
            self._begin(hold, failure)
        self._hold = hold
        if not hold or not hold["share"]:
            self.split = None
            return
        if now - self._looked_at >= _LOOK_SECONDS:
            self._look(hold, now)
            if not self._failure and (cause := self._sickness(hold, now) or self._breach(hold, tally, now)):
                self._failure, self._failed_at = HoldFailure(hold=hold["id"], at=timestamp(), cause=cause), now
                # Even one that is excused pauses the share, so that the same errors are not judged again.
                self._is_excused, self._short_at = now - self._lost_at < _NOTICE_SECONDS, now
        is_whole = now - self._short_at >= _SETTLE_SECONDS
        self._lifts = [at for at in self._lifts if now - at < _LIFT_SECONDS]
        if self._failure and self._is_excused and is_whole and len(self._lifts) < _MOST_LIFTS:
            self._failure, self._lifts = None, [*self._lifts, now]
        elif is_whole:
            self._is_excused = False
        self._direct(hold, now, has_share=is_whole and not self._failure)
        if self._failure != self._saved:
            change = {HOLD_FAILURE_KEY: self._failure and json.dumps(self._failure)}
            with suppress(*API_FAILURES):  # Serve must still be looked after, and the next step tries again.
                self._kubernetes.patch("configmaps", self._status, {"data": change})
                self._saved = self._failure

    def _direct(self, hold: Hold, now: float, *, has_share: bool) -> None:
        if not has_share:
            self.split = None
            return
        if not self.split:
            self._counted_since = timestamp()
            self._tallies.clear()
        identity = self.split["id"] if self.split else uuid.uuid4().hex
        self.split = TrafficSplit(id=identity, beat=int(now), share=hold["share"], urls=[hold["url"]], timed=True)

    def _look(self, hold: Hold, now: float) -> None:
        """Both heads have one account, and so each other's rights."""
        self._looked_at, report = now, self._seen
        with suppress(*API_FAILURES):
            report = json_entry(self._kubernetes.get("configmaps", f"{hold['generation']}-status"), REPORT_KEY)
        if report and report != self._seen:
            if self._seen and _node_ids(self._seen) - _node_ids(report):
                self._is_recovering, self._short_at = True, now
                # A lost head reports nothing until it has been replaced.
                self._is_excused = self._is_excused or self._heard_at - self._failed_at < _NOTICE_SECONDS
            self._seen, self._heard_at = report, now
        if self._is_recovering:
            self._lost_at = now
        if self._seen and not is_whole(self._seen):
            self._short_at = now
        elif now - self._short_at >= _SETTLE_SECONDS:
            self._is_recovering = False

    def _sickness(self, hold: Hold, now: float) -> str | None:
        for name, application in self._seen["applications"].items() if self._seen else ():
            is_passing = application["status"] == "UNHEALTHY" and now - self._lost_at < _NOTICE_SECONDS
            if application["status"] in ("UNHEALTHY", "DEPLOY_FAILED") and not is_passing:
                return f"application {name!r} of {hold['generation']} was {application['status']}"
        return None

    def _breach(self, hold: Hold, tally: Tally | None, now: float) -> str | None:
        if not self.split or not tally:
            return None
        if tally["canary"] != self.split["id"]:
            if self._tallies:  # A trial has come between, and the counts are gone.
                self.split = None
            return None
        if not self._tallies:
            self._tallies.append((now, Tally(canary=tally["canary"], old=total([]), new=total([]))))
        elif now - self._tallies[-1][0] >= hold["seconds"]:
            self._tallies.append((now, tally))
        for back in sorted({min(periods + 1, len(self._tallies)) for periods in _PERIODS}):
            began, then = self._tallies[-back]
            old, new = since(tally["old"], then["old"]), since(tally["new"], then["new"])
            if _fails_more(old, new, hold["max_error_rate"]):
                numbers = f"{hold['generation']} had {failing(new)}, and {self._cluster} had {failing(old)}"
                return f"in {now - began:.0f} seconds {numbers}"
            window = Tally(canary=tally["canary"], old=old, new=new)
            ratio, sure = hold["max_latency_ratio"], math.sqrt(2 * _EVIDENCE)
            if slowness := too_slow(window, ratio, hold["generation"], self._cluster, final=False, sure=sure):
                return slowness
        return None


def _fails_more(old: Counts, new: Counts, allowed: float) -> bool:
    """An application that never sends an end mark has all its streams fail, and that must hide no other error."""

    def kinds(counts: Counts) -> list[int]:
        return [counts["errors"], counts["errors"] - counts.get("unmarked", 0), counts.get("rejected", 0)]

    for old_count, count in zip(kinds(old), kinds(new)):
        # A stream may fail in a later period than it began in.
        old_requests, requests = max(old["requests"], old_count), max(new["requests"], count)
        # With few requests of its own, the old generation's true rate may be well above what it has shown.
        shown = (old_count + 1) / (old_requests + 2)
        limit = shown + _DEVIATIONS * math.sqrt(shown * (1 - shown) / (old_requests + 2)) + allowed
        if count >= _FEWEST and count > limit * requests:
            sides = ((count, limit), (requests - count, 1 - limit))
            if sum(seen * math.log(seen / (requests * rate)) for seen, rate in sides if seen) > _EVIDENCE:
                return True
    return False


def _node_ids(report: Report) -> set[str]:
    return {node["id"] for node in report["nodes"]}
