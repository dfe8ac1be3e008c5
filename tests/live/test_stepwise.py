"""Stepwise rollouts with no spare GPU, with a canary, with Ray's autoscaler, and where steps cannot work."""

import pytest

from tests.live.gpus import counting_pods, fake_gpus, limit_gpus
from tests.live.lab import eventually
from tests.live.service import ECHO, Service
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

WORKERS = "ray.io/node-type=worker"
ON_A_GPU = {"name": "Echo", "ray_actor_options": {"num_cpus": 0.1, "num_gpus": 1}}
TWO_WORKERS = {
    "strategy": "stepwise",
    "cluster.workers.cpu.replicas": 2,
    "cluster.workers.cpu.gpu": 1,
    "serve.applications.0.deployments": [{**ON_A_GPU, "num_replicas": 2}],
}


@pytest.fixture(scope="module", autouse=True)
def gpus():
    with fake_gpus(8):
        yield


def roll(service):
    """Returns the run and the most workers that there were."""
    old = service.version
    with Load(service.address, pause=0.2) as load, counting_pods(service.namespace, WORKERS) as counts:
        run = service.deploy(service.next_version())
    assert (load.failures, set(load.replies), service.status().returncode) == ([], {old, service.version}, 0)
    return run, max(counts)


def other_application(name):
    return {**ECHO, "name": name, "route_prefix": f"/{name}", "deployments": [{"name": "Echo"}]}


def test_with_no_surge_it_needs_no_spare_gpu_and_a_canary_judges_each_step(stack):
    limit_gpus(stack.namespace, 2)
    canary = {"seconds": 8, "share": 0.5, "min_requests": 5}
    service = Service(stack, TWO_WORKERS | {"stepwise": {"max_surge": 0, "max_unavailable": "50%"}, "canary": canary})
    service.deploy()
    assert "capacity falls to 50%" in service.propose(service.next_version()).preview().succeeds().output
    run, most = roll(service)
    assert (most, run.output.count("canary passed"), run.warnings) == (2, 2, [])


def test_an_autoscaled_service_moves_at_the_size_that_it_has_grown_to_and_scales_again_afterwards(stack):
    scaling = {"min_replicas": 1, "max_replicas": 2, "target_ongoing_requests": 2, "upscale_delay_s": 1}
    scaling |= {"downscale_delay_s": 20, "look_back_period_s": 2, "metrics_interval_s": 1}
    autoscaled = {
        "cluster.autoscaling": {"idle_timeout_seconds": 10},
        "cluster.workers.cpu.replicas": 1,
        "cluster.workers.cpu.max_replicas": 4,
        "serve.applications.0.deployments": [{**ON_A_GPU, "autoscaling_config": scaling}],
    }
    service = Service(stack, TWO_WORKERS | autoscaled)
    service.deploy()

    def running():
        return service.report()["applications"]["echo"]["deployments"]["Echo"]["running"]

    with Load(service.address, "/?sleep=3", kept_alive=8, fresh=0, pause=0.1) as heavy:
        eventually(lambda: running() == 2, 120, "the old generation grows")
        run, most = roll(service)
        assert (most, running(), "step 2/2" in run.output) == (3, 2, True)
    assert heavy.failures == []
    eventually(lambda: len(stack.namespace.pods(WORKERS)) == 1, 240, "the new generation scales down")


def test_replicas_that_keep_a_worker_from_going_are_moved(stack):
    spread = [other_application(name) for name in "abc"]
    service = Service(stack, TWO_WORKERS)
    service.deploy({"serve.applications": service.arguments["serve"]["applications"] + spread})
    assert "moving replicas off" in roll(service)[0].output


def test_a_first_step_that_cannot_fit_what_the_code_asks_for_is_refused(stack):
    service = Service(stack, TWO_WORKERS).deployed()
    pods, in_code = stack.namespace.pods(), ECHO["import_path"].replace(":app", ":on_a_gpu")
    two_models = [other_application(name) | {"import_path": in_code} for name in "ab"]
    output = service.propose({"serve.applications": two_models, **service.next_version()}).up().fails().output
    assert "The step to 50% does not fit: its replicas ask for 2 GPU, and its pods have 1." in output
    assert (stack.namespace.pods(), service.get()) == (pods, "v1")
    falling_back = {"serve.applications": two_models, "stepwise.fall_back": True, **service.next_version()}
    assert "This rollout goes on as blue/green" in service.deploy(falling_back).output
    assert service.get("/b") == "v2"
