import base64
import json
import pickletools
from pathlib import Path

import pulumi
import pytest

from pulumi_raycluster import RayCluster, RayService
from tests.specs import IMAGE, cluster, service

BOTH = pytest.mark.parametrize(("component", "spec"), [(RayCluster, cluster), (RayService, service)])


class Provider(pulumi.ProviderResource):
    """Stands for pulumi_kubernetes.Provider, which is slow to import."""

    def __init__(self, **settings):
        super().__init__("kubernetes", "chosen", settings)


def kubeconfig(namespace):
    return json.dumps({"current-context": "a", "contexts": [{"name": "a", "context": {"namespace": namespace}}]})


def namespaces(stack):
    return {each["metadata"]["namespace"] for each in stack.objects.values()}


def test_a_clusters_children_have_fixed_names_and_types(run):
    stack = run(lambda: RayCluster("batch", image=IMAGE, workers={"cpu": {}}))
    assert {name: each.type for name, each in stack.registered.items() if each.parent == "batch"} == {
        "batch-plan": "pulumi-python:dynamic/raycluster:Plan",
        "batch-secrets": "kubernetes:core/v1:Secret",
        "batch-head-svc": "kubernetes:core/v1:Service",
        "batch-head": "kubernetes:apps/v1:StatefulSet",
        "batch-cpu-worker": "kubernetes:apps/v1:Deployment",
        "batch-auth": "kubernetes:core/v1:Secret",
        "batch-hold": "pulumi-python:dynamic/raycluster:Hold",
        "batch-gate": "pulumi-python:dynamic/raycluster:Gate",
    }


def test_a_service_holds_its_first_generation_as_a_ray_cluster(run):
    registered = run(lambda: RayService("api", **service(ingress={}))).registered
    assert sorted(name for name, each in registered.items() if each.parent == "api") == [
        "api-1",
        "api-account",
        "api-auth",
        "api-gate",
        "api-head-svc",
        "api-plan",
        "api-preview-svc",
        "api-serve-ingress",
        "api-serve-svc",
    ]
    assert (registered["api-1"].type, registered["api-1-head"].parent) == ("raycluster:index:RayCluster", "api-1")


def test_pods_follow_what_they_need_the_hold_follows_its_generation_and_traffic_follows_the_gate(run):
    stack = run(lambda: RayService("api", **service()))
    generation = {name for name in stack.objects if stack.registered[name].parent == "api-1"}
    assert {"api-account", "api-1-secrets", "api-1-agent-role-binding"} <= stack.all_before("api-1-head")
    assert "api-1-cpu-worker" in generation <= stack.all_before("api-1-hold")
    assert {"api-gate", "api-1-hold"} <= stack.all_before("api-serve-svc") & stack.all_before("api-head-svc")


def test_a_clusters_outputs_give_its_addresses(run):
    def program():
        batch = RayCluster("batch", **cluster({"replicas": 4}))
        return {key: getattr(batch, key) for key in RayCluster.__annotations__ if key != "alert_rules"}

    assert run(program).outputs == {
        "namespace": "ml",
        "head_service_name": "batch-head-svc",
        "gcs_address": "batch-head-svc.ml.svc.cluster.local:6379",
        "client_address": "ray://batch-head-svc.ml.svc.cluster.local:10001",
        "dashboard_url": "http://batch-head-svc.ml.svc.cluster.local:8265",
        "worker_counts": {"cpu": 4},
        "auth_token": "not-generated-under-mocks",
        "auth_secret_name": "batch-auth",
        "auth_secret_key": "auth_token",
        "service_account_name": "default",
        "ports": {"client": 10001, "dashboard": 8265, "gcs-server": 6379, "metrics": 8080, "serve": 8000},
        "external_dashboard_url": "",
        "queued": False,
        "models": {},
    }


@pytest.mark.parametrize("preview", [False, True])
def test_a_services_url_and_generation_are_known_even_in_a_preview(run, preview):
    def program():
        api = RayService("api", **service())
        return {"url": api.url, "generation": api.generation}

    url = "http://api-serve-svc.ml.svc.cluster.local:8000"
    assert run(program, preview=preview).outputs == {"url": url, "generation": 1}


def test_what_uses_the_url_follows_the_serve_service(run):
    stack = run(lambda: pulumi.CustomResource("test:index:Thing", "user", {"url": RayService("api", **service()).url}))
    assert "api-serve-svc" in stack.all_before("user")


@BOTH
def test_every_object_follows_depends_on_and_the_sources_of_its_arguments(run, component, spec):
    def program():
        first, source = (pulumi.CustomResource("test:index:Thing", name) for name in ("first", "source"))
        component("it", pulumi.ResourceOptions(depends_on=[first]), **spec(restart_token=source.id))

    stack = run(program)
    assert {frozenset(stack.all_before(name) & {"first", "source"}) for name in stack.objects} == {
        frozenset({"first", "source"})
    }


