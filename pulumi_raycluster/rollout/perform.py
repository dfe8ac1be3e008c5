"""Perform: the loop, and the only code in it that writes."""

import uuid
from collections import Counter
from dataclasses import replace

from ..agent.protocol import REQUEST_KEY, STEP_KEY, Request
from ..agent.scaler_protocol import SCALER_REQUEST_KEY, ScalerRequest
from ..errors import Refused, RolloutError, Unreachable
from ..kube.sidecar_status import JUDGED_KEY, send
from ..kube.snapshot import take_snapshot
from ..render.agent import checks_digest, config_digest
from ..render.instance import Instance
from ..render.kinds.service import ServiceInstance
from ..render.stepwise import share_service_name
from ..spec.owned import CLUSTER_LABEL
from ..spec.tree import dig
from . import actions as do
from . import fewer_workers
from .decide import decide
from .drain import wait_until_idle
from .expiry import cancel_expiry, keep_for
from .goal import Goal
from .scaling import park, wake
from .session import Session
from .state import Component, Generation, State, observe, replica_counts
from .steps import Steps, heading
from .wait.canary import judge
from .wait.loop import wait_until_ready
from .wait.queue import StillQueuedHandler
from .wait.readiness import missing

_MOST_REPEATS = 10
_WITHDRAWAL_SECONDS = 90


def component_of(instance: Instance) -> Component:
    return Component(instance.spec.name, instance.component_label, instance.owner)


def converge(session: Session, instance: Instance, state: State, goal: Goal, still_queued: StillQueuedHandler) -> State:
    """Acts until the goal is reached or it is the engine's turn, and returns the state that it ends in."""
    repeats = Counter[str]()
    while action := decide(state, goal):
        repeats[repr(action)] += 1
        if repeats[repr(action)] > _MOST_REPEATS:
            raise RolloutError(
                f"{action.generation} does not stay as this run leaves it. This has no effect: {action!r}.",
                "look for a controller, a webhook or another run that changes or deletes its objects.",
            )
        _Performer(session.under(heading(state, goal)), instance, state, goal, still_queued).perform(action)
        state = observe(session.api, component_of(instance), [instance.name])
    return state


