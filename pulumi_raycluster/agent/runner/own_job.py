"""The run's Kubernetes Job, as its runner tends it.

A Job replaces a failed pod ever more slowly, and a `podFailurePolicy` would keep it from replacing one on a lost node.
So the Job is an indexed one, in which each runner has the next index and starts at once. Its `backoffLimit` is low, so
that a runner that cannot start ends it. A runner that does start raises the limit, and drops it to fail the Job.
"""

from __future__ import annotations

import math
import time
from functools import partial
from typing import Any

from ..job_protocol import (
    JOB_LABEL,
    JOB_NAME_LABEL,
    REPLACEMENTS,
    REQUESTED_AT,
    JobSettings,
    Record,
    find_run,
    is_active,
    is_queued,
)
from ..kubernetes import Kubernetes
from ..pods import Pod
from .job_objects import persistently

_POSTPONING_SECONDS = 30
_SWEEPING_MINUTES = 20
#: An earlier Job with no runner keeps its place in the line for this long.
_PLACE_SECONDS = 120


class OwnJob:
    def __init__(self, kubernetes: Kubernetes, settings: JobSettings, name: str, *, has_rights: bool) -> None:
        self._kubernetes, self._settings, self._name, self._has_rights = kubernetes, settings, name, has_rights
        self._postponed_at = -math.inf
        self._absent_since: dict[str, float] = {}

    def allow_replacements(self) -> None:
        if job := self._get():
            self._patch("jobs", self._name, backoffLimit=job.get("status", {}).get("failed", 0) + 1 + REPLACEMENTS)

    def end(self, pod: str, uid: str, *, succeeded: bool) -> None:
        """Before the runner exits. A container that a mesh has added would keep the pod, and so the Job, running."""
        if not self._has_rights or not (job := self._get()) or job["metadata"]["uid"] != uid:
            return
        if not succeeded:
            self._patch("jobs", self._name, backoffLimit=0)
        if any(each.name == pod and len(each.data["spec"]["containers"]) > 1 for each in self._runners(self._name)):
            self._patch("jobs", self._name, activeDeadlineSeconds=1)

    def is_withdrawn(self, uid: str) -> bool:
        """Whether it has been deleted, or suspended by another than Kueue."""
        if not (job := self._get()) or job["metadata"]["uid"] != uid or "deletionTimestamp" in job["metadata"]:
            return True
        return bool(job["spec"].get("suspend")) and not is_queued(job)

    def is_stopping(self, pod: str) -> bool:
        return self._has_rights and any(each.name == pod and each.deleted for each in self._runners(self._name))

    def has_leaving_runner(self, besides: str) -> bool:
        """Whether another runner of this run is being stopped by a kubelet that answers."""
        runners = self._runners(self._name) if self._has_rights else []
        return any(pod.name != besides and pod.stopping and not pod.cut_off for pod in runners)

    def has_runner(self, run: str) -> bool:
        """Whether that run has one, or Kubernetes will give it another. With too few rights, the lease must tell."""
        if not self._has_rights:
            return False
        if expects_runner(persistently(partial(self._kubernetes.get, "jobs", run))):
            return True
        return any(not pod.ended and not pod.cut_off for pod in self._runners(run))

    def ahead(self, record: Record) -> list[str]:
        """The runs that have yet to begin, and were asked for before this one."""
        if not self._has_rights:
            return []
        jobs = persistently(partial(self._kubernetes.find, "jobs", f"{JOB_LABEL}={self._settings.name}"))["items"]
        names, now = [], time.monotonic()
        for job in sorted(jobs, key=_requested_at):
            if (name := job["metadata"]["name"]) == self._name:
                break
            if job.get("status", {}).get("ready") or name not in self._absent_since:
                self._absent_since[name] = now
            has_begun = (run := find_run(record, name)) and run["uid"] == job["metadata"]["uid"]
            if expects_runner(job) and not has_begun and now - self._absent_since[name] < _PLACE_SECONDS:
                names.append(name)
        return names

    def postpone_sweeper(self, seconds: float) -> None:
        """It starts if no runner has done this for about that long, and then again and again."""
        if time.monotonic() - self._postponed_at >= _POSTPONING_SECONDS:
            minute = int(time.time() // 60) + min(math.ceil(seconds / 60) + 2, _SWEEPING_MINUTES // 2)
            schedule = f"{minute % _SWEEPING_MINUTES}/{_SWEEPING_MINUTES} * * * *"
            self._patch("cronjobs", self._settings.sweeper, schedule=schedule, suspend=False)
            self._postponed_at = time.monotonic()

    def suspend_sweeper(self) -> None:
        self._patch("cronjobs", self._settings.sweeper, suspend=True)

    def _get(self) -> dict[str, Any] | None:
        return persistently(partial(self._kubernetes.get, "jobs", self._name))

    def _runners(self, run: str) -> list[Pod]:
        return list(map(Pod, persistently(partial(self._kubernetes.find, "pods", f"{JOB_NAME_LABEL}={run}"))["items"]))

    def _patch(self, resource: str, name: str, **spec: object) -> None:
        if self._has_rights:
            persistently(partial(self._kubernetes.patch, resource, name, {"spec": spec}, missing_ok=True))


def expects_runner(job: dict[str, Any] | None) -> bool:
    if not job or not is_active(job) or "deletionTimestamp" in job["metadata"]:
        return False
    return not job["spec"].get("suspend") or is_queued(job)


def _requested_at(job: dict[str, Any]) -> tuple[str, str, str]:
    metadata = job["metadata"]
    return metadata["creationTimestamp"], metadata.get("annotations", {}).get(REQUESTED_AT, ""), metadata["name"]
