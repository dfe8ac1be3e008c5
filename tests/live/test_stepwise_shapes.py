"""Stepwise rollouts under HAProxy, of replicas that span pods, and of sizes that the config does not give."""

import pytest

from tests.live.gpus import counting_pods, fake_gpus, limit_gpus
from tests.live.lab import eventually
from tests.live.service import Service
from tests.live.test_haproxy import HAPROXY
from tests.live.test_stepwise import ON_A_GPU, TWO_WORKERS, WORKERS, roll
from tests.live.traffic import Load, curl

pytestmark = pytest.mark.soak

APPLICATION = "serve.applications.0"
DEPLOYMENTS = f"{APPLICATION}.deployments"
SCALE = """
import os, urllib.request as r
headers = {"Authorization": "Bearer " + os.environ["RAY_AUTH_TOKEN"], "User-Agent": "test"}
url = "http://localhost:8265/api/v1/applications/echo/deployments/Echo/scale"
r.urlopen(r.Request(url, b'{"target_num_replicas": 3}', headers))
"""


@pytest.fixture(scope="module", autouse=True)
def gpus():
    with fake_gpus(8):
        yield


def echo(service):
    return service.report()["applications"]["echo"]["deployments"]["Echo"]


def test_haproxy_forwards_each_share_though_the_application_has_its_own_pythonpath(stack):
    own_path = {f"{APPLICATION}.runtime_env.env_vars.PYTHONPATH": "/opt/pulumi-raycluster/files"}
    canary = {"canary": {"seconds": 8, "share": 0.5, "min_requests": 5}}
    service = Service(stack, TWO_WORKERS | HAPROXY | own_path | canary).deployed()
    with Load(service.address, pause=0.2) as load, counting_pods(service.namespace, WORKERS) as counts:
        run = service.propose(service.next_version()).up().until(r"step 1/2.* canary \d")
        streams = [curl(service.address, "/?stream=40", seconds=300) for _ in range(10)]
        run.until(r"step 2/2 \(api-2 50%")
        shared = [service.get() for _ in range(40)]
        run.succeeds()
    assert 8 <= shared.count("v2") <= 32
    assert {each.communicate()[0] for each in streams} <= {"." * 40 + version for version in ("v1", "v2")}
    assert (load.failures, max(counts), run.output.count("canary passed"), run.warnings) == ([], 3, 2, [])


@pytest.mark.parametrize(
    "shape",
    [
        {
            "cluster.workers.cpu.replicas": 4,
            DEPLOYMENTS: [{**ON_A_GPU, "num_replicas": 4, "gang_scheduling_config": {"gang_size": 2}}],
        },
        {
            "cluster.workers.cpu.hosts": 2,
            f"{DEPLOYMENTS}.0.placement_group_bundles": [{"CPU": 0.1, "GPU": 1}, {"GPU": 1}],
        },
    ],
    ids=["gangs", "multi-host"],
)
def test_replicas_that_span_two_pods_move_whole(stack, shape):
    limit_gpus(stack.namespace, 6)
    service = Service(stack, TWO_WORKERS | shape).deployed()
    line = "2 steps; both versions answer meanwhile; capacity stays at 100%; needs 2 more GPUs"
    assert line in service.propose(service.next_version()).preview().succeeds().output
    run, most = roll(service)
    assert (most, run.warnings) == (6, [])


def test_the_size_that_an_external_scaler_has_set_outlasts_both_kinds_of_rollout(stack):
    small = [{"name": "Echo", "num_replicas": 1}]
    service = Service(stack, TWO_WORKERS | {f"{APPLICATION}.external_scaler_enabled": True, DEPLOYMENTS: small})
    service.deploy()
    service.namespace.python("api-1-head-0", SCALE)
    eventually(lambda: echo(service)["running"] == 3, 60, "it has been scaled")
    for strategy in ("stepwise", "blue_green"):
        service.remember({"strategy": strategy})
        roll(service)
        assert (echo(service)["running"], echo(service)["target"]) == (3, 3)


def test_a_service_with_more_load_than_it_has_room_for_rolls(stack):
    scaling = {"min_replicas": 1, "max_replicas": 8, "target_ongoing_requests": 1, "upscale_delay_s": 1}
    scaling |= {"look_back_period_s": 2, "metrics_interval_s": 1}
    saturated = {"strategy": "blue_green", DEPLOYMENTS: [{**ON_A_GPU, "autoscaling_config": scaling}]}
    service = Service(stack, TWO_WORKERS | saturated).deployed()
    with Load(service.address, "/?sleep=3", kept_alive=8, fresh=0, pause=0.1) as heavy:
        eventually(lambda: echo(service)["target"] > echo(service)["running"] == 2, 120, "it is saturated")
        roll(service)
        assert echo(service)["running"] == 2
    assert heavy.failures == []
