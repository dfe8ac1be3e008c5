import pytest

from tests.specs import by_name, cluster, errors, pod, ray_container, rendered, service, warnings


def sizes(data):
    found = rendered(data).items()
    return {key: each["spec"]["replicas"] for key, each in found if each["kind"] in ("StatefulSet", "Deployment")}


@pytest.mark.parametrize(
    ("group", "size"),
    [
        ({}, 1),
        ({"replicas": 0}, 0),
        ({"replicas": 1, "min_replicas": 3}, 3),
        ({"replicas": 9, "max_replicas": 4}, 4),
        ({"replicas": 2, "min_replicas": 1, "suspend": True}, 0),
    ],
)
def test_a_groups_size(group, size):
    assert sizes(cluster(group))["Deployment/batch-cpu-worker"] == size


def test_suspend_empties_every_workload_and_changes_nothing_else():
    running, suspended = rendered(service()), rendered(service(suspend=True))
    assert set(sizes(service(suspend=True)).values()) == {0}
    for key in sizes(service()):
        suspended[key]["spec"]["replicas"] = 1
    assert suspended == running


def test_each_host_of_each_replica_is_one_pod_with_its_place_in_its_labels():
    data = cluster({"replicas": 2, "hosts": 2})
    assert sizes(data) == {
        "StatefulSet/batch-head": 1,
        **{f"StatefulSet/batch-cpu-{replica}-{host}-worker": 1 for replica in (0, 1) for host in (0, 1)},
    }
    spec = rendered(data)["StatefulSet/batch-cpu-1-0-worker"]["spec"]
    assert spec["serviceName"] == "batch-headless"
    assert spec["template"]["metadata"]["labels"].items() >= {
        ("ray.io/group", "cpu"),
        ("ray.io/worker-group-replica-name", "cpu-1"),
        ("ray.io/worker-group-replica-index", "1"),
        ("ray.io/replica-host-index", "0"),
    }


def test_only_multi_host_groups_bring_the_headless_service():
    assert "Service/batch-headless" not in rendered(cluster())
    assert rendered(cluster({"hosts": 2}))["Service/batch-headless"]["spec"] == {
        "clusterIP": "None",
        "publishNotReadyAddresses": True,
        "selector": {"ray.io/cluster": "batch", "ray.io/node-type": "worker"},
    }


def test_another_replica_leaves_the_first_as_it_is():
    one, two = (rendered(cluster({"replicas": count, "hosts": 2})) for count in (1, 2))
    assert {key: two[key] for key in one} == one


@pytest.mark.parametrize(
    ("workers", "message"),
    [
        ({"a": {"hosts": 2, "workers_to_delete": ["x"]}}, "workers.a.workers_to_delete: cannot remove one pod"),
        ({"a": {"hosts": 2}, "a-0-1": {}}, "workers.a-0-1: gives the same object name as a host of 'a'"),
        ({"a": {"hosts": 64, "replicas": 17}}, "workers.a.replicas: gives 1088 pods, over the limit of 1024"),
        ({"a": {"hosts": 0}}, "workers.a.hosts: 0 must be 1 or more"),
    ],
)
def test_a_multi_host_group_that_cannot_work_is_refused(workers, message):
    (error,) = errors(cluster(workers=workers))
    assert error.startswith(message)


def test_the_probes_can_be_left_out_with_a_warning():
    data = cluster(probes=False)
    assert [key for key in ray_container(data) if key.endswith("Probe")] == []
    assert warnings(data) == ["probes: False lets a pod pass for healthy as soon as it runs"]


def test_the_wait_for_the_head_can_be_left_out():
    own = {"command": ["sh", "-c", "$KUBERAY_GEN_RAY_START_CMD"]}
    assert "wait-gcs-ready" in by_name(pod(cluster(own))["spec"]["initContainers"])
    assert "initContainers" not in pod(cluster(own, wait_for_head=False))["spec"]
    assert "Waiting for the head" in ray_container(cluster())["args"][0]
    assert "Waiting for the head" not in ray_container(cluster(wait_for_head=False))["args"][0]
