"""Tries a ready generation on a share of the requests of the one that serves, and judges it."""

import json
import math
import time
import uuid

from ...agent.blanking import SHOWN_CHARACTERS, blank_out
from ...agent.latency import needs_more_samples, too_slow
from ...agent.protocol import CANARY_KEY, STREAM_ERROR_KEY, TrafficSplit, host_and_port
from ...agent.tally import Counts, Tally, error_rate, failing, total
from ...errors import RequestsFailed
from ...kube.secrets import read_secret, secret_texts
from ...kube.sidecar_status import read_report, send, send_ping
from ...kube.snapshot import Snapshot, find_pods, take_snapshot
from ...loop.session import Session
from ...render.kinds.service import ServiceInstance
from ...spec.guards import Canary
from ...spec.tree import dig
from ..saved_logs import holder_of
from .faults import CORRECT, indented, users_part

_RENEWAL_SECONDS = 1
_LAST_REPLY_SECONDS = 30
#: The start of a canary is not timed, as the new generation's caches and connections are cold.
_COLD_PART, _MOST_COLD_SECONDS = 0.2, 60
#: Before the end, errors count as a breach only when chance cannot explain them.
_FEWEST_ERRORS, _DEVIATIONS = 3, 3


def judge(session: Session, instance: ServiceInstance, canary: Canary, old: str) -> None:
    """Raises RequestsFailed with the numbers if the canary fails."""
    try:
        _Trial(session, instance, canary, old).run()
    finally:
        send(session.api, old, {CANARY_KEY: None})


class _Trial:
    def __init__(self, session: Session, instance: ServiceInstance, canary: Canary, old: str) -> None:
        self._session, self._instance, self._canary, self._old = session, instance, canary, old
        self._tally = Tally(canary=uuid.uuid4().hex, old=total([]), new=total([]))
        self._head, self._began = _head_of(session, old), session.clock.now()
        self._head_lost, self._beat = False, -1

    def run(self) -> None:
        canary = self._canary
        for period in range(1, canary.MOST_PERIODS + 1):
            self._watch(until=period * canary.seconds)
            self._fail_if_breached(final=self._head_lost)
            is_settled = self._slowness(final=True) or not needs_more_samples(self._tally, canary.max_latency_ratio)
            if is_settled or self._head_lost:
                break
        if not self._head_lost:
            self._tally, self._head_lost = _closed(self._session, self._old, self._tally)
        self._warn_of_older_proxies()
        self._fail_if_breached(final=True)
        self._fail_if_too_few()
        self._session.progress(f"canary passed: {self._numbers}")

    @property
    def _elapsed(self) -> float:
        return self._session.clock.now() - self._began

    @property
    def _numbers(self) -> str:
        new, old = failing(self._tally["new"]), failing(self._tally["old"])
        return f"{self._instance.name} has {new}, and {self._old} has {old}"

    def _watch(self, until: float) -> None:
        session, old = self._session, self._old
        for _ in session.clock.ticks(max(0, until - self._elapsed)):
            snapshot, self._tally = take_snapshot(session.api, self._instance.name), _latest(session, old, self._tally)
            if problem := _health_problem(snapshot):
                cause = f"The canary failed, as {problem[0]}: {self._numbers}."
                raise RequestsFailed(cause, CORRECT, evidence=problem[1])
            self._fail_if_breached(final=False)
            if (due := int(self._elapsed / _RENEWAL_SECONDS)) > self._beat:
                self._beat, self._head_lost = due, _head_of(session, old) != self._head
                if self._head_lost:
                    return
                self._renew(snapshot)
                new, longer = self._tally["new"], ", as its speed is in doubt" * (until > self._canary.seconds)
                counts, old_rate = (
                    f"{new['errors']}/{new['requests']}",
                    f"{old} has {error_rate(self._tally['old']):.1%}",
                )
                session.progress(f"canary {counts} failing, {due}/{until:g}s{longer}; {old_rate}")

    def _renew(self, snapshot: Snapshot) -> None:
        canary, serve = self._canary, self._instance.serve
        split = TrafficSplit(
            id=self._tally["canary"],
            beat=self._beat,
            share=canary.share,
            urls=[f"{serve.scheme}://{host_and_port(pod.ip, serve.http_port)}" for pod in snapshot.pods if pod.serving],
            generation=self._instance.name,
            sent_at=time.time(),
            timed=self._elapsed >= min(canary.seconds * _COLD_PART, _MOST_COLD_SECONDS),
        )
        send(self._session.api, self._old, {CANARY_KEY: split})

    def _slowness(self, *, final: bool) -> str | None:
        return too_slow(self._tally, self._canary.max_latency_ratio, self._instance.name, self._old, final=final)

    def _fail_if_breached(self, *, final: bool) -> None:
        canary, failed = self._canary, f"The canary failed after {self._elapsed:.0f} seconds"
        if is_breach(self._tally, canary, final=final):
            limit = f"`max_error_rate` allows a difference of {canary.max_error_rate * 100:g}%"
            raise RequestsFailed(f"{failed}: {self._numbers}; {limit}.", CORRECT, evidence=self._stream_error())
        if slowness := self._slowness(final=final):
            cause = f"{failed}: {slowness}; `max_latency_ratio` allows {canary.max_latency_ratio:g} times as long."
            raise RequestsFailed(cause, "revert the edit, or raise `max_latency_ratio` if it is meant to be slower.")

    def _stream_error(self) -> str:
        api, clusters = self._session.api, (self._old, self._instance.name)
        if not (error := json.loads(read_secret(api, holder_of(self._old)).get(STREAM_ERROR_KEY, "null"))):
            return ""
        secrets = [text for cluster in clusters for text in secret_texts(api, cluster, find_pods(api, cluster))]
        return indented(f"An error in a stream: {blank_out(error, secrets)[:SHOWN_CHARACTERS]}")

    def _fail_if_too_few(self) -> None:
        old, least = self._old, self._canary.min_requests
        if self._tally["new"]["requests"] >= least:
            if self._head_lost:
                passed = f"It passed on what was counted: {self._numbers}."
                self._session.warn(f"The canary ended early, as {old} lost its head. {passed}")
        elif self._head_lost:
            cause = f"The canary cannot be judged, as {old} lost its head after too few requests: {self._numbers}."
            raise RequestsFailed(cause, f"run `up` again. If {old} is down by then, the traffic moves with no canary.")
        else:
            cause = f"The canary cannot be judged on fewer than {least} requests: {self._numbers}."
            raise RequestsFailed(cause, "raise the canary's `seconds` or `share`, or lower its `min_requests`.")

    def _warn_of_older_proxies(self) -> None:
        because = f"as an older release made {self._old}"
        if "rejected" not in self._tally["new"]:
            self._session.warn(f"The canary counted no reply below 500 as a failure, {because}.")
        if "timings" not in self._tally["new"]:
            self._session.warn(f"The canary judged neither speed nor the events in streams, {because}.")


