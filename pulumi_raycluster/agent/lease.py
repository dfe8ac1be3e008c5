"""The two halves of every lease here: a head's, and a job's, which its runner, its guard and `pulumi up` share.

A lease is a value in a ConfigMap, which its holder keeps changing. Another may take it once it has stayed the same for
long enough on that one's own clock, so no two clocks are compared.
"""

from __future__ import annotations

from typing import Any


class LeaseTimer:
    def __init__(self) -> None:
        self._seen: tuple[object, float] | None = None

    def unchanged_since(self, lease: object, now: float) -> float:
        """Notes the lease as it has just been read, and returns when it was first read with that value."""
        if not self._seen or self._seen[0] != lease:
            self._seen = lease, now
        return self._seen[1]


def compare_and_swap(config_map: dict[str, Any], key: str, text: str | None) -> dict[str, Any]:
    """Makes a patch that sets one key. The API server refuses it if anyone has written since `config_map` was read."""
    return {"metadata": {"resourceVersion": config_map["metadata"]["resourceVersion"]}, "data": {key: text}}
