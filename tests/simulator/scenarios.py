"""Edits of a service that runs, and what a user may do after one was interrupted."""

from dataclasses import dataclass
from functools import cache

from tests.simulator.programs import CANARY, program
from tests.simulator.world import Disturbance, World


@dataclass(frozen=True, eq=False)
class Scenario:
    #: What has been deployed, in order.
    history: list
    edit: dict
    passes: bool = True


def _roll(strategy, release="two", **fields):
    passes = release == "two"
    return Scenario([program("one", strategy, **fields)], program(release, strategy, **fields), passes)


def _edit(passes=True, **fields):
    return Scenario([program("one")], program("one", **fields), passes)


_WARM = {"keep_previous_seconds": 300}
SCENARIOS = {
    "first deploy": Scenario([], program("one")),
    "blue-green": _roll("blue_green", canary=CANARY),
    "blue-green, crashing": _roll("blue_green", "crashes", keep_failed_seconds=300),
    "blue-green, failing its canary": _roll("blue_green", "errs", canary=CANARY, checked=False),
    "blue-green, autoscaled": _roll("blue_green", autoscaled=True),
    "to a standby": _roll("blue_green", **_WARM),
    "back to the standby": Scenario([program("one", **_WARM), program("two", **_WARM)], program("one", **_WARM)),
    "stepwise": _roll("stepwise", canary=CANARY),
    "stepwise, with no surge": _roll("stepwise", stepwise={"max_surge": 0, "max_unavailable": 1}),
    "stepwise, crashing later": _roll("stepwise", "crashes-later"),
    "stepwise, autoscaled": _roll("stepwise", autoscaled=True),
    "recreate": _roll("recreate"),
    "recreate, crashing": _roll("recreate", "crashes"),
    "in place": _edit(user_config="warmer"),
    "in place, crashing": _edit(passes=False, user_config="crashes"),
    "smaller": _edit(size=2),
    "suspended": _edit(suspend=True),
}


@cache
def deployed(name):
    """Copy it before use."""
    world = World()
    world.load = 3
    for earlier in SCENARIOS[name].history:
        assert world.up(earlier).green
        world.rest(10)
    return world


@cache
def _undisturbed(name):
    run = deployed(name).copy().up(SCENARIOS[name].edit, after_each_write=[])
    assert run.green == SCENARIOS[name].passes, run.errors
    return run


def writes_of(name):
    return _undisturbed(name).writes


def disturbed(name, kind, write):
    if kind == "kill":
        return _undisturbed(name).after_each_write[write - 1].copy()
    world = deployed(name).copy()
    world.up(SCENARIOS[name].edit, Disturbance(kind, write), continue_on_error=True)
    return world


def rerun(world, scenario):
    run = world.up(scenario.edit)
    assert run.green == scenario.passes, run.errors


def revert(world, scenario):
    run = world.up(scenario.history[-1]) if scenario.history else world.destroy()
    assert run.green, run.errors


def fix_forward(world, scenario):
    earlier = (scenario.history or [scenario.edit])[-1]
    run = world.up({**earlier, "restart_token": "a third version"})
    assert run.green, run.errors


def destroy(world, _scenario):
    run = world.destroy()
    assert run.green, run.errors


WAYS_ON = [rerun, revert, fix_forward, destroy]
