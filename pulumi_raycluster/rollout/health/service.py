"""What `status` makes of a service."""

from collections.abc import Iterator
from contextlib import suppress

from ...errors import Refused
from ...loop.state import Generation, State
from ...render.labels import OWNER_LABEL
from ...spec.tree import dig
from .verdict import Inspection, Verdict, is_queued


def service_verdict(inspection: Inspection) -> Verdict:
    state, generations = inspection.state, inspection.state.generations
    missing = {name: inspection.missing(generation) for name, generation in generations.items()}
    causes = [*inspection.drift(), *missing[inspection.current.name]]
    if new := state.stepping:
        unfinished = f"A stepwise rollout is unfinished: {new.name} has {state.share(new):.0%} of the traffic."
        causes = [f"{unfinished} If no `pulumi up` is running, run one to continue, or let the watchdog go back."]
    causes += _hold_problems(state, missing)
    causes += _working_watchdogs(inspection)
    causes += inspection.closed_ways("serve-svc") if state.serving else ["No Service leads to any generation."]

    def word(generation: Generation) -> str:
        role = state.role(generation)
        if role == "serving" or is_queued(generation) or (role == "stepping" and state.share(generation)):
            return inspection.state_of(generation, "serving")
        # One that drains is as old as it has served, so its time counts from its successor's start.
        timed = state.serving if role == "draining" and state.serving else generation
        if role in ("candidate", "draining") and _is_overdue(timed, inspection):
            return "stray"
        if role in ("candidate", "stepping"):
            return "starting" if missing[generation.name] else "candidate"
        return role

    states = {name: word(generation) for name, generation in generations.items()}
    shares = {name: state.share(generation) * generation.has_head for name, generation in generations.items()}
    return Verdict(
        causes, states, missing, shares, notes=[note] if (note := inspection.current.snapshot.orders.abandoned) else []
    )


def _is_overdue(generation: Generation, inspection: Inspection) -> bool:
    """Whether it has had its time to start, and no run has a watchdog, so that no `up` is at work on it."""
    request = generation.snapshot.orders.request
    pods = [pod.data["metadata"]["creationTimestamp"] for pod in generation.snapshot.live_pods]
    if not pods or not request or inspection.api.clock.seconds_since(min(pods)) < request.get("start_seconds", 0):
        return False
    with suppress(Refused):
        return not inspection.api.find("CronJob", {OWNER_LABEL: inspection.component.identity.owner})
    return False


def _hold_problems(state: State, missing: dict[str, list[str]]) -> Iterator[str]:
    if not state.serving or not (held := state.held):
        return
    if failure := state.serving.hold_failure:
        yield (
            f"The held {held.name} lost its share at {failure['at']}, as {failure['cause']}. "
            "Revert it, replace it, or run `pulumi up` to try it again."
        )
    yield from missing.get(held.name, [f"The held {held.name} is missing."])


def _working_watchdogs(inspection: Inspection) -> Iterator[str]:
    if inspection.state.phase == "steady":
        return
    with suppress(Refused):
        for found in inspection.api.find("CronJob", {OWNER_LABEL: inspection.component.identity.owner}):
            if since := dig(found, "status", "lastScheduleTime"):
                job = dig(found, "status", "active", 0, "name")
                subject = f"job {job}" if job else f"cronjob {found['metadata']['name']}"
                yield (
                    f"A `pulumi up` did not finish, and the watchdog has been going back since {since}. "
                    "If that lasts, run `pulumi up`, or read "
                    f"`kubectl describe -n {inspection.api.namespace} {subject}`."
                )
