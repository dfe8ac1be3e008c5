"""A RayCluster is done when its pods have joined Ray. A failed one keeps its pods, for the user to look at."""

from ...render.kinds.cluster import ClusterInstance
from ...spec.tree import Json
from ..update import Update
from ..wait.loop import start_pods, wait_until_ready
from ..wait.queue import LeftQueued
from ..wait.readiness import Ready


class ClusterUpdate(Update[ClusterInstance]):
    def _bring_up(self) -> Ready:
        start_pods(self.session, self.instance, wanted := self._wanted_pods())
        try:
            return wait_until_ready(self.session, self.instance, wanted, self._still_queued)
        except LeftQueued as reason:
            self.session.warn(f"is queued, and starts by itself once it is admitted: {reason}")
            return Ready(queued=True)

    def _awaited(self, *, is_first: bool = False) -> set[str]:
        return super()._awaited(is_first=is_first) if self.instance.spec.wait else set()

    def _still_queued(self, _workload: Json, reason: str) -> None:
        if not self.instance.spec.wait:
            raise LeftQueued(reason)

    def _switch(self, *, running: bool) -> None:
        if running:
            self._routes.wait_for_endpoints()
