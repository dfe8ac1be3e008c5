"""Perform: the loop, and the actions that need nothing but the cluster. They are all that going back takes."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from ..agent.protocol import HOLD_FAILURE_KEY, HOLD_KEY, REQUEST_KEY, STEP_KEY, Request
from ..agent.scaler_protocol import SCALER_REQUEST_KEY, ScalerRequest
from ..errors import Refused, RolloutError, Superseded, Unreachable
from ..kube.sidecar_status import JUDGED_KEY, LOST_SHARE_KEY, send
from ..kube.snapshot import take_snapshot
from ..render.labels import share_service_name
from ..spec.owned import CLUSTER_LABEL
from ..spec.tree import Json, dig
from . import actions as do
from .decide import decide
from .drain import wait_until_idle
from .earlier_size import put_back
from .expiry import cancel_expiry
from .goal import Goal, Timeouts
from .overlap import Overlap, begin_overlap, end_overlap
from .readiness import missing
from .scaling import park, wake
from .session import Session
from .state import Generation, State, replica_counts
from .steps import Steps, heading

_MOST_REPEATS = 10
_WITHDRAWAL_SECONDS = 90
_HOLD_SECONDS, _PROXY_SECONDS = 60, 2


def converge(
    session: Session,
    state: State,
    goal: Goal,
    observe: Callable[[], State],
    performer: Callable[[Session, State, Goal], Performer],
) -> State:
    """Acts until the goal is reached or it is the engine's turn, and returns the state that it ends in."""
    repeats = Counter[str]()
    while action := decide(state, goal):
        repeats[repr(action)] += 1
        if repeats[repr(action)] > _MOST_REPEATS:
            raise RolloutError(
                f"{action.generation} does not stay as this run leaves it. This has no effect: {action!r}.",
                "look for a controller, a webhook or another run that changes or deletes its objects.",
            )
        session.check_turn()
        performer(session.under(heading(state, goal)), state, goal).perform(action)
        state = observe()
    return state


