"""From the last run's record and this run's spec to the record that everything else is built from."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

from ..render.instance import Instance
from ..spec.tree import Json
from .cost import with_cost
from .generations import NO_NEIGHBOURS, Entry, Neighbours
from .models import fetches
from .record import PlanRecord, assume_unchanged, restore, store
from .revisions import next_revisions
from .secrets import number_secrets
from .summary import Summary


@dataclass(frozen=True)
class Pick:
    """The part of a record that depends on the kind of component."""

    render_version: int
    generation: int = 1
    generations: Sequence[Entry] = ()
    summary: str = ""


class Seen(NamedTuple):
    """What `up` has found in the cluster."""

    #: The generation that has the traffic, or 0, and whether the wanted one is held behind it.
    serving: int
    holds: bool


class Planner(ABC):
    """`kinds/` has a subclass for each kind of component."""

    kind: ClassVar[str]

    @abstractmethod
    def choose(self, earlier: PlanRecord | None, after: Json, assumed: Json, neighbours: Neighbours) -> Pick:
        """Picks the cluster that takes the edit. `assumed` is `after` as if no unknown value has changed."""

    @abstractmethod
    def summary_at_gate(self, passed: PlanRecord | None, wanted: PlanRecord) -> str:
        """The stored Summary of the way from what last passed the Gate to what is wanted, or a refusal."""

    def at_gate(self, passed: PlanRecord | None, wanted: PlanRecord, seen: Seen | None = None) -> Json:
        """The Gate's own properties. A preview has `seen` nothing, and takes the state for the truth."""
        if passed and (passed["revision"], passed["spec"]) == (wanted["revision"], wanted["spec"]):
            return {"summary": passed["summary"], "standby": passed["standby"]}
        return {"summary": self.summary(passed, wanted), "standby": self.standby_at_gate(passed, wanted)}

    def summary(self, passed: PlanRecord | None, wanted: PlanRecord) -> str:
        """The kind's own, with what any kind fetches and costs."""
        if not (stored := self.summary_at_gate(passed, wanted)):
            return stored
        before = json.loads(passed["spec"]) if passed else None
        old = restore(self.kind, before) if before else None
        new = restore(self.kind, assume_unchanged(self.kind, json.loads(wanted["spec"]), before))
        summary = Summary.restored(stored)
        return self.priced(
            replace(summary, effects=[fetches(old, new), *summary.effects]), passed, wanted, new
        ).stored()

    def priced(self, summary: Summary, passed: PlanRecord | None, wanted: PlanRecord, new: Instance) -> Summary:
        old = restore(self.kind, json.loads(passed["spec"])) if passed else None
        return with_cost(summary, old, new, json.loads(wanted["spec"]))

    def standing(self, gate: PlanRecord, plan: PlanRecord) -> str:
        """What a preview with no edit should still say."""
        return ""

    def standby_at_gate(self, passed: PlanRecord | None, wanted: PlanRecord) -> str:
        """The stored Standby once what is wanted has passed."""
        return ""

    def decide(
        self,
        earlier: PlanRecord | None,
        spec_text: str,
        secret_values: dict[str, Any],
        neighbours: Neighbours = NO_NEIGHBOURS,
    ) -> PlanRecord:
        old_secrets = json.loads(earlier["secrets"]) if earlier else None
        after, secrets = number_secrets(json.loads(spec_text), secret_values, old_secrets)
        if earlier and store(after) == earlier["spec"] and earlier["generation"] not in neighbours.deployed:
            return earlier

        assumed = assume_unchanged(self.kind, after, json.loads(earlier["spec"]) if earlier else None)
        choice = self.choose(earlier, after, assumed, neighbours)
        instance = restore(self.kind, assumed, generation=choice.generation, render_version=choice.render_version)
        revision = earlier["revision"] + 1 if earlier else 1
        objects = next_revisions(json.loads(earlier["objects"]) if earlier else {}, instance, revision)
        return PlanRecord(
            kind=self.kind,
            spec=store(after),
            secrets=store(secrets),
            revision=revision,
            generation=choice.generation,
            render_version=choice.render_version,
            objects=store(objects),
            generations=store(choice.generations),
            summary=choice.summary,
            standby="",
            previous="",
            held_behind=0,
            held_since="",
        )
