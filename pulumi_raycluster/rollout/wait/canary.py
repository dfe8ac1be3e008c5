"""Tries a ready generation on a share of the requests of the one that serves, and judges it."""

import math
import time
import uuid

from ...agent.protocol import CANARY_KEY, Counts, Tally, TrafficSplit, host_and_port, total
from ...errors import RequestsFailed
from ...kube.sidecar_status import read_report, send, send_ping
from ...kube.snapshot import Snapshot, find_pods, take_snapshot
from ...render.kinds.service import ServiceInstance
from ...spec.guards import Canary
from ...spec.tree import dig
from ..session import Session
from .faults import indented, users_part

_RENEWAL_SECONDS = 1
_LAST_REPLY_SECONDS = 30
#: Before the end, errors count as a breach only when chance cannot explain them.
_FEWEST_ERRORS, _DEVIATIONS = 3, 3
_CORRECT = "correct the application, or revert the edit."


def judge(session: Session, instance: ServiceInstance, canary: Canary, old: str) -> None:
    """Raises RequestsFailed with the numbers if the canary fails."""
    try:
        _watch(session, instance, canary, old)
    finally:
        send(session.api, old, {CANARY_KEY: None})


def _watch(session: Session, instance: ServiceInstance, canary: Canary, old: str) -> None:
    def numbers() -> str:
        return f"{instance.name} has {_failing(tally['new'])}, and {old} has {_failing(tally['old'])}"

    tally, beat, serve = Tally(canary=uuid.uuid4().hex, old=total([]), new=total([])), -1, instance.serve
    head, head_lost = _head_of(session, old), False
    for elapsed in session.clock.ticks(canary.seconds):
        snapshot, tally = take_snapshot(session.api, instance.name), _latest(session, old, tally)
        if problem := _health_problem(snapshot):
            raise RequestsFailed(f"The canary failed, as {problem[0]}: {numbers()}.", _CORRECT, evidence=problem[1])
        if is_breach(tally, canary, final=False):
            break
        if (due := int(elapsed / _RENEWAL_SECONDS)) > beat:
            beat = due
            if _head_of(session, old) != head:
                head_lost = True
                break
            urls = [
                f"{serve.scheme}://{host_and_port(pod.ip, serve.http_port)}" for pod in snapshot.pods if pod.serving
            ]
            split = TrafficSplit(id=tally["canary"], beat=beat, share=canary.share, urls=urls)
            send(session.api, old, {CANARY_KEY: {**split, "generation": instance.name, "sent_at": time.time()}})
            old_rate = f"{old} has {_rate(tally['old']):.1%}"
            counts = f"{tally['new']['errors']}/{tally['new']['requests']}"
            session.progress(f"canary {counts} failing, {beat}/{canary.seconds:g}s; {old_rate}")
    else:
        tally, head_lost = _closed(session, old, tally)
    if "rejected" not in tally["new"]:
        session.warn(f"The canary counted no reply below 500 as a failure, as an older release made {old}.")
    if is_breach(tally, canary, final=True):
        limit = f"`max_error_rate` allows a difference of {canary.max_error_rate * 100:g}%"
        raise RequestsFailed(f"The canary failed after {elapsed:.0f} seconds: {numbers()}; {limit}.", _CORRECT)
    if head_lost and tally["new"]["requests"] < canary.min_requests:
        step = f"run `up` again. If {old} is down by then, the traffic moves with no canary."
        cause = f"The canary cannot be judged, as {old} lost its head after too few requests: {numbers()}."
        raise RequestsFailed(cause, step)
    if head_lost:
        session.warn(f"The canary ended early, as {old} lost its head. It passed on what was counted: {numbers()}.")
    if tally["new"]["requests"] < canary.min_requests:
        step = "raise the canary's `seconds` or `share`, or lower its `min_requests`."
        cause = f"The canary cannot be judged on fewer than {canary.min_requests} requests: {numbers()}."
        raise RequestsFailed(cause, step)
    session.progress(f"canary passed: {numbers()}")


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
    return _too_many_errors(tally, canary, final=final) or _rejections_jumped(tally, canary)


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
    limit = min(_rate(tally["old"]) + canary.max_error_rate, 1)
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


def _rate(counts: Counts) -> float:
    return counts["errors"] / max(counts["requests"], 1)


def _failing(counts: Counts) -> str:
    rejected = f" and {count} with another 4xx status" if (count := counts.get("rejected")) else ""
    return f"{counts['errors']} of {counts['requests']} requests failing ({_rate(counts):.1%}){rejected}"
