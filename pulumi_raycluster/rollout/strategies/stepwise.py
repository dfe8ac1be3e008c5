"""Replaces the workers a few at a time, while both generations answer. It needs room for the surge alone."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from ...errors import DoesNotFit, RolloutError
from ...kube.rights import missing_rights
from ...kube.sidecar_status import read_step, send_step
from ...plan.capacity import capacity, needs
from ...plan.steps import Move, Sizes, limits_of
from ...plan.summary import Summary, clause, hurdles
from ...render.kinds.service import ServiceInstance
from ...render.stepwise import share_service_name
from ...render.versions import Feature
from ...spec.stepwise import step_obstacles
from ..generations import Generations
from ..steps.side import Side
from ..steps.split import no_way
from ..switch import Switch
from ..wait.readiness import Ready
from ..wait.serve import WantedService
from .base import Rollout
from .blue_green import BlueGreen, shared_claims

_OLD_AGENT = "an older release of this package made the generation that serves"
_ADVICE = "set `strategy` to 'blue_green' or 'recreate' for this edit"


class Stepwise(BlueGreen):
    """Where there is nothing to step from, or `fall_back` applies, it is blue/green."""

    limits_surge = True

    def describe(self, old: ServiceInstance, new: ServiceInstance) -> Summary:
        move = _move(old, new)
        if obstacle := _obstacle(old, new):
            whole = super().describe(old, new)
            return replace(whole, effects=[f"not in steps, as {obstacle}", *whole.effects])
        if not (rounds := move.rounds(_none(move.rising), move.falling)):
            refusal = f"`up` refuses it unless autoscaling has added workers to the old generation, as {no_way(move)}"
            return Summary("stepwise", effects=[refusal])
        peak: dict[str, Fraction] = {}
        for each, falling in zip(rounds, [move.falling, *(each.falling for each in rounds)], strict=False):
            parts = capacity(new, workers=each.rising), capacity(old, workers=falling)
            peak = {unit: max(peak.get(unit, Fraction(0)), parts[0][unit] + parts[1][unit]) for unit in parts[0]}
        lowest = move.lowest_capacity(rounds)
        effects = [
            f"{len(rounds)} step{'' if len(rounds) == 1 else 's'}"
            + (" at the starting size, and autoscaling pauses meanwhile" if new.cluster.autoscaling else ""),
            "both versions answer meanwhile",
            f"capacity falls to {float(lowest):.0%}" if lowest < 1 else "capacity stays at 100%",
            shared_claims(old, new),
            hurdles(new) + (", at every step" if new.spec.canary else ""),
        ]
        return Summary("stepwise", effects=effects, needs=clause("{} until the end", needs(peak, capacity(old))))

    def objection(self, old: ServiceInstance, new: ServiceInstance) -> str | None:
        obstacle = None if new.spec.stepwise.fall_back else _obstacle(old, new)
        return obstacle and f"'stepwise' cannot work, as {obstacle}; change that, or {_ADVICE}"

    def prepare(self, rollout: Rollout) -> None:
        if not rollout.instance.spec.stepwise.fall_back and (obstacle := _live_obstacle(rollout)):
            raise RolloutError(f"The strategy 'stepwise' cannot work, as {obstacle}.\nNext: change that, or {_ADVICE}.")

    def settle(self, rollout: Rollout) -> None:
        if not _resumes(rollout):
            super().settle(rollout)

    def make_room(self, rollout: Rollout) -> None:
        """The new generation must know that it starts with nothing before its head does."""
        if not _has_workers_to_replace(rollout) or _resumes(rollout):
            return
        if obstacle := _live_obstacle(rollout):
            rollout.session.warn(f"This rollout is blue/green, as {obstacle}.")
        else:
            Side(rollout.session, rollout.instance, rollout.instance.name).send()

    def bring_up(self, rollout: Rollout, ask: Callable[[], WantedService]) -> Ready:
        session, instance = rollout.session, rollout.instance
        if not rollout.generations.rolls or not read_step(session.api, instance.name):
            return super().bring_up(rollout, ask)
        split = rollout.split_with(instance.name)
        try:
            split.step_forward(ask())
        except DoesNotFit as error:
            if split.touched or not instance.spec.stepwise.fall_back:
                raise
            session.warn(f"This rollout goes on as blue/green. {str(error).splitlines()[0]}")
            split.release_old()
            split.new.end_steps()
            return super().bring_up(rollout, ask)
        return self.start_whole(rollout, ask())

    def switch(self, rollout: Rollout, switch: Switch) -> Generations:
        generations = switch.complete()
        send_step(rollout.session.api, rollout.instance.name, None)
        return generations

    def retire(self, rollout: Rollout) -> None:
        super().retire(rollout)
        for name in rollout.generations.serving if rollout.generations.strays else ():
            rollout.session.api.delete("Service", share_service_name(name))

    def abort(self, rollout: Rollout, keep_seconds: float) -> str:
        name, old = rollout.instance.name, rollout.generations.outgoing
        if not old or not read_step(rollout.session.api, name):
            return super().abort(rollout, keep_seconds)
        try:
            rollout.split_with(name).step_back()
        except RolloutError as error:
            cause = str(error).partition("\nNext: ")[0]
            state = f"{old} and {name} stay as they are, and the next `up` continues from there."
            return f"Going back to {old} has failed too: {cause}\n{state}"
        return f"{name} is parked, and {old} has all the traffic again."


def _sizes(instance: ServiceInstance) -> Sizes:
    return {name: instance.cluster.pods_of(group) for name, group in instance.cluster.workers.items()}


def _none(sizes: Sizes) -> Sizes:
    return dict.fromkeys(sizes, 0)


def _move(old: ServiceInstance, new: ServiceInstance) -> Move:
    limits = limits_of(new.spec.stepwise, _sizes(old), _sizes(new))
    return Move(_sizes(new), _sizes(old), limits, keeps_worker=not old.spec.serve_on_head)


def _obstacle(old: ServiceInstance, new: ServiceInstance) -> str | None:
    move = _move(old, new)
    reasons = [reason for each in (new, old) for _, reason in step_obstacles(each.spec)]
    reasons += [] if old.has(Feature.STEERS_CONTROLLER) else [_OLD_AGENT]
    # Under autoscaling, only `up` knows the sizes.
    reasons += [] if old.cluster.autoscaling or move.rounds(_none(move.rising), move.falling) else [no_way(move)]
    return next(iter(reasons), None)


def _resumes(rollout: Rollout) -> bool:
    forward = rollout.generations.forward
    name = rollout.instance.name
    # Without a step of its own, it was parked on the way back.
    return forward is not None and forward["generation"] == name and bool(read_step(rollout.session.api, name))


def _has_workers_to_replace(rollout: Rollout) -> bool:
    old = rollout.generations.outgoing
    if not old or not rollout.generations.rolls or rollout.generations.standby or rollout.instance.spec.suspend:
        return False
    return any(not pod.is_head for pod in Side(rollout.session, rollout.instance, old).observe().live_pods)


def _live_obstacle(rollout: Rollout) -> str | None:
    """For a run that skipped the preview, and for what only the running generation can tell."""
    if not _has_workers_to_replace(rollout) or _resumes(rollout):
        return None
    instance, split = rollout.instance, rollout.split_with(rollout.instance.name)
    snapshot = split.old.observe()
    reasons = [reason for _, reason in step_obstacles(instance.spec)]
    if not snapshot.report or not split.old.is_serving():
        reasons.append(f"{split.old.name} is not serving")
    elif obstacle := snapshot.report.get("step_obstacle", _OLD_AGENT):
        reasons.append(obstacle)
    if sum(each["kind"] == "StatefulSet" for each in snapshot.workloads.values()) > 1:
        reasons.append(f"{split.old.name} has a gang or a multi-host group")
    reasons += [
        f"the deployer lacks the right {each!r}"
        for each in missing_rights(rollout.session.api, {"Pod": ("patch",)}).values()
    ]
    move = split.move(split.old.whole_sizes(), _sizes(instance))
    reasons += [] if move.rounds(_none(move.rising), move.falling) else [no_way(move)]
    return next(iter(reasons), None)
