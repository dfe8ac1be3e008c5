import pytest

from tests.kuberay.manifests import arguments, cluster, head, notices, service

K = "kueue.x-k8s.io/"
GANG = {"ray.io/gang-scheduling-enabled": "true"}
VOLCANO = {
    "volcano.sh/queue-name": "ml",
    "ray.io/priority-class-name": "high",
    "volcano.sh/network-topology-mode": "hard",
    "volcano.sh/network-topology-highest-tier-allowed": "2",
}


@pytest.mark.parametrize(
    ("labels", "scheduler"),
    [
        ({"ray.io/scheduler-name": "volcano"}, {"name": "volcano"}),
        (
            VOLCANO,
            {"name": "volcano", "queue": "ml", "priority_class": "high", "network_topology": "hard", "highest_tier": 2},
        ),
        ({"yunikorn.apache.org/queue": "root.ml", **GANG}, {"name": "yunikorn", "queue": "root.ml"}),
        ({"kai.scheduler/queue": "ml"}, {"name": "kai", "queue": "ml"}),
        (GANG, {"name": "scheduler-plugins"}),
        ({}, None),
    ],
)
def test_the_scheduler_is_told_from_the_labels(labels, scheduler):
    assert arguments(cluster(metadata={"labels": labels})).get("scheduler") == scheduler


def test_a_guess_at_the_scheduler_is_announced():
    assert "is taken to be for scheduler-plugins" in notices(cluster(metadata={"labels": GANG}))


def test_a_services_queue_and_priority_go_to_its_cluster():
    inner = cluster(metadata={"labels": {f"{K}queue-name": "team", f"{K}priority-class": "high"}})
    assert arguments(service(inner))["cluster"].items() >= {("queue", "team"), ("priority_class", "high")}


def test_what_kueue_wrote_into_an_export_is_left_out_and_a_topology_request_is_kept():
    first = head(pod={"schedulingGates": [{"name": f"{K}topology"}]})
    annotations = {f"{K}workload": "old", f"{K}podset-preferred-topology": "rack"}
    first["template"]["metadata"] = {"labels": {f"{K}podset": "head"}, "annotations": annotations}
    found = arguments(cluster(first, metadata={"labels": {f"{K}queue-name": "team"}}, suspend=True))
    assert "suspend" not in found
    assert found["head"]["topology"] == {"level": "rack", "required": False}
    assert K not in str(found["head"])
