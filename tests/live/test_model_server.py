"""An ingress in front of a sharded model that loads slowly and streams."""

import pytest

from tests.live.damage import evict, kill
from tests.live.lab import eventually
from tests.live.model_server import APPLICATION, ModelServer
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

DEPLOYMENTS = f"{APPLICATION}.deployments"
HANGS = {"cluster.env.HANGS": "60", "serve.http_options.request_timeout_s": 2}


@pytest.fixture
def server(shared):
    return shared.get(lambda stack: ModelServer(stack).deployed())


def test_a_new_model_takes_over_at_the_old_size_loads_once_and_loses_nothing(server):
    with Load(server.address, "/?sleep=3", kept_alive=8, fresh=0, pause=0.1):
        eventually(lambda: server.running()["Model:small"] == 2, 120, "the old generation grows")
    server.roll_under_load({f"{APPLICATION}.args.model_id": "large"})
    assert (server.running(), server.loads()) == ({"Model:large": 2, "Ingress": 1}, {"Model:large": 2})


def test_a_restart_of_the_agent_restarts_no_replica(server):
    loads, head = server.loads(), f"{server.selected}-head-0"
    kill(server, head, "agent")
    eventually(lambda: server.namespace.pods()[head][1], 60, "the agent restarts")
    server.deploy()
    assert server.loads() == loads


def evict_the_shards_within_the_budget(server):
    def budget():
        status = server.namespace.get("pdb", f"{server.selected}-workers")["status"]
        return status["currentHealthy"], status["desiredHealthy"]

    (shards,), (replicas,) = (server.namespace.pods(f"ray.io/group={group}") for group in ("shard", "cpu"))
    eventually(lambda: budget() == (2, 1), 60, "the budget counts both workers")
    with Load(server.address) as load:
        assert evict(server, shards).returncode == 0
        assert "disruption budget" in evict(server, replicas).stderr
        eventually(lambda: shards not in server.namespace.pods(), 120, "the worker goes")
    assert load.failures == []
    assert "disruption budget" in evict(server, replicas).stderr
    eventually(lambda: budget() == (2, 1) and server.status().returncode == 0, 180, "the model is whole again")


def lose_the_head_in_an_outage_of_the_hub(server):
    (server.hub / "outage").touch()
    server.namespace.kubectl("delete", "pod", f"{server.selected}-head-0")
    eventually(lambda: "hub does not answer" in str(server.report()["failure"]), 180, "Serve gives the model up")
    run = server.propose().up().fails()
    assert "ConnectionError: the model hub does not answer" in run.output
    assert ("Its agent keeps trying" in run.output, "Not ready after" in run.output) == (True, False)
    (server.hub / "outage").unlink()
    eventually(lambda: server.get(seconds=3) == server.version, 180, "the service answers")
    eventually(lambda: server.status().returncode == 0 and not server.report()["failure"], 30, "it is healthy")
    server.deploy()


def test_the_budget_protects_shards_and_the_model_heals_after_an_outage_whose_cause_up_names(server):
    evict_the_shards_within_the_budget(server)
    lose_the_head_in_an_outage_of_the_hub(server)


@pytest.mark.parametrize(
    ("release", "told"),
    [
        (HANGS, r"api-\d+ has [1-9]\d* of \d+ requests failing \(100"),
        ({f"{APPLICATION}.route_prefix": "/moved"}, r"\d+ with another 4xx status"),
    ],
)
def test_a_canary_stops_a_release_that_times_out_or_has_lost_its_route(server, release, told):
    serving = server.selected
    with Load(server.address, pause=0.1):
        run = server.propose({**release, "canary": {"seconds": 40, "share": 0.3}}).up()
        run.until(f"The canary failed after .*{told}").fails()
    assert (server.selected, server.get()) == (serving, server.version)


@pytest.mark.spoils
def test_an_edit_that_restarts_replicas_rolls_and_one_in_place_restarts_none(server):
    model = "Model:" + server.arguments["serve"]["applications"][0]["args"]["model_id"]
    scaling = {"min_replicas": 1, "max_replicas": 1}
    listed = [{"name": model, "autoscaling_config": scaling, "user_config": {"top_p": 1}}, {"name": "Ingress"}]
    output = server.propose({DEPLOYMENTS: listed}).preview().succeeds().output
    assert f"blue/green, because chat.Ingress was added to `deployments` and chat.{model}'s autoscaling" in output
    server.deploy({DEPLOYMENTS: listed})
    pods, other = server.namespace.pods(), server.arguments["serve"]["applications"][0]
    in_place = {
        DEPLOYMENTS: [
            {"name": "Ingress", "num_replicas": 2},
            {**listed[0], "autoscaling_config": {**scaling, "max_replicas": 2}, "user_config": {"top_p": 0.5}},
        ],
        "serve.target_capacity": 90,
    }
    assert "api: in place" in server.propose(in_place).preview().succeeds().output
    server.deploy(in_place)
    server.deploy({"serve.applications": [other]})
    assert (server.namespace.pods(), server.loads()) == (pods, {model: 1})
