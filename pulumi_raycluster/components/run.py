"""One run of the program for one component, from top to bottom."""

import asyncio

import pulumi

from ..errors import RolloutError
from ..render.labels import Key
from ..rollout.kinds import UPDATES
from ..rollout.recorded import ReadRecord
from ..rollout.update import AnyUpdate
from .background import end_quietly_on_interrupt, in_thread, others_finished, repeating, start
from .graph import Graph, Outcome
from .planning import Mode, Planned
from .preview import announce
from .stages import Stage

_RUN_WHOLE = "run again without --target or --exclude."


def start_run(graph: Graph) -> asyncio.Future[Planned]:
    """Gives the cluster that clients reach once the run has ended."""

    async def run_or_fail() -> Planned:
        try:
            return await run(graph)
        except Exception as error:
            shown = pulumi.RunError(f"{graph.name}: {error}") if isinstance(error, RolloutError) else error
            graph.fail(shown)
            raise shown from None

    return start(run_or_fail())


async def run(graph: Graph) -> Planned:
    planned = await graph.planning.planned
    if planned.mode is Mode.UP:
        return await _up(graph, planned)
    await graph.apply_cluster(planned)
    passed = await graph.apply_gate(planned, Outcome())
    graph.apply_front(passed)
    if passed.mode is Mode.PREVIEW:
        await announce(graph, planned, passed)
    return passed


async def _up(graph: Graph, planned: Planned) -> Planned:
    end_quietly_on_interrupt()
    wanted = planned.instance
    session = await in_thread(graph.planning.connect, wanted.namespace, graph.reporter())
    update = await in_thread(UPDATES[wanted.spec.kind], session, wanted)
    with repeating(update.keep_alive):
        return await _update(graph, planned, update)


async def _update(graph: Graph, planned: Planned, update: AnyUpdate) -> Planned:
    wanted, providers = planned.instance, await in_thread(graph.planning.providers)
    await in_thread(update.prepare, planned.namespaces, is_new=graph.planning.creating, providers=providers)
    await in_thread(update.upload, graph.planning.files.contents)

    graph.hooks.update = update
    created = await graph.apply_cluster(planned)
    outcome = await _wait(graph, update, created=created)
    passed = await graph.apply_gate(planned, outcome)
    graph.apply_front(passed)
    if not outcome.ready or passed.mode is Mode.SKIPPED:
        return passed

    if passed.instance.generation != wanted.generation:
        cause = f"{wanted.name} is ready, but gets no traffic, as --target or --exclude skipped its Gate."
        raise await in_thread(update.give_up, RolloutError(cause, _RUN_WHOLE))
    if passed.instance == wanted and all([await stage.exists() for stage in graph.fronts]):
        if left_out := _left_out(graph.fronts):
            raise left_out
        await in_thread(update.finish, await _records(graph.fronts), outcome.ready)
    return passed


async def _wait(graph: Graph, update: AnyUpdate, *, created: bool) -> Outcome:
    """A failure is shown here, and fails the Gate, which keeps the engine from going on."""
    try:
        if not created and update.has_made_room:
            raise await in_thread(update.give_up, RolloutError("Pulumi has not created the whole new generation."))
        if not created:
            return Outcome()
        if left_out := _left_out(graph.stages):
            raise await in_thread(update.give_up, left_out)
        return Outcome(await in_thread(update.wait, await _records(graph.stages)))
    except RolloutError as error:
        graph.reporter().error(str(error))
        await others_finished()
        return Outcome(problem=f"{graph.name} {update.failure}; the reason is shown above.")


async def _records(stages: list[Stage]) -> dict[Key, ReadRecord]:
    return {key: read for stage in stages for key, read in (await stage.records()).items()}


def _left_out(stages: list[Stage]) -> RolloutError | None:
    """The error for an edit that the engine has applied only in part."""
    names = ", ".join(f"{kind} {name!r}" for stage in stages for kind, name in stage.not_edited())
    return RolloutError(f"The edit has not reached {names}.", _RUN_WHOLE) if names else None
