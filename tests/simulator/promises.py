"""The promises, as conditions on the simulated world."""

import json
from dataclasses import dataclass, replace

from pulumi_raycluster.agent.protocol import HOLD_KEY
from pulumi_raycluster.render.labels import WATCHDOG_LABEL
from pulumi_raycluster.rollout.health.components import find_component
from pulumi_raycluster.rollout.health.overview import overview
from tests.simulator.api_server import gpus_of
from tests.simulator.clients import PREVIEW_SERVICE, SERVE_SERVICE
from tests.simulator.controllers import is_deleted, name_of
from tests.simulator.engine import SERVICE, wanted_instance
from tests.simulator.programs import held_share, is_refused_early, replicas_of, surge_of, workers_of
from tests.simulator.ray import CLUSTER


class Broken(AssertionError):
    pass


def _require(holds, message):
    if not holds:
        raise Broken(message)


@dataclass(frozen=True)
class Limits:
    """What the programs since the last green `up` allow. With none, nothing is promised."""

    #: The most workers of one generation, and the most of all together.
    size: int = 0
    gpus: int = 0
    #: The replicas that must answer, less those that may be unavailable. With 0 the service may be down.
    replicas: int = 0
    unavailable: int = 0
    #: The workers that a failed `up` must leave, even if the service may be down meanwhile.
    workers: int = 0

    def during(self, program, serving_gpus):
        """Blue/green adds its pods to those that serve, of which one may be stopping beside its replacement."""
        size, strategy, steps = max(self.size, workers_of(program)), program["strategy"], program.get("stepwise", {})
        surge = {"recreate": 0, "none": 0, "stepwise": surge_of(program)}.get(strategy, size)
        present = max(size, serving_gpus) if strategy == "blue_green" else size
        return Limits(
            size=size,
            gpus=max(self.gpus, present + surge),
            replicas=0
            if (strategy == "recreate" and not is_refused_early(program)) or program.get("suspend")
            else min(self.replicas, replicas_of(program)),
            unavailable=max(self.unavailable, steps.get("max_unavailable", 0)),
            workers=0 if program.get("suspend") else min(self.workers, replicas_of(program)),
        )


def check_always(world):
    """After each write and each second."""
    limits, clients = world.limits, world.clients
    losses, clients.losses = clients.losses, []
    _require(not world.volumes.harm, world.volumes.harm)
    gpus = world.server.gpus()
    if limits.gpus and gpus > limits.gpus:
        # Within one generation, Kubernetes replaces a pod that is still stopping.
        holders = {pod["metadata"]["labels"][CLUSTER] for pod in world.server.find("Pod") if gpus_of(pod)}
        _require(len(holders) == 1, f"{gpus} GPUs are held, and the limit is {limits.gpus}")
    if not limits.replicas:
        return
    _require(not losses, f"A request is lost: {losses[:1]}")
    for serve in (head.serve for head in world.ray.heads.values()):
        share, count = clients.shares.get(serve.head, 0), serve.count("Model")
        is_enough = count >= share * (limits.replicas - limits.unavailable) - 1e-6
        _require(is_enough, f"{serve.head} has {share:.0%} of the requests, and {count} of {limits.replicas} replicas")
        if share and serve.overrides and serve.overrides["step"]:
            pods = [world.server.get("Pod", pod) for replica in serve.running for pod in replica.pods]
            stopped = [name_of(pod) for pod in pods if pod and is_deleted(pod)]
            _require(not stopped, f"A step stops {stopped}, so a replica must load again")


def serving(world, name=SERVE_SERVICE):
    service = world.server.get("Service", name)
    return service and service["spec"]["selector"].get(CLUSTER)


def leading(world):
    """The one that serves, or the older one while the Serve Service leads to two."""
    return serving(world) or serving(world, "api-head-svc")


def serving_gpus(world):
    return sum(map(gpus_of, world.server.find("Pod", {CLUSTER: name}))) if (name := leading(world)) else 0


def hold(world):
    """What the serving generation's agent has been told to hold."""
    found = world.server.get("ConfigMap", f"{leading(world)}-status") or {}
    return json.loads(found.get("data", {}).get(HOLD_KEY, "{}"))


def held(world):
    """One that the stack has not recorded does not count, as no preview would tell of it."""
    name = hold(world).get("generation")
    return name if name and name == f"{SERVICE}-{json.loads(world.stack.gate)['generation']}" else None


