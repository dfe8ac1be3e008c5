"""Sizes the workers' PodDisruptionBudget, so that evictions take one worker that holds part of a model at a time."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

from ..protocol import RayNode
from .applications import replica_nodes, worker_nodes
from .dashboard import Dashboard, Unavailable

#: After this long below full size the budget allows every eviction, so that it never blocks a node drain for good.
_BLOCKING_SECONDS = 600
#: Serve learns that a replica has lost a shard only from its health checks: three, ten seconds apart.
_NOTICE_SECONDS = 45
_LISTING_SECONDS = 5


class Workers:
    """Finds the workers that the applications need. A budget counts only Ready pods, so each must have a proxy."""

    def __init__(self, dashboard: Dashboard) -> None:
        self._dashboard = dashboard
        #: The workers that hold a bundle, or an actor that is no replica. Serve gives them no proxy for that.
        self.with_shards: set[str] = set()
        self._listed_at = -math.inf

    def find_needed(
        self, details: dict[str, Any], nodes: list[RayNode], now: float, *, can_add_proxies: bool = True
    ) -> set[str]:
        if not details:
            return set()
        workers = worker_nodes(details, nodes)
        if details.get("proxy_location") == "HeadOnly":
            return workers  # All are Ready, as none has a proxy to wait for.
        with_replicas = replica_nodes(details)
        worth_listing = self.with_shards or (with_replicas and workers - with_replicas)
        if worth_listing and now - self._listed_at >= _LISTING_SECONDS:
            with suppress(Unavailable):
                self.with_shards, self._listed_at = self._dashboard.occupied_nodes() & workers, now
        return workers & (with_replicas | self.with_shards if can_add_proxies else with_replicas)


class DisruptionBudget:
    def __init__(self) -> None:
        self._workers: set[str] = set()
        self._min_available = 0
        self._full_size_at = self._lost_at = -math.inf

    def min_available(self, workers: set[str], full_size: bool, now: float) -> int:
        """While replicas are missing or moving, no worker may go: one is Ready long before its model has loaded."""
        if self._workers - workers:
            self._lost_at = now
        self._workers = workers
        if full_size and now - self._lost_at >= _NOTICE_SECONDS:
            self._min_available, self._full_size_at = max(0, len(workers) - 1), now
            return self._min_available
        return max(self._min_available, len(workers)) if now - self._full_size_at < _BLOCKING_SECONDS else 0