@BOTH
@pytest.mark.parametrize("option", ["provider", "providers", "parent"])
def test_every_object_uses_the_given_provider_and_its_namespace(run, component, spec, option):
    def program():
        provider = Provider(namespace="from-provider")
        parent = pulumi.ComponentResource("test:index:Team", "team", None, pulumi.ResourceOptions(providers=[provider]))
        given = {"provider": provider, "providers": [provider], "parent": parent}[option]
        component("it", pulumi.ResourceOptions(**{option: given}), **spec(namespace=None))

    stack = run(program)
    assert ({stack.registered[name].provider for name in stack.objects}, namespaces(stack)) == (
        {"chosen"},
        {"from-provider"},
    )
    assert (stack.registered["it"].parent == "team", stack.registered["it-plan"].provider) == (option == "parent", None)


@pytest.mark.parametrize(
    ("argument", "config", "namespace"),
    [
        ("ml", {"kubernetes:namespace": "from-config"}, "ml"),
        (None, {"kubernetes:namespace": "from-config"}, "from-config"),
        (None, {"kubernetes:kubeconfig": kubeconfig("from-text")}, "from-text"),
        (None, {}, "from-context"),
    ],
)
def test_the_default_providers_namespace_is_the_one_that_it_would_choose(run, argument, config, namespace):
    assert namespaces(run(lambda: RayCluster("batch", **cluster(namespace=argument)), config=config)) == {namespace}


def test_a_providers_kubeconfig_gives_the_namespace_and_is_saved_only_as_a_secret(run):
    def program():
        options = pulumi.ResourceOptions(provider=Provider(kubeconfig=kubeconfig("from-text")))
        RayCluster("batch", options, **cluster(namespace=None))

    stack = run(program)
    saved = {
        (name, key): pulumi.runtime.rpc.is_rpc_secret(value)
        for name, each in stack.registered.items()
        for key, value in each.inputs.items()
        if name != "chosen" and "current-context" in str(value)
    }
    assert namespaces(stack) == {"from-text"}
    assert saved == {(f"batch-{kind}", "login"): True for kind in ("plan", "gate", "hold")}


def test_a_providers_kubeconfig_may_be_a_dict(run):
    def program():
        options = pulumi.ResourceOptions(provider=Provider(kubeconfig=json.loads(kubeconfig("from-dict"))))
        RayCluster("batch", options, **cluster(namespace=None))

    assert namespaces(run(program)) == {"from-dict"}


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("kubernetes:renderYamlToDirectory", "out", "The Kubernetes provider only renders YAML, to 'out'"),
        ("kubernetes:strictMode", "true", "kubernetes:strictMode forbids the default provider"),
        ("pulumi:disable-default-providers", '["*"]', "pulumi:disable-default-providers forbids"),
        ("pulumi:disable-default-providers", '["aws", "kubernetes"]', "pulumi:disable-default-providers forbids"),
    ],
)
def test_a_default_provider_that_may_not_deploy_is_refused(refusal, setting, value, cause):
    assert refusal(lambda: RayCluster("batch", **cluster()), config={setting: value}).startswith(f"batch: {cause}")


@pytest.mark.parametrize(
    ("disabled", "provider"), [("*", "raycluster"), ("pulumi-python", "raycluster"), ("aws", None)]
)
def test_all_components_share_one_dynamic_provider_where_the_default_is_disabled(run, disabled, provider):
    def program():
        options = pulumi.ResourceOptions(provider=Provider())
        RayCluster("batch", options, **cluster())
        RayService("api", options, **service())

    registered = run(program, config={"pulumi:disable-default-providers": json.dumps([disabled])}).registered
    own = [each for each in registered.values() if each.type.startswith("pulumi-python:")]
    assert [each.provider for each in own] == [provider] * 6


def test_the_manual_lists_every_setting_of_the_provider():
    from pulumi_kubernetes import ProviderArgs

    settings = {name for name, value in vars(ProviderArgs).items() if isinstance(value, property)}
    manual = (Path(__file__).parents[2] / "docs/pulumi.md").read_text()
    assert "kubeconfig" in settings
    assert [name for name in sorted(settings) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("kind", ["Plan", "Gate", "Hold"])
def test_the_state_holds_a_providers_name_and_none_of_its_code(run, kind):
    saved = run(lambda: RayCluster("batch", **cluster())).registered[f"batch-{kind.lower()}"].inputs["__provider"]
    texts = [value for _, value, _ in pickletools.genops(base64.b64decode(saved)) if isinstance(value, str | bytes)]
    assert texts == ["pulumi_raycluster.components.lifecycle", f"{kind}Provider"]
