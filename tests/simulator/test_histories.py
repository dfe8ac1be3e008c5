"""Random histories of edits, interruptions and accidents. Hypothesis shrinks one that breaks a promise."""

from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.simulator.controllers import is_deleted, name_of
from tests.simulator.programs import CANARY, program
from tests.simulator.world import Disturbance, World

STRATEGIES = {
    "blue-green": {},
    "blue-green with a canary": {"canary": CANARY},
    "blue-green with a standby": {"keep_previous_seconds": 100, "keep_failed_seconds": 100},
    "stepwise": {"strategy": "stepwise"},
    "stepwise with a canary": {"strategy": "stepwise", "canary": CANARY},
    "stepwise with no surge": {"strategy": "stepwise", "stepwise": {"max_surge": 0, "max_unavailable": 1}},
    "recreate": {"strategy": "recreate"},
}


@dataclass(frozen=True)
class Up:
    release: str
    strategy: str
    size: int
    user_config: str | None
    disturbance: Disturbance | None
    continue_on_error: bool

    def happen(self, world, autoscaled):
        edit = program(
            self.release,
            size=self.size,
            user_config=self.user_config,
            autoscaled=autoscaled,
            **STRATEGIES[self.strategy],
        )
        return world.up(edit, self.disturbance, continue_on_error=self.continue_on_error)


@dataclass(frozen=True)
class Rest:
    seconds: int

    def happen(self, world, _autoscaled):
        world.rest(self.seconds)


@dataclass(frozen=True)
class AgentsRestart:
    def happen(self, world, _autoscaled):
        for head in world.ray.heads.values():
            head.restart_agent()


@dataclass(frozen=True)
class PodIsLost:
    """Its node fails, so its requests are lost, and nothing is promised until it is back."""

    index: int

    def happen(self, world, _autoscaled):
        if pods := [pod for pod in world.server.find("Pod") if not is_deleted(pod)]:
            with world.outage():
                world.server.delete("Pod", name_of(pods[self.index % len(pods)]), grace_seconds=0)
                world.sleep(15)


UPS = st.builds(
    Up,
    release=st.sampled_from(["one", "two", "three", "crashes", "errs"]),
    strategy=st.sampled_from(list(STRATEGIES)),
    size=st.sampled_from([3, 3, 2]),
    user_config=st.sampled_from([None, None, None, "warmer", "crashes"]),
    disturbance=st.none() | st.builds(Disturbance, st.sampled_from(["kill", "refuse"]), st.integers(1, 90)),
    continue_on_error=st.booleans(),
)
ACCIDENTS = st.one_of(
    st.builds(Rest, st.sampled_from([1, 5, 200])), st.builds(AgentsRestart), st.builds(PodIsLost, st.integers(0, 7))
)
HISTORIES = st.lists(st.one_of(UPS, UPS, UPS, ACCIDENTS), min_size=2, max_size=6)
SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def check(autoscaled, history, last):
    """Whatever has happened, a good program then deploys, and `destroy` leaves nothing."""
    world = World()
    world.load = 3
    assert Up("one", "blue-green", 3, None, None, False).happen(world, autoscaled).green
    world.rest(5)
    for event in history:
        event.happen(world, autoscaled)
    run = Up(*last, 3, None, None, False).happen(world, autoscaled)
    if "cannot work" in "".join(run.errors):
        run = Up(last[0], "blue-green", 3, None, None, False).happen(world, autoscaled)
    assert run.green, run.errors
    assert world.destroy().green


LAST = st.tuples(st.sampled_from(["one", "two", "four"]), st.sampled_from(list(STRATEGIES)))


@settings(SEEDED, max_examples=25)
@given(st.booleans(), HISTORIES, LAST)
def test_a_random_history_keeps_the_promises(autoscaled, history, last):
    check(autoscaled, history, last)


def test_a_generation_that_steps_have_left_does_not_grow_before_recreate_has_stopped_the_old_one():
    killed = Up("two", "stepwise with no surge", 3, None, Disturbance("kill", 33), False)
    check(True, [Up("one", "blue-green", 3, None, None, False), killed], ("two", "recreate"))


@pytest.mark.soak
@settings(SEEDED, max_examples=1500)
@given(st.booleans(), HISTORIES, LAST)
def test_many_more_random_histories_keep_the_promises(autoscaled, history, last):
    check(autoscaled, history, last)
