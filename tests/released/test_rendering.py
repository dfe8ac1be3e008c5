import json
from pathlib import Path

import pytest
import yaml

from pulumi_raycluster.plan.record import store
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import cluster_objects, front_objects, shared_objects
from pulumi_raycluster.spec.placeholders import secret_placeholder
from tests import specs
from tests.plan.plans import decide
from tests.released import components

SECRETS = {key: f"value of {key}" for key in (*"abcdefg", "generated-token")}
SPECS = {
    "least-cluster": specs.cluster(),
    "least-service": specs.service(),
    "full-cluster": {"name": "batch", **components.cluster(secret_placeholder)},
    "full-service": {"name": "api", **components.service(secret_placeholder)},
}


def record(name):
    """Each object by the end of its child's name, and the digests by which a generation is found again."""
    parsed = specs.parsed(SPECS[name])
    instance = instance_of(parsed.spec, render_version=1, secrets=SECRETS)
    objects = shared_objects(instance) | cluster_objects(instance) | front_objects(instance)
    if "agent" in objects:
        del objects["agent"]["data"]  # It is kept as it was created, so its code may change.
    plan = decide(None, store(parsed.dump()), SECRETS)
    parts = [entry["parts"] for entry in json.loads(plan["generations"])]
    return json.loads(json.dumps({"digests": parts, "objects": objects}))


@pytest.mark.parametrize("name", SPECS)
def test_render_version_1_gives_the_same_children_objects_and_digests(name):
    assert record(name) == yaml.safe_load(Path(__file__).with_name(f"{name}.v1.yaml").read_text())
