"""The settings of the Kubernetes provider, as docs/pulumi.md lists them. test_login.py has the ways to log in."""

import json

import pytest

from tests.live.lab import eventually, second_cluster
from tests.live.plain import Cluster
from tests.live.service import IMAGE, SMALL, SUSPENDED, Service
from tests.live.stack import Code

EXPLICIT = {"opts": Code("pulumi.ResourceOptions(provider=provider)")}


def provider(name="lab", **settings):
    return f"provider = k8s.Provider({name!r}, **{settings!r})\n"


def kubeconfig_of(stack):
    """Only a provider that is given it knows the way to the cluster."""
    stack.env["KUBECONFIG"] = "/dev/null"
    return json.loads(stack.kubeconfig.read_text())


def at_another_address(config):
    [cluster] = config["clusters"]
    return {**config, "clusters": [{**cluster, "cluster": {**cluster["cluster"], "tls-server-name": "127.0.0.1"}}]}


def test_a_kubeconfig_may_be_a_dict_that_the_first_preview_does_not_know(stack):
    preamble = provider(kubeconfig=Code(f"Upstream('first', {kubeconfig_of(stack)!r}).value"))
    service = Service(stack, SUSPENDED | EXPLICIT, preamble)
    assert "api: creates a suspended cluster" in service.propose().run("up", "--yes").succeeds().output
    assert stack.namespace.clusters() == {"api-1"}
    assert stack.destroy().succeeds().warnings == []


def test_a_provider_that_only_renders_yaml_is_refused_and_no_cluster_is_touched(stack):
    """The current cluster is that of ~/.kube/config, as older plugins refuse to render beside a KUBECONFIG."""
    (stack.folder / ".kube").mkdir()
    stack.kubeconfig.rename(stack.folder / ".kube/config")
    del stack.env["KUBECONFIG"]
    stack.env["HOME"] = str(stack.folder)
    output = Service(stack, EXPLICIT, provider(render_yaml_to_directory="out")).propose().up().fails().output
    assert "api: The Kubernetes provider only renders YAML, to 'out'" in output
    assert (stack.namespace.objects(), list(stack.folder.glob("out/*/*"))) == ([], [])


def test_a_changed_kubeconfig_for_the_same_cluster_deletes_nothing(stack):
    config = kubeconfig_of(stack)
    service = Service(stack, SUSPENDED | EXPLICIT, provider(kubeconfig=config))
    service.deploy()
    objects = stack.namespace.identities()

    service.preamble = provider(kubeconfig=at_another_address(config))
    summary = service.propose().summary()
    assert ("stops before it deletes anything" in summary.stdout, summary.returncode) == (True, 3)
    assert 'give the provider cluster_identifier="production"' in stack.up().fails().output
    assert stack.namespace.identities() == objects

    for changed in (at_another_address(config), config):
        service.preamble = provider(kubeconfig=changed, cluster_identifier="production")
        service.deploy()
        assert stack.namespace.identities() == objects


@pytest.mark.soak
def test_another_provider_for_the_same_cluster_is_refused_until_both_have_one_identifier(stack):
    config = kubeconfig_of(stack)
    service = Service(stack, SUSPENDED | EXPLICIT, provider(kubeconfig=config))
    service.deploy()
    objects = stack.namespace.identities()

    service.preamble = provider("renamed", kubeconfig=at_another_address(config))
    for _ in range(2):
        assert "go back to the earlier provider" in service.propose().up().fails().output
    for name, given in (("lab", config), ("renamed", at_another_address(config))):
        service.preamble = provider(name, kubeconfig=given, cluster_identifier="production")
        service.deploy()
    assert stack.namespace.identities() == objects