def _head_of(session: Session, cluster: str) -> tuple[str, int] | None:
    """It changes when the head is replaced or restarted, or its node is lost."""
    heads = [pod for pod in find_pods(session.api, cluster) if pod.is_head and pod.alive and not pod.cut_off]
    return (heads[0].data["metadata"]["uid"], heads[0].ray.get("restartCount", 0)) if heads else None


def _latest(session: Session, old: str, tally: Tally) -> Tally:
    report = read_report(session.api, old)
    return found if report and (found := report["tally"]) and found["canary"] == tally["canary"] else tally


def _closed(session: Session, old: str, tally: Tally) -> tuple[Tally, bool]:
    """Waits for the last replies, and counts a missing one as failed. Also returns whether the old agent is lost."""

    def given_up(counts: Counts) -> Counts:
        unanswered = counts["waiting"]
        return {
            **counts,
            "requests": counts["requests"] + unanswered,
            "errors": counts["errors"] + unanswered,
            "waiting": 0,
        }

    send(session.api, old, {CANARY_KEY: None})
    ping, heard = send_ping(session.api, old), False
    for _ in session.clock.ticks(_LAST_REPLY_SECONDS):
        heard = dig(read_report(session.api, old), "ping") == ping
        tally = _latest(session, old, tally)
        if heard and not tally["new"]["waiting"]:
            return tally, False
        session.progress("canary ending: waiting for the last replies")
    if not heard:
        return tally, True
    return Tally(canary=tally["canary"], old=given_up(tally["old"]), new=given_up(tally["new"])), False


def is_breach(tally: Tally, canary: Canary, *, final: bool) -> bool:
    """An application that never sends an end mark has all its streams fail, and that must hide no other error."""

    def marked(counts: Counts) -> Counts:
        return {**counts, "errors": counts["errors"] - counts.get("unmarked", 0)}

    others = Tally(canary=tally["canary"], old=marked(tally["old"]), new=marked(tally["new"]))
    has_errors = any(_too_many_errors(each, canary, final=final) for each in (tally, others))
    return has_errors or _rejections_jumped(tally, canary)


def _rejections_jumped(tally: Tally, canary: Canary) -> bool:
    """Clients earn some 4xx replies by themselves, so a rise counts only if chance cannot explain it."""
    old, new = tally["old"], tally["new"]
    before, now = old.get("rejected", 0), new.get("rejected", 0)
    if now < _FEWEST_ERRORS or not old["requests"]:
        return False
    pooled = (before + now) / (old["requests"] + new["requests"])
    chance = _DEVIATIONS * math.sqrt(pooled * (1 - pooled) * (1 / old["requests"] + 1 / new["requests"]))
    return now / new["requests"] - before / old["requests"] > canary.max_error_rate + chance


def _too_many_errors(tally: Tally, canary: Canary, *, final: bool) -> bool:
    requests, errors = tally["new"]["requests"], tally["new"]["errors"]
    limit = min(error_rate(tally["old"]) + canary.max_error_rate, 1)
    if final:
        return errors > requests * limit + 1e-9
    chance = _DEVIATIONS * math.sqrt(requests * limit * (1 - limit))
    return errors >= _FEWEST_ERRORS and errors > requests * limit + chance


def _health_problem(snapshot: Snapshot) -> tuple[str, str] | None:
    """The cause, and any lines of evidence."""
    if not snapshot.report or not any(pod.serving for pod in snapshot.pods):
        return "its head or its last proxy was lost", ""
    for name, app in snapshot.report["applications"].items():
        if app["status"] in ("UNHEALTHY", "DEPLOY_FAILED"):
            evidence = users_part("\n".join(each["message"] for each in app["deployments"].values()))
            return f"application {name!r} is {app['status']}", indented(evidence)
    return None
