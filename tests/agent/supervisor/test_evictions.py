from types import SimpleNamespace

import pytest

from pulumi_raycluster.agent.supervisor.evictions import Evictions

NODES = [{"id": node, "pod": f"pod-{node}"} for node in "abcd"]


def deployment(nodes, state="RUNNING", **config):
    replicas = [{"node_id": node, "actor_id": f"on-{node}", "state": state} for node in nodes]
    return {"replicas": replicas, "deployment_config": config}


def evict(nodes, shards=None, **deployments):
    """Returns whether each deployment's replica waits for its replacement, and the pods that may go."""
    evictions = Evictions(SimpleNamespace(bundle_nodes=lambda: shards or {}))
    details = {"applications": {"chat": {"deployments": deployments}}}
    free = evictions.follow({f"pod-{node}" for node in nodes}, details, NODES)
    assert bool(evictions.stop_seconds) == bool(evictions.nodes_to_drain) == (len(free) < len(nodes))
    return evictions.moves.get("chat"), free


def test_a_lone_replica_waits_for_its_replacement_and_one_of_many_does_not():
    moves = {"Ingress": {"a": True}, "Model": {"a": False}}
    assert evict("a", Ingress=deployment("a"), Model=deployment("abc")) == (moves, set())


def test_replicas_that_all_leave_at_once_wait():
    assert evict("ab", Model=deployment("ab"))[0] == {"Model": {"a": True, "b": True}}


def test_a_replica_that_loses_a_shard_is_moved():
    assert evict("c", {"on-a": {"a", "c"}}, Model=deployment("ab")) == ({"Model": {"a": False}}, set())


@pytest.mark.parametrize(("nodes", "waits"), [("ab", True), ("abcd", False)])
def test_a_gang_counts_as_one_replica(nodes, waits):
    gangs = deployment(nodes, gang_scheduling_config={"gang_size": 2})
    assert evict("a", Model=gangs)[0] == {"Model": {"a": waits}}


def test_a_pod_stays_while_a_replica_ends_its_requests_and_not_for_a_router_or_for_nothing():
    assert evict("ab", Model=deployment("a", "STOPPING"), LLMRouter=deployment("ab")) == (None, {"pod-b"})
