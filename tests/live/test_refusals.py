"""What stops `up` before a pod runs."""

import json

from tests.live.service import IMAGE, SMALL, Service
from tests.live.stack import Code, declaration


def test_an_invalid_spec_fails_the_preview_with_every_error_and_creates_nothing(stack):
    mistakes = {
        "cluster.workers.cpu.replica": 2,
        "cluster.head.memory": Code("Upstream('first', 8).value.apply(lambda _: '8GB')"),
        "cluster.head.cpu": "two",
        "serve.applications.0.route_prefx": "/",
    }
    output = Service(stack).propose(mistakes).preview().fails().output
    assert "RayService 'api' has 3 problems" in output
    assert "cluster.workers.cpu.replica: unknown key; did you mean 'replicas'?" in output
    assert "cluster.head.cpu: 'two' is not a Kubernetes quantity" in output
    assert "serve.applications[0].route_prefx: unknown key; did you mean 'route_prefix'?" in output

    late = {"cluster.head.memory": mistakes["cluster.head.memory"]}
    assert "cluster.head.memory: '8GB' is not" in Service(stack).propose(late).up().fails().output
    assert stack.namespace.objects() == []


def test_missing_rights_are_all_named_before_anything_is_created(stack):
    role = stack.namespace.get("role", "raycluster-deployer")
    role["rules"] = [rule for rule in role["rules"] if rule["resources"] not in (["poddisruptionbudgets"], ["pods"])]
    stack.namespace.kubectl("replace", "-f", "-", stdin=json.dumps(role))
    output = Service(stack).propose().up().fails().output
    assert "get, list, watch, create, patch, delete on poddisruptionbudgets.policy" in output
    assert "list, delete on pods" in output
    assert "Next: grant it the Role" in output
    assert stack.namespace.objects() == []


def test_a_name_that_is_taken_is_refused_and_left_alone(stack):
    stack.namespace.kubectl("create", "service", "clusterip", "api-serve-svc", "--tcp=80")
    before = stack.namespace.get("service", "api-serve-svc")
    assert "Service 'api-serve-svc' belongs to someone else" in Service(stack).propose().up().fails().output
    stack.destroy().succeeds()
    assert stack.namespace.get("service", "api-serve-svc") == before


def test_a_quota_refusal_is_quoted_and_a_rerun_succeeds_once_it_is_raised(stack):
    stack.namespace.kubectl("create", "quota", "small", "--hard=limits.cpu=2")
    stack.write(declaration("RayCluster", "batch", {"image": IMAGE, "head": {**SMALL, "cpu": 4}}))
    output = stack.up().fails().output
    assert "exceeded quota: small, requested: limits.cpu=4, used: limits.cpu=0, limited: limits.cpu=2" in output
    assert "Not ready after" not in output
    stack.namespace.kubectl("patch", "quota", "small", "-p", '{"spec": {"hard": {"limits.cpu": "8"}}}')
    stack.up().succeeds()
    assert stack.namespace.get("statefulset", "batch-head")["status"]["readyReplicas"] == 1
