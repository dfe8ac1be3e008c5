"""A RayJob runs once for each revision: an edit that changes what runs, or the pods that it runs on."""

import json
from typing import cast

from ...render.autoscaler import outgrows_autoscaler
from ...render.kinds.job import JobInstance
from ...render.versions import RENDER_VERSION, Feature
from ...spec.components import marks_of
from ...spec.marks import LIVE, SIZE
from ...spec.problems import Path
from ...spec.tree import Json
from ..capacity import capacity, needs
from ..edits import changed_paths, unknown_paths
from ..generations import Neighbours
from ..planner import Pick, Planner
from ..reasons import not_known
from ..record import PlanRecord, restore
from ..safety import weaker_access
from ..summary import Edit, Summary, clause

_FIRST = "it has not succeeded yet"
#: An earlier runner would drop these, and only a new revision gets a new runner.
_OF_DURABLE_RUNS = ("max_restarts", "log_storage")


class JobPlanner(Planner):
    kind = "RayJob"

    def choose(self, earlier: PlanRecord | None, after: Json, assumed: Json, neighbours: Neighbours) -> Pick:
        if not earlier:
            return Pick(RENDER_VERSION)
        paths = changed_paths(json.loads(earlier["spec"]), assumed)
        is_outdated = earlier["render_version"] < Feature.DURABLE_RUNS
        calls_for_a_run = any(_calls_for_a_run(path) or (is_outdated and path[0] in _OF_DURABLE_RUNS) for path in paths)
        if calls_for_a_run or outgrows_autoscaler(
            restore(self.kind, assumed, render_version=earlier["render_version"])
        ):
            return Pick(RENDER_VERSION, earlier["generation"] + 1)
        return Pick(earlier["render_version"], earlier["generation"])

    def summary_at_gate(self, passed: PlanRecord | None, wanted: PlanRecord) -> str:
        after = json.loads(wanted["spec"])
        if not passed:
            return _runs(cast(JobInstance, restore(self.kind, after)), _FIRST).stored()
        return self.describe(
            json.loads(passed["spec"]), after, is_new=passed["generation"] != wanted["generation"]
        ).stored()

    def describe(self, before: Json, after: Json, *, is_new: bool) -> Summary:
        """`is_new` says that the revision is another than the last that passed."""
        edit = Edit(self.kind, before, after)
        old, new = cast(JobInstance, edit.old), cast(JobInstance, edit.new)
        is_guest = old.spec.existing_cluster or new.spec.existing_cluster
        weakens = [] if is_guest else list(weaker_access(old.spec, new.spec))
        unknown = [path for path in unknown_paths(after) if _calls_for_a_run(path)]
        if new.spec.suspend:
            stops = not old.spec.suspend
            return Summary("is suspended", effects=["stops any run" if stops else ""], downtime=stops, weakens=weakens)
        starts_waiting = new.spec.wait and not old.spec.wait
        timing = [(each.schedule, each.time_zone, each.suspend) for each in (old.spec, new.spec)]
        if not (is_new or unknown or starts_waiting) and timing[0] == timing[1]:
            return Summary("runs nothing now", edit.reasons, weakens=weakens)
        # Whether a run of the same revision has succeeded meanwhile is known only in the cluster.
        summary = _runs(new, edit.reasons or "another revision was tried since", surely=is_new)
        if unknown and not is_new:
            summary = _runs(new, not_known(unknown), surely=False)
        in_progress = (
            "stops a run that is in progress" if new.spec.stop_on_edit else "first waits for any run in progress"
        )
        effects = [*summary.effects, in_progress]
        return Summary(summary.outcome, summary.reason, effects, summary.needs, new.spec.stop_on_edit, weakens)


def _calls_for_a_run(path: Path) -> bool:
    marks = marks_of(path)
    return LIVE not in marks or (SIZE in marks and path != ("suspend",))


def _runs(job: JobInstance, reason: str, *, surely: bool = True) -> Summary:
    spec, cost = job.spec, needs(capacity(job)).replace(" more", "")
    where = f"on the cluster {spec.existing_cluster.name}, with no pod restarted" if spec.existing_cluster else ""
    grows = "autoscaling may add workers" if spec.cluster.autoscaling else ""
    if spec.suspend:
        return Summary("is suspended, and runs nothing")
    if not spec.runs_in_up:
        times = [f"at '{spec.schedule}' {spec.time_zone or 'UTC'}"] * bool(spec.schedule) + [
            "on demand"
        ] * spec.on_demand
        outcome = f"runs nothing now, and then {' and '.join(times)}"
        return Summary(
            outcome,
            effects=[where, grows, clause("from its next run, {}", reason.replace(_FIRST, ""))],
            needs=clause("{} during each run", cost),
        )
    waits = "up waits for its result" if spec.wait else "up does not wait for its result"
    return Summary("runs" if surely else "may run", reason, [where, grows, waits], clause("{} until it ends", cost))
