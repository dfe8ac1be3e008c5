"""The arguments of a RayCluster."""

from collections.abc import Iterator
from typing import Annotated

from ..checks.component import check_cluster, check_labels_and_files
from ..cluster import Cluster
from ..endpoints import NAME
from ..fields import Switch, matching
from ..marks import ADDS_RESOURCES, LIVE, PLAIN
from ..problems import Problem
from .base import NAME_RULE, Component, ServeService


class RayClusterSpec(Cluster, Component):
    """A Ray cluster: a head and any number of worker groups."""

    kind = "RayCluster"
    cluster_path = ()

    name: Annotated[str, matching(NAME, 53, NAME_RULE)]
    """The prefix of every Kubernetes object's name. By default it is the Pulumi resource's name."""
    serve_service: Annotated[Switch[ServeService], PLAIN, ADDS_RESOURCES, LIVE] = None
    """True, or settings, adds the Service `<name>-serve-svc`, for applications that you start on the cluster."""
    wait: Annotated[bool, LIVE] = True
    """False lets `up` succeed while the cluster still waits in its `queue`. The output `queued` is then true."""

    @property
    def cluster(self) -> Cluster:
        return self

    def check_rules(self) -> Iterator[Problem]:
        yield from check_cluster(self)
        yield from check_labels_and_files(self)
        if not self.wait and not self.queue:
            yield Problem(("wait",), "False has no effect without `queue`", reads=(("queue",),))
