"""The runner: the pod of a run's Kubernetes Job. It starts the cluster, submits, and frees the cluster again.

It never runs the entrypoint itself. So losing it costs the job nothing, and its replacement goes on from the record.
"""

from __future__ import annotations

import json
import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial

from ..events import Subject
from ..job_protocol import (
    EDITED,
    JOB_SETTINGS_VARIABLE,
    LOG_STORAGE_VARIABLE,
    RENEWAL_SECONDS,
    REQUEST_VARIABLE,
    JobSettings,
    Run,
    RunRequest,
    verdict_line,
)
from ..kubernetes import Kubernetes
from .attempt import Attempt
from .endings import Ending
from .entrypoint import takes_arguments
from .job_cluster import JobCluster
from .job_objects import JobObjects
from .log_storage import Folder, LogStorage, StorageError
from .own_job import OwnJob
from .ray_files import RayFiles
from .ray_jobs import RayJobs, given_token
from .run_lease import RunLease, Superseded, new_run
from .run_log import Log

_LOOK_SECONDS = 0.5
#: If the runner's node is lost, its successor prints again what has not been saved.
_SAVING_SECONDS = 300
_HANDOVER_SECONDS = 10
_NO_ARGUMENTS = 'Its entrypoint does not end in a plain command, so it needs "$@" where the arguments belong.'


