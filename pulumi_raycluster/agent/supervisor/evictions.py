"""Moves the replicas off a worker whose pod is being stopped, while the pod's preStop hook waits.

A replica that others can stand in for takes no further request, and ends those that it has. The last one of a
deployment serves until its replacement runs.
"""

from __future__ import annotations

from typing import Any

from ..protocol import RayNode
from .applications import placed_deployments
from .dashboard import Dashboard

#: As long as a worker's grace period is by default. Serve's own default of 20 would cut long answers.
_STOP_SECONDS = 600


class Evictions:
    def __init__(self, dashboard: Dashboard) -> None:
        self._dashboard = dashboard
        self.nodes_to_drain: list[str] = []
        self.moves: dict[str, bool] = {}
        self._first_seen: dict[str, float] = {}

    @property
    def stop_seconds(self) -> float:
        return _STOP_SECONDS if self.nodes_to_drain else 0

    def follow(self, leaving: dict[str, float], details: dict[str, Any], nodes: list[RayNode], now: float) -> set[str]:
        """Takes the time at which each pod's hook last asked. Returns the pods that no replica needs any more."""
        self._first_seen = {node["id"]: self._first_seen.get(node["id"], now) for node in nodes}
        asking = {node["id"]: str(node["pod"]) for node in nodes if node["pod"] in leaving}
        # A failed liveness probe runs the hook too. The pod then joins as a new node, and a drain cannot be undone.
        pods = {node: pod for node, pod in asking.items() if self._first_seen[node] <= leaving[pod]}
        undecided = asking.keys() - pods.keys()
        shards = self._dashboard.bundle_nodes() if pods else {}
        needed: set[str] = set()
        self.moves = {}
        for _, _, deployment in placed_deployments(details):
            moving, others_serve = [], False
            for replica in deployment["replicas"]:
                # The members of a gang share one placement group, and so all count as using each of its nodes.
                used = pods.keys() & {replica.get("node_id"), *shards.get(replica.get("actor_id"), ())}
                needed |= used
                moving += [replica["replica_id"]] if used and replica["state"] != "STOPPING" else []
                others_serve = others_serve or (not used and replica["state"] == "RUNNING")
            self.moves.update(dict.fromkeys(moving, not others_serve))
        self.nodes_to_drain = sorted(needed)
        return leaving.keys() - {asking[node] for node in needed | undecided}
