"""Rollouts for those with no room for two generations, or no wish for any."""

import pytest

from tests.live.gpus import fake_gpus

pytestmark = pytest.mark.soak

CHANGES = {"strategy": "recreate", "cluster.workers.cpu.gpu": 1}


@pytest.fixture(scope="module", autouse=True)
def one_gpu():
    with fake_gpus(1):
        yield


def test_recreate_announces_the_downtime_and_needs_no_spare_gpu(service):
    output = service.propose(service.next_version()).preview().succeeds().output
    assert "api: recreate, because env.VERSION changed; the service is DOWN until the new pods are ready" in output
    service.deploy(service.next_version())
    assert service.get() == service.version
    assert service.namespace.clusters() == {service.selected}


def test_recreate_stops_nothing_for_a_pod_that_kubernetes_calls_invalid(service):
    pods = service.namespace.pods()
    tolerations = {"cluster.workers.cpu.pod_template.spec.tolerations": [{"key": "gpu", "operator": "Sometimes"}]}
    output = service.propose(tolerations).up().fails().output
    assert 'Unsupported value: "Sometimes"' in output
    assert (service.namespace.pods(), service.get()) == (pods, service.version)
    service.deploy()


@pytest.mark.spoils
def test_none_refuses_new_pods_and_allows_edits_in_place_and_with_one_switch_those_of_an_application(service):
    pods = service.namespace.pods()
    output = service.propose({"strategy": "none", "cluster.env.VERSION": "other"}).preview().fails().output
    assert "strategy: 'none' forbids new pods, which are needed because env.VERSION changed" in output
    service.deploy(
        {"strategy": "none", "serve.applications.0.deployments": [{"name": "Echo", "user_config": {"suffix": "!"}}]}
    )
    assert service.get() == service.version + "!"
    assert service.namespace.pods() == pods

    service.deploy(
        {"update_serve_in_place": True, "serve.applications.0.runtime_env": {"env_vars": {"VERSION": "own"}}}
    )
    assert service.get() == "own!"
    assert service.namespace.pods() == pods
