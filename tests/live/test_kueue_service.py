"""One service under real Kueue. A generation needs 300m of CPU."""

import pytest

from tests.live.lab import eventually
from tests.live.queue import Queue
from tests.live.service import Service
from tests.live.traffic import Load

pytestmark = [pytest.mark.soak, pytest.mark.usefixtures("kueue")]

ROOM_FOR_ONE, ROOM_FOR_BOTH = "400m", "600m"


def deploy(stack):
    queue = Queue(stack.namespace, cpu=ROOM_FOR_ONE)
    return Service(stack, {"cluster.queue": "team"}).deployed(), queue


@pytest.fixture
def queue(shared):
    return shared.get(deploy)[1]


@pytest.fixture
def service(shared):
    return shared.get(deploy)[0]


def test_traffic_never_moves_to_a_queued_generation_and_one_who_may_read_the_quota_is_told_early(service, queue):
    queue.set_quota(ROOM_FOR_ONE)
    pods = service.namespace.pods()
    output = service.propose({**service.next_version(), "timeout_seconds": 15}).up().fails().output
    assert "If the queue cannot hold both, strategy='recreate' needs quota for one generation only" in output
    assert "Still queued after 15 seconds" in output
    assert (service.get(), service.namespace.pods(), len(queue.workloads())) == (service.version, pods, 1)

    queue.let_the_deployer_read_the_quota()
    output = service.propose(service.next_version()).up().fails().output
    assert "The queue has too little cpu for both generations" in output
    assert service.parked_by(output)


def test_a_higher_priority_for_the_new_generation_is_refused_in_the_preview(service):
    output = service.propose({"cluster.priority_class": "urgent"}).preview().fails().output
    assert "cluster.priority_class: could let the new generation preempt the one that serves" in output


def test_with_room_for_both_no_request_is_lost_and_retirement_releases_the_quota(service, queue):
    queue.set_quota(ROOM_FOR_BOTH)
    old_version = service.version
    with Load(service.address) as load:
        service.deploy(service.next_version())
    assert (load.failures, set(load.replies)) == ([], {old_version, service.version})
    assert (len(queue.workloads()), queue.used_cpu()) == (1, "300m")


def test_a_preempted_gang_comes_back_whole_and_answers_again(service, queue):
    queue.set_quota(ROOM_FOR_BOTH)
    before = service.namespace.pods()
    queue.start_urgent_pod("400m")
    eventually(lambda: queue.used_cpu() == "400m", 120, "the gang gives way")
    service.namespace.kubectl("delete", "pod", "urgent")
    eventually(lambda: service.get(seconds=2) == service.version, 180, "the service answers")
    eventually(lambda: service.status().returncode == 0, 60, "the service is whole")
    assert service.namespace.pods().keys() == before.keys()
    assert not service.namespace.pods().items() & before.items()


@pytest.mark.spoils
def test_a_resize_is_a_new_generation_recreate_needs_quota_for_only_one_and_destroy_releases_it(service, queue):
    changes = {"cluster.workers.cpu.replicas": 2, "strategy": "recreate"}
    preview = service.propose(changes).preview().succeeds().output
    assert "api: recreate, because pods that are admitted together cannot be resized" in preview
    service.deploy(changes)
    assert (service.get(), list(queue.workloads().values())) == (service.version, [{"headgroup": 1, "cpu": 2}])
    service.stack.destroy().succeeds()
    queue.assert_released()
