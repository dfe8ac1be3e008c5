import json
import runpy

import pulumi
import pytest

from pulumi_raycluster import RayCluster, RayService, from_kuberay
from tests.kuberay.manifests import ROOT, as_text, cluster, head, plain_object, pod_of, service, worker


@pytest.fixture
def file(tmp_path):
    def file(*documents):
        (tmp_path / "ray.yaml").write_text(as_text(*documents))
        return tmp_path / "ray.yaml"

    return file


def in_the_open(value):
    """What the engine would store unencrypted."""
    if isinstance(value, dict):
        secret = pulumi.runtime.rpc._special_sig_key in value
        return "" if secret else " ".join(map(in_the_open, value.values()))
    return " ".join(map(in_the_open, value)) if isinstance(value, list) else json.dumps(value)


def test_components_come_back_by_name_and_outputs_may_override(run, file):
    path = file(service(), cluster(None, worker({"image": "gpu:1"}), metadata={"name": "batch"}))

    def program():
        overrides = {"demo": {"name": "new"}, "batch": {"image": pulumi.Output.from_input("built:1")}}
        found = from_kuberay(path, pulumi.Output.from_input("ml"), overrides=overrides)
        assert {name: type(each) for name, each in found.items()} == {"demo": RayService, "batch": RayCluster}
        return {"url": found["demo"].url}

    stack = run(program)
    assert stack.outputs == {"url": "http://new-serve-svc.ml.svc.cluster.local:8000"}
    assert pod_of(stack.objects["batch-cpu-worker"])["containers"][0]["image"] == "built:1"


def test_ordinary_objects_come_first_and_are_not_awaited(run, file):
    redis = plain_object("Service", "redis", spec={"ports": [{"port": 6379}]})
    path = file(cluster(), redis, plain_object("Namespace", "ml"), plain_object("ConfigMap", "there"))
    stack = run(lambda: from_kuberay(path, "ml", skip=["ConfigMap/there"]) and None)
    assert stack.all_before("demo-head") >= {"ml", "ml/redis"}
    assert stack.all_before("ml/redis") == {"ml"}
    assert "ml/there" not in stack.objects
    assert stack.objects["ml"]["metadata"] == {"name": "ml"}
    assert stack.objects["ml/redis"]["metadata"]["annotations"] == {"pulumi.com/skipAwait": "true"}


def test_no_password_is_stored_in_the_open(run, file):
    manifest = cluster(gcsFaultToleranceOptions={"redisAddress": "r:1", "redisPassword": {"value": "hunter2"}})
    path = file(manifest, plain_object("Secret", "own", stringData={"a": "hunter2"}, data={"b": "aHVudGVyMg=="}))
    stack = run(lambda: from_kuberay(path) and None)
    assert "hunter2" in json.dumps(stack.objects["own"])
    assert "aHVudGVyMg==" in json.dumps(stack.objects["demo-secrets"])
    visible = in_the_open([each.inputs for each in stack.registered.values()])
    assert "hunter2" not in visible
    assert "aHVudGVyMg==" not in visible


@pytest.mark.parametrize("option", ["provider", "providers"])
def test_options_reach_every_object(run, file, option):
    path = file(cluster(), plain_object("ConfigMap", "code"))

    def program():
        provider = pulumi.ProviderResource("kubernetes", "prod", {"namespace": "ml"})
        from_kuberay(path, opts=pulumi.ResourceOptions(**{option: provider if option == "provider" else [provider]}))

    stack = run(program)
    assert {stack.registered[name].provider for name in stack.objects} == {"prod"}


def test_notices_are_logged_and_a_refusal_is_a_plain_error(run, refusal, file, monkeypatch):
    logged = []
    monkeypatch.setattr(pulumi.log, "warn", lambda message, *_: logged.append(message))
    path = file(cluster(upgradeStrategy={"type": "None"}))
    run(lambda: from_kuberay(path) and None)
    assert [each.split(": ")[:3] for each in logged] == [[f"{path}:15", "spec.upgradeStrategy", "is left out"]]
    file(cluster(suspnd=True))
    assert f"{path}:15: spec.suspnd: unknown field; did you mean 'suspend'?" in refusal(lambda: from_kuberay(path))


