"""What node autoscalers may evict, and which heads Kubernetes replaces when their node is lost."""

import pytest

from tests.specs import cluster, job, pod, ray_container, service, template

PROTECTED = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}
REDIS = {"redis_address": "redis:6379"}


def protection(data, group="head", **instance):
    annotations = pod(data, group, **instance)["metadata"]["annotations"]
    return {key: annotations[key] for key in PROTECTED if key in annotations}


def on_nodes(selector, **fields):
    return cluster(head={"pod_template": {"spec": {"nodeSelector": selector}}, **fields})


def grace(data, group="head", **instance):
    return pod(data, group, **instance)["spec"]["terminationGracePeriodSeconds"]


@pytest.mark.parametrize("kind", [cluster, service])
def test_a_head_is_protected_and_workers_are_not(kind):
    assert (protection(kind()), protection(kind(), "cpu")) == (PROTECTED, {})
    assert protection(kind(), render_version=2) == {}


@pytest.mark.parametrize("group", ["head", "cpu"])
def test_every_pod_of_a_job_is_protected(group):
    assert (protection(job(), group), protection(job(), group, render_version=2)) == (PROTECTED, {})
    assert protection(job({"evictable": True}, cluster={"head": {"evictable": True}}), group) == {}


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ({"cloud.google.com/gke-spot": "true"}, {}),
        ({"karpenter.sh/capacity-type": "spot"}, {}),
        ({"eks.amazonaws.com/capacityType": "SPOT"}, {}),
        ({"cloud.google.com/gke-spot": "false"}, PROTECTED),
        ({"karpenter.sh/capacity-type": "on-demand"}, PROTECTED),
    ],
)
def test_a_head_that_asks_for_spot_nodes_is_not(selector, expected):
    assert protection(on_nodes(selector)) == expected


def test_evictable_overrules_each_default():
    assert protection(cluster(head={"evictable": True})) == {}
    assert protection(on_nodes({"karpenter.sh/capacity-type": "spot"}, evictable=False)) == PROTECTED
    assert protection(cluster({"evictable": False}), "cpu", render_version=2) == PROTECTED


def test_the_users_own_annotation_stays():
    head = {"pod_template": {"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "4h"}}}}
    assert protection(cluster(head=head))["karpenter.sh/do-not-disrupt"] == "4h"


@pytest.mark.parametrize("kind", [cluster, service])
def test_a_head_with_no_store_is_replaced_without_a_word_from_its_node(kind):
    assert (grace(kind()), grace(kind(), render_version=2)) == (0, 30)
    assert grace(kind(), "cpu")


def test_a_services_head_leaves_a_lost_node_early_and_needs_no_fence():
    spec = pod(service(), "head")["spec"]
    assert [each["key"] for each in spec["tolerations"]] == ["node.kubernetes.io/unreachable"]
    assert "fence.py" not in str(spec)


@pytest.mark.parametrize(
    "fields",
    [
        {"fault_tolerance": True},
        {"fault_tolerance": REDIS},
        {"head": {"env": {"RAY_gcs_storage": "rocksdb"}}},
        {"head": {"pod_template": {"spec": {"terminationGracePeriodSeconds": 45}}}},
    ],
)
def test_a_head_with_a_store_or_a_grace_period_of_its_own_waits_for_its_node(fields):
    for data in (cluster(**fields), service(cluster=fields)):
        assert grace(data)
        assert "tolerations" not in pod(data, "head")["spec"]


def test_a_jobs_head_waits_for_its_node_since_it_may_still_run_the_job():
    assert (grace(job()), grace(job(), render_version=2)) == (45, 30)
    for_ever = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}
    assert pod(job(), "head")["spec"]["tolerations"] == [for_ever]


def test_a_serving_head_with_a_store_may_outlast_the_slowest_load_balancer():
    data = service(cluster={"fault_tolerance": REDIS})
    most = int(ray_container(data, "head")["lifecycle"]["preStop"]["exec"]["command"][4])
    assert 180 < most < grace(data)
    assert grace(data, render_version=2) == grace(data | {"serve_on_head": False}) == 30


def test_only_a_command_and_a_grace_period_of_the_users_own_keep_a_drained_worker_from_being_killed():
    def hook(**fields):
        data = service(cluster={"workers": {"cpu": fields}})
        return ray_container(data, "cpu")["lifecycle"]["preStop"]["exec"]["command"][3:]

    patient = {"spec": {"terminationGracePeriodSeconds": 900}}
    assert hook() == hook(command=["./start"]) == ["5", "30", "570", "30"]
    assert hook(pod_template=patient) == ["5", "30", "870", "30"]
    assert hook(pod_template=patient, command=["./start"]) == ["5", "30", "870"]


def test_a_hook_of_the_users_own_gets_no_long_grace_period_that_nothing_would_cut_short():
    def hooked(name):
        return {"pod_template": template(name, lifecycle={"preStop": {"exec": {"command": ["flush"]}}})}

    pods = {"head": hooked("ray-head"), "workers": {"cpu": hooked("ray-worker")}}
    data = service(cluster={"fault_tolerance": REDIS, **pods})
    assert (grace(data), grace(data, "cpu")) == (30, 60)


@pytest.mark.parametrize("selector", [{"pool": "non-spot"}, {"team": "hotspot"}])
def test_a_head_that_does_not_ask_for_spot_nodes_is_protected(selector):
    assert protection(on_nodes(selector)) == PROTECTED


def test_a_head_whose_affinity_asks_for_spot_nodes_is_not_protected():
    term = {"matchExpressions": [{"key": "cloud.google.com/gke-spot", "operator": "In", "values": ["true"]}]}
    nodes = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    assert protection(cluster(head={"pod_template": {"spec": {"affinity": {"nodeAffinity": nodes}}}})) == {}
