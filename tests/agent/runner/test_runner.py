"""The runner, between a fake API server and a fake Ray, on a clock that only sleeping moves."""

import base64
import json
import time

import pytest

from pulumi_raycluster.agent.job_protocol import RECORD_KEY, RENEWAL_SECONDS, JobSettings, change_record, load_record
from pulumi_raycluster.agent.runner import attempt, runner
from pulumi_raycluster.agent.runner.ray_jobs import Away
from pulumi_raycluster.agent.runner.run_lease import new_run
from pulumi_raycluster.agent.runner.runner import Runner
from tests.agent.pods import pod

SETTINGS = JobSettings("ml", "train", "record", "config", "logs")
CONFIG = {"revision": 1, "dashboard": "head.invalid", "files": None, "workloads": [], "secrets": [], "retries": 0}
CONFIG |= {"start_deadline_seconds": 60, "run_deadline_seconds": None, "keep_seconds": {}, "batch_scheduled": False}
CONFIG |= {"gang": None, "guard_seconds": 300, "submission": {"entrypoint": "python train.py"}}


class World:
    def __init__(self):
        self.config, self.seconds, self.calls, self.sizes = dict(CONFIG), 1, [], {}
        self.objects = {name: {"metadata": {"resourceVersion": "1"}, "data": {}} for name in ("record", "logs")}
        self.events = []
        #: What Ray says of each job, by the order of their submission.
        self.statuses, self.jobs, self.address = ["SUCCEEDED"] * 3, [], "head"

    def get(self, _resource, name):
        return self.objects.get(name) or {"data": {"job.json": base64.b64encode(json.dumps(self.config).encode())}}

    def patch(self, _resource, name, change, *, missing_ok=False):
        if name in self.objects or not missing_ok:
            self.objects[name]["data"].update(change["data"])

    def scale(self, _resource, name, size):
        self.sizes[name] = size
        return name != "gone"

    def find(self, submission, *_, **__):
        if submission == "pods":
            return {"items": []}
        status = self.statuses[self.jobs.index(submission)] if submission in self.jobs else None
        if status == "silent":
            raise Away("no answer")
        return status and {"status": status, "driver_exit_code": 1}

    def submit(self, submission):
        self.jobs.append(submission["submission_id"])
        self.calls.append(f"submit {len(self.jobs)}")

    def stop(self, submission):
        if self.statuses[index := self.jobs.index(submission)] in ("RUNNING", "silent"):
            self.statuses[index] = "STOPPED"
            self.calls.append(f"stop {index + 1}")

    def note(self, subject, reason, _message, *, warning):
        self.events.append((subject.uid, reason, warning))

    def lost_addresses(self, _since):
        return set()

    def follow(self, *_):
        pass

    read_rest = close = follow

    def sleep(self, seconds):
        self.seconds += seconds

    def run(self, name="try", uid="a"):
        run = Runner(self, SETTINGS, f"pod of {uid}", name, uid, 1).run()
        assert load_record(self.objects["record"])["lease"] is None
        return run


@pytest.fixture
def world(monkeypatch):
    world = World()
    for module, name in ((runner, "RayJobs"), (attempt, "LogCopy")):
        monkeypatch.setattr(module, name, lambda *_: world)
    for name, fake in {"sleep": world.sleep, "monotonic": lambda: world.seconds, "time": lambda: world.seconds}.items():
        monkeypatch.setattr(time, name, fake)
    return world


def test_a_replacement_repeats_the_verdict_and_a_new_job_of_the_same_name_runs(world):
    world.statuses[0] = "FAILED"
    assert [world.run(uid=uid)["state"] for uid in "aab"] == ["failed", "failed", "succeeded"]
    assert world.calls == ["submit 1", "submit 2"]


def test_on_an_existing_cluster_a_driver_that_was_given_up_is_stopped_before_the_next_starts(world):
    world.config["retries"], world.statuses[0] = 1, "silent"
    assert (world.run()["state"], world.calls) == ("succeeded", ["submit 1", "stop 1", "submit 2"])


def test_a_deadline_stops_the_driver_and_uses_no_retry(world):
    world.config |= {"retries": 2, "run_deadline_seconds": 5}
    world.statuses[0] = "RUNNING"
    assert (world.run()["cause"], world.calls) == ("It ran past its deadline of 5 seconds.", ["submit 1", "stop 1"])


