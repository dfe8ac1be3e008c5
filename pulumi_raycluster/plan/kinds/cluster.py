"""A RayCluster takes every edit in place, and restarts the pods that the edit changes."""

import json

from ...render.instance import Instance
from ...render.labels import gang_of
from ...render.versions import RENDER_VERSION, Feature
from ...render.workloads import workloads
from ...spec.groups import HEAD_GROUP
from ...spec.tree import Json
from ..capacity import join
from ..edits import restarted_groups
from ..generations import Neighbours
from ..models import pulls
from ..planner import Pick, Planner
from ..reasons import not_known
from ..record import PlanRecord, restore
from ..summary import NO_RESTART, Edit, Summary, creation

_WORK_LOST = "running work is lost"


class ClusterPlanner(Planner):
    kind = "RayCluster"

    def choose(self, earlier: PlanRecord | None, after: Json, assumed: Json, neighbours: Neighbours) -> Pick:
        before = json.loads(earlier["spec"]) if earlier else None
        version = earlier["render_version"] if earlier else RENDER_VERSION
        summary = self.describe(before, after, version)
        # It takes a newer render version only with an edit that restarts all its pods anyway.
        if before and version != RENDER_VERSION:
            old, new = (restore(self.kind, each, render_version=version) for each in (before, assumed))
            if HEAD_GROUP in restarted_groups(old, new):
                version = RENDER_VERSION
        return Pick(render_version=version, summary=summary.stored())

    def summary_at_gate(self, passed: PlanRecord | None, wanted: PlanRecord) -> str:
        """An edit reaches the pods whether or not it passes, so the Plan knows best what they run."""
        return wanted["summary"]

    def describe(self, before: Json | None, after: Json, render_version: int = RENDER_VERSION) -> Summary:
        if before is None:
            return creation(self.kind, after)
        edit = Edit(self.kind, before, after, render_version)
        if suspension := edit.suspension(loss=_WORK_LOST):
            return edit.with_losses(suspension)
        old, new, unknown = edit.old, edit.new, edit.risky_unknowns
        reasons, restarted = edit.reasons, restarted_groups(old, new)
        if not new.keeps_pods_of(old):
            gang = " as a new gang, which queues again" if _gang(old) != _gang(new) and _gang(new) else ""
            outcome, effect = f"restarts the head and all workers{gang}", _WORK_LOST
        elif restarted:
            outcome = f"restarts the workers of {join(restarted)}"
            effect = f"may restart pods, because {not_known(unknown)}" if unknown else ""
        elif unknown:
            outcome, reasons, effect = "may restart pods", not_known(unknown), reasons
        elif reasons:
            outcome, effect = "in place", NO_RESTART
        else:
            return edit.with_losses(edit.perhaps_in_place() or Summary(NO_RESTART))
        summary = Summary(
            outcome,
            reasons,
            [pulls(old, new) if old.has(Feature.RECORDS_IMAGE) else "", effect, *edit.resizing()],
            edit.growth(),
            effect != NO_RESTART,
        )
        if edit.stops_workers() and effect != _WORK_LOST:
            summary = summary.with_losses(["work on those workers is lost"])
        return edit.with_losses(summary)


def _gang(instance: Instance) -> str | None:
    return gang_of(workloads(instance)["head"])
