"""Every private name of Ray that the package uses, what depends on it, and the check that an image's Ray has it.

To wrap a method that Ray no longer calls raises no error, so the check also looks at the code that must use the name.
Every row holds in Ray 2.46, or from its `since`, and up to 2.61.
"""

from __future__ import annotations

import importlib
import importlib.util
import inspect
from collections.abc import Iterator
from functools import cache, reduce
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple, cast

TESTED = "2.46 to 2.61"

#: The features that depend on private names. The agent's report has these keys, so they must stay.
MINIMUMS = "minimums"
FIRST_STARTS = "first-starts"
WORKER_PROXIES = "worker-proxies"
STEPWISE = "stepwise"
EVICTIONS = "evictions"
SLOW_BALANCERS = "slow-balancers"
HUB_TOKEN = "hub-token"
ROUTERS = "routers"
DRAIN = "drain"
GRPC_DRAIN = "grpc-drain"
HAPROXY_DRAIN = "haproxy-drain"
AUTOSCALING = "autoscaling"
REDIS_CLEANUP = "redis-cleanup"

#: What each of Serve's features does. The head's proxy checks their names.
SERVE_FEATURES = {
    DRAIN: "drain its proxies",
    GRPC_DRAIN: "drain gRPC calls",
    HAPROXY_DRAIN: "drain HAProxy",
    MINIMUMS: "carry the old generation's replica counts over",
    FIRST_STARTS: "try a deployment that scales to zero",
    WORKER_PROXIES: "give a proxy to a worker that holds no replica",
    STEPWISE: "take part in a stepwise rollout",
    EVICTIONS: "move replicas off a worker before it is evicted",
    SLOW_BALANCERS: "keep a proxy until a load balancer has dropped it",
    HUB_TOKEN: "keep the hub's token out of Ray's logs",
    ROUTERS: "free a worker that holds a language model's request router",
}
CONTROLLER_FEATURES = (MINIMUMS, FIRST_STARTS, WORKER_PROXIES, STEPWISE, EVICTIONS, SLOW_BALANCERS)


class Name(NamedTuple):
    #: `module:attribute`, in which `|` parts the names of different versions. Or else a bare word or text.
    path: str
    features: tuple[str, ...]
    #: The module, the function or the files of a package that must use it.
    used_in: str = ""
    #: Those of a function. `...` allows more.
    parameters: tuple[object, ...] = ()
    since: tuple[int, int] | None = None


_SERVE, _KUBERAY, _V2 = "ray.serve._private", "ray.autoscaler._private.kuberay", "ray.autoscaler.v2"
CONSTANTS, BOUNDS, STATES = f"{_SERVE}.constants", f"{_SERVE}.autoscaling_state", f"{_SERVE}.deployment_state"
PROXY_STATES = f"{_SERVE}.proxy_state"
SCALER = f"{BOUNDS}:DeploymentAutoscalingState|AutoscalingState"
KUBERNETES_CLIENT = f"{_KUBERAY}.node_provider:KubernetesHttpApiClient"
AUTOSCALER_MODULE = f"{_V2}.autoscaler"
AUTOSCALER = f"{AUTOSCALER_MODULE}:Autoscaler"
RECONCILER, SCHEDULING_NODE = f"{_V2}.instance_manager.reconciler:Reconciler", f"{_V2}.scheduler:SchedulingNode"
NODE_STATUS = "ray.core.generated.autoscaler_pb2:NodeStatus"
GROUP_RESOURCES = f"{_KUBERAY}.autoscaling_config:_get_ray_resources_from_group_spec"
COMBINE_REQUESTS = f"{_V2}.utils:ResourceRequestUtil.combine_requests_with_affinity"
RUN_AUTOSCALER = f"{_KUBERAY}.run_autoscaler:run_kuberay_autoscaler"
HAPROXY_IS_ON = f"{CONSTANTS}:RAY_SERVE_ENABLE_HA_PROXY"
GRPC_OPTIONS = f"{CONSTANTS}:DEFAULT_GRPC_SERVER_OPTIONS"
_SIZES, _PLACES = (MINIMUMS, FIRST_STARTS, STEPWISE), (WORKER_PROXIES, STEPWISE)
_MOVES, _STATE = (STEPWISE, EVICTIONS), f"{STATES}:DeploymentState"
PREFIX_TREE = "ray.llm._internal.serve.routing_policies.prefix_aware.prefix_tree"

