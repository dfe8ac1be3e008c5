"""The actions of the loop that need the program, and that only `up` performs."""

import uuid
from dataclasses import replace

from ..agent.protocol import CANARY_KEY, HOLD_KEY, REQUEST_KEY, WAITS_KEY, Hold, Request, host_and_port
from ..agent.scaler_protocol import SCALER_REQUEST_KEY, ScalerRequest
from ..errors import RolloutError
from ..kube.sidecar_status import ABANDONED_KEY, JUDGED_KEY, LOST_SHARE_KEY, send
from ..loop import actions as do
from ..loop.events import note
from ..loop.expiry import keep_for
from ..loop.goal import Goal, Timeouts
from ..loop.perform import Performer, new_request
from ..loop.session import Session
from ..loop.state import Component, Generation, State, replica_counts
from ..render.agent import checks_digest, config_digest
from ..render.expiry import expiry_job
from ..render.instance import Instance
from ..render.kinds.service import ServiceInstance
from ..render.labels import share_service_name
from ..render.stepwise import share_service
from ..spec.guards import Canary
from ..spec.tree import Json, dig
from . import fewer_workers
from .wait.canary import judge
from .wait.loop import wait_until_ready
from .wait.queue import StillQueuedHandler

#: A node applies a new Service a moment later.
_ROUTE_SECONDS = 2


def component_of(instance: Instance) -> Component:
    return Component(instance.spec.name, instance.component_label, instance.owner)


def timeouts_of(instance: Instance) -> Timeouts:
    return Timeouts(instance.spec.timeout_seconds, *instance.spec.drain_seconds)


