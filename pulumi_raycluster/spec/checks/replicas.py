"""Whether the workers can hold the replicas that a Serve config asks for. What the code sets is not known here."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..cluster import Cluster
from ..offers import Demand, offer_fields, shortfall
from ..problems import Problem
from ..serve import ServeConfig
from ..tree import Json, dig, whole


def check_replicas(serve: ServeConfig, cluster: Cluster) -> Iterator[Problem]:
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
        yield Problem(("cluster", "workers"), message, reads=offer_fields())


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