class _Performer:
    """For one action. `instance` is what the program declares, and gives every generation its time-outs."""

    def __init__(
        self, session: Session, instance: Instance, state: State, goal: Goal, still_queued: StillQueuedHandler
    ) -> None:
        self._session, self._api, self._instance = session, session.api, instance
        self._state, self._goal, self._still_queued = state, goal, still_queued

    def perform(self, action: do.Action) -> None:
        session, api, instance = self._session, self._api, self._instance
        name, generation = action.generation, self._state[action.generation]
        match action:
            case do.Point(service=service):
                api.patch("Service", service, {"spec": {"selector": {CLUSTER_LABEL: name}}})
            case do.Ask():
                self._ask(generation)
            case do.Withdraw():
                self._withdraw(generation)
            case do.DropMinimums():
                request = dig(generation.snapshot.orders.scaler_request, "id")
                send(api, name, {SCALER_REQUEST_KEY: ScalerRequest(id=request, floors={}, seconds=0)})
            case do.Scale(sizes=sizes):
                wake(session, generation.snapshot, sizes)
            case do.SettleWorkers(put_back=True):
                fewer_workers.put_back(api, name, generation.snapshot)
            case do.SettleWorkers():
                fewer_workers.accept(api, instance, generation.snapshot)
            case do.AwaitReady():
                wait_until_ready(session, instance, name, self._goal.request, self._still_queued)
            case do.Judge(share=share, trial=trial):
                send(api, name, {JUDGED_KEY: "none yet"})  # From now on it may have open requests.
                self._judge(share)
                send(api, name, {JUDGED_KEY: trial})
            case do.Stop(remember=remember):
                self._park(generation, gently=True, remember=remember)
            case do.Retire():
                self._retire(generation)
            case do.Keep(seconds=seconds, standby=standby):
                self._keep(generation, seconds, standby=standby)
            case do.CancelExpiry(in_use=in_use):
                cancel_expiry(session, generation.snapshot, stays_standby=not in_use)
            case do.CloseShare():
                api.delete("Service", share_service_name(name))
            case _:
                self._step(action, generation)

    def _step(self, action: do.Action, generation: Generation) -> None:
        steps = self._steps(generation)
        match action:
            case do.BeginSteps(capacity=capacity):
                if generation.forward:
                    self._drain(generation)  # It has only just lost the traffic, and cannot answer it all by itself.
                steps.send(capacity=capacity, forward=None)
            case do.OpenShare(to=to, limits=limits):
                steps.open_share(self._steps(self._state[to]), limits)
            case do.SetShare(share=share):
                steps.set_share(share)
            case do.Confirm():
                steps.confirm()
            case do.Grow(workers=workers, ladder=ladder):
                steps.grow(workers, ladder)
            case do.Shrink(workers=workers, or_loses_share=or_loses_share):
                self._shrink(steps, workers, or_loses_share=or_loses_share)
            case do.EndSteps(regrow=regrow):
                if regrow:
                    self._regrow(generation)
                steps.end()

    @property
    def _service(self) -> ServiceInstance:
        """For the actions that only a service's goal leads to."""
        assert isinstance(self._instance, ServiceInstance)
        return self._instance

    @property
    def _serving(self) -> Generation:
        assert self._state.serving
        return self._state.serving

    def _steps(self, generation: Generation) -> Steps:
        return Steps(self._session, self._service, generation)

    def _ask(self, generation: Generation) -> None:
        instance, serving, request = self._instance, self._state.serving, str(self._goal.request)
        replicas = replica_counts(serving.snapshot) if serving and serving != generation else {}
        messages: dict[str, object] = {}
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
            )
        if instance.cluster.autoscaling:
            floors = dict(self._goal.minimums)
            messages[SCALER_REQUEST_KEY] = ScalerRequest(id=request, floors=floors, seconds=instance.longest_wait)
        send(self._api, generation.name, messages)

    def _withdraw(self, generation: Generation) -> None:
        request = Request(id=uuid.uuid4().hex, config=None, checks=None, floors={}, revision=generation.revision)
        send(self._api, generation.name, {REQUEST_KEY: request})
        for _ in self._session.clock.ticks(_WITHDRAWAL_SECONDS):
            snapshot = take_snapshot(self._api, generation.name)
            if not (report := snapshot.report):
                return
            is_back = report["running"] and not snapshot.shortages()
            if generation.loses_workers:
                is_back = not missing(snapshot)  # The autoscaler may be in the middle of removing one.
            if report["request"] == request["id"] and (is_back or dig(report, "failure", "config") == report["config"]):
                return
            self._session.progress("reverting to the last good Serve config")

    def _judge(self, share: float) -> None:
        canary, old = self._service.spec.canary, self._serving
        assert canary
        if not old.answers:
            self._session.warn(f"There is no canary, as {old.name} is not serving and so has no requests to share.")
            return
        # A later step has shown already that there is traffic to judge by.
        trial = {"share": share, "min_requests": 0 if old.forwarded else canary.min_requests}
        judge(self._session, self._service, canary.model_copy(update=trial), old.name)

    def _drain(self, generation: Generation) -> bool:
        """Waits for its last request. Returns False if its pods must drain themselves as they stop."""
        drain = self._service.spec.drain
        if self._state.role(generation) != "draining":
            is_busy = dig(generation.snapshot.report, "drain", "open_requests")
            if not (is_busy or generation.judged or generation.at_step):
                return True  # It has had no request.
            # Load balancers follow only the Services that clients use.
            drain = drain.model_copy(update={"load_balancer_delay_seconds": 0})
        return wait_until_idle(self._session, generation.name, drain, has_way_in=bool(self._state.serving))

    def _retire(self, generation: Generation) -> None:
        if generation.at_step and not generation.forward:
            self._steps(generation).send(drains=True)
        self._park(generation, gently=generation.running and not self._drain(generation))
        cancel_expiry(self._session, generation.snapshot, stays_standby=False)

    def _park(self, generation: Generation, *, gently: bool, remember: bool = True) -> None:
        name, within_surge = generation.name, generation.at_step or self._goal.limits is not None
        # Once they are gone, nothing would tell which workers it had only asked for.
        ran = {group: size for group, size in generation.whole.items() if size < generation.workers[group]}
        session, owner = self._session, self._instance.owner
        park(session, owner, name, gently=gently, within_surge=within_surge, remember=remember, wakes_at=ran)
        if generation.at_step:
            send(self._api, name, {STEP_KEY: None})

    def _keep(self, generation: Generation, seconds: float, *, standby: bool) -> None:
        if standby:
            self._hold_sizes(generation, self._service.spec.drain.deadline_seconds + seconds)
        try:
            if not self._drain(generation):
                raise RolloutError("its head is lost")
            number = int(generation.name.rpartition("-")[2])
            keep_for(self._session, replace(self._instance, generation=number), seconds, standby=standby)
        except RolloutError as error:
            self._session.warn(f"The pods of {generation.name} cannot be kept: {error}")
            self._retire(generation)

    def _hold_sizes(self, standby: Generation, seconds: float) -> None:
        """With no traffic, a standby would scale down, and a revert would have to wait for it."""
        snapshot, request, messages = standby.snapshot, uuid.uuid4().hex, dict[str, object]()
        # The first release's agent would raise minimums through Serve's config, which can restart replicas.
        if snapshot.report and "step" in snapshot.report:
            config, floors = snapshot.report["config"], replica_counts(standby.snapshot)
            messages[REQUEST_KEY] = Request(
                id=request, config=config, checks=None, floors=floors, revision=standby.revision
            )
        if snapshot.orders.scaler_request:
            messages[SCALER_REQUEST_KEY] = ScalerRequest(id=request, floors=standby.whole, seconds=seconds)
        send(self._api, standby.name, messages)

    def _shrink(self, steps: Steps, workers: dict[str, int], *, or_loses_share: bool) -> None:
        try:
            steps.shrink(workers)
        except RolloutError as error:
            if not or_loses_share or isinstance(error, Refused | Unreachable):
                raise
            outcome = f"{steps.name} is parked at once, and {self._serving.name} takes all the traffic."
            self._session.warn(f"{error.cause} {outcome}")
            self._steps(self._serving).set_share(0)

    def _regrow(self, generation: Generation) -> None:
        """It has all the traffic already, so nothing is gained by failing the run here."""
        if generation.answers and not generation.is_whole:
            try:
                steps = self._steps(generation)
                steps.shrink(generation.workers)
                steps.grow(generation.whole, generation.ladder)
                wait_until_ready(self._session, self._instance, generation.name, None, self._still_queued)
            except RolloutError as error:
                self._session.warn(f"{generation.name} has not regained all its workers yet. {error.cause}")
        wake(self._session, take_snapshot(self._api, generation.name), None)