NAMES = (
    # proxy/controller.py reaches Serve's controller, and wraps methods in it.
    Name(f"{CONSTANTS}:SERVE_CONTROLLER_NAME", CONTROLLER_FEATURES),
    Name(f"{CONSTANTS}:SERVE_NAMESPACE", CONTROLLER_FEATURES),
    Name("__ray_call__", CONTROLLER_FEATURES, "ray.actor"),
    Name(f"{SCALER}.apply_bounds", _SIZES, BOUNDS, ("self", "num_replicas", ...)),
    Name(f"{SCALER}.is_within_bounds", _SIZES, BOUNDS, ("self", "num_replicas_running_at_target_version")),
    Name(f"{SCALER}.get_total_num_requests", _SIZES, parameters=("self",)),
    Name("_deployment_id", _SIZES, f"{SCALER}.__init__"),
    Name(f"{STATES}:DeploymentStateManager.get_active_node_ids", _PLACES, f"{_SERVE}.controller"),
    Name(f"{STATES}:ActorReplicaWrapper.graceful_stop", _MOVES, STATES),
    Name("_id", (STEPWISE,), f"{_STATE}.__init__"),
    Name(f"{_STATE}._set_target_state", (STEPWISE,), STATES, ("self", "target_info", "target_num_replicas", ...)),
    Name(f"{_STATE}.migrate_replicas_on_draining_nodes", (EVICTIONS,), STATES, ("self", "draining_nodes", ...)),
    Name(f"{STATES}:DeploymentReplica.actor_node_id.fget", (EVICTIONS,)),
    Name(f"{STATES}:DeploymentReplica.replica_id", (EVICTIONS,)),
    Name("unique_id", (EVICTIONS,), f"{_SERVE}.common"),
    Name(f"{CONSTANTS}:PROXY_DRAIN_CHECK_PERIOD_S", (SLOW_BALANCERS,), PROXY_STATES),
    Name("ray._raylet:GcsClient", _MOVES),
    Name("ray._raylet:InnerGcsClient|GcsClient.drain_node", _MOVES),
    Name("ray.core.generated.autoscaler_pb2:DRAIN_NODE_REASON_PREEMPTION", _MOVES),
    # worker/preload.py is loaded by every worker process, and supervisor/applications.py knows a router by its name.
    Name("args.worker_preload_modules", (HUB_TOKEN, ROUTERS), "ray._private/workers/default_worker.py"),
    Name("_default_options", (ROUTERS,), "ray.actor"),
    Name("class PrefixTreeActor", (ROUTERS,), f"ray/{PREFIX_TREE[4:].replace('.', '/')}.py", since=(2, 61)),
    Name("class LLMRouter", (ROUTERS,), "ray/llm/_internal/serve/core/ingress/router.py", since=(2, 61)),
    # supervisor/dashboard.py tells Serve's own actors from a model's shards by their classes.
    Name("ProxyActor", _PLACES, f"{_SERVE}.proxy"),
    Name("HAProxyManager", _PLACES, f"{_SERVE}.haproxy", since=(2, 55)),
    Name("ServeReplica:", _PLACES, f"{_SERVE}.common"),
    # proxy/middleware.py. If Serve does not load it at all, the agent notices that the head's proxy is silent.
    Name(f"{CONSTANTS}:RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH", (DRAIN,)),
    Name(HAPROXY_IS_ON, (DRAIN,), since=(2, 55)),
    Name(GRPC_OPTIONS, (GRPC_DRAIN,), f"{_SERVE}.grpc_util"),
    Name("/internal/route", (HAPROXY_DRAIN,), f"{_SERVE}/*.lua.tmpl", since=(2, 56)),
    # haproxy/ runs in HAProxy's place, and reads its config. The preview warns that Ray 2.55 cannot use it.
    Name(f"{CONSTANTS}:RAY_SERVE_HAPROXY_BINARY_PATH", (HAPROXY_DRAIN,), f"{_SERVE}.haproxy", since=(2, 56)),
    Name(f"{CONSTANTS}:RAY_SERVE_HAPROXY_HARD_STOP_AFTER_S", (HAPROXY_DRAIN,), since=(2, 56)),
    Name("\nfrontend ", (HAPROXY_DRAIN,), f"{_SERVE}.haproxy_templates", since=(2, 56)),
    Name("stats socket ", (HAPROXY_DRAIN,), f"{_SERVE}.haproxy_templates", since=(2, 56)),
    # autoscaler/autoscaler.py.
    Name(f"{KUBERNETES_CLIENT}.get", (AUTOSCALING,), parameters=("self", "path", ...)),
    Name(f"{KUBERNETES_CLIENT}.patch", (AUTOSCALING,), parameters=("self", "path", "payload", ...)),
    Name(KUBERNETES_CLIENT, (AUTOSCALING,), f"{_V2}.instance_manager.cloud_providers.kuberay.cloud_provider"),
    Name(f"{AUTOSCALER}.update_autoscaling_state", (AUTOSCALING,), f"{_V2}.monitor", ("self", ...)),
    Name(f"{AUTOSCALER_MODULE}:get_cluster_resource_state", (AUTOSCALING,), f"{AUTOSCALER}.update_autoscaling_state"),
    Name(
        f"{RECONCILER}._handle_stuck_instance",
        (AUTOSCALING,),
        f"{RECONCILER}._handle_stuck_instances",
        ("instance", "timeout_s", ...),
    ),
    Name(f"{SCHEDULING_NODE}._compute_score", (AUTOSCALING,), f"{SCHEDULING_NODE}.try_schedule"),
    Name("im_instance_id", (AUTOSCALING,), f"{SCHEDULING_NODE}.__init__"),
    Name("node_type", (AUTOSCALING,), f"{SCHEDULING_NODE}.__init__"),
    Name("idle_duration_ms", (AUTOSCALING,), f"{SCHEDULING_NODE}.new"),
    Name("cloud_instance_id", (AUTOSCALING,), f"{RECONCILER}._handle_stuck_instances"),
    Name("node_states", (AUTOSCALING,), f"{RECONCILER}.reconcile"),
    Name("instance_id", (AUTOSCALING,), f"{RECONCILER}._handle_extra_cloud_instances_from_ray_nodes"),
    Name(f"{NODE_STATUS}.DEAD", (AUTOSCALING,)),
    Name(RUN_AUTOSCALER, (AUTOSCALING,), parameters=("cluster_name", "cluster_namespace", ...)),
    # autoscaler/demand.py.
    Name(GROUP_RESOURCES, (AUTOSCALING,), f"{_KUBERAY}.autoscaling_config", ("group_spec", "is_head", ...)),
    Name(COMBINE_REQUESTS, (AUTOSCALING,), f"{_V2}.scheduler"),
    Name("pending_resource_requests", (AUTOSCALING,), f"{_V2}.instance_manager.reconciler"),
    Name("pending_gang_resource_requests", (AUTOSCALING,), f"{_V2}.instance_manager.reconciler"),
    Name("cluster_resource_constraints", (AUTOSCALING,), f"{_V2}.instance_manager.reconciler"),
    # The Job of render/redis.py has none of this code. Its own import fails it, and `up` or `destroy` says so.
    Name("ray._private.gcs_utils:cleanup_redis_storage", (REDIS_CLEANUP,)),
)


