"""Ray's real autoscaler with multi-host groups, and with a group whose nodes are sold out."""

import time

import pytest

from tests.live.lab import eventually
from tests.live.models import registry
from tests.live.plain import Cluster
from tests.live.service import HEAD, IMAGE, SMALL
from tests.live.test_autoscaling import QUICK, ask, end_actor, start_actors

pytestmark = pytest.mark.soak

WORKER = {**SMALL, "cpu": 1}


def replicas(batch):
    return sorted(name.removeprefix("batch-slice-")[:3] for name in batch.workers())


def test_a_replica_comes_stays_is_replaced_and_goes_as_a_whole(stack):
    workers = {"slice": WORKER | {"hosts": 2, "max_replicas": 2}}
    batch = Cluster(stack, {"image": IMAGE, "head": HEAD, "workers": workers, "autoscaling": QUICK}).deployed()
    assert replicas(batch) == []
    start_actors(batch, "a")
    eventually(lambda: batch.ray("print(sum(each['Alive'] for each in ray.nodes()))") == "3", 60, "both hosts join")
    pods = batch.workers()
    time.sleep(3 * QUICK["idle_timeout_seconds"])
    assert (replicas(batch), batch.workers(), ask(batch, "a")[1]) == (["0-0", "0-1"], pods, 2)

    start_actors(batch, "b", "c")
    assert replicas(batch) == ["0-0", "0-1", "1-0", "1-1"]
    end_actor(batch, "a")
    end_actor(batch, "b")
    eventually(lambda: replicas(batch) == ["1-0", "1-1"], 60, "the idle replica goes, though it is the first")
    pods = batch.workers()
    batch.deploy({}, "--refresh")
    assert (batch.workers(), stack.changes(), stack.status("batch").returncode) == (pods, [], 0)

    end_actor(batch, "c")
    start_actors(batch, "d", max_restarts=-1)
    busy, pods = ask(batch, "d")[0], batch.workers()
    stack.namespace.kubectl("delete", "pod", next(name for name in pods if name != busy), "--grace-period=1")
    eventually(lambda: not batch.workers().items() & pods.items(), 90, "the other host is replaced too")
    eventually(lambda: batch.ray("print(ray.available_resources().get('CPU'))") == "1.0", 120, "the actor is back")
    end_actor(batch, "d")
    eventually(lambda: replicas(batch) == [], 90, "the last replica goes")


def test_a_sold_out_group_gives_way_to_one_that_fits_worse_and_a_slow_pull_is_waited_for(stack):
    nowhere = {"spec": {"nodeSelector": {"pool": "spot"}}}
    slow = {"cpu": 2, "image": f"localhost:5001/slow:{stack.namespace.name}", "max_replicas": 1}
    workers = {"spot": WORKER | {"pod_template": nowhere, "priority": 1, "max_replicas": 1}, "other": WORKER | slow}
    arguments = {"image": IMAGE, "head": HEAD, "workers": workers, "autoscaling": QUICK | {"fallback_seconds": 10}}
    batch = Cluster(stack, arguments)
    with registry(seconds=0):
        batch.deploy()
    # The deploy has tried the image, so the pod is given a tag that the node lacks.
    stack.namespace.kubectl("set", "image", "deployment/batch-other-worker", f"ray-worker={slow['image']}-2")
    with registry(seconds=30), stack.namespace.watching("get", "pods", "--watch", "-o=name") as seen:
        start_actors(batch, "a")
    groups = [name.split("-")[1] for name in dict.fromkeys(seen) if "-worker-" in name]
    assert (groups, batch.workers("spot")) == (["spot", "other"], {})
    assert "SoldOut" in {each["reason"] for each in stack.namespace.find("events")}
