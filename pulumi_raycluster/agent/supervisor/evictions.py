"""Moves the replicas off a worker whose pod is being stopped, while the pod's preStop hook waits.

A replica that others can stand in for takes no further request, and ends those that it has. The last one of a
deployment serves until its replacement runs.
"""

from __future__ import annotations

from typing import Any

from ..protocol import RayNode
from .applications import gang_size, placed_deployments
from .dashboard import Dashboard

#: The pod's own grace period ends a replica sooner.
_STOP_SECONDS = 24 * 3600
_SERVING = ("RUNNING", "PENDING_MIGRATION")


class Evictions:
    def __init__(self, dashboard: Dashboard) -> None:
        self._dashboard = dashboard
        self.nodes_to_drain: list[str] = []
        self.moves: dict[str, dict[str, dict[str, bool]]] = {}

    @property
    def stop_seconds(self) -> float:
        return _STOP_SECONDS if self.nodes_to_drain else 0

    def follow(self, leaving: set[str], details: dict[str, Any], nodes: list[RayNode]) -> set[str]:
        """Returns those of the pods that no replica needs any more."""
        pods = {node["id"]: str(node["pod"]) for node in nodes if node["pod"] in leaving}
        shards = self._dashboard.bundle_nodes() if pods else {}
        needed: set[str] = set()
        self.moves = {}
        for application, name, deployment in placed_deployments(details):
            moving = []
            for replica in deployment["replicas"]:
                used = pods.keys() & {replica.get("node_id"), *shards.get(replica.get("actor_id"), ())}
                needed |= used
                moving += [replica] if used and replica["state"] != "STOPPING" else []
            if on_nodes := {replica["node_id"] for replica in moving if replica.get("node_id")}:
                # Serve moves all that a deployment has on a node, and the whole gang of each.
                serving = [replica for replica in deployment["replicas"] if replica["state"] in _SERVING]
                lost = sum(replica["node_id"] in on_nodes for replica in serving) * gang_size(deployment)
                self.moves.setdefault(application, {})[name] = dict.fromkeys(sorted(on_nodes), lost >= len(serving))
        self.nodes_to_drain = sorted(needed)
        return leaving - {pods[node] for node in needed}
