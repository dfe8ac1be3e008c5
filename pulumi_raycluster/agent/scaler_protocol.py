"""What the autoscaler, the renderer and `pulumi up` agree on. Running clusters speak this, so it may only grow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypedDict

SCALER_SETTINGS_VARIABLE = "RAYCLUSTER_AUTOSCALER_SETTINGS"
#: The autoscaler's request and report, and the key of the Scaling in its own ConfigMap.
SCALER_REQUEST_KEY = "autoscaler-request"
SCALER_REPORT_KEY = "autoscaler-report"
SCALING_KEY = "scaling.json"
#: Among the Scaling's options, if its render version falls back at all.
FALLBACK_OPTION = "fallbackSeconds"


@dataclass(frozen=True)
class ScalerSettings:
    """The names of the autoscaler's objects."""

    namespace: str
    cluster: str
    status: str
    scaling: str


class _LaterGroup(TypedDict, total=False):
    #: Of a multi-host group that is autoscaled, the StatefulSets of each replica that it may have.
    hosts: list[list[str]]


class ScaledGroup(_LaterGroup):
    #: None for a multi-host group, or one of a fixed size.
    deployment: str | None
    #: An entry of a RayCluster's `workerGroupSpecs`, without `replicas`.
    spec: dict[str, Any]


class Scaling(TypedDict):
    digest: str
    options: dict[str, Any]
    head: dict[str, Any]
    groups: list[ScaledGroup]


class ScalerRequest(TypedDict):
    id: str
    #: Least worker counts by group. They lapse, so that a killed run does not keep idle workers for good.
    floors: dict[str, int]
    seconds: float


class _LaterScalerReport(TypedDict, total=False):
    #: Whether it leaves the workers to a stepwise rollout.
    paused: bool
    #: Whether the request's floors have yet to lapse.
    holds_floors: bool


class ScalerReport(_LaterScalerReport):
    format: int
    heartbeat: str
    head_uid: str
    #: The request and the Scaling of the autoscaler's last round.
    request: str | None
    scaling: str | None
    #: What went wrong in that round, or keeps the autoscaler from starting.
    problem: str | None
