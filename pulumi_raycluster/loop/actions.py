"""What the loop can do next. Each can be done again, and leaves a mark that `observe` reads back.

The loop gives up on an action that it has to repeat too often. So a wait has a field that tells its steps apart.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..plan.ladder import Ladder, Sizes
from ..plan.steps import Limits


@dataclass(frozen=True)
class Action:
    generation: str


@dataclass(frozen=True)
class Point(Action):
    """Gives a Service the generation's selector."""

    service: str


@dataclass(frozen=True)
class BeginOverlap(Action):
    """Has the Serve Services lead to it as well as to the serving generation, and waits for the load balancers."""

    seconds: float


@dataclass(frozen=True)
class EndOverlap(Action):
    """Has the Serve Services lead to it alone."""


@dataclass(frozen=True)
class Ask(Action):
    """Tells its sidecars which config to run, and which minimums to keep."""


@dataclass(frozen=True)
class Withdraw(Action):
    """Tells its agent to go back to the last good config, and gives that a while."""


@dataclass(frozen=True)
class DropMinimums(Action):
    """Lets its autoscaler remove the workers that were kept for the run."""


@dataclass(frozen=True)
class Scale(Action):
    """Brings its workloads to these sizes, or else to those that they were parked at."""

    sizes: Mapping[str, int] | None


@dataclass(frozen=True)
class SettleWorkers(Action):
    """Ends an edit that takes workers from it: they stay away if its replicas still fit, or are `put_back`."""

    put_back: bool


@dataclass(frozen=True)
class AwaitReady(Action):
    """Waits until it is all that it was told to be, or finds why it never will be."""

    workers: Sizes


@dataclass(frozen=True)
class Judge(Action):
    """Tries it as a canary on a share of the requests, and records the pass under the name `trial`."""

    share: float
    trial: str


@dataclass(frozen=True)
class SetHold(Action):
    """Has its agent keep the generation `of` on a share. That `has_passed` if this run has tried it."""

    of: str
    has_passed: bool


@dataclass(frozen=True)
class EndHold(Action):
    """Takes the held generation's share back."""


@dataclass(frozen=True)
class Stop(Action):
    """Parks it while it has the traffic. Each pod gets its grace period."""

    #: Whether it is to be woken at its present size.
    remember: bool


@dataclass(frozen=True)
class Retire(Action):
    """Waits for its last request, and parks it."""


@dataclass(frozen=True)
class Keep(Action):
    """Waits for its last request, and has Kubernetes remove it after a while."""

    seconds: float
    standby: bool


@dataclass(frozen=True)
class CancelExpiry(Action):
    """Keeps Kubernetes from removing it. It counts as a standby until it is `in_use`."""

    in_use: bool


@dataclass(frozen=True)
class BeginSteps(Action):
    """Holds it at a fraction of its replicas, with no share of its own to hand on."""

    capacity: float


@dataclass(frozen=True)
class OpenShare(Action):
    """Holds it at its size, and gives its proxies a way to the generation `to`."""

    to: str
    limits: Limits


@dataclass(frozen=True)
class SetShare(Action):
    """Has its proxies hand on that share of their requests."""

    share: float


@dataclass(frozen=True)
class Confirm(Action):
    """Waits until Serve, every proxy and any autoscaler have taken up its step."""

    share: float


@dataclass(frozen=True)
class Grow(Action):
    """Gives it these workers, and their fraction of the replicas."""

    workers: Sizes
    ladder: Ladder


@dataclass(frozen=True)
class Shrink(Action):
    """Stops the replicas and then the workers above these sizes, and waits until the pods are gone."""

    workers: Sizes
    #: Whether it loses all its traffic if that fails, as one that is being taken back must not hold up the other.
    or_loses_share: bool = False


@dataclass(frozen=True)
class EndSteps(Action):
    """Lets it run all its replicas, and hand on nothing. It may first `regrow` to its whole size."""

    regrow: bool = False


@dataclass(frozen=True)
class CloseShare(Action):
    """Deletes the Service through which it got a share."""
