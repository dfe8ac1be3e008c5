"""A job's recent runs, and what is wrong with them."""

from collections.abc import Iterator
from datetime import datetime, timezone
from typing import TypedDict

from ...agent.job_protocol import QUEUE_LABEL, Record, Run, find_run, is_active, is_queued
from ...kube.snapshot import Snapshot
from ...spec.tree import Json, dig
from ..runs.record import Runs

#: Kubernetes gives a new Job its pod well within this time.
_POD_SECONDS = 30
_QUEUE_SECONDS = 5


class RunOverview(TypedDict):
    name: str
    #: That which `pulumi-raycluster run` was given.
    id: str | None
    revision: int
    state: str
    attempts: int
    #: Those that followed an eviction or a lost node.
    restarts: int
    began: str
    #: None while it is in progress.
    seconds: float | None
    #: None on an existing cluster.
    gpu_hours: float | None
    exit_code: int | None
    cause: str | None


def run_overview(run: Run) -> RunOverview:
    return RunOverview(
        name=run["name"],
        revision=run["revision"],
        state=run["state"],
        id=run.get("id"),
        attempts=run["attempt"],
        restarts=run.get("restarts", 0),
        began=f"{datetime.fromtimestamp(run['began'], timezone.utc):%Y-%m-%dT%H:%M:%SZ}",
        seconds=round(run["ended"] - run["began"], 1) if run["ended"] else None,
        gpu_hours=round(run["gpu_seconds"] / 3600, 4) if "gpu_seconds" in run else None,
        exit_code=run["exit_code"],
        cause=run["cause"],
    )


def run_problems(runs: Runs, record: Record, snapshot: Snapshot) -> Iterator[str]:
    last = record["runs"][-1] if record["runs"] else None
    if last and last["state"] in ("failed", "stopped"):
        yield f"Its last run, {last['name']}, {last['state']}. {last['cause']}"
    for holder in filter(
        None, [dig(record, "lease", "run"), *(run["name"] for run in record["runs"] if run.get("holder"))]
    ):
        if not runs.has_runner(holder):
            yield f"Run {holder} has lost its runner, the pod that follows the job and stops its cluster."
    if not record["lease"] and snapshot.live_pods:
        yield f"Its cluster still has {len(snapshot.live_pods)} pods, although no run is in progress."
    jobs = runs.jobs()
    for job in jobs:
        name = job["metadata"]["name"]
        if is_active(job) and not find_run(record, name):
            yield from why_not_begun(runs, job)
        elif job is jobs[-1] and not find_run(record, name) and dig(job, "status", "failed"):
            yield f"The runner of {name} failed before the run began."


def why_not_begun(runs: Runs, job: Json) -> Iterator[str]:
    """While it has not, a schedule starts no other run."""
    name = job["metadata"]["name"]
    pods = runs.runner_pods(name)
    age = runs.api.clock.seconds_since(job["metadata"]["creationTimestamp"])
    if is_queued(job):
        if age > _QUEUE_SECONDS:
            yield f"The runner of {name} waits in Kueue's queue {job['metadata']['labels'][QUEUE_LABEL]!r}."
    elif not pods and age > _POD_SECONDS:
        events = runs.api.find("Event", {}, fields=f"involvedObject.uid={job['metadata']['uid']}")
        reason = next((event["message"] for event in events if event.get("reason") == "FailedCreate"), None)
        yield f"The runner of {name} has no pod: {reason or 'its Job is suspended, or Kubernetes refuses the pod'}"
    for pod in pods:
        reason, scheduled = dig(pod.containers, 0, "state", "waiting", "reason"), pod.condition("PodScheduled")
        if reason not in (None, "ContainerCreating", "PodInitializing") or scheduled.get("status") == "False":
            yield f"The runner of {name} cannot start: {reason or scheduled.get('message')}"
