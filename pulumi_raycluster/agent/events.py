"""Kubernetes Events, which `kubectl describe` and existing alerts show. They are all that a pod may create."""

from __future__ import annotations

import uuid
from typing import Any, NamedTuple

from .protocol import timestamp

_VERSIONS = {"ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "Job": "batch/v1", "Service": "v1"}
_MOST_CHARACTERS = 1000


class Subject(NamedTuple):
    kind: str
    name: str
    #: `kubectl describe` finds an object's Events by this.
    uid: str


def event(namespace: str, subject: Subject, reason: str, message: str, *, warning: bool) -> dict[str, Any]:
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{subject.name}.{uuid.uuid4().hex[:16]}"},
        "involvedObject": {"apiVersion": _VERSIONS.get(subject.kind, ""), "namespace": namespace, **subject._asdict()},
        "type": "Warning" if warning else "Normal",
        "reason": reason,
        "message": message[:_MOST_CHARACTERS],
        "source": {"component": "pulumi-raycluster"},
        "count": 1,
        **dict.fromkeys(("firstTimestamp", "lastTimestamp"), timestamp()),
    }
