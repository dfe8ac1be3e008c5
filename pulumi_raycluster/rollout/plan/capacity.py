"""What a cluster's pods ask of the nodes."""

from collections import Counter
from fractions import Fraction

from ...render.instance import Instance
from ...render.pools import pools
from ...render.start_command import gpu_count
from ...render.workloads import group_of, is_autoscaled, workloads
from ...spec.owned import AGENT_CONTAINER, AUTOSCALER_CONTAINER
from ...spec.quantity import parse_quantity
from ...spec.tree import dig

_UNITS = {"GPU": "{} more GPU{}", "TPU": "{} more TPU{}", "CPU": "{} more CPU{}", "memory": "{} GiB more memory"}


def capacity(instance: Instance, *, assured: bool = False) -> dict[str, Fraction]:
    """At the start, or if `assured`, at the minimums that an autoscaler keeps to."""
    cluster = instance.cluster
    sizes = {pool.name: (cluster.least_pods if assured else cluster.pods_of)(pool.group) for pool in pools(cluster)}
    total = dict.fromkeys(_UNITS, Fraction(0))
    for workload in workloads(instance).values():
        pod: Counter[str] = Counter()
        for container in workload["spec"]["template"]["spec"]["containers"]:
            if container["name"] in (AGENT_CONTAINER, AUTOSCALER_CONTAINER) and instance.has_sidecar:
                continue  # Their hundredths of a CPU would only blur the figure.
            limits, requests = (dig(container, "resources", side, default={}) for side in ("limits", "requests"))
            asked = {name: amount for name, amount in [*limits.items(), *requests.items()] if amount is not None}
            pod["GPU"] += gpu_count(asked)
            pod["TPU"] += int(parse_quantity(asked.get("google.com/tpu", 0)))
            pod["CPU"] += int(parse_quantity(asked.get("cpu", 0)) * 1000)
            pod["memory"] += int(parse_quantity(asked.get("memory", 0)))
        size = sizes[group_of(workload)] if is_autoscaled(workload) else workload["spec"]["replicas"]
        for unit, scale in (("GPU", 1), ("TPU", 1), ("CPU", 1000), ("memory", 2**30)):
            total[unit] += Fraction(pod[unit] * size, scale)
    return total


def needs(more: dict[str, Fraction], less: dict[str, Fraction] | None = None) -> str:
    """Such as "2 more GPUs and 18 more CPUs", or nothing if no amount grows."""
    extra = {unit: amount - (less or {}).get(unit, 0) for unit, amount in more.items()}
    return join(
        [_UNITS[unit].format(f"{round(float(n), 2):g}", "" if n == 1 else "s") for unit, n in extra.items() if n > 0]
    )


def join(items: list[str]) -> str:
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)
