"""The real runner, guard, sweeper and `run` on a modelled cluster. `jobs.py` checks what holds for every run."""

import pytest

from pulumi_raycluster.rollout.runs.on_request import run_name
from tests.simulator.job_processes import Process, install
from tests.simulator.job_ray import Program
from tests.simulator.jobs import ON_EXISTING, JobWorld, driver_lines

LONG = Program(seconds=100)
CLUSTERS = pytest.mark.parametrize("cluster", [{}, ON_EXISTING], ids=["own cluster", "existing cluster"])


@pytest.fixture(autouse=True)
def simulated(monkeypatch):
    install(monkeypatch)


def outcome(run):
    return run["state"], run["attempt"], run["failures"], run.get("restarts", 0)


def under_way(world):
    world.start()
    world.until(lambda: world.has_run(3))


@CLUSTERS
def test_ten_evictions_of_the_runner_cost_no_attempt_and_no_line(cluster):
    with JobWorld(LONG, **cluster) as world:
        request = world.request("a")
        for count in range(1, 11):
            world.until(lambda seconds=7 * count: world.has_run(seconds))
            world.latest("runner").evict()
        world.settle()
        world.until(lambda: request.is_dead)
        name = request.result.name
        assert (outcome(world.run(name)), request.result.exit_code) == (("succeeded", 1, 0, 0), 0)
        assert driver_lines(world.kept(name)) == driver_lines(request.output.decode()) == world.lines(name)


@CLUSTERS
def test_a_runner_that_learns_of_its_eviction_after_its_successor_has_started_repeats_no_line(cluster):
    with JobWorld(LONG, **cluster) as world:
        request = world.request("a")
        world.until(lambda: world.has_run(7))
        (first := world.latest("runner")).fall_silent()
        first.evict()
        world.until(lambda: (second := world.latest("runner")) is not first and second.has_started)
        world.wait(3)
        first.come_back()
        world.settle()
        world.until(lambda: request.is_dead)
        assert driver_lines(request.output.decode()) == world.lines(request.result.name)


def test_a_runner_that_cannot_start_fails_its_job_soon():
    with JobWorld() as world:
        world.crashing.add("runner")
        world.start()
        world.settle()
        assert (world.condition(), len(world.kubelets)) == ("Failed", 4)


def test_restarts_are_bounded_and_each_driver_saves_its_checkpoint():
    with JobWorld(LONG, max_restarts=2) as world:
        world.start()
        for attempt in (1, 2, 3):
            world.until(lambda attempt=attempt: world.has_run(2, attempt))
            world.latest("head").evict()
        world.settle()
        assert outcome(world.run()) == ("failed", 3, 0, 2)
        assert "max_restarts" in world.run()["cause"]
        assert all(driver.has_saved for driver in world.ray.drivers)


def test_ray_is_believed_while_the_heads_kubelet_is_silent():
    with JobWorld(Program(seconds=420)) as world:
        under_way(world)
        world.latest("head").fall_silent()
        world.wait(400)
        world.latest("head").come_back()
        world.settle()
        assert outcome(world.run()) == ("succeeded", 1, 0, 0)


def test_no_attempt_follows_while_a_head_that_is_cut_off_may_still_run_the_command():
    with JobWorld(Program(seconds=200)) as world:
        under_way(world)
        (head := world.latest("head")).fall_silent(cut_off=True)
        world.wait(150)
        assert len(world.ray.drivers) == 1
        assert world.server.gpus() == 0
        head.lose(removed_after=1)
        world.settle()
        assert outcome(world.run()) == ("succeeded", 2, 0, 1)


def test_a_runner_leaves_a_lost_node_that_nobody_removes():
    with JobWorld(LONG) as world:
        under_way(world)
        world.latest("runner").lose()
        world.settle()
        assert outcome(world.run()) == ("succeeded", 1, 0, 0)


def test_the_guard_frees_the_cluster_once_the_driver_has_ended_with_no_runner():
    with JobWorld(LONG, runner={"lost_after_seconds": 30}) as world:
        under_way(world)
        world.without_nodes |= {"runner", "sweeper"}
        world.latest("runner").evict()
        world.until(world.is_free)
        world.without_nodes.clear()
        world.settle()
        assert outcome(world.run()) == ("succeeded", 1, 0, 0)


