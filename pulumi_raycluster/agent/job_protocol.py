"""What a job's runner, its guard and `pulumi up` agree on. Deployed jobs speak this, so it may only grow."""

from __future__ import annotations

import hashlib
import json
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict, cast

from .lease import compare_and_swap
from .protocol import SecretReference

JOB_SETTINGS_VARIABLE = "RAYCLUSTER_JOB_SETTINGS"
JOB_CONFIG_KEY = "job.json"
RECORD_KEY = "record.json"
JOB_LABEL = "pulumi-raycluster/job"
#: The holder of the lease renews it this often, and loses it after this long without.
RENEWAL_SECONDS, LAPSE_SECONDS = 5, 90
#: On a runner's pod, as an annotation and then as a variable: the RunRequest of `pulumi-raycluster run`.
REQUEST_ANNOTATION, REQUEST_VARIABLE = "pulumi-raycluster/run-request", "RUN_REQUEST"
#: On a run's Job, to order those that were created in the same second.
REQUESTED_AT = "pulumi-raycluster/requested-at"
#: The folder or the bucket that keeps whole logs.
LOG_STORAGE_VARIABLE = "RAYCLUSTER_LOG_STORAGE"
JOB_NAME_LABEL = "batch.kubernetes.io/job-name"
QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
KEPT_RUNS = 10
#: How many runners in a row may fail before they have started.
REPLACEMENTS = 3
EDITED = "The job was edited before this run began."
_RUNNER_LOST = "Its runner was lost."


@dataclass(frozen=True)
class JobSettings:
    namespace: str
    name: str
    #: The ConfigMap with the Record, the Secret with the JobConfig, and the Secret with the end of each run's log.
    record: str
    config: str
    logs: str

    @property
    def kept_logs(self) -> list[str]:
        """A Secret holds one mebibyte, so each recorded run has its own. They are used in turn."""
        return [f"{self.name}-run-log-{number}" for number in range(KEPT_RUNS)]

    @property
    def results(self) -> str:
        """The ConfigMap with a Result for each run that had an id, long after the Record has dropped it."""
        return f"{self.name}-run-results"

    @property
    def sweeper(self) -> str:
        """The CronJob that frees a cluster which has lost both its runner and its head."""
        return f"{self.name}-free"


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
    #: Whether the runner may patch its Job and the sweeper, list Jobs and pods, and keep logs and results.
    has_full_rights: bool
    max_restarts: int
    #: The name of the cluster that the job is on, if that is not its own.
    existing_cluster: str
    #: By group: the port on which Ray serves a pod's log files.
    agent_ports: dict[str, int]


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


class RunRequest(TypedDict):
    id: str
    arguments: list[str]


class Outcome(TypedDict):
    """What Ray has said of a job that has ended."""

    status: str
    driver_exit_code: int | None
    error_type: str | None


class _LaterRun(TypedDict, total=False):
    #: Of a run that was requested: its id, and the digest of its arguments.
    id: str
    arguments: str
    #: The attempts that an eviction or a lost node has ended, and when a worker last suffered either.
    restarts: int
    worker_disrupted: float
    #: Whether Ray has said that the last attempt's driver has ended, so that a lost head cannot still be running it.
    driver_ended: bool
    #: It stands even if the head is gone before a runner has concluded the attempt.
    outcome: Outcome | None
    #: On an existing cluster, runs go side by side. Each is held by its runner's pod, and none takes the lease.
    holder: str | None
    #: What its own cluster's pods have held until the time `metered`.
    gpu_seconds: float
    metered: float
    #: The Secret with its KeptLog.
    log: str


class Run(_LaterRun):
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


class Result(TypedDict):
    uid: str
    revision: int
    arguments: str
    state: str
    cause: str | None
    exit_code: int | None
    ended: float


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
        by_end = sorted((run for run in record["runs"] if run["ended"]), key=lambda run: run["ended"] or 0)
        done = [run for run in by_end[:-KEPT_RUNS] if not run.get("holder")]
        text = json.dumps({**record, "runs": [run for run in record["runs"] if run not in done]}, indent=1)
        patch(compare_and_swap(config_map, RECORD_KEY, text))
    return record


def find_run(record: Record, name: str | None) -> Run | None:
    return next((run for run in record["runs"] if run["name"] == name), None)


def result_of(run: Run) -> Result:
    ending = {key: run.get(key) for key in ("uid", "revision", "arguments", "state", "cause", "exit_code", "ended")}
    return cast(Result, ending)


def arguments_digest(arguments: list[str]) -> str:
    return hashlib.sha256(json.dumps(arguments).encode()).hexdigest()[:12]


def verdict_line(name: str, run: Run | Result) -> str:
    """The last line of a run's log."""
    return f"Run {name} {run['state']}. {run['cause'] or ''}".rstrip()


def is_active(job: dict[str, Any]) -> bool:
    """Of a run's Kubernetes Job."""
    conditions = job.get("status", {}).get("conditions") or []
    return not any(found["type"] in ("Complete", "Failed") and found["status"] == "True" for found in conditions)


def is_queued(job: dict[str, Any]) -> bool:
    """Whether Kueue holds the Job back. In a namespace with a queue named `default`, it takes every Job."""
    return bool(job["spec"].get("suspend")) and QUEUE_LABEL in job["metadata"].get("labels", {})


def new_lease(holder: str, run: str | None = None) -> Lease:
    return Lease(holder=holder, run=run, renewal=uuid.uuid4().hex)


def holds_lease(record: Record, holder: str) -> bool:
    return bool(record["lease"] and record["lease"]["holder"] == holder)


def take_lease(record: Record, seen: Lease | None, taken: Lease | None) -> None:
    """Replaces a lease that is free or has lapsed, unless it has changed since it was `seen`. Its runs are lost."""
    if record["lease"] != seen:
        return
    for run in record["runs"]:
        give_up(run)
    record["lease"] = taken


def give_up(run: Run) -> None:
    """For a run that no runner will come back to."""
    if not run["ended"]:
        run.update({"state": "failed", "cause": _RUNNER_LOST, "ended": time.time()})
    run.pop("holder", None)


def note_success(record: Record, run: Run) -> None:
    """A requested run may have had other arguments, so it tells nothing of the revision."""
    if run["state"] == "succeeded" and "id" not in run:
        record["succeeded"] = run["revision"]


def release_lease(record: Record, holder: str) -> None:
    if holds_lease(record, holder):
        record["lease"] = None
