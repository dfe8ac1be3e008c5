"""What a cluster's pods offer to Ray, and whether that can hold a job's driver or a service's replicas."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from .checks.group import in_ray_container
from .cluster import Cluster
from .groups import SIZES, START_COMMAND_VARIABLE, Group
from .placeholders import has_unknown
from .problems import ANY, Path, Problem
from .quantity import parse_quantity
from .serve import ServeConfig
from .start_params import whole_number
from .tree import Json, dig, whole

_GPU = re.compile(r"gpu$|nvidia\.com/mig-")
#: With one of these, Ray may find more than the pod's limits say.
_DETECTION_VARIABLES = {"CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "RAY_OVERRIDE_RESOURCES"}
_ROUNDING = 1e-6
_GROUP_FIELDS = ("cpu", "cpu_request", "gpu", "gpu_resource", "command", "setup", *SIZES)


class Demand(NamedTuple):
    deployment: str
    #: Its replicas, or the bundles of them that are alike, and what each reserves.
    number: int
    resources: Mapping[str, float]


def check_fit(reserved: Mapping[str, float], cluster: Cluster) -> Iterator[Problem]:
    """Checks that a pod offers what a driver reserves. Ray would leave the job pending until its start times out."""
    wanted = {name: amount for name, amount in sorted(reserved.items()) if amount}
    groups = [cluster.head, *filter(cluster.may_have_pods, cluster.workers.values())]
    offers = [{name: _offered(group, name) for name in wanted} for group in groups]
    if any(all(offer[name] >= amount for name, amount in wanted.items()) for offer in offers):
        return
    most = {name: max(offer[name] for offer in offers) for name in wanted}
    short = [f"{most[name]:g} {name}" for name, amount in wanted.items() if most[name] < amount]
    reason = f"no pod offers more than {' or '.join(short)}" if short else "no one pod offers all of that"
    amounts = " and ".join(f"{amount:g} {name}" for name, amount in wanted.items())
    message = f"reserves {amounts}, but {reason}, so the job would never start; reserve less, or add a group that fits"
    unsure = any(_may_offer_more(cluster, group) for group in groups)
    yield Problem(("driver",), message, warning=unsure, reads=_offer_fields())


def check_replicas(serve: ServeConfig, cluster: Cluster) -> Iterator[Problem]:
    """Checks that the pods can hold the replicas that a Serve config asks for. What the code sets is not known here."""
    percent = dig(serve.data, "target_capacity", default=100)
    if not _is_number(percent):
        return
    demands = []
    for application in serve.applications:
        for name, deployment in serve.deployments(application).items():
            replicas = math.floor(_least_replicas(deployment) * percent / 100)
            for bundle, count in Counter(tuple(sorted(it.items())) for it in _bundles(deployment)).items():
                demands.append(Demand(f"{application}.{name}", replicas * count, dict(bundle)))
    if reason := shortfall(demands, cluster):
        message = f"are too few or too small: {reason}; add workers, or lower the replicas"
        yield Problem(("cluster", "workers"), message, reads=_offer_fields())


def _least_replicas(deployment: Json) -> int:
    """Where the config gives no number, the code may let the deployment scale to zero."""
    scaling = deployment.get("autoscaling_config")
    count = whole(deployment.get("num_replicas") if scaling is None else dig(scaling, "min_replicas"))
    return count if type(count) is int else 0


def _bundles(deployment: Json) -> list[dict[str, float]]:
    """What one replica reserves on one pod each."""
    options = deployment.get("ray_actor_options")
    listed = deployment.get("placement_group_bundles")
    if not isinstance(listed, list):
        custom = dig(options, "resources")
        own = {"CPU": dig(options, "num_cpus"), "GPU": dig(options, "num_gpus")}
        listed = [(custom if isinstance(custom, dict) else {}) | own]
    bundles = [bundle for bundle in listed if isinstance(bundle, dict)]
    return [{name: amount for name, amount in bundle.items() if _is_number(amount)} for bundle in bundles]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def shortfall(demands: Sequence[Demand], cluster: Cluster) -> str | None:
    """Why the cluster cannot hold them at its largest, where that is certain."""
    sizes: list[tuple[Group, float]] = [(cluster.head, 1)]
    for group in filter(cluster.may_have_pods, cluster.workers.values()):
        most = math.inf if group.max_replicas is None else group.max_replicas * group.hosts
        sizes.append((group, most if cluster.autoscaling else cluster.pods_of(group)))
    if any(_may_offer_more(cluster, group) for group, _ in sizes):
        return None
    for demand in demands:
        reserved = {name: amount for name, amount in sorted(demand.resources.items()) if amount > 0}
        room = sum(size * fitting for group, size in sizes if (fitting := _fitting(group, reserved)))
        if room < demand.number:
            amounts = " and ".join(f"{amount:g} {name}" for name, amount in reserved.items())
            return f"{demand.deployment} needs {demand.number} x {amounts}, and the pods have room for {room:g}"
    for name in sorted({name for demand in demands for name in demand.resources}):
        needed = sum(demand.number * demand.resources.get(name, 0) for demand in demands)
        total = sum(size * amount for group, size in sizes if (amount := _offered(group, name)))
        if needed > total + _ROUNDING:
            return f"the replicas need {needed:g} {name} together, and the pods have {total:g}"
    return None


def _fitting(group: Group, reserved: Mapping[str, float]) -> float:
    """How many fit on one pod."""
    fitting = min((_offered(group, name) / amount for name, amount in reserved.items()), default=math.inf)
    return fitting if math.isinf(fitting) else math.floor(fitting + _ROUNDING)


def _offered(group: Group, name: str) -> float:
    """Where Ray finds the amount on the node, any may be there."""
    limits, flags = group.container_resources("limits"), group.ray_start_params
    if (flag := {"CPU": "num-cpus", "GPU": "num-gpus"}.get(name)) in flags:
        count = whole_number(flags[str(flag)])
        return math.inf if count is None else count
    devices = {key: amount for key, amount in limits.items() if "/" in key}
    gpus = [amount for key, amount in devices.items() if key == group.gpu_resource or _GPU.search(key)]
    # An amount that is wrong has its own error.
    with suppress(ValueError):
        if name == "CPU":
            return math.ceil(parse_quantity(group.limit_or_request("cpu") or 0)) or math.inf
        if name == "GPU":
            return math.ceil(sum(map(parse_quantity, gpus)))
        # Ray names a resource after each node, and after the accelerators that it finds.
        is_found = re.match(r"node:|(object_store_)?memory$" + "|accelerator_type:" * bool(gpus), name)
        return group.custom_resources.get(name, math.inf if is_found or len(devices) > len(gpus) else 0)
    return math.inf


def _may_offer_more(cluster: Cluster, group: Group) -> bool:
    ray, pod = group.ray_container, dig(group.pod_template, "spec", default={})
    variables = {*cluster.env, *group.env, *(dig(entry, "name") for entry in dig(ray, "env", default=[]))}
    script = " ".join(map(str, [*group.own_command, group.setup or ""]))
    own_flags = group.own_command and (START_COMMAND_VARIABLE not in script or " --" in script)
    sees_devices = pod.get("resourceClaims") or pod.get("runtimeClassName") or dig(ray, "securityContext", "privileged")
    sets_variable = any(name in variables or name in script for name in _DETECTION_VARIABLES)
    return bool(own_flags or sees_devices or sets_variable or has_unknown(group.pod_template))


def _offer_fields() -> tuple[Path, ...]:
    reads: list[Path] = [("cluster", "autoscaling"), ("cluster", "pod_template"), ("existing_cluster",)]
    for group in (("cluster", "head"), ("cluster", "workers", ANY)):
        reads += [(*group, field) for field in _GROUP_FIELDS]
        reads += [(*group, "resources", ANY), (*group, "ray_start_params", ANY)]
        reads += in_ray_container(group, "resources", ANY, ANY)
    return tuple(reads)
