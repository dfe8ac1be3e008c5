"""Decide: from the state and the goal to the next action. docs/architecture.md explains the loop.

The first rule that applies wins, and then the state is read again. So each rule may assume that none above it applies.
Capacity comes before traffic, and traffic goes before capacity, which is why any write may be a run's last.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from ..errors import RolloutError
from ..plan.ladder import Ladder, Sizes
from ..plan.steps import Limits, Move, Round
from ..spec.tree import dig
from . import actions as do
from .goal import Engine, Goal, Holding
from .state import Generation, State

Actions = Iterator[do.Action]

#: The old generation must answer some requests, to be compared with.
_MOST_TRIED = 0.9


def decide(state: State, goal: Goal) -> do.Action | None:
    """Returns None when the goal is reached, or when the next step is the engine's."""
    return next(_rules(state, goal), None)


def _rules(state: State, goal: Goal) -> Actions:
    serving, stepping = state.serving, state.stepping
    # The generation whose traffic the target is to take.
    old = serving if serving and serving.name != goal.target else None
    in_steps = bool(old) and goal.limits is not None
    is_in_the_way = bool(old and goal.stops_old_first and (old.running or old.at_step))

    overlap = state.overlap
    if overlap and not (old and overlap.new == goal.target and goal.engine == Engine.APPLIED):
        yield do.EndOverlap(serving.name if serving else overlap.old)
    for service, selected in state.services.items():
        if serving and selected not in (serving.name, goal.target):
            yield do.Point(serving.name, service)
    held = state.held if _hold_stays(state, goal) else None
    # The engine may have pointed it at a target that is yet to serve.
    if serving and state.preview and state.preview[1] not in ((held or serving).name, old and goal.target):
        yield do.Point((held or serving).name, state.preview[0])
    for generation in state.generations.values():
        if generation.hold and not (held and generation == serving):
            yield do.EndHold(generation.name)
    if serving and stepping:
        resumes = in_steps and not goal.holding and stepping.name == goal.target and stepping.at_step
        if not resumes and not (old and goal.stops_old_first):
            yield from _step_back(serving, stepping)
    if goal.target:
        # Without its step, the target's autoscaler would ask for the GPUs that the old generation still has.
        keeps_step = in_steps or is_in_the_way
        yield from _release(state[goal.target], is_serving=bool(serving) and not old, keeps_step=keeps_step)
    for generation in state.generations.values():
        if generation not in (serving, stepping, held) and generation.name != goal.target:
            yield from _free(generation, goal)
        if generation.share_address and not generation.at_step and not _is_forwarded_to(state, generation):
            yield do.CloseShare(generation.name)
    if not goal.target or goal.engine < Engine.AT_WORKLOADS:
        return

    target = state[goal.target]
    if old and is_in_the_way:
        yield do.Stop(old.name, remember=True)
    # The new generation must know that it starts with nothing before its head does.
    if in_steps and not target.at_step and target.can_be_told:
        yield do.BeginSteps(target.name, float(goal.ladder.capacity_of(target.workers)))
    if goal.engine < Engine.APPLIED:
        return

    if goal.suspended:
        if target.running:
            yield do.Stop(target.name, remember=False)
    elif goal.sizes is None:
        yield from _put_back(target, goal)
    elif goal.engine < Engine.DONE:
        if goal.request and target.request != goal.request:
            yield do.Ask(target.name)
        if old and goal.holding and not old.answers:
            yield do.AwaitReady(old.name, old.workers)
        if old and goal.limits is not None and goal.holding:
            yield from _take_first_step(old, target, goal, goal.limits)
        elif old and goal.limits is not None:
            yield from _step_forward(old, target, goal, goal.limits)
        else:
            yield from _start_whole(state, target, goal, goal.sizes)
        if old and old.answers and goal.overlap_seconds and not (overlap and overlap.is_ready):
            yield do.BeginOverlap(target.name, goal.overlap_seconds)
    elif old and goal.holding:
        yield from _hold(state, old, target, goal, goal.holding)
    elif target.has_minimums:
        yield do.DropMinimums(target.name)


