import pytest

from pulumi_raycluster.spec.placeholders import UNKNOWN
from tests.specs import cluster, errors, service, template, warnings

OLD = "rayproject/ray:2.51.0"


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({"image": OLD}, "auth: is OFF, as Ray 2.51 has no token authentication"),
        ({"image": "own:1"}, "ray_version: is not set, and the image's Ray may be too old"),
        ({"ray_version": "2.6"}, "ray_version: is overruled by the image's tag, which says 2.61"),
        (
            {"auth": False, "head_service": {"name": "a", "type": "NodePort", "ports": ["dashboard"]}},
            "head_service.type: 'NodePort' lets whoever reaches it run code",
        ),
        ({"head_service": {"type": "NodePort"}}, "head_service.type: 'NodePort' opens all of"),
        ({"network_policy": True, "dashboard_ingress": {}}, "network_policy.allow_from: is empty"),
    ],
)
def test_what_is_less_safe_than_it_looks_is_warned_of(fields, start):
    [warning] = warnings(cluster(**fields))
    assert warning.startswith(start)


@pytest.mark.parametrize(
    "fields",
    [
        {"image": UNKNOWN, "dashboard_ingress": {}},
        {"image": "own:1", "ray_version": "2.52.0", "dashboard_ingress": {}},
        {"image": OLD, "auth": False, "dashboard_ingress": {"allow_unauthenticated": True}},
        {"auth": False, "env": {"RAY_AUTH_MODE": "token"}},
        {"head_service": {"type": "LoadBalancer", "name": "jobs", "ports": ["dashboard"]}},
    ],
)
def test_a_deliberate_choice_passes_in_silence(fields):
    assert warnings(cluster(**fields)) == []


@pytest.mark.parametrize("fields", [{"auth": False}, {"image": OLD, "ray_version": "2.61.0"}, {"image": "own:1"}])
def test_a_dashboard_ingress_that_may_ask_for_no_token_needs_an_opt_in(fields):
    [error] = errors(cluster(dashboard_ingress={}, **fields))
    assert error.startswith("dashboard_ingress: would let anyone run code")


def test_a_token_in_plain_text_is_refused_without_being_shown():
    assert errors(cluster(auth_token="hunter2")) == [
        "auth_token: is plain text; give a Pulumi secret, or the key of a Secret"
    ]


@pytest.mark.parametrize(
    ("fields", "start"),
    [
        ({"env": {"RAY_AUTH_MODE": "disabled"}}, "env.RAY_AUTH_MODE: comes from `auth`"),
        ({"auth": False, "auth_token": {"secret": "a", "key": "b"}}, "auth_token: has no effect"),
        ({"tls": {"ca_secret": "ca"}, "env": {"RAY_USE_TLS": 0}}, "env.RAY_USE_TLS: comes from `tls`"),
        ({"head_service": {"ports": ["dashboard"]}}, "head_service.ports: needs a `name`"),
        (
            {"head_service": {"name": "a", "ports": ["dashboard"], "spec": {"ports": [{"name": "client"}]}}},
            "head_service.spec.ports[0].port: is required",
        ),
        ({"head_service": {"name": "a", "ports": ["ui"]}}, "head_service.ports[0]: 'ui' is none of"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(fields, start):
    [error] = errors(cluster(**fields))
    assert error.startswith(start)


@pytest.mark.parametrize(
    "peer",
    [
        {},
        {"podSelector": {"app": "ci"}},
        {"podSelecter": {}},
        {"podSelector": "app=ci"},
        {"namespaceSelector": {"matchLabels": None}},
        {"ipBlock": {"cidr": "10.0.0.0/8", "exept": []}},
    ],
)
def test_a_peer_that_kubernetes_would_read_as_everyone_is_refused(peer):
    [error] = errors(cluster(network_policy={"allow_from": [peer]}))
    assert error.startswith("network_policy.allow_from[0]")


@pytest.mark.parametrize(
    "port",
    [
        {"name": "ui", "port": 8265},
        {"name": "serve", "targetPort": "dashboard"},
        {"name": "other", "port": 80, "targetPort": 6379},
        {"name": "other", "port": 52400},
        {"name": "other", "port": 52365},
    ],
)
def test_the_serve_service_cannot_be_pointed_at_an_internal_port(port):
    [error] = errors(service(serve_service={"spec": {"ports": [port]}}))
    assert error.endswith("port; the Serve Service opens Serve alone")


@pytest.mark.parametrize(
    "given",
    [
        {"spec": {"hostNetwork": True}},
        {"spec": {"securityContext": {"sysctls": [{"name": "net.core.somaxconn", "value": "1"}]}}},
        {"spec": {"securityContext": {"runAsUser": 0}}},
        {"spec": {"volumes": [{"name": "a", "hostPath": {"path": "/"}}]}},
        template(securityContext={"privileged": True}),
        template(securityContext={"capabilities": {"add": ["IPC_LOCK"]}}),
        template(securityContext={"seccompProfile": {"type": "Unconfined"}}),
        template(ports=[{"containerPort": 1, "hostPort": 1}]),
    ],
)
def test_what_the_restricted_level_forbids_is_refused_only_under_it(given):
    assert warnings(cluster({"pod_template": given})) == []
    [error] = errors(cluster({"pod_template": given}, pod_security="restricted"))
    assert "does not pass pod_security 'restricted'" in error