def unavailable(*features: str) -> dict[str, str]:
    """Returns those of the features that this Ray lacks a name for, each with the reason."""
    found: dict[str, str] = {}
    for name in NAMES:
        affected = [feature for feature in features if feature in name.features and feature not in found]
        if affected and (problem := _problem(name)):
            found.update(dict.fromkeys(affected, problem))
    _words_in.cache_clear()
    return found


def resolve(path: str) -> Any:
    """Imports the module or the attribute with that path."""
    module, _, attributes = path.partition(":")
    return reduce(_attribute, attributes.split(".") if attributes else [], importlib.import_module(module))


def _attribute(owner: object, names: str) -> Any:
    *others, last = names.split("|")
    return getattr(owner, next((name for name in others if hasattr(owner, name)), last))


def _problem(name: Name) -> str | None:
    is_attribute = name.path.startswith("ray.")
    shown = name.path.replace(":", ".") if is_attribute else f"{name.path.strip()!r} in {name.used_in}"
    try:
        if name.since and tuple(map(int, resolve("ray:__version__").split(".")[:2])) < name.since:
            return None
        if not is_attribute:
            return None if _mentions(name.used_in, name.path) else f"This image's Ray lacks {shown}"
        found = resolve(name.path)
        if name.parameters and not _takes(found, name.parameters):
            return f"This image's Ray has changed the parameters of {shown}"
        if name.used_in and shown.rpartition(".")[2] not in _words_in(name.used_in).used:
            return f"This image's Ray no longer uses {shown} in {name.used_in}"
    except Exception:  # An import can fail in any way, and that must not stop a proxy that serves.
        return f"This image's Ray lacks {shown}"
    return None


def _takes(function: Any, expected: tuple[object, ...]) -> bool:
    found = tuple(inspect.signature(function).parameters)
    return found[: len(expected) - 1] == expected[:-1] if expected[-1] is ... else found == expected


class _Words(NamedTuple):
    #: The names that functions use, those that are only defined or imported, and all texts.
    used: set[str]
    defined: set[str]
    texts: list[str]


def _mentions(path: str, word: str) -> bool:
    if "/" in path:
        package, _, pattern = path.partition("/")
        return any(word in file.read_text("utf-8") for file in Path(resolve(package).__file__).parent.glob(pattern))
    words = _words_in(path)
    return word in words.used | words.defined if word.isidentifier() else any(word in text for text in words.texts)


@cache
def _words_in(path: str) -> _Words:
    """Reads compiled code, so that a module which this process does not need is not run."""
    whole = resolve(path).__code__ if ":" in path else cast(Any, importlib.util.find_spec(path)).loader.get_code(path)
    words = _Words(set(), set(), [])
    for code in _blocks(whole):
        (words.used if code.co_flags & inspect.CO_OPTIMIZED else words.defined).update(code.co_names)
        words.texts.extend(constant for constant in code.co_consts if isinstance(constant, str))
    return words


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)
