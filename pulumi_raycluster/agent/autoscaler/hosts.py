"""A multi-host group as Ray's autoscaler gets to see it: single pods, which come and go a whole replica at a time.

Told of the hosts, Ray would round down, so that work for one pod never gets a replica.
"""

from __future__ import annotations

import logging
import math
from typing import Any

from ..kubernetes import Kubernetes
from ..pods import Pod
from ..scaler_protocol import ScaledGroup


class HostGroup:
    def __init__(self, kubernetes: Kubernetes, cluster: str, group: ScaledGroup) -> None:
        self._kubernetes, self._spec = kubernetes, group["spec"]
        listed = kubernetes.find("statefulsets", f"ray.io/cluster={cluster}")["items"]
        self._sizes = {each["metadata"]["name"]: each["spec"]["replicas"] for each in listed}
        # Pulumi may be about to create some.
        self._replicas = [hosts for hosts in group["hosts"] if all(name in self._sizes for name in hosts)]

    def reconcile(self, least_pods: int, pods: list[Pod]) -> dict[str, Any]:
        """Raises it to its minimum, and returns its entry in the RayCluster."""
        hosts, most = self._spec["numOfHosts"], min(self._spec["maxReplicas"], len(self._replicas))
        least = min(max(self._spec["minReplicas"], math.ceil(least_pods / hosts)), most)
        for replica in self._running():
            self._scale(replica, 1)  # The last autoscaler may have ended between two of its hosts.
        self.grow(least * hosts, pods)
        counts = {"replicas": len(self._running()), "minReplicas": least, "maxReplicas": most}
        return {**self._spec, **{key: count * hosts for key, count in counts.items()}, "numOfHosts": 1}

    def grow(self, wanted_pods: int, pods: list[Pod]) -> None:
        """A replica whose last pods are still there comes last, as it could not start yet."""
        running, taken = self._running(), {pod.name for pod in pods}
        free = [replica for replica in self._replicas if replica not in running]
        free.sort(key=lambda replica: any(f"{name}-0" in taken for name in replica))
        for replica in free[: max(0, math.ceil(wanted_pods / self._spec["numOfHosts"]) - len(running))]:
            self._scale(replica, 1)

    def remove(self, pods: list[str]) -> list[str]:
        """Removes each replica that has one of them, and returns all the pods that go."""
        going = [replica for replica in self._replicas if any(f"{name}-0" in pods for name in replica)]
        for replica in going:
            self._scale(replica, 0)
        return [f"{name}-0" for replica in going for name in replica]

    def _running(self) -> list[list[str]]:
        return [replica for replica in self._replicas if any(self._sizes[name] for name in replica)]

    def _scale(self, replica: list[str], size: int) -> None:
        for name in replica:
            if self._sizes[name] != size:
                logging.info("scaling %s to %d", name, size)
                self._kubernetes.scale("statefulsets", name, size)
                self._sizes[name] = size
