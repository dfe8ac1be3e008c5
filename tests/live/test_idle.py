"""A cluster that suspends itself when it is idle, and what wakes it."""

import json
import subprocess
import time

import pytest

from tests.live.job import RAY_PODS
from tests.live.lab import eventually
from tests.live.on_call import on_call_for
from tests.live.plain import Cluster
from tests.live.service import HEAD, IMAGE, SMALL, edited
from tests.live.stack import Code, declaration

pytestmark = pytest.mark.soak

IDLE = 20
WORKERS = {"cpu": {**SMALL, "cpu": 1, "min_replicas": 1, "max_replicas": 2}}
#: Otherwise gRPC's fork handlers now and then abort the process that Ray starts for a client.
NO_FORK_HANDLERS = {"env": {"GRPC_ENABLE_FORK_SUPPORT": "0"}}
ARGUMENTS = {"image": IMAGE, "head": HEAD | NO_FORK_HANDLERS, "workers": WORKERS, "idle_suspend_seconds": IDLE}


def state(stack):
    status = stack.status("batch", "--json")
    return status.returncode, json.loads(status.stdout)["clusters"][0]["state"]


def falls_asleep(stack):
    eventually(lambda: not stack.namespace.pods(RAY_PODS), IDLE + 60, "the cluster falls asleep")
    assert state(stack) == (0, "asleep")


def test_it_sleeps_only_when_it_surely_does_nothing_and_only_an_edit_or_a_command_wakes_it(stack):
    batch, on_call = Cluster(stack, ARGUMENTS).deployed(), on_call_for(stack)
    batch.ray("ray.remote(type('Kept', (), {})).options(name='kept', lifetime='detached').remote()")
    pods = stack.namespace.pods(RAY_PODS)
    time.sleep(IDLE + 12)
    client = "import ray, time; ray.init('ray://127.0.0.1:10001', namespace='test')\n"
    client += f"ray.kill(ray.get_actor('kept')); time.sleep({IDLE + 12})"
    stack.namespace.python("batch-head-0", client)
    assert stack.namespace.pods(RAY_PODS) == pods
    in_head = ["exec", "batch-head-0", "-c", "ray-head", "--", "pkill"]
    stack.namespace.kubectl(*in_head, "-STOP", "-f", "dashboard.py")
    time.sleep(IDLE + 12)
    stack.namespace.kubectl(*in_head, "-CONT", "-f", "dashboard.py")
    assert stack.namespace.pods(RAY_PODS) == pods
    falls_asleep(stack)

    assert (stack.changes(), stack.up("--refresh").succeeds().warnings) == ([], [])
    assert state(stack) == (0, "asleep")
    assert "batch is asleep" in on_call.run("dashboard", "batch").output
    assert on_call.run("wake", "batch").code == 0
    assert (state(stack), len(stack.namespace.pods(RAY_PODS))) == ((0, "running"), 2)
    falls_asleep(stack)
    batch.deploy({"workers.cpu.replicas": 2})
    assert (state(stack), len(batch.workers())) == ((0, "running"), 2)
    assert {"Asleep", "Awake"} <= {each["reason"] for each in stack.namespace.find("events")}


def test_a_job_and_submit_wake_an_autoscaled_one_with_its_workers(stack):
    count = "python -c 'import ray; ray.init(); print(len(ray.nodes()), \"nodes\")'"
    job = {"on": Code("batch"), "entrypoint": count, "on_demand": True}
    program = declaration("RayCluster", "batch", edited(ARGUMENTS, {"autoscaling": True}))
    stack.write(program + declaration("RayJob", "train", job)).up().succeeds()
    falls_asleep(stack)
    time.sleep(8)
    assert stack.namespace.pods(RAY_PODS) == {}
    run = subprocess.run(["pulumi-raycluster", "run", "train"], env=stack.env, capture_output=True, text=True)
    assert (run.returncode, "2 nodes" in run.stdout) == (0, True)
    falls_asleep(stack)
    (empty := stack.folder / "empty").mkdir()
    (empty / "hello.py").write_text("print(6 * 7)")
    submitted = on_call_for(stack).run("submit", "batch", "--working-dir", empty, "--", "python", "hello.py")
    assert (submitted.code, "42\n" in submitted.output) == (0, True)
