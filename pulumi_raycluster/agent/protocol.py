"""What the agent, the renderer and `pulumi up` agree on. Running clusters speak this, so it may only grow."""

from __future__ import annotations

import json
import math
import os
import time
from dataclasses import dataclass
from typing import Any, TypedDict

from .tally import Tally

FORMAT = 1

SETTINGS_VARIABLE = "RAYCLUSTER_AGENT_SETTINGS"
AGENT_ADDRESS_VARIABLE = "RAYCLUSTER_AGENT_ADDRESS"
USER_CALLBACK_VARIABLE = "RAYCLUSTER_USER_PROXY_CALLBACK"
HUB_TOKEN_VARIABLES = ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")
#: Set once the pod's start script has put the hub's token in a file.
HUB_TOKEN_FILE_VARIABLE = "RAYCLUSTER_HUB_TOKEN_FILE"
AGENT_ROOT = "/opt/pulumi-raycluster/agent"
TOKEN_PATH = "/var/run/secrets/pulumi-raycluster"
CERTIFICATES_PATH = "/var/run/pulumi-raycluster-tls"
POD_NODE_LABEL = "pulumi-raycluster/pod"
GANG_LABEL = "kueue.x-k8s.io/pod-group-name"
HEARTBEAT_SECONDS = 20
#: A canary that is not renewed for this long has ended.
LEASE_SECONDS = 10

#: The key of a Config, in the config Secret and in the last-good Secret.
CONFIG_KEY = "config.json"
#: The key of the Checks, in the config Secret.
CHECKS_KEY = "checks.json"
#: The keys of the status ConfigMap. `pulumi up` writes all but the last three, which are the agent's.
REQUEST_KEY = "request"
PING_KEY = "ping"
CANARY_KEY = "canary"
STEP_KEY = "step"
HOLD_KEY = "hold"
#: Set while a generation is meant to run without the traffic, so that it does not count as stuck.
WAITS_KEY = "waits"
LOGS_REQUEST_KEY = "logs-request"
REPORT_KEY = "report"
HEAD_LEASE_KEY = "head-lease"
HOLD_FAILURE_KEY = "hold-failure"
#: The key of the CollectedLogs, in the last-good Secret.
COLLECTED_LOGS_KEY = "collected-logs.json"
#: The key of the last error inside a canary's streams, in that Secret too: it may hold the new generation's secrets.
STREAM_ERROR_KEY = "stream-error.json"


@dataclass(frozen=True)
class Settings:
    """The agent's ports, and the names of its objects."""

    namespace: str
    cluster: str
    dashboard_port: int
    agent_port: int
    status: str
    config: str
    last_good: str
    budget: str
    serve_service: str
    #: Above 0, the head runs only while it holds a lease of this length.
    lease_seconds: float = 0
    #: Without one, it exports no metrics.
    metrics_port: int = 0


class SecretReference(TypedDict):
    name: str
    #: None for all its keys.
    key: str | None


class _LaterConfig(TypedDict, total=False):
    #: Whether StatefulSets keep workers. The agent may then list and delete pods.
    named_workers: bool
    #: The user's own, whose values are blanked too.
    own_secrets: list[SecretReference]


class Config(_LaterConfig):
    digest: str
    serve: dict[str, Any]
    #: Values to blank out of messages.
    secrets: list[str]


class HttpCheck(TypedDict):
    method: str
    path: str
    headers: dict[str, str]
    body: str | None
    status: int
    body_contains: str | None
    max_latency_seconds: float | None


class Checks(TypedDict):
    digest: str
    #: The head's own proxy.
    url: str
    checks: list[HttpCheck]


class Verdict(TypedDict):
    request: str
    #: The digests of the config and of the checks.
    subject: list[str]
    #: How many checks have passed. Unless that is all or there is a problem, the next is running.
    passed: int
    problem: str | None
    reply: str


