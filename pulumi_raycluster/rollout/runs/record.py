"""The record of a job's runs, and the lease by which `up` and `destroy` keep runs off the cluster."""

import math
from collections.abc import Callable
from functools import partial

from ...agent.job_protocol import (
    JOB_LABEL,
    JOB_NAME_LABEL,
    LAPSE_SECONDS,
    RENEWAL_SECONDS,
    Record,
    change_record,
    find_run,
    holds_lease,
    is_active,
    load_record,
    new_lease,
    release_lease,
    take_lease,
)
from ...agent.lease import LeaseTimer
from ...errors import Forbidden, Refused, RolloutError
from ...kube.client import Api
from ...kube.snapshot import Pod
from ...loop.scaling import park
from ...loop.session import Session
from ...render.labels import OWNER_LABEL
from ...render.runner_pod import job_settings
from ...spec.tree import Json, dig

_HOLDER = "pulumi"
_MOST_CONFLICTS = 20


class Runs:
    def __init__(self, api: Api, name: str, owner: str) -> None:
        self.api, self.name, self._owner = api, name, owner
        self.settings = job_settings(api.namespace, name)
        self._holds, self._renewed_at = False, -math.inf

    def exist(self) -> bool:
        labels = dig(self.api.get("ConfigMap", self.settings.record), "metadata", "labels", default={})
        return (labels.get(OWNER_LABEL), labels.get(JOB_LABEL)) == (self._owner, self.name)

    def read(self) -> Record:
        return load_record(self.api.get("ConfigMap", self.settings.record) or {})

    def change(self, change: Callable[[Record], object]) -> Record:
        """Changes the record. It tries again if a runner, which writes every few seconds, has written first."""
        for _ in range(_MOST_CONFLICTS):
            try:
                return self._change_once(change)
            except Forbidden:
                raise
            except Refused:
                continue
        return self._change_once(change)

    def jobs(self) -> list[Json]:
        """The Kubernetes Job of each run that is still kept, the latest last."""
        found = self.api.find("Job", {OWNER_LABEL: self._owner, JOB_LABEL: self.name})
        return sorted(found, key=lambda job: (job["metadata"]["creationTimestamp"], job["metadata"]["name"]))

    def runner_pods(self, run: str) -> list[Pod]:
        pods = self.api.find("Pod", {JOB_NAME_LABEL: run, JOB_LABEL: self.name})
        return [Pod(pod) for pod in sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])]

    def has_runner(self, run: str) -> bool:
        """Whether it has one, or Kubernetes will give it another."""
        job = self.api.get("Job", run)
        return is_active(job) if job else any(not pod.ended for pod in self.runner_pods(run))

    def ask_to_stop(self, run: str, cause: str) -> None:
        self.change(lambda record: record.update({"stop": {"run": run, "cause": cause}}))

    def hold_off(self, session: Session, seconds: float, stop_cause: str | None) -> None:
        """Takes the lease once no run is in progress. It lapses by itself, so a killed `up` does not end a schedule."""
        timer = LeaseTimer()
        for elapsed in session.clock.ticks(seconds):
            record = self.read()
            lease = record["lease"]
            side_by_side = [each for each in record["runs"] if each.get("holder") and self.has_runner(each["name"])]
            run = side_by_side[0] if side_by_side else find_run(record, dig(lease, "run"))
            has_lapsed = elapsed - timer.unchanged_since((lease, dig(run, "name")), elapsed) >= LAPSE_SECONDS
            is_free = not side_by_side and (not lease or lease["holder"] == _HOLDER)
            # A run whose next runner waits for a node is still in progress.
            may_overrule = has_lapsed and (stop_cause or not run or run["ended"])
            if is_free or may_overrule or (run and not self.has_runner(run["name"])):
                if self._take(record):
                    if lease and not is_free:
                        park(session, self._owner, self.name, remember=False)
                    return
            elif run and (stop_cause or run["ended"]) and dig(record, "stop", "run") != run["name"]:
                self.ask_to_stop(run["name"], stop_cause or "A later `pulumi up` needed its cluster.")
            session.progress(f"waiting for run {run['name']} to end" if run else "waiting for the last cluster to go")
        raise RolloutError(
            f"A run is still in progress after {seconds:g} seconds, and nothing was changed.",
            "run `up` again later, or set `stop_on_edit` to True.",
        )

    def renew(self, now: float) -> None:
        """The lease, if this holds it and that is due. It may be called from any thread."""

        def change(record: Record) -> None:
            if holds_lease(record, _HOLDER):
                record["lease"] = new_lease(_HOLDER)

        if self._holds and now - self._renewed_at >= RENEWAL_SECONDS:
            self._renewed_at = now
            self.change(change)

    def release(self) -> None:
        self._holds = False
        self.change(lambda record: release_lease(record, _HOLDER))

    def _take(self, seen: Record) -> bool:
        ours = new_lease(_HOLDER)

        def change(record: Record) -> None:
            if record["runs"] == seen["runs"]:
                take_lease(record, seen["lease"], ours)

        self._holds = self.change(change)["lease"] == ours
        return self._holds

    def _change_once(self, change: Callable[[Record], object]) -> Record:
        name = self.settings.record
        return change_record(self.api.get("ConfigMap", name) or {}, change, partial(self.api.patch, "ConfigMap", name))