def test_a_prefix_lets_one_file_be_deployed_twice_under_the_same_kubernetes_names(run, file):
    batch = cluster(metadata={"name": "batch"})
    path = file(service(), batch, plain_object("ConfigMap", "code"))

    def program(*prefixes):
        for prefix in prefixes:
            provider = pulumi.ProviderResource("kubernetes", f"provider-{prefix}", {"namespace": "ml"})
            options, overrides = pulumi.ResourceOptions(provider=provider), {"batch": {"name": "night"}}
            found = from_kuberay(path, opts=options, overrides=overrides, resource_prefix=prefix)
            assert found.keys() == {"demo", "batch"}

    plain, twice = run(lambda: program(None)), run(lambda: program("eu", "us"))
    own = {name for name in plain.registered if not name.startswith(("provider-", "project-"))}
    assert {"demo", "night", "code", "demo-1-head"} <= own
    for prefix in ("eu", "us"):
        assert {name for name in twice.registered if name.startswith(prefix)} == {f"{prefix}-{name}" for name in own}
        for name, manifest in plain.objects.items():
            assert twice.objects[f"{prefix}-{name}"]["metadata"]["name"] == manifest["metadata"]["name"]
            assert twice.registered[f"{prefix}-{name}"].provider == f"provider-{prefix}"


def test_a_file_in_two_namespaces_gives_each_notice_once(run, file, monkeypatch):
    logged = []
    monkeypatch.setattr(pulumi.log, "warn", lambda message, *_: logged.append(message))
    path = file(service(cluster(upgradeStrategy={"type": "None"})))
    stack = run(lambda: {each: from_kuberay(path, each, resource_prefix=each)["demo"].url for each in ("a", "b")})
    assert stack.outputs == {each: f"http://demo-serve-svc.{each}.svc.cluster.local:8000" for each in ("a", "b")}
    assert len(logged) == 1


@pytest.mark.parametrize(
    ("prefix", "message"),
    [
        (lambda: pulumi.Output.from_input("a"), "resource_prefix is an Output; give plain text"),
        (lambda: 1, "resource_prefix is 1; give plain text"),
        (lambda: "a::b", "resource_prefix 'a::b' has '::'"),
    ],
)
def test_a_prefix_that_cannot_be_part_of_a_name_is_refused(refusal, file, prefix, message):
    assert message in refusal(lambda: from_kuberay(file(cluster()), resource_prefix=prefix()))


def test_what_an_output_may_yet_settle_is_not_refused(run, file):
    own = {"metadata": {"name": "front"}}
    first = head({"volumeMounts": [{"name": "data", "mountPath": "/data"}]}, headService=own)
    path = file(*(cluster(first, metadata={"name": name}) for name in "abc"))

    def program():
        later = pulumi.Output.from_input
        volumes = {"head": {"pod_template": {"spec": {"volumes": later([{"name": "data", "emptyDir": {}}])}}}}
        overrides = {name: {"namespace": "one", "head_service": {"name": later(f"{name}-front")}} for name in "ab"}
        from_kuberay(path, overrides={"*": volumes, **overrides, "c": {"namespace": later("two")}})

    assert {"name": "data", "emptyDir": {}} in pod_of(run(program).objects["a-head"])["volumes"]


def test_the_example_runs(run):
    stack = run(lambda: runpy.run_path(str(ROOT / "examples/kuberay/__main__.py")) and None)
    ray = pod_of(stack.objects["greeter-1-cpu-worker"])["containers"][0]
    assert {"name": "GREETING", "value": "Hello"} in ray["env"]
    assert "greeter-code" in stack.all_before("greeter-1-head")
