"""Sizes the workers' disruption budget, so that evictions take one serving worker at a time."""

from __future__ import annotations

#: After this long without reaching full size, the budget gives way, so that it never blocks a node drain for good.
PATIENCE_SECONDS = 600


class Budget:
    def __init__(self) -> None:
        self._min_available = 0
        self._whole_at = 0.0

    def min_available(self, serving_workers: int, whole: bool, now: float) -> int:
        """While replicas are missing or moving, the earlier number stands and holds further evictions back."""
        if whole:
            self._min_available, self._whole_at = max(0, serving_workers - 1), now
        return self._min_available if now - self._whole_at < PATIENCE_SECONDS else 0
