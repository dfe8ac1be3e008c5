"""The size at which a cluster must run before `up` passes it."""

import math
from collections import Counter
from collections.abc import Mapping

from ..loop.state import State
from ..render.autoscaler import bounds
from ..render.instance import Instance
from ..render.labels import group_of, is_autoscaled, is_host, place_of
from ..render.pools import pools
from ..render.workloads import workloads
from ..spec.scheduling import EXTRA


def worker_minimums(instance: Instance, state: State) -> dict[str, int]:
    """Returns the workers that the autoscaler must keep until then, idle or not, by group."""
    cluster, old = instance.cluster, state.serving
    if not cluster.autoscaling:
        return {}
    groups = {pool.name: pool.group for pool in pools(cluster)}
    minimums = {name: cluster.pods_of(group) for name, group in groups.items()}
    # The starting sizes count until a run has passed with them, and has dropped them.
    if earlier := state[instance.name].snapshot.orders.scaler_request:
        minimums = {name: min(size, earlier["floors"].get(name, 0)) for name, size in minimums.items()}
    # A new generation starts at the size that the old one has grown to.
    grown = Counter[str]()
    for name, size in old.whole.items() if old and old.name != instance.name else ():
        grown[name if name in cluster.workers else name.removesuffix(EXTRA)] += size
    for name, size in grown.items():
        if cluster.queue and name + EXTRA in groups:
            name, size = name + EXTRA, size - cluster.least_pods(groups[name])
        minimums[name] = max(minimums.get(name, 0), size)
    return minimums


def starting_sizes(instance: Instance, minimums: dict[str, int], running: Mapping[str, int]) -> dict[str, int]:
    """Returns the pods of each workload, by its name. `running` has those that are asked of it now."""
    groups, sizes = {pool.name: pool.group for pool in pools(instance.cluster)}, {}
    rendered = list(workloads(instance).values())
    for workload in rendered:
        size = workload["spec"]["replicas"]
        # In a queue, the autoscaler starts the workers outside the gang once the gang runs.
        if is_autoscaled(workload) and not instance.cluster.queue:
            group = groups[name := group_of(workload)]
            least, most = bounds(group)
            size = min(max(least, math.ceil(minimums[name] / group.hosts)), most)
            if is_host(workload):
                # Any replicas may make up that number, so those that run count first.
                on = {
                    place_of(it)[0] for it in rendered if group_of(it) == name and running.get(it["metadata"]["name"])
                }
                size = int(place_of(workload)[0] in sorted(range(most), key=lambda index: index not in on)[:size])
        sizes[workload["metadata"]["name"]] = size
    return sizes
