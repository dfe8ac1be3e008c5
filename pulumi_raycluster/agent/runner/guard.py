"""Frees a job's cluster if the runner is gone for good.

As the guard, it is a sidecar of the head. As the sweeper, it is the pod of a CronJob that each runner keeps putting
off, for when the head is gone too.
"""

from __future__ import annotations

import json
import logging
import os
import signal
import sys
import time
from contextlib import suppress
from functools import partial
from typing import Any

from ..job_protocol import (
    JOB_SETTINGS_VARIABLE,
    RENEWAL_SECONDS,
    JobSettings,
    Lease,
    Record,
    Run,
    find_run,
    new_lease,
    note_success,
    release_lease,
    take_lease,
)
from ..kubernetes import API_FAILURES, Kubernetes
from ..lease import LeaseTimer
from .endings import ending_of, lost_addresses, outcome_of
from .job_cluster import JobCluster
from .job_objects import JobObjects, persistently
from .own_job import OwnJob, expects_runner
from .ray_jobs import ENDED, Away, RayJobs, Refusal, given_token

_HOLDER = "guard"
#: The sweeper starts only after minutes with no runner. It waits this long for one that has just come back.
_SWEEPER_SECONDS = 4 * RENEWAL_SECONDS


class Guard:
    def __init__(self, kubernetes: Kubernetes, settings: JobSettings) -> None:
        self._kubernetes, self._settings, self._objects = kubernetes, settings, JobObjects(kubernetes, settings)
        self._config = self._objects.config()
        self._cluster = JobCluster(kubernetes, settings.name, self._config)
        self._ray = RayJobs(self._config["dashboard"], given_token())

    def wait_until_abandoned(self) -> Lease | None:
        """Returns the lease once it has gone without a renewal, and the cluster without work, for long enough."""
        timer = LeaseTimer()
        while True:
            time.sleep(RENEWAL_SECONDS)
            try:
                record, now = self._objects.record(), time.monotonic()
                seconds = now - timer.unchanged_since(record["lease"], now)
                if seconds > RENEWAL_SECONDS * 2 and self._is_working(record):
                    timer = LeaseTimer()
                elif seconds >= self._config["guard_seconds"]:
                    return record["lease"]
            except API_FAILURES:
                timer = LeaseTimer()  # The runner cannot have renewed it either.

    def free(self, lapsed: Lease | None) -> bool:
        """Returns False if a runner has come back. A run that is to get another runner goes on when that comes."""
        record, own = self._objects.record(), new_lease(_HOLDER)
        job, goes_on = self._job(record), self._awaits_runner(record)

        def change(record: Record) -> None:
            run = _leased_run(record) if record["lease"] == lapsed else None
            if run and not run["ended"] and job and job["status"] in ENDED:
                run["outcome"], run["driver_ended"] = outcome_of(job), True
                if lost_addresses(self._ray, run):
                    run["worker_disrupted"] = time.time()
                if not goes_on:
                    ending = ending_of(outcome_of(job))
                    run.update({"state": ending.state, "cause": ending.cause, "exit_code": ending.exit_code})
                    run["ended"] = time.time()
                    note_success(record, run)
            if not goes_on:
                take_lease(record, lapsed, own)  # So that no new run starts a cluster while this one is being freed.

        if self._objects.change_record(change)["lease"] != (lapsed if goes_on else own):
            return False
        # The head's pod is being removed by now, and the autoscaler may still add a worker.
        for _ in range(RENEWAL_SECONDS):
            self._cluster.scale(up=False)
            time.sleep(1)
            if goes_on and self._objects.record()["lease"] != lapsed:
                break
        self._objects.change_record(lambda record: release_lease(record, _HOLDER))
        return True

    def sweep(self) -> None:
        lease = self._objects.record()["lease"]
        time.sleep(_SWEEPER_SECONDS)
        record, heads = self._objects.record(), [pod for pod in self._cluster.pods() if pod.is_head]
        is_needed = record["lease"] == lease and not any(pod.ready for pod in heads) and not self._is_working(record)
        if is_needed and self.free(lease):
            OwnJob(self._kubernetes, self._settings, "", has_rights=True).suspend_sweeper()

    def _is_working(self, record: Record) -> bool:
        """A driver that runs needs no runner, and Kubernetes may need minutes to find a node for the next."""
        run, deadline = _leased_run(record), self._config["run_deadline_seconds"]
        if not run or (deadline and time.time() - (run["submitted"] or 0) >= deadline):
            return False
        return self._awaits_runner(record) and bool((job := self._job(record)) and job["status"] not in ENDED)

    def _awaits_runner(self, record: Record) -> bool:
        name = record["lease"] and record["lease"]["run"]
        return bool(name and self._config.get("has_full_rights") and expects_runner(self._kubernetes.get("jobs", name)))

    def _job(self, record: Record) -> dict[str, Any] | None:
        """What Ray says of the run that has the lease."""
        run = _leased_run(record)
        with suppress(Away, Refusal):
            return self._ray.find(str(run["submission"])) if run and run["state"] == "running" else None
        return None


def _leased_run(record: Record) -> Run | None:
    return find_run(record, record["lease"]["run"]) if record["lease"] else None


def _exit(*_: object) -> None:
    sys.exit(0)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    # Process 1 ignores a signal that it has no handler for, and would sit out the grace period.
    signal.signal(signal.SIGTERM, _exit)
    settings = JobSettings(**json.loads(os.environ[JOB_SETTINGS_VARIABLE]))
    guard = Guard(Kubernetes(settings.namespace), settings)
    if sys.argv[1:] == ["sweep"]:
        guard.sweep()
        return
    while True:
        lapsed = guard.wait_until_abandoned()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if persistently(partial(guard.free, lapsed)):
            logging.warning("no runner has renewed the lease, so the cluster is freed")
            return
        signal.signal(signal.SIGTERM, _exit)


if __name__ == "__main__":
    main()
