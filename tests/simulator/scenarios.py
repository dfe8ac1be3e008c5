"""Edits of a service that runs, and what a user may do after one was interrupted."""

from dataclasses import dataclass, replace
from functools import cache

from tests.simulator import promises
from tests.simulator.clients import Balancer
from tests.simulator.programs import CANARY, USERS_CLAIM, program
from tests.simulator.world import Disturbance, World


@dataclass(frozen=True, eq=False)
class Scenario:
    #: What has been deployed, in order.
    history: list
    edit: dict
    passes: bool = True
    #: The replicas that the clients need, and the GPUs that the quota and each generation's nodes allow.
    load: int = 3
    quota: int | None = None
    pool: int | None = None
    webhook: bool = False
    #: How long a node takes to pull an image.
    pull_seconds: int = 0
    #: How the last version of the history has come to behave since, if it has turned bad.
    turns: str | None = None


def _roll(strategy, release="two", **fields):
    passes = release == "two"
    return Scenario([program("one", strategy, **fields)], program(release, strategy, **fields), passes)


def _saturated(strategy, *, quota=None, pool=None, **fields):
    """The clients need four replicas, and there are workers for two."""
    return replace(_roll(strategy, size=4, autoscaled=True, **fields), load=4, quota=quota, pool=pool)


def _edit(passes=True, **fields):
    return Scenario([program("one")], program("one", **fields), passes)


def _reload(strategy, weights="large", **fields):
    before, after = (program("one", strategy, size=2, weights=each, **fields) for each in ("small", weights))
    return Scenario([before], after, passes=weights == "large", load=2)


def _pull(strategy, release):
    return replace(_roll(strategy, release, size=2), load=2, pull_seconds=4)