class Runner:
    def __init__(
        self,
        kubernetes: Kubernetes,
        settings: JobSettings,
        pod: str,
        run: str,
        uid: str,
        revision: int,
        request: RunRequest | None = None,
    ) -> None:
        self._kubernetes, self._settings, self._pod, self._name, self._uid = kubernetes, settings, pod, run, uid
        self._arguments = request["arguments"] if request else []
        self._objects = JobObjects(kubernetes, settings)
        self._config = self._objects.config()
        self._has_rights = self._config.get("has_full_rights", False)
        self._job = OwnJob(kubernetes, settings, run, has_rights=self._has_rights)
        first, side_by_side = new_run(run, uid, revision, request), "existing_cluster" in self._config
        self._lease = RunLease(self._objects, self._job, pod, first, side_by_side=side_by_side)
        self._storage: LogStorage | None = None
        self._files: RayFiles | None = None
        self._saved_at = time.monotonic()
        self.terminating, self._has_asked = threading.Event(), False

    def run(self) -> Run:
        self._job.allow_replacements()
        self._wait_for_predecessor()
        if self._wait_for_turn():
            self._run_to_the_end()
        else:
            logging.info("%s", verdict_line(self._name, self._lease.run))
        self._job.end(self._pod, self._uid, succeeded=self._lease.run["state"] == "succeeded")
        return self._lease.run

    def _wait_for_predecessor(self) -> None:
        """An evicted runner needs the lease to save how much of the log it has printed."""
        deadline = time.monotonic() + _HANDOVER_SECONDS
        while self._job.has_leaving_runner(besides=self._pod) and time.monotonic() < deadline:
            time.sleep(_LOOK_SECONDS)

    def _wait_for_turn(self) -> bool:
        """Returns False if the run is over already."""
        told = ""
        while not self._lease.take():
            if self._lease.is_over:
                return False
            if told != self._lease.waiting:
                logging.info("%s", told := self._lease.waiting)
            if self._is_terminating():
                sys.exit("The runner was stopped before its turn.")
            time.sleep(2 * _LOOK_SECONDS)
        return True

    def _run_to_the_end(self) -> None:
        # Read again, as `pulumi up` holds the lease while it edits.
        self._config = config = self._objects.config()
        self._cluster = cluster = JobCluster(self._kubernetes, self._settings.name, config)
        lease, ray = self._lease, RayJobs(config["dashboard"], given_token())
        self._open_log(cluster)
        if (lease.run["attempt"], lease.run["state"]) == (1, "clearing"):
            self._note("RunStarted", f"Run {self._name} has its turn.")
        while not lease.run["ended"]:
            attempt = Attempt(
                config, lease, cluster, ray, self._log, self._arguments, self._check_for_stop, self._hurry
            )
            self._conclude(self._refusal() or attempt.run())
        logging.info("%s", verdict_line(self._name, lease.run))
        if self._has_rights:
            self._objects.save_results(lease.record)
        self._keep_cluster(config["keep_seconds"].get(lease.run["state"], 0))
        cluster.clear(lease.keep, driver_ended=lease.run.get("driver_ended", False))
        if config["workloads"]:
            self._job.suspend_sweeper()
        lease.release()

    def _open_log(self, cluster: JobCluster) -> None:
        secrets, kept = [*self._objects.secrets(self._config), given_token()], self._objects.kept_log(self._lease.run)
        if location := os.environ.get(LOG_STORAGE_VARIABLE):
            folder = Folder(location, self._settings.name, self._name)
            self._storage = LogStorage(folder, self._uid, kept.progress.parts)
            self._storage.flush()
            self._files = RayFiles(cluster, self._storage, self._config.get("agent_ports", {}), given_token(), secrets)
        self._log = Log(secrets, kept, self._storage)

    def _refusal(self) -> Ending | None:
        """Why the run must not begin. It has held no GPU by then."""
        run = self._lease.run
        if self._config["revision"] != run["revision"]:
            return Ending("stopped", EDITED, may_retry=False)
        if self._arguments and not takes_arguments(self._config["submission"]["entrypoint"]):
            return Ending("failed", _NO_ARGUMENTS, may_retry=False)
        try:
            if self._storage and (run["attempt"], run["state"]) == (1, "clearing"):
                self._storage.open()
        except StorageError as error:
            self._log.write(str(error))
            return Ending("failed", "Its `log_storage` cannot be used.", may_retry=False)
        return None

    def _conclude(self, ending: Ending) -> None:
        run, most_restarts = self._lease.run, self._config.get("max_restarts", 0)
        restarts, failures = run.get("restarts", 0), run["failures"]
        if ending.disrupted and restarts < most_restarts:
            restarts += 1
        elif ending.may_retry and not ending.preempted and failures < self._config["retries"]:
            failures += 1
        goes_on = ending.preempted or (restarts, failures) != (run.get("restarts", 0), run["failures"])
        if goes_on:
            self._log.write(f"Attempt {run['attempt']} has ended, and another follows. {ending.cause}")
            self._note("RunRestarted", f"Attempt {run['attempt']} has ended. {ending.cause}", warning=True)
        self._meter(is_due=True)
        if self._files:
            self._files.finish()
        self._save_log()
        if goes_on:
            self._lease.update(
                state="clearing", attempt=run["attempt"] + 1, failures=failures, restarts=restarts, outcome=None
            )
            return
        cause = f"{ending.cause} It has used up `max_restarts`." if ending.disrupted else ending.cause
        self._objects.save_log(self._name, self._log.last_lines(), self._lease.record)
        self._lease.update(state=ending.state, cause=cause, exit_code=ending.exit_code, ended=time.time())
        verdict = verdict_line(self._name, self._lease.run)
        self._note(f"Run{ending.state.title()}", verdict, warning=ending.state == "failed")

    def _keep_cluster(self, seconds: float) -> None:
        with suppress(Ending):
            while time.time() < (self._lease.run["ended"] or 0) + seconds:
                self._check_for_stop()
                time.sleep(_LOOK_SECONDS)

    def _check_for_stop(self) -> None:
        self._meter()
        self._lease.keep()
        if self._config["workloads"]:
            self._job.postpone_sweeper(self._config["guard_seconds"])
        if self._is_terminating():
            if self._job.is_withdrawn(self._uid):
                raise Ending(
                    "stopped", "It was cancelled: its Kubernetes Job was deleted or suspended.", may_retry=False
                )
            self._log.stop_copying()
            self._save_log()
            sys.exit("The runner was evicted. Its replacement goes on with the run.")
        if cause := self._lease.stop_cause:
            raise Ending("stopped", cause, may_retry=False)
        if time.monotonic() - self._saved_at >= _SAVING_SECONDS:
            self._save_log()

    def _meter(self, *, is_due: bool = False) -> None:
        """It renews the lease too. The time since the last runner's reading counts as well."""
        run, now = self._lease.run, time.time()
        if self._config["workloads"] and (is_due or now - run.get("metered", 0) >= RENEWAL_SECONDS - 1):
            held = sum(pod.gpus for pod in self._cluster.pods()) * max(0, now - run.get("metered", now))
            self._lease.update(gpu_seconds=round(run.get("gpu_seconds", 0) + held, 1), metered=now)

    def _note(self, reason: str, message: str, *, warning: bool = False) -> None:
        self._kubernetes.note(Subject("Job", self._name, self._uid), reason, message, warning=warning)

    def _is_terminating(self) -> bool:
        """Process 1 gets no signal that comes before its handler is set, so the pod is asked once."""
        if not self._has_asked and self._job.is_stopping(self._pod):
            self.terminating.set()
        self._has_asked = True
        return self.terminating.is_set()

    def _hurry(self) -> None:
        if self._files:
            self._files.hurry()

    def _save_log(self) -> None:
        if self._has_rights:
            self._log.save(partial(self._objects.keep_log, self._lease.log_secret(self._settings.kept_logs)))
        self._saved_at = time.monotonic()


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s", stream=sys.stdout)
    settings, revision = JobSettings(**json.loads(os.environ[JOB_SETTINGS_VARIABLE])), int(sys.argv[1])
    pod, name, uid = (os.environ[variable] for variable in ("POD_NAME", "RUN_NAME", "RUN_UID"))
    request = json.loads(os.environ.get(REQUEST_VARIABLE) or "null")
    runner = Runner(Kubernetes(settings.namespace), settings, pod, name, uid, revision, request)
    signal.signal(signal.SIGTERM, lambda *_: runner.terminating.set())
    try:
        run = runner.run()
    except Superseded:
        sys.exit("Another pod has taken the run over, or has ended it.")
    sys.exit(run["state"] != "succeeded")


if __name__ == "__main__":
    main()
