"""The record of a job's runs, and the lease by which `up` and `destroy` keep runs off the cluster."""

import copy
import uuid
from collections.abc import Callable
from contextlib import suppress

from ...agent.job_protocol import (
    JOB_LABEL,
    LAPSE_SECONDS,
    Lease,
    Record,
    end_lost_runs,
    find_run,
    load_record,
    record_change,
)
from ...errors import Refused, RolloutError
from ...kube.client import Api
from ...kube.snapshot import Pod
from ...render.instance import OWNER_LABEL
from ...render.runner import JOB_NAME_LABEL, job_settings
from ...spec.tree import Json, dig
from ..scaling import park
from ..session import Session

_HOLDER = "pulumi"
_MOST_CONFLICTS = 20


class Runs:
    def __init__(self, api: Api, name: str, owner: str) -> None:
        self.api, self.name, self._owner = api, name, owner
        self.settings = job_settings(api.namespace, name)

    def exist(self) -> bool:
        labels = dig(self.api.get("ConfigMap", self.settings.record), "metadata", "labels", default={})
        return (labels.get(OWNER_LABEL), labels.get(JOB_LABEL)) == (self._owner, self.name)

    def read(self) -> Record:
        return load_record(self.api.get("ConfigMap", self.settings.record) or {})

    def change(self, change: Callable[[Record], object]) -> Record:
        """A runner writes every few seconds, and a write that it has overtaken is refused."""
        for _ in range(_MOST_CONFLICTS):
            with suppress(Refused):
                return self._change_once(change)
        return self._change_once(change)

    def jobs(self) -> list[Json]:
        """The Kubernetes Job of each run that is still kept, the latest last."""
        found = self.api.find("Job", {OWNER_LABEL: self._owner, JOB_LABEL: self.name})
        return sorted(found, key=lambda job: (job["metadata"]["creationTimestamp"], job["metadata"]["name"]))

    def runner_pods(self, run: str) -> list[Pod]:
        pods = self.api.find("Pod", {JOB_NAME_LABEL: run, JOB_LABEL: self.name})
        return [Pod(each) for each in sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])]

    def has_runner(self, run: str) -> bool:
        """Whether it has one, or Kubernetes will give it another."""
        job = self.api.get("Job", run)
        return is_active(job) if job else any(not pod.ended for pod in self.runner_pods(run))

    def ask_to_stop(self, run: str, cause: str) -> None:
        self.change(lambda record: record.update({"stop": {"run": run, "cause": cause}}))

    def hold_off(self, session: Session, seconds: float, stop_cause: str | None) -> None:
        """Takes the lease once no run has it. It lapses by itself, so a killed `up` does not end a schedule."""
        seen, since = None, 0.0
        for elapsed in session.clock.ticks(seconds):
            record = self.read()
            if (lease := record["lease"]) != seen:
                seen, since = lease, elapsed
            run = find_run(record, dig(lease, "run"))
            is_free = not lease or lease["holder"] == _HOLDER
            if is_free or elapsed - since >= LAPSE_SECONDS or (run and not self.has_runner(run["name"])):
                if self._take(lease):
                    if not is_free:
                        park(session, self._owner, self.name, remember=False)
                    return
            elif run and (stop_cause or run["ended"]) and dig(record, "stop", "run") != run["name"]:
                self.ask_to_stop(run["name"], stop_cause or "A later `pulumi up` needed its cluster.")
            session.progress(f"waiting for run {run['name']} to end" if run else "waiting for the last cluster to go")
        raise RolloutError(
            f"A run is still in progress after {seconds:g} seconds, and nothing was changed.",
            "run `up` again later, or set `stop_on_edit` to True.",
        )

    def release(self) -> None:
        self.change(lambda record: dig(record, "lease", "holder") == _HOLDER and record.update({"lease": None}))

    def _take(self, seen: Lease | None) -> bool:
        ours = Lease(holder=_HOLDER, run=None, renewal=uuid.uuid4().hex)

        def change(record: Record) -> None:
            if record["lease"] == seen:
                end_lost_runs(record)
                record["lease"] = ours

        return self.change(change)["lease"] == ours

    def _change_once(self, change: Callable[[Record], object]) -> Record:
        config_map = self.api.get("ConfigMap", self.settings.record)
        before = load_record(config_map or {})
        change(record := copy.deepcopy(before))
        if config_map and record != before:
            self.api.patch("ConfigMap", self.settings.record, record_change(config_map, record))
        return record


def is_active(job: Json) -> bool:
    conditions = dig(job, "status", "conditions", default=[])
    return not any(each["type"] in ("Complete", "Failed") and each["status"] == "True" for each in conditions)
