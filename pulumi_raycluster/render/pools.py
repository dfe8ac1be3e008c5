"""The worker groups as they are run, and the part of them that forms a gang."""

from fractions import Fraction
from typing import NamedTuple

from ..spec.cluster import Cluster
from ..spec.groups import HEAD_GROUP, Group, WorkerGroup
from ..spec.quantity import parse_quantity
from ..spec.scheduling import EXTRA
from ..spec.tree import Json, dig


class Pool(NamedTuple):
    name: str
    group: WorkerGroup
    #: The autoscaler sizes it.
    elastic: bool


class Member(NamedTuple):
    """The head or a pool, with as many pods as must start together."""

    name: str
    group: Group
    template: Json
    size: int


def pools(cluster: Cluster) -> list[Pool]:
    """Kueue cannot resize a gang, so under it an autoscaled group is a fixed pool and an elastic one."""
    found = []
    for name, group in sorted(cluster.workers.items()):
        elastic = bool(cluster.autoscaling) and (group.hosts == 1 or cluster.scales_hosts(group))
        if not (elastic and cluster.queue):
            found.append(Pool(name, group, elastic))
            continue
        least, most = group.min_replicas, group.max_replicas
        extra = {
            "replicas": cluster.replicas_of(group) - least,
            "min_replicas": 0,
            "max_replicas": most and most - least,
        }
        found.append(Pool(name, group.model_copy(update={"max_replicas": least}), False))
        found.append(Pool(name + EXTRA, group.model_copy(update=extra), True))
    return found


def head_and_pools(cluster: Cluster) -> dict[str, Group]:
    """By the name in their pods' group label."""
    return {HEAD_GROUP: cluster.head, **{pool.name: pool.group for pool in pools(cluster)}}


def pod_requests(pod: Json) -> dict[str, Fraction]:
    """What a scheduler counts for a PodSpec: its containers together, or its largest init container if that is more."""

    def requests(container: Json) -> dict[str, Fraction]:
        given = dig(container, "resources", "limits", default={}) | dig(container, "resources", "requests", default={})
        return {name: parse_quantity(amount) for name, amount in given.items() if amount is not None}

    init = pod.get("initContainers", [])
    lasting = [requests(each) for each in pod["containers"] + [i for i in init if i.get("restartPolicy") == "Always"]]
    passing = [requests(each) for each in init]
    names = sorted({name for each in lasting + passing for name in each})
    return {
        name: max(
            [Fraction(sum(each.get(name, 0) for each in lasting)), *(each.get(name, Fraction(0)) for each in passing)]
        )
        for name in names
    }
