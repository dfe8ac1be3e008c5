from pathlib import Path

import pytest
import yaml

from pulumi_raycluster.errors import Refused
from pulumi_raycluster.kube.client import api_group, plural
from pulumi_raycluster.kube.rights import check_rights, needed_rights
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.labels import API_VERSIONS, POLICY_VERSIONS
from pulumi_raycluster.rollout.model_cache import cache_rights
from tests.rollout.fake_kubernetes import FakeKubernetes
from tests.specs import cluster, parsed

RULES = yaml.safe_load((Path(__file__).parents[2] / "docs/deployer-role.yaml").read_text())["rules"]
#: `up` makes a model cache's claim by itself, with fewer rights than the engine would need.
KINDS = [kind for kind in API_VERSIONS if kind != "PersistentVolumeClaim"]
FOR_A_CACHE = cache_rights(instance_of(parsed(cluster(model_cache={"size": "1Gi"})).spec))


def lacking(rules, unlisted=()):
    kubernetes = FakeKubernetes()
    kubernetes.rules, kubernetes.unlisted_rights = rules, set(unlisted)
    try:
        check_rights(kubernetes.api, KINDS, besides=FOR_A_CACHE)
    except Refused as error:
        return str(error).splitlines()
    return []


def without(*resources):
    return [rule for rule in RULES if not set(resources) & set(rule["resources"])]


def test_the_documented_role_grants_what_is_needed_and_beyond_that_only_reads():
    granted = {
        (group, resource, verb)
        for rule in RULES
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }
    rights = needed_rights([*KINDS, *POLICY_VERSIONS, "Workload"], picks_pods=True)
    rights["PersistentVolumeClaim"] = FOR_A_CACHE["PersistentVolumeClaim"]
    needed = {(api_group(kind), plural(kind), verb) for kind, verbs in rights.items() for verb in verbs}
    assert granted == needed | {
        ("apps", "statefulsets/scale", "get"),  # For an idle cluster, and for autoscaled hosts.
        ("", "limitranges", "list"),
        ("", "pods/log", "get"),
        ("", "pods", "watch"),
        ("gateway.networking.k8s.io", "gateways", "get"),
        ("", "events", "watch"),
        ("events.k8s.io", "events", "list"),
        ("events.k8s.io", "events", "watch"),
    }


@pytest.mark.parametrize("rules", [RULES, [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}]])
def test_the_documented_role_and_an_administrator_pass(rules):
    assert lacking(rules) == []


def test_every_missing_right_is_named_at_once():
    assert lacking(without("jobs", "pods")) == [
        "The deployer lacks these rights in namespace 'ml':",
        "  - get, list, watch, create, patch, delete on jobs.batch",
        "  - list, delete on pods",
        "Next: grant it the Role in docs/security.md.",
    ]


@pytest.mark.parametrize("limit", [{"resourceNames": ["one"]}, {"apiGroups": ["metrics.k8s.io"]}])
def test_a_rule_for_one_object_or_another_group_does_not_count(limit):
    rule = {"apiGroups": [""], "resources": ["pods"], "verbs": ["*"], **limit}
    assert lacking([*without("pods"), rule])[1:-1] == ["  - list, delete on pods"]


def test_a_right_that_the_authorizer_does_not_list_is_asked_about():
    assert lacking(without("pods"), unlisted=[("list", "pods")])[1:-1] == ["  - delete on pods"]
