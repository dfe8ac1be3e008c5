"""What counts as work, in the words of Ray's dashboard."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from pulumi_raycluster.agent.supervisor.dashboard import Dashboard, Unavailable
from tests.agent.local_server import serving

PATHS = ("/api/component_activities", "/api/jobs/", "/api/v0/actors")


def last_work(driver="INACTIVE", driver_ended=None, jobs=(), actors=(), broken=None):
    def answer(request):
        url = urlsplit(request.path)
        found = [each for each in actors if [each["state"]] == parse_qs(url.query).get("filter_values")]
        activity = {"driver": {"is_active": driver, "last_activity_at": driver_ended}}
        bodies = dict(zip(PATHS, (activity, jobs, {"data": {"result": {"result": found}}}), strict=True))
        return 500 if url.path == broken else 200, json.dumps(bodies[url.path]).encode(), {}

    with serving(answer) as port:
        return Dashboard(port).last_work()


def job(status, end_time=None, kind="SUBMISSION"):
    return {"type": kind, "status": status, "end_time": end_time, "runtime_env": {"env_vars": {}}}


def actor(state="ALIVE", class_name="Model", namespace="mine"):
    return {"state": state, "class_name": class_name, "ray_namespace": namespace}


@pytest.mark.parametrize(
    "state",
    [
        *({"driver": each} for each in ("ACTIVE", "ERROR")),
        *({"jobs": [job("SUCCEEDED", 1), job(each)]} for each in ("PENDING", "RUNNING")),
        *({"actors": [actor(each)]} for each in ("DEPENDENCIES_UNREADY", "PENDING_CREATION", "RESTARTING", "ALIVE")),
    ],
)
def test_a_driver_a_job_or_an_actor_is_work(state):
    assert last_work(**state) is None


def test_what_has_ended_and_what_ray_keeps_for_itself_is_not():
    jobs = [job("SUCCEEDED", 1), job("FAILED", 2), job("STOPPED"), job("RUNNING", kind="DRIVER")]
    actors = [actor("DEAD"), actor(class_name="_StatsActor"), actor(namespace="_ray_internal_dashboard")]
    assert last_work(jobs=jobs, actors=actors) is not None


@pytest.mark.parametrize("later", [{"driver_ended": 5}, {"jobs": [job("FAILED", 5)]}])
def test_it_changes_when_work_has_ended(later):
    assert last_work() == last_work() != last_work(**later)


@pytest.mark.parametrize("path", PATHS)
def test_any_part_that_cannot_be_read_is_an_error(path):
    with pytest.raises(Unavailable):
        last_work(broken=path)
