"""A new version that is held on a share of the requests, and each way on from there."""

import json
import time

import pytest

from tests.live.gpus import counting_pods, fake_gpus
from tests.live.lab import eventually
from tests.live.service import SMALL, Service
from tests.live.traffic import Load, get

pytestmark = pytest.mark.soak

CANARY = {"seconds": 8, "share": 0.3, "promote": False, "max_latency_ratio": 20, "min_requests": 10}
CHANGES = {"canary": CANARY, "cluster.workers.cpu.gpu": 1, "drain.load_balancer_delay_seconds": 0}


@pytest.fixture(scope="module", autouse=True)
def gpus():
    with fake_gpus(4):
        yield


def busy(service, path="/"):
    return Load(service.address, path, pause=0.15)


def share_of(service, version):
    with Load(service.address, pause=0.01) as load:
        time.sleep(4)
    assert load.failures == []
    return load.replies.get(version, 0) / sum(load.replies.values())


def previewed(service):
    return {get(f"{service.namespace.address('api-preview-svc')}:8000") for _ in range(5)}


def held(service):
    return json.loads(service.status("--json").stdout)["hold"]


def shares(service):
    return {each["name"]: each["share"] for each in json.loads(service.status("--json").stdout)["clusters"]}


def test_a_version_is_held_moved_replaced_reverted_and_promoted_with_no_request_lost(service):
    namespace, stack = service.namespace, service.stack
    assert (service.get(), previewed(service), held(service)) == ("v1", {"v1"}, None)
    with busy(service) as load:
        output = service.propose({"cluster.env.VERSION": "v2"}).preview().succeeds().output
        assert "holds generation 2 on 30% of the requests, because env.VERSION changed" in output
        assert service.deploy({"cluster.env.VERSION": "v2"}).warnings == []
        assert (service.selected, stack.outputs()["generation"], previewed(service)) == ("api-1", 1, {"v2"})
        assert 0.2 < share_of(service, "v2") < 0.4
        pods, since = namespace.pods(), held(service)["since"]
        standing = f"generation 2 is held since {since} on 30% of the requests, and takes 1 GPU"
        assert (stack.changes(), standing in stack.summary().stdout) == ([], True)
        assert service.deploy().warnings == []
        status = service.status()
        assert f"api-2 is held since {since} on 30% of the requests. It takes 1 GPU." in status.stdout
        assert (status.returncode, [side["requests"] > 0 for side in held(service)["sides"]]) == (0, [True, True])

        assert "canary " not in service.deploy({"canary.share": 0.8}).output
        assert (0.7 < share_of(service, "v2") < 0.9, namespace.pods(), held(service)["since"]) == (True, pods, since)

        service.deploy({"cluster.env.VERSION": "v3", "canary.share": 0})
        assert (share_of(service, "v1"), previewed(service)) == (1, {"v3"})
        assert namespace.clusters() == {"api-1", "api-3"}

        service.deploy({"cluster.env.VERSION": "v1"})
        assert (previewed(service), namespace.clusters(), held(service)) == ({"v1"}, {"api-1"}, None)

        service.deploy({"cluster.env.VERSION": "v2", "canary.share": 0.3})
        pods = namespace.pods("ray.io/cluster=api-2")
        assert "promotes generation 2" in service.propose({"canary.promote": True}).preview().succeeds().output
        run = service.deploy({"canary.promote": True})
        assert ("canary " in run.output, run.warnings, namespace.pods()) == (False, [], pods)
        assert (share_of(service, "v2"), previewed(service), namespace.clusters()) == (1, {"v2"}, {"api-2"})
    assert (load.failures, stack.changes(), service.status().returncode) == ([], [], 0)


@pytest.mark.spoils
def test_the_share_outlasts_lost_heads_and_a_cancelled_run_and_goes_when_the_version_turns_bad(service):
    namespace, old = service.namespace, service.selected
    with busy(service):
        changes = {"canary.promote": False, "go_back_after_seconds": 30, "cluster.env.FAILS_FOR_USERS": "1"}
        service.deploy(service.next_version() | changes)
        new = held(service)["generation"]
        run = service.propose({"canary.share": 0.5}).up()
        eventually(lambda: namespace.find("cronjobs"), 60, "the watchdog is armed")
        run.kill()
        service.stack.unlock()
        eventually(lambda: not namespace.find("cronjobs"), 90, "the watchdog has looked")
        assert (shares(service)[new], service.status().returncode) == (0.3, 0)
        for generation in (new, old):
            namespace.kubectl("delete", "pod", f"{generation}-head-0")
            eventually(lambda: service.status().returncode, 60, "the loss is seen")
            eventually(lambda: not service.status().returncode and shares(service)[new], 180, "the share is back")
    assert 0.2 < share_of(service, service.version) < 0.4

    with busy(service, "/?user=1") as load:
        eventually(lambda: held(service)["failure"], 30, "the version is found bad")
        time.sleep(2)
    assert 0 < len(load.failures) < 60
    assert (share_of(service, service.version), previewed(service)) == (0, {service.version})
    status = service.status()
    assert (status.returncode, f"The held {new} lost its share" in status.stdout) == (1, True)
    with busy(service, "/?user=1"):
        output = service.propose({"canary.promote": True}).up().fails().output
    assert (f"{new} lost its share" in output, "The canary failed" in output) == (True, True)
    assert (service.parked_by(output), service.selected) == (new, old)


def test_stepwise_holds_on_its_surge_alone_and_goes_on_from_there(stack):
    replicas = {"serve.applications.0.import_path": "application:on_a_gpu"}
    replicas["serve.applications.0.deployments"] = [{"name": "Echo", "num_replicas": 2}]
    workers = {"cluster.workers.cpu": SMALL | {"gpu": 1, "replicas": 2}, "strategy": "stepwise"}
    service = Service(stack, CHANGES | replicas | workers).deployed()
    old = service.namespace.pods()
    output = service.propose(service.next_version() | {"canary.share": 0.6}).preview().fails().output
    assert "the surge has room for 50% of the replicas, and `canary.share` is 60%" in output
    with busy(service) as load, counting_pods(service.namespace, "ray.io/node-type=worker") as counts:
        service.deploy(service.next_version())
        assert (old.items() < service.namespace.pods().items(), held(service)["gpus"]) == (True, 1)
        assert (0.2 < share_of(service, "v2") < 0.4, previewed(service), stack.changes()) == (True, {"v2"}, [])
        assert service.status().returncode == 0
        service.deploy({"canary.promote": True})
    assert (load.failures, max(counts), share_of(service, "v2")) == ([], 3, 1)
    assert service.namespace.clusters() == {"api-2"}
