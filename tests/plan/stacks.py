"""A service's Plan and Gate, taken through previews and updates by their real providers."""

import json
import os

from pulumi_raycluster.components.lifecycle import GateProvider, PlanProvider
from pulumi_raycluster.plan.record import load_record, store
from pulumi_raycluster.plan.summary import Summary
from pulumi_raycluster.rollout.kinds import PLANNERS
from tests.specs import parsed

SINCE = "2026-01-05T17:00:00Z"
RUN = {"prior_state_file": os.devnull, "login": "{}"}


def as_stored(inputs):
    """Pulumi's state has no integers."""
    return {key: float(value) if type(value) is int else value for key, value in inputs.items()}


class Stack:
    def __init__(self, *programs):
        self.plan, self.gate, self.serving = {}, {}, 0
        for data in programs:
            self.up(data)

    def check_plan(self, data, *, preview=False):
        given = {"kind": "RayService", "spec": store(parsed(data).dump()), "key": "k", "neighbours": "{}"}
        return PlanProvider().check(self.plan, {**given, "secrets": '{"values": {}}', **RUN, "preview": preview}).inputs

    def check_gate(self, plan, **found):
        given = {key: plan[key] for key in ("kind", "spec", "generation", "generations", "revision", "summary")}
        news = as_stored({**given, **RUN, "problem": "", "preview": not found, **found})
        return GateProvider().check(self.gate, news).inputs

    def preview(self, data):
        return self.check_gate(self.check_plan(data, preview=True))

    def fail(self, data):
        self.plan = as_stored(self.check_plan(data))
        return self

    def up(self, data, *, switches=True):
        """Returns the Gate's inputs. Without `switches`, the run is killed once the Gate has passed."""
        self.fail(data)
        wanted, was_suspended = int(self.plan["generation"]), json.loads(self.gate.get("spec", "{}")).get("suspend")
        holds = parsed(data).spec.holds and self.serving not in (0, wanted) and not was_suspended
        found = {"serving": self.serving, "held_since": SINCE if holds else "", "verified": True}
        self.gate = as_stored(self.check_gate(self.plan, **found))
        self.serving = wanted if switches and not holds else self.serving
        return self.gate

    def differs(self, data):
        plan = self.check_plan(data, preview=True)
        diffs = PlanProvider().diff("id", self.plan, plan), GateProvider().diff("id", self.gate, self.check_gate(plan))
        return any(each.changes for each in diffs)

    def summary(self, data):
        return Summary.restored(self.preview(data)["summary"])

    def line(self, data):
        return str(self.summary(data))

    @property
    def standing(self):
        return PLANNERS["RayService"].standing(load_record(self.gate), load_record(self.plan))
