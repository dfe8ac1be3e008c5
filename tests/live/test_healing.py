"""With nobody running Pulumi, the service answers again with its generation's latest config."""

import time

import pytest

from tests.live.damage import evict, kill
from tests.live.lab import eventually
from tests.live.service import Service, first_arguments
from tests.live.traffic import Load, curl

DEPLOYMENTS = "serve.applications.0.deployments"
CHANGES = {DEPLOYMENTS: [{"name": "Echo", "user_config": {"suffix": "-first"}}]}
#: Under Ray's own default, workers notice a new head only after this long.
RAY_DEFAULT_SECONDS = 60


def deploy(stack):
    service = Service(stack, CHANGES).deployed()
    service.deploy({f"{DEPLOYMENTS}.0.user_config.suffix": "-latest"})
    return service


@pytest.fixture
def service(shared):
    made = shared.get(deploy)
    wait_until_whole(made, 120)
    return made


def worker(service):
    return next(iter(service.namespace.pods("ray.io/node-type=worker")))


def wait_until_whole(service, seconds):
    # An old worker's proxy can answer for a moment after its head has gone, and Serve lists a dead replica
    # until the GCS has noticed. So neither check proves anything alone.
    eventually(lambda: service.status().returncode == 0, seconds, "every node has joined and the application runs")
    eventually(lambda: service.get(seconds=2) == "v1-latest", seconds, "the service answers")
    eventually(lambda: worker(service) in service.endpoints(), seconds, "the worker takes traffic")


def heals(service, damage, seconds):
    before, began = service.namespace.pods(), time.monotonic()
    damage()
    eventually(lambda: service.namespace.pods() != before, seconds, "the damage shows")
    wait_until_whole(service, seconds)
    print(f"whole again after {time.monotonic() - began:.0f} seconds")


def test_a_deleted_head_is_replaced_and_workers_join_it_at_once(shared):
    # The kubelet waits longer before each further restart of a container, and that would count against the time.
    if any(restarts for _, restarts in shared.get(deploy).namespace.pods("ray.io/node-type=worker").values()):
        shared.discard()
    service = shared.get(deploy)
    wait_until_whole(service, 120)
    delete = ("delete", "pod", "api-1-head-0")
    heals(service, lambda: service.namespace.kubectl(*delete), RAY_DEFAULT_SECONDS)


@pytest.mark.soak
def test_a_killed_head_container_gets_its_config_again(service):
    heals(service, lambda: kill(service, "api-1-head-0", "ray-head"), 120)


@pytest.mark.soak
@pytest.mark.parametrize("signal", ["KILL", "TERM"])
def test_a_killed_raylet_is_started_again(service, signal):
    """After SIGTERM `ray start` stays up without its raylet, and only the liveness probe notices."""
    command = ("exec", worker(service), "--", "pkill", f"-{signal}", "-x", "raylet")
    heals(service, lambda: service.namespace.kubectl(*command), 180)


def test_a_killed_agent_returns_and_disturbs_nothing(service):
    """The head is unready until the kubelet has restarted the container, so this needs the worker's proxy."""
    assert worker(service) in service.endpoints()
    ray = service.namespace.pods("ray.io/node-type=worker")
    with Load(service.address) as load:
        kill(service, "api-1-head-0", "agent")
        head = lambda: service.namespace.get("pod", "api-1-head-0")["status"]["containerStatuses"][0]  # noqa: E731
        eventually(lambda: head()["restartCount"] and head()["ready"], 60, "the agent restarts")
        beat = head()["state"]["running"]["startedAt"]
        eventually(lambda: (r := service.report())["heartbeat"] >= beat and r["running"], 60, "it reports")
    assert (load.failures, set(load.replies)) == ([], {"v1-latest"})
    assert service.namespace.pods("ray.io/node-type=worker") == ray


def test_an_evicted_worker_finishes_its_requests_and_is_replaced(service):
    pod = worker(service)
    eventually(lambda: service.namespace.get("pod", pod)["status"]["containerStatuses"][0]["ready"], 30, "proxy")
    eventually(lambda: service.namespace.get("pdb", "api-1-workers")["status"]["disruptionsAllowed"], 60, "it may go")
    own_address = service.namespace.get("pod", pod)["status"]["podIP"] + ":8000"
    with Load(service.address, kept_alive=6) as load:
        stream = curl(own_address, "/?stream=12", seconds=60)
        time.sleep(2)
        assert evict(service, pod).returncode == 0
        eventually(lambda: pod not in service.namespace.pods(), 65, "it goes within its grace period")
        time.sleep(2)
    assert stream.communicate()[0] == "." * 12 + "v1"
    assert (load.failures, set(load.replies)) == ([], {"v1-latest"})


@pytest.mark.soak
@pytest.mark.spoils
def test_the_budget_lets_one_serving_worker_go_at_a_time_and_then_the_next(service):
    """The third worker holds no replica and is never Ready, which would jam a fixed budget for good."""
    spread = {f"{DEPLOYMENTS}.0.{key}": value for key, value in (("num_replicas", 2), ("max_replicas_per_node", 1))}
    service.deploy({**spread, "cluster.workers.cpu.replicas": 3})
    budget = lambda: service.namespace.get("pdb", f"{service.selected}-workers")["status"]  # noqa: E731
    eventually(lambda: (budget()["currentHealthy"], budget()["desiredHealthy"]) == (2, 1), 60, "the budget is sized")
    workers = service.namespace.find("pods", "ray.io/node-type=worker")
    first, second = (pod["metadata"]["name"] for pod in workers if pod["status"]["containerStatuses"][0]["ready"])
    with Load(service.address) as load:
        assert evict(service, first).returncode == 0
        assert "disruption budget" in evict(service, second).stderr
        eventually(lambda: evict(service, second).returncode == 0, 120, "the second may go")
        eventually(lambda: second not in service.namespace.pods(), 65, "it goes")
    assert load.failures == []


@pytest.mark.soak
def test_a_worker_that_is_stopped_before_ray_handles_signals_does_not_use_up_a_long_grace_period(stack):
    slow = "import os, time\nif os.getpid() == 1:\n    print('Importing', flush=True)\n    time.sleep(15)\n"
    files = {**first_arguments()["files"], "sitecustomize.py": slow}
    patient = {"cluster.workers.cpu.pod_template": {"spec": {"terminationGracePeriodSeconds": 900}}}
    service = Service(stack, {**patient, "files": files, "cluster.wait_for_head": False}).deployed()
    namespace = service.namespace
    namespace.kubectl("scale", "statefulset", "api-1-head", "--replicas=0")
    eventually(lambda: not namespace.pods("ray.io/node-type=head"), 60, "the head is gone")
    namespace.kubectl("delete", "pod", worker(service), "--grace-period=1")
    pod = worker(service)
    eventually(lambda: "Importing" in namespace.kubectl("logs", pod, check=False).stdout, 60, "the next one starts")
    namespace.kubectl("delete", "pod", pod, "--wait=false")
    eventually(lambda: pod not in namespace.pods(), 110, "it goes sooner than `up` would give up on it")
