"""One plain cluster through its life, with an explicit provider. The tests run in order."""

import json
import re

import pytest

from tests.live.lab import NEWEST_RAY, OLDEST_RAY, cluster
from tests.live.service import SMALL, edited
from tests.live.stack import Code, declaration

NODES = """
import json, ray
ray.init(logging_level="ERROR")
def look():
    import shared
    return ray.__version__, shared.VALUE
seen = ray.get(ray.remote(resources={"my slot": 1})(look).remote())
print(json.dumps([seen, [node["Resources"] for node in ray.nodes() if node["Alive"]]]))
"""


class Batch:
    def __init__(self, stack):
        self.stack, self.namespace = stack, stack.namespace
        self.arguments = {
            "image": f"rayproject/ray:{OLDEST_RAY}",
            "head": {**SMALL, "ray_start_params": {"port": 6400}},
            "workers": {
                "slotPool": {**SMALL, "cpu": "1500m", "resources": {"my slot": 2}},
                "own": {
                    **SMALL,
                    "command": ["sh", "-c", "echo boot; $KUBERAY_GEN_RAY_START_CMD"],
                    "resources": {"a": 1},
                },
            },
            "files": {"shared.py": "VALUE = 7"},
            "dashboard_ingress": {"host": "ray.example.com"},
            "opts": Code("pulumi.ResourceOptions(provider=provider, transforms=[tag])"),
        }
        # Only the provider knows the way to the cluster.
        stack.env["KUBECONFIG"] = "/dev/null"

    def propose(self, changes=None):
        return self.stack.write(
            f"provider = k8s.Provider('lab', kubeconfig=open({str(self.stack.kubeconfig)!r}).read())\n"
            "def tag(args):\n"
            "    if args.type_.startswith('kubernetes:'):\n"
            "        args.props['metadata']['labels']['transformed'] = 'yes'\n"
            "        return pulumi.ResourceTransformResult(args.props, args.opts)\n"
            + declaration("RayCluster", "batch", edited(self.arguments, changes or {}))
            + "for key in 'gcs_address client_address dashboard_url head_service_name worker_counts'.split():\n"
            "    pulumi.export(key, getattr(batch, key))\n"
        )

    def deploy(self, changes=None):
        """Returns the output of the preview and the update together."""
        output = self.propose(changes).run("up", "--yes").succeeds().output
        self.arguments = edited(self.arguments, changes or {})
        return output

    def ask_ray(self):
        return json.loads(self.namespace.python("batch-head-0", NODES).splitlines()[-1])


@pytest.fixture(scope="module")
def batch(shared_stack):
    cluster("load", OLDEST_RAY)
    made = Batch(shared_stack)
    made.deploy()
    return made


def test_a_green_up_means_that_every_pod_has_joined_with_its_resources(batch):
    seen, nodes = batch.ask_ray()
    assert seen == [OLDEST_RAY, 7]
    assert len(nodes) == 3
    assert [(node["CPU"], node["my slot"]) for node in nodes if "my slot" in node] == [(2, 2)]
    assert [node["a"] for node in nodes if "a" in node] == [1]


def test_the_outputs_give_the_addresses(batch):
    host = f"batch-head-svc.{batch.namespace.name}.svc.cluster.local"
    assert batch.stack.outputs() == {
        "gcs_address": f"{host}:6400",
        "client_address": f"ray://{host}:10001",
        "dashboard_url": f"http://{host}:8265",
        "head_service_name": "batch-head-svc",
        "worker_counts": {"slotPool": 1, "own": 1},
    }


def test_transforms_reach_every_object(batch):
    objects = [each for each in batch.namespace.objects() if each["kind"] != "Pod"]
    assert {each["kind"] for each in objects} == {
        "ConfigMap",
        "Deployment",
        "Ingress",
        "Secret",
        "Service",
        "StatefulSet",
    }
    assert all(each["metadata"]["labels"]["transformed"] == "yes" for each in objects)


def test_an_unchanged_program_shows_no_diff(batch):
    batch.propose().preview("--expect-no-changes").succeeds()


def test_an_edit_to_one_group_restarts_that_group_alone(batch):
    before = batch.namespace.pods()
    output = batch.deploy({"workers.slotPool.env.EDIT": "1"})
    assert "batch: restarts the workers of slotPool, because workers.slotPool.env.EDIT changed" in output
    (gone,) = before.items() - batch.namespace.pods().items()
    assert gone[0].startswith("batch-slotpool-worker-")


def test_a_new_image_restarts_every_node_and_the_preview_says_so(batch):
    before = batch.namespace.pods()
    output = batch.deploy({"image": f"rayproject/ray:{NEWEST_RAY}"})
    assert "batch: restarts the head and all workers, because image changed" in output
    assert not before.items() & batch.namespace.pods().items()
    seen, nodes = batch.ask_ray()
    assert (seen, len(nodes)) == ([NEWEST_RAY, 7], 3)


def test_a_worker_that_fits_no_node_fails_up_at_the_time_out_with_the_reason(batch):
    output = batch.propose({"workers.huge": {"cpu": 999}, "timeout_seconds": 5}).up().fails().output
    assert "Not ready after 5 seconds: 2 of 3 workers joined (huge: scheduling)" in output
    assert re.search(r"A pod of group 'huge' fits no node: .*Insufficient cpu", output)


def test_a_revert_converges_and_restarts_nothing(batch):
    before = batch.namespace.pods("ray.io/group!=huge")
    batch.propose().up().succeeds()
    assert batch.namespace.pods() == before


def test_destroy_leaves_nothing(batch):
    batch.stack.destroy().succeeds()
    assert batch.namespace.objects() == []