def test_a_worker_that_is_evicted_while_only_the_guard_is_there_uses_no_retry():
    with JobWorld(Program(seconds=20), runner={"lost_after_seconds": 30}) as world:
        under_way(world)
        world.without_nodes.add("runner")
        for role in ("runner", "worker"):
            world.latest(role).evict()
            world.wait(3)
        world.until(world.is_free)
        world.without_nodes.clear()
        world.settle()
        assert outcome(world.run()) == ("succeeded", 2, 0, 1)
        assert "could not be read" in world.kept()


def test_a_run_whose_cluster_was_swept_goes_on_when_a_runner_comes():
    with JobWorld(Program(seconds=20)) as world:
        under_way(world)
        world.without_nodes |= {"runner", "head"}
        for role in ("runner", "head"):
            world.latest(role).lose(removed_after=60)
        world.until(world.is_free)
        world.without_nodes.clear()
        world.settle()
        assert outcome(world.run()) == ("succeeded", 2, 0, 1)


@CLUSTERS
def test_suspending_its_job_stops_a_run(cluster):
    with JobWorld(LONG, **cluster) as world:
        under_way(world)
        world.server.patch("Job", "train-1", {"spec": {"suspend": True}})
        world.until(lambda: world.is_free() and world.run()["ended"])
        assert (world.run()["state"], world.ray.drivers[0].has_saved) == ("stopped", True)
        world.server.patch("Job", "train-1", {"spec": {"suspend": False}})
        world.settle()
        assert len(world.ray.drivers) == 1


@CLUSTERS
def test_cancelling_a_request_stops_its_driver_and_frees_the_cluster(cluster):
    with JobWorld(LONG, **cluster) as world:
        request = world.request("a")
        world.until(lambda: world.has_run(3))
        request.kill()
        cancelling = Process(world.scheduler, request.run.cancel)
        world.until(lambda: cancelling.is_dead)
        assert world.is_free()
        assert (world.run(request.run.name)["state"], world.ray.drivers[0].has_saved) == ("stopped", True)
        world.settle()


def test_runs_that_share_a_cluster_go_in_order_although_the_waiting_runners_are_evicted():
    with JobWorld(Program(seconds=15)) as world:
        requests, waiting = [], []
        for run_id in "dbca":
            requests.append(world.request(run_id))
            world.wait(2)
            waiting.append(world.latest("runner"))
        world.until(lambda: world.has_run(14))
        waiting[1].evict()
        world.settle()
        assert [driver.run for driver in world.ray.drivers] == [run_name("train", run_id) for run_id in "dbca"]
        assert all(b"Waiting for" in request.output for request in requests[1:])


def test_runs_on_an_existing_cluster_go_side_by_side():
    with JobWorld(**ON_EXISTING) as world:
        requests = [world.request(run_id) for run_id in "abc"]
        world.until(lambda: len(world.ray.running()) == 3)
        world.settle()
        world.until(lambda: all(request.is_dead for request in requests))
        for request in requests:
            name = request.result.name
            assert driver_lines(world.kept(name)) == driver_lines(request.output.decode()) == world.lines(name)


@CLUSTERS
def test_the_same_id_starts_nothing_twice_unless_a_failed_run_is_to_be_repeated(cluster):
    with JobWorld(Program(codes=(7,)), **cluster) as world:
        requests = [world.request("a", "--date", "today") for _ in range(2)]
        world.until(lambda: world.has_run(2))
        requests.append(world.request("a", "--date", "today"))
        world.settle()
        requests.append(world.request("a", "--date", "today"))
        world.wait(2)
        world.server.delete("Job", run_name("train", "a"))
        requests.append(world.request("a", "--date", "today"))
        world.until(lambda: all(request.is_dead for request in requests))
        assert [request.result.exit_code for request in requests] == [7] * 5
        assert [driver.entrypoint.endswith("--date today") for driver in world.ray.drivers] == [True]
        repeats = [world.request("a", "--date", "today", retry_failed=True) for _ in range(2)]
        world.until(lambda: all(request.is_dead for request in repeats))
        world.settle()
        assert len(world.ray.drivers) == 2


@CLUSTERS
def test_up_waits_for_a_run_whose_next_runner_has_no_node_yet(cluster):
    with JobWorld(Program(seconds=150), **cluster) as world:
        under_way(world)
        world.without_nodes.add("runner")
        world.latest("runner").evict()
        up = world.hold_off()
        world.wait(120)
        world.without_nodes.clear()
        world.until(lambda: up.is_dead)
        assert outcome(world.run()) == ("succeeded", 1, 0, 0)
        world.start("train-2")
        world.wait(20)
        assert not world.run("train-2")
        world.runs.release()
        world.until(lambda: world.has_run(1))
