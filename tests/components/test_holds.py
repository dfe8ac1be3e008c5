"""What a service registers and returns once its Gate has recorded a hold."""

import pulumi
import pytest

from pulumi_raycluster import RayCluster, RayService
from tests.plan.stacks import Stack
from tests.specs import cluster, edited, service

OLD = service(canary={"promote": False})
NEW = edited(OLD, "cluster.image", "rayproject/ray:2.61.2")
HOST = "ml.svc.cluster.local:8000"


def program():
    api = RayService("api", **NEW)
    return {"generation": api.generation, "url": api.url, "preview_url": api.preview_url}


def selected(stack):
    names = ("api-serve-svc", "api-head-svc", "api-preview-svc")
    return [stack.objects[name]["spec"]["selector"]["ray.io/cluster"] for name in names]


@pytest.fixture
def held(monkeypatch, mocks):
    """Mocks run no provider, so these give what the real ones have recorded."""
    state, echo = Stack(OLD, NEW), mocks.new_resource
    outputs = {
        "api-plan": {key: state.plan[key] for key in ("generation", "generations", "revision")},
        "api-gate": {key: state.gate[key] for key in ("held_behind", "previous")},
    }

    def new_resource(self, args):
        identity, inputs = echo(self, args)
        return identity, inputs | outputs.get(args.name, {})

    monkeypatch.setattr(mocks, "new_resource", new_resource)


def test_with_nothing_held_the_preview_leads_to_the_generation_that_serves(run):
    stack = run(program)
    assert (selected(stack), stack.outputs["preview_url"]) == (["api-1"] * 3, f"http://api-preview-svc.{HOST}")
    assert "api-gate" in stack.all_before("api-preview-svc")


def test_the_generation_that_serves_stays_in_the_stack_with_its_pods_and_its_traffic(run, held):
    stack = run(program)
    assert selected(stack) == ["api-1", "api-1", "api-2"]
    assert stack.outputs == {
        "generation": 1,
        "url": f"http://api-serve-svc.{HOST}",
        "preview_url": f"http://api-preview-svc.{HOST}",
    }
    old, new = (
        {name.removeprefix(parent) for name, each in stack.registered.items() if each.parent == parent}
        for parent in ("api-1", "api-2")
    )
    assert old == new >= {"-hold", "-head"}
    head = stack.objects["api-1-head"]["spec"]
    assert (head["replicas"], head["template"]["spec"]["containers"][0]["image"]) == (1, OLD["cluster"]["image"])


def test_what_uses_the_preview_url_follows_the_preview_service(run):
    stack = run(lambda: pulumi.CustomResource("test:index:Thing", "user", {"url": program()["preview_url"]}))
    assert "api-preview-svc" in stack.all_before("user")


def test_a_cluster_takes_a_model_as_a_dict(run):
    models = {"small": {"source": "hf://org/small"}, "large": "hf://org/large"}
    stack = run(lambda: RayCluster("batch", **cluster(models=models, model_cache={"claim": "weights"})))
    assert stack.registered["batch"].inputs["models"] == {"small": "hf://org/small", "large": "hf://org/large"}
    assert "batch-head" in stack.objects
