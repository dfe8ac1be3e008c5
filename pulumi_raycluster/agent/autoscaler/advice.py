"""What Ray's autoscaler cannot know: that a group is sold out, and that a replica's hosts belong together."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable
from typing import Any

from ..pods import Pod
from ..scaler_protocol import DEFAULT_FALLBACK_SECONDS, FALLBACK_OPTION, Scaling
from ..slices import slices

#: For this long, a group that was sold out is chosen only if no other can do the work.
_SOLD_OUT_SECONDS = 600


class Advice:
    def __init__(self, on_sold_out: Callable[[Pod], None], now: Callable[[], float] = time.monotonic) -> None:
        self._on_sold_out, self._now = on_sold_out, now
        self._pods: list[Pod] = []
        self._unschedulable_since: dict[str, float] = {}
        self._sold_out_at: dict[str, float] = {}
        self._busy: set[str] = set()
        #: The pods that Ray is to give up at once.
        self.hopeless: set[str] = set()

    def follow(self, scaling: Scaling, pods: list[Pod]) -> None:
        now, self._pods = self._now(), [pod for pod in pods if pod.alive]
        stuck = [pod for pod in self._pods if pod.condition("PodScheduled").get("reason") == "Unschedulable"]
        self._unschedulable_since = {pod.uid: self._unschedulable_since.get(pod.uid, now) for pod in stuck}
        patience = scaling["options"].get(FALLBACK_OPTION, DEFAULT_FALLBACK_SECONDS)
        # A group's minimum has nowhere to fall back to.
        spare, has_room = {}, set()
        for spec in (group["spec"] for group in scaling["groups"]):
            count = sum(pod.group == spec["groupName"] for pod in self._pods)
            spare[spec["groupName"]] = count - spec["minReplicas"] * spec["numOfHosts"]
            has_room |= {spec["groupName"]} if count < spec["maxReplicas"] * spec["numOfHosts"] else set()
        working = {pod.name for members in slices(self._pods).values() if self._works(members) for pod in members}
        earlier, self.hopeless = self.hopeless, set()
        for pod in stuck:
            is_overdue = now - self._unschedulable_since[pod.uid] >= patience and pod.name not in working
            if is_overdue and spare.get(pod.group, 0) > 0 and has_room - {pod.group}:
                spare[pod.group] -= 1
                self.hopeless.add(pod.name)
                if pod.name not in earlier:
                    logging.info("%s fits on no node, so other groups are tried first", pod.name)
                    self._sold_out_at[pod.group] = now
                    self._on_sold_out(pod)

    def preference(self, group: str) -> float:
        """The higher the better. Among groups that are all sold out, the one that was tried longest ago comes first."""
        age = self._now() - self._sold_out_at[group] if group in self._sold_out_at else _SOLD_OUT_SECONDS
        return -self._sold_out_at[group] if age < _SOLD_OUT_SECONDS else float("inf")

    def join_idle_times(self, nodes: Iterable[Any]) -> None:
        """Gives each host of a replica the idle time of the busiest, so that Ray removes them all or none."""
        by_pod = {node.instance_id: node for node in nodes}
        self._busy = {name for name, node in by_pod.items() if not node.idle_duration_ms}
        for members in slices(self._pods).values():
            idle = min(by_pod[pod.name].idle_duration_ms if pod.name in by_pod else 0 for pod in members)
            for pod in (pod for pod in members if pod.name in by_pod):
                by_pod[pod.name].idle_duration_ms = idle

    def _works(self, members: list[Pod]) -> bool:
        return any(pod.name in self._busy for pod in members)
