"""Whatever Ray cannot guard is closed to other pods."""

import pytest

from pulumi_raycluster.errors import RolloutError
from pulumi_raycluster.rollout.other_policies import refuse_to_widen
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import cluster, errors, rendered, template

HEAD = {6379, 8265, 10001}


def open_ports(data):
    policy = rendered(data).get("NetworkPolicy/batch")
    return policy and {
        port["port"] for rule in policy["spec"]["ingress"] if "from" not in rule for port in rule["ports"]
    }


@pytest.mark.parametrize(
    ("fields", "ports"),
    [
        ({"image": "rayproject/ray:2.51.2"}, {8000, 8080}),
        ({"image": "example/own:1"}, {8000, 8080}),
        ({"image": "rayproject/ray:2.52.0"}, {8000, 8080, *HEAD}),
        ({"image": "example/own:1", "ray_version": "2.53.0"}, {8000, 8080, *HEAD}),
        ({"image": "rayproject/ray:2.54.0"}, None),
        ({"image": "rayproject/ray:2.46.0", "network_policy": False}, None),
        ({"image": "rayproject/ray:2.46.0", "auth": False}, None),
        ({"auth": False, "network_policy": {"closes": "unguarded"}}, {8000, 8080}),
        ({"image": "rayproject/ray:2.46.0", "dashboard_ingress": {"allow_unauthenticated": True}}, {8000, 8080, 8265}),
    ],
)
def test_the_ports_that_stay_open(fields, ports):
    assert open_ports(cluster(**fields)) == ports


def test_a_port_that_a_pod_declares_stays_open_unless_it_is_rays():
    ports = [{"containerPort": port} for port in (6006, 52365, 7001)]
    worker = {"pod_template": template(ports=ports), "ray_start_params": {"node-manager-port": 7001}}
    assert open_ports(cluster(worker, image="rayproject/ray:2.46.0")) == {6006, 8000, 8080}


@pytest.mark.parametrize(
    "fields",
    [
        {"image": "rayproject/ray:2.53.0", "dashboard_agent_service": True},
        {"image": "example/own:1", "head_service": {"type": "LoadBalancer"}},
        {"image": "rayproject/ray:2.46.0", "head_service": {"spec": {"externalIPs": ["192.0.2.1"]}}},
    ],
)
def test_a_service_that_would_lead_to_a_closed_port_is_refused(fields):
    [error] = errors(cluster(**fields))
    assert "leads to ports that are closed" in error


@pytest.mark.parametrize(
    ("selector", "refused"),
    [
        ({}, True),
        ({"matchExpressions": [{"key": "ray.io/node-type", "operator": "NotIn", "values": ["head"]}]}, True),
        ({"matchExpressions": [{"key": "ray.io/cluster", "operator": "DoesNotExist"}]}, False),
        ({"matchLabels": {"app": "other"}}, False),
    ],
)
def test_it_does_not_open_what_the_namespace_has_closed(selector, refused):
    batch = FakeCluster(cluster(image="rayproject/ray:2.46.0"))
    spec = {"podSelector": selector, "policyTypes": ["Ingress"]}
    batch.kubernetes.add({"kind": "NetworkPolicy", "metadata": {"name": "deny"}, "spec": spec})
    try:
        refuse_to_widen(batch.session.api, batch.instance)
    except RolloutError as error:
        message = str(error)
    else:
        message = ""
    assert ("NetworkPolicy 'deny' already limits" in message) == refused
