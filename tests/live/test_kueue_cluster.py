"""A plain cluster under real Kueue, from the queue to the end."""

import re

import pytest

from tests.live.lab import eventually
from tests.live.plain import Cluster
from tests.live.queue import Queue
from tests.live.redis import Redis
from tests.live.service import HEAD, IMAGE, SMALL

pytestmark = [pytest.mark.soak, pytest.mark.usefixtures("kueue")]

SLOW_TO_STOP = {"spec": {"containers": [{"name": "ray-worker", "lifecycle": {"preStop": {"sleep": {"seconds": 10}}}}]}}
ARGUMENTS = {
    "image": IMAGE,
    "queue": "team",
    "head": HEAD,
    "workers": {"cpu": {**SMALL, "replicas": 2, "pod_template": SLOW_TO_STOP}},
}


def deploy(stack):
    queue = Queue(stack.namespace, cpu="300m")
    return Cluster(stack, ARGUMENTS).deployed(), queue


@pytest.fixture
def queue(shared):
    return shared.get(deploy)[1]


@pytest.fixture
def batch(shared):
    """It is admitted, and fills its queue."""
    return shared.get(deploy)[0]


def gated(namespace):
    return [bool(pod["spec"].get("schedulingGates")) for pod in namespace.find("pods", "ray.io/cluster")]


def whole_again(batch, before):
    def replaced():
        now = batch.namespace.pods()
        return now.keys() == before.keys() and not now.items() & before.items()

    eventually(replaced, 90, "every pod is replaced")
    eventually(lambda: batch.stack.status("batch").returncode == 0, 120, "every pod has joined")


def queue_without_waiting(batch, queue):
    output = batch.propose({"wait": False}).up().succeeds().output
    assert "batch: is queued, and starts by itself once it is admitted: couldn't assign flavors" in output
    assert batch.stack.outputs()["queued"] is True
    assert gated(batch.namespace) == [True] * 3
    assert list(queue.workloads().values()) == [{"headgroup": 1, "cpu": 2}]
    assert "batch: queued, 0 of 3 nodes joined" in batch.stack.status("batch").stdout


def time_out_and_keep_the_place(batch, queue):
    before = queue.workloads()
    output = batch.propose({"timeout_seconds": 5}).up().fails().output
    assert re.search(r"RayCluster batch .*queued: couldn't assign flavors", output)
    assert "Still queued after 5 seconds: " in output
    assert "> maximum capacity (299m)" in output
    assert "Next: run `up` again once it is admitted." in output
    assert "It keeps its place in the queue." in output
    assert queue.workloads() == before


def start_with_the_quota(batch, queue):
    before = queue.workloads()
    queue.set_quota("300m")
    batch.deploy()
    assert (gated(batch.namespace), batch.stack.outputs()["queued"]) == ([False] * 3, False)
    assert (queue.workloads(), queue.used_cpu()) == (before, "300m")
    batch.propose().preview("--refresh", "--expect-no-changes").succeeds()


def test_one_unit_short_no_pod_starts_and_the_gang_keeps_its_place_until_it_is_admitted(stack):
    batch, queue = Cluster(stack, ARGUMENTS), Queue(stack.namespace, cpu="299m")
    queue_without_waiting(batch, queue)
    time_out_and_keep_the_place(batch, queue)
    start_with_the_quota(batch, queue)


def test_a_lost_pod_that_is_slow_to_stop_is_replaced_once_inside_the_same_admission(batch, queue):
    workloads, pods = queue.workloads(), batch.namespace.pods()
    with batch.namespace.watching("get", "pods", "--watch", '-o=jsonpath={.metadata.uid}{"\\n"}') as seen:
        batch.namespace.kubectl("delete", "pod", "batch-cpu-worker-0")
        eventually(lambda: batch.stack.status("batch").returncode == 0, 90, "the new pod has joined")
    assert len(set(seen)) == 4
    assert len(batch.namespace.pods().items() & pods.items()) == 2
    assert queue.workloads() == workloads


