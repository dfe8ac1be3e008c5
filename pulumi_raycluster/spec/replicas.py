"""What a service's replicas reserve, as far as its Serve config tells, and whether the pods can hold that."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from .llm.applications import Deployment, Model, llm_applications
from .llm.bundles import Bundle, actor_bundle, added, numbers
from .llm.sizes import SIZE_KEYS, bounds, is_count
from .offers import Demand, fitting, offer_fields, shortfall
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
    config = deployment.config if isinstance(deployment, Model) else None
    # Ray drops a replica's own strategy in a gang.
    strategy = dig(config, "placement_group_config", "strategy") if deployment.gang == 1 else None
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
    if misfits := list(_check_models_fit(spec)):
        yield from misfits
        return
    yield from _check_idle_gpus(spec)
    percent = dig(spec.serve, "target_capacity", default=100)
    if type(percent) not in (int, float):
        return
    wanted = [each for need in replica_needs(spec) for each in demands(need, math.floor(need.least * percent / 100))]
    if reason := shortfall(wanted, spec.cluster):
        message = f"are too few or too small: {reason}; add workers, or lower the replicas"
        yield Problem(("cluster", "workers"), message, reads=offer_fields())


def _check_models_fit(spec: "RayServiceSpec") -> Iterator[Problem]:
    """One replica must fit even if the model starts with none."""
    for llm in llm_applications(spec):
        for model in llm.models:
            need = built_need(llm.name, model)._replace(deployment=model.name or "model")
            if reason := shortfall(demands(need, need.gang), spec.cluster):
                unit = "replica" if need.gang == 1 else f"group of {need.gang} replicas"
                message = f"not even one {unit} fits the workers: {reason}; add workers that fit, or reserve less"
                yield Problem(("serve", "applications", llm.index, *model.at), message, reads=offer_fields())


def _check_idle_gpus(spec: "RayServiceSpec") -> Iterator[Problem]:
    cluster, applications = spec.cluster, list(llm_applications(spec))
    models = [(llm, model) for llm in applications for model in llm.models]
    # Other code may use the GPUs.
    if len(applications) < len(spec.serve_config.applications) or not all(model.bundles for _, model in models):
        return
    used, unsized = 0.0, []
    for llm, model in models:
        gpus = added(built_need(llm.name, model).bundles).get("GPU", 0)
        # Under `build_openai_app` it is vLLM that starts the ranks, outside the replica's bundles.
        has_own_ranks = dig(model.config, "engine_kwargs", "data_parallel_size", default=1) != model.gang
        used += math.inf if model.size is None or has_own_ranks else gpus * bounds(model.size)[1]
        if gpus and not any(dig(given, key) for given in (model.options, model.override) for key in SIZE_KEYS):
            unsized.append(("serve", "applications", llm.index, *model.at))
    offered = sum(pods * fitting(it, {"GPU": 1}) for it in cluster.workers.values() if (pods := cluster.least_pods(it)))
    for path in unsized if 2 * used < offered < math.inf else ():
        message = f"runs one replica by default, so {offered - used:g} of the workers' {offered:g} GPUs stay idle"
        yield Problem(path, f"{message}; set deployment_config.num_replicas", warning=True, reads=offer_fields())
