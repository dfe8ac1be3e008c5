"""The GPUs of rendered pods, which `status` shows and a run's GPU-hours count."""

import pytest

from pulumi_raycluster.agent.pods import Pod
from tests.specs import cluster, rendered


def gpus(worker, node="node", phase="Running"):
    spec = rendered(cluster(worker))["Deployment/batch-cpu-worker"]["spec"]["template"]["spec"]
    return Pod({"spec": spec | {"nodeName": node}, "status": {"phase": phase}}).gpus


def with_devices(count):
    container = {"name": "ray-worker", "resources": {"limits": {"rdma/hca": count}}}
    return {"pod_template": {"spec": {"containers": [container]}}}


@pytest.mark.parametrize("resource", ["nvidia.com/gpu", "nvidia.com/mig-1g.10gb", "nvidia.com/gpu.shared", "a.io/card"])
@pytest.mark.parametrize("devices", [2, 8])
def test_any_gpu_resource_counts_and_no_other_device(resource, devices):
    assert gpus({"gpu": 2, "gpu_resource": resource, **with_devices(devices)}) == 2


@pytest.mark.parametrize(
    "worker",
    [with_devices(2), {"gpu": 4, "gpu_resource": "google.com/tpu"}, {"cpu": 2, "ray_start_params": {"num-gpus": "2"}}],
    ids=["a network card", "TPUs", "GPUs that Ray is only told of"],
)
def test_what_is_no_gpu_does_not_count(worker):
    assert gpus(worker) == 0


@pytest.mark.parametrize("resource", ["nvidia.com/gpu", "a.io/card"])
@pytest.mark.parametrize("state", [{"node": None}, {"phase": "Failed"}])
def test_a_pod_holds_none_before_it_has_a_node_or_after_its_end(resource, state):
    assert gpus({"gpu": 2, "gpu_resource": resource}, **state) == 0
