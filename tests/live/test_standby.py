"""A model server that keeps its previous generation warm."""

import time

import pytest

from tests.live.lab import eventually
from tests.live.model_server import ModelServer
from tests.live.stack import Code
from tests.live.traffic import Load

pytestmark = pytest.mark.soak


def running(server):
    return {pod["metadata"]["labels"]["ray.io/cluster"] for pod in server.namespace.find("pods", "ray.io/cluster")}


def roll_and_keep_the_old_generation_warm(server):
    assert (
        "keeps the old generation warm for 900 seconds"
        in server.propose(server.next_version()).preview().succeeds().output
    )
    before = server.namespace.identities()
    server.deploy(server.next_version())
    assert before.items() <= server.namespace.identities().items()
    assert "It served before, and keeps its pods until" in server.status().stdout
    identities = server.namespace.identities()
    server.propose().preview("--refresh", "--expect-no-changes").succeeds()
    assert server.deploy().warnings == []
    assert (server.namespace.identities(), server.get()) == (identities, "v2")


def revert_with_no_new_pod_and_no_lost_request(server):
    pods, revert = server.namespace.pods(), {"cluster.env.VERSION": "v1"}
    assert "api: back to the standby, generation 1" in server.propose(revert).preview().succeeds().output
    with Load(server.address) as load:
        run = server.deploy(revert)
        time.sleep(2)
    assert (load.failures, set(load.replies), run.warnings) == ([], {"v1", "v2"}, [])
    assert (server.namespace.pods(), server.get(), server.loads()) == (pods, "v1", {"Model:small": 1})


def free_the_standby_first_and_let_the_next_expire(server):
    changes = {"cluster.env.VERSION": "v3", "keep_previous_seconds": 20}
    assert "frees the standby, generation 2" in server.propose(changes).preview().succeeds().output
    run = server.propose(changes).up().until("starting Ray")
    assert running(server) == {"api-1", "api-3"}
    run.succeeds()
    server.remember(changes)
    assert server.namespace.clusters() == {"api-1", "api-3"}
    eventually(lambda: running(server) == {"api-3"}, 100, "the standby goes")
    server.propose().preview("--expect-no-changes").succeeds()


def test_a_standby_takes_the_traffic_back_at_once_and_goes_by_itself_when_its_time_is_over(stack):
    secret = {"cluster.env.TOKEN": Code("pulumi.Output.secret('a-secret')")}
    server = ModelServer(stack, {"keep_previous_seconds": 900, **secret}).deployed()
    roll_and_keep_the_old_generation_warm(server)
    revert_with_no_new_pod_and_no_lost_request(server)
    free_the_standby_first_and_let_the_next_expire(server)
    stack.destroy().succeeds()
    eventually(lambda: not stack.namespace.objects(), 20, "everything goes")
