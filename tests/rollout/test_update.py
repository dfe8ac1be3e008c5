from contextlib import suppress

import pytest

from pulumi_raycluster.errors import RolloutError
from pulumi_raycluster.loop.readiness import Ready
from pulumi_raycluster.rollout.recorded import Record, match_records
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import cluster, service


def prepared(ray):
    update = ray.update()
    update.prepare()
    return update


@pytest.fixture
def blue():
    blue = FakeCluster(service()).select().run_agent()
    blue.report(drain={"open_requests": 0, "idle": True})
    return blue.route().stop_when_parked()


@pytest.fixture
def green(blue):
    return FakeCluster(service(), blue.kubernetes, generation=2).run_agent()


def test_another_owners_objects_are_refused_before_anything_is_written(blue):
    with pytest.raises(RolloutError, match="Service 'api-serve-svc' belongs to another component or stack"):
        prepared(FakeCluster(service(), blue.kubernetes, generation=2, owner="another"))
    assert blue.kubernetes.writes == []


def test_a_stray_generation_is_parked_to_make_room_and_the_serving_one_is_not(blue, green):
    green.unready(*green.pods)
    prepared(FakeCluster(service(), blue.kubernetes, generation=3))
    assert (blue.sizes, green.sizes) == ([1, 1], [0, 0])


@pytest.mark.parametrize(("strategy", "deleted"), [("blue_green", 2), ("stepwise", 0)])
def test_a_stepwise_rollout_deletes_no_pod_that_its_deployment_could_still_replace(blue, green, strategy, deleted):
    green.unready(*green.pods)
    blue.report(step_obstacle=None)
    if not deleted:
        blue.clock.at(20, lambda: [green.remove(pod) for pod in green.pods])
    prepared(FakeCluster(service(strategy=strategy), blue.kubernetes, generation=3))
    assert (green.sizes, sum(each.startswith("DELETE Pod") for each in blue.kubernetes.writes)) == ([0, 0], deleted)


@pytest.mark.parametrize(("generation", "sizes"), [(1, [1, 1]), (2, [0, 0])])
def test_recreate_lets_the_serving_generation_stop_by_itself_and_only_for_a_new_one(blue, generation, sizes):
    wanted = FakeCluster(service(strategy="recreate"), blue.kubernetes, generation=generation)
    prepared(wanted).before_create("StatefulSet", "new")
    assert [each["spec"]["replicas"] for each in blue.snapshot().workloads.values()] == sizes
    # The head is deleted by name, to give it a grace period.
    assert {each for each in blue.kubernetes.writes if each.startswith("DELETE")} <= {"DELETE Pod/api-1-head-0"}


def test_strategy_none_starts_no_generation_but_the_one_that_serves(blue):
    with pytest.raises(RolloutError, match="'none' forbids new pods, and this edit needs them: api-1 cannot take it"):
        prepared(FakeCluster(service(strategy="none"), blue.kubernetes, generation=2))
    prepared(FakeCluster(service(strategy="none"), blue.kubernetes, generation=1))
    assert blue.sizes == [1, 1]


def test_recreate_stops_nothing_for_workloads_that_kubernetes_calls_invalid(blue):
    wanted = FakeCluster(service(strategy="recreate"), blue.kubernetes, generation=2)
    blue.kubernetes.objection = 'volumeMounts[0].name: Not found: "models"'
    with pytest.raises(RolloutError, match=r'Not found: "models"\nNext: correct `pod_template`. Nothing was stopped'):
        prepared(wanted)
    assert blue.kubernetes.writes == []


def test_recreate_leaves_admission_policies_to_judge_the_transformed_objects(blue):
    wanted = FakeCluster(service(strategy="recreate"), blue.kubernetes, generation=2)
    blue.kubernetes.objection = "ValidatingAdmissionPolicy 'labels' with binding 'all' denied request"
    prepared(wanted).before_create("StatefulSet", "new")
    assert blue.sizes == [0, 0]