def test_a_missing_workload_is_named_and_the_others_are_freed(world):
    world.config["workloads"] = [{"resource": "", "name": name, "size": 1} for name in ("head", "gone", "gpu")]
    assert (world.run()["cause"].startswith("The workload gone is missing."), set(world.sizes.values())) == (True, {0})


def test_a_runner_of_an_older_revision_runs_nothing(world):
    world.config["revision"] = 2
    assert (world.run()["state"], world.calls) == ("stopped", [])


def test_a_run_that_is_repeated_stops_the_driver_that_the_first_has_left(world):
    world.config["existing_cluster"], world.jobs, world.statuses[0] = "batch", ["left"], "RUNNING"
    left = new_run("try", "a", 1, None) | {"state": "running", "submission": "left", "holder": "a lost pod"}
    world.objects["record"]["data"][RECORD_KEY] = json.dumps({"runs": [left]})
    world.run(uid="b")
    assert world.calls == ["stop 1", "submit 2"]


def test_the_token_of_an_existing_cluster_is_blanked(world, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "their-own-token")
    world.config["existing_cluster"], world.statuses[0], find = "batch", "FAILED", world.find
    said = {"driver_exit_code": None, "message": "with their-own-token"}
    world.find = lambda *given, **more: (found := find(*given, **more)) and found | said
    world.run()
    assert base64.b64decode(world.objects["logs"]["data"]["try"]) == b"with [secret]"


def test_a_run_that_ends_beside_ten_that_go_on_is_not_forgotten():
    runs = [{"name": "short", "ended": 9, "holder": "pod"}, *({"name": str(n), "ended": None} for n in range(10))]
    config_map, written = {"metadata": {"resourceVersion": "1"}, "data": {RECORD_KEY: json.dumps({"runs": runs})}}, []
    change_record(config_map, lambda record: record["runs"][0].pop("holder"), written.append)
    assert "short" in [run["name"] for run in load_record(written[0])["runs"]]


def test_a_run_leaves_an_event_for_its_start_each_restart_and_its_end_and_a_replacement_adds_none(world):
    world.config["retries"], world.statuses[:2] = 1, ["FAILED", "FAILED"]
    for uid in "aab":
        world.run(uid=uid)
    failed = [("a", "RunStarted", False), ("a", "RunRestarted", True), ("a", "RunFailed", True)]
    assert world.events == [*failed, ("b", "RunStarted", False), ("b", "RunSucceeded", False)]


def test_gpu_hours_count_every_attempt_and_the_time_that_the_cluster_is_kept(world, monkeypatch):
    worker = pod("worker")
    worker.data["spec"]["containers"][0]["resources"] = {"limits": {"nvidia.com/gpu": "4"}}
    monkeypatch.setattr(runner.JobCluster, "pods", lambda _: [worker] * world.sizes.get("gpu", 0))
    monkeypatch.setattr(runner.JobCluster, "clear", lambda *_, **__: world.sizes.clear())
    world.config["workloads"] = [{"resource": "", "name": "gpu", "size": 2, "least": 2, "selector": {}}]
    world.config |= {"retries": 1, "keep_seconds": {"succeeded": 30}}
    world.statuses[:2], sleep = ["RUNNING", "RUNNING"], world.sleep

    def pass_time(seconds):
        sleep(seconds)
        world.statuses[:2] = [("FAILED", "SUCCEEDED")[n] if world.seconds > 50 * (n + 1) else "RUNNING" for n in (0, 1)]

    monkeypatch.setattr(time, "sleep", pass_time)
    run = world.run()
    # It began at second 1, and the last reading is less than a renewal before the end.
    assert (run["attempt"], round(world.seconds, -1)) == (2, 130)
    assert 0 <= world.seconds - 1 - run["gpu_seconds"] / 8 <= RENEWAL_SECONDS + 1


def test_a_run_on_an_existing_cluster_is_charged_no_gpu_hours(world):
    world.config["existing_cluster"] = "batch"
    assert "gpu_seconds" not in world.run()


def test_nothing_is_submitted_to_an_existing_cluster_until_it_is_awake(world, monkeypatch):
    world.config["existing_cluster"] = "batch"
    monkeypatch.setattr(runner.JobCluster, "wake", lambda *_: {"pods": 3} if world.seconds < 40 else None)
    assert 40 <= world.run()["submitted"] <= 41