def unowned_gpus(world):
    """The generations that hold GPUs, neither serve nor are held, and that no Job's deadline will remove."""
    found = set()
    for workload in world.server.find("Deployment") + world.server.find("StatefulSet"):
        owners = [owner["name"] for owner in workload["metadata"].get("ownerReferences", [])]
        is_timed = any(world.server.get("Job", owner) for owner in owners)
        if workload["spec"]["replicas"] and gpus_of(workload["spec"]["template"]) and not is_timed:
            found.add(workload["metadata"]["labels"][CLUSTER])
    return found - {serving(world), held(world)}


def status(world):
    api = world.session().api
    return overview(api, find_component(api, "api"))


def check_after_up(world, program, run):
    old = run.old_generation
    holds = old and old != wanted_instance(world.stack).name and held_share(program) is not None
    _require(not holds or leading(world) == old, f"{leading(world)} serves, and nobody has promoted it")
    if run.green and holds:
        _check_held(world, program, run)
    elif run.green:
        _check_green(world, program)
    elif not run.killed and not run.disturbance and not world.server.frozen:
        _check_harmless(world, run)


def _check_held(world, program, run):
    server, old, new = world.server, serving(world), wanted_instance(world.stack).name
    _require(held(world) == new, f"`up` is green, and {new} is not held")
    _require(not unowned_gpus(world), f"A green `up` has left {unowned_gpus(world)} running")
    # One whose deletion was refused removes itself, as `check_left_alone` sees.
    watchdogs = [each for each in server.find("ConfigMap") if WATCHDOG_LABEL in each["metadata"]["labels"]]
    _require(run.disturbance or not watchdogs, "The watchdog is still there")
    images = {pod["spec"]["containers"][0]["image"] for pod in server.find("Pod", {CLUSTER: new})}
    _require(images == {program["cluster"]["image"]}, "Another version is held")
    serve = world.ray.heads[new].serve
    _require(serve.config["applications"] == program["serve"]["applications"], "Another config is held")
    least = 1 if program["strategy"] == "stepwise" else replicas_of(program)
    _require(serve.count("Model") >= least, f"Only {len(serve.running)} replicas are held")
    check_hold(world, held_share(program))
    found = status(world)
    _require(found["healthy"], f"`up` is green, and `status` says {found['causes']}")
    told = found["phase"], found["current"], found["hold"]["generation"], found["hold"]["share"]
    _require(told == ("holding", old, new, held_share(program)), f"`status` says {told}")
    # No other limit is new: what serves is still that of an earlier program.
    world.limits = replace(world.limits, replicas=world.limits.workers, unavailable=0)


def check_hold(world, share):
    """Whenever a version is held, and no run is at work."""
    old, new = serving(world), held(world)
    _require(new, "Nothing is held")
    has = world.clients.shares.get(f"{new}-head-0", 0)
    _require(abs(has - share) < 1e-6, f"{new} has {has:.0%} of the requests, and is held on {share:.0%}")
    _check_services(world)
    _check_preview_routes(world)
    _check_no_step_is_left(world)
    count = world.ray.heads[old].serve.count("Model")
    _require(count >= world.limits.workers, f"{old} cannot take all its traffic back with {count} replicas")
    for name in (old, new):
        _require(not any(it["metadata"].get("ownerReferences") for it in _workloads(world, name)), f"{name} expires")


def _check_services(world):
    stable = [each for each in world.server.find("Service") if CLUSTER not in each["metadata"]["labels"]]
    selected = {name_of(each): each["spec"]["selector"].get(CLUSTER) for each in stable}
    if PREVIEW_SERVICE in selected and (wanted := held(world) or serving(world)):
        _require(selected[PREVIEW_SERVICE] == wanted, f"The preview leads to {selected[PREVIEW_SERVICE]}, not {wanted}")
    selected.pop(PREVIEW_SERVICE, None)
    _require(len(set(selected.values())) <= 1, "The Services lead to two generations")


def _check_preview_routes(world):
    routed, wanted = set(world.controllers.routes.get(PREVIEW_SERVICE, [])), held(world) or serving(world)
    pods = set(map(name_of, world.server.find("Pod", {CLUSTER: wanted})))
    _require(routed and routed <= pods, f"The nodes lead a preview to {sorted(routed)}, not {wanted}")