def test_recreate_stops_nothing_until_the_engine_reaches_a_workload_and_undoes_that_if_it_goes_no_further(blue):
    update = prepared(FakeCluster(service(strategy="recreate"), blue.kubernetes, generation=2))
    update.before_create("ConfigMap", "new")
    assert blue.sizes == [1, 1]
    update.before_create("StatefulSet", "new")
    assert blue.sizes == [0, 0]
    assert (str(update.give_up(RolloutError("No."))), blue.sizes) == (
        "No.\napi-2 is parked, and api-1 is starting again.",
        [1, 1],
    )


def test_recreate_lets_no_workload_be_created_once_it_has_failed_to_stop_the_old_generation(blue):
    update = prepared(FakeCluster(service(strategy="recreate"), blue.kubernetes, generation=2))
    blue.kubernetes.forbidden.add(("PATCH", "Deployment"))
    # The engine asks for all of them at once.
    for kind in ("StatefulSet", "Deployment"):
        with pytest.raises(RolloutError, match="the deployer cannot use deployments"):
            update.before_create(kind, "new")


def test_recreate_starts_the_old_generation_again_if_the_state_and_the_cluster_disagree(blue):
    update = prepared(FakeCluster(service(strategy="recreate"), blue.kubernetes, generation=2))
    update.before_create("StatefulSet", "new")
    with pytest.raises(RolloutError, match=r"(?s)'lost' is missing.*api-1 is starting again"):
        update.wait({("ConfigMap", "lost"): lambda: Record(None, None)})
    assert blue.sizes == [1, 1]


def test_a_retained_service_is_not_taken_for_a_leftover(blue):
    update = prepared(blue)
    match_records(blue.session, blue.instance, blue.records("Service/api-serve-svc"), front=False)
    with pytest.raises(RolloutError, match="Service 'api-serve-svc' was retained or removed from the state"):
        update.before_create("Service", "api-serve-svc")
    assert "Service/api-serve-svc" in blue.kubernetes.objects


def test_only_a_leftover_from_before_this_run_is_cleared_away():
    batch = FakeCluster(cluster())
    made_since = batch.kubernetes.objects.pop("Service/batch-head-svc")
    update = prepared(batch)
    batch.kubernetes.add(made_since)
    update.before_create("Service", "batch-head-svc")
    update.before_create("StatefulSet", "batch-head")
    assert batch.kubernetes.writes == ["DELETE StatefulSet/batch-head"]


def test_an_object_that_is_gone_is_made_again_for_the_provider_to_update():
    batch = FakeCluster(cluster())
    gone = batch.kubernetes.objects.pop("Service/batch-head-svc")
    update = prepared(batch)
    update.before_update(batch.workers, batch.workers)
    update.before_update(gone, gone)
    assert batch.kubernetes.writes == ["POST Service/batch-head-svc"]


def test_the_old_generations_drain_begins_once_the_endpoints_have_moved(blue, green):
    update = prepared(green)
    green.select()
    green.clock.at(20, green.route)
    update.finish({}, Ready())
    assert (blue.sizes, green.sizes, int(green.clock.seconds)) == ([0, 0], [1, 1], 30)


def test_nothing_is_retired_while_the_services_or_their_endpoints_lead_to_the_old_generation(blue, green):
    update = prepared(green)
    with pytest.raises(RolloutError, match="api-2 is ready, but the Services lead elsewhere"):
        update.finish({}, Ready())
    green.select()
    with pytest.raises(RolloutError, match="'api-head-svc' does not lead to ready pods of api-2"):
        update.finish({}, Ready())
    assert [each for each in blue.kubernetes.writes if "-watchdog-" not in each] == []


def test_a_service_that_is_dropped_in_the_same_edit_does_not_hold_the_old_generation(blue):
    FakeCluster(service(dashboard_agent_service=True), blue.kubernetes).select()
    green = FakeCluster(service(), blue.kubernetes, generation=2).run_agent()
    update = prepared(green)
    green.select().route()
    update.finish({}, Ready())
    assert blue.kubernetes.objects["Service/api-dashboard-svc"]["spec"]["selector"]["ray.io/cluster"] == "api-2"


def test_a_group_that_changes_its_kind_loses_its_old_workload_before_the_wait():
    plain = FakeCluster(cluster())
    update = prepared(FakeCluster(cluster(queue="team", timeout_seconds=1), plain.kubernetes))
    with suppress(RolloutError):
        update.wait({})
    assert "Deployment/batch-cpu-worker" not in plain.kubernetes.objects
