"""What a service's replicas reserve, as far as its Serve config tells, and whether the pods can hold that."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from .llm.applications import Deployment, llm_applications
from .llm.bundles import Bundle, actor_bundle, added, numbers
from .llm.sizes import bounds, is_count
from .offers import Demand, offer_fields, shortfall
from .problems import Problem
from .tree import Json, dig

if TYPE_CHECKING:
    from .kinds.service import RayServiceSpec


class ReplicaNeed(NamedTuple):
    application: str
    deployment: str
    #: Serve replicas that run at the least, at a `target_capacity` of 100. Each member of a gang counts.
    least: int
    #: Replicas that start and stop together, or else 1.
    gang: int
    #: What one Serve replica reserves, each bundle on one pod. Under STRICT_PACK they are added up to one.
    bundles: list[dict[str, float]]


def replica_needs(spec: "RayServiceSpec") -> list[ReplicaNeed]:
    """Of each deployment that the config lists or that `ray.serve.llm` builds. What other code sets is not known."""
    serve = spec.serve_config
    needs = {
        (application, name): _listed_need(application, name, entry)
        for application in serve.applications
        for name, entry in serve.deployments(application).items()
    }
    for llm in llm_applications(spec):
        needs |= {(llm.name, each.name): built_need(llm.name, each) for each in llm.deployments if each.name}
    return list(needs.values())


def built_need(application: str, deployment: Deployment) -> ReplicaNeed:
    size, override = deployment.size, deployment.override
    placement = dig(getattr(deployment, "config", None), "placement_group_config")
    # Ray drops a replica's own strategy in a gang.
    strategy = dig(placement, "strategy") if deployment.gang == 1 else None
    bundles = _placed(override, deployment.bundles, strategy)
    least = 0 if size is None else bounds(size)[0]
    return ReplicaNeed(application, str(deployment.name), least, _gang(override, deployment.gang), bundles)


def _listed_need(application: str, name: str, entry: Json) -> ReplicaNeed:
    scaling = entry.get("autoscaling_config")
    count = entry.get("num_replicas") if scaling is None else dig(scaling, "min_replicas")
    # Where the config gives no number, the code may let the deployment scale to zero.
    least = int(count or 0) if is_count(count) else 0
    bundles = _placed(entry, [actor_bundle(entry.get("ray_actor_options"))], None)
    return ReplicaNeed(application, name, least, _gang(entry, 1), bundles)


def _gang(entry: Json, default: int) -> int:
    size = dig(entry, "gang_scheduling_config", "gang_size")
    return int(size) if is_count(size) else default


def _placed(entry: Json, default: list[Bundle], strategy: str | None) -> list[Bundle]:
    listed = entry.get("placement_group_bundles")
    bundles = [numbers(each) for each in listed] if isinstance(listed, list) else default
    return [added(bundles)] if bundles and entry.get("placement_group_strategy", strategy) == "STRICT_PACK" else bundles


def demands(need: ReplicaNeed, replicas: int) -> list[Demand]:
    alike = Counter(tuple(sorted(bundle.items())) for bundle in need.bundles)
    return [Demand(f"{need.application}.{need.deployment}", replicas * n, dict(bundle)) for bundle, n in alike.items()]


def check_replicas(spec: "RayServiceSpec") -> Iterator[Problem]:
    percent = dig(spec.serve, "target_capacity", default=100)
    if type(percent) not in (int, float):
        return
    wanted = [each for need in replica_needs(spec) for each in demands(need, math.floor(need.least * percent / 100))]
    if reason := shortfall(wanted, spec.cluster):
        message = f"are too few or too small: {reason}; add workers, or lower the replicas"
        yield Problem(("cluster", "workers"), message, reads=offer_fields())