class UpPerformer(Performer):
    def __init__(
        self, instance: Instance, still_queued: StillQueuedHandler, session: Session, state: State, goal: Goal
    ) -> None:
        super().__init__(instance.owner, timeouts_of(instance), session, state, goal)
        self._instance, self._still_queued = instance, still_queued

    def perform(self, action: do.Action) -> None:
        name, generation = action.generation, self._state[action.generation]
        match action:
            case do.Ask():
                self._ask(generation)
            case do.SettleWorkers(put_back=False):
                fewer_workers.accept(self._api, self._instance, generation.snapshot)
            case do.Judge(share=share, trial=trial):
                send(self._api, name, {JUDGED_KEY: "none yet"})  # From now on it may have open requests.
                self._judge(share)
                send(self._api, name, {JUDGED_KEY: trial, LOST_SHARE_KEY: None})
                note(self._api, component_of(self._instance), "CanaryPassed", f"{name} has passed on {share:.0%}.")
            case do.SetHold(of=of, has_passed=has_passed):
                self._set_hold(generation, self._state[of], has_passed=has_passed)
            case do.Keep(seconds=seconds, standby=standby):
                self._keep(generation, seconds, standby=standby)
            case do.OpenShare(to=to, limits=limits):
                new = self._state[to]
                self._steps(generation).open_share(self._steps(new), self._share_url(new), limits)
            case _:
                super().perform(action)

    @property
    def _service(self) -> ServiceInstance:
        """For the actions that only a service's goal leads to."""
        assert isinstance(self._instance, ServiceInstance)
        return self._instance

    def _await_ready(self, name: str, request: str | None) -> None:
        wait_until_ready(self._session, self._instance, name, request, self._still_queued)

    def _ask(self, generation: Generation) -> None:
        instance, serving, request = self._instance, self._state.serving, str(self._goal.request)
        replicas = replica_counts(serving.snapshot) if serving and serving != generation else {}
        messages: dict[str, object] = {ABANDONED_KEY: None}
        if generation != self._state.held:
            messages[WAITS_KEY] = None
        if generation.snapshot.has_agent:
            spec = self._service.spec
            messages[REQUEST_KEY] = Request(
                id=request,
                config=config_digest(spec),
                checks=checks_digest(spec),
                floors=replicas,
                check_count=len(spec.checks),
                revision=instance.revision,
                start_seconds=spec.timeout_seconds,
                balancer_seconds=spec.balancer_seconds,
            )
        if instance.cluster.autoscaling:
            floors = dict(self._goal.minimums)
            messages[SCALER_REQUEST_KEY] = ScalerRequest(id=request, floors=floors, seconds=instance.longest_wait)
        send(self._api, generation.name, messages)

    def _judge(self, share: float) -> None:
        canary, old = self._service.spec.canary or Canary(), self._serving
        if not old.answers:
            self._session.warn(f"There is no canary, as {old.name} is not serving and so has no requests to share.")
            return
        # A later step has shown already that there is traffic to judge by.
        trial = {"share": share, "min_requests": 0 if old.forwarded else canary.min_requests}
        judge(self._session, self._service, canary.model_copy(update=trial), old.name)

    def _set_hold(self, old: Generation, new: Generation, *, has_passed: bool) -> None:
        holding, earlier = self._goal.holding, old.hold
        assert holding
        self._expect_requests(new)
        url = self._share_url(new)
        if not new.share_address:
            self._session.wait(_ROUTE_SECONDS, f"opening a way to {new.name}")
        hold = Hold(
            id=str(new.judged) if has_passed else dig(earlier, "id", default=self._goal.request),
            generation=new.name,
            url=url,
            since=self._goal.held_since,
            tried=has_passed or new.standby or dig(earlier, "tried", default=False),
            share=holding.share,
            seconds=holding.seconds,
            max_error_rate=holding.max_error_rate,
            max_latency_ratio=holding.max_latency_ratio,
        )
        # A trial that a killed run has left would stand in for the hold.
        send(self._api, old.name, {HOLD_KEY: hold, CANARY_KEY: None})
        send(self._api, new.name, {WAITS_KEY: "held"})
        note(self._api, component_of(self._instance), "Held", f"{new.name} is held on {holding.share:.0%}.")

        def has_share(report: Json | None) -> bool:
            """An older agent reports no hold, and is only ever given a share of 0."""
            return (report["id"], report["share"]) == (hold["id"], hold["share"]) if report else not hold["share"]

        if not self._await_hold(old.name, has_share, f"holding {new.name} on {holding.share:.0%} of the requests"):
            command = f"pulumi-raycluster status {self._service.spec.name} -n {self._api.namespace}"
            raise RolloutError(f"{new.name} is held, but has not got its share.", f"read `{command}`.")

    def _share_url(self, new: Generation) -> str:
        serve = self._service.serve
        if not (head := new.snapshot.head_workload):
            raise RolloutError(f"The head of {new.name} is missing.", "run `pulumi up --refresh`.")
        self._api.create(share_service(self._service, head))
        address = dig(self._api.get("Service", share_service_name(new.name)), "spec", "clusterIP")
        return f"{serve.scheme}://{host_and_port(address, serve.http_port)}"

    def _keep(self, generation: Generation, seconds: float, *, standby: bool) -> None:
        if standby:
            self._hold_sizes(generation, self._timeouts.most_drain_seconds + seconds)
        try:
            if not self._drain(generation):
                raise RolloutError("its head is lost")
            kept = replace(self._instance, generation=generation.number)
            keep_for(self._session, expiry_job(kept, seconds), standby=standby)
            send(self._api, generation.name, {WAITS_KEY: "kept"})
        except RolloutError as error:
            self._session.check_turn()
            self._session.warn(f"The pods of {generation.name} cannot be kept: {error}")
            self._retire(generation)

    def _hold_sizes(self, standby: Generation, seconds: float) -> None:
        """With no traffic, a standby would scale down, and a revert would have to wait for it."""
        snapshot, messages = standby.snapshot, dict[str, object]()
        # The first release's agent would raise minimums through Serve's config, which can restart replicas.
        if snapshot.report and "step" in snapshot.report:
            config, floors = snapshot.report["config"], replica_counts(snapshot)
            messages[REQUEST_KEY] = new_request(standby, config=config, floors=floors)
        if snapshot.orders.scaler_request:
            messages[SCALER_REQUEST_KEY] = ScalerRequest(id=uuid.uuid4().hex, floors=standby.whole, seconds=seconds)
        send(self._api, standby.name, messages)
