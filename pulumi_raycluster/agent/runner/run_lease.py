"""A runner's hold on the record, and so on the cluster. A replacement of the runner's pod may take it over at once."""

from __future__ import annotations

import math
import time
from typing import Any, cast

from ..job_protocol import (
    LAPSE_SECONDS,
    RENEWAL_SECONDS,
    Record,
    Run,
    RunRequest,
    arguments_digest,
    find_run,
    give_up,
    holds_lease,
    new_lease,
    note_success,
    release_lease,
    take_lease,
)
from ..lease import LeaseTimer
from .job_objects import JobObjects
from .own_job import OwnJob

_LOOK_SECONDS = 1


class Superseded(Exception):
    """Another has the lease now, and sees to the cluster."""


class RunLease:
    def __init__(self, objects: JobObjects, job: OwnJob, pod: str, new_run: Run, *, side_by_side: bool = False) -> None:
        self._objects, self._job, self._pod, self._new_run = objects, job, pod, new_run
        self._name, self._side_by_side = new_run["name"], side_by_side
        self.record = objects.change_record(lambda _: None)
        #: Why the last try to take it has failed.
        self.waiting = ""
        self._timer = LeaseTimer()
        self._renewed_at = self._read_at = -math.inf

    @property
    def run(self) -> Run:
        return cast(Run, find_run(self.record, self._name))

    @property
    def is_over(self) -> bool:
        """Whether the run has ended, and its cluster is gone."""
        run, lease = find_run(self.record, self._name), self.record["lease"]
        return bool(run and run["ended"] and not run.get("holder")) and not (lease and lease["run"] == self._name)

    @property
    def stop_cause(self) -> str | None:
        request = self.record["stop"]
        return request["cause"] if request and request["run"] == self._name else None

    def take(self) -> bool:
        """Takes the lease if it is this run's turn. Returns whether this pod holds it."""

        def change(record: Record) -> None:
            # A Job may take the name of one that was deleted.
            uid = self._new_run["uid"]
            if (earlier := find_run(record, self._name)) and earlier["uid"] != uid:
                record["runs"].remove(earlier)
                # On an existing cluster its driver may still run, and the first attempt stops that.
                self._new_run["submission"] = None if earlier.get("driver_ended") else earlier["submission"]
            self.record = record
            if self.is_over:
                return
            if not find_run(record, self._name):
                self.waiting = self._wait_for_turn(record)
                if self.waiting:
                    return
                record["runs"].append({**self._new_run, "began": time.time()})
                if self.stop_cause or not self._side_by_side:
                    record["stop"] = None
            self._renew(record)

        self.record = self._objects.change_record(change)
        return self._holds(self.record)

    def _wait_for_turn(self, record: Record) -> str:
        """Returns what this run must wait for, or makes way for it."""
        lease, now = record["lease"], time.monotonic()
        ahead = [] if self._side_by_side else self._job.ahead(record)
        behind = f", and then for {', '.join(ahead)}" if ahead else ""
        if lease and lease["run"] != self._name:
            if (holding := find_run(record, lease["run"])) and holding["ended"]:
                record["stop"] = {"run": holding["name"], "cause": "Its cluster was needed."}
            is_fresh = now - self._timer.unchanged_since(lease, now) < LAPSE_SECONDS
            # A runner's successor may need minutes to get a node.
            if is_fresh or (holding and not holding["ended"] and self._job.has_runner(holding["name"])):
                holder = f"run {lease['run']}, which has the cluster" if lease["run"] else "the cluster to be free"
                return f"Waiting for {holder}{behind}."
            take_lease(record, lease, None)
        for run in record["runs"]:
            if run.get("holder") and not self._job.has_runner(run["name"]):
                give_up(run)
        return f"Waiting for {', '.join(ahead)}, which came first." if ahead else ""

    def log_secret(self, names: list[str]) -> str:
        """Takes one that is free, or else that of the oldest run."""

        def change(record: Record) -> None:
            if self._holds(record) and (run := find_run(record, self._name)) and "log" not in run:
                users = sorted((each for each in record["runs"] if "log" in each), key=lambda each: not each["ended"])
                free = sorted(set(names) - {each["log"] for each in users})
                run["log"] = free[0] if free else users[0].pop("log")

        if "log" not in self.run:
            self._note(self._objects.change_record(change))
        return self.run["log"]

    def keep(self) -> None:
        if time.monotonic() - self._renewed_at >= RENEWAL_SECONDS:
            self.update()
        elif time.monotonic() - self._read_at >= _LOOK_SECONDS:
            self._note(self._objects.change_record(lambda _: None))

    def update(self, **fields: Any) -> None:
        def change(record: Record) -> None:
            if self._holds(record) and (run := find_run(record, self._name)):
                run.update(cast(Any, fields))
                note_success(record, run)
                self._renew(record)

        self._note(self._objects.change_record(change))

    def release(self) -> None:
        def change(record: Record) -> None:
            if self._holds(record) and (run := find_run(record, self._name)):
                run.pop("holder", None)
            release_lease(record, self._pod)

        self._objects.change_record(change)

    def _holds(self, record: Record) -> bool:
        run = find_run(record, self._name)
        return bool(run and run.get("holder") == self._pod) or holds_lease(record, self._pod)

    def _note(self, record: Record) -> None:
        self.record, self._read_at = record, time.monotonic()
        if not self._holds(record):
            raise Superseded

    def _renew(self, record: Record) -> None:
        if self._side_by_side:
            cast(Run, find_run(record, self._name))["holder"] = self._pod
        else:
            record["lease"] = new_lease(self._pod, self._name)
        self._renewed_at = time.monotonic()


def new_run(name: str, uid: str, revision: int, request: RunRequest | None) -> Run:
    unset = dict.fromkeys(("submission", "head", "submitted", "ended", "cause", "exit_code"))
    first = {"state": "clearing", "attempt": 1, "failures": 0, "accepted": False}
    asked = {"id": request["id"], "arguments": arguments_digest(request["arguments"])} if request else {}
    return cast(Run, {"name": name, "uid": uid, "revision": revision, **first, **unset, **asked})
