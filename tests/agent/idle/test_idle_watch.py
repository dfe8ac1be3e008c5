"""The sidecar that suspends a cluster, and a job's runner that wakes it, on one fake API server."""

import copy
import json

import pytest

from pulumi_raycluster.agent.idle.idle_watch import IdleWatch
from pulumi_raycluster.agent.idle_protocol import IDLENESS_KEY, SLEEP_KEY, IdleSettings
from pulumi_raycluster.agent.kubernetes import ApiError
from pulumi_raycluster.agent.runner.job_cluster import JobCluster
from pulumi_raycluster.agent.scaler_protocol import SCALER_REPORT_KEY
from pulumi_raycluster.agent.supervisor.dashboard import Unavailable
from tests.agent.pods import pod

IDLE_SECONDS = 600
AWAKE, ASLEEP = {"head": 1, "gpu": 2}, {"head": 0, "gpu": 0}


class World:
    def __init__(self):
        self.seconds, self.sizes, self.events, self.work = 0, dict(AWAKE), [], [1]
        self.status = {"metadata": {"resourceVersion": 1}, "data": {}}
        workers = [{"resource": "deployments", "name": "gpu", "size": 2}]
        self.idleness = {"seconds": IDLE_SECONDS, "head": "head", "workers": workers, "pods": 3}
        self.idleness["has_autoscaler"] = False
        #: What happens just before the next write to that object.
        self.before = {}
        self.runner = JobCluster(self, "train", {"workloads": [], "existing_cluster": "batch"})
        self.start_head("first")

    def start_head(self, uid):
        self.pods = [pod("head-0", "headgroup", uid=uid)]
        self.watch = IdleWatch(IdleSettings("ml", "batch", 0), uid, self, self, lambda: self.seconds)

    def last_work(self):
        if isinstance(self.work, Exception):
            raise self.work
        return self.work

    def get(self, resource, name):
        if resource != "configmaps":
            return {"metadata": {"uid": "uid"}, "spec": {"replicas": self.sizes[name.removesuffix("/scale")]}}
        idle = self.idleness and {"data": {IDLENESS_KEY: json.dumps(self.idleness)}}
        return copy.deepcopy({"batch-status": self.status, "batch-idle": idle}[name])

    def patch(self, _resource, _name, change, *, missing_ok=False):
        self.before.pop("status", lambda: None)()
        if change.get("metadata", self.status["metadata"]) != self.status["metadata"]:
            raise ApiError("the object has been modified")
        self.status["metadata"]["resourceVersion"] += 1
        self.status["data"] = {key: it for key, it in (self.status["data"] | change["data"]).items() if it}

    def scale(self, _resource, name, size):
        self.before.pop(name, lambda: None)()
        self.sizes[name] = size

    def find(self, *_):
        return {"items": [each.data for each in self.pods]}

    def note(self, _subject, reason, _message):
        self.events.append(reason)

    def run(self, seconds):
        end = self.seconds + seconds
        while self.seconds < end:
            self.seconds += self.watch.step()
        return self.sizes

    def begin_to_sleep(self):
        self.run(IDLE_SECONDS)
        assert (self.watch.step(), self.has_sleep, self.sizes) == (0, True, AWAKE)

    def report(self, *, paused):
        self.patch("configmaps", "status", {"data": {SCALER_REPORT_KEY: json.dumps({"paused": paused})}})

    def start_work(self):
        self.work = None

    @property
    def has_sleep(self):
        return SLEEP_KEY in self.status["data"]


@pytest.fixture
def world():
    return World()


def assert_sleeps_only_after_the_whole_time(world):
    assert (world.run(IDLE_SECONDS - 10), world.has_sleep) == (AWAKE, False)
    assert (world.run(20), world.has_sleep) == (ASLEEP, True)


def test_an_idle_cluster_falls_asleep_after_its_time_with_one_event(world):
    assert_sleeps_only_after_the_whole_time(world)
    assert world.events == ["Asleep"]


@pytest.mark.parametrize("work", [None, Unavailable("no answer")], ids=["works", "cannot be read"])
def test_a_cluster_that_works_or_cannot_be_read_stays_awake_and_that_time_does_not_count(world, work):
    world.run(IDLE_SECONDS - 10)
    world.work = work
    world.before["status"] = lambda: pytest.fail("it began to fall asleep")
    assert world.run(3 * IDLE_SECONDS) == AWAKE
    world.before.clear()
    world.work = [1]
    assert_sleeps_only_after_the_whole_time(world)


