import pytest

from tests.kuberay.manifests import (
    arguments,
    cluster,
    env,
    errors,
    head,
    load,
    notices,
    objects,
    plain_object,
    pod_of,
    service,
    worker,
)

SIZED = {"resources": {"limits": {"cpu": 1}}}


@pytest.mark.parametrize("override", [{"image": "new:1"}, {"cluster": {"image": "new:1"}}])
def test_an_image_reaches_every_ray_container_and_no_sidecar(override):
    first = head({**SIZED, "image": "$IMAGE"}, sidecars=[{"name": "logs", "image": "logs:1"}])
    gpu = worker({**SIZED, "image": "gpu:1"})
    manifest = service(cluster(first, gpu, enableInTreeAutoscaling=True, autoscalerOptions={"image": "old:1"}))
    found = objects(manifest, overrides={"demo": override})
    pods = [pod_of(found[name]) for name in ("StatefulSet/demo-1-head", "Deployment/demo-1-cpu-worker")]
    images = {each["name"]: each["image"] for pod in pods for each in pod["containers"]}
    assert images == {**dict.fromkeys(["ray-head", "agent", "autoscaler", "ray-worker"], "new:1"), "logs": "logs:1"}


def test_a_variable_replaces_each_groups_own():
    manifest = cluster(head(env(MODE="a")), worker(env(MODE="$(OTHER)"), replicas=1))
    pod = pod_of(objects(manifest, overrides={"*": {"env": {"MODE": "b"}}})["Deployment/demo-cpu-worker"])
    assert [each["value"] for each in pod["containers"][0]["env"] if each["name"] == "MODE"] == ["b"]


def test_one_group_can_lose_a_variable_that_all_of_them_have():
    manifest = cluster(head(env(MODE="a", KEPT="b")), worker(env(MODE="a", KEPT="b")))
    found = arguments(manifest, overrides={"demo": {"head": {"env": {"MODE": None}}}})
    assert (found["env"], found["workers"]["cpu"]["env"]) == ({"KEPT": "b"}, {"MODE": "a"})
    assert not found["head"]["env"]


def test_dicts_merge_named_lists_merge_and_none_removes():
    manifest = service(cluster(None, worker(SIZED, replicas=2), {**worker(), "groupName": "spare"}))
    override = {
        "workers": {"cpu": {"replicas": 5}, "spare": None},
        "serve": {"applications": [{"name": "app", "route_prefix": "/v2"}]},
    }
    found = arguments(manifest, overrides={"*": {"probes": False}, "demo": override})
    assert found["cluster"]["workers"] == {"cpu": {"replicas": 5, "cpu": 1}}
    assert found["cluster"]["probes"] is False
    assert found["serve"] == {"applications": [{"name": "app", "import_path": "app:app", "route_prefix": "/v2"}]}


def test_a_name_keeps_every_object_apart_from_the_operators():
    manifest = service(serveService={"metadata": {"name": "demo-serve-svc"}})
    assert all(
        name.partition("/")[2].startswith("new") for name in objects(manifest, overrides={"demo": {"name": "new"}})
    )


def test_skip_leaves_out_by_kind_by_name_or_all():
    file = [cluster(), plain_object("Secret", "a"), plain_object("Secret", "b"), plain_object("ConfigMap", "c")]

    def kept(skip):
        return [each.resource_name for each in load(*file, skip=skip).objects]

    assert (kept(["Secret/a"]), kept(["secret"]), kept(True)) == (["b", "c"], ["c"], [])
    assert list(load(cluster(), {**cluster(), "kind": "RayJob"}, skip=["RayJob"]).components) == ["demo"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip": ["Secret/x"]}, "ray.yaml: has no 'Secret/x' to skip; it has RayCluster/demo"),
        ({"overrides": {"dmeo": {}}}, "ray.yaml: has no component 'dmeo' to override; it has demo"),
        (
            {"overrides": {"demo": {"worker": {}}}},
            "ray.yaml: the override worker: unknown key; did you mean 'workers'?",
        ),
        ({"overrides": {"demo": {"head": {"gpu": -1}}}}, "ray.yaml: the override head.gpu: -1 must be 0 or more"),
    ],
)
def test_a_mistake_in_the_call_is_not_blamed_on_the_file(options, message):
    assert errors(cluster(), **options) == [message]


def test_an_override_of_a_group_that_is_not_there_gets_a_notice():
    found = notices(cluster(None, worker()), overrides={"demo": {"workers": {"cpus": {"replicas": 2}}}})
    assert "has no group 'cpus', so its override adds one" in found
