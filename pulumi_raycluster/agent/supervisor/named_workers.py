"""Looks after the workers that StatefulSets keep: those of a Kueue gang, and the hosts of a multi-host replica."""

from __future__ import annotations

import logging
import math

from ..kubernetes import Kubernetes
from ..pods import LostPods, Pod
from ..protocol import GANG_LABEL, RayNode
from ..slices import Slices

_LISTING_SECONDS = 10


class NamedWorkers:
    def __init__(self, kubernetes: Kubernetes, cluster: str) -> None:
        self._kubernetes, self._selector = kubernetes, f"ray.io/cluster={cluster},ray.io/node-type=worker"
        self._lost, self._slices = LostPods(), Slices()
        self._nodes: list[RayNode] = []
        self._listed_at = -math.inf
        #: The ids of the gang's nodes. Kueue evicts a gang that is not all Ready, so each needs a proxy.
        self.in_gang: set[str] = set()

    def step(self, nodes: list[RayNode], now: float) -> None:
        if nodes == self._nodes and now - self._listed_at < _LISTING_SECONDS:
            return
        self._nodes, self._listed_at = nodes, now
        pods = [Pod(item) for item in self._kubernetes.find("pods", self._selector)["items"]]
        members = [pod for pod in pods if pod.label(GANG_LABEL) and not pod.deleted]
        self.in_gang = {node["id"] for node in nodes if any(pod.runs(node) for pod in members)}
        for pod in self._slices.survivors(pods):
            logging.info("replacing %s, as another pod of its replica was lost", pod.name)
            self._kubernetes.delete("pods", pod.name, grace_seconds=None)
        # A StatefulSet replaces no pod while the old one exists.
        for pod in self._lost.find(pods, now):
            logging.info("removing %s, whose node is lost", pod.name)
            self._kubernetes.delete("pods", pod.name, grace_seconds=0)