class _LaterSplit(TypedDict, total=False):
    #: For `status`: the generation that gets the share, and the time at which `up` last renewed it.
    generation: str
    sent_at: float
    #: Whether the requests that begin now are timed. A cold generation's first ones are not.
    timed: bool


class TrafficSplit(_LaterSplit):
    """Sent to the generation that serves, whose proxies then hand a share of their requests to another's."""

    id: str
    #: Changes with each renewal.
    beat: int
    share: float
    urls: list[str]


class Hold(TypedDict):
    """Sent to the generation that serves, whose agent keeps another on a share and judges it, with no `pulumi up`."""

    #: It stays until the held generation passes a trial again.
    id: str
    generation: str
    url: str
    since: str
    #: Whether the generation has passed a trial on real requests.
    tried: bool
    #: The canary's settings.
    share: float
    seconds: float
    max_error_rate: float
    max_latency_ratio: float


class HoldFailure(TypedDict):
    #: The id of the hold.
    hold: str
    at: str
    cause: str


class HoldReport(TypedDict):
    id: str
    #: What the proxies are told to hand on. It is 0 while the held generation is not whole, or has failed.
    share: float
    #: When the report's tally began.
    counted_since: str | None


class Reservation(TypedDict):
    """How much of a group's workers one replica of a deployment takes, judged by one resource."""

    application: str
    deployment: str
    #: The bounds of its replicas, and how many of them start and stop together.
    least: int
    most: int | None
    gang: int
    group: str
    resource: str
    #: A fraction, such as "2" or "1/4".
    pods: str


class _LaterForward(TypedDict, total=False):
    #: For `up`: the workers that the serving generation ran when the steps began, and what its replicas take of them.
    whole: dict[str, int]
    shape: list[Reservation]


class Forward(_LaterForward):
    """A lasting share of the requests, which the serving generation's proxies hand to another."""

    generation: str
    url: str
    share: float
    #: The surge and the unavailable workers of each group, for a run that must go back.
    limits: dict[str, list[int]]


class Step(TypedDict):
    """A generation's part in a stepwise rollout. It holds until the next, whether or not `pulumi up` lives."""

    id: str
    #: The fraction of each deployment's replicas to run, rounded up.
    capacity: float
    #: The whole size of each deployment, by application. An autoscaled one is held at its fraction of that.
    replicas: dict[str, dict[str, int]]
    #: How long a replica that is stopped may take to end its requests.
    stop_seconds: float
    #: The pods whose proxies must move their clients away, and those whose replicas must move.
    leaving: list[str]
    vacating: list[str]
    #: Whether the new generation has lost its share for good, and must end its requests.
    drains: bool
    #: Only on the generation that the Services lead to.
    forward: Forward | None


class _LaterStepReport(TypedDict, total=False):
    #: The requests that this generation's replicas are forwarding for a canary, under HAProxy.
    relayed: int


class StepReport(_LaterStepReport):
    #: The step that Serve and every proxy have taken up.
    id: str | None
    #: The pods that hold a replica, a bundle or an actor. None while a surplus replica is still stopping.
    occupied: list[str] | None
    #: Of the proxies that are leaving.
    drain: DrainStatus
    #: The open requests that this generation's own replicas must answer.
    own_requests: int
    #: A resource of which the replicas ask for more than the nodes have.
    lacks: str | None
    #: A deployment whose new replicas keep failing to start.
    failing: str | None
    #: Whether this Ray moves the replicas off a node that is drained.
    can_vacate: bool


class _LaterRequest(TypedDict, total=False):
    #: For `up` and `status`: how many checks there are, and the revision of the program that asks.
    check_count: int
    revision: int
    #: How long the program lets a replica take to start.
    start_seconds: float
    #: How long a load balancer takes to drop a pod, and to use a new one.
    balancer_seconds: float