class Performer:
    """For one action. `up` has a subclass, with the actions that need the program."""

    def __init__(self, owner: str, timeouts: Timeouts, session: Session, state: State, goal: Goal) -> None:
        self._owner, self._timeouts = owner, timeouts
        self._session, self._api, self._state, self._goal = session, session.api, state, goal

    def perform(self, action: do.Action) -> None:
        session, api, state = self._session, self._api, self._state
        name, generation = action.generation, state[action.generation]
        if isinstance(action, do.Point):
            self._point(action.service, name)
        elif isinstance(action, do.BeginOverlap):
            self._expect_requests(generation)
            begin_overlap(session, state.live_services, Overlap(self._serving.name, name, action.seconds))
        elif isinstance(action, do.EndOverlap) and state.overlap:
            end_overlap(session, state.live_services, state.overlap, name)
        elif isinstance(action, do.EndHold):
            if generation == state.serving and state.held and generation.hold_failure:
                # Or the next run, if it asks for no trial, would promote it.
                send(api, state.held.name, {LOST_SHARE_KEY: generation.hold_failure})
            send(api, name, {HOLD_KEY: None, HOLD_FAILURE_KEY: None})
            self._await_hold(name, lambda report: not report, "taking the held generation's share back")
        elif isinstance(action, do.Withdraw):
            self._withdraw(generation)
        elif isinstance(action, do.DropMinimums):
            request = dig(generation.snapshot.orders.scaler_request, "id")
            send(api, name, {SCALER_REQUEST_KEY: ScalerRequest(id=request, floors={}, seconds=0)})
        elif isinstance(action, do.Scale):
            wake(session, generation.snapshot, action.sizes)
        elif isinstance(action, do.SettleWorkers) and action.put_back:
            put_back(api, name, generation.snapshot)
        elif isinstance(action, do.AwaitReady):
            self._await_ready(name, self._goal.request)
        elif isinstance(action, do.Stop):
            self._park(generation, gently=True, remember=action.remember)
        elif isinstance(action, do.Retire):
            self._retire(generation)
        elif isinstance(action, do.CancelExpiry):
            cancel_expiry(session, generation.snapshot, stays_standby=not action.in_use)
        elif isinstance(action, do.CloseShare):
            api.delete("Service", share_service_name(name))
        else:
            self._step(action, generation)

    def _point(self, service: str, name: str) -> None:
        preview, generations = self._state.preview, self._state.generations
        if preview and preview[0] == service and (left := generations.get(preview[1])):
            self._expect_requests(left)
        self._api.patch("Service", service, {"spec": {"selector": {CLUSTER_LABEL: name}}})

    def _expect_requests(self, generation: Generation) -> None:
        """Marks one that may have open requests though it has had no trial, so that it is drained before it stops."""
        if not generation.judged:
            send(self._api, generation.name, {JUDGED_KEY: "none"})

    def _step(self, action: do.Action, generation: Generation) -> None:
        steps = self._steps(generation)
        if isinstance(action, do.BeginSteps):
            if generation.forward:
                self._drain(generation)  # It has only just lost the traffic, and cannot answer it all by itself.
            replicas = replica_counts((generation if generation.at_step else self._serving).snapshot)
            steps.send(capacity=action.capacity, forward=None, replicas=replicas)
        elif isinstance(action, do.SetShare):
            steps.set_share(action.share)
        elif isinstance(action, do.Confirm):
            steps.confirm()
        elif isinstance(action, do.Grow):
            steps.grow(action.workers, action.ladder)
        elif isinstance(action, do.Shrink):
            self._shrink(steps, action.workers, or_loses_share=action.or_loses_share)
        elif isinstance(action, do.EndSteps):
            if action.regrow:
                self._regrow(generation)
            steps.end()
        else:
            raise NotImplementedError(action)

    @property
    def _serving(self) -> Generation:
        assert self._state.serving
        return self._state.serving

    def _steps(self, generation: Generation) -> Steps:
        return Steps(self._session, self._timeouts, generation)

    def _await_ready(self, name: str, request: str | None) -> None:
        """`request` is the one whose failure would end the wait. Only `up` makes any."""
        for _ in self._session.clock.ticks(self._timeouts.ready_seconds):
            if not (lacking := missing(take_snapshot(self._api, name))):
                return
            self._session.progress(lacking)
        raise RolloutError(f"{name} is not ready after {self._timeouts.ready_seconds:g} seconds: {lacking}.")

    def _await_hold(self, name: str, follows: Callable[[Json | None], bool], doing: str) -> bool:
        """Returns whether the agent has taken the order up. Its proxies hear of it a moment later."""
        for _ in self._session.clock.ticks(_HOLD_SECONDS):
            if follows(dig(take_snapshot(self._api, name).report, "hold")):
                self._session.wait(_PROXY_SECONDS, doing)
                return True
            self._session.progress(doing)
        return False

    def _withdraw(self, generation: Generation) -> None:
        request = new_request(generation, config=None, floors={})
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

    def _drain(self, generation: Generation) -> bool:
        """Waits for its last request. Returns False if its pods must drain themselves as they stop."""
        timeouts = self._timeouts
        if self._state.role(generation) != "draining":
            is_busy = dig(generation.snapshot.report, "drain", "open_requests")
            if not (is_busy or generation.judged or generation.at_step):
                return True  # It has had no request.
            # Load balancers follow only the Services that clients use.
            timeouts = replace(timeouts, least_drain_seconds=0)
        return wait_until_idle(self._session, generation.name, timeouts, has_way_in=bool(self._state.serving))

    def _retire(self, generation: Generation) -> None:
        if generation.at_step and not generation.forward:
            self._steps(generation).send(drains=True)
        self._park(generation, gently=generation.running and not self._drain(generation))
        cancel_expiry(self._session, generation.snapshot, stays_standby=False)

    def _park(self, generation: Generation, *, gently: bool, remember: bool = True) -> None:
        name, within_surge = generation.name, generation.at_step or self._goal.limits is not None
        # Once they are gone, nothing would tell which workers it had only asked for.
        ran = {group: size for group, size in generation.whole.items() if size < generation.workers[group]}
        session, owner = self._session, self._owner
        park(session, owner, name, gently=gently, within_surge=within_surge, remember=remember, wakes_at=ran)
        if generation.at_step:
            send(self._api, name, {STEP_KEY: None})

    def _shrink(self, steps: Steps, workers: dict[str, int], *, or_loses_share: bool) -> None:
        try:
            steps.shrink(workers)
        except RolloutError as error:
            if not or_loses_share or isinstance(error, (Refused, Unreachable, Superseded)):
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
                self._await_ready(generation.name, None)
            except RolloutError as error:
                self._session.check_turn()
                self._session.warn(f"{generation.name} has not regained all its workers yet. {error.cause}")
        wake(self._session, take_snapshot(self._api, generation.name), None)


def new_request(generation: Generation, *, config: str | None, floors: dict[str, dict[str, int]]) -> Request:
    """One that asks nothing new of the generation, and keeps the settings of its last."""
    request = Request(id=uuid.uuid4().hex, config=config, checks=None, floors=floors, revision=generation.revision)
    request["balancer_seconds"] = dig(generation.snapshot.orders.request, "balancer_seconds", default=0)
    return request
