"""One attempt of a run: a fresh cluster, one submission, and its result. A new runner can join it midway."""

from __future__ import annotations

import os
import shlex
import time
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..job_protocol import JobConfig
from .job_cluster import JobCluster, head_identity, start_fault
from .ray_jobs import ENDED, Away, Log, LogCopy, RayJobs, Refusal
from .run_lease import RunLease

_LOOK_SECONDS = 0.25
_STATUS_SECONDS = 0.5
#: A registry or a Secret that is away may be back within this time.
_FAULT_SECONDS = 45
_SILENCE_SECONDS = 300
#: Ray gives the driver RAY_JOB_STOP_WAIT_TIME_S, which the package sets to 30.
_STOP_SECONDS = 35
_LOG_IN_MESSAGE = ", last available logs"


@dataclass
class Ending(Exception):
    state: str
    cause: str | None = None
    exit_code: int | None = None
    may_retry: bool = True
    #: The cluster was taken away through no fault of the job, so this uses up no retry.
    preempted: bool = False


def failing_with_any_step(entrypoint: str) -> str:
    """Ray's /bin/sh gives the status of the last command alone, so `python train.py | tee log` could never fail."""
    words = shlex.shlex(entrypoint.strip(), punctuation_chars=";|\n")
    words.whitespace, words.commenters = " \t", ""
    with suppress(ValueError):
        if not any(word[0] in ";|\n" for word in words):
            return entrypoint
    # Ray itself needs bash to start a worker.
    return f"bash -eo pipefail -c {shlex.quote(entrypoint)}"


class Attempt:
    def __init__(
        self, config: JobConfig, lease: RunLease, cluster: JobCluster, log: Log, check_for_stop: Callable[[], None]
    ) -> None:
        """`check_for_stop` keeps the lease too, and raises an Ending if the run must stop."""
        self._config, self._lease, self._cluster, self._log = config, lease, cluster, log
        self._check_for_stop = check_for_stop
        self._ray = RayJobs(config["dashboard"], os.environ.get("RAY_AUTH_TOKEN", "").strip())

    def run(self) -> Ending:
        try:
            if self._lease.run["state"] == "clearing":
                self._clear()
            if self._lease.run["state"] != "running":
                self._start()
            return self._follow(str(self._lease.run["submission"]))
        except Ending as ending:
            return ending
        except Refusal as refusal:
            self._log.write(str(refusal))
            return Ending("failed", "Ray has refused the job.", may_retry=False)

    def _clear(self) -> None:
        if head := self._cluster.clear(self._check_for_stop):
            command = f"kubectl delete pod -n {head.data['metadata']['namespace']} {head.name} --force"
            cause = f"The last head is on node {head.node}, which does not answer. Once that is off, run `{command}`."
            raise Ending("failed", cause, may_retry=False)
        self._lease.update(state="starting")

    def _start(self) -> None:
        if gone := self._cluster.scale(up=True):
            raise Ending("failed", f"The workload {gone[0]} is missing. `pulumi up` makes it again.", may_retry=False)
        deadline, since, faulty_since = self._config["start_deadline_seconds"], time.monotonic(), time.monotonic()
        while True:
            self._check_for_stop()
            pods, now = self._cluster.pods(), time.monotonic()
            state = "queued" if self._cluster.is_queued(pods) else "starting"
            if state != self._lease.run["state"]:
                self._lease.update(state=state)
            if not (missing := self._cluster.missing(pods) or self._silence()):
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
            for earlier in filter(None, [run["submission"] for run in self._lease.record["runs"]]):
                self._stop_driver(earlier)
        # An existing cluster remembers the ids of a job of the same name that was destroyed.
        submission = f"{self._lease.run['name']}-{self._lease.run['attempt']}-{uuid.uuid4().hex[:6]}"
        head = head_identity(pods)
        self._lease.update(state="running", submission=submission, head=head, accepted=False, submitted=time.time())

    def _silence(self) -> str | None:
        try:
            self._ray.find("any", timeout=1)
        except Away:
            return f"Ray's dashboard at {self._ray.address} does not answer"
        return None

    def _follow(self, submission: str) -> Ending:
        copy, heard_at = LogCopy(self._ray, submission, self._log.copy), time.monotonic()
        try:
            while True:
                self._check_head()
                try:
                    job, heard_at = self._find_or_submit(submission), time.monotonic()
                except Away as error:
                    if time.monotonic() - heard_at >= _SILENCE_SECONDS:
                        self._log.write(str(error))
                        raise Ending("failed", f"Ray has not answered for {_SILENCE_SECONDS} seconds.") from None
                else:
                    copy.follow(job or {})
                    if job and job["status"] in ENDED:
                        break
                self._check_limits(submission)
                time.sleep(_STATUS_SECONDS)
        except Ending as ending:
            self._end_log(copy, read_rest=not ending.may_retry)
            raise
        self._end_log(copy, read_rest=True)
        return self._result(job)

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
            raise Ending("failed", "The head was lost, and the job with it.")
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
        entrypoint = failing_with_any_step(given["entrypoint"])
        return {**given, "entrypoint": entrypoint, "runtime_env": environment, "submission_id": submission}

    def _check_head(self) -> None:
        if self._config["workloads"] and head_identity(pods := self._cluster.pods()) != self._lease.run["head"]:
            if any(pod.is_head and pod.preempted for pod in pods) or self._cluster.is_queued(pods):
                raise Ending("failed", "The cluster was preempted.", preempted=True)
            raise Ending("failed", "The head was lost, and the job with it.")

    def _check_limits(self, submission: str) -> None:
        try:
            self._check_for_stop()
            deadline = self._config["run_deadline_seconds"]
            if deadline and time.time() - (self._lease.run["submitted"] or 0) >= deadline:
                raise Ending("failed", f"It ran past its deadline of {deadline:g} seconds.", may_retry=False)
        except Ending:
            self._stop_driver(submission)
            raise

    def _stop_driver(self, submission: str) -> None:
        """So that it can write a checkpoint, and on an existing cluster so that it ends at all."""
        deadline = time.monotonic() + _STOP_SECONDS
        while time.monotonic() < deadline:
            with suppress(Away):
                self._ray.stop(submission)
                if not (job := self._ray.find(submission)) or job["status"] in ENDED:
                    return
            self._lease.keep()
            time.sleep(_STATUS_SECONDS)

    def _result(self, job: dict[str, Any]) -> Ending:
        code = job.get("driver_exit_code")
        if job["status"] == "SUCCEEDED":
            return Ending("succeeded", exit_code=0, may_retry=False)
        if job["status"] == "STOPPED":
            return Ending("stopped", "It was stopped through Ray.", may_retry=False)
        if code:
            return Ending("failed", f"The entrypoint exited with code {code}.", code)
        # Ray's message ends with the last of the log, which Ray has cut anywhere, and which is copied already.
        self._log.write(str(job.get("message")).partition(_LOG_IN_MESSAGE)[0])
        # The head may be going, and Ray may have noticed first.
        self._check_head()
        return Ending("failed", f"Ray could not run the entrypoint ({job.get('error_type') or 'no reason given'}).")