def test_after_its_workload_is_deactivated_and_activated_it_returns_whole(batch, queue):
    before = batch.namespace.pods()
    queue.set_active(False)
    eventually(lambda: gated(batch.namespace) == [True] * 3, 90, "every pod is held")
    queue.set_active(True)
    whole_again(batch, before)


def test_an_edit_that_keeps_the_shape_keeps_the_admission(batch, queue):
    workloads, workers = queue.workloads(), batch.workers()
    batch.deploy({"workers.cpu.env.EDIT": "1"})
    assert not batch.workers().items() & workers.items()
    assert queue.workloads() == workloads


def reshape_within_the_quota_of_one_gang(batch, queue):
    before = queue.workloads()
    output = batch.deploy({"workers": {"big": {**SMALL, "cpu_request": "200m"}}}, preview=True)
    assert "batch: restarts the head and all workers as a new gang, which queues again, because" in output
    assert list(queue.workloads().values()) == [{"headgroup": 1, "big": 1}]
    assert queue.workloads().keys() != before.keys()


@pytest.mark.spoils
def test_a_reshape_is_a_new_gang_and_suspend_and_destroy_while_queued_release_the_quota(batch, queue):
    reshape_within_the_quota_of_one_gang(batch, queue)
    batch.deploy({"suspend": True})
    queue.assert_released()
    queue.set_quota("100m")
    batch.deploy({"suspend": False, "wait": False})
    assert gated(batch.namespace) == [True] * 2
    batch.stack.destroy().succeeds()
    queue.assert_released()
    assert batch.namespace.objects() == []


def test_where_kueue_is_not_gating_up_says_so_and_nothing_runs(stack):
    output = Cluster(stack, ARGUMENTS).propose().up().fails().output
    assert "Kueue has not taken up the pods, so they are held and nothing runs." in output
    assert gated(stack.namespace) == [True] * 3


def test_the_minimum_is_the_gang_further_workers_are_admitted_singly_and_a_full_queue_does_not_hold_up_destroy(stack):
    queue = Queue(stack.namespace, cpu="425m")  # The head, its autoscaler and two workers.
    with Redis(stack.folder, stack.namespace) as redis:
        arguments = {
            **ARGUMENTS,
            "autoscaling": {"idle_timeout_seconds": 5, "env": {"AUTOSCALER_UPDATE_INTERVAL_S": 2}},
            "fault_tolerance": {"redis_address": redis.plain_address, "redis_password": "admin"},
            "workers": {"cpu": {**SMALL, "cpu": 1, "min_replicas": 1, "max_replicas": 3}},
        }
        batch = Cluster(stack, arguments)
        batch.deploy()
        gang = queue.workloads()
        assert list(gang.values()) == [{"headgroup": 1, "cpu": 1}]

        batch.ray("from ray.autoscaler.sdk import request_resources\nrequest_resources(num_cpus=3)")
        eventually(lambda: sorted(gated(stack.namespace)) == [False] * 3 + [True], 60, "the quota admits one more")
        assert gang.items() < queue.workloads().items()
        assert len(queue.workloads()) == 3

        queue.start_urgent_pod("425m")
        eventually(lambda: gated(stack.namespace) == [True] * 2, 120, "only the gang is left, and it is queued")
        stack.namespace.kubectl("delete", "pod", "urgent")
        eventually(lambda: stack.status("batch").returncode == 0, 120, "the gang is back")

        queue.set_quota("1m")
        assert stack.destroy().succeeds().warnings == []
        assert redis.storage_namespaces() == set()
    eventually(lambda: not queue.workloads(), 15, "the single workers' Workloads follow their pods")
    queue.assert_released()


def test_a_running_cluster_moves_into_a_queue(stack):
    queue, batch = (
        Queue(stack.namespace, cpu="200m"),
        Cluster(stack, {"image": IMAGE, "head": HEAD, "workers": {"cpu": SMALL}}),
    )
    batch.deploy()
    batch.deploy({"queue": "team"})
    assert (list(queue.workloads().values()), list(batch.workers())) == (
        [{"headgroup": 1, "cpu": 1}],
        ["batch-cpu-worker-0"],
    )
