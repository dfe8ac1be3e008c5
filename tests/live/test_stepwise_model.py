"""Stepwise rollouts of a model with three replicas of one GPU each, under a quota of four."""

import re

import pytest

from tests.live.gpus import counting_pods, fake_gpus, limit_gpus
from tests.live.lab import eventually
from tests.live.model_server import APPLICATION, ModelServer
from tests.live.traffic import Load, curl

pytestmark = pytest.mark.soak

SHARDS = "ray.io/group=shard"
CHANGES = {
    "strategy": "stepwise",
    "cluster.workers.shard.replicas": 3,
    "cluster.workers.shard.gpu": 1,
    "cluster.workers.shard.resources": {"shard": 1},
    f"{APPLICATION}.args.autoscaling": {"min_replicas": 3, "max_replicas": 6},
    "checks": [{"path": "/"}],
}


@pytest.fixture(scope="module", autouse=True)
def gpus():
    with fake_gpus(8):
        yield


def deploy(stack):
    limit_gpus(stack.namespace, 4)
    return ModelServer(stack, CHANGES).deployed()


@pytest.fixture
def server(shared):
    return shared.get(deploy)


def is_whole_and_alone(server):
    clusters = {pod["metadata"]["labels"]["ray.io/cluster"] for pod in server.namespace.find("pods", "ray.io/cluster")}
    return clusters == {server.selected} and server.running()["Model:small"] == 3 and server.status().returncode == 0


def test_one_spare_gpu_is_enough_and_no_request_or_token_is_lost(server):
    old, old_version = server.selected, server.version
    line = "api: stepwise, because env.VERSION changed; 3 steps; both versions answer meanwhile; capacity stays at 100%"
    output = server.propose(server.next_version()).preview().succeeds().output
    assert (line in output, "needs 1 more GPU," in output) == (True, True)
    with Load(server.address) as load, counting_pods(server.namespace, SHARDS) as counts:
        run = server.propose(server.next_version()).up().until(r"step 1/3.* replicas: chat")
        # Each lasts a minute, and there are enough for every replica and proxy to have one when it is told to go.
        streams = [curl(server.address, "/?tokens=300", seconds=300) for _ in range(12)]
        run.until(rf"step 2/3 \(api-\d+ 33%, 2 replicas; {old} 67%, 3 replicas\)").succeeds()
    server.remember(server.next_version())
    assert [each.communicate()[0][:-2] for each in streams] == ["." * 300] * 12
    assert (load.failures, set(load.replies), run.warnings) == ([], {old_version, server.version}, [])
    assert (max(counts), server.loads(), is_whole_and_alone(server)) == (4, {"Model:small": 3}, True)
    assert server.namespace.clusters() == {server.selected} != {old}
    server.propose().preview("--refresh", "--expect-no-changes").succeeds()


def kill_at(server, changes, pattern):
    server.propose(changes).up().until(pattern).kill()
    server.stack.unlock()
    status = server.status()
    assert (status.returncode, "A stepwise rollout is unfinished" in status.stdout) == (1, True)
    assert sum(map(int, re.findall(r"Model:small (\d)/", status.stdout))) >= 3


def test_a_killed_run_goes_on_at_full_capacity_and_a_failure_in_the_last_step_goes_back_within_the_surge(server):
    serving, bad = server.selected, {"cluster.env.VERSION": "bad", "cluster.env.MOST_LOADS": "2"}
    with Load(server.address) as load, counting_pods(server.namespace, SHARDS) as counts:
        kill_at(server, bad, "step 2/3")
        output = server.propose(bad).up().fails().output
    assert "back (" in output
    assert "MemoryError: the weights do not fit" in output
    assert f"is parked, and {serving} has all the traffic again." in output
    assert (load.failures, set(load.replies), max(counts)) == ([], {server.version, "bad"}, 4)
    eventually(lambda: is_whole_and_alone(server), 20, "the old generation is whole")
