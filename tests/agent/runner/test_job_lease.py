"""The runner and the guard take turns through one record."""

import time

import pytest

from pulumi_raycluster.agent.job_protocol import JobSettings
from pulumi_raycluster.agent.kubernetes import ApiError
from pulumi_raycluster.agent.runner import guard
from pulumi_raycluster.agent.runner.job_objects import JobObjects
from pulumi_raycluster.agent.runner.run_lease import RunLease, Superseded


class World:
    def __init__(self):
        self.seconds, self.version, self.data, self.away_until = 0, 1, {}, 0
        self.objects = JobObjects(self, JobSettings("ml", "train", "record", "config", "logs"))
        self.before_write = []

    def get(self, _resource, _name):
        if self.seconds < self.away_until:
            raise ApiError("away")
        return {"metadata": {"resourceVersion": str(self.version)}, "data": dict(self.data)}

    def patch(self, _resource, _name, change):
        if self.before_write:
            self.before_write.pop()()
        if change["metadata"]["resourceVersion"] != str(self.version):
            raise ApiError("the object has been modified")
        self.version, self.data = self.version + 1, change["data"]

    def sleep(self, seconds):
        self.seconds += seconds

    def runner(self, run):
        return RunLease(self.objects, f"pod of {run}", run, run, 1)


@pytest.fixture
def world(monkeypatch):
    world = World()
    monkeypatch.setattr(time, "sleep", world.sleep)
    monkeypatch.setattr(time, "monotonic", lambda: world.seconds)
    return world


def test_the_next_run_starts_only_once_the_lease_has_gone_unrenewed(world):
    first, second = world.runner("first"), world.runner("second")
    assert (first.take(), second.take()) == (True, False)
    world.sleep(89)
    first.keep()
    world.sleep(89)
    assert not second.take()
    world.sleep(90)
    assert second.take()
    assert [run["cause"] for run in second.record["runs"]] == ["Its runner was lost.", None]
    with pytest.raises(Superseded):
        first.keep()


def test_the_guard_does_not_count_an_outage_of_the_api_server(world):
    world.runner("first").take()
    world.away_until = 100
    assert guard.end_run(world.objects, guard.wait_until_abandoned(world.objects, 60))
    assert (world.seconds, world.objects.record()["runs"][0]["state"]) == (160, "failed")


def test_a_renewal_that_overtakes_the_guards_write_keeps_the_run(world):
    runner = world.runner("first")
    runner.take()
    lapsed = guard.wait_until_abandoned(world.objects, 60)
    world.before_write.append(runner.keep)
    assert not guard.end_run(world.objects, lapsed)
    assert world.objects.record()["runs"][0]["ended"] is None
