"""A new version is held beside the one that serves. `promises.py` checks the hold after each green `up`."""

import pytest

from tests.simulator import promises
from tests.simulator.controllers import name_of
from tests.simulator.ray import CLUSTER
from tests.simulator.scenarios import (
    ALL,
    HOLDS,
    WAYS_ON,
    back_to_the_first,
    deployed,
    disturbed,
    failures,
    holding,
    revert,
    writes_of,
)
from tests.simulator.world import Disturbance

KINDS = ["on a share", "on 0", "in steps"]
SHARE = 0.2
#: CI disturbs every so many writes of these. The soak leaves out none.
IN_CI = {
    ("on a share: hold", "kill"): 8,
    ("on a share: new share", "kill"): 4,
    ("on a share: promote", "kill"): 5,
    ("on a share: promote", "refuse"): 7,
    ("on a share: revert", "kill"): 5,
    ("on a share: third version", "refuse"): 19,
    ("on a share: promote on 0, turned bad", "kill"): 7,
    ("on 0: hold", "refuse"): 11,
    ("in steps: promote", "kill"): 31,
    ("in steps: revert", "kill"): 11,
}


def held(kind="on a share"):
    return deployed(f"{kind}: unchanged").copy()


def turned_bad(kind="on a share"):
    return deployed(f"{kind}: unchanged, turned bad").copy()


def pods_of(world, generation):
    return {pod["metadata"]["uid"] for pod in world.server.find("Pod", {CLUSTER: generation})}


def lose(world, generation, role):
    """As with its node: nothing drains."""
    pod = next(pod for pod in world.server.find("Pod", {CLUSTER: generation}) if role in name_of(pod))
    world.server.delete("Pod", name_of(pod), grace_seconds=0)


def go_on(world, edit):
    run = world.up(edit)
    assert run.green, run.errors
    return run


@pytest.mark.parametrize(("kind", "share", "gpus"), [("on a share", SHARE, 4), ("on 0", 0, 4), ("in steps", SHARE, 4)])
def test_up_is_green_with_the_old_pods_serving_and_the_new_ones_held(kind, share, gpus):
    world = deployed(f"{kind}: hold").copy()
    assert promises.serving(world, "api-preview-svc") == "api-1"
    old = pods_of(world, "api-1")
    go_on(world, HOLDS[f"{kind}: hold"].edit)
    assert (promises.serving(world), promises.serving(world, "api-preview-svc")) == ("api-1", "api-2")
    assert pods_of(world, "api-1") == old
    assert world.clients.shares.get("api-2-head-0", 0) == pytest.approx(share)
    assert world.server.gpus() == gpus


@pytest.mark.parametrize("kind", KINDS)
def test_the_watchdog_of_a_cancelled_run_leaves_a_hold_alone_and_it_lasts_for_hours(kind):
    name = f"{kind}: unchanged"
    armed = next(number for number, write in enumerate(writes_of(name), 1) if write.startswith("create CronJob"))
    world = disturbed(name, "kill", armed)
    pods, hold = pods_of(world, "api-2"), promises.hold(world)
    world.rest(3 * 3600)
    assert len(world.watchdog_writes) == 1  # It has removed itself.
    promises.check_hold(world, hold["share"])
    assert (pods_of(world, "api-2"), promises.hold(world)) == (pods, hold)
    assert promises.status(world)["healthy"]


def test_the_watchdog_of_a_cancelled_revert_gives_the_hold_its_preview_back_and_says_so():
    name = "on a share: revert"
    world = disturbed(name, "kill", writes_of(name).index("patch Service api-preview-svc") + 1)
    world.rest(660)
    promises.check_hold(world, SHARE)
    assert "api-2 held" in promises.status(world)["notes"][0]


@pytest.mark.parametrize(("name", "verb"), [("first deploy", "create"), ("blue-green", "patch")])
def test_a_run_that_fails_only_at_the_preview_service_is_harmless_and_the_next_waits_for_it(name, verb):
    world = disturbed(name, "refuse", writes_of(name).index(f"{verb} Service api-preview-svc") + 1)
    world.rest(660)
    go_on(world, ALL[name].edit)


def test_a_version_that_only_the_preview_has_reached_is_drained():
    name = "on 0: hold"
    world = disturbed(name, "kill", writes_of(name).index("patch Service api-preview-svc") + 1)
    world.rest(660)
    promises.check_left_alone(world)
    assert not pods_of(world, "api-2")


@pytest.mark.parametrize("role", ["head", "worker"])
@pytest.mark.parametrize("generation", ["api-1", "api-2"])
@pytest.mark.parametrize("kind", ["on a share", "in steps"])
def test_the_share_outlasts_a_lost_pod(kind, generation, role):
    world = held(kind)
    with world.outage():
        lose(world, generation, role)
        world.sleep(10)
    world.rest(120)
    promises.check_hold(world, SHARE)
    assert promises.status(world)["healthy"]


def test_the_old_generation_takes_all_the_traffic_while_the_held_one_lacks_a_replica():
    world = held("in steps")
    world.server.quota, world.clients.use_preview = 3, False
    with world.outage():
        lose(world, "api-2", "worker")
        world.sleep(4)
    world.rest(300)
    assert world.clients.shares["api-1-head-0"] == pytest.approx(1)
    assert not promises.status(world)["healthy"]


def test_errors_that_a_lost_pod_explains_cost_the_share_only_for_a_while():
    world = turned_bad()
    world.ray.turned["api-2"] = "good"
    with world.outage():
        lose(world, "api-2", "worker")
        world.sleep(10)
    world.rest(60)
    promises.check_hold(world, SHARE)


