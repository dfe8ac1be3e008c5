"""Only pods with a proxy take traffic, and workers without one hold nothing up."""

import pytest

from tests.live.lab import OLDEST_RAY, cluster, eventually
from tests.live.service import Service
from tests.live.traffic import Load

pytestmark = pytest.mark.soak


def test_idle_workers_and_an_excluded_head_take_no_traffic(stack):
    service = Service(stack, {"cluster.workers.cpu.replicas": 3, "serve_on_head": False})
    service.deploy()
    (pod,) = service.endpoints()
    assert pod.startswith("api-1-cpu-worker-")
    assert [service.get() for _ in range(10)] == ["v1"] * 10


def test_with_the_proxy_on_the_head_only_and_a_moved_port_the_head_alone_is_selected(stack):
    proxy = {"serve.proxy_location": "HeadOnly", "serve.http_options.port": 8100}
    service = Service(stack, {**proxy, "cluster.workers.cpu.replicas": 2})
    service.deploy()
    assert service.endpoints() == ["api-1-head-0"]
    assert service.namespace.get("deployment", "api-1-cpu-worker")["status"]["readyReplicas"] == 2
    assert service.get() == "v1"
    budget = lambda: service.namespace.get("pdb", "api-1-workers")["status"]  # noqa: E731
    eventually(lambda: (budget()["currentHealthy"], budget()["desiredHealthy"]) == (2, 1), 30, "one worker may go")


def test_a_service_moves_from_the_oldest_ray_to_the_newest_and_loses_no_request(stack):
    cluster("load", OLDEST_RAY)
    service = Service(stack)
    newest = service.arguments["cluster"]["image"]
    service.deploy({"cluster.image": f"rayproject/ray:{OLDEST_RAY}"})
    with Load(service.address) as load:
        service.deploy({"cluster.image": newest, **service.next_version()})
    assert (load.failures, set(load.replies)) == ([], {"v1", "v2"})


def test_workers_come_back_if_a_replica_has_no_place_without_them(stack):
    """Serve goes on counting the replica in the worker that is stopping, and the resources alone would fit."""
    spread = [{"name": "Echo", "num_replicas": 2, "max_replicas_per_node": 1}]
    service = Service(stack, {"cluster.workers.cpu.replicas": 2, "serve.applications.0.deployments": spread})
    service.deploy()
    output = service.propose({"cluster.workers.cpu.replicas": 1}).up().fails().output
    assert "1/2 replicas: echo lacks Echo" in output
    assert "The edit leaves too few workers: a replica of Echo has no place." in output
    assert "Its workers are put back" in output
    assert (service.get(), service.status().returncode) == ("v1", 0)
    service.deploy()
    assert service.report()["applications"]["echo"]["deployments"]["Echo"]["running"] == 2
