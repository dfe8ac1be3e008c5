"""A RayService is done when a generation runs its applications and has the traffic. Its strategy takes it there."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from ...errors import Refused, RequestsFailed, RolloutError, StillQueued, Unreachable
from ...kube.sidecar_status import send_request
from ...kube.snapshot import observe
from ...plan.kinds.service import refuse_move
from ...render.agent import checks_digest, config_digest
from ...render.gateway import ROUTE_KINDS
from ...render.instance import OWNER_LABEL, SERVICE_LABEL, is_stable
from ...render.kinds.service import ServiceInstance
from ...render.workloads import WORKLOAD_KINDS
from ...spec.owned import CLUSTER_LABEL
from ...spec.tree import Json
from ..expiry import cancel_expiry, kept_until
from ..fewer_workers import FewerWorkers
from ..generations import read_generations, read_serving
from ..inventory import key_of
from ..saved_logs import drop_saved_logs, has_saved_logs, holder_of, last_traceback, save_logs
from ..scaling import park
from ..session import Session
from ..strategies import STRATEGIES
from ..strategies.base import Rollout
from ..switch import Switch
from ..temporary_minimums import replica_minimums
from ..update import Update
from ..wait.gateway import try_changed_routes, try_transformed_route, wait_until_accepted
from ..wait.readiness import Ready
from ..wait.serve import WantedService

_RESTORE_SECONDS = 90


class ServiceUpdate(Update[ServiceInstance]):
    def __init__(self, session: Session, instance: ServiceInstance) -> None:
        super().__init__(session, instance)
        self._strategy = STRATEGIES[instance.spec.strategy]
        self._making_room = threading.Lock()
        self._has_room = False
        self._fewer_workers = FewerWorkers(session, instance)

    @cached_property
    def _rollout(self) -> Rollout:
        """With the roles that the generations had when this run began."""
        return Rollout(self.session, self.instance, read_generations(self.session.api, self.instance))

    @property
    def _outgoing(self) -> str | None:
        return self._rollout.generations.outgoing

    @property
    def _needs_jobs(self) -> bool:
        spec = self.instance.spec
        return super()._needs_jobs or bool(spec.keep_failed_seconds or spec.keep_previous_seconds)

    def _check(self, namespaces: Iterable[str], *, is_new: bool) -> None:
        self._refuse_move(namespaces)
        super()._check(namespaces, is_new=is_new)
        self._strategy.prepare(self._rollout)

    def give_up(self, cause: str) -> RolloutError:
        self.stopped = self.stopped or bool(self._fewer_workers.sizes)
        return super().give_up(cause)

    def before_update(self, manifest: Json) -> None:
        super().before_update(manifest)
        if manifest["kind"] in ROUTE_KINDS:
            try_transformed_route(self.session, self.instance, manifest)

    def _make_way(self) -> None:
        try_changed_routes(self.session, self.instance)
        generations = self._rollout.generations
        # Strays are parked first, so that a run which is killed here leaves none running for good.
        self._strategy.retire(self._rollout)
        self._strategy.settle(self._rollout)
        kept = [each for (kind, _), each in self._existing.items() if kind in WORKLOAD_KINDS and kept_until(each)]
        if generations.standby != generations.candidate:
            kept = [each for each in kept if each["metadata"]["labels"][CLUSTER_LABEL] != generations.standby]
            # Parked first, so that a run which ends early leaves no pod that nothing would remove.
            if generations.candidate in {each["metadata"]["labels"][CLUSTER_LABEL] for each in kept}:
                park(self.session, self.instance.owner, self.instance.name)
        cancel_expiry(self.session, kept)
        if not generations.candidate and not self.instance.spec.suspend:
            self._fewer_workers.prepare()
        for key in map(key_of, kept):
            if not self.session.api.get(*key):
                del self._existing[key]
        super()._make_way()

    def _before_pods(self) -> None:
        with self._making_room:
            if not self._has_room:
                self.stopped = self._rollout.generations.rolls and not self._strategy.side_by_side
                self._strategy.make_room(self._rollout)
                self._has_room = True

    def _bring_up(self) -> Ready:
        return self._strategy.bring_up(self._rollout, self._ask)

    def _ask(self) -> WantedService:
        """Tells the sidecars what to run."""
        api, spec, pods = self.session.api, self.instance.spec, self._wanted_pods()
        config, minimums = config_digest(spec), replica_minimums(api, self._outgoing)
        request = send_request(api, self.instance.name, config, minimums, checks_digest(spec))
        return WantedService(
            pods.workloads,
            pods.scaling,
            request,
            config,
            spec.checks,
            shrunk_to=spec.cluster if self._fewer_workers.sizes else None,
        )

    def _failed(self, error: RolloutError) -> list[str]:
        session, instance = self.session, self.instance
        if isinstance(error, StillQueued | Unreachable):
            return super()._failed(error)
        # A generation that has traffic keeps its pods, and must not wait to get its last good config back.
        state = [] if self._rollout.generations.candidate else self._abort()
        try:
            logs = save_logs(session, instance.name)
        except RolloutError as trouble:
            logs = []
            session.warn(f"The logs of {instance.name} could not be saved. {trouble}")
        state = state or self._abort(keep_seconds=instance.spec.keep_failed_seconds)
        cause, step_follows, step = str(error).rpartition("\nNext: ")
        if isinstance(error, RequestsFailed) and (traceback := last_traceback(logs)):
            cause += f"\n{traceback}"
        command = (
            f"pulumi-raycluster logs {instance.spec.name} -n {instance.namespace} --generation {instance.generation}"
        )
        return [cause + step_follows + step, *([f"The logs are saved: `{command} --saved`"] if logs else []), *state]

    def _abort(self, keep_seconds: float = 0) -> list[str]:
        # Parking a generation that has traffic would be an outage, so the roles are read again.
        try:
            generations = replace(
                self._rollout.generations, serving=read_serving(self.session.api, self.instance.spec.name)
            )
        except RolloutError:
            state = f"{self._outgoing} is DOWN" if self.stopped else "No traffic was moved"
            return [f"{state}, and {self.instance.name} could not be parked. The next `up` will park it."]
        if generations.candidate:
            return [self._strategy.abort(replace(self._rollout, generations=generations), keep_seconds)]
        try:
            self._fewer_workers.put_back()
            workers = " Its workers are put back." if self._fewer_workers.sizes else ""
        except RolloutError:
            workers = " Its workers could NOT be put back: revert the edit."
        return [f"{self.instance.name} keeps the traffic, {self._restore_config()}.{workers}"]

    def _switch(self, *, running: bool) -> None:
        switch = Switch(self.session, self.instance, self._routes, self._dropped("Service"), running)
        generations = self._strategy.switch(self._rollout, switch)
        self._strategy.retire(replace(self._rollout, generations=generations))
        self._fewer_workers.forget()
        if has_saved_logs(self._existing.get(("Secret", holder_of(self.instance.name)))):
            drop_saved_logs(self.session.api, self.instance.name)
        if running:
            wait_until_accepted(self.session, self.instance)

    def _refuse_move(self, namespaces: Iterable[str]) -> None:
        """For a run that skipped the preview. `namespaces` are all that the service was ever asked to be in."""
        instance = self.instance
        for namespace in namespaces:
            api, services = self.session.api.within(namespace), []
            with suppress(Refused):  # A deployer that may not look there has deployed nothing there.
                services = api.find("Service", {OWNER_LABEL: instance.owner}, metadata_only=True)
            for each in filter(is_stable, services):
                served = {"name": each["metadata"]["labels"][SERVICE_LABEL], "namespace": namespace}
                refuse_move(served, {"name": instance.spec.name, "namespace": instance.namespace})

    def _restore_config(self) -> str:
        session, name = self.session, self.instance.name
        with suppress(RolloutError):
            request = send_request(session.api, name, None, {})
            for _ in session.clock.ticks(_RESTORE_SECONDS):
                snapshot = observe(session.api, name, has_agent=True)
                if not (report := snapshot.report):
                    break
                if report["request"] == request and report["running"] and not snapshot.shortages():
                    return "with its last good Serve config"
                failure = report["failure"]
                if report["request"] == request and failure and failure["config"] == report["config"]:
                    return "but its last good Serve config fails too. Its agent keeps trying that config"
                session.progress("reverting to the last good Serve config")
        return "but its last good Serve config is not running yet"
