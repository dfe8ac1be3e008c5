"""The order of one run, with a stand-in for the engine that acts on the fake API server."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pulumi
import pytest

from pulumi_raycluster.components import run
from pulumi_raycluster.components.local_files import LocalFiles
from pulumi_raycluster.components.planning import Mode, Planned
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import service

NO_IMAGE = {"waiting": {"reason": "ErrImagePull", "message": "not found"}}


class FakeStage:
    def __init__(self):
        self.left_out = []

    def not_edited(self):
        return self.left_out

    async def exists(self):
        return True

    async def records(self):
        return {}


class FakeGraph:
    """Rolls "api-1", which serves, to "api-2". `steps` has each step, with the workers that both then run."""

    name = "api"

    def __init__(self, mode=Mode.UP, **fields):
        self.blue = FakeCluster(service()).select().run_agent().route().stop_when_parked()
        self.blue.report(drain={"open_requests": 0, "idle": True})
        self.green = FakeCluster(service(**fields), self.blue.kubernetes, generation=2).run_agent()
        self.planned = Planned(mode, self.green.instance, record={"generations": "[]"})
        self.planning = SimpleNamespace(creating=False, connect=lambda *_: self.green.session, files=LocalFiles())
        self.planning.providers = lambda: None
        self.hooks, self.stages, self.front = SimpleNamespace(update=None), [FakeStage()], FakeStage()
        self.fronts = [self.front]
        self.creates, self.runs_gate, self.outcome, self.failure = True, True, None, None
        self.steps, self.errors = [], []

    def run(self):
        async def main():
            self.planning.planned = asyncio.sleep(0, self.planned)
            return await run.start_run(self)

        return asyncio.run(main())

    def reporter(self):
        return SimpleNamespace(error=self.errors.append)

    async def apply_cluster(self, planned):
        if self.hooks.update:
            self.hooks.update.before_update(self.green.workers, self.green.workers)
        self._note("cluster")
        return self.creates

    async def apply_gate(self, planned, outcome):
        self.outcome = outcome
        self._note("gate")
        if outcome.problem or not self.creates:
            return replace(planned, mode=Mode.SKIPPED)
        return planned if self.runs_gate else replace(planned, instance=self.blue.instance)

    def apply_front(self, passed):
        if passed.mode is Mode.UP and passed.instance == self.green.instance:
            self.green.select().route()
        self._note("front")

    def fail(self, error):
        self.failure = error

    @property
    def workers(self):
        return self.blue.sizes[1], self.green.sizes[1]

    def _note(self, step):
        self.steps.append((step, *self.workers))


@pytest.fixture(autouse=True)
def no_hook_on_interrupts(monkeypatch):
    monkeypatch.setattr(run, "end_quietly_on_interrupt", lambda: None)


@pytest.mark.parametrize(("strategy", "old"), [("blue_green", 1), ("recreate", 0)])
def test_the_old_generation_is_retired_only_after_the_gate_and_the_switch(strategy, old):
    graph = FakeGraph(strategy=strategy)
    assert graph.run().instance.name == "api-2"
    assert graph.steps == [("cluster", old, 1), ("gate", old, 1), ("front", old, 1)]
    assert (graph.outcome.ready.applications, graph.workers) == ({"chat": "RUNNING"}, (0, 1))


@pytest.mark.parametrize("mode", [Mode.PREVIEW, Mode.UNCHANGED, Mode.SKIPPED])
def test_any_other_mode_gives_every_resource_its_inputs_and_writes_nothing(mode, monkeypatch):
    announced = []
    monkeypatch.setattr(run, "announce", lambda *_: asyncio.sleep(0, announced.append(mode)))
    graph = FakeGraph(mode)
    graph.run()
    assert ([step for step, *_ in graph.steps], graph.outcome.ready) == (["cluster", "gate", "front"], None)
    assert (graph.blue.kubernetes.writes, announced) == ([], [mode] if mode is Mode.PREVIEW else [])


def test_a_refusal_fails_every_resource_before_any_has_its_inputs():
    graph = FakeGraph(strategy="none")
    with pytest.raises(pulumi.RunError, match="api: strategy 'none' forbids new pods") as raised:
        graph.run()
    assert (graph.steps, graph.failure) == ([], raised.value)


def test_a_failed_wait_is_shown_once_and_fails_the_gate():
    graph = FakeGraph()
    graph.green.stop(graph.green.worker, NO_IMAGE)
    graph.run()
    [error] = graph.errors
    assert error.endswith("api-2 is parked, and api-1 keeps the traffic.")
    assert (graph.outcome.problem, graph.workers) == ("api did not become ready; the reason is shown above.", (1, 0))


@pytest.mark.parametrize(
    ("leave_out", "cause"),
    [
        (lambda graph: setattr(graph, "creates", False), "Pulumi has not created the whole new generation."),
        (lambda graph: graph.stages[0].left_out.append(("Secret", "a")), "The edit has not reached Secret 'a'."),
    ],
)
def test_recreate_starts_the_old_generation_again_if_the_engine_leaves_out_a_part_of_the_new(leave_out, cause):
    graph = FakeGraph(strategy="recreate")
    leave_out(graph)
    graph.run()
    [lines] = [error.splitlines() for error in graph.errors]
    assert (lines[0], lines[-1], graph.workers) == (cause, "api-2 is parked, and api-1 is starting again.", (1, 0))


def test_a_run_that_leaves_the_gate_out_fails_and_frees_the_new_generation():
    graph = FakeGraph()
    graph.runs_gate = False
    with pytest.raises(pulumi.RunError, match="api-2 is ready, but gets no traffic"):
        graph.run()
    assert graph.workers == (1, 0)
