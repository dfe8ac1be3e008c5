"""Runs a generation at part of its size during a stepwise rollout, and says how far it has got."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

from ..protocol import RayNode, Step, StepReport, part_of
from ..proxy_protocol import StepOverrides
from ..ray_names import STEPWISE
from .applications import (
    at_capacity,
    capacity,
    declared,
    deployments,
    gang_size,
    placed_deployments,
    replica_nodes,
    running_count,
)
from .dashboard import Dashboard
from .minimums import carry_over
from .proxy_tracker import ProxyTracker

Counts = dict[str, dict[str, int]]

_LISTING_SECONDS = 1
#: As many as Serve allows the first replica of a deployment.
_MOST_FAILED_STARTS = 3
_FIRST_THAT_VACATES = (2, 60)


def step_obstacle(proxies: ProxyTracker) -> str | None:
    """Says why this generation cannot take part in a stepwise rollout, if it cannot."""
    if reason := proxies.unavailable.get(STEPWISE):
        return f"it lacks what that needs of Ray ({reason})"
    if proxies.ports and proxies.ports["grpc"]:
        return "gRPC calls cannot be forwarded"
    return None


class FailedStarts:
    """Once a deployment has had one replica, Serve tries further ones for ever and reports no failure."""

    def __init__(self) -> None:
        self._step, self._failures = "", Counter[str]()
        #: The deployment of each replica that was last seen starting.
        self._starting: dict[str, str] = {}

    def follow(self, step: str, details: dict[str, Any]) -> str | None:
        """Returns a deployment that has failed too often in this step."""
        if step != self._step or not details:
            self._step, self._failures, self._starting = step, Counter(), {}
        replicas = [(name, replica) for _, name, found in deployments(details) for replica in found["replicas"]]
        alive = {replica.get("replica_id") for _, replica in replicas if replica["state"] != "STOPPING"}
        self._failures.update(name for replica, name in self._starting.items() if replica not in alive)
        self._starting = {replica["replica_id"]: name for name, replica in replicas if replica["state"] == "STARTING"}
        return next((name for name, count in self._failures.items() if count >= _MOST_FAILED_STARTS), None)


class Stepper:
    """Its methods are for a generation that has a step."""

    def __init__(self, dashboard: Dashboard, proxies: ProxyTracker) -> None:
        self._dashboard, self._proxies = dashboard, proxies
        self._whole_percent: float = 100
        self._listed: tuple[str, float] = "", -math.inf
        self._occupied: set[str] = set()
        self._lacks: str | None = None
        self._starts = FailedStarts()

    def config(self, step: Step, serve: dict[str, Any], details: dict[str, Any]) -> dict[str, Any]:
        """The config to submit. Its capacity changes only once the controller has the step's overrides."""
        self._whole_percent, applications = capacity(serve), declared(details).values()
        percent = capacity(details) if applications else 0
        # Another submission would cancel an import that is in progress.
        is_imported = applications and all(app["deployments"] for app in applications)
        if is_imported and self._proxies.controller_follows(self.overrides(step, details)):
            percent = self._percent(step)
        return serve if percent == self._whole_percent else {**serve, "target_capacity": percent}

    def sizes(self, step: Step, details: dict[str, Any]) -> Counts:
        """How many replicas of each deployment must run."""
        grown = carry_over(step["replicas"], {**details, "target_capacity": self._whole_percent}).counts
        sizes: Counts = {}
        for app, name, deployment in placed_deployments(details):
            settings = deployment["deployment_config"]
            least = (settings.get("autoscaling_config") or {}).get("min_replicas", settings.get("num_replicas"))
            whole = grown.get(app, {}).get(name) or at_capacity(least, self._whole_percent)
            gang = gang_size(deployment)
            sizes.setdefault(app, {})[name] = part_of(math.ceil(whole / gang), step["capacity"]) * gang
        return sizes

    def overrides(self, step: Step, details: dict[str, Any]) -> StepOverrides:
        sizes = self.sizes(step, details)
        maximums: Counts = {app: {} for app in sizes}
        for app, name, deployment in placed_deployments(details):
            # A deployment that has scaled to zero can still wake.
            maximums[app][name] = max(sizes[app][name], gang_size(deployment) if step["capacity"] else 0)
        return StepOverrides(id=step["id"], sizes=sizes, maximums=maximums)

    def is_at_size(self, step: Step, details: dict[str, Any]) -> bool:
        """Never at a capacity of 0, where no check could be answered."""
        sizes = self.sizes(step, details)
        full = all(running_count(found) >= sizes[app][name] for app, name, found in placed_deployments(details))
        return bool(step["capacity"]) and full and capacity(details) == self._percent(step)

    def report(
        self, step: Step, details: dict[str, Any], nodes: list[RayNode], listening: list[RayNode], now: float
    ) -> StepReport:
        overrides = self.overrides(step, details)
        taken_up = bool(details) and capacity(details) == self._percent(step)
        taken_up = (
            taken_up and self._proxies.controller_follows(overrides) and self._proxies.all_follow(step, listening)
        )
        if taken_up and (self._listed[0] != step["id"] or now - self._listed[1] >= _LISTING_SECONDS):
            self._occupied = self._dashboard.occupied_nodes()
            self._lacks = None if self.is_at_size(step, details) else self._lacking(details)
            self._listed = step["id"], now
        most, listed = overrides["maximums"], placed_deployments(details)
        shrunk = all(len(found["replicas"]) <= most[app][name] for app, name, found in listed)
        occupied = self._occupied | replica_nodes(details)
        return StepReport(
            id=step["id"] if taken_up else None,
            occupied=[str(node["pod"]) for node in nodes if node["id"] in occupied] if shrunk else None,
            drain=self._proxies.drain(listening, only=step["leaving"]),
            own_requests=self._proxies.own_requests(),
            relayed=self._proxies.relayed_requests(),
            lacks=self._lacks,
            failing=self._starts.follow(step["id"], details),
            can_vacate=taken_up and self._dashboard.ray_version >= _FIRST_THAT_VACATES,
        )

    def _percent(self, step: Step) -> float:
        return self._whole_percent * step["capacity"]

    def _lacking(self, details: dict[str, Any]) -> str | None:
        """A replica may be inside its own bundle, so the replicas and the bundles are each compared alone."""
        offered, bundled = self._dashboard.resources()
        asked = Counter[str]()
        for _, _, deployment in deployments(details):
            for resource, amount in (deployment.get("required_resources") or {}).items():
                asked[resource] += (amount or 0) * deployment["target_num_replicas"]
        for resource, amount in sorted((asked | bundled).items()):
            if amount > offered[resource] + 1e-6:
                return f"its replicas ask for {amount:g} {resource}, and its pods have {offered[resource]:g}"
        return None
