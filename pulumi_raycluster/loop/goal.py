"""What a run wants the state to be. To abort is to have another goal, and to resume or revert is to have one anew."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto

from ..plan.ladder import Ladder
from ..plan.steps import Limits


class Engine(IntEnum):
    """How far Pulumi's engine has got. The loop does what that allows, and then leaves the turn to the engine."""

    #: It has changed nothing yet.
    WAITING = auto()
    #: It is about to create or change a workload.
    AT_WORKLOADS = auto()
    #: It has applied the generation's objects.
    APPLIED = auto()
    #: It has pointed the Services at the generation, or will do nothing more.
    DONE = auto()


@dataclass(frozen=True)
class Keeping:
    """A generation that keeps its pods for a while, though it has no traffic."""

    generation: str
    seconds: float
    #: Whether it has served, and may serve again. Otherwise it has failed.
    standby: bool


@dataclass(frozen=True)
class Holding:
    """The canary's settings, under the names that a Hold has for them."""

    share: float
    seconds: float
    max_error_rate: float
    max_latency_ratio: float


@dataclass(frozen=True)
class Timeouts:
    """The program's, for every generation."""

    ready_seconds: float
    #: The shortest and the longest time that pods stay once clients are no longer led to them.
    least_drain_seconds: float = 0
    most_drain_seconds: float = 0


@dataclass(frozen=True)
class Goal:
    #: The generation that is to serve alone. There is none after a first deploy has failed.
    target: str | None
    engine: Engine
    #: The id under which its sidecars are told what to run. There is none if they are to go on as they were.
    request: str | None = None
    #: The pods of each workload, by its name, and the least workers that the autoscaler must keep, by group. With no
    #: sizes, the target is to be as it was before the run.
    sizes: Mapping[str, int] | None = None
    minimums: Mapping[str, int] = field(default_factory=dict)
    suspended: bool = False
    #: A request of this run that has failed.
    failed_request: str | None = None

    #: The strategy: whether the old pods go before the new ones start, and else the surge and the unavailable
    #: workers of each group, with the target's ladder. With no limits, the surge is the whole target.
    stops_old_first: bool = False
    limits: Limits | None = None
    ladder: Ladder = field(default_factory=Ladder)
    #: The share of the requests that the target must first pass on, if it has a canary.
    canary_share: float | None = None
    #: How long the Services must lead to both generations, so that a load balancer uses the target before the switch.
    overlap_seconds: float = 0

    keeping: Keeping | None = None
    #: Whether a standby from an earlier run may stay.
    standby_stays: bool = False
    #: Set if the target is to be held, and not to serve.
    holding: Holding | None = None
    held_since: str = ""
    #: Whether a generation that an earlier run holds may stay, though it is not the target.
    hold_stays: bool = False
