"""The arguments of a RayCluster."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from ..checks.component import check_cluster, check_labels_and_files
from ..cluster import Cluster
from ..endpoints import NAME
from ..fields import Seconds, Switch, matching
from ..marks import ADDS_RESOURCES, LIVE, PLAIN, affects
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
    idle_suspend_seconds: Annotated[Annotated[Seconds, Field(ge=20)] | None, PLAIN, affects("idle")] = None
    """Stops every pod once the cluster has had no job, actor or client for that long. A job `on` it, and the commands
    `submit` and `wake`, start them again."""

    @property
    def cluster(self) -> Cluster:
        return self

    @property
    def sleeps(self) -> bool:
        return bool(self.idle_suspend_seconds)

    def check_rules(self) -> Iterator[Problem]:
        yield from check_cluster(self)
        yield from check_labels_and_files(self)
        if self.idle_suspend_seconds and not self.head.has_dashboard:
            yield Problem(("idle_suspend_seconds",), "needs Ray's dashboard; remove the start flag `include-dashboard`")
        for field in ("queue", "scheduler") if self.idle_suspend_seconds else ():
            if getattr(self, field):
                message = f"cannot wake a gang, whose head starts only with its workers; remove it, or `{field}`"
                yield Problem(("idle_suspend_seconds",), message)
        if not self.wait and not self.queue:
            yield Problem(("wait",), "False has no effect without `queue`", reads=(("queue",),))
