"""What a cluster's pods ask of the nodes."""

from collections.abc import Mapping
from fractions import Fraction

from ..render.instance import Instance
from ..render.labels import group_of, is_autoscaled
from ..render.pools import head_and_pools, pod_requests, pools
from ..render.start_command import gpu_count, gpu_resources
from ..render.workloads import part_of_group, workloads
from ..spec import owned
from ..spec.groups import Group
from ..spec.prices import gpu_type
from ..spec.tree import Json

_CONTAINERS = ("containers", "initContainers")
#: Their small requests would only blur the figure.
_OURS = (
    *(owned.AGENT_CONTAINER, owned.AUTOSCALER_CONTAINER, owned.CERTIFICATE_CONTAINER),
    *(owned.GUARD_CONTAINER, owned.IDLE_CONTAINER, owned.WAIT_CONTAINER),
)
_UNITS = ("GPU", "TPU", "CPU", "memory")

#: By unit. An amount is infinite where autoscaling has no bound.
Amounts = Mapping[str, Fraction | float]


def capacity(
    instance: Instance,
    *,
    assured: bool = False,
    workers: Mapping[str, Fraction | float] | None = None,
    today: Instance | None = None,
) -> Amounts:
    """At the start, or if `assured`, at the minimums that an autoscaler keeps to, or with that many `workers`.

    A GPU of a known type has a unit of its own, such as "H100 GPU". Where `today` only names it anew, it has that name.
    """
    cluster = instance.cluster
    size_of = cluster.least_pods if assured else cluster.pods_of
    sizes = {pool.name: size_of(pool.group) for pool in pools(cluster)}
    total: dict[str, Fraction | float] = dict.fromkeys(_UNITS, Fraction(0))
    groups, renamed = head_and_pools(cluster), head_and_pools((today or instance).cluster)
    for workload in workloads(instance).values():
        size = part_of_group(workload, sizes) if is_autoscaled(workload) else workload["spec"]["replicas"]
        size, group = (workers or {}).get(name := group_of(workload), size), groups[name]
        if name in renamed and renamed[name].pod_template == group.pod_template:
            group = group.model_copy(update={"gpu_type": renamed[name].gpu_type})
        for unit, amount in _pod_capacity(instance, workload, group).items():
            total[unit] = total.get(unit, Fraction(0)) + (size * amount if amount else 0)
    return total


def _pod_capacity(instance: Instance, workload: Json, group: Group) -> dict[str, Fraction]:
    pod, cluster = workload["spec"]["template"]["spec"], instance.cluster
    asked = pod_requests({key: [each for each in pod.get(key, []) if each["name"] not in _OURS] for key in _CONTAINERS})
    declared = {name for _, each in cluster.groups() for name in gpu_resources(each)}
    gpus = gpu_count({name: int(amount) for name, amount in asked.items()}, declared)
    found = {f"{gpu_type(pod, group.named_gpu)} GPU".lstrip(): Fraction(gpus)} if gpus else {}
    for unit, resource, scale in (("TPU", "google.com/tpu", 1), ("CPU", "cpu", 1), ("memory", "memory", 2**30)):
        found[unit] = asked.get(resource, Fraction(0)) / scale
    return found


def needs(more: Amounts, less: Amounts | None = None) -> str:
    """Such as "2 more H100 GPUs and 18 more CPUs", or nothing if no amount grows."""
    phrases = []
    for unit in sorted(more, key=lambda unit: _UNITS.index(unit.rpartition(" ")[2])):
        if (amount := more[unit] - (less or {}).get(unit, 0)) > 0:
            shown = f"{round(float(amount), 2):g}"
            phrases.append(
                f"{shown} GiB more memory" if unit == "memory" else f"{shown} more {unit}{'s' * (amount != 1)}"
            )
    return join(phrases)


def join(items: list[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)


def join_first(items: list[str], most: int = 3, rest: str = "{} more") -> str:
    """Joins the first few items, and counts the others."""
    return join(items if len(items) <= most else [*items[:most], rest.format(len(items) - most)])
