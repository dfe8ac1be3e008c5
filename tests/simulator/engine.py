"""The order of Pulumi's steps on one service, and the stack's state. It stands in for the program's `Graph`."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from types import SimpleNamespace

from pulumi_raycluster.components import run
from pulumi_raycluster.components.children import _kept_as_created, _stage
from pulumi_raycluster.components.lifecycle import GateProvider
from pulumi_raycluster.components.planning import Mode, Planned
from pulumi_raycluster.errors import RolloutError
from pulumi_raycluster.plan.planner import Seen
from pulumi_raycluster.plan.record import load_record, read_spec, store
from pulumi_raycluster.plan.revisions import marked
from pulumi_raycluster.plan.standby import load_standby
from pulumi_raycluster.plan.unplanned import REPLACED_BY_EDITS
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.labels import API_VERSIONS, key_of
from pulumi_raycluster.render.objects import cluster_objects_for_pulumi, front_objects, preview_objects, shared_objects
from pulumi_raycluster.rollout.cleanup import StillServing, announce_destroy, remove_leftovers, shut_down
from pulumi_raycluster.rollout.kinds import PLANNERS
from pulumi_raycluster.rollout.recorded import Record
from pulumi_raycluster.spec.problems import SpecError
from pulumi_raycluster.spec.tree import dig
from tests.simulator.api_server import merged
from tests.specs import parsed

OWNER, SERVICE = "the-plans-id", "api"
PLANNER = PLANNERS["RayService"]


@dataclass
class StackState:
    #: The properties of the Plan and of the Gate, as JSON.
    plan: str | None = None
    gate: str | None = None
    #: The generations that have a Hold.
    holds: set = field(default_factory=set)
    #: The inputs of each object, by its parent and its key.
    objects: dict = field(default_factory=dict)
    #: Those that the API server has stored otherwise, so that the provider sees a difference.
    mutated: frozenset = frozenset()
    #: The Gate's output of that name.
    models: dict = field(default_factory=dict)
    #: The user's transform, which returns another manifest.
    transform: Callable | None = None

    def __deepcopy__(self, _memo):
        return replace(self, holds=set(self.holds), objects=dict(self.objects))


@cache
def _plan(earlier, program):
    return store(PLANNER.decide(earlier and json.loads(earlier), store(parsed(json.loads(program)).dump()), {}))


@cache
def _checked_gate(passed, plan, seen):
    wanted = load_record(json.loads(plan))
    return {**wanted, **PLANNER.at_gate(passed and load_record(json.loads(passed)), wanted, seen)}


def _gate(passed, plan, ready):
    """The Gate's outputs, which stay as they are unless its provider sees a difference."""
    seen = Seen(ready.serving, holds=bool(ready.held_since))
    news = {**_checked_gate(passed, plan, seen), "held_since": ready.held_since, "queued": ready.queued}
    return store(news) if not passed or GateProvider().diff("", json.loads(passed), news).changes else passed


@cache
def _planned(plan):
    record = load_record(json.loads(plan))
    fields = {key: record[key] for key in ("generation", "render_version", "revision")}
    spec = read_spec("RayService", json.loads(record["spec"])).spec
    instance = instance_of(spec, owner=OWNER, secrets={"generated-token": "t"}, **fields)
    return Planned(Mode.UP, instance, record=record)


@cache
def _rendered(plan, render, held_behind):
    planned = _planned(plan)
    objects = render(replace(planned.instance, held_behind=held_behind))
    objects = sorted(objects.items(), key=lambda item: _stage(*item))
    return {key: marked(manifest, json.loads(planned.record["objects"])) for key, manifest in objects}


def wanted_instance(state):
    return _planned(state.plan).instance


class Stage:
    def __init__(self, state, parent):
        self._state, self.parent, self.keys, self.is_whole = state, parent, [], False

    async def exists(self):
        return self.is_whole

    def not_edited(self):
        return []

    async def records(self):
        manifests = [self._state.objects[self.parent, key] for key in self.keys]
        return {key_of(each): lambda each=each: Record(each, "pulumi-kubernetes") for each in manifests}


