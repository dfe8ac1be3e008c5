"""Each edit is killed, or has a request refused, at each of its writes. Then the user goes on in one of four ways."""

import pytest

from tests.simulator import promises
from tests.simulator.programs import program
from tests.simulator.scenarios import SCENARIOS, WAYS_ON, deployed, disturbed, writes_of
from tests.simulator.world import Disturbance


def failures(name, kind, ways_at):
    """`ways_at` gives the ways on to try after the write of that number."""
    found = []
    for number, write in enumerate(writes_of(name), 1):
        way_on = disturbed
        try:
            world = disturbed(name, kind, number)
            for way_on in ways_at(number):
                way_on(world.copy(), SCENARIOS[name])
        except AssertionError as error:
            found.append(f"{kind} at write {number} ({write}), {way_on.__name__}: {error}")
    return found


@pytest.mark.parametrize("kind", ["kill", "refuse"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_one_way_on_after_each_write_keeps_the_promises(name, kind):
    """The ways take turns, and neighbouring writes leave nearly the same state."""
    offset = 2 * (kind == "refuse")
    assert not failures(name, kind, lambda number: [WAYS_ON[(number + offset) % len(WAYS_ON)]])


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["kill", "refuse"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_way_on_after_each_write_keeps_the_promises(name, kind):
    assert not failures(name, kind, lambda _: WAYS_ON)


@pytest.mark.parametrize("kind", ["kill", "refuse"])
def test_a_destroy_that_is_interrupted_is_finished_by_the_next(kind):
    for number in range(1, len(deployed("back to the standby").copy().destroy().writes) + 1):
        world = deployed("back to the standby").copy()
        world.destroy(Disturbance(kind, number))
        assert world.destroy().green


@pytest.mark.parametrize("service", ["api-serve-svc", "api-head-svc"])
def test_a_stepwise_rollout_that_moved_only_one_service_is_reverted_within_its_surge(service):
    world = deployed("stepwise").copy()
    world.server.quota, world.server.frozen = 4, {("Service", service)}
    assert not world.up(SCENARIOS["stepwise"].edit).green
    run = world.up(SCENARIOS["stepwise"].history[-1])
    assert run.green, run.errors
    assert promises.serving(world) == "api-1"


def test_the_error_after_half_a_switch_names_the_generation_that_clients_reach():
    world = deployed("stepwise").copy()
    world.server.frozen = {("Service", "api-head-svc")}
    world.up(SCENARIOS["stepwise"].edit)
    world.server.frozen = set()
    run = world.up(program("one", "stepwise", user_config="crashes"))
    assert "api-2 has all the traffic" in run.errors[0] or "api-2 keeps the traffic" in run.errors[0]


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="nothing yet frees what a killed run has started")
def test_what_a_killed_run_has_started_goes_by_itself():
    left = []
    for number in range(1, len(writes_of("blue-green")) + 1):
        world = disturbed("blue-green", "kill", number)
        world.rest(900)
        left += [number] if promises.unowned_gpus(world) else []
    assert not left
