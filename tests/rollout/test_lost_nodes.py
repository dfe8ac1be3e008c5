"""A run that meets pods whose node is gone, or that an eviction has left behind."""

import pytest

from pulumi_raycluster.loop.scaling import park
from tests.rollout.fake_cluster import FakeCluster
from tests.rollout.test_drain import retire
from tests.rollout.wait.test_canary import trial
from tests.rollout.wait.test_diagnosis import QUOTA, refuse_pods, verdict
from tests.rollout.wait.test_loop import blue_and_green, failure
from tests.specs import cluster, service

REDIS = {"fault_tolerance": {"redis_address": "redis:6379"}}


def parked(ray, **options):
    return park(ray.session, "rendered", ray.name, **options), int(ray.clock.seconds)


def test_a_failed_pod_is_not_waited_for():
    api = FakeCluster(service(cluster=REDIS))
    api.worker["status"]["phase"] = "Failed"
    api.clock.at(3, lambda: api.remove(api.head))
    assert (parked(api, gently=True), api.kubernetes.warnings) == ((True, 3), [])


@pytest.mark.parametrize("option", ["within_surge", "for_good"])
def test_a_deleted_pod_that_has_ended_is_waited_for_by_a_surge_and_by_destroy(option):
    api = FakeCluster(service())
    api.remove(api.head)
    api.worker["status"]["phase"], api.worker["metadata"]["deletionTimestamp"] = "Failed", "now"
    api.clock.at(3, lambda: api.remove(api.worker))
    assert parked(api, **{option: True}) == (True, 3)


def test_a_failed_pod_does_not_pass_for_one_that_is_about_to_free_its_quota():
    batch = FakeCluster(cluster({"replicas": 2}))
    refuse_pods(batch, QUOTA)
    batch.pods[2]["status"]["phase"] = "Failed"
    assert verdict(batch)[0] == 15


def test_parking_deletes_the_pods_of_a_lost_node_by_force():
    api = FakeCluster(service())
    api.lose_node(*api.pods)
    assert (parked(api), api.snapshot().pods) == ((False, 0), [])
    assert api.kubernetes.warnings[0] == "Pod api-1-head-0 was deleted by force, as its node spot does not answer."


def test_a_pod_that_was_never_ready_counts_as_lost_only_well_after_its_grace_period():
    batch = FakeCluster(cluster())
    batch.kubernetes.pods_can_stop = False
    assert (parked(batch), batch.snapshot().pods) == ((False, 60), [])


SCHEDULED = {"type": "PodScheduled", "status": "True"}
LOADING = [SCHEDULED, {"type": "ContainersReady", "status": "False"}, {"type": "Ready", "status": "False"}]


def with_a_worker_that_does_not_stop(conditions):
    """A service's worker has ten minutes to stop, which is longer than a run waits."""
    api = FakeCluster(service())
    api.remove(api.head)
    api.kubernetes.pods_can_stop, api.worker["status"]["conditions"] = False, list(conditions)
    return api


def test_a_pod_that_no_kubelet_has_taken_up_has_no_grace_period_to_wait_for():
    """For 50 seconds after a node is lost, the scheduler still puts pods on it."""
    api = with_a_worker_that_does_not_stop([SCHEDULED])
    assert (parked(api), api.snapshot().pods) == ((True, 30), [])


def test_a_pod_that_was_loading_when_its_node_was_lost_goes_once_kubernetes_evicts_it():
    api = with_a_worker_that_does_not_stop(LOADING)
    evicted = {"type": "DisruptionTarget", "status": "True", "reason": "DeletionByTaintManager"}
    api.clock.at(60, lambda: api.worker["status"]["conditions"].append(evicted))
    assert (parked(api), api.snapshot().pods) == ((True, 60), [])