def _hold_stays(state: State, goal: Goal) -> bool:
    """Until the switch that promotes it. Steps have a share of their own, and `recreate` would stop its forwarder."""
    if not (held := state.held) or not held.has_head:
        return False
    gives_way = goal.engine >= Engine.AT_WORKLOADS and (goal.limits is not None or goal.stops_old_first)
    return goal.hold_stays or (held.name == goal.target and (bool(goal.holding) or not gives_way))


def _hold(state: State, old: Generation, target: Generation, goal: Goal, holding: Holding) -> Actions:
    """Only now that the Gate has recorded it, or a cancelled run would leave it held."""
    has_passed = target.judged == _trial(target, goal)
    is_current = old.hold and asdict(holding).items() <= old.hold.items() and target.share_address
    # A trial that a killed run has left would pass for the held generation's share.
    if not is_current or old.canary or (has_passed and dig(old.hold, "id") != target.judged):
        yield do.SetHold(old.name, target.name, has_passed)
    if state.preview and state.preview[1] != target.name:
        yield do.Point(target.name, state.preview[0])


def _release(target: Generation, *, is_serving: bool, keeps_step: bool) -> Actions:
    """Undoes what an earlier run, or an earlier part of this one, holds the target to."""
    if target.expires and not (target.standby or is_serving):
        yield do.Retire(target.name)  # It has failed, and gets another try on fresh pods.
    if target.expires or (target.standby and is_serving):
        yield do.CancelExpiry(target.name, in_use=is_serving)
    if target.forward and not is_serving:
        yield do.BeginSteps(target.name, target.capacity or 0)
    if target.at_step and not keeps_step:
        yield do.EndSteps(target.name)


def _free(generation: Generation, goal: Goal) -> Actions:
    """For a generation that has no traffic and is to get none."""
    keeping = goal.keeping
    if keeping and keeping.generation == generation.name and generation.has_head and not generation.at_step:
        if not generation.kept_until:
            yield do.Keep(generation.name, keeping.seconds, keeping.standby)
    elif goal.standby_stays and generation.standby and generation.kept_until:
        return
    elif generation.running or generation.at_step or generation.expires or generation.standby:
        yield do.Retire(generation.name)


def _put_back(target: Generation, goal: Goal) -> Actions:
    if target.lost_workers:
        yield do.SettleWorkers(target.name, put_back=True)
    if target.parked:
        yield do.Scale(target.name, None)
    if target.request and target.request == goal.failed_request:
        yield do.Withdraw(target.name)


def _start_whole(state: State, target: Generation, goal: Goal, sizes: Mapping[str, int]) -> Actions:
    if target.parked or not _has_sizes(target, sizes):
        yield do.Scale(target.name, sizes)
    if not _is_ready(target, goal):
        yield do.AwaitReady(target.name, target.workers)
    if target.loses_workers:
        yield do.SettleWorkers(target.name, put_back=False)
    if (old := state.serving) and target.name not in state.services.values():
        yield from _judge(target, goal, _first_share(old, target, goal))


def _first_share(old: Generation, target: Generation, goal: Goal) -> float | None:
    """One that has answered real requests well needs no canary, and a return to a standby is urgent."""
    is_proven = (target.standby or dig(old.hold, "tried")) and not (old.hold_failure or target.lost_share)
    return None if is_proven else goal.canary_share


def _take_first_step(old: Generation, new: Generation, goal: Goal, limits: Limits) -> Actions:
    """The old generation gives up nothing, so it goes on autoscaling and can take the share back."""
    move = Move(goal.ladder, old.ladder, limits, keeps_worker=not old.head_answers)
    first = move.first_step()
    # The old generation's size may have changed since the hold began.
    workers = {group: max(size, new.workers.get(group, 0)) for group, size in first.items()} if old.hold else first
    share = goal.canary_share or 0
    if (obstacle := move.hold_obstacle(workers, share)) and share != dig(old.hold, "share"):
        raise RolloutError(f"{new.name} cannot be held, as {obstacle}.", "raise `stepwise.max_surge`.")
    yield from _grow(new, old, workers, move.rising, goal)
    yield from _judge(new, goal, _first_share(old, new, goal))


