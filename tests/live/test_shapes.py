"""A plain cluster with multi-host replicas and Services of its own is resized, suspended and resumed."""

import pytest

from tests.live.lab import eventually
from tests.live.plain import Cluster
from tests.live.service import IMAGE, SMALL
from tests.live.traffic import get

pytestmark = pytest.mark.soak

FRONT = {"name": "front", "type": "NodePort", "spec": {"ports": [{"name": "dashboard", "port": 80}]}}
ARGUMENTS = {
    "image": IMAGE,
    "head": SMALL,
    "workers": {"cpu": {**SMALL, "replicas": 2}, "slice": {**SMALL, "hosts": 2}},
    "head_service": FRONT,
    "serve_service": True,
    "dashboard_agent_service": True,
}


@pytest.fixture
def batch(shared):
    return shared.get(lambda stack: Cluster(stack, ARGUMENTS).deployed())


def test_each_host_of_a_replica_has_its_index_and_a_name_in_dns(batch):
    pods = batch.namespace.find("pods", "ray.io/group=slice")
    keys = ("ray.io/worker-group-replica-name", "ray.io/worker-group-replica-index", "ray.io/replica-host-index")
    assert [tuple(pod["metadata"]["labels"][key] for key in keys) for pod in pods] == [
        ("slice-0", "0", "0"),
        ("slice-0", "0", "1"),
    ]
    source = f"import socket; print(socket.gethostbyname('{pods[1]['metadata']['name']}.batch-headless'))"
    assert batch.namespace.python("batch-head-0", source) == pods[1]["status"]["podIP"]
    assert batch.stack.outputs()["worker_counts"] == {"cpu": 2, "slice": 2}


def test_the_services_lead_where_they_say(batch):
    namespace = batch.namespace
    assert batch.stack.outputs()["dashboard_url"] == f"http://front.{namespace.name}.svc.cluster.local:80"
    assert get(namespace.address("front") + ":80", "/api/gcs_healthz") == "success"
    assert get(namespace.address("batch-dashboard-svc") + ":52365", "/api/local_raylet_healthz") == "success"
    (served,) = namespace.find("endpointslices", "kubernetes.io/service-name=batch-serve-svc")
    assert ([each["targetRef"]["name"] for each in served["endpoints"]], served["ports"][0]["port"]) == (
        ["batch-head-0"],
        8000,
    )


def remove_the_named_worker_and_suspend_a_group(batch):
    """Left to itself, the controller would keep the pod with the higher cost."""
    named, kept = batch.namespace.pods("ray.io/group=cpu").items()
    batch.namespace.kubectl("annotate", "pod", named[0], "controller.kubernetes.io/pod-deletion-cost=100")
    batch.deploy(
        {"workers.cpu.replicas": 1, "workers.cpu.workers_to_delete": [named[0]], "workers.slice.suspend": True}
    )
    eventually(lambda: len(batch.workers()) == 1, 60, "the other workers go")
    assert list(batch.workers().items()) == [kept]


def suspend_and_resume_at_the_same_address(batch):
    address = batch.namespace.address("front")
    assert "batch: suspends, which stops every pod; running work is lost" in batch.deploy(
        {"suspend": True}, preview=True
    )
    assert batch.namespace.pods() == {}
    assert "batch: suspended, 0 of 0 nodes joined" in batch.stack.status("batch").stdout
    batch.deploy({"suspend": False})
    assert len(batch.namespace.pods()) == 2
    assert get(address + ":80", "/api/gcs_healthz") == "success"


@pytest.mark.spoils
def test_exactly_the_named_worker_goes_and_suspend_stops_a_group_or_every_pod(batch):
    remove_the_named_worker_and_suspend_a_group(batch)
    suspend_and_resume_at_the_same_address(batch)