def test_a_pod_that_is_slow_to_stop_on_a_node_that_works_is_not_deleted_by_force():
    drained = {"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}
    api = with_a_worker_that_does_not_stop([*LOADING, drained])
    api.clock.at(100, lambda: api.remove(api.worker))
    assert (parked(api), api.kubernetes.warnings) == ((True, 100), [])


@pytest.mark.parametrize(("for_good", "left"), [(False, 1), (True, 0)])
def test_a_lost_head_with_redis_stays_while_its_cluster_could_be_woken(for_good, left):
    api = FakeCluster(service(cluster=REDIS))
    api.lose_node(api.head)
    assert (parked(api, for_good=for_good), len(api.snapshot().pods)) == ((False, 0), left)


def test_a_new_generation_whose_head_is_lost_and_stays_fails_though_its_last_report_was_good():
    blue, green = blue_and_green()
    green.head["spec"]["terminationGracePeriodSeconds"] = 30
    green.lose_node(green.head)
    lines = failure(green)
    assert lines[0] == "The head api-2-head-0 is on node spot, which does not answer."
    assert "`kubectl delete pod -n ml api-2-head-0 --force`" in lines[1]
    assert (green.clock.seconds < 30, blue.sizes, green.snapshot().pods) == (True, [1, 3], [])


def test_a_head_that_fails_over_is_waited_for():
    api = FakeCluster(service(head_failover=True))
    api.lose_node(api.head)
    assert verdict(api) == (None, ["The head api-1-head-0 is on node spot, which does not answer."])


def test_a_worker_on_a_lost_node_has_not_joined_and_is_removed_once_it_is_evicted():
    _, green = blue_and_green(timeout_seconds=20)
    green.lose_node(green.worker)
    green.clock.at(10, lambda: green.kubernetes.api.delete("Pod", green.worker["metadata"]["name"]))
    failure(green)
    assert green.kubernetes.progress[1] == "1/2 workers joined (cpu: node lost)"
    assert green.kubernetes.warnings[0].startswith("Pod api-2-cpu-worker-0 was deleted by force")


def test_an_old_generation_that_has_lost_its_head_is_left_to_drain_itself():
    old = FakeCluster(service())
    new = FakeCluster(service(), old.kubernetes, generation=2).select()
    old.lose_node(old.head)
    old.clock.at(25, lambda: [old.remove(pod) for pod in old.pods])
    assert (retire(new, deadline=300), new.kubernetes.warnings) == (25, [])
    assert "DELETE Pod/api-1-cpu-worker-0" not in old.kubernetes.writes


@pytest.mark.parametrize("lose", [FakeCluster.remove, FakeCluster.lose_node])
def test_a_canary_whose_old_head_is_lost_is_judged_on_what_was_counted(lose):
    blue, green = trial((0, 900), (0, 100, 3))
    blue.clock.at(5, lambda: lose(blue, blue.head))
    green.wait()
    assert green.clock.seconds < 8
    assert green.kubernetes.warnings[0].startswith("The canary ended early, as api-1 lost its head")

    blue, green = trial((0, 90), (0, 10))
    blue.clock.at(5, lambda: lose(blue, blue.head))
    assert failure(green)[0].startswith("The canary cannot be judged, as api-1 lost its head")


def test_requests_that_a_silent_old_agent_last_saw_open_are_not_blamed_on_the_new_generation():
    blue, green = trial((0, 900), (0, 100, 30))
    blue.clock.at(20, lambda: blue.clock.meanwhile.remove(blue.agent))
    assert green.wait() == {"chat": "RUNNING"}


def test_one_nominated_pod_speaks_for_its_group():
    batch = FakeCluster(cluster({"replicas": 30}))
    for pod in batch.pods[1:]:
        batch.unschedule(pod, "no GPU")
    batch.event(batch.pods[7], "Nominated")
    error, (fault,) = verdict(batch)
    assert (error, "The node autoscaler's node has not come" in fault) == (None, True)


def test_pods_that_fit_no_node_are_waited_for_while_nodes_arrive():
    batch = FakeCluster(cluster())
    diagnosis = batch.diagnosis()
    for nodes, final in ((1, False), (2, False), (3, False), (2, False), (3, True)):
        batch.unschedule(batch.worker, f"0/{nodes} nodes are available")
        assert bool(diagnosis.follow(batch.snapshot())) == final
        batch.clock.sleep(100)