OWN_CLAIM = {"size": "10Gi", "storage_class": "shared"}
_WARM = {"keep_previous_seconds": 300}
#: The world's balancer is quicker by the time that endpoints and nodes take.
_BALANCED = {"balancer": 8}
#: The last of them prunes the first weights.
_RELEASES = [("one", "small"), ("one", "large"), ("two", "large")]
_NO_SURGE = {"stepwise": {"max_surge": 0, "max_unavailable": 1}}
MAIN = {
    "first deploy": Scenario([], program("one")),
    "blue-green": _roll("blue_green", canary=CANARY),
    "blue-green, crashing": _roll("blue_green", "crashes", keep_failed_seconds=300),
    "blue-green, failing its canary": _roll("blue_green", "errs", canary=CANARY, checked=False),
    "blue-green, autoscaled": _roll("blue_green", autoscaled=True),
    "to a standby": _roll("blue_green", **_WARM),
    "back to the standby": Scenario([program("one", **_WARM), program("two", **_WARM)], program("one", **_WARM)),
    "stepwise": _roll("stepwise", canary=CANARY),
    "stepwise, with no surge": _roll("stepwise", **_NO_SURGE),
    "stepwise, crashing later": _roll("stepwise", "crashes-later"),
    "recreate": _roll("recreate"),
    "recreate, crashing": _roll("recreate", "crashes"),
    "in place": _edit(user_config="warmer"),
    "in place, crashing": _edit(passes=False, user_config="crashes"),
    "smaller": _edit(size=2),
    "suspended": _edit(suspend=True),
    "blue-green, behind a balancer": _roll("blue_green", **_BALANCED),
    "first deploy, behind a balancer": Scenario([], program("one", **_BALANCED)),
    "smaller, under a webhook": replace(_edit(size=2), webhook=True),
    "first deploy, with models": Scenario([], program("one", size=2, weights="small"), load=2),
    "first deploy, with an own claim": Scenario([], program("one", size=2, weights="small", cache=OWN_CLAIM), load=2),
    "blue-green, to new weights": _reload("blue_green"),
    "recreate, to new weights": _reload("recreate"),
    "recreate, to a wrong model": _reload("recreate", "missing"),
    "back to pruned weights": Scenario(
        [program(release, size=2, weights=weights) for release, weights in _RELEASES],
        program("one", size=2, weights="small"),
        load=2,
    ),
    "to another own claim": replace(
        _reload("blue_green", cache=OWN_CLAIM),
        edit=program("one", size=2, weights="small", cache=OWN_CLAIM | {"storage_class": "faster"}),
    ),
    "recreate, with a slow pull": _pull("recreate", "two"),
    "recreate, to a wrong image": _pull("recreate", "missing"),
    "stepwise, to a wrong image": _pull("stepwise", "missing"),
}
SCENARIOS = MAIN | {
    "stepwise, with a slow pull": _pull("stepwise", "two"),
    "stepwise, to new weights": _reload("stepwise"),
    "stepwise, behind a balancer": _roll("stepwise", **_BALANCED),
    "stepwise, behind a balancer and crashing later": _roll("stepwise", "crashes-later", **_BALANCED),
    "stepwise, behind a balancer with an idle head": _roll("stepwise", serve_on_head=False, **_BALANCED),
    "recreate, behind a balancer": _roll("recreate", **_BALANCED),
    "smaller, behind a balancer": Scenario([program("one", **_BALANCED)], program("one", size=2, **_BALANCED)),
    "back to the standby, behind a balancer": Scenario(
        [program(release, **_WARM, **_BALANCED) for release in ("one", "two")], program("one", **_WARM, **_BALANCED)
    ),
    "stepwise, autoscaled": _roll("stepwise", autoscaled=True),
    "stepwise, by slices": _roll("stepwise", size=2, pods=2, hosts=2),
    "blue-green, saturated at its bound": _saturated("blue_green", most_workers=2),
    "blue-green, saturated for lack of nodes": _saturated("blue_green", pool=2),
    "recreate, saturated at a quota": _saturated("recreate", quota=2),
    "stepwise, saturated for lack of nodes": _saturated("stepwise", pool=2),
    "stepwise, saturated at a quota": _saturated("stepwise", quota=2, **_NO_SURGE),
    "stepwise, across pods": _roll("stepwise", pods=2),
    "stepwise, across pods and autoscaled": _roll("stepwise", pods=2, autoscaled=True),
    "stepwise, across pods and crashing later": _roll("stepwise", "crashes-later", pods=2),
    "stepwise, by slices with no surge": _roll("stepwise", pods=2, hosts=2, **_NO_SURGE),
    "stepwise, by slices and crashing later": _roll("stepwise", "crashes-later", pods=2, hosts=2),
    "stepwise, in gangs": _roll("stepwise", size=6, gang=2),
    "stepwise, with prefill and decode": _roll("stepwise", prefill=1),
    "stepwise, with no proxy on the workers": _roll("stepwise", serve={"proxy_location": "HeadOnly"}),
    "stepwise, under HAProxy": _roll("stepwise", env={"RAY_SERVE_ENABLE_HA_PROXY": "1"}),
}


def holding(release, share=0.2, strategy="blue_green", *, promote=False, **fields):
    """Two replicas make the runs short, and a stepwise hold needs three to leave a step for the promotion."""
    size = 3 if strategy == "stepwise" else 2
    return program(release, strategy, size=size, canary=CANARY | {"share": share, "promote": promote}, **fields)


def _holds(kind, share=0.2, only=None, **fields):
    def version(release, share=share, **more):
        return holding(release, share, **fields | more)

    first, held = [version("one")], [version("one"), version("two")]
    scenarios = {
        "hold": Scenario(first, version("two")),
        "hold, failing": Scenario(first, version("errs"), passes=False),
        "unchanged": Scenario(held, version("two")),
        "new share": Scenario(held, version("two", 0.3)),
        "promote": Scenario(held, version("two", promote=True)),
        "revert": Scenario(held, version("one")),
        "third version": Scenario(held, version("three")),
        "third version, promoted": Scenario(held, version("three", promote=True)),
        "third version, crashing": Scenario(held, version("crashes"), passes=False),
    }
    if share:
        scenarios["no share"] = Scenario(held, version("two", 0))
        # With no checks, only a trial can find it.
        unchecked = [version(release, checked=False) for release in ("one", "two")]
        for name, to, promote in (("unchanged", share, False), ("promote", share, True), ("promote on 0", 0, True)):
            edit = version("two", to, checked=False, promote=promote)
            scenarios[f"{name}, turned bad"] = Scenario(unchecked, edit, passes=False, turns="errs")
    return {f"{kind}: {name}": scenario for name, scenario in scenarios.items() if name in (only or scenarios)}


