"""The module's own unit tests. They need no cluster: `pytest examples/platform`."""

import asyncio
import runpy
from pathlib import Path

import pulumi
import pytest


class Recorder(pulumi.runtime.Mocks):
    def __init__(self):
        self.objects = []

    def new_resource(self, args):
        if args.typ.startswith("kubernetes:"):
            self.objects.append(args.inputs)
        return args.name, args.inputs

    def call(self, args):
        return {}


@pytest.fixture(scope="module")
def objects():
    """Every Kubernetes object of one team with the GPU preset."""
    recorder = Recorder()
    asyncio.set_event_loop(asyncio.new_event_loop())
    pulumi.runtime.set_mocks(recorder)
    module = runpy.run_path(str(Path(__file__).with_name("teams.py")))
    pulumi.runtime.test(lambda: module["TeamCluster"]("vision", "gpu", cost_center="42").cluster.queued)()
    return recorder.objects


def pods(objects):
    return [each["spec"]["template"] for each in objects if each["kind"] == "StatefulSet"]


def test_every_object_and_pod_carries_the_cost_labels(objects):
    centers = [each["metadata"]["labels"].get("example.com/cost-center") for each in objects + pods(objects)]
    assert centers == ["42"] * 9


def test_the_head_and_both_workers_are_one_gang_in_the_teams_queue(objects):
    head, workers = (pod["metadata"] for pod in pods(objects))
    assert head["labels"]["kueue.x-k8s.io/pod-group-name"] == workers["labels"]["kueue.x-k8s.io/pod-group-name"]
    assert head["labels"]["kueue.x-k8s.io/queue-name"] == "ray"
    assert head["annotations"]["kueue.x-k8s.io/pod-group-total-count"] == "3"


def test_only_the_workers_get_a_gpu(objects):
    limits = [pod["spec"]["containers"][0]["resources"]["limits"] for pod in pods(objects)]
    assert sorted(each.get("nvidia.com/gpu", "0") for each in limits) == ["0", "1"]