def test_an_answer_that_makes_no_sense_starts_the_time_afresh(world):
    world.run(IDLE_SECONDS - 10)
    world.work = KeyError("driver")
    with pytest.raises(KeyError):
        world.watch.step()
    world.work = [1]
    assert_sleeps_only_after_the_whole_time(world)


def test_time_without_its_settings_does_not_count(world):
    world.run(10)
    idleness, world.idleness = world.idleness, None
    world.run(IDLE_SECONDS)
    world.idleness = idleness
    assert_sleeps_only_after_the_whole_time(world)


def test_a_job_that_has_come_and_gone_between_two_looks_starts_the_time_afresh(world):
    world.run(IDLE_SECONDS - 10)
    world.work = [2]
    assert_sleeps_only_after_the_whole_time(world)


def test_a_run_that_wants_the_cluster_starts_the_time_afresh(world):
    world.run(IDLE_SECONDS - 10)
    assert world.runner.wake(None) is None
    assert_sleeps_only_after_the_whole_time(world)


def test_a_run_that_comes_between_the_look_and_the_write_keeps_the_cluster_awake(world):
    world.run(IDLE_SECONDS)
    world.before["status"] = lambda: world.runner.wake(None)
    with pytest.raises(ApiError):
        world.watch.step()
    assert_sleeps_only_after_the_whole_time(world)


def test_a_heartbeat_that_comes_between_only_delays_the_sleep(world):
    world.run(IDLE_SECONDS)
    world.before["status"] = lambda: world.report(paused=False)
    with pytest.raises(ApiError):
        world.watch.step()
    assert world.run(1) == ASLEEP


def test_a_run_that_comes_just_after_the_write_ends_the_sleep_before_any_pod_stops(world):
    world.begin_to_sleep()
    world.before["gpu"] = lambda: pytest.fail("a worker was stopped")
    assert world.runner.wake(None)
    assert (world.run(1), world.has_sleep, world.events) == (AWAKE, False, [])


def test_work_that_begins_while_the_workers_stop_keeps_the_head_and_gets_them_back(world):
    world.begin_to_sleep()
    world.before["gpu"] = world.start_work
    assert (world.run(1), world.has_sleep, world.events) == (AWAKE, False, [])


def test_a_sidecar_that_restarts_midway_wakes_the_cluster(world):
    world.begin_to_sleep()
    world.sizes["gpu"] = 0
    world.start_head("first")
    assert (world.run(1), world.has_sleep) == (AWAKE, False)


def test_a_run_that_comes_too_late_waits_for_the_old_head_to_go_and_then_for_every_pod(world):
    world.begin_to_sleep()
    told = []
    world.before["head"] = lambda: told.append(world.runner.wake(None))
    world.run(5)
    # A head that is started now could be stopped by the old one's sidecar.
    assert (world.runner.wake(sleep := told[0]), world.sizes) == (sleep, ASLEEP)
    world.pods = []
    assert (world.runner.wake(sleep), world.sizes) == (sleep, {"head": 1, "gpu": 0})
    world.start_head("second")
    assert (world.run(1), world.has_sleep, world.events) == (AWAKE, False, ["Asleep", "Awake"])
    world.pods += [pod("a"), pod("b", state="pulling")]
    assert world.runner.wake(sleep) == sleep
    world.pods[-1] = pod("b")
    assert world.runner.wake(sleep) is None


def test_a_run_does_not_start_a_cluster_that_its_program_has_suspended(world):
    world.sizes, world.pods = dict(ASLEEP), []
    assert (world.runner.wake(None), world.sizes) == (None, ASLEEP)


def test_waking_does_not_shrink_a_group_that_has_grown(world):
    world.begin_to_sleep()
    world.sizes["gpu"], world.work = 5, None
    assert (world.run(1), world.has_sleep) == ({"head": 1, "gpu": 5}, False)


def test_no_worker_stops_until_the_autoscaler_has_paused(world):
    world.idleness["has_autoscaler"] = True
    world.begin_to_sleep()
    assert world.run(20) == AWAKE
    world.report(paused=True)
    assert world.run(1) == ASLEEP


def test_an_autoscaler_that_does_not_pause_keeps_the_cluster_awake(world):
    world.idleness["has_autoscaler"] = True
    world.begin_to_sleep()
    assert (world.run(31), world.has_sleep) == (AWAKE, False)


def test_a_pause_from_before_is_no_answer_to_a_new_sleep(world):
    world.idleness["has_autoscaler"] = True
    world.report(paused=True)
    assert (world.run(2 * IDLE_SECONDS), world.has_sleep) == (AWAKE, False)