_MAIN_EDITS = ("hold", "promote", "revert", "third version")
HOLDS = {
    **_holds("on a share"),
    **_holds("on 0", 0),
    **_holds("in steps", strategy="stepwise"),
    **_holds("autoscaled", only=_MAIN_EDITS, autoscaled=True),
    **_holds("behind a balancer", only=_MAIN_EDITS, **_BALANCED),
    **_holds("with a standby", only=_MAIN_EDITS, **_WARM),
}
ALL = SCENARIOS | HOLDS


@cache
def deployed(name):
    """Copy it before use."""
    scenario = ALL[name]
    # Most scenarios of a hold begin alike.
    alike = next(key for key, it in HOLDS.items() if _start(it) == _start(scenario)) if name in HOLDS else name
    if alike != name:
        return deployed(alike)
    world = World()
    if name in HOLDS:
        # The streams outlast the wait for a share to end, so only a drain saves them.
        world.clients.use_preview, world.clients.stream_seconds = True, 7
    world.load, world.server.quota, world.server.pool = scenario.load, scenario.quota, scenario.pool
    world.server.raises_requests = scenario.webhook
    world.nodes.pull_seconds = scenario.pull_seconds
    if scenario.edit["cluster"].get("model_cache", {}).get("claim"):
        world.volumes.add_users_claim(USERS_CLAIM)
    if seconds := scenario.edit["drain"]["load_balancer_delay_seconds"]:
        world.clients.balancer = Balancer(seconds - 3)
    for earlier in scenario.history:
        assert world.up(earlier).green
        world.rest(10)
    if scenario.turns:
        world.ray.turned[promises.held(world)] = scenario.turns
        world.rest(10)
    return world


def _start(scenario):
    return scenario.history, scenario.turns


@cache
def _undisturbed(name):
    run = deployed(name).copy().up(ALL[name].edit, after_each_write=[])
    assert run.green == ALL[name].passes, run.errors
    return run


def writes_of(name):
    return _undisturbed(name).writes


def disturbed(name, kind, write):
    if kind == "kill":
        return _undisturbed(name).after_each_write[write - 1].copy()
    world = deployed(name).copy()
    world.up(ALL[name].edit, Disturbance(kind, write), continue_on_error=True)
    return world


def rerun(world, scenario):
    run = world.up(scenario.edit)
    assert run.green == scenario.passes, run.errors


def revert(world, scenario):
    run = world.up(scenario.history[-1]) if scenario.history else world.destroy()
    assert run.green, run.errors


def back_to_the_first(world, scenario):
    run = world.up(scenario.history[0])
    assert run.green, run.errors


def fix_forward(world, scenario):
    earlier = (scenario.history or [scenario.edit])[-1]
    run = world.up({**earlier, "restart_token": "a third version"})
    assert run.green, run.errors


def destroy(world, _scenario):
    run = world.destroy()
    assert run.green, run.errors


def do_nothing(world, scenario):
    """Until the watchdog has been. A later `up` then goes on from what it has left."""
    held = promises.held(world)
    world.rest(660)
    assert promises.held(world) == held, "the watchdog has ended a hold"
    promises.check_left_alone(world)
    rerun(world, scenario)


WAYS_ON = [rerun, revert, fix_forward, destroy, do_nothing]


def failures(name, kind, ways_at, every=1):
    """`ways_at` gives the ways on to try after the write of that number."""
    found = []
    for number, write in list(enumerate(writes_of(name), 1))[::every]:
        way_on = disturbed
        try:
            world = disturbed(name, kind, number)
            for way_on in ways_at(number):
                way_on(world.copy(), ALL[name])
        except AssertionError as error:
            found.append(f"{kind} at write {number} ({write}), {way_on.__name__}: {error}")
    return found
