"""A RayCluster is done when its pods have joined Ray. A failed one keeps its pods, for the user to look at."""

from ...errors import StillQueued
from ...loop.goal import Engine
from ...loop.readiness import Ready
from ...render.kinds.cluster import ClusterInstance
from ...spec.tree import Json
from ..health.verdict import Inspection, Verdict
from ..image_pull import pull_for_edit
from ..update import Update


class ClusterUpdate(Update[ClusterInstance]):
    def _make_way(self) -> None:
        if self._has_head and not self.instance.spec.suspend:
            pull_for_edit(self.session, self.instance)
        super()._make_way()

    def _bring_up(self) -> Ready:
        try:
            self._advance(Engine.APPLIED)
        except StillQueued as error:
            if self.instance.spec.wait:
                raise
            self.session.warn(f"is queued, and starts by itself once it is admitted: {error.cause}")
            return Ready(queued=True)
        return Ready()

    def _switch(self, *, running: bool) -> None:
        if running:
            self._routes.wait_for_endpoints()
            if self.instance.cluster.autoscaling:
                self._advance(Engine.DONE)

    def _awaited(self, *, is_first: bool = False) -> set[str]:
        return super()._awaited(is_first=is_first) if self.instance.spec.wait else set()

    def _still_queued(self, _workload: Json, reason: str) -> None:
        if not self.instance.spec.wait:
            raise StillQueued(reason)


def cluster_verdict(inspection: Inspection) -> Verdict:
    cluster = inspection.current
    missing = inspection.missing(cluster)
    causes = [*inspection.drift(), *missing, *inspection.closed_ways("head-svc")]
    return Verdict(causes, {cluster.name: inspection.state_of(cluster, "running")}, {cluster.name: missing})
