"""An autoscaled cluster, from zero workers to two and back, and when its processes die."""

import re

import pytest

from tests.live.lab import NEWEST_RAY, OLDEST_RAY, cluster, eventually
from tests.live.plain import Cluster
from tests.live.service import HEAD, SMALL

ACTOR = """
import os
@ray.remote(num_cpus=1)
class Counter:
    count = 0
    def next(self):
        self.count += 1
        return os.environ["RAY_CLOUD_INSTANCE_ID"], self.count
"""
QUICK = {"idle_timeout_seconds": 8, "env": {"AUTOSCALER_UPDATE_INTERVAL_S": 2}}


def arguments(version):
    workers = {
        "cpu": {**SMALL, "cpu": 1, "max_replicas": 2},
        "special": {**SMALL, "ray_start_params": {"num-cpus": 0}, "resources": {"my slot": 1}, "max_replicas": 1},
    }
    return {"image": f"rayproject/ray:{version}", "head": HEAD, "workers": workers, "autoscaling": QUICK}


@pytest.fixture
def batch(shared):
    """With no worker."""
    made = shared.get(lambda stack: Cluster(stack, arguments(NEWEST_RAY)).deployed())
    eventually(lambda: made.workers() == {}, 90, "the idle workers go")
    return made


def start_actors(batch, *names, **options):
    made = f"actors = [Counter.options(name=name, lifetime='detached', **{options}).remote() for name in {names}]\n"
    batch.ray(ACTOR + made + "ray.get([each.next.remote() for each in actors], timeout=120)")


def ask(batch, name):
    source = f"actor = ray.get_actor({name!r})\nprint(*ray.get(actor.next.remote(), timeout=30))"
    pod, count = batch.ray(source).split()
    return pod, int(count)


def end_actor(batch, name):
    batch.ray(f"ray.kill(ray.get_actor({name!r}))")


def bring_up_the_right_group_from_zero(batch):
    assert batch.workers() == {}
    start_actors(batch, "a", "b")
    assert (len(batch.workers("cpu")), batch.workers("special")) == (2, {})


def change_the_bounds_with_a_refresh(batch):
    pods = batch.namespace.pods()
    output = batch.deploy({"workers.cpu.max_replicas": 3, "workers.cpu.replicas": 1}, "--refresh", preview=True)
    assert "batch: in place, because workers.cpu.max_replicas and workers.cpu.replicas changed" in output
    assert not re.search(r"Deployment \S+ +(update|replace)", output)
    assert batch.namespace.pods() == pods


def lose_only_the_idle_worker(batch):
    """Left to itself, the controller would remove the busy pod, for its lower cost."""
    busy, count = ask(batch, "a")
    batch.namespace.kubectl("annotate", "pod", busy, "controller.kubernetes.io/pod-deletion-cost=-100")
    end_actor(batch, "b")
    eventually(lambda: len(batch.workers()) == 1, 90, "the idle worker goes")
    assert ask(batch, "a") == (busy, count + 1)


def lose_the_last_worker(batch):
    end_actor(batch, "a")
    eventually(lambda: batch.workers() == {}, 90, "every worker goes")
    assert batch.stack.status("batch").returncode == 0


@pytest.mark.parametrize("version", [NEWEST_RAY, pytest.param(OLDEST_RAY, marks=pytest.mark.soak)])
def test_workers_follow_the_actors_and_user_code_on_the_head_holds_no_token(stack, version):
    cluster("load", version)
    batch = Cluster(stack, arguments(version)).deployed()
    assert batch.namespace.python("batch-head-0", "import glob; print(glob.glob('/var/run/secrets/*'))") == "[]"
    bring_up_the_right_group_from_zero(batch)
    change_the_bounds_with_a_refresh(batch)
    lose_only_the_idle_worker(batch)
    lose_the_last_worker(batch)


@pytest.mark.soak
def test_a_worker_whose_ray_dies_is_replaced_and_costs_no_other_worker_its_state(batch):
    start_actors(batch, "c", "d")
    (kept, count), (broken, _) = ask(batch, "c"), ask(batch, "d")
    batch.namespace.kubectl("exec", broken, "--", "pkill", "-KILL", "-x", "raylet")
    # Ray may place it on the dead node, which it lists for a while.
    start_actors(batch, "e", max_restarts=1, max_task_retries=1)
    eventually(lambda: broken not in batch.workers(), 60, "the pod is replaced")
    assert ask(batch, "c") == (kept, count + 1)
    end_actor(batch, "c")
    end_actor(batch, "e")


@pytest.mark.soak
def test_after_a_head_restart_a_task_and_a_placement_group_bring_up_their_groups(batch):
    command = ("exec", "batch-head-0", "-c", "ray-head", "--", "pkill", "-KILL", "-x", "gcs_server")
    before = batch.namespace.pods()
    batch.namespace.kubectl(*command)
    eventually(lambda: batch.namespace.pods() != before, 60, "the head restarts")
    batch.namespace.kubectl("wait", "--for=condition=Ready", "pod/batch-head-0", "--timeout=120s")
    demand = (
        "import os\ngroup = ray.util.placement_group([{'CPU': 1}])\n"
        "task = ray.remote(num_cpus=0, resources={'my slot': 1})(lambda: os.environ['RAY_NODE_TYPE_NAME']).remote()\n"
        "print(ray.get(task, timeout=150), group.wait(120))"
    )
    assert batch.ray(demand) == "special True"


@pytest.mark.soak
@pytest.mark.spoils
def test_a_new_minimum_is_met_exactly_and_suspend_stays_at_zero(batch):
    batch.deploy({"workers.cpu.min_replicas": 1})
    assert len(batch.workers()) == 1
    batch.deploy({"suspend": True})
    assert batch.namespace.pods() == {}
    assert {each["spec"]["replicas"] for each in batch.namespace.find("deployments")} == {0}
