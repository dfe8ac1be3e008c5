"""What Ray's autoscaler cannot know: that a group is sold out, and that a replica's hosts belong together."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Iterable
from typing import Any

from ..pods import Pod
from ..slices import slices

#: For this long, a group that was sold out is chosen only if no other can do the work.
_SOLD_OUT_SECONDS = 600


class Advice:
    def __init__(self, on_sold_out: Callable[[Pod], None], now: Callable[[], float] = time.monotonic) -> None:
        self._on_sold_out, self._now = on_sold_out, now
        self._pods: list[Pod] = []
        #: The pods that each group must keep.
        self._least: dict[str, int] = {}
        self._unschedulable_since: dict[str, float] = {}
        self._sold_out_at: dict[str, float] = {}
        #: The pods that do some work, and those that Ray is to give up at once.
        self.busy: set[str] = set()
        self.hopeless: set[str] = set()
        #: For each piece of work that waits, those of the given groups that could do it.
        self.takers: Callable[[list[dict[str, Any]]], list[set[str]]] = lambda _: []

    def follow(self, groups: list[dict[str, Any]], pods: list[Pod], patience: float) -> None:
        """It takes the groups as Ray sees them, with their temporary minimums."""
        now, self._pods = self._now(), [pod for pod in pods if pod.alive]
        stuck = [pod for pod in self._pods if pod.condition("PodScheduled").get("reason") == "Unschedulable"]
        self._unschedulable_since = {pod.uid: self._unschedulable_since.get(pod.uid, now) for pod in stuck}
        self._least = {spec["groupName"]: spec["minReplicas"] * spec["numOfHosts"] for spec in groups}
        # A group's minimum has nowhere to fall back to.
        spare, has_room = {}, set()
        for spec in groups:
            name = spec["groupName"]
            count = sum(pod.group == name for pod in self._pods)
            spare[name] = count - self._least[name]
            if max(count, self._least[name]) < spec["maxReplicas"] * spec["numOfHosts"]:
                has_room.add(name)
        replicas = {pod.name: {it.name for it in members} for members in slices(self._pods).values() for pod in members}
        earlier, self.hopeless = self.hopeless, set()
        for pod in stuck:
            going = replicas.get(pod.name, {pod.name})
            if now - self._unschedulable_since[pod.uid] < patience or going & (self.busy | self.hopeless):
                continue
            if spare.get(pod.group, 0) >= len(going) and self._can_do_without(pod.group, groups, has_room):
                spare[pod.group] -= len(going)
                self.hopeless |= going
                if pod.name not in earlier:
                    logging.info("%s fits on no node, so other groups are tried first", pod.name)
                    self._sold_out_at[pod.group] = now
                    self._on_sold_out(pod)

    def _can_do_without(self, group: str, groups: list[dict[str, Any]], has_room: set[str]) -> bool:
        """Ray does not say which work a pod is for, so others must be able to take all that it could be for."""
        work = [takers - {group} for takers in self.takers(groups) if group in takers]
        return bool(work) and all(others & has_room for others in work)

    def preference(self, group: str) -> float:
        """The higher the better. Among groups that are all sold out, the one that was tried longest ago comes first."""
        age = self._now() - self._sold_out_at[group] if group in self._sold_out_at else _SOLD_OUT_SECONDS
        return -self._sold_out_at[group] if age < _SOLD_OUT_SECONDS else math.inf

    def join_idle_times(self, nodes: Iterable[Any]) -> None:
        """Gives each host of a replica the idle time of the busiest, so that Ray removes them all or none.

        Ray would keep any pods for a group's minimum, so the replicas that are to make it up count as busy.
        """
        by_pod = {node.instance_id: node for node in nodes}
        self.busy = {name for name, node in by_pod.items() if not node.idle_duration_ms}
        replicas, lacking = [], dict(self._least)
        for members in slices(self._pods).values():
            if joined := [by_pod[pod.name] for pod in members if pod.name in by_pod]:
                replicas.append((min(node.idle_duration_ms for node in joined), joined, members))
        for idle, joined, members in sorted(replicas, key=lambda it: (it[0] > 0, -len(it[1]), it[0])):
            left = lacking.get(members[0].group, 0)
            lacking[members[0].group] = left - len(members)
            for node in joined:
                node.idle_duration_ms = 0 if left > 0 else idle
