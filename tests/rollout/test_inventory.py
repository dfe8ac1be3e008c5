import pytest

from pulumi_raycluster.errors import RolloutError
from pulumi_raycluster.kube.sidecar_status import send
from pulumi_raycluster.plan.generations import numbers_among
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.labels import API_VERSIONS, OWNER_LABEL, key_of
from pulumi_raycluster.render.objects import all_objects
from pulumi_raycluster.rollout.inventory import check_names_are_free, other_clusters, owned, remove_leftover, sweep
from pulumi_raycluster.rollout.recorded import match_records
from tests.rollout.fake_cluster import FakeCluster
from tests.rollout.fake_kubernetes import ROUTES, FakeKubernetes
from tests.specs import cluster, parsed, service


def swept(ray):
    before = set(ray.kubernetes.objects)
    wanted = {key_of(each) for each in all_objects(ray.instance)}
    sweep(
        ray.session,
        ray.instance,
        owned(ray.kubernetes.api, "rendered", set(API_VERSIONS) & set(ROUTES.values()) - {"PodGroup"}),
        wanted,
    )
    return before - set(ray.kubernetes.objects)


def test_every_taken_name_is_listed_with_its_holder():
    kubernetes = FakeKubernetes()
    holders = {
        "a": {"ownerReferences": [{"kind": "RayService", "name": "api"}]},
        "b": {"labels": {OWNER_LABEL: "another"}},
        "c": {},
    }
    for name, metadata in holders.items():
        kubernetes.add({"kind": "Service", "metadata": {"name": name, **metadata}})
    named = instance_of(parsed(service()).spec).object
    check_names_are_free(kubernetes.api, [named("Service", "free"), named("Secret", "a")])
    with pytest.raises(RolloutError, match="Next: change `restart_token`"):
        check_names_are_free(kubernetes.api, [named("Service", "a")])
    with pytest.raises(RolloutError) as raised:
        check_names_are_free(kubernetes.api, [named("Service", name, stable=True) for name in ("a", "b", "c", "free")])
    assert str(raised.value).splitlines()[:-1] == [
        "These names are taken in namespace 'ml':",
        "  - Service 'a' belongs to RayService 'api'",
        "  - Service 'b' belongs to another component or stack",
        "  - Service 'c' belongs to someone else",
    ]


def test_a_services_neighbours_do_not_include_its_own_generations():
    api = FakeCluster(service(), generation=2).select()
    FakeCluster(service(name="api-3"), api.kubernetes).select()
    FakeCluster(cluster(name="api-04"), api.kubernetes)
    assert numbers_among(other_clusters(api.kubernetes.api, "api"), "api") == [3]


def test_a_generation_that_never_reached_the_gate_is_swept_whole():
    wanted = FakeCluster(service()).select()
    before = set(wanted.kubernetes.objects)
    FakeCluster(service(), wanted.kubernetes, generation=2)
    send(wanted.kubernetes.api, "api-2", {"request": None})
    stray = {key for key in set(wanted.kubernetes.objects) - before if not key.startswith("Pod/")}
    assert swept(wanted) == stray >= {"StatefulSet/api-2-head", "Secret/api-2-serve-config"}


def test_a_generation_that_reached_the_gate_is_left_to_the_engine():
    wanted = FakeCluster(service()).select()
    FakeCluster(service(), wanted.kubernetes, generation=2)
    assert swept(wanted) == set()


def test_another_owners_generation_is_never_swept():
    another = FakeCluster(service(), owner="another")
    assert swept(FakeCluster(service(), another.kubernetes, generation=2).select()) == set()


def test_a_group_that_is_no_longer_wanted_is_swept():
    earlier = FakeCluster(cluster(workers={"cpu": {}, "gpu": {}}))
    assert swept(FakeCluster(cluster(), earlier.kubernetes)) == {"Deployment/batch-gpu-worker"}


def test_a_group_that_the_engine_has_recorded_is_left_for_it_to_delete_or_retain():
    earlier = FakeCluster(cluster(workers={"cpu": {}, "gpu": {}}))
    match_records(earlier.session, earlier.instance, earlier.records("Deployment/batch-gpu-worker"), front=False)
    assert swept(FakeCluster(cluster(), earlier.kubernetes)) == set()


@pytest.mark.parametrize(("started", "grace"), [(False, 1), (True, 60)])
def test_a_leftovers_pod_keeps_its_grace_period_only_if_its_ray_has_started(started, grace):
    def collect():
        ray.worker["metadata"].update(deletionTimestamp="now", deletionGracePeriodSeconds=60)

    ray = FakeCluster(service())
    ray.kubernetes.pods_can_stop = False
    ray.clock.meanwhile.append(collect)
    for pod in () if started else ray.pods:
        ray.stop(pod, {"running": {}})
    remove_leftover(ray.session, *key_of(ray.workers))
    assert not ray.kubernetes.api.get(*key_of(ray.workers))
    assert ray.worker["metadata"]["deletionGracePeriodSeconds"] == grace
    assert "deletionTimestamp" not in ray.head["metadata"]
