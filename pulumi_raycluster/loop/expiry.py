"""Keeps the pods of a failed generation or a standby for a while. Kubernetes then removes them by itself.

A Job with a deadline becomes the owner of the workloads. So no pod needs a right for this, and it works even if
the generation's head never started.
"""

from __future__ import annotations

from datetime import datetime, timedelta, timezone

from ..errors import RolloutError
from ..kube.snapshot import Snapshot, find_workloads
from ..render.labels import OWNER_LABEL, key_of, owner_reference
from ..spec.owned import CLUSTER_LABEL, PREFIX
from ..spec.tree import Json, dig
from .scaling import remove
from .session import Session

_KEPT_UNTIL = PREFIX + "kept-until"
_STANDBY = PREFIX + "standby"
_START_SECONDS = 10
_DELETION_SECONDS = 180


def keep_for(session: Session, manifest: Json, *, standby: bool) -> None:
    """`manifest` is the Job, which has the labels of the generation."""
    api, labels, seconds = session.api, manifest["metadata"]["labels"], manifest["spec"]["activeDeadlineSeconds"]
    kind, name = key_of(manifest)
    remove(session, kind, name)
    api.create(manifest)
    # A queueing system may suspend every Job, and the deadline of a suspended one never comes.
    for _ in session.clock.ticks(_START_SECONDS):
        if not (job := api.get(kind, name)):
            raise RolloutError("the time has passed already")
        if dig(job, "status", "startTime"):
            break
    else:
        api.delete(kind, name)
        raise RolloutError(f"Kubernetes has not started the Job {name!r}")
    until = f"{datetime.now(timezone.utc) + timedelta(seconds=seconds):%Y-%m-%d %H:%M:%S} UTC"
    annotations = {_KEPT_UNTIL: until, _STANDBY: "true" if standby else None}
    for workload in find_workloads(api, {label: labels[label] for label in (OWNER_LABEL, CLUSTER_LABEL)}):
        api.patch(
            *key_of(workload), {"metadata": {"ownerReferences": [owner_reference(job)], "annotations": annotations}}
        )


def kept_until(workload: Json) -> str | None:
    until: str | None = dig(workload, "metadata", "annotations", _KEPT_UNTIL)
    return until


def is_standby(workload: Json) -> bool:
    return bool(dig(workload, "metadata", "annotations", _STANDBY)) and "deletionTimestamp" not in workload["metadata"]


def cancel_expiry(session: Session, snapshot: Snapshot, *, stays_standby: bool) -> None:
    api, marks = session.api, [_KEPT_UNTIL] if stays_standby else [_KEPT_UNTIL, _STANDBY]
    kept = [workload for workload in snapshot.workloads.values() if kept_until(workload) or is_standby(workload)]
    for workload in kept:
        api.patch(*key_of(workload), {"metadata": {"ownerReferences": None, "annotations": dict.fromkeys(marks)}})
    for job in {dig(workload, "metadata", "ownerReferences", 0, "name") for workload in kept} - {None}:
        remove(session, "Job", job)
    # If the time ran out just now, they must be gone before the run can make them again.
    for _ in session.clock.ticks(_DELETION_SECONDS):
        if not any(dig(api.get(*key_of(workload)), "metadata", "deletionTimestamp") for workload in kept):
            return
        session.progress("stopping the kept pods")
