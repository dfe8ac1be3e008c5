"""What a job's runner, its guard and `pulumi up` agree on. Deployed jobs speak this, so it may only grow."""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

from .lease import compare_and_swap
from .protocol import SecretReference

JOB_SETTINGS_VARIABLE = "RAYCLUSTER_JOB_SETTINGS"
JOB_CONFIG_KEY = "job.json"
RECORD_KEY = "record.json"
JOB_LABEL = "pulumi-raycluster/job"
#: The holder of the lease renews it this often, and loses it after this long without.
RENEWAL_SECONDS, LAPSE_SECONDS = 5, 90
_RUNNER_LOST = "Its runner was lost."
_MOST_RUNS = 10


@dataclass(frozen=True)
class JobSettings:
    namespace: str
    name: str
    #: The ConfigMap with the Record, the Secret with the JobConfig, and the Secret with the end of each run's log.
    record: str
    config: str
    logs: str


class ScaledWorkload(TypedDict):
    #: "deployments" or "statefulsets".
    resource: str
    name: str
    selector: dict[str, str]
    #: The pods to start, and how many of them the entrypoint waits for.
    size: int
    least: int


class _LaterJobConfig(TypedDict, total=False):
    #: The user's own, whose values are blanked too.
    own_secrets: list[SecretReference]


class JobConfig(_LaterJobConfig):
    #: Counts the edits that call for a new run.
    revision: int
    dashboard: str
    #: For Ray's Jobs API, without the id.
    submission: dict[str, Any]
    #: A folder to upload as the working directory.
    files: str | None
    #: The head first. It is empty on an existing cluster.
    workloads: list[ScaledWorkload]
    #: The name of Kueue's Workload for the pods that start together.
    gang: str | None
    #: Whether a pod that has no node is waiting its turn at a batch scheduler.
    batch_scheduled: bool
    retries: int
    start_deadline_seconds: float
    run_deadline_seconds: float | None
    #: How long the cluster stays, by the state that the run ends in.
    keep_seconds: dict[str, float]
    guard_seconds: float
    replace_lost_head: bool
    #: Values to blank out of the log.
    secrets: list[str]


class Run(TypedDict):
    #: Those of its Kubernetes Job.
    name: str
    uid: str
    revision: int
    #: "clearing", "queued", "starting" or "running", and in the end "succeeded", "failed" or "stopped".
    state: str
    attempt: int
    #: The attempts that have used up a retry.
    failures: int
    #: Ray's id for this attempt, and the head that it was given to.
    submission: str | None
    head: str | None
    #: Whether Ray has been seen to know the id. If it no longer does, the head is a new one.
    accepted: bool
    #: Seconds since the epoch.
    began: float
    submitted: float | None
    ended: float | None
    #: In this package's own words, so it holds no secret.
    cause: str | None
    exit_code: int | None


class Lease(TypedDict):
    #: A runner's pod, or `pulumi up`, which has no run.
    holder: str
    run: str | None
    renewal: str


class StopRequest(TypedDict):
    run: str
    cause: str


class Record(TypedDict):
    """Every write names the version that it has read, so only one holder has the lease and the cluster at a time."""

    #: The latest last.
    runs: list[Run]
    lease: Lease | None
    stop: StopRequest | None
    #: The latest revision that has succeeded, and the latest failed run that `pulumi up` has shown.
    succeeded: int
    reported: str | None
    #: The latest run that `pulumi up` has passed without waiting for its result.
    unwatched: str | None


def load_record(config_map: dict[str, Any]) -> Record:
    record = Record(runs=[], lease=None, stop=None, succeeded=0, reported=None, unwatched=None)
    record.update(json.loads((config_map.get("data") or {}).get(RECORD_KEY, "{}")))
    return record


def change_record(
    config_map: dict[str, Any], change: Callable[[Record], object], patch: Callable[[dict[str, Any]], object]
) -> Record:
    """Applies `change` to the record, and writes the result if it differs. `patch` raises if another wrote first."""
    change(record := load_record(config_map))
    if config_map and record != load_record(config_map):
        text = json.dumps({**record, "runs": record["runs"][-_MOST_RUNS:]}, indent=1)
        patch(compare_and_swap(config_map, RECORD_KEY, text))
    return record


def find_run(record: Record, name: str | None) -> Run | None:
    return next((run for run in record["runs"] if run["name"] == name), None)


def new_lease(holder: str, run: str | None = None) -> Lease:
    return Lease(holder=holder, run=run, renewal=uuid.uuid4().hex)


def holds_lease(record: Record, holder: str) -> bool:
    return bool(record["lease"] and record["lease"]["holder"] == holder)


def take_lease(record: Record, seen: Lease | None, taken: Lease) -> None:
    """Replaces a lease that is free or has lapsed, unless it has changed since it was `seen`. Its runs are lost."""
    if record["lease"] != seen:
        return
    for run in record["runs"]:
        if not run["ended"]:
            run.update({"state": "failed", "cause": _RUNNER_LOST, "ended": time.time()})
    record["lease"] = taken


def release_lease(record: Record, holder: str) -> None:
    if holds_lease(record, holder):
        record["lease"] = None
