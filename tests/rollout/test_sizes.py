import json

import pytest

from pulumi_raycluster.errors import RolloutError
from pulumi_raycluster.kube.sidecar_status import send
from pulumi_raycluster.loop.state import observe
from pulumi_raycluster.render.autoscaler import scaling
from pulumi_raycluster.rollout.perform import component_of
from pulumi_raycluster.rollout.sizes import starting_sizes, worker_minimums
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import cluster, service

SCALED = {"head": {"cpu": 1}, "autoscaling": True}


def with_autoscaler(ray, **fields):
    """From now on its report echoes each request."""
    status = ray.kubernetes.objects[f"ConfigMap/{ray.name}-status"].setdefault("data", {})

    def answer():
        report = {
            "head_uid": ray.head["metadata"]["uid"],
            "request": json.loads(status["autoscaler-request"])["id"],
            "scaling": scaling(ray.instance, ray.instance.cluster.autoscaling)["digest"],
            "problem": None,
        }
        status["autoscaler-report"] = json.dumps(report | fields)

    ray.clock.meanwhile.append(answer)
    return ray


def minimums_of(ray):
    return worker_minimums(ray.instance, observe(ray.session.api, component_of(ray.instance)))


def batch(**group):
    return FakeCluster(cluster({"cpu": 1, "replicas": 3, **group}, timeout_seconds=300, **SCALED))


def test_workers_above_the_minimum_need_not_have_joined_and_are_left_alone():
    ray = with_autoscaler(batch(min_replicas=1))
    send(ray.session.api, ray.name, {"autoscaler-request": {"id": "passed", "floors": {}, "seconds": 0}})
    ray.unready(*ray.pods[2:])
    assert (ray.wait(), ray.sizes) == ({}, [1, 3])


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"problem": "KeyError: 'spec'"}, "The autoscaler fails:\n  KeyError: 'spec'"),
        ({"request": "an earlier one"}, "The autoscaler does not report:"),
        ({"head_uid": "the head before"}, "The autoscaler does not report:"),
        ({"scaling": "the old bounds"}, "Not ready after 300 seconds: autoscaler has not answered."),
    ],
)
def test_a_healthy_cluster_does_not_pass_without_its_autoscaler(report, message):
    ray = with_autoscaler(batch(), **report)
    with pytest.raises(RolloutError) as raised:
        ray.wait()
    assert str(raised.value).startswith(message)


@pytest.mark.parametrize(("most", "floor"), [(9, 4), (2, 2)])
def test_a_new_generation_must_reach_the_old_ones_live_size_within_its_own_bounds(most, floor):
    blue = FakeCluster(service({"cpu": 1, "replicas": 1}, cluster=SCALED)).select()
    blue.workers["spec"]["replicas"] = 4
    data = service({"cpu": 1, "replicas": 1, "max_replicas": most}, cluster=SCALED)
    green = FakeCluster(data, blue.kubernetes, generation=2)
    assert starting_sizes(green.instance, minimums_of(green), {}) == {"api-2-head": 1, "api-2-cpu-worker": floor}


def test_a_starting_size_that_was_never_reached_is_asked_for_again():
    ray = with_autoscaler(batch())
    ray.unschedule(ray.worker)
    for _ in range(2):
        with pytest.raises(RolloutError, match="fits no node"):
            ray.wait()


def test_under_a_queue_the_workers_above_the_gang_make_up_the_old_size():
    blue = FakeCluster(service({"cpu": 1, "replicas": 8}, cluster=SCALED)).select()
    data = service({"cpu": 1, "min_replicas": 3}, cluster={**SCALED, "queue": "team"})
    green = FakeCluster(data, blue.kubernetes, generation=2)
    assert minimums_of(green)["cpu-extra"] == 5
