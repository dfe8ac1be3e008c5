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

from ..job_protocol import JOB_SETTINGS_VARIABLE, JobSettings, Run
from ..kubernetes import Kubernetes
from .attempt import Attempt, Ending
from .job_cluster import JobCluster
from .job_objects import JobObjects
from .ray_jobs import Log
from .run_lease import RunLease, Superseded

_LOOK_SECONDS = 0.5


class Runner:
    def __init__(
        self, kubernetes: Kubernetes, settings: JobSettings, pod: str, run: str, uid: str, revision: int
    ) -> None:
        self._kubernetes, self._settings, self._name = kubernetes, settings, run
        self._objects = JobObjects(kubernetes, settings)
        self._lease = RunLease(self._objects, pod, run, uid, revision)
        self.terminating = threading.Event()

    def run(self) -> Run:
        while not self._lease.take():
            if self._lease.is_over:
                return self._lease.run
            if self.terminating.wait(_LOOK_SECONDS):
                sys.exit("The runner was stopped before its turn.")
        # Read only now, as `pulumi up` holds the lease while it edits.
        config = self._objects.config()
        cluster, log = JobCluster(self._kubernetes, self._settings.name, config), Log(self._objects.secrets(config))
        while not self._lease.run["ended"]:
            if config["revision"] == self._lease.run["revision"]:
                ending = Attempt(config, self._lease, cluster, log, self._check_for_stop).run()
            else:
                ending = Ending("stopped", "The job was edited before this run began.", may_retry=False)
            self._conclude(ending, config["retries"], log)
        self._keep_cluster(config["keep_seconds"].get(self._lease.run["state"], 0))
        cluster.clear(self._lease.keep)
        self._lease.release()
        return self._lease.run

    def _conclude(self, ending: Ending, retries: int, log: Log) -> None:
        run = self._lease.run
        if ending.preempted or (ending.may_retry and run["failures"] < retries):
            log.write(f"Attempt {run['attempt']} has ended, and another follows. {ending.cause}")
            failures = run["failures"] + (0 if ending.preempted else 1)
            self._lease.update(state="clearing", attempt=run["attempt"] + 1, failures=failures)
        else:
            self._objects.save_log(self._name, log.end(), self._lease.record)
            self._lease.update(state=ending.state, cause=ending.cause, exit_code=ending.exit_code, ended=time.time())

    def _keep_cluster(self, seconds: float) -> None:
        with suppress(Ending):
            while time.time() < (self._lease.run["ended"] or 0) + seconds:
                self._check_for_stop()
                time.sleep(_LOOK_SECONDS)

    def _check_for_stop(self) -> None:
        self._lease.keep()
        if cause := self._lease.stop_cause:
            raise Ending("stopped", cause, may_retry=False)
        if self.terminating.is_set():
            if not self._objects.is_withdrawn(self._name):
                sys.exit("The runner was evicted. Its replacement goes on with the run.")
            raise Ending("stopped", "Its Kubernetes Job was deleted or suspended.", may_retry=False)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    settings, revision = JobSettings(**json.loads(os.environ[JOB_SETTINGS_VARIABLE])), int(sys.argv[1])
    pod, name, uid = (os.environ[variable] for variable in ("POD_NAME", "RUN_NAME", "RUN_UID"))
    runner = Runner(Kubernetes(settings.namespace), settings, pod, name, uid, revision)
    signal.signal(signal.SIGTERM, lambda *_: runner.terminating.set())
    try:
        run = runner.run()
    except Superseded:
        sys.exit("Another pod has taken the run over, or has ended it.")
    if run["state"] != "succeeded":
        sys.exit(f"Run {run['name']} {run['state']}. {run['cause']}")


if __name__ == "__main__":
    main()
