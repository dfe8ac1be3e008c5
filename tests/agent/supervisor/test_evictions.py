from types import SimpleNamespace

import pytest

from pulumi_raycluster.agent.supervisor.evictions import Evictions

NODES = [{"id": node, "pod": f"pod-{node}"} for node in "abcd"]


def deployment(name, nodes, state="RUNNING"):
    return {
        name: {"replicas": [{"replica_id": name + it, "actor_id": it, "node_id": it, "state": state} for it in nodes]}
    }


def evict(nodes, deployments, shards=None):
    """Returns whether each replica that moves waits for its replacement, and the pods that may go."""
    evictions = Evictions(SimpleNamespace(bundle_nodes=lambda: shards or {}))
    details = {"applications": {"chat": {"deployments": deployments}}}
    free = evictions.follow({f"pod-{node}": 0 for node in nodes}, details, NODES, 0)
    assert bool(evictions.stop_seconds) == bool(evictions.nodes_to_drain) == (len(free) < len(nodes))
    return evictions.moves, free


def test_a_lone_replica_waits_for_its_replacement_and_one_of_many_does_not():
    deployments = deployment("ingress-", "a") | deployment("model-", "abc")
    assert evict("a", deployments) == ({"ingress-a": True, "model-a": False}, set())


def test_replicas_that_all_leave_at_once_wait():
    assert evict("ab", deployment("model-", "ab"))[0] == {"model-a": True, "model-b": True}


def test_a_replica_that_loses_a_shard_is_moved():
    assert evict("c", deployment("model-", "ab"), {"a": {"a", "c"}}) == ({"model-a": False}, set())


@pytest.mark.parametrize(("nodes", "waits"), [("ab", True), ("abcd", False)])
def test_a_gang_counts_as_one_replica(nodes, waits):
    gangs = {node: set(gang) for gang in ("ab", "cd") for node in gang}
    assert evict("a", deployment("model-", nodes), gangs)[0] == {"model-a": waits, "model-b": waits}


def test_a_pod_stays_while_a_replica_ends_its_requests_and_not_for_a_router_or_for_nothing():
    assert evict("ab", deployment("model-", "a", "STOPPING") | deployment("LLMRouter", "ab")) == ({}, {"pod-b"})
