"""The pull of a new image before old pods stop, where a node, a quota, a registry or a transform is in its way."""

import json
from functools import partial

import pytest

from pulumi_raycluster.render.labels import WORKLOAD_KINDS, key_of
from pulumi_raycluster.render.workloads import workloads
from pulumi_raycluster.rollout.update import Update
from tests.simulator.controllers import runs_ray
from tests.simulator.helper_jobs import reserves
from tests.simulator.programs import program
from tests.simulator.scenarios import SCENARIOS, deployed
from tests.specs import edited

SLOW = "recreate, with a slow pull"
GOOD, WRONG = SCENARIOS[SLOW].edit, SCENARIOS["recreate, to a wrong image"].edit


@pytest.fixture
def world():
    return deployed(SLOW).copy()


def harmless_error(world, edit):
    before = [pod["metadata"]["uid"] for pod in world.server.find("Pod") if runs_ray(pod)]
    run = world.up(edit)
    world.sleep(2)
    assert [pod["metadata"]["uid"] for pod in world.server.find("Pod")] == before
    assert not world.server.find("Job")
    assert "No pod was stopped." in run.errors[0]
    return run.errors[0]


def replacing(old, new, manifest):
    return json.loads(json.dumps(manifest).replace(old, new)) if manifest["kind"] in WORKLOAD_KINDS else manifest


@pytest.mark.parametrize("strategy", ["recreate", "stepwise"])
def test_a_wrong_image_is_named_and_stops_no_pod(strategy):
    name = f"{strategy}, to a wrong image"
    assert "model:missing of the head cannot be pulled" in harmless_error(deployed(name).copy(), SCENARIOS[name].edit)


def test_the_outage_is_no_longer_for_a_slow_pull():
    def outage(pull_seconds):
        world, down = deployed(SLOW).copy(), []
        world.nodes.pull_seconds, tick = pull_seconds, world._tick
        world._tick = lambda seconds: (tick(seconds), down.append(not world.clients.shares))
        assert world.up(GOOD).green
        return sum(down)

    assert 0 < outage(20) == outage(0)


def test_a_pull_that_never_ends_stops_no_pod(world):
    error = harmless_error(world, program("hangs", "recreate", size=2) | {"timeout_seconds": 60})
    assert "has not pulled model:hangs in 60 seconds" in error


def test_the_wrong_image_of_an_added_group_stops_no_pod(world):
    edit = edited(SCENARIOS[SLOW].history[0], "cluster.workers.more", {"replicas": 1, "image": "other:missing"})
    edit["restart_token"] = "2"
    assert "other:missing of group 'more' cannot be pulled" in harmless_error(world, edit)


def test_the_image_of_a_suspended_group_is_not_tried(world):
    assert world.up(edited(GOOD, "cluster.workers.more", {"suspend": True, "image": "other:missing"})).green


@pytest.mark.parametrize("obstacle", ["a LimitRange", "a full node"])
def test_a_pod_that_one_obstacle_refuses_gets_past_it(world, obstacle):
    if obstacle == "a LimitRange":
        world.jobs.refuses = lambda pod: not reserves(pod)
    else:
        world.jobs.has_no_room = reserves
    assert "cannot be pulled" in harmless_error(world, WRONG)
    run = world.up(GOOD)
    assert (run.errors, run.warnings) == ([], [])


@pytest.mark.parametrize("obstacle", ["refuses", "has_no_room"])
def test_a_node_on_which_no_job_can_run_is_named_at_once_and_the_rollout_goes_on(world, obstacle):
    setattr(world.jobs, obstacle, lambda pod: pod["spec"]["nodeName"] == "cpu-node-1")
    run = world.up(GOOD)
    assert run.errors == []
    assert run.warnings == ["The new image is not pulled first on cpu-node-1, as no Job can run there."]
    assert sum(line.startswith("pulling") for line in run.progress) < 15


def test_a_transform_of_the_workers_alone_is_heard_if_the_engine_announces_them_soon(world, monkeypatch):
    def with_others(update, kind, name, manifest, announce=Update.before_create):
        """As another thread does, a second after the head's hook has begun."""
        if kind == "StatefulSet":
            worker = world.stack.transform(workloads(update.instance)["cpu-worker"])
            tick = world._tick
            world._tick = lambda seconds: (tick(seconds), update._announced.update({key_of(worker): worker}))
        announce(update, kind, name, manifest)

    monkeypatch.setattr(Update, "before_create", with_others)
    world.stack.transform = partial(replacing, "upstream:missing", "model:two")
    run = world.up(edited(GOOD, "cluster.workers.cpu.image", "upstream:missing"))
    assert run.green, run.errors


def test_a_transform_that_makes_the_image_wrong_stops_no_pod(world):
    world.stack.transform = partial(replacing, "model:two", "mirror:missing")
    assert "mirror:missing" in harmless_error(world, GOOD)


@pytest.mark.parametrize("container", ["Ray's", "a sidecar"])
def test_an_image_that_exists_only_once_it_is_transformed_is_not_refused(world, container):
    edit = edited(GOOD, "cluster.image", "upstream:missing")
    if container == "a sidecar":
        sidecar = {"spec": {"containers": [{"name": "logs", "image": "upstream:missing", "env": []}]}}
        edit = edited(edited(GOOD, "cluster.head.pod_template", sidecar), "cluster.workers.cpu.pod_template", sidecar)
    world.stack.transform = partial(replacing, "upstream:missing", "model:two")
    run = world.up(edit, checks_as=GOOD)
    assert run.green, run.errors
