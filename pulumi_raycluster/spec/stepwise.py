"""The limits of a stepwise rollout, and what rules one out."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field

from .fields import Accepts, GroupName, Model
from .placeholders import UNKNOWN
from .problems import Path, Problem, nearest
from .tree import whole

if TYPE_CHECKING:
    from .kinds.service import RayServiceSpec


def _workers(value: Any) -> str:
    text = str(whole(value))
    if not re.fullmatch(r"\d{1,9}|(\d\d?|100)%", text, re.ASCII):
        raise ValueError("must be a number of workers such as 1, or a percentage such as '25%'")
    return text


_Workers = Annotated[str, BeforeValidator(_workers), Accepts(str, int)]


class GroupLimits(Model):
    """The limits of one worker group in a stepwise rollout. They override the limits for all groups."""

    max_surge: _Workers | None = None
    """The group's own `max_surge`."""
    max_unavailable: _Workers | None = None
    """The group's own `max_unavailable`."""


class Stepwise(Model):
    """How far a stepwise rollout may go above and below the size of each worker group."""

    max_surge: _Workers | None = None
    """How many workers above its size each group may have, counting old and new workers together. Give a number, or a
    percentage, which is rounded up. The default is the fewest that let whole replicas move, which is 1 for a model that
    fits one worker. For a multi-host group, both limits count its `replicas`."""
    max_unavailable: _Workers = "0"
    """How many workers below its size each group may fall. Give a number, or a percentage, which is rounded down."""
    groups: dict[GroupName, GroupLimits] = Field(default_factory=dict)
    """Other limits for some groups, by name."""
    fall_back: bool = False
    """What happens to a rollout that cannot be made in steps. True makes it blue/green, which needs room for all the
    old and new pods at once. False refuses it."""

    def limits(self, group: str, size: int) -> tuple[int | None, int]:
        """The surge, if one is set, and the unavailable workers of a group of that size."""
        own = self.groups.get(group, GroupLimits())
        surge, unavailable = own.max_surge or self.max_surge, own.max_unavailable or self.max_unavailable
        return math.ceil(_count(surge, size)) if surge else None, math.floor(_count(unavailable, size))


def _count(text: str, size: int) -> float:
    return size * int(text[:-1]) / 100 if text.endswith("%") else int(text)


def step_obstacles(spec: "RayServiceSpec") -> Iterator[tuple[Path, str]]:
    """The settings that keep a generation from taking part in a stepwise rollout, each with the reason."""
    cluster = spec.cluster
    if spec.serve_config.grpc_port:
        yield ("serve", "grpc_options"), "gRPC calls cannot be forwarded"
    for field in ("queue", "scheduler"):
        if getattr(cluster, field):
            yield ("cluster", field), "a gang starts whole, and keeps its whole quota when it shrinks"
    for name, group in cluster.workers.items():
        if cluster.scales_hosts(group):
            yield ("cluster", "workers", name, "hosts"), "an autoscaled multi-host group cannot move in steps"


def check_stepwise(spec: "RayServiceSpec") -> Iterator[Problem]:
    options, workers = spec.stepwise, spec.cluster.workers
    for name in sorted(options.groups.keys() - workers.keys() - {UNKNOWN}):
        hint = f"did you mean {meant!r}?" if (meant := nearest(name, workers)) else "remove it"
        yield Problem(("stepwise", "groups", name), f"is not a worker group; {hint}")
    for name in workers:
        if options.limits(name, 100) == (0, 0):
            path: Path = ("stepwise", "groups", name) if name in options.groups else ("stepwise",)
            message = "`max_surge` and `max_unavailable` are both 0, so no worker could move; raise one"
            yield Problem(path, message, reads=(("stepwise", "max_surge"), ("stepwise", "max_unavailable")))
    for path, reason in () if options.fall_back else step_obstacles(spec):
        yield Problem(path, f"rules out the strategy 'stepwise', as {reason}; set `strategy` to 'blue_green'")