def _step_forward(old: Generation, new: Generation, goal: Goal, limits: Limits) -> Actions:
    """Until the new generation is whole. The engine's switch then gives it the rest of the traffic."""
    forward = old.forward
    if not forward or not new.share_address or new.share_address not in forward["url"] or forward["limits"] != limits:
        yield do.OpenShare(old.name, new.name, limits)
    if not old.confirmed:
        yield do.Confirm(old.name, old.forwarded)
    move = Move(goal.ladder, old.ladder, limits, keeps_worker=not old.head_answers)
    if not (step := _next_round(move, new, old)):
        raise RolloutError(f"No step is possible, as {move.obstacle}.", "raise `stepwise.max_surge`.")
    yield from _grow(new, old, step.rising, move.rising, goal)
    if goal.canary_share and step.share:
        # Under the canary's lease, while the old generation can still take the step back at once.
        later = max(old.forwarded, min(float(step.share), _MOST_TRIED))
        yield from _judge(new, goal, later if old.forwarded else min(float(step.share), goal.canary_share))
    if move.rising.capacity_of(step.rising) == 1:
        if goal.sizes and not _has_sizes(new, goal.sizes):
            yield do.Scale(new.name, goal.sizes)
        return
    if old.forwarded != float(step.share):
        yield do.SetShare(old.name, float(step.share))
    yield do.Shrink(old.name, step.falling)


def _step_back(old: Generation, new: Generation) -> Actions:
    """The same steps with the two exchanged, until the old generation is whole and alone."""
    move = Move(old.ladder, new.ladder, old.forward["limits"] if old.forward else {})
    can_share = old.forwarded and old.answers and new.answers and new.at_step
    if can_share and not old.is_whole and (step := _next_round(move, old, new)):
        yield from _grow(old, new, step.rising, move.rising, None)
        if old.forwarded > float(1 - step.share):
            yield do.SetShare(old.name, float(1 - step.share))
        if not old.confirmed:
            yield do.Confirm(old.name, old.forwarded)
        yield do.Shrink(new.name, step.falling, or_loses_share=True)
    if old.forwarded:
        yield do.SetShare(old.name, 0)
    if new.running and old.has_shrunk:
        yield do.Retire(new.name)
    yield do.EndSteps(old.name, regrow=True)


def _grow(rising: Generation, falling: Generation, workers: Sizes, ladder: Ladder, goal: Goal | None) -> Actions:
    # A pod that is stopping still holds its GPUs.
    for generation in (falling, rising):
        if generation.exiting:
            yield do.Shrink(generation.name, generation.workers)
    capacity = float(ladder.capacity_of(workers))
    has_workers = rising.workers == dict.fromkeys(rising.workers, 0) | workers
    if not has_workers or rising.capacity != capacity or rising.leaving or not rising.has_head:
        yield do.Grow(rising.name, workers, ladder)
    if not _is_ready(rising, goal):
        yield do.AwaitReady(rising.name, workers)


def _judge(target: Generation, goal: Goal, share: float | None) -> Actions:
    if share and target.judged != _trial(target, goal):
        yield do.Judge(target.name, share, _trial(target, goal))


def _trial(target: Generation, goal: Goal) -> str:
    return f"{goal.request} with {sum(target.workers.values()) if target.at_step else 'all'} workers"


def _next_round(move: Move, rising: Generation, falling: Generation) -> Round | None:
    rounds = move.rounds(rising.workers, falling.workers)
    return rounds[0] if rounds else None


def _is_ready(generation: Generation, goal: Goal | None) -> bool:
    """The failure of an earlier run's request does not count: the generation has gone back to its last good config."""
    has_failed = generation.rejected and goal is not None and generation.request == goal.request
    return not generation.missing and not has_failed


def _has_sizes(generation: Generation, sizes: Mapping[str, int]) -> bool:
    for name in {*sizes, *generation.sizes}:
        size, wanted = generation.sizes.get(name), sizes.get(name, 0)
        may_be_more = name in generation.autoscaled and name in sizes
        if size is None or size < wanted or (size > wanted and not may_be_more):
            return False
    return True


def _is_forwarded_to(state: State, generation: Generation) -> bool:
    shares = [share for other in state.generations.values() for share in (other.forward, other.hold) if share]
    return any(share["generation"] == generation.name for share in shares)
