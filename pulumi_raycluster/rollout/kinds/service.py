"""A RayService is done when a generation runs its applications and has the traffic."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from ...agent.protocol import timestamp
from ...errors import DoesNotFit, Refused, RequestsFailed, RolloutError, StillQueued, Superseded, Unreachable
from ...kube.rights import missing_rights
from ...kube.snapshot import is_head
from ...loop.goal import Engine, Goal, Holding, Keeping
from ...loop.readiness import Ready
from ...loop.session import Session
from ...loop.state import Generation, State, replica_counts
from ...plan.kinds.service import refuse_move
from ...plan.ladder import Ladder, Sizes, hosts_of, needs_of
from ...plan.steps import Move
from ...plan.strategies import OLD_AGENT, OTHER_STRATEGY, STRATEGIES, outdated
from ...render.agent import config_digest
from ...render.gateway import ROUTE_KINDS
from ...render.gateway_policies import POLICY_KINDS
from ...render.kinds.service import ServiceInstance
from ...render.labels import OWNER_LABEL, SERVICE_LABEL, WATCHDOG_LABEL, gang_among, group_of, is_stable
from ...render.services import client_services
from ...render.shape import shape_of
from ...render.workloads import workloads
from ...spec.stepwise import step_obstacles
from ...spec.tree import Json, dig
from .. import fewer_workers
from ..gateway_policies import apply_policies, check_policy_rights
from ..going_back import describe_going_back
from ..image_pull import pull_for_generation
from ..saved_logs import drop_saved_logs, has_saved_logs, holder_of, last_traceback, save_logs
from ..update import Update
from ..wait.gateway import try_changed_routes, try_transformed_route, wait_until_accepted
from ..wait.queue import beside_old_generation
from ..wait.serve import serve_warnings
from ..watchdog import Watchdog

#: For the promotion of a held generation that has failed, where the program asks for no trial.
_RETRIAL_SHARE = 0.1


class ServiceUpdate(Update[ServiceInstance]):
    def __init__(self, session: Session, instance: ServiceInstance) -> None:
        self._watchdog = Watchdog(session, instance)
        super().__init__(self._watchdog.session, instance)
        self._strategy = STRATEGIES[instance.spec.strategy]
        #: The generation that had the traffic when the run began, if that is not the wanted one.
        self._previous: Generation | None = None
        self._in_steps = False
        self._at_workloads = threading.Lock()
        #: Whether load balancers use the wanted generation's pods already when the engine switches to it.
        self._is_in_use = False
        self._overlap_seconds = 0.0
        self._is_first = False
        self._has_failed_hold = False
        #: Since when the wanted generation is held, if it is to be.
        self._held_since = ""
        #: Why no workload may be created. The engine asks once for each.
        self._refusal: RolloutError | None = None

    def keep_alive(self) -> None:
        self._watchdog.renew()

    def before_update(self, manifest: Json, earlier: Json) -> None:
        super().before_update(manifest, earlier)
        if manifest["kind"] in ROUTE_KINDS:
            try_transformed_route(self.session, self.instance, manifest)

    def give_up(self, error: RolloutError) -> RolloutError:
        """Goes back to the generation that serves. Its last good config must not wait for the logs to be saved."""
        try:
            if not isinstance(error, Superseded | Unreachable):
                self.session.check_turn()  # A run that was cut off takes the watchdog's work for a fault.
        except Superseded as taken_over:
            error = taken_over
        except RolloutError:
            pass  # Going back meets it again, and reports it.
        if isinstance(error, Superseded):
            return error
        if isinstance(error, StillQueued) and not self._previous:
            self._watchdog.disarm()
            return super().give_up(error)
        state = None if self._previous or not self._has_served() else self._go_back(error)
        if not isinstance(error, StillQueued | Unreachable):
            self._save_logs(error)
        state = state or self._go_back(error)
        if not isinstance(error, Unreachable):
            self._note("RolloutFailed", f"{error.cause} {state}", warning=True)
        return error.leaving(state)

    @property
    def _needs_jobs(self) -> bool:
        spec = self.instance.spec
        pulls = self._strategy.stops_old_first or self._strategy.in_steps
        return super()._needs_jobs or pulls or bool(spec.keep_failed_seconds or spec.keep_previous_seconds)

    @property
    def _own_kinds(self) -> list[str]:
        spec = self.instance.spec
        policies = POLICY_KINDS.get(spec.gateway.policies, ()) if spec.gateway else ()
        return [*policies, *(["CronJob", "ServiceAccount"] if spec.go_back_after_seconds else [])]

    def _check(self, namespaces: Iterable[str], *, is_new: bool) -> None:
        self._refuse_move(namespaces)
        super()._check(namespaces, is_new=is_new)

    def _make_way(self) -> None:
        is_resumed = self._take_over()
        instance, state = self.instance, self._observe()
        self._is_first = not state.serving and not instance.spec.suspend
        if state.serving and state.serving.name != instance.name:
            self._previous = state.serving
            self._follow_hold(state, state.serving)
            self._choose_way(state, state.serving)
            self._overlap_seconds = 0 if self._held_since else self._possible_overlap(state)
        # A cancelled run may have left the load balancers with no pod, or with pods that they have yet to check.
        has_served = _keeps_answering(state.serving) and not self._previous and not is_resumed
        self._is_in_use = has_served or bool(self._held_since)
        check_policy_rights(self.session.api, instance)
        try_changed_routes(self.session, instance)
        if self._previous or state.phase != "steady":
            self._watchdog.arm(state)
        if self._previous and state.held != state[instance.name]:
            self._note("RolloutStarted", f"{instance.name} is to replace {self._previous.name}.")
        state = self._advance(Engine.WAITING, state)
        if state.serving and not self._previous and not instance.spec.suspend:
            fewer_workers.note_sizes(self.session.api, instance, state.serving.snapshot, config_digest(instance.spec))
        super()._make_way()

    def _follow_hold(self, state: State, old: Generation) -> None:
        spec, is_held = self.instance.spec, state.held == state[self.instance.name]
        if failure := (old.hold_failure if is_held else None) or state[self.instance.name].lost_share:
            lost = f"{self.instance.name} lost its share at {failure['at']}, as {failure['cause']}."
            self.session.warn(f"{lost} It gets no traffic until it passes a trial again.")
            self._has_failed_hold = True
        if not spec.holds or not (old.has_head or is_held):
            return
        if spec.suspend:
            raise RolloutError("A new version cannot be held while suspended.", "promote or revert it first.")
        if spec.canary and spec.canary.share and old.snapshot.report and "hold" not in old.snapshot.report:
            cause = f"{old.name} cannot hand on a lasting share, as an older release of this package made it."
            raise RolloutError(cause, "set `promote` to True for this edit, or `share` to 0.")
        self._held_since = old.hold["since"] if is_held and old.hold else timestamp()

    def _take_over(self) -> bool:
        """Returns whether a cancelled run has left its watchdog. This run's own is there before that one goes."""
        labels = [found["metadata"]["labels"] for (kind, _), found in self._existing.items() if kind == "ConfigMap"]
        if earlier := [each[WATCHDOG_LABEL] for each in labels if WATCHDOG_LABEL in each]:
            self._watchdog.arm(self._observe())
            self._watchdog.replace_earlier(earlier)
        return bool(earlier)

    def _possible_overlap(self, state: State) -> float:
        """A Service has one port number for all its pods."""
        wanted, seconds = client_services(self.instance)["serve-svc"], self.instance.spec.balancer_seconds
        live = [each for each in state.live_services if each["metadata"]["name"] == wanted["metadata"]["name"]]
        if seconds and live and not _serve_ports(live[0]) <= _serve_ports(wanted):
            self.session.warn("Serve's port changes, so load balancers have no target until they check the new pods.")
            return 0
        return seconds

    def _before_pods(self) -> None:
        with self._at_workloads:
            if self._is_first and not self._watchdog.is_armed:
                self._watchdog.arm(self._observe())
            if self._refusal:
                raise self._refusal
            if self._previous and not self.has_made_room:
                self.has_made_room = True
                try:
                    self._pull_images(self._previous)
                    self._advance(Engine.AT_WORKLOADS)
                except RolloutError as error:
                    self._refusal = error
                    raise

    def _pull_images(self, old: Generation) -> None:
        stops_old = self._strategy.stops_old_first or self._in_steps
        if stops_old and not self.instance.spec.suspend and not self._held_since:
            pull_for_generation(self.session, self.instance, old.name, self._announced)

    def _bring_up(self) -> Ready:
        if self._is_first:
            self._watchdog.arm(self._observe())
        try:
            state = self._advance(Engine.APPLIED)
        except DoesNotFit as error:
            old = self._observe().serving
            if not self.instance.spec.stepwise.fall_back or not old or old.forwarded or old.has_shrunk:
                raise
            self.session.warn(f"This rollout goes on as blue/green. {error.cause}")
            self._in_steps = False
            state = self._advance(Engine.APPLIED)
        self._is_in_use = self._is_in_use or bool(state.overlap)
        snapshot = state[self.instance.name].snapshot
        for warning in serve_warnings(snapshot):
            self.session.warn(warning)
        applications = dig(snapshot.report, "applications", default={})
        statuses = {name: application["status"] for name, application in applications.items()}
        serving = state.serving.number if state.serving else 0
        return Ready(statuses, serving=serving, held_since=self._held_since)

    def _switch(self, *, running: bool) -> None:
        session, instance, state = self.session, self.instance, self._observe()
        serving = self._previous.name if self._previous and self._held_since else instance.name
        if not state.serving or state.serving.name != serving:
            raise RolloutError(
                f"{instance.name} is ready, but the Services lead elsewhere: they were left out by --target, or edited "
                "by hand.",
                "run `pulumi up --refresh` without --target.",
            )
        if running:
            try:
                self._routes.wait_for_endpoints(serving)
            except RolloutError as error:
                raise error.leaving("No older generation was stopped.") from None
        try:
            # Before the drain, which takes minutes: a health check may have to follow Serve to another port.
            if running and (apply_policies(session, instance) or not self._is_in_use):
                self._routes.allow_for_balancers(instance.spec.balancer_seconds)
        except RolloutError:
            self._retire_the_rest()
            raise
        self._retire_the_rest()
        # After a switch, the drain has given it time.
        if self._held_since or (running and not self._previous):
            self._routes.wait_for_preview()
        if not self._held_since and (self._previous or self._is_first):
            self._note("RolloutSucceeded", f"{instance.name} has all the traffic.")
        if running:
            wait_until_accepted(session, instance)

    def _retire_the_rest(self) -> None:
        self._advance(Engine.DONE)
        self._routes.wait_for_balancers()
        self._watchdog.disarm()
        if has_saved_logs(self._existing.get(("Secret", holder_of(self.instance.name)))):
            drop_saved_logs(self.session.api, self.instance.name)

    def _goal(self, engine: Engine, state: State) -> Goal:
        spec, old, goal = self.instance.spec, self._previous, super()._goal(engine, state)
        canary, is_retried = spec.canary, self._has_failed_hold and not self._held_since
        if canary and self._held_since:
            holding = Holding(canary.share, canary.seconds, canary.max_error_rate, canary.max_latency_ratio)
            goal = replace(goal, holding=holding, held_since=self._held_since)
        goal = replace(
            goal,
            request=self._request,
            stops_old_first=self._strategy.stops_old_first,
            canary_share=(canary.share if canary else None) or (_RETRIAL_SHARE if is_retried else None),
            overlap_seconds=self._overlap_seconds,
            standby_stays=bool(spec.keep_previous_seconds) and not spec.suspend and not old,
        )
        if old and self._in_steps:
            move = self._move(state[old.name], goal.sizes or {})
            return replace(goal, ladder=move.rising, limits=move.limits)
        if old and spec.keep_previous_seconds and not spec.suspend:
            return replace(goal, keeping=Keeping(old.name, spec.keep_previous_seconds, standby=True))
        return goal

    def _move(self, old: Generation, sizes: Mapping[str, int]) -> Move:
        """`sizes` are the wanted pods of each workload."""
        spec, counts, workers = self.instance.spec, replica_counts(old.snapshot), Sizes()
        for workload in workloads(self.instance).values():
            if not is_head(workload):
                workers[group_of(workload)] = workers.get(group_of(workload), 0) + sizes[workload["metadata"]["name"]]
        shape = shape_of(spec)
        rising = Ladder(workers, needs_of(shape, counts, is_old=False), hosts_of(spec.cluster))
        falling = replace(old.ladder, needs=needs_of(old.shape or shape, counts, is_old=True))
        return Move.within(spec.stepwise, rising, falling, keeps_worker=not old.head_answers)

    def _choose_way(self, state: State, old: Generation) -> None:
        """Refuses what the strategy cannot do, for a run that skipped the preview or what only the cluster tells."""
        spec, target = self.instance.spec, state[self.instance.name]
        if not self._strategy.starts_pods:
            raise RolloutError(
                f"strategy 'none' forbids new pods, and this edit needs them: {old.name} cannot take it.",
                "undo the edit, or set strategy to 'blue_green' or 'recreate'.",
            )
        if self._strategy.stops_old_first and self._has_failed_hold:
            raise RolloutError(f"{target.name} has failed, and 'recreate' cannot try it again.", "use 'blue_green'.")
        if self._strategy.stops_old_first:
            # If the engine cannot create a workload, no Gate runs to start the old generation again.
            if objections := list(filter(None, map(self.session.api.objection, workloads(self.instance).values()))):
                raise RolloutError("\n".join(objections), "correct `pod_template`. Nothing was stopped.")
        elif self._strategy.in_steps and not spec.suspend and not target.standby:
            resumes = state.stepping == target and target.at_step
            self._in_steps = any(old.workers.values()) or old.at_step
            if self._in_steps and not resumes and (obstacle := self._step_obstacle(state, old)):
                if not spec.stepwise.fall_back:
                    cause = f"The strategy 'stepwise' cannot work, as {obstacle}."
                    raise RolloutError(cause, f"change that, or {OTHER_STRATEGY}.")
                self.session.warn(f"This rollout is blue/green, as {obstacle}.")
                self._in_steps = False

    def _step_obstacle(self, state: State, old: Generation) -> str | None:
        spec, snapshot = self.instance.spec, old.snapshot
        for _, reason in step_obstacles(spec):
            return reason
        if not snapshot.report or not old.answers:
            return f"{old.name} is not serving"
        if obstacle := snapshot.report.get("step_obstacle", OLD_AGENT) or outdated(self.instance):
            return obstacle
        if gang_among(snapshot.workloads.values()):
            return f"{old.name} is a gang in a queue"
        for right in missing_rights(self.session.api, {"Pod": ("patch",)}).values():
            return f"the deployer lacks the right {right!r}"
        move = self._move(old, super()._goal(Engine.WAITING, state).sizes or {})
        return None if move.rounds({}, old.whole) else move.obstacle

    def _still_queued(self, workload: Json, reason: str) -> str | None:
        if not self._previous or self._strategy.stops_old_first:
            return None
        return beside_old_generation(self.session.api, self._previous.snapshot, workload, reason)

    def _has_served(self) -> bool:
        return any(kind == "Service" and is_stable(found) for (kind, _), found in self._existing.items())

    def _go_back(self, error: RolloutError) -> str:
        """Runs the loop with the goal of what serves now, and returns a line on the state that it leaves."""
        spec, name = self.instance.spec, self.instance.name
        keeps = spec.keep_failed_seconds and not isinstance(error, StillQueued | Unreachable)
        try:
            before = self._observe()
            goal = Goal(
                target=before.serving.name if before.serving else None,
                engine=Engine.DONE,
                failed_request=self._request,
                keeping=Keeping(name, spec.keep_failed_seconds, standby=False) if keeps else None,
                standby_stays=True,
            )
            after = self._converge(before, goal, lambda *_: None)
            self._watchdog.disarm()
            return describe_going_back(before, after, name)
        except RolloutError as trouble:
            old = self._previous.name if self._previous else name
            if self.has_made_room and self._strategy.stops_old_first:
                left = f"{old} is DOWN"
            elif self._in_steps:
                left = f"{old} and {name} may still share the traffic"
            else:
                left = f"{old} keeps the traffic" if self._has_served() else "Nothing serves"
            goes_on = "the watchdog or the next `up`" if self._watchdog.is_armed else "the next `up`"
            return f"Going back has failed too: {trouble.cause}\n{left}, and {goes_on} goes on from there."

    def _save_logs(self, error: RolloutError) -> None:
        instance = self.instance
        try:
            logs = save_logs(self.session, instance.name)
        except RolloutError as trouble:
            self.session.warn(f"The logs of {instance.name} could not be saved. {trouble}")
            return
        if isinstance(error, RequestsFailed) and (traceback := last_traceback(logs)):
            error.evidence = f"{error.evidence}\n{traceback}".lstrip("\n")
        if logs:
            command = f"pulumi-raycluster logs {instance.spec.name} -n {instance.namespace}"
            error.leaving(f"The logs are saved: `{command} --generation {instance.generation} --saved`")

    def _refuse_move(self, namespaces: Iterable[str]) -> None:
        """For a run that skipped the preview. `namespaces` are all that the service was ever asked to be in."""
        instance = self.instance
        for namespace in namespaces:
            api, services = self.session.api.within(namespace), []
            with suppress(Refused):  # A deployer that may not look there has deployed nothing there.
                services = api.find("Service", {OWNER_LABEL: instance.owner}, metadata_only=True)
            for service in filter(is_stable, services):
                served = {"name": service["metadata"]["labels"][SERVICE_LABEL], "namespace": namespace}
                refuse_move(served, {"name": instance.spec.name, "namespace": instance.namespace})


def _keeps_answering(generation: Generation | None) -> bool:
    """Workers that have lost their head are still Ready for a moment."""
    return bool(generation and generation.answers and generation.snapshot.head and generation.snapshot.head.ready)


def _serve_ports(service: Json) -> set[object]:
    return {port.get("targetPort", port["port"]) for port in service["spec"]["ports"] if port["name"] == "serve"}
