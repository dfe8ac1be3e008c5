import base64

import pytest

from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import redis_cleanup
from pulumi_raycluster.render.services import addresses
from pulumi_raycluster.spec.placeholders import secret_placeholder
from tests.specs import by_name, cluster, parsed, pod, rendered, service, template

EVERYTHING = {
    "autoscaling": True,
    "tls": {"ca_secret": "ca"},
    "fault_tolerance": {"redis_address": "redis:6379"},
    "pod_security": "restricted",
    "workers": {"cpu": {"cpu": 1, "command": ["sh", "-c", "$KUBERAY_GEN_RAY_START_CMD"]}},
    "head": {"cpu": 1, "pod_template": template("logs", image="busybox")},
}


def pods(data):
    job = redis_cleanup(instance_of(parsed(data).spec))
    return [each["spec"] for each in (pod(data, "head"), pod(data), job["spec"]["template"])]


def containers(data):
    return by_name(each for spec in pods(data) for each in spec["containers"] + spec.get("initContainers", []))


@pytest.mark.parametrize(
    ("token", "key", "value"), [(None, "generated-token", "made"), (secret_placeholder("mine"), "mine", "given")]
)
def test_pods_read_their_generations_copy_of_the_token_and_clients_a_stable_one(token, key, value):
    data = service(cluster={"auth_token": token, **EVERYTHING})
    objects = rendered(data, generation=2, secrets={"generated-token": "made", "mine": "given"})
    encoded = base64.b64encode(value.encode()).decode()
    assert objects["Secret/api-2-raycluster-secrets"]["data"] == {key: encoded}
    assert objects["Secret/api-auth"]["data"] == {"auth_token": encoded}
    for name in ("ray-head", "ray-worker", "agent", "autoscaler"):
        env = by_name(containers(data)[name]["env"])
        assert env["RAY_AUTH_MODE"]["value"] == "token"
        assert env["RAY_AUTH_TOKEN"]["valueFrom"] == {"secretKeyRef": {"name": "api-1-raycluster-secrets", "key": key}}


@pytest.mark.parametrize("fields", [{"auth": False}, {"auth_token": {"secret": "batch-auth", "key": "k"}}])
def test_no_token_is_stored_where_there_is_none_or_the_user_holds_it(fields):
    secrets = {name: each["data"] for name, each in rendered(cluster(**fields)).items() if name.startswith("Secret")}
    assert secrets == {"Secret/batch-raycluster-secrets": {}}


def test_only_the_container_that_signs_sees_the_authoritys_key():
    found = containers(service(cluster=EVERYTHING))
    mounts = {name: by_name(each.get("volumeMounts", [])) for name, each in found.items()}
    assert [name for name in mounts if "raycluster-ca" in mounts[name]] == ["certificate"]
    for name in ("ray-head", "ray-worker", "autoscaler"):
        assert by_name(found[name]["env"])["RAY_TLS_SERVER_KEY"]["value"].startswith(
            mounts[name]["raycluster-tls"]["mountPath"]
        )


def test_every_injected_container_has_limits_and_drops_its_privileges():
    found = containers(service(cluster={**EVERYTHING, "pod_security": None}))
    injected = {name: each for name, each in found.items() if name not in ("ray-head", "ray-worker", "logs")}
    assert sorted(injected) == ["agent", "autoscaler", "certificate", "redis-cleanup", "wait-gcs-ready"]
    for each in injected.values():
        assert [sorted(each["resources"][side]) for side in ("requests", "limits")] == [["cpu", "memory"]] * 2
        assert each["securityContext"]["capabilities"] == {"drop": ["ALL"]}


def test_the_restricted_level_reaches_the_users_containers_and_the_clean_up_job():
    data = service(cluster=EVERYTHING)
    assert all(spec["securityContext"]["runAsNonRoot"] for spec in pods(data))
    assert {each["securityContext"]["allowPrivilegeEscalation"] for each in containers(data).values()} == {False}


def test_a_network_policy_opens_serve_to_all_and_metrics_to_those_listed():
    ci, monitor = ({"podSelector": {"matchLabels": {"app": name}}} for name in ("ci", "monitor"))
    data = service(cluster={"network_policy": {"allow_from": [ci], "metrics_from": [monitor]}})
    assert rendered(data)["NetworkPolicy/api-1"]["spec"]["ingress"] == [
        {"from": [{"podSelector": {"matchLabels": {"ray.io/cluster": "api-1"}}}, ci]},
        {"ports": [{"protocol": "TCP", "port": 8000}]},
        {"from": [monitor], "ports": [{"protocol": "TCP", "port": 52401}, {"protocol": "TCP", "port": 8080}]},
    ]


def test_each_load_balancer_opens_its_own_port_alone():
    jobs = {"type": "LoadBalancer", "name": "jobs", "ports": ["dashboard"]}
    data = service(serve_service={"type": "LoadBalancer"}, head_service=jobs)
    exposed = [each for each in rendered(data).values() if each.get("spec", {}).get("type") == "LoadBalancer"]
    opened = {each["metadata"]["name"]: [port["targetPort"] for port in each["spec"]["ports"]] for each in exposed}
    assert opened == {"jobs": [8265], "api-serve-svc": [8000]}
    found = addresses(instance_of(parsed(data).spec))
    assert (found["dashboard_url"][:12], found["gcs_address"][:13]) == ("http://jobs.", "api-head-svc.")
