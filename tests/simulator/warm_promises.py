"""That no GPU waits for a download. `volumes.py` itself notes a missing folder and a pin that has moved."""

from contextlib import contextmanager

from pulumi_raycluster.render.image_check import pod_of
from pulumi_raycluster.render.models import model_folder
from pulumi_raycluster.render.workloads import workloads
from tests.simulator.controllers import is_deleted, name_of
from tests.simulator.engine import wanted_instance
from tests.simulator.nodes import node_of
from tests.simulator.promises import Broken, serving
from tests.simulator.ray import CLUSTER
from tests.simulator.volumes import CLAIM, claims_of

_EXCUSES = ("is not pulled first", "blue/green")


def serving_pods(world):
    pods = world.server.find("Pod", {CLUSTER: serving(world)})
    return [pod for pod in pods if pod["status"]["phase"] == "Running" and not is_deleted(pod)]


@contextmanager
def watching(world, run, write):
    """Around each write. One that asks for a new pod, or stops an old one, must find the slow part done."""
    verb, kind, name = write.split()
    if kind not in ("Deployment", "StatefulSet", "Pod"):
        yield
        return
    before = world.server.get(kind, name)
    yield
    after, old = world.server.get(kind, name), run.old_pods and run.old_pods[0]["metadata"]["labels"][CLUSTER]
    if not (found := after or before):
        return
    generation, wanted = found["metadata"]["labels"].get(CLUSTER), wanted_instance(world.stack)
    growth = -(verb == "delete") if kind == "Pod" else _size(after) - _size(before)
    asks = generation == wanted.name and growth > 0
    if asks and (lacking := world.volumes.incomplete(pod_of(after))):
        raise Broken(f"{write} asks for pods before {lacking} is filled")
    if old and old != wanted.name and old == serving(world) and (asks or (generation == old and growth < 0)):
        _check_warm(world, run, write, wanted)


def _size(workload):
    return workload["spec"]["replicas"] if workload else 0


def _check_warm(world, run, write, wanted):
    if wanted.models and (lacking := world.volumes.incomplete(pod_of(workloads(wanted)["head"]))):
        raise Broken(f"{write} comes before {lacking} is filled")
    if wanted.spec.strategy not in ("recreate", "stepwise") or wanted.spec.suspend or world.stack.transform:
        return
    if wanted.spec.holds:
        return  # A hold stops no old pod. Its promotion does, and must pull first.
    if any(excuse in warning for excuse in _EXCUSES for warning in run.warnings):
        return
    left = [pod for pod in run.old_pods if (it := world.server.get("Pod", name_of(pod))) and not is_deleted(it)]
    if cold := [node_of(pod) for pod in left if (node_of(pod), wanted.cluster.image) not in world.nodes.pulled]:
        raise Broken(f"{write} comes before {cold} have pulled {wanted.cluster.image}")


def check_after_up(world, run):
    if not run.green:
        return
    wanted, loaded = wanted_instance(world.stack), world.volumes.loaded
    pins = {model.name: f"{model.settings.source}@{loaded.get(model_folder(wanted, model))}" for model in wanted.models}
    if world.stack.models != pins and not wanted.spec.suspend:
        raise Broken(f"The output says {world.stack.models}, and the pods have loaded {pins}")
    if left := [kind for kind in ("Job", "Secret") if world.server.get(kind, "api-fetch")]:
        raise Broken(f"A green `up` has left the download's {left}")
    used = {name for pod in world.server.find("Pod") for name in claims_of(pod["spec"])}
    unused = set(map(name_of, world.server.find(CLAIM))) - used - set(world.volumes.users_claims)
    if unused and not wanted.spec.suspend:
        raise Broken(f"A green `up` has left the claims {unused}")
