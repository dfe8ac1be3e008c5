"""A RayCluster is done when its pods have joined Ray. A failed one keeps its pods, for the user to look at."""

import math

from ...agent.idle_protocol import SLEEP_KEY, WANTED_SECONDS
from ...errors import RolloutError, StillQueued, Unreachable
from ...kube.rights import Rights
from ...kube.sidecar_status import PASSED_KEY, read_status, send
from ...kube.snapshot import find_pods, take_snapshot
from ...loop.goal import Engine
from ...loop.readiness import Ready
from ...render.kinds.cluster import ClusterInstance
from ...render.workloads import workloads
from ...spec.placeholders import digest
from ...spec.tree import Json
from ..health.verdict import Inspection, Verdict
from ..image_pull import pull_for_edit
from ..update import Update
from ..waking import has_sleeping_head, is_waking, keep_awake

_FALLING_SECONDS = 60


class ClusterUpdate(Update[ClusterInstance]):
    _stays_asleep = _is_waking = False
    _wanted_at = -math.inf

    def keep_alive(self) -> None:
        """A cluster that waits for its workers is idle too."""
        now = self.session.clock.now()
        if self._is_waking and now - self._wanted_at >= WANTED_SECONDS:
            self._wanted_at = now
            keep_awake(self.session.api, self.instance.name)

    @property
    def _passing(self) -> str:
        return digest(list(workloads(self.instance).values()))

    @property
    def _more_rights(self) -> Rights:
        scaling = dict.fromkeys(("Deployment/scale", "StatefulSet/scale"), ("get", "patch"))
        return {**super()._more_rights, **(scaling if self.instance.sleeps else {})}

    def _end_sleep(self) -> None:
        """The loop gives it its sizes. A sidecar that is stopping the head must have done so first."""
        api, name = self.session.api, self.instance.name
        for _ in self.session.clock.ticks(_FALLING_SECONDS):
            sleep = keep_awake(api, name)
            if not sleep or not has_sleeping_head(sleep, find_pods(api, name)):
                break
        send(api, name, {SLEEP_KEY: None})

    def _make_way(self) -> None:
        if self._has_head and not self.instance.spec.suspend:
            pull_for_edit(self.session, self.instance)
        super()._make_way()

    def _bring_up(self) -> Ready:
        api, name = self.session.api, self.instance.name
        if self.instance.sleeps:
            snapshot = take_snapshot(api, name)
            is_asleep = bool(snapshot.orders.sleep) and not is_waking(snapshot) and not self.instance.spec.suspend
            self._stays_asleep = is_asleep and snapshot.orders.passed == self._passing
            if self._stays_asleep:
                return Ready()
            self._is_waking = True
            self._end_sleep()
        elif ("ConfigMap", f"{name}-status") in self._existing and read_status(api, name).orders.sleep:
            # The edit has removed the sidecar that would end the sleep, for which an autoscaler would wait for ever.
            self._end_sleep()
        try:
            self._advance(Engine.APPLIED)
        except StillQueued as error:
            if self.instance.spec.wait:
                raise
            self.session.warn(f"is queued, and starts by itself once it is admitted: {error.cause}")
            return Ready(queued=True)
        return Ready()

    def _switch(self, *, running: bool) -> None:
        if self.instance.sleeps:
            send(self.session.api, self.instance.name, {PASSED_KEY: self._passing})
        if running and not self._stays_asleep:
            self._routes.wait_for_endpoints()
            if self.instance.cluster.autoscaling:
                self._advance(Engine.DONE)

    def give_up(self, error: RolloutError) -> RolloutError:
        if not isinstance(error, StillQueued | Unreachable):
            self._note("UpdateFailed", error.cause, warning=True)
        return super().give_up(error)

    def _awaited(self, *, is_first: bool = False) -> set[str]:
        return super()._awaited(is_first=is_first) if self.instance.spec.wait else set()

    def _still_queued(self, _workload: Json, reason: str) -> None:
        if not self.instance.spec.wait:
            raise StillQueued(reason)


def cluster_verdict(inspection: Inspection) -> Verdict:
    cluster = inspection.current
    if sleep := cluster.snapshot.orders.sleep:
        command = f"pulumi-raycluster wake {cluster.name} -n {inspection.api.namespace}"
        notes = [f"It has been asleep since {sleep['since']}, as it was idle. `{command}` or a job on it wakes it."]
        if not is_waking(cluster.snapshot):
            return Verdict(list(inspection.drift()), {cluster.name: "asleep"}, notes=notes)
        # Its head may never start.
        missing = inspection.missing(cluster)
        return Verdict([*inspection.drift(), *missing], {cluster.name: "waking"}, {cluster.name: missing})
    missing = inspection.missing(cluster)
    causes = [*inspection.drift(), *missing, *inspection.closed_ways("head-svc")]
    return Verdict(causes, {cluster.name: inspection.state_of(cluster, "running")}, {cluster.name: missing})
