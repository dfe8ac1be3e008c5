"""What the released tests compare. Their records never change, so what follows the code is in this file."""

import json

from pulumi_raycluster.plan.record import store
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import cluster_objects_for_pulumi, front_objects, preview_objects, shared_objects
from pulumi_raycluster.spec.files import packed_placeholder
from pulumi_raycluster.spec.placeholders import digest, secret_placeholder
from tests.plan.plans import decide
from tests.specs import parsed

SECRETS = {key: f"value of {key}" for key in (*"abcdefg", "generated-token")}
secret = secret_placeholder


def packed(content):
    return packed_placeholder(digest(content, 20))


def rendering(data, render_version):
    """Each object by the end of its child's name, and the digests by which a generation is found again."""
    given = parsed(data)
    instance = instance_of(given.spec, render_version=render_version, secrets=SECRETS)
    objects = shared_objects(instance) | cluster_objects_for_pulumi(instance) | front_objects(instance)
    objects |= preview_objects(instance)
    # The agent's code is kept as it was created, and no pod reads the alerts or the dashboard. So they may change.
    for key in objects.keys() & {"agent", f"agent-v{render_version}", "alerts", "grafana"}:
        for part in ("data", "binaryData", "spec"):
            objects[key].pop(part, None)
    generations = json.loads(decide(None, store(given.dump()), SECRETS)["generations"])
    return {"digests": [entry["parts"] for entry in generations], "objects": objects}
