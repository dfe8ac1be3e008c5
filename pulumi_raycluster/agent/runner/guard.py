"""The guard: a sidecar of a job's head. It frees the cluster if the runner is gone for good."""

from __future__ import annotations

import json
import logging
import os
import signal
import sys
import time

from ..http_client import NO_REPLY
from ..job_protocol import (
    JOB_SETTINGS_VARIABLE,
    RENEWAL_SECONDS,
    JobSettings,
    Lease,
    new_lease,
    release_lease,
    take_lease,
)
from ..kubernetes import ApiError, Kubernetes
from ..lease import LeaseTimer
from .job_cluster import JobCluster
from .job_objects import JobObjects

_HOLDER = "guard"


def wait_until_abandoned(objects: JobObjects, seconds: float) -> Lease | None:
    """Returns the lease once it has gone that long without a renewal."""
    timer = LeaseTimer()
    while True:
        time.sleep(RENEWAL_SECONDS)
        try:
            lease, now = objects.record()["lease"], time.monotonic()
        except (*NO_REPLY, ValueError, ApiError):
            timer = LeaseTimer()  # The runner cannot have renewed it either.
            continue
        if now - timer.unchanged_since(lease, now) >= seconds:
            return lease


def end_run(objects: JobObjects, lapsed: Lease | None) -> bool:
    """Takes the lease, so that no new run starts a cluster while this one is being freed."""
    own = new_lease(_HOLDER)
    return objects.change_record(lambda record: take_lease(record, lapsed, own))["lease"] == own


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    # Process 1 ignores a signal that it has no handler for, and would sit out the grace period.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    settings = JobSettings(**json.loads(os.environ[JOB_SETTINGS_VARIABLE]))
    kubernetes = Kubernetes(settings.namespace)
    objects = JobObjects(kubernetes, settings)
    config = objects.config()
    while not end_run(objects, wait_until_abandoned(objects, config["guard_seconds"])):
        logging.info("a runner has come back")
    logging.warning("no runner has renewed the lease, so the cluster is freed")
    # From here on this pod is being removed, and the autoscaler may still add a worker.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for _ in range(RENEWAL_SECONDS):
        JobCluster(kubernetes, settings.name, config).scale(up=False)
        time.sleep(1)
    objects.change_record(lambda record: release_lease(record, _HOLDER))


if __name__ == "__main__":
    main()
