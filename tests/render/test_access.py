import base64
import json

import pytest

from pulumi_raycluster.spec.placeholders import secret_placeholder
from tests.specs import application, by_name, cluster, edited, pod, ray_container, rendered, service, template

SECRET = secret_placeholder("token")


def test_the_agents_role_names_each_object_that_it_may_touch():
    *rules, events = rendered(service(), generation=2)["Role/api-2-agent"]["rules"]
    assert events == {"apiGroups": [""], "resources": ["events"], "verbs": ["create"]}
    assert {(rule["resources"][0], *rule["resourceNames"]): " ".join(rule["verbs"]) for rule in rules} == {
        ("configmaps", "api-2-status"): "get watch patch",
        ("secrets", "api-2-serve-config"): "get watch",
        ("secrets", "api-2-serve-last-good"): "get patch",
        ("services", "api-serve-svc"): "get watch",
        ("poddisruptionbudgets", "api-2-workers"): "patch",
    }


def test_only_the_agent_mounts_a_token():
    head, worker = (pod(service(), group)["spec"] for group in ("head", "cpu"))
    assert (head["automountServiceAccountToken"], worker["automountServiceAccountToken"]) == (False, False)
    [token] = [each["name"] for each in head["volumes"] + worker["volumes"] if "serviceAccountToken" in str(each)]
    assert [each["name"] for each in head["containers"] if token in by_name(each["volumeMounts"])] == ["agent"]


def test_the_agent_has_no_probe():
    assert [key for key in pod(service(), "head")["spec"]["containers"][1] if key.endswith("Probe")] == []


def test_the_users_own_account_is_bound_and_none_is_created():
    objects = rendered(service(cluster={"service_account": "mine"}))
    assert objects["RoleBinding/api-1-agent"]["subjects"] == [
        {"kind": "ServiceAccount", "name": "mine", "namespace": "ml"}
    ]
    assert [key for key in objects if key.startswith("ServiceAccount")] == []


def test_a_plain_cluster_gets_no_rights():
    assert {each["kind"] for each in rendered(cluster()).values()} == {"Deployment", "Secret", "Service", "StatefulSet"}


@pytest.mark.parametrize(
    ("path", "value", "holder"),
    [
        ("cluster.env.TOKEN", SECRET, "raycluster-secrets"),
        ("cluster.env.RAY_AUTH_TOKEN", SECRET, "raycluster-secrets"),
        ("cluster.workers.cpu.pod_template", template(env=[{"name": "A", "value": SECRET}]), "raycluster-secrets"),
        (
            "cluster.head.pod_template",
            template("logs", image="a", env=[{"name": "A", "value": SECRET}]),
            "raycluster-secrets",
        ),
        ("cluster.fault_tolerance", {"redis_address": "redis:6379", "redis_password": SECRET}, "raycluster-secrets"),
        ("files", {"key.pem": SECRET, "a.py": ""}, "raycluster-secrets"),
        ("serve.applications", [application(args={"token": SECRET})], "serve-config"),
    ],
)
def test_a_secret_is_in_one_kubernetes_secret_and_nowhere_else(path, value, holder):
    objects = rendered(edited(service(cluster={"auth": False}), path, value), secrets={"token": "hunter2-123"})
    [stored] = objects.pop(f"Secret/api-1-{holder}")["data"].values()
    assert b"hunter2-123" in base64.b64decode(stored)
    assert [text for text in ("hunter2-123", "aHVudGVy", stored, SECRET) if text in json.dumps(objects)] == []


def test_a_variable_refers_to_the_generations_secret_or_to_the_users_own():
    env = by_name(ray_container(service({"env": {"A": SECRET, "B": {"secret": "hub", "key": "k"}}}))["env"])
    assert env["A"] == {
        "name": "A",
        "valueFrom": {"secretKeyRef": {"name": "api-1-raycluster-secrets", "key": "token"}},
    }
    assert env["B"] == {"name": "B", "valueFrom": {"secretKeyRef": {"name": "hub", "key": "k"}}}