def _check_green(world, program):
    server, wanted = world.server, serving(world)
    pods = [pod for pod in server.find("Pod", {CLUSTER: wanted}) if not is_deleted(pod)]
    _require(wanted == wanted_instance(world.stack).name, f"`up` is green, and {wanted} serves")
    _require(not hold(world), f"`up` is green, and {hold(world).get('generation')} is still held")
    _check_services(world)
    _require(not unowned_gpus(world), f"A green `up` has left {unowned_gpus(world)} running")
    _check_no_step_is_left(world)
    if program.get("suspend"):
        _require(not server.find("Pod"), "A suspended service has pods")
    else:
        serve, image = world.ray.heads[wanted].serve, program["cluster"]["image"]
        _require({pod["spec"]["containers"][0]["image"] for pod in pods} == {image}, "Another version serves")
        _require(serve.config["applications"] == program["serve"]["applications"], "Another config serves")
        _require(serve.count("Model") >= replicas_of(program), f"Only {len(serve.running)} replicas run")
        routed = set(world.controllers.routes.get(SERVE_SERVICE, []))
        balancer = world.clients.balancer
        _require(
            not balancer or balancer.targets(world.seconds, routed), "`up` is green, and the balancer has no target"
        )
        _require(routed and routed <= set(map(name_of, pods)), f"`up` is green, and the nodes lead to {sorted(routed)}")
        _check_preview_routes(world)
        _require(not any(each["metadata"].get("ownerReferences") for each in _workloads(world, wanted)), "It expires")
    _require((found := status(world))["healthy"], f"`up` is green, and `status` says {found['causes']}")
    size, others = workers_of(program), server.gpus() - sum(map(gpus_of, pods))
    replicas = 0 if program.get("suspend") else replicas_of(program)
    world.limits = Limits(size, size + others, replicas, workers=replicas)


def _check_harmless(world, run):
    """After a failure that the run itself has seen to."""
    _require(not unowned_gpus(world), f"A failed `up` has left {unowned_gpus(world)} running: {run.errors}")
    _check_no_step_is_left(world)
    _check_services(world)
    if not (name := serving(world)):
        return
    for other in {each["metadata"]["labels"][CLUSTER] for each in world.server.find("StatefulSet")} - {name}:
        claims = [f"{other} keeps the traffic", f"{other} has all the traffic"]
        _require(not any(claim in run.errors[0] for claim in claims), f"{name} serves, but: {run.errors[0]}")
    workers = sum(each["spec"]["replicas"] for each in _workloads(world, name) if "worker" in name_of(each))
    _require(workers >= world.limits.workers, f"{name} is left with {workers} workers")


def check_left_alone(world):
    """After a run that was cancelled, and the time that its watchdog waits."""
    _require(not unowned_gpus(world), f"{unowned_gpus(world)} still hold GPUs")
    _require(not world.server.find("CronJob"), "The watchdog is still there")
    _check_no_step_is_left(world)
    _check_services(world)
    if held(world):
        check_hold(world, 0 if status(world)["hold"]["failure"] else hold(world)["share"])
    if name := serving(world):
        workers = sum(each["spec"]["replicas"] for each in _workloads(world, name) if "worker" in name_of(each))
        _require(workers >= world.limits.workers, f"{name} is left with {workers} workers")


def _check_no_step_is_left(world):
    for name in world.ray.heads.keys() - {held(world)}:
        status_map = world.server.get("ConfigMap", f"{name}-status")
        _require("step" not in (status_map or {}).get("data", {}), f"{name} is still held at a step")
    for workload in world.server.find("Deployment") + world.server.find("StatefulSet"):
        if workload["spec"]["template"]["metadata"]["labels"]["ray.io/serve"] == "true":
            pods = world.server.find("Pod", workload["spec"]["selector"]["matchLabels"] | {"ray.io/serve": "false"})
            leaving = [name_of(pod) for pod in pods if not is_deleted(pod)]
            _require(not leaving, f"{leaving} are left out of the Services")


def _workloads(world, generation):
    return [each for kind in ("StatefulSet", "Deployment") for each in world.server.find(kind, {CLUSTER: generation})]


def check_after_destroy(world, run):
    if run.green and not run.disturbance:
        world.rest(400)
        left = [f"{kind} {name}" for kind, named in world.server.objects.items() for name in named]
        users = [f"PersistentVolumeClaim {name}" for name in world.volumes.users_claims]
        _require(left == users, f"`destroy` has left {left}, and the user had {users}")
