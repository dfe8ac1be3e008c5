"""A RayJob is done when a run of its revision has succeeded. One that `up` does not run is done once installed."""

from collections.abc import Iterable, Mapping

from ...agent.job_protocol import REQUESTED_AT, Run, find_run, is_active, is_queued
from ...errors import RolloutError
from ...kube.rights import Rights, require_rights
from ...loop.readiness import Ready
from ...loop.scaling import park
from ...loop.session import Session
from ...render.kinds.job import JobInstance
from ...render.labels import Key
from ...render.runner import RUN_REVISION
from ...render.versions import Feature
from ...spec.owned import RUNNER_CONTAINER
from ...spec.tree import Json, dig
from ..health.runs import run_overview, run_problems
from ..health.verdict import Inspection, Verdict
from ..recorded import ReadRecord
from ..runs.record import Runs
from ..runs.start import create_run
from ..runs.stores import create_stores
from ..runs.wait import RunWait
from ..update import Update
from ..wait.faults import indented, users_part

_KEPT_JOBS = 10


class JobUpdate(Update[JobInstance]):
    failure = "did not succeed"

    def __init__(self, session: Session, instance: JobInstance) -> None:
        super().__init__(session, instance)
        self._runs = Runs(session.api, instance.name, instance.owner)

    @property
    def _needs_jobs(self) -> bool:
        return True

    @property
    def _more_rights(self) -> Rights:
        """Its runner wakes an existing cluster."""
        return {**super()._more_rights, "StatefulSet/scale": ("patch",)}

    def keep_alive(self) -> None:
        self._runs.renew(self.session.clock.now())

    def wait(self, records: Mapping[Key, ReadRecord]) -> Ready:
        try:
            return super().wait(records)
        finally:
            self._runs.release()

    def _awaited(self, *, is_first: bool = False) -> set[str]:
        spec = self.instance.spec
        return {RUNNER_CONTAINER, *super()._awaited()} if spec.wait and spec.runs_in_up else set()

    def _check(self, namespaces: Iterable[str], *, is_new: bool) -> None:
        if self.instance.spec.on_demand:
            # A deployer can put only its own rights in the Role for `pulumi-raycluster run`.
            require_rights(self.session.api, {"Pod/log": ("get",), "LimitRange": ("list",)})
        super()._check(namespaces, is_new=is_new)

    def _make_way(self) -> None:
        """An edit would restart the pods of a run, so it waits for the run's end and keeps new runs off."""
        spec, deployed = self.instance.spec, self._existing.get(("CronJob", self.instance.name))
        if deployed and not spec.runs_in_up:
            self._images.before_edit()
        if not deployed or not (spec.suspend or _revision_of(deployed) != self.instance.generation):
            return
        cause = "The job was suspended." if spec.suspend else "The job was edited." if spec.stop_on_edit else None
        self._runs.hold_off(self.session, spec.timeout_seconds, cause)

    def _remove_outdated_runners(self) -> None:
        """One that cannot start, as with a wrong image, would keep a schedule from ever starting another."""
        api = self.session.api
        wanted = dig(api.get("CronJob", self.instance.name), "spec", "jobTemplate", "spec", "template", "spec")
        record = self._runs.read()
        for job in filter(is_active, self._own_jobs()):
            name = job["metadata"]["name"]
            if find_run(record, name) or (is_queued(job) and _revision_of(job) == self.instance.generation):
                continue  # It is between two runners, or has a place in a queue.
            running = any(dig(pod.data, "status", "phase") == "Running" for pod in self._runs.runner_pods(name))
            if not running and job["spec"]["template"]["spec"] != wanted:
                api.delete("Job", name)

    def _own_jobs(self) -> list[Json]:
        """Those that `pulumi-raycluster run` has not started."""
        return [job for job in self._runs.jobs() if not dig(job, "metadata", "annotations", REQUESTED_AT)]

    def _bring_up(self) -> Ready:
        if self.instance.has(Feature.DURABLE_RUNS):
            create_stores(self._runs)
        if self.instance.spec.suspend:
            record = self._runs.read()
            for job in filter(is_active, self._runs.jobs()):
                if not find_run(record, job["metadata"]["name"]):  # It waits its turn.
                    self.session.api.delete("Job", job["metadata"]["name"])
            park(self.session, self.instance.owner, self.instance.name, gently=True, remember=False)
            return Ready()
        self._remove_outdated_runners()
        self._runs.release()
        if not self.instance.spec.runs_in_up or not (name := self._run_to_follow()):
            return Ready()
        wait = RunWait(self.session, self.instance, self._runs, name)
        run = wait.until_ended()
        if run["ended"] and run["state"] != "succeeded":
            self._runs.change(lambda record: record.update({"reported": name}))
            raise self._failure(run, wait.logs.saved(name))
        if not run["ended"]:
            self._runs.change(lambda record: record.update({"unwatched": name}))
        return Ready()

    def _switch(self, *, running: bool) -> None:
        """A job has no clients to move."""

    def _run_to_follow(self) -> str | None:
        """It starts a run only if none of this revision has succeeded, is in progress or has failed unseen."""
        record, revision = self._runs.read(), self.instance.generation
        if record["succeeded"] == revision:
            return None
        jobs = [job for job in self._own_jobs() if _revision_of(job) == revision]
        for job in jobs:
            if is_active(job) and not dig(find_run(record, job["metadata"]["name"]), "ended"):
                return str(job["metadata"]["name"])
        last = next((run for run in reversed(record["runs"]) if run["revision"] == revision and "id" not in run), None)
        stopped_by_us = last and last["state"] == "stopped" and dig(record, "stop", "run") == last["name"]
        if (
            last
            and last["ended"]
            and record["unwatched"] == last["name"]
            and not (self.instance.spec.wait or stopped_by_us)
        ):
            self.session.warn(
                f"Run {last['name']} {last['state']}. {last['cause']} To run it again, change `run_token`."
            )
            return None
        if last and record["reported"] != last["name"] and not stopped_by_us:
            return last["name"]
        return self._start({run["name"] for run in record["runs"]})

    def _start(self, earlier: set[str]) -> str:
        api, instance, jobs = self.session.api, self.instance, self._own_jobs()
        cron_job, stem = api.get("CronJob", instance.name) or {}, f"{instance.name}-{instance.generation}-"
        taken = [name.removeprefix(stem) for name in earlier | {job["metadata"]["name"] for job in jobs}]
        name = f"{stem}{max((int(each) for each in taken if each.isdecimal()), default=0) + 1}"
        if api.get("Job", name):
            raise RolloutError(f"Job {name!r} belongs to someone else.", "delete it, or choose another `name`.")
        create_run(api, cron_job, name)
        for job in jobs[: 1 - _KEPT_JOBS]:
            api.delete("Job", job["metadata"]["name"])
        return name

    def _failure(self, run: Run, log: str) -> RolloutError:
        attempts = f" after {run['attempt']} attempts" if run["attempt"] > 1 else ""
        command = f"pulumi-raycluster logs {self.instance.name} -n {self.instance.namespace}"
        return RolloutError(
            f"Run {run['name']} {run['state']}{attempts}. {run['cause']}",
            f"correct the cause, or run `up` to try again. `{command}` has its log.",
            evidence=indented(users_part(log)),
        )


def _revision_of(job: Json) -> int:
    return int(dig(job, "metadata", "annotations", RUN_REVISION, default=0))


def job_verdict(inspection: Inspection) -> Verdict:
    component = inspection.component
    reader = Runs(inspection.api, component.name, component.identity.owner)
    record = reader.read()
    runs = list(map(run_overview, record["runs"]))
    state = next((f"run {run['state']}" for run in reversed(runs) if run["seconds"] is None), "idle")
    causes = [*inspection.drift(), *run_problems(reader, record, inspection.current.snapshot)]
    return Verdict(causes, {component.name: state}, runs=runs)
