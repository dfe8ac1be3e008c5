"""A multi-host group as Ray's autoscaler gets to see it: single pods, which come and go a whole replica at a time.

Told of the hosts, Ray would round down, so that work for one pod never gets a replica. Shown the pods themselves, it
would count a replica's further hosts on top of the launches that it has queued, and older Ray never takes up a name
that it has seen before. So it is shown a claim, with a new id, on each host that it has asked for or that has joined.
"""

from __future__ import annotations

import logging
import math
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ..kubernetes import Kubernetes
from ..pods import Pod
from ..scaler_protocol import ScaledGroup


@dataclass
class _Claim:
    id: str
    #: Of its pod, once there is one. The claim ends with that.
    uid: str | None = None


def pod_name(instance_id: str) -> str:
    return instance_id.partition("/")[0]


class HostGroup:
    def __init__(self, kubernetes: Kubernetes, cluster: str) -> None:
        self._kubernetes, self._cluster = kubernetes, cluster
        self._spec: dict[str, Any] = {}
        #: Hosts go by the names of their pods.
        self._replicas: list[list[str]] = []
        self._sizes: dict[str, int] = {}
        self._claims: dict[str, _Claim] = {}
        #: For each node of Ray, the id of the claim under which it has joined.
        self._joined: dict[bytes, str] = {}

    def reconcile(self, group: ScaledGroup, least_pods: int, pods: list[Pod]) -> dict[str, Any]:
        """Raises it to its minimum, and returns its entry in the RayCluster."""
        self._spec = spec = group["spec"]
        listed = self._kubernetes.find("statefulsets", f"ray.io/cluster={self._cluster}")["items"]
        self._sizes = {f"{each['metadata']['name']}-0": each["spec"]["replicas"] for each in listed}
        replicas = [[f"{name}-0" for name in names] for names in group["hosts"]]
        # Pulumi may be about to create some.
        self._replicas = [replica for replica in replicas if all(host in self._sizes for host in replica)]
        hosts, most = spec["numOfHosts"], min(spec["maxReplicas"], len(self._replicas))
        least = min(max(spec["minReplicas"], math.ceil(least_pods / hosts)), most)
        for replica in self._running():
            self._scale(replica, 1)  # The last autoscaler may have ended between two of its hosts.
        self._follow_pods(pods)
        for replica in self._running():
            if not self._claims.keys() & replica:
                self._claim(replica[0])  # Otherwise Ray could never remove it.
        self.grow(least * hosts, pods)
        counts = {"replicas": len(self._claims), "minReplicas": least * hosts, "maxReplicas": most * hosts}
        return {**spec, **counts, "numOfHosts": 1}

    def grow(self, wanted_pods: int, pods: list[Pod]) -> None:
        """A replica whose last pods are still there comes last, as it could not start yet."""
        running, taken = self._running(), {pod.name for pod in pods}
        for replica in sorted(self._replicas, key=lambda it: (it not in running, bool(taken.intersection(it)))):
            for host in replica:
                if len(self._claims) < wanted_pods and host not in self._claims:
                    self._scale(replica, 1)
                    self._claim(host)

    def remove(self, ids: list[str], busy: Collection[str]) -> list[str]:
        """Removes each replica that has one of them, and returns all the pods that go."""
        named, going = {host for host, claim in self._claims.items() if claim.id in ids}, []
        joined = {host for host in named if self._claims[host].id in self._joined.values()}
        for replica in (replica for replica in self._replicas if named.intersection(replica)):
            # That Ray has no use for a host which is still starting must not cost the others their work.
            if joined.intersection(replica) or not any(host in busy for host in replica):
                self._scale(replica, 0)
                going += replica
        self._claims = {host: claim for host, claim in self._claims.items() if host not in {*named, *going}}
        return going

    def pods(self) -> list[dict[str, Any]]:
        """As much of a pod as Ray reads, for each claim."""
        labels = {"ray.io/node-type": "worker", "ray.io/group": self._spec.get("groupName")}
        return [{"metadata": {"name": claim.id, "labels": labels}, "status": {}} for claim in self._claims.values()]

    def rename(self, nodes: list[Any], dead: int, pods: list[Pod]) -> None:
        """Gives each of its nodes the id of its claim, in place of the name of its pod."""
        self._follow_pods(pods)
        hosts = {host for replica in self._replicas for host in replica}
        live, joined = {pod.name: pod.uid for pod in pods if pod.alive}, {}
        for node in (node for node in nodes if node.instance_id in hosts or node.node_id in self._joined):
            host, known = node.instance_id, self._joined.get(node.node_id)
            if not known and node.status != dead and host in live:
                known = self._claim(host, live[host])
            node.instance_id = joined[node.node_id] = known or _new_id(host)
        self._joined = joined

    def _follow_pods(self, pods: list[Pod]) -> None:
        live = {pod.name: pod.uid for pod in pods if pod.alive}
        running = {host for replica in self._running() for host in replica}
        for host, claim in list(self._claims.items()):
            claim.uid = claim.uid or live.get(host)
            if claim.uid != live.get(host) or not (claim.uid or host in running):
                del self._claims[host]

    def _claim(self, host: str, uid: str | None = None) -> str:
        return self._claims.setdefault(host, _Claim(_new_id(host), uid)).id

    def _running(self) -> list[list[str]]:
        return [replica for replica in self._replicas if any(self._sizes[host] for host in replica)]

    def _scale(self, replica: list[str], size: int) -> None:
        for host in replica:
            if self._sizes[host] != size:
                logging.info("scaling %s to %d", name := host.removesuffix("-0"), size)
                self._kubernetes.scale("statefulsets", name, size)
                self._sizes[host] = size


def _new_id(host: str) -> str:
    return f"{host}/{uuid.uuid4().hex[:8]}"
