"""A job that succeeds, fails, loses its parts or has a schedule. Each run starts a cluster, so none is shared."""

import re

import pytest

from tests.live.job import LONG, RAY_PODS, RUNNERS, Job
from tests.live.lab import eventually, kubectl
from tests.live.service import HAS_TOKENS
from tests.live.stack import Code

SECRET = "hunter2-hunter2"
soak = pytest.mark.soak


@pytest.fixture
def job(stack):
    kubectl("label", "namespace", stack.namespace.name, "pod-security.kubernetes.io/enforce=restricted")
    token = {"TOKEN": Code(f"pulumi.Output.secret({SECRET!r})")}
    return Job(stack, {"runtime_env.env_vars": token, "cluster.pod_security": "restricted"})


def succeed_and_keep_the_log(job):
    assert "train: runs, because it has not succeeded yet; up waits" in job.propose().preview().succeeds().output
    run = job.propose().up().succeeds()
    assert (job.ended(0)["state"], job.stack.outputs()["revision"]) == ("succeeded", 1)
    assert {"auth: is OFF" in warning for warning in run.warnings} == (set() if HAS_TOKENS else {True})
    log, status = job.logs(), job.stack.status("train")
    assert ("with token [secret]" in log, "the sum is 14" in log, log.endswith("the last line\n")) == (True, True, True)
    assert (status.returncode, bool(re.search(r"train-1-1 +1 +succeeded +1 .* \d+s", status.stdout))) == (0, True)
    assert SECRET not in run.output + job.stack.state() + str(job.namespace.find("configmaps"))


def run_nothing_again(job):
    job.propose().preview("--refresh", "--expect-no-changes").succeeds()
    assert "runs nothing now, because retries changed" in job.propose({"retries": 1}).preview().succeeds().output
    job.propose({"retries": 1}).up().succeeds()
    assert len(job.runs()) == 1


def test_green_means_that_it_succeeded_its_log_outlives_the_cluster_and_it_runs_once(job):
    succeed_and_keep_the_log(job)
    run_nothing_again(job)


@soak
def test_a_failure_shows_the_exit_code_and_the_traceback_and_the_next_up_runs_it_again(job):
    failing = {"runtime_env.env_vars.FAILING_ATTEMPTS": "1"}
    output = job.propose(failing).up().fails().output
    assert "Run train-1-1 failed. The entrypoint exited with code 1." in output
    assert ('File "' in output, "ValueError: the loss is not a number" in output) == (True, True)
    assert (job.ended(0)["exit_code"], job.stack.status("train").returncode) == (1, 1)
    job.propose(failing | {"retries": 1}).up().succeeds()
    assert [job.ended(0)[key] for key in ("name", "state", "attempt")] == ["train-1-2", "succeeded", 2]
    assert "ValueError" in job.logs("--run", "train-1-1")


@soak
def test_neither_a_killed_up_nor_a_lost_runner_stops_the_run_or_starts_it_twice(job):
    slow = {"entrypoint": "python work.py 40"}
    job.propose(slow).up().until("running: the sum is 14").kill()
    job.stack.unlock()
    pods = job.namespace.pods(RAY_PODS)
    job.namespace.kubectl("delete", "pods", "-l", RUNNERS)
    assert job.namespace.pods(RAY_PODS) == pods
    job.propose(slow).up().succeeds()
    assert (len(job.runs()), job.ended(0)["attempt"], job.logs().count("the sum is")) == (1, 1, 1)


@soak
def test_a_deadline_ends_the_run_with_nobody_running_pulumi(job):
    job.start(LONG | {"run_deadline_seconds": 10, "retries": 2})
    assert [job.ended(60)[key] for key in ("cause", "attempt")] == ["It ran past its deadline of 10 seconds.", 1]


@soak
def test_a_lost_head_ends_the_attempt(job):
    job.start(LONG)
    job.namespace.kubectl("delete", "pod", "train-head-0", "--wait=false")
    assert job.ended(30)["cause"] == "The head was lost, and the job with it."


@soak
def test_the_head_frees_a_cluster_whose_runner_is_gone_for_good(job):
    job.start(LONG | {"runner.lost_after_seconds": 30})
    job.namespace.kubectl("delete", "rolebinding", "train-runner")
    job.namespace.kubectl("delete", "job", job.runs()[-1]["name"])
    job.namespace.kubectl("delete", "pods", "-l", RUNNERS, "--force")
    assert job.ended(70)["cause"] == "Its runner was lost."


def fail_with_a_wrong_image(job, group, named):
    wrong = {f"cluster.{group}.image": "localhost:5000/ray:missing", "cluster.ray_version": "2.61.0"}
    assert f"The image localhost:5000/ray:missing of {named}" in job.propose(wrong).up().fails().output
    assert job.namespace.pods(RAY_PODS) == {}


@soak
def test_a_wrong_image_of_the_head_is_named_and_holds_nothing(job):
    fail_with_a_wrong_image(job, "head", "the runner")  # It has the head's image, and starts first.


@soak
def test_a_wrong_image_of_a_worker_is_named_and_frees_the_cluster_also_with_nobody_running_pulumi(job):
    fail_with_a_wrong_image(job, "workers.cpu", "group 'cpu'")
    name = job.namespace.kubectl("create", "job", "by-hand", "--from=cronjob/train", "-o=name").strip()
    eventually(lambda: job.runs()[-1]["name"] == "by-hand", 30, f"{name} begins")
    assert "with the image localhost:5000/ray:missing, is in" in job.ended(90)["cause"]


@soak
def test_a_schedule_runs_by_itself_piles_nothing_up_and_destroy_stops_its_run(job):
    scheduled = LONG | {"schedule": "* * * * *", "time_zone": "Europe/Paris"}
    assert (
        "runs nothing now, and then at '* * * * *' Europe/Paris" in job.propose(scheduled).preview().succeeds().output
    )
    job.propose(scheduled).up().succeeds()
    eventually(lambda: job.runs() and job.runs()[-1]["accepted"], 150, "a run begins")
    skipped = "JobAlreadyActive"
    eventually(lambda: skipped in [each["reason"] for each in job.namespace.find("events")], 70, "a tick is skipped")
    assert [run["ended"] for run in job.runs()].count(None) == 1
    job.stack.destroy().succeeds()
    eventually(lambda: not job.namespace.objects(), 30, "everything goes")
