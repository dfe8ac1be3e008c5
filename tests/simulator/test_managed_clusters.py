"""Load balancers, webhooks and cancelled runs, where a promise needs more than the invariants to show."""

import pytest

from pulumi_raycluster.rollout.wait import canary
from tests.simulator import promises
from tests.simulator.clients import Balancer
from tests.simulator.controllers import name_of
from tests.simulator.programs import program
from tests.simulator.scenarios import SCENARIOS, deployed, disturbed, writes_of
from tests.simulator.world import Disturbance


def pods_of(world):
    return {pod["metadata"]["uid"] for pod in world.server.find("Pod")}


def last_write(name, description):
    return max(number for number, write in enumerate(writes_of(name), 1) if write == description)


def test_a_switch_with_no_overlap_loses_requests_behind_a_balancer():
    world = deployed("blue-green").copy()
    with world.outage():
        world.clients.balancer = Balancer(5)
        world.sleep(6)
    with pytest.raises(promises.Broken, match="leads to no pod"):
        world.up(program("two"))


def test_an_evicted_worker_outlasts_the_balancer():
    world = deployed("blue-green, behind a balancer").copy()
    world.limits = promises.Limits(replicas=1)
    worker = next(pod for pod in world.server.find("Pod") if "worker" in name_of(pod))
    world.server.delete("Pod", name_of(worker))
    world.sleep(30)
    assert worker["metadata"]["uid"] not in pods_of(world)


def test_a_proxy_that_has_lost_its_replica_outlasts_the_balancer():
    world, settings = deployed("blue-green, behind a balancer").copy(), {"autoscaled": True, "balancer": 8}
    assert world.up(program("two", **settings)).green
    world.rest(70)
    world.load = 1
    world.sleep(15)
    assert len(world.ray.heads["api-2"].serve.proxies) == 2


@pytest.mark.parametrize("size", [3, 4])
def test_no_run_restarts_a_pod_whose_template_a_webhook_has_changed(size):
    world = deployed("smaller, under a webhook").copy()
    pods = pods_of(world)
    for _ in range(2):
        assert world.up(program("one", size=size)).green
    assert pods <= pods_of(world)
    requests = {pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] for pod in world.server.find("Pod")}
    assert requests == {"999m"}


@pytest.mark.parametrize(
    ("name", "write", "outcome"),
    [
        ("blue-green", "create StatefulSet api-2-head", "went back to api-1"),
        ("blue-green", "patch Service api-serve-svc", "stopped the other generations"),
        ("first deploy", "create StatefulSet api-1-head", "stopped its pods"),
    ],
)
def test_status_tells_what_the_watchdog_has_done_until_the_next_run(name, write, outcome):
    world = disturbed(name, "kill", writes_of(name).index(write) + 1)
    world.rest(590)
    assert promises.status(world)["notes"] == []
    world.rest(70)
    (note,) = promises.status(world)["notes"]
    assert outcome in note
    assert world.up(SCENARIOS[name].edit).green
    assert promises.status(world)["notes"] == []


def test_a_long_run_keeps_its_watchdog_from_starting():
    world = deployed("blue-green").copy()
    starts, tick = [], world._tick
    world._tick = lambda seconds: (tick(seconds), starts.append(world.controllers.due_watchdog(world.seconds)))
    assert world.up(program("two", balancer=30, go_back_after_seconds=30)).green
    assert len(starts) > 60
    assert not any(starts)


@pytest.mark.parametrize("name", ["blue-green, behind a balancer", "stepwise"])
def test_a_run_that_was_only_cut_off_changes_nothing_after_its_watchdog_has_been(name):
    write = last_write(name, "patch ConfigMap api-2-status") - 1
    world = deployed(name).copy()
    run = world.up(SCENARIOS[name].edit, Disturbance("freeze", min(write, len(writes_of(name)) * 2 // 3)))
    assert "This run has been taken over" in run.errors[0]
    assert run.writes[run.writes_before_thaw :] in ([], ["patch ConfigMap api-1-status"])  # It ends its canary.
    promises.check_left_alone(world)
    assert world.up(SCENARIOS[name].edit).green


def test_a_run_that_thaws_in_its_canary_does_not_blame_it_for_what_the_watchdog_has_done(monkeypatch):
    """It freezes in a request and not in a sleep, so it sees the parked generation before it checks its turn."""

    def take_snapshot(api, name, take=canary.take_snapshot):
        world.freeze()
        return take(api, name)

    world = deployed("blue-green").copy()
    with monkeypatch.context() as patch:
        patch.setattr(canary, "take_snapshot", take_snapshot)
        run = world.up(SCENARIOS["blue-green"].edit)
    assert run.errors[0].startswith("This run has been taken over")
    assert run.writes[run.writes_before_thaw :] == ["patch ConfigMap api-1-status"]  # It ends its canary.
    promises.check_left_alone(world)
    assert world.up(SCENARIOS["blue-green"].edit).green


@pytest.mark.parametrize("later_run", [False, pytest.param(True, marks=pytest.mark.soak)])
def test_a_watchdog_that_is_killed_at_any_write_is_followed_by_another_or_by_a_run(later_run):
    cancelled = disturbed("stepwise", "kill", last_write("stepwise", "patch Deployment api-2-cpu-worker"))
    undisturbed = cancelled.copy()
    undisturbed.rest(660)
    assert len(undisturbed.watchdog_writes) > 20
    for number in range(1 + later_run, len(undisturbed.watchdog_writes), 2):
        world = cancelled.copy()
        world.watchdog_disturbance = Disturbance("kill", number)
        world.rest(660)
        if later_run:
            assert world.up(SCENARIOS["stepwise"].edit).green
        world.rest(660)
        promises.check_left_alone(world)
