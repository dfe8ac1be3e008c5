"""A runner's hold on the record, and so on the cluster. A replacement of the runner's pod takes it over at once."""

from __future__ import annotations

import math
import time
from typing import Any, cast

from ..job_protocol import (
    LAPSE_SECONDS,
    RENEWAL_SECONDS,
    Record,
    Run,
    find_run,
    holds_lease,
    new_lease,
    release_lease,
    take_lease,
)
from ..lease import LeaseTimer
from .job_objects import JobObjects

_LOOK_SECONDS = 1


class Superseded(Exception):
    """Another has the lease now, and sees to the cluster."""


class RunLease:
    def __init__(self, objects: JobObjects, pod: str, run: str, uid: str, revision: int) -> None:
        self._uid = uid
        self._objects, self._pod, self._name, self._revision = objects, pod, run, revision
        self.record = objects.change_record(lambda _: None)
        self._timer = LeaseTimer()
        self._renewed_at = self._read_at = -math.inf

    @property
    def run(self) -> Run:
        return cast(Run, find_run(self.record, self._name))

    @property
    def is_over(self) -> bool:
        """Whether the run has ended, and its cluster is gone."""
        run, lease = find_run(self.record, self._name), self.record["lease"]
        return bool(run and run["ended"]) and not (lease and lease["run"] == self._name)

    @property
    def stop_cause(self) -> str | None:
        request = self.record["stop"]
        return request["cause"] if request and request["run"] == self._name else None

    def take(self) -> bool:
        """Takes the lease if it is free, this run's or lapsed. Returns whether this pod holds it."""

        def change(record: Record) -> None:
            # A Job that is made by hand may take the name of one that was deleted.
            record["runs"] = [run for run in record["runs"] if run["name"] != self._name or run["uid"] == self._uid]
            self.record, lease = record, record["lease"]
            holding = find_run(record, lease["run"]) if lease and lease["run"] != self._name else None
            if holding and holding["ended"] and not self.is_over:
                record["stop"] = {"run": holding["name"], "cause": "Its cluster was needed."}
            if self.is_over:
                return
            if lease and lease["run"] != self._name:
                now = time.monotonic()
                if now - self._timer.unchanged_since(lease, now) < LAPSE_SECONDS:
                    return
                take_lease(record, lease, new_lease(self._pod, self._name))
            if not find_run(record, self._name):
                record["runs"].append(self._new_run())
                record["stop"] = None
            self._renew(record)

        self.record = self._objects.change_record(change)
        return holds_lease(self.record, self._pod)

    def keep(self) -> None:
        if time.monotonic() - self._renewed_at >= RENEWAL_SECONDS:
            self.update()
        elif time.monotonic() - self._read_at >= _LOOK_SECONDS:
            self._note(self._objects.change_record(lambda _: None))

    def update(self, **fields: Any) -> None:
        def change(record: Record) -> None:
            if holds_lease(record, self._pod) and (run := find_run(record, self._name)):
                run.update(cast(Any, fields))
                if run["state"] == "succeeded":
                    record["succeeded"] = run["revision"]
                self._renew(record)

        self._note(self._objects.change_record(change))

    def release(self) -> None:
        self._objects.change_record(lambda record: release_lease(record, self._pod))

    def _note(self, record: Record) -> None:
        self.record, self._read_at = record, time.monotonic()
        if not holds_lease(record, self._pod):
            raise Superseded

    def _renew(self, record: Record) -> None:
        record["lease"] = new_lease(self._pod, self._name)
        self._renewed_at = time.monotonic()

    def _new_run(self) -> Run:
        unset = dict.fromkeys(("submission", "head", "submitted", "ended", "cause", "exit_code"))
        first = {"state": "clearing", "attempt": 1, "failures": 0, "accepted": False, "began": time.time()}
        return cast(Run, {"name": self._name, "uid": self._uid, "revision": self._revision, **first, **unset})
