"""Serve with HAProxy in place of its own proxies, as KubeRay's sample for fast LLM serving has it."""

import time

import pytest

from tests.live.damage import evict
from tests.live.lab import eventually
from tests.live.model_server import TOKENS, ModelServer
from tests.live.traffic import Load, curl

pytestmark = pytest.mark.soak

HAPROXY = {"cluster.env.RAY_SERVE_THROUGHPUT_OPTIMIZED": "1", "cluster.env.RAY_SERVE_ENABLE_HA_PROXY": "1"}


@pytest.fixture
def server(shared):
    return shared.get(lambda stack: ModelServer(stack, HAPROXY).deployed())


def test_a_rollout_with_a_canary_loses_nothing_and_waits_for_no_pod_without_an_ingress(server):
    assert "haproxy" in server.namespace.kubectl("exec", "api-1-head-0", "-c=ray-head", "--", "ps", "-A")
    eventually(lambda: len(server.endpoints()) == 3, 60, "the worker with the shards has a proxy too")
    run = server.roll_under_load({"canary": {"seconds": 8, "share": 0.5, "min_requests": 5}})
    assert "canary passed" in run.output


@pytest.mark.spoils
def test_an_evicted_pod_moves_its_clients_and_ends_their_streams(server):
    """The load needs no shard, so only the proxy is at stake."""
    (pod,) = server.namespace.find("pods", "ray.io/group=shard")
    name, own_address = pod["metadata"]["name"], pod["status"]["podIP"] + ":8000"
    eventually(lambda: name in server.endpoints(), 60, "it takes traffic")
    eventually(lambda: server.namespace.find("pdb")[0]["status"]["disruptionsAllowed"], 60, "it may go")
    with Load(server.address, "/?megabytes=0", kept_alive=9) as load:
        stream = curl(own_address, f"/?tokens={TOKENS // 2}", seconds=60)
        time.sleep(2)
        assert evict(server, name).returncode == 0
        eventually(lambda: name not in server.namespace.pods(), 65, "it goes within its grace period")
    assert (stream.communicate()[0], load.failures) == ("." * (TOKENS // 2) + server.version, [])
