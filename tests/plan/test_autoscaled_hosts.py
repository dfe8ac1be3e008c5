"""A multi-host group under autoscaling: its objects, and the pods of earlier releases, which cannot scale it."""

import json

import pytest

from pulumi_raycluster.plan import generations
from pulumi_raycluster.plan.kinds import cluster as cluster_plans
from pulumi_raycluster.plan.summary import Summary
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.runner import _scaled
from pulumi_raycluster.render.versions import RENDER_VERSION
from tests.plan.test_planner import plan
from tests.specs import cluster, edited, errors, job, parsed, pod, rendered, service

GROUP = {"cpu": 1, "hosts": 2, "replicas": 2, "min_replicas": 1, "max_replicas": 3}
FIXED = {**GROUP, "min_replicas": 2, "max_replicas": 2}
SCALED = {"autoscaling": True, "head": {"cpu": 1}}
NAMES = [[f"batch-cpu-{replica}-{host}-worker" for host in range(2)] for replica in range(3)]


def test_each_pod_that_it_may_have_is_a_workload_that_the_autoscaler_may_scale():
    found = rendered(cluster(GROUP, **SCALED))
    assert [[found[f"StatefulSet/{name}"]["spec"]["replicas"] for name in each] for each in NAMES] == [
        [1, 1],
        [1, 1],
        [0, 0],
    ]
    [described] = json.loads(*found["ConfigMap/batch-scaling"]["data"].values())["groups"]
    assert (described["deployment"], described["hosts"], described["spec"]["numOfHosts"]) == (None, NAMES, 2)
    [rule] = [each for each in found["Role/batch-autoscaler"]["rules"] if each["resources"] == ["statefulsets/scale"]]
    assert rule["resourceNames"] == [name for each in NAMES for name in each]


def test_a_higher_maximum_changes_no_pod():
    before, after = (cluster({**GROUP, "max_replicas": most}, **SCALED) for most in (3, 4))
    assert [pod(before, group) for group in ("head", "cpu")] == [pod(after, group) for group in ("head", "cpu")]


def test_a_run_starts_the_first_replicas_and_waits_for_the_minimum():
    workers = _scaled(instance_of(parsed(job(GROUP, cluster=SCALED)).spec))[1:]
    assert [(each["size"], each["least"]) for each in workers] == [(1, 1)] * 2 + [(1, 0)] * 2 + [(0, 0)] * 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (cluster(GROUP, **SCALED, queue="team"), "workers.cpu.hosts: cannot be autoscaled, as a `queue`"),
        (cluster(GROUP, **SCALED, scheduler={"name": "volcano"}), "workers.cpu.hosts: cannot be autoscaled"),
        (cluster({**GROUP, "max_replicas": 10**6}, **SCALED), "workers.cpu"),
        (service(GROUP, cluster=SCALED, strategy="stepwise"), "cannot move in steps"),
    ],
)
def test_what_cannot_be_scaled_is_refused(data, message):
    [found] = errors(data)
    assert message in found


EDITS = pytest.mark.parametrize(
    ("path", "value", "outgrows"),
    [
        ("workers.cpu.max_replicas", 3, True),
        ("autoscaling", {"fallback_seconds": 60}, True),
        ("autoscaling", {"idle_timeout_seconds": 5}, False),
    ],
)


def of_second_release(monkeypatch, module, data):
    with monkeypatch.context() as patch:
        patch.setattr(module, "RENDER_VERSION", 2)
        return plan(None, data)


@EDITS
def test_an_older_cluster_restarts_only_for_what_its_autoscaler_would_ignore(monkeypatch, path, value, outgrows):
    data = cluster(FIXED, **SCALED)
    after = plan(of_second_release(monkeypatch, cluster_plans, data), edited(data, path, value))
    expected = (RENDER_VERSION, "restarts the head and all workers") if outgrows else (2, "in place")
    assert (after["render_version"], Summary.restored(after["summary"]).outcome) == expected


@EDITS
def test_an_older_service_rolls_only_for_that(monkeypatch, path, value, outgrows):
    data = service(FIXED, cluster=SCALED)
    after = plan(of_second_release(monkeypatch, generations, data), edited(data, f"cluster.{path}", value))
    assert (after["render_version"], after["generation"]) == ((RENDER_VERSION, 2) if outgrows else (2, 1))


@EDITS
def test_an_older_job_gets_a_new_revision_only_for_that(path, value, outgrows):
    data = job(FIXED, cluster=SCALED, schedule="@daily")
    after = plan({**plan(None, data), "render_version": 2}, edited(data, f"cluster.{path}", value))
    assert (after["render_version"], after["generation"]) == ((RENDER_VERSION, 2) if outgrows else (2, 1))
