"""A cluster's status ConfigMap, where `up` leaves requests for the sidecars and reads their reports."""

from __future__ import annotations

import json
import uuid
from dataclasses import dataclass
from typing import Any

from ..agent import protocol, scaler_protocol
from ..agent.idle_protocol import SLEEP_KEY, Sleep
from ..agent.protocol import Hold, HoldFailure, Report, Request, Step, TrafficSplit
from ..agent.scaler_protocol import ScalerReport, ScalerRequest
from ..errors import RolloutError
from ..spec.tree import Json
from .client import Api, Reader

#: No sidecar reads this key. It names the generation's last passed trial, and any value says that it has had requests.
JUDGED_KEY = "judged"
#: Under this one, a generation keeps why it lost its share, from the end of its hold until it passes a trial.
LOST_SHARE_KEY = "lost-share"
#: Under this one, the watchdog tells `status` what it has done.
ABANDONED_KEY = "abandoned"
#: Under this one, `up` notes the workloads with which a cluster that may sleep has last passed.
PASSED_KEY = "passed"
#: In the order of the fields of Orders.
_ORDERS = (
    protocol.REQUEST_KEY,
    scaler_protocol.SCALER_REQUEST_KEY,
    protocol.STEP_KEY,
    protocol.CANARY_KEY,
    JUDGED_KEY,
    ABANDONED_KEY,
    protocol.HOLD_KEY,
    protocol.HOLD_FAILURE_KEY,
    SLEEP_KEY,
    PASSED_KEY,
    LOST_SHARE_KEY,
)


@dataclass(frozen=True)
class Orders:
    """What `up` has last told a cluster."""

    request: Request | None = None
    scaler_request: ScalerRequest | None = None
    step: Step | None = None
    canary: TrafficSplit | None = None
    judged: str | None = None
    abandoned: str | None = None
    hold: Hold | None = None
    #: The agent's own note. It outlasts the head, which a report does not.
    hold_failure: HoldFailure | None = None
    sleep: Sleep | None = None
    passed: str | None = None
    lost_share: HoldFailure | None = None
    #: False if the ConfigMap is missing, so that nothing can be told.
    deliverable: bool = True


@dataclass(frozen=True)
class Status:
    orders: Orders = Orders()
    report: Report | None = None
    scaler: ScalerReport | None = None


def read_status(api: Reader, cluster: str) -> Status:
    if not (config_map := api.get("ConfigMap", f"{cluster}-status")):
        return Status(Orders(deliverable=False))
    data = config_map.get("data", {})
    report = _entry(data, protocol.REPORT_KEY)
    if report and report["format"] > protocol.FORMAT:
        raise RolloutError(f"{cluster} was deployed by a newer pulumi-raycluster.", "upgrade the package.")
    return Status(
        Orders(*(_entry(data, key) for key in _ORDERS)), report, _entry(data, scaler_protocol.SCALER_REPORT_KEY)
    )


def read_report(api: Reader, cluster: str) -> Report | None:
    return read_status(api, cluster).report


def send(api: Api, cluster: str, messages: dict[str, Any]) -> None:
    """Writes each message under its key, all at once. None removes one."""
    data = {key: None if message is None else json.dumps(message) for key, message in messages.items()}
    api.patch("ConfigMap", f"{cluster}-status", {"data": data})


def send_ping(api: Api, cluster: str) -> str:
    """Sends a ping. A report that echoes it is newer than this call, whatever the clocks say."""
    ping = uuid.uuid4().hex
    send(api, cluster, {protocol.PING_KEY: ping})
    return ping


def _entry(data: Json, key: str) -> Any:
    try:
        return json.loads(data[key]) if key in data else None
    except ValueError:
        return None