@pytest.mark.parametrize(("behaviour", "cause"), [("errs", "requests failing"), ("sick", "was UNHEALTHY")])
@pytest.mark.parametrize("kind", ["on a share", "in steps"])
def test_a_version_that_turns_bad_loses_its_share_until_it_passes_again(kind, behaviour, cause):
    world = held(kind)
    pods = pods_of(world, "api-2")
    world.rest(3600)
    world.ray.turned["api-2"] = behaviour
    world.sleep(10)
    promises.check_hold(world, 0)
    assert world.server.events[-1]["reason"] == "HeldVersionFailed"
    world.ray.turned["api-2"] = "good"
    world.rest(600)
    promises.check_hold(world, 0)
    (told,) = promises.status(world)["causes"]
    assert "api-2 lost its share" in told
    assert cause in told
    run = go_on(world, HOLDS[f"{kind}: unchanged"].edit)
    assert cause in run.warnings[0]
    assert any("canary passed" in line for line in run.progress)
    assert pods_of(world, "api-2") == pods


def test_a_failure_outlasts_the_head_that_found_it():
    world = turned_bad()
    world.ray.turned["api-2"] = "good"
    with world.outage():
        lose(world, "api-1", "head")
        world.sleep(10)
    world.rest(120)
    promises.check_hold(world, 0)


@pytest.mark.parametrize("mended", [False, True])
@pytest.mark.parametrize(("strategy", "share"), [("blue_green", SHARE), ("blue_green", 0), ("stepwise", 0)])
def test_a_version_that_has_failed_is_promoted_only_if_it_passes_a_trial(strategy, share, mended):
    world = turned_bad("in steps" if strategy == "stepwise" else "on a share")
    if mended:
        world.ray.turned["api-2"] = "good"
    run = world.up(holding("two", share, strategy, promote=True, checked=False))
    assert "api-2 lost its share" in run.warnings[0]
    assert promises.serving(world) == ("api-2" if mended else "api-1")
    assert run.green if mended else "The canary failed" in run.errors[0]


def test_a_failed_promotion_that_asks_for_no_trial_gets_one_however_often_it_is_run():
    world, edit = turned_bad(), holding("two", 0, promote=True, checked=False)
    for _ in range(2):
        assert "The canary failed" in world.up(edit).errors[0]
    world.ray.turned["api-2"] = "good"
    assert "api-2 lost its share" in go_on(world, edit).warnings[0]
    # The failure is forgotten with the pass.
    go_on(world, holding("one", 0, promote=True, checked=False, keep_previous_seconds=300))
    assert not go_on(world, edit).warnings


@pytest.mark.parametrize("name", [*(f"{kind}: new share" for kind in KINDS), "on a share: no share"])
def test_a_new_share_restarts_nothing(name):
    world = deployed(name).copy()
    before = pods_of(world, "api-1"), pods_of(world, "api-2"), promises.hold(world)["since"]
    go_on(world, HOLDS[name].edit)
    assert (pods_of(world, "api-1"), pods_of(world, "api-2"), promises.hold(world)["since"]) == before


def test_a_return_to_no_share_ends_the_trial_of_a_killed_run():
    name = "on 0: new share"
    renewals = [number for number, write in enumerate(writes_of(name), 1) if write == "patch ConfigMap api-1-status"]
    world = disturbed(name, "kill", renewals[1])
    assert promises.status(world)["phase"] == "canary"
    go_on(world, HOLDS[name].history[-1])


@pytest.mark.parametrize("kind", KINDS)
def test_a_promotion_switches_to_the_held_pods(kind):
    world = held(kind)
    pods = pods_of(world, "api-2")
    run = go_on(world, HOLDS[f"{kind}: promote"].edit)
    assert promises.serving(world) == "api-2"
    assert pods <= pods_of(world, "api-2")
    assert not pods_of(world, "api-1")
    assert kind == "in steps" or not any("canary" in line for line in run.progress)


@pytest.mark.parametrize(("way", "left"), [("revert", None), ("third version", "api-3")])
@pytest.mark.parametrize("kind", KINDS)
def test_the_held_pods_go_and_the_serving_ones_stay(kind, way, left):
    world = held(kind)
    old = pods_of(world, "api-1")
    go_on(world, HOLDS[f"{kind}: {way}"].edit)
    assert (promises.held(world), pods_of(world, "api-1")) == (left, old)
    assert not world.server.find("StatefulSet", {CLUSTER: "api-2"})


def test_a_stepwise_hold_takes_no_more_than_its_replicas_can_answer():
    world = held("in steps")
    run = world.up(holding("two", 0.5, "stepwise"))
    assert "the surge has room for 33% of the replicas" in run.errors[0]


@pytest.mark.parametrize("every", [7, pytest.param(1, marks=pytest.mark.soak)])
@pytest.mark.parametrize("kind", ["kill", "refuse"])
def test_a_destroy_of_a_hold_that_is_interrupted_is_finished_by_the_next(kind, every):
    for number in range(1, len(held().destroy().writes) + 1, every):
        world = held()
        world.destroy(Disturbance(kind, number))
        assert world.destroy().green


def ways_on(name):
    """`revert` is back to the hold, which a version that has turned bad cannot pass."""
    return [way for way in (*WAYS_ON, back_to_the_first) if way is not revert or not HOLDS[name].turns]


@pytest.mark.parametrize(("name", "kind"), IN_CI)
def test_one_way_on_after_some_writes_keeps_the_promises(name, kind):
    ways, every = ways_on(name), IN_CI[name, kind]
    assert not failures(name, kind, lambda number: [ways[number // every % len(ways)]], every)


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["kill", "refuse"])
@pytest.mark.parametrize("name", HOLDS)
def test_every_way_on_after_each_write_keeps_the_promises(name, kind):
    assert not failures(name, kind, lambda _: ways_on(name))
