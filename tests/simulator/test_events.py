"""Events tell of a rollout, and no rollout depends on them."""

import pytest

from tests.simulator.scenarios import ALL, deployed, disturbed, writes_of


def events_since(world, name):
    return [(each["reason"], each["type"]) for each in world.server.events[len(deployed(name).server.events) :]]


@pytest.mark.parametrize(
    ("name", "normal", "warning"),
    [
        ("blue-green", ["RolloutStarted", "CanaryPassed", "RolloutSucceeded"], []),
        ("blue-green, failing its canary", ["RolloutStarted"], ["RolloutFailed"]),
        ("on a share: hold", ["RolloutStarted", "CanaryPassed", "Held"], []),
        ("on a share: unchanged", [], []),
        ("on a share: promote", ["RolloutSucceeded"], []),
    ],
)
def test_a_rollout_leaves_its_events_on_the_serve_service(name, normal, warning):
    world = deployed(name).copy()
    world.up(ALL[name].edit)
    assert events_since(world, name) == [(it, "Normal") for it in normal] + [(it, "Warning") for it in warning]
    service = world.server.get("Service", "api-serve-svc")["metadata"]
    assert {each["involvedObject"]["uid"] for each in world.server.events} == {service["uid"]}


@pytest.mark.parametrize("name", ["blue-green", "on a share: hold"])
def test_a_rollout_whose_events_are_refused_succeeds(name):
    world = deployed(name).copy()
    world.server.refuses_events = True
    run = world.up(ALL[name].edit)
    assert run.green, run.errors
    assert not events_since(world, name)


@pytest.mark.parametrize("refused", [False, True])
def test_the_watchdog_goes_back_with_or_without_its_event(refused):
    world = disturbed("blue-green", "kill", writes_of("blue-green").index("create StatefulSet api-2-head") + 1)
    world.server.refuses_events = refused
    world.rest(660)
    assert "api-2" not in world.ray.heads
    assert (("RolloutAbandoned", "Warning") in events_since(world, "blue-green")) != refused
