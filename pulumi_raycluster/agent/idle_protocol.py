"""How an idle cluster's sidecar and those who need the cluster take turns. Running clusters speak this.

Both write to the status ConfigMap, and the sidecar names the version that it has read. So either it sees that the
cluster is wanted, or the other sees that it is falling asleep. To wake it is to give the head its pod again, whose
sidecar then brings the workers back.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

IDLE_SETTINGS_VARIABLE = "RAYCLUSTER_IDLE_SETTINGS"
#: The keys of the status ConfigMap. Any change to the second starts the idle time afresh.
SLEEP_KEY, WANTED_KEY = "sleep", "wanted"
#: The ConfigMap `<name>-idle` holds the Idleness under this key.
IDLENESS_KEY = "idleness.json"
WANTED_SECONDS = 5


@dataclass(frozen=True)
class IdleSettings:
    namespace: str
    cluster: str
    dashboard_port: int


class Sized(TypedDict):
    #: "deployments" or "statefulsets".
    resource: str
    name: str
    size: int


class Idleness(TypedDict):
    seconds: float
    head: str
    #: At the sizes that they wake to.
    workers: list[Sized]
    #: The pods that have to be there, the head included.
    pods: int
    has_autoscaler: bool


class Sleep(TypedDict):
    since: str
    #: The head's StatefulSet, and the pod that has put the cluster to sleep.
    head: str
    head_uid: str
    pods: int


def want(patch: Callable[[dict[str, Any]], object], get: Callable[[], dict[str, Any] | None]) -> Sleep | None:
    """Starts the idle time afresh, and returns the sleep if it is too late for that. It takes the status ConfigMap."""
    patch({"data": {WANTED_KEY: json.dumps(uuid.uuid4().hex)}})
    sleep: Sleep | None = json.loads(((get() or {}).get("data") or {}).get(SLEEP_KEY, "null"))
    return sleep