class Request(_LaterRequest):
    #: A new id makes the agent try a config again that has failed.
    id: str
    #: The digest of the config to run. None goes back to the last good one.
    config: str | None
    #: The digest of the checks that it must pass to count as good.
    checks: str | None
    #: Least replica counts by application and deployment, held until the generation takes traffic.
    floors: dict[str, dict[str, int]]


class _LaterFailure(TypedDict, total=False):
    #: Whether the replicas run, and have failed a request.
    in_request: bool


class Failure(_LaterFailure):
    config: str
    request: str | None
    message: str


class _LaterDeployment(TypedDict, total=False):
    #: What each replica's own actor reserves.
    resources: dict[str, float]
    #: The replicas that wait for a node.
    unplaced: int


class Deployment(_LaterDeployment):
    status: str
    message: str
    target: int
    running: int
    #: How many must run: the target, or under autoscaling no more than the minimum.
    least: int
    #: The running replicas by their node's address.
    nodes: dict[str, int]
    autoscaled: bool


class Application(TypedDict):
    status: str
    message: str
    route_prefix: str | None
    deployments: dict[str, Deployment]


class RayNode(TypedDict):
    id: str
    pod: str | None
    ip: str


class DrainStatus(TypedDict):
    open_requests: int
    #: Every proxy is closing its connections, and has had no request for a moment.
    idle: bool


class LogEnd(TypedDict):
    pod: str
    #: A file in Ray's log folder, or a container.
    source: str
    text: str


class CollectedLogs(TypedDict):
    request: str
    logs: list[LogEnd]


class _LaterReport(TypedDict, total=False):
    #: Serve's own, which its fast modes may have changed.
    proxy_location: str | None
    #: What `pulumi up` should tell the user, though it passes the generation.
    warnings: list[str]
    #: Whether this agent answers a request for logs.
    collects_logs: bool
    #: Whether this agent gives each worker of a Kueue gang a proxy.
    readies_gang: bool
    #: Why this generation cannot take part in a stepwise rollout. An agent that leaves it out cannot either.
    step_obstacle: str | None
    step: StepReport | None
    #: The deployments that scale to zero and have yet to start once, each after its application. They take turns.
    untried: list[list[str]]
    #: The language model that has yet to answer its first request.
    asking: str | None
    #: The features of `ray_names.py` that this Ray cannot provide, each with the reason.
    unavailable: dict[str, str]
    #: An agent that leaves it out cannot hand a held generation a share.
    hold: HoldReport | None


class Report(_LaterReport):
    format: int
    heartbeat: str
    head_uid: str
    #: The request and the ping that the agent had seen before it looked at Ray.
    request: str | None
    ping: str | None
    #: Why the agent cannot see Ray or do its work.
    problem: str | None
    nodes: list[RayNode]
    #: The digest of the config that Serve has accepted.
    config: str | None
    #: Serve calls every application of that config running, its floors are met, and no other is left.
    running: bool
    failure: Failure | None
    applications: dict[str, Application]
    #: Each proxy's status, by its pod's address.
    proxies: dict[str, str]
    #: Present while the Serve Service selects another generation.
    drain: DrainStatus | None
    verdict: Verdict | None
    #: What the proxies saw during the last canary.
    tally: Tally | None


def part_of(count: int, fraction: float) -> int:
    """Rounded up, but not for the error in a float such as a third."""
    return math.ceil(count * fraction - 1e-9)


def within_size(logs: list[LogEnd], size: int) -> list[LogEnd]:
    """The first of them that fit, as JSON."""
    kept = []
    for log in logs:
        if (length := len(json.dumps(log))) <= size:
            kept.append(log)
            size -= length
    return kept


def ray_token() -> str:
    return os.environ.get("RAY_AUTH_TOKEN", "").strip() if os.environ.get("RAY_AUTH_MODE") == "token" else ""


def host_and_port(ip: str, port: int | str) -> str:
    return f"[{ip}]:{port}" if ":" in ip else f"{ip}:{port}"


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
