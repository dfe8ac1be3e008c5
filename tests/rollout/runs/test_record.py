"""The lease that `up` holds while it edits a job."""

import pytest

from pulumi_raycluster.agent.job_protocol import new_lease
from pulumi_raycluster.errors import Forbidden
from tests.rollout.fake_job import FakeJob


@pytest.fixture
def job():
    job = FakeJob()
    job.runs.hold_off(job.kubernetes.session, 10, None)
    return job


def lease_after(job, now):
    job.runs.renew(now)
    return job.runs.read()["lease"]


def test_it_is_renewed_every_few_seconds_and_no_more_often(job):
    taken = job.runs.read()["lease"]
    first, same, later = (lease_after(job, now) for now in (0, 4, 5))
    assert taken != first == same != later
    assert later["holder"] == taken["holder"]


def test_one_that_a_runner_has_taken_over_is_left_to_it(job):
    theirs = new_lease("pod", "run")
    job.runs.change(lambda record: record.update({"lease": theirs}))
    assert lease_after(job, 100) == theirs


def test_once_it_is_released_that_of_another_up_is_not_kept_alive(job):
    another = job.runs.read()["lease"]
    job.runs.release()
    assert lease_after(job, 100) is None
    job.runs.change(lambda record: record.update({"lease": another}))
    assert lease_after(job, 200) == another


def test_a_missing_right_is_not_tried_again_as_a_conflict_is(job):
    tries = []
    job.kubernetes.forbidden.add(("PATCH", "ConfigMap"))
    with pytest.raises(Forbidden):
        job.runs.change(lambda record: (tries.append(1), record.update({"lease": None})))
    assert len(tries) == 1
