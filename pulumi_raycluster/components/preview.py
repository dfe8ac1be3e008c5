"""A component's line in a preview: what the edit does, and what Pulumi does beyond it."""

from dataclasses import replace

import pulumi

from ..plan.record import load_record
from ..plan.summary import Summary
from ..plan.unplanned import UNTOLD, EngineSteps
from ..render.instance import Instance
from ..render.labels import key_of
from ..render.objects import all_objects
from ..rollout.kinds import PLANNERS
from .graph import Graph
from .planning import Planned


async def announce(graph: Graph, planned: Planned, passed: Planned) -> None:
    await graph.front.exists()
    before, summary = await _edit(graph, planned, passed)
    unplanned = (await _engine_steps(graph, before, passed.instance)).unplanned(summary) if before else None
    if unplanned:
        pulumi.log.warn(f"{graph.name}: {summary.along_with(unplanned) if summary else unplanned}", graph.component)
    elif summary:
        log = pulumi.log.warn if summary.weakens else pulumi.log.info
        log(f"{graph.name}: {summary}", graph.component)
    elif (gate := graph.gate_before()) and planned.record:
        plan = load_record(planned.record)
        if standing := PLANNERS[plan["kind"]].standing(load_record(gate), plan):
            pulumi.log.info(f"{graph.name}: {standing}", graph.component)


async def _edit(graph: Graph, planned: Planned, passed: Planned) -> tuple[Instance | None, Summary | None]:
    """The cluster that last passed, if any has, and the summary of the edit, if there is one."""
    if await graph.gate_output("passed").is_known():
        return passed.instance, None
    recorded = graph.gate_before()
    if not recorded and await graph.front.existed_before():
        # The Gate is being replaced.
        return passed.instance, UNTOLD if planned.earlier_revision != planned.instance.revision else None
    stored = await graph.gate_output("summary").future()
    return planned.as_recorded(recorded) if recorded else None, Summary.restored(stored) if stored else None


async def _engine_steps(graph: Graph, before: Instance, after: Instance) -> EngineSteps:
    steps, created = replace(graph.hooks.steps, suspended=before.spec.suspend), graph.hooks.created
    if created and before.namespace == after.namespace:
        steps.replaced = {key_of(each) for each in all_objects(before)} & created
        steps.new_provider = bool(steps.replaced) and await graph.stages[-1].has_new_provider()
    if graph.planning.creating:
        steps.replaced.add(("Plan", graph.name))
    return steps
