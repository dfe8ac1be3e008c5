"""The list of all components, held against what `status NAME` says of each."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from pulumi_raycluster.cli.status import _listing
from pulumi_raycluster.errors import Forbidden
from pulumi_raycluster.kube.sidecar_status import send
from pulumi_raycluster.loop import state
from pulumi_raycluster.render.labels import OWNER_LABEL
from pulumi_raycluster.rollout.health.components import find_component
from pulumi_raycluster.rollout.health.overview import fleet, overview
from tests.rollout.fake_cluster import FakeCluster
from tests.rollout.fake_job import FakeJob
from tests.rollout.health.fake_fleet import FakeFleet, FakeNamespace, just_started
from tests.specs import cluster, service

H100 = {"gpu": 8, "gpu_type": "H100"}


@pytest.fixture
def ml():
    return FakeNamespace()


@pytest.fixture
def world(ml):
    return FakeFleet(ml=ml)


def started(data, namespace, **instance):
    made = FakeCluster(data, namespace, owner=data["name"], **instance)
    for pod in made.pods:
        pod["spec"]["nodeName"] = "node"
    return made


def deployed(data, namespace):
    made = started(data, namespace)
    return (made.select() if made.instance.service else made).route().match()


def column(found, heading, following):
    lines = list(_listing(found))
    return [line[lines[0].index(heading) : lines[0].index(following)].strip() for line in lines[1 : len(found) + 1]]


def states(world):
    return [each["state"] for each in fleet(world.api("ml"))[0]["clusters"]]


@pytest.mark.parametrize("scope", ["ml", ""])
def test_each_row_is_what_the_components_own_status_says(ml, world, scope):
    deployed(service(pod_monitor=True), ml)
    deployed(service(name="stale"), ml).report(heartbeat="2020-01-01T00:00:00Z")
    deployed(service(name="drifted"), ml)
    ml.objects["ConfigMap/drifted-1-status"]["metadata"]["annotations"] = {}
    del ml.objects["Role/drifted-1-agent"]
    deployed(cluster(autoscaling=True, worker={"cpu": 1, "replicas": 1}, head={"cpu": 1}, name="scaled"), ml)
    ml.objects["ConfigMap/scaled-scaling"]["data"]["more"] = "by hand"
    batch = deployed(cluster(), ml)
    batch.unschedule(batch.worker)
    batch.event(batch.worker, "FailedScheduling", "no GPU", lastTimestamp="10:00")
    FakeJob(ml).record("a", state="failed", cause="It exited with 1.", gpu_seconds=5400)
    api = world.api("ml")
    listed = {each["name"]: each for each in fleet(world.api(scope))}
    assert listed == {name: overview(api, find_component(api, name)) for name in listed}
    assert (len(listed), [name for name in listed if listed[name]["healthy"]]) == (6, ["api"])
    assert listed["train"]["runs"][0]["gpu_hours"] == 1.5


def test_the_worst_comes_first(ml, world):
    deployed(cluster(name="a-small"), ml)
    deployed(cluster(H100, name="b-large"), ml)
    deployed(service({"gpu": 1}, name="c-stray"), ml)
    started(service({"gpu": 1}, name="c-stray"), ml, generation=2)
    partly, down = deployed(cluster(name="d-partly"), ml), deployed(cluster(name="e-down"), ml)
    partly.unready(partly.worker)
    down.unready(*down.pods)
    assert [each["name"] for each in fleet(world.api("ml"))] == ["e-down", "d-partly", "c-stray", "b-large", "a-small"]


def test_gpus_are_counted_by_type_and_only_on_nodes(ml, world):
    t4 = {"gpu": 1, "pod_template": {"spec": {"nodeSelector": {"nvidia.com/gpu.product": "Tesla-T4"}}}}
    batch = deployed(cluster(workers={"a": t4, "b": {**H100, "replicas": 3}, "c": {"gpu": 2}}), ml)
    del batch.pods[2]["spec"]["nodeName"]
    assert column(fleet(world.api("ml")), "GPUS", "AGE") == ["16 H100, 1 T4, 2 other"]


def test_the_gpus_of_standby_held_and_stray_generations_are_shown(ml, world, monkeypatch):
    deployed(service(H100), ml)
    for number in (2, 3, 4):
        started(service(H100), ml, generation=number)
    monkeypatch.setattr(state, "is_standby", lambda workload: "api-2" in workload["metadata"]["name"])
    monkeypatch.setattr(state, "kept_until", lambda workload: "noon" if state.is_standby(workload) else None)
    send(ml.api, "api-1", {"hold": {"id": "1", "generation": "api-3", "since": "then", "share": 0, "tried": False}})
    assert column(fleet(world.api("ml")), "GPUS", "AGE") == ["32 H100 (8 standby, 8 held, 8 stray)"]


def test_a_generation_is_no_stray_while_it_has_time_to_start_or_a_run_has_a_watchdog(ml, world):
    deployed(service(), ml)
    new = started(service(), ml, generation=2)
    assert states(world) == ["serving", "stray"]
    ml.add({"kind": "CronJob", "metadata": {"name": "watchdog", "labels": {OWNER_LABEL: "api"}}})
    assert states(world) == ["serving", "candidate"]
    del ml.objects["CronJob/watchdog"]
    just_started(new)
    assert states(world) == ["serving", "candidate"]
    world.clock.date = lambda: datetime.now(timezone.utc) + timedelta(seconds=1800)
    assert states(world) == ["serving", "stray"]


def test_an_old_generation_drains_until_its_successor_has_had_its_time(ml, world):
    started(service(), ml)
    new = started(service(), ml, generation=2).select().route().match()
    assert states(world) == ["stray", "serving"]
    just_started(new)
    assert states(world) == ["draining", "serving"]


def test_a_hundred_components_in_two_namespaces_take_as_many_requests_as_three(ml):
    def requests(world, scope, count):
        world.requests.clear()
        assert [each["healthy"] for each in fleet(world.api(scope))] == [True] * count
        return len(world.requests)

    def copies(count):
        made = FakeNamespace()
        for index in range(count):
            made.objects |= json.loads(text.replace("batch", f"batch{index}").replace(f"batch{index}/", "batch/"))
        return made

    deployed(cluster(), ml)
    # The declaration is packed, so a copy under another name cannot keep it.
    text = json.dumps({key: each for key, each in ml.objects.items() if "declared" not in key})
    few, many = FakeFleet(ml=copies(3)), FakeFleet(ml=copies(100), other=copies(2))
    assert requests(few, "ml", 3) == requests(many, "ml", 100)
    assert requests(few, "", 3) == requests(many, "", 102) < 40


def test_namesakes_in_two_namespaces_stay_apart(ml):
    world = FakeFleet(ml=ml, other=FakeNamespace())
    deployed(cluster(), ml)
    (broken := deployed(cluster(), world.namespaces["other"])).unready(broken.worker)
    assert [(each["namespace"], each["healthy"]) for each in fleet(world.api(""))] == [("other", False), ("ml", True)]


def test_the_code_of_pods_and_the_values_of_secrets_are_not_fetched(ml, world):
    deployed(service(), ml)
    fleet(world.api("ml"))
    whole = [each.url for each in world.requests if "Partial" not in each.headers.get("Accept", "")]
    assert [url for url in whole if url.path.endswith("secrets")] == []
    [config_maps] = [url for url in whole if url.path.endswith("configmaps")]
    assert "metadata.name!=api-1-agent" in config_maps.params["fieldSelector"]


@pytest.mark.parametrize(("resource", "scope"), [("secrets", "ml"), ("secrets", ""), ("cronjobs", "ml")])
def test_a_list_that_is_forbidden_is_not_waited_for(ml, world, resource, scope):
    deployed(service(), ml)
    world.forbidden.add(resource)
    [found] = fleet(world.api(scope))
    assert (found["healthy"], world.clock.pauses) == (True, [])
    assert found["unchecked"] == ["You lack the right 'list on secrets'."] * (resource == "secrets")


def test_the_right_to_get_config_maps_is_enough(ml, world):
    deployed(service(), ml)
    world.forbidden.add("configmaps")
    [found] = fleet(world.api("ml"))
    assert (found["healthy"], found["unchecked"]) == (True, ["You lack the right 'list on configmaps'."])


def test_without_the_right_to_list_pods_there_is_no_list(ml, world):
    deployed(service(), ml)
    world.forbidden.add("pods")
    with pytest.raises(Forbidden, match="cannot list pods"):
        fleet(world.api(""))


def test_a_component_whose_crd_is_gone_hides_no_other(ml, world):
    deployed(cluster(), ml)
    deployed(service(pod_monitor=True), ml)
    world.unserved.add("podmonitors")
    _, unread, fine = _listing(fleet(world.api("ml")))
    assert unread.split()[:4] == ["ml", "api", "RayService", "unknown"]
    assert unread.endswith("It cannot be read: Kubernetes does not serve podmonitors of monitoring.coreos.com/v1.")
    assert fine.split()[1::7] == ["batch", "healthy"]
