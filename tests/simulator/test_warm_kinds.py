"""The slow part of a RayCluster's and a RayJob's `up`, on the simulator's nodes. No Ray runs in their pods."""

import json
from types import SimpleNamespace

import pytest

from pulumi_raycluster.errors import RolloutError, WrongImage
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.labels import key_of
from pulumi_raycluster.render.objects import objects_for_pulumi
from pulumi_raycluster.render.workloads import workloads
from pulumi_raycluster.rollout.kinds import UPDATES
from tests.simulator.controllers import name_of
from tests.simulator.nodes import node_of
from tests.simulator.world import Run, World
from tests.specs import cluster, job, parsed, template

MODELS = {"models": {"chat": "hf://org/small"}, "model_cache": {"claim": "weights"}}


@pytest.fixture
def world():
    world = World()
    world.ray = SimpleNamespace(heads={}, step=lambda *_: None, passes_probe=lambda _: True)
    world.volumes.add_users_claim("weights")
    world._write = lambda description, action, *arguments: (world._run.writes.append(description), action(*arguments))
    return world


def prepare(world, data):
    """Returns the instance, and the Jobs that were made."""
    instance, world._run = instance_of(parsed(data).spec, secrets={"generated-token": "t"}), Run()
    UPDATES[instance.spec.kind](world.session(), instance).prepare()
    return instance, [write for write in world._run.writes if write.startswith("create Job")]


def deploy(world, data, transform=("", "")):
    instance, _ = prepare(world, data)
    for manifest in objects_for_pulumi(instance):
        world.server.create(json.loads(json.dumps(manifest).replace(*transform)))
    world.sleep(3)
    return instance


def test_a_clusters_new_image_is_pulled_on_the_nodes_of_the_groups_that_get_it(world):
    deploy(world, cluster({"replicas": 2}, image="ray:one"))
    pods = world.server.find("Pod")
    prepare(world, cluster({"replicas": 2, "image": "ray:two"}, image="ray:one"))
    workers = {node_of(pod) for pod in pods if "worker" in name_of(pod)}
    assert {node for node, image in world.nodes.pulled if image == "ray:two"} == workers
    assert len(workers) == 2


def test_a_clusters_wrong_image_is_refused_before_anything_changes(world):
    deploy(world, cluster(image="ray:one"))
    with pytest.raises(WrongImage, match=r"(?s)ray:missing .* cannot be pulled.*No pod was stopped"):
        prepare(world, cluster(image="ray:missing"))
    assert {write.split()[1] for write in world._run.writes} == {"Job"}


@pytest.mark.parametrize("container", ["Ray's", "a sidecar"])
def test_a_cluster_whose_image_is_transformed_is_not_refused_for_the_rendered_one(world, container):
    own = {"pod_template": template("logs", image="upstream:missing")} if container == "a sidecar" else {}
    data = cluster(own, image="ray:one" if own else "upstream:missing")
    deploy(world, data, transform=("upstream:missing", "mirror:one"))
    assert prepare(world, data)[1] == []
    assert bool(prepare(world, data | {"image": "ray:two"})[1]) == bool(own)


def test_a_cluster_is_not_refused_if_only_a_workers_image_is_transformed(world):
    data = cluster({"image": "upstream:missing"}, image="ray:one")
    deploy(world, data, transform=("upstream:missing", "mirror:one"))
    assert prepare(world, data)[1] == []


def test_an_unchanged_cluster_pulls_nothing_although_a_webhook_changes_the_images_of_its_pods(world):
    deploy(world, data := cluster(image="ray:one"))
    for pod in world.server.find("Pod"):
        containers = [each | {"image": "mirror:one"} for each in pod["spec"]["containers"]]
        world.server.patch("Pod", name_of(pod), {"spec": {"containers": containers, "initContainers": []}})
    world.controllers._reconcile = lambda _: None  # The model's would replace a pod that is unlike its template.
    assert prepare(world, data)[1] == []


@pytest.mark.parametrize("data", [cluster(**MODELS), job(cluster=MODELS)], ids=["RayCluster", "RayJob"])
def test_each_kind_fills_the_cache_once_before_its_workloads_exist(world, data):
    instance = deploy(world, data)
    for workload in workloads(instance).values():
        pod = world.server.get(*key_of(workload))["spec"]["template"]["spec"]
        assert (len(world.volumes.mounts(pod)), world.volumes.incomplete(pod)) == (2, [])
    assert prepare(world, data)[1] == []


def test_a_jobs_wrong_model_leaves_its_runs_and_its_weights_alone(world):
    deploy(world, job(cluster=MODELS))
    folders = dict(world.volumes.folders)
    with pytest.raises(RolloutError, match="it does not exist"):
        prepare(world, job(cluster=MODELS | {"models": {"chat": "hf://org/missing"}}, stop_on_edit=True))
    assert {write.split()[2] for write in world._run.writes} == {"train-fetch"}
    prepare(world, job(cluster=MODELS | {"models": {"chat": "hf://org/large"}}))
    assert folders.items() < world.volumes.folders.items()
