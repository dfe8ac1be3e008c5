"""One attempt of a run: a fresh cluster, one submission, and its result. A new runner can join it midway."""

from __future__ import annotations

import math
import time
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..idle_protocol import WANTED_SECONDS
from ..job_protocol import JobConfig
from .endings import HEAD_LOST, Disruptions, Ending, ending_of, outcome_of
from .entrypoint import command
from .job_cluster import JobCluster, head_identity, start_fault
from .ray_jobs import ENDED, Away, LogCopy, RayJobs, Refusal
from .run_lease import RunLease
from .run_log import Log

_LOOK_SECONDS = 0.25
_STATUS_SECONDS = 0.5
#: A registry or a Secret that is away may be back within this time.
_FAULT_SECONDS = 45
_SILENCE_SECONDS = 300
#: Ray gives the driver RAY_JOB_STOP_WAIT_TIME_S, which the package sets to 30.
_STOP_SECONDS = 35
_LOG_IN_MESSAGE = ", last available logs"
#: Ray gives a driver 900 seconds to find a node.
_NEVER_PLACED = "Job supervisor actor failed to start within"


class Attempt:
    def __init__(
        self,
        config: JobConfig,
        lease: RunLease,
        cluster: JobCluster,
        ray: RayJobs,
        log: Log,
        arguments: list[str],
        check_for_stop: Callable[[], None],
        pod_leaves: Callable[[], None],
    ) -> None:
        """`check_for_stop` keeps the lease too, and raises an Ending if the run must stop."""
        self._config, self._lease, self._cluster, self._ray, self._log = config, lease, cluster, ray, log
        self._arguments, self._check_for_stop = arguments, check_for_stop
        self._disruptions = Disruptions(config, lease, cluster, pod_leaves)
        self._queued_at = -math.inf

    def run(self) -> Ending:
        try:
            if self._lease.run["state"] == "clearing":
                self._clear()
            if self._lease.run["state"] != "running":
                self._start()
            while self._has_time_to_wait(job := self._follow(str(self._lease.run["submission"]))):
                self._log.write("The driver has no node yet, so it is submitted again.")
                self._lease.update(submission=self._new_submission(), accepted=False, driver_ended=False)
            return self._result(job)
        except Ending as ending:
            if not (outcome := self._lease.run.get("outcome")):
                return (ending.disrupted and self._overdue()) or ending
            self._log.write("The end of the driver's log could not be read.")
            return self._disruptions.blaming_workers(ending_of(outcome))
        except Refusal as refusal:
            self._log.write(str(refusal))
            return Ending("failed", "Ray has refused the job.", may_retry=False)

    def _clear(self) -> None:
        """A cloud removes a lost node within minutes, and its pods with it. A run that is under way waits for that."""
        run, told = self._lease.run, False
        deadline = time.monotonic() + (self._config["start_deadline_seconds"] if run["attempt"] > 1 else 0)
        while head := self._cluster.clear(self._check_for_stop, driver_ended=run.get("driver_ended", False)):
            delete = f"kubectl delete pod -n {head.data['metadata']['namespace']} {head.name} --force"
            cause = f"The last head is on node {head.node}, which does not answer. Once that is off, run `{delete}`."
            if time.monotonic() >= deadline:
                raise Ending("failed", cause, may_retry=False)
            if not told:
                self._log.write(cause)
                told = True
            self._check_for_stop()
            time.sleep(2)
        self._lease.update(state="starting", driver_ended=False)

    def _start(self) -> None:
        self._check_for_stop()  # It arms the sweeper too.
        if gone := self._cluster.scale(up=True):
            raise Ending("failed", f"The workload {gone[0]} is missing. `pulumi up` makes it again.", may_retry=False)
        deadline, since, faulty_since = self._config["start_deadline_seconds"], time.monotonic(), time.monotonic()
        sleep, wanted_at = None, -math.inf
        while True:
            self._check_for_stop()
            pods, now = self._cluster.pods(), time.monotonic()
            if now - wanted_at >= (1 if sleep else WANTED_SECONDS):
                sleep, wanted_at = self._cluster.wake(sleep), now
            state = "queued" if self._cluster.is_queued(pods) else "starting"
            if state != self._lease.run["state"]:
                self._lease.update(state=state)
            waking = "it was asleep, and has not got all its pods back" if sleep else None
            if not (missing := waking or self._cluster.missing(pods) or self._silence()):
                break
            fault = start_fault(pods)
            since, faulty_since = now if state == "queued" else since, faulty_since if fault else now
            if now - faulty_since >= _FAULT_SECONDS:
                raise Ending("failed", f"The cluster cannot start: {fault}.")
            if now - since >= deadline:
                raise Ending("failed", f"The cluster was not ready within {deadline:g} seconds: {fault or missing}.")
            time.sleep(_LOOK_SECONDS)
        if not self._config["workloads"]:
            # An earlier attempt may have lost its runner, or sight of its driver, which then still runs.
            for run in self._lease.record["runs"]:
                is_left = run["name"] == self._lease.run["name"] or (run["ended"] and not run.get("driver_ended"))
                if is_left and run["submission"]:
                    self._stop_driver(run["submission"])
        submission, head = self._new_submission(), head_identity(self._cluster.watched_pods())
        self._lease.update(state="running", submission=submission, head=head, accepted=False, submitted=time.time())

    def _new_submission(self) -> str:
        # An existing cluster remembers the ids of a job of the same name that was destroyed.
        return f"{self._lease.run['name']}-{self._lease.run['attempt']}-{uuid.uuid4().hex[:6]}"

    def _silence(self) -> str | None:
        try:
            self._ray.find("any", timeout=1)
        except Away:
            return f"Ray's dashboard at {self._ray.address} does not answer"
        return None

    def _follow(self, submission: str) -> dict[str, Any]:
        """Returns what Ray says of the job once it has ended."""
        self._log.begin_driver(submission)
        copy, heard_at = LogCopy(self._ray, submission, self._log.copy), time.monotonic()
        silent_seconds = 0.0
        try:
            while True:
                self._disruptions.look()
                self._disruptions.check_head(silent_seconds)
                try:
                    job, heard_at, silent_seconds = self._find_or_submit(submission), time.monotonic(), 0
                except Away as error:
                    if (silent_seconds := time.monotonic() - heard_at) >= _SILENCE_SECONDS:
                        self._log.write(str(error))
                        raise self._silenced() from None
                else:
                    copy.follow(job or {})
                    if job and job["status"] in ENDED:
                        break
                self._check_limits(submission)
                # The first line of a short job should not wait for a look that suits one of days.
                time.sleep(
                    _STATUS_SECONDS if time.time() - (self._lease.run["submitted"] or 0) > 10 else _LOOK_SECONDS / 2
                )
        except Ending as ending:
            self._end_log(copy, read_rest=not ending.may_retry)
            raise
        # A failure may yet turn out to be a pod's.
        self._lease.update(driver_ended=True, outcome=outcome_of(job) if job["status"] == "SUCCEEDED" else None)
        self._end_log(copy, read_rest=True)
        return job

    def _silenced(self) -> Ending:
        ending = self._disruptions.head_ending()
        return (
            Ending("failed", f"Ray has not answered for {_SILENCE_SECONDS} seconds.")
            if ending.cause == HEAD_LOST
            else ending
        )

    def _has_time_to_wait(self, job: dict[str, Any]) -> bool:
        """For a driver that Ray has given up before it ran. Time in a queue does not count."""
        if not str(job.get("message")).startswith(_NEVER_PLACED):
            return False
        if any(pod.queued for pod in self._cluster.watched_pods()):
            self._queued_at = time.time()
        since = max(self._lease.run["submitted"] or 0, self._queued_at)
        return time.time() - since < self._config["start_deadline_seconds"]

    def _end_log(self, copy: LogCopy, *, read_rest: bool) -> None:
        try:
            with closing(copy):
                if read_rest:
                    copy.read_rest()
        except Away:
            self._log.write("The end of the driver's log could not be read.")
        self._log.end_driver()

    def _find_or_submit(self, submission: str) -> dict[str, Any] | None:
        """One control store runs an id at most once, so an unclear reply does no harm."""
        if job := self._ray.find(submission):
            if not self._lease.run["accepted"]:
                self._lease.update(accepted=True)
        elif self._lease.run["accepted"]:
            self._disruptions.look()
            raise self._disruptions.head_ending()
        else:
            self._ray.submit(self._submission(submission))
        return job

    def _submission(self, submission: str) -> dict[str, Any]:
        given, run = self._config["submission"], self._lease.run
        environment = given.get("runtime_env", {})
        variables = {"RAYCLUSTER_RUN": run["name"], "RAYCLUSTER_ATTEMPT": str(run["attempt"])}
        environment = {**environment, "env_vars": {**(environment.get("env_vars") or {}), **variables}}
        if folder := self._config["files"]:
            environment["working_dir"] = self._ray.upload(Path(folder))
        entrypoint = command(given["entrypoint"], self._arguments)
        return {**given, "entrypoint": entrypoint, "runtime_env": environment, "submission_id": submission}

    def _check_limits(self, submission: str) -> None:
        try:
            self._check_for_stop()
            if overdue := self._overdue():
                raise overdue
        except Ending:
            self._stop_driver(submission)
            raise

    def _overdue(self) -> Ending | None:
        deadline = self._config["run_deadline_seconds"]
        if deadline and time.time() - (self._lease.run["submitted"] or 0) >= deadline:
            return Ending("failed", f"It ran past its deadline of {deadline:g} seconds.", may_retry=False)
        return None

    def _stop_driver(self, submission: str) -> None:
        """So that it can write a checkpoint, and on an existing cluster so that it ends at all."""
        deadline = time.monotonic() + _STOP_SECONDS
        while time.monotonic() < deadline:
            with suppress(Away):
                self._ray.stop(submission)
                if not (job := self._ray.find(submission)) or job["status"] in ENDED:
                    return
            with suppress(Ending):
                self._check_for_stop()
            time.sleep(_STATUS_SECONDS)

    def _result(self, job: dict[str, Any]) -> Ending:
        if (ending := ending_of(outcome_of(job))).state == "succeeded":
            return ending
        if ending.state == "stopped":
            self._check_limits(str(self._lease.run["submission"]))  # An earlier runner may have stopped it.
        if ending.state == "failed" and not ending.exit_code:
            # Ray's message ends with the last of the log, which Ray has cut anywhere, and which is copied already.
            self._log.write(str(job.get("message")).partition(_LOG_IN_MESSAGE)[0])
        return self._disruptions.explain(ending, self._ray, self._check_for_stop)
