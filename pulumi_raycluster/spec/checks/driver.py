"""Whether a pod offers what a job's driver reserves. Ray would leave the job pending until its start times out."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ..cluster import Cluster
from ..groups import SIZES, START_COMMAND_VARIABLE, Group
from ..placeholders import has_unknown
from ..problems import ANY, Path, Problem
from ..quantity import parse_quantity
from ..start_params import parse_resources, whole_number
from ..tree import dig
from .group import in_ray_container

_GPU = re.compile(r"gpu$|nvidia\.com/mig-")
#: With one of these, Ray may find more than the pod's limits say.
_DETECTION_VARIABLES = {"CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "RAY_OVERRIDE_RESOURCES"}
_GROUP_FIELDS = ("cpu", "cpu_request", "gpu", "gpu_resource", "command", "setup", *SIZES)


def check_fit(reserved: Mapping[str, float], cluster: Cluster) -> Iterator[Problem]:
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
    yield Problem(("driver",), message, warning=unsure, reads=_reads())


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
            cpu = limits.get("cpu") or group.container_resources("requests").get("cpu")
            return math.ceil(parse_quantity(cpu or 0)) or math.inf
        if name == "GPU":
            return math.ceil(sum(map(parse_quantity, gpus)))
        custom = group.resources or parse_resources(flags.get("resources", "{}"))
        # Ray names a resource after each node, and after the accelerators that it finds.
        is_found = re.match(r"node:|(object_store_)?memory$" + "|accelerator_type:" * bool(gpus), name)
        return custom.get(name, math.inf if is_found or len(devices) > len(gpus) else 0)
    return math.inf


def _may_offer_more(cluster: Cluster, group: Group) -> bool:
    ray, pod = group.ray_container, dig(group.pod_template, "spec", default={})
    variables = {*cluster.env, *group.env, *(dig(entry, "name") for entry in dig(ray, "env", default=[]))}
    script = " ".join(map(str, [*group.own_command, group.setup or ""]))
    own_flags = group.own_command and (START_COMMAND_VARIABLE not in script or " --" in script)
    sees_devices = pod.get("resourceClaims") or pod.get("runtimeClassName") or dig(ray, "securityContext", "privileged")
    sets_variable = any(name in variables or name in script for name in _DETECTION_VARIABLES)
    return bool(own_flags or sees_devices or sets_variable or has_unknown(group.pod_template))


def _reads() -> tuple[Path, ...]:
    reads: list[Path] = [("cluster", "autoscaling"), ("cluster", "pod_template"), ("existing_cluster",)]
    for group in (("cluster", "head"), ("cluster", "workers", ANY)):
        reads += [(*group, field) for field in _GROUP_FIELDS]
        reads += [(*group, "resources", ANY), (*group, "ray_start_params", ANY)]
        reads += in_ray_container(group, "resources", ANY, ANY)
    return tuple(reads)