class Engine:
    """One run. With `continue_on_error`, it deletes what a failure has kept from being registered."""

    name = SERVICE

    def __init__(self, state, session, write, *, continue_on_error):
        self._state, self._session, self._write, self._continues = state, session, write, continue_on_error
        #: The other generation that stays registered: the standby, or the one that serves during a hold.
        self.errors, self._kept = [], None
        self.hooks, self.stages = SimpleNamespace(update=None), []
        self.fronts = [Stage(state, "front"), Stage(state, "front")]

    def up(self, program):
        state, plan = self._state, _plan(self._state.plan, store(program))
        self.planning = SimpleNamespace(
            creating=not state.plan,
            connect=lambda *_: self._session,
            providers=lambda: None,
            files=SimpleNamespace(contents=None),
        )
        self._record("plan", plan)
        try:
            run._up(self, _planned(plan)).send(None)
        except StopIteration:
            pass
        except RolloutError as error:
            self.errors.append(str(error))
            return
        if self._continues or not self.errors:
            self._delete_the_rest(_planned(plan).instance.name)

    def destroy(self):
        state, session = self._state, self._session
        self._delete_objects("front")
        if state.gate:
            with suppress(RolloutError):
                announce_destroy(session, SERVICE)
            self._record("gate", None)
            for generation in sorted(state.holds):
                self._delete_hold(generation, guarded=None)
        for generation in sorted({parent for parent, _ in state.objects} | state.holds):
            if generation not in state.holds or self._delete_hold(generation, guarded=SERVICE):
                self._delete_objects(generation)
        if state.plan and not self.errors:
            with suppress(RolloutError):
                remove_leftovers(session, OWNER, API_VERSIONS)
            self._record("plan", None)

    def reporter(self):
        return SimpleNamespace(error=self.errors.append)

    async def apply_cluster(self, planned):
        name = planned.instance.name
        self.stages = [Stage(self._state, "shared"), Stage(self._state, name)]
        if not self._apply(self.stages[0], shared_objects) or not self._apply(
            self.stages[1], cluster_objects_for_pulumi
        ):
            return False
        self._record("holds", self._state.holds | {name})
        return True

    async def apply_gate(self, planned, outcome):
        if not outcome.ready:
            return replace(planned, mode=Mode.SKIPPED)
        try:
            self._record("gate", _gate(self._state.gate, self._state.plan, outcome.ready))
        except (RolloutError, SpecError) as error:
            self.errors.append(str(error))
            return replace(planned, mode=Mode.SKIPPED)
        self._state.models, gate = outcome.ready.models, json.loads(self._state.gate)
        kept = load_standby(gate["previous" if gate["held_behind"] else "standby"])
        self._kept = kept and f"{SERVICE}-{kept['generation']}"
        return replace(planned, instance=replace(planned.instance, held_behind=gate["held_behind"]))

    def apply_front(self, passed):
        """The two stages do not wait for each other, so one goes on although the other has failed."""
        if passed.mode is Mode.UP:
            for stage, render in zip(self.fronts, (front_objects, preview_objects), strict=True):
                self._apply(stage, render, passed.instance.held_behind)

    def _record(self, part, value):
        if getattr(self._state, part) != value:
            self._write(f"record the {part}", setattr, self._state, part, value, may_fail=False)

    def _apply(self, stage, render, held_behind=0):
        try:
            for key, manifest in _rendered(self._state.plan, render, held_behind).items():
                stage.keys.append(key)
                transform = self._state.transform
                self._apply_object((stage.parent, key), transform(manifest) if transform else manifest)
        except RolloutError as error:
            self.errors.append(str(error))
            return False
        stage.is_whole = True
        return True

    def _apply_object(self, urn, manifest):
        """A kill comes after the write and before its record."""
        api, objects, key = self._session.api, self._state.objects, key_of(manifest)
        if earlier := objects.get(urn):
            ignored = [path.split(".") for path in _kept_as_created(urn[1], manifest) or ()]
            manifest, change = _keeping(ignored, earlier, manifest)
            if manifest == earlier and urn not in self._state.mutated:
                return
            if manifest["kind"] not in REPLACED_BY_EDITS or manifest.get("data") == earlier.get("data"):
                self.hooks.update.before_update(manifest, earlier)
                if not api.patch(*key, change):
                    raise RolloutError(f"The provider cannot update {key}, which is gone.")
                self._state.mutated -= {urn}
                objects[urn] = manifest
                return
            api.delete(*key)
            del objects[urn]
        self.hooks.update.before_create(*key, manifest)
        if api.get(*key):
            raise RolloutError(f"The provider cannot create {key}, which exists.")
        api.create(manifest)
        if dig(api.get(*key), "spec", "template") != dig(merged({}, manifest), "spec", "template"):
            self._state.mutated |= {urn}
        objects[urn] = manifest

    def _delete_the_rest(self, wanted):
        generations = {parent for parent, _ in self._state.objects} | self._state.holds
        for generation in sorted(generations - {"front", "shared", wanted, self._kept}):
            if generation not in self._state.holds or self._delete_hold(generation, guarded=SERVICE):
                self._delete_objects(generation)

    def _delete_hold(self, generation, guarded):
        try:
            if not guarded:
                announce_destroy(self._session, SERVICE)
            shut_down(self._session, OWNER, generation, guarded, None)
        except StillServing as error:
            self.errors.append(str(error))
            return False
        except RolloutError:
            pass  # It warns, as a cluster that cannot be reached must not block `destroy`.
        self._record("holds", self._state.holds - {generation})
        return True

    def _delete_objects(self, parent):
        for urn in reversed([urn for urn in self._state.objects if urn[0] == parent]):
            try:
                self._session.api.delete(*key_of(self._state.objects[urn]))
            except RolloutError as error:
                self.errors.append(str(error))
                return
            del self._state.objects[urn]


def _keeping(ignored, earlier, manifest):
    """The inputs under `ignore_changes`, and the patch that leaves those fields to whoever has changed them."""
    applied = manifest
    for path in ignored:
        value = earlier
        for step in path:
            value = value.get(step) if value else None
        applied = merged(applied, _nested(path, None))
        manifest = merged(merged(manifest, _nested(path, None)), _nested(path, value))
        earlier = merged(earlier, _nested(path, None))
    return manifest, _with_removals(earlier, applied)


def _nested(path, value):
    return {path[0]: _nested(path[1:], value)} if path else value


def _with_removals(earlier, now):
    change = dict.fromkeys(earlier) | now
    for key, value in now.items():
        if isinstance(value, dict) and isinstance(earlier.get(key), dict):
            change[key] = _with_removals(earlier[key], value)
    return change