def test_destroy_logs_in_as_the_last_run_did_though_that_changed_nothing_else(stack):
    kubeconfig_of(stack)
    service = Service(stack, SUSPENDED | EXPLICIT)
    logins = {}
    for secret in ("first", "second"):
        stack.namespace.kubectl("create", "secret", "generic", secret)
        bound = ["--bound-object-kind=Secret", f"--bound-object-name={secret}"]
        logins[secret] = stack.namespace.deployer_kubeconfig(*bound)
    service.preamble = provider(kubeconfig=logins["first"])
    service.deploy()
    service.preamble = provider(kubeconfig=logins["second"])
    assert service.propose().summary().stdout == "No Ray cluster or service changes.\n"
    service.deploy()
    stack.namespace.kubectl("delete", "secret", "first")
    stack.namespace.wait_until_refused(logins["first"])
    assert stack.destroy().succeeds().warnings == []


@pytest.mark.soak
def test_default_providers_can_be_disabled_under_a_running_stack(stack):
    service = Service(stack, SUSPENDED | EXPLICIT, provider(kubeconfig=kubeconfig_of(stack)))
    service.deploy()
    objects = stack.namespace.identities()
    stack.run("config", "set", "--path", "pulumi:disable-default-providers[0]", "*").succeeds()
    assert "replace" not in stack.run("up", "--yes").succeeds().output
    assert stack.namespace.identities() == objects
    service.deploy(service.next_version())
    assert stack.namespace.clusters() == {"api-2"}
    assert stack.destroy().succeeds().warnings == []
    assert stack.namespace.objects() == []


@pytest.mark.soak
def test_a_move_to_another_cluster_takes_every_object_along(stack):
    service = Service(stack, SUSPENDED | EXPLICIT, provider(kubeconfig=kubeconfig_of(stack)))
    service.deploy()
    names = {name for name in stack.namespace.identities() if "declared" not in name}

    with second_cluster(stack.namespace.name) as (config, objects_there):
        service.preamble = provider(kubeconfig=config)
        service.deploy()
        assert objects_there() >= names
    eventually(lambda: not stack.namespace.objects(), 30, "the first cluster is empty")


@pytest.mark.soak
@pytest.mark.parametrize("server_side", [True, False])
def test_the_settings_that_change_how_objects_are_written(stack, server_side):
    switches = "enable_config_map_mutable enable_secret_mutable enable_patch_force upsert_existing_objects"
    switches += " delete_unreachable skip_update_unreachable suppress_deprecation_warnings suppress_helm_hook_warnings"
    preamble = provider(
        **dict.fromkeys(switches.split(), True),
        enable_server_side_apply=server_side,
        kube_client_settings={"qps": 5, "burst": 5, "timeout": 20},
        helm_release_settings={"driver": "configmap"},
    )
    arguments = {"image": IMAGE, "head": SMALL, "env": {"A": "plain"}, "files": {"value.py": "VALUE = 1"}}
    batch = Cluster(stack, arguments | EXPLICIT, preamble)
    batch.deploy()
    batch.deploy({"env.A": Code("pulumi.Output.secret('hidden')"), "files": {"value.py": "VALUE = 2"}}, preview=True)
    in_the_pod = "import os; print(os.environ['A'], open('/opt/pulumi-raycluster/files/value.py').read())"
    assert stack.namespace.python("batch-head-0", in_the_pod) == "hidden VALUE = 2"
    assert stack.destroy().succeeds().warnings == []
    assert stack.namespace.objects() == []


@pytest.mark.soak
def test_an_unreachable_cluster_fails_up_even_where_the_provider_would_skip_it(stack):
    stack.run("config", "set", "kubernetes:skipUpdateUnreachable", "true").succeeds()
    service = Service(stack, SUSPENDED)
    service.deploy()
    reachable = stack.kubeconfig.read_text()
    config = json.loads(reachable)
    config["clusters"][0]["cluster"]["server"] = "https://127.0.0.1:1"
    stack.kubeconfig.write_text(json.dumps(config))
    assert "has not answered for 120 seconds" in service.propose(service.next_version()).up().fails().output
    stack.kubeconfig.write_text(reachable)
    service.deploy(service.next_version())
    assert stack.namespace.clusters() == {"api-2"}
