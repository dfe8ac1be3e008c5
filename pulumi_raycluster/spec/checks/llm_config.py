"""Checks one model's config. Ray reads it only once the pods are up. Paths start at the config."""

from collections.abc import Iterator
from typing import Any

from ..llm.applications import KNOWN_RAY
from ..llm.bundles import MOST_DEVICES, accelerator_kind
from ..llm.sizes import BOUNDS, is_count
from ..placeholders import is_placeholder
from ..problems import Path, Problem, misspelt, nearest, required, shown
from ..tree import Json, dig, leaves, whole
from .runtime_env import Version
from .serve import check_object

_CONFIG_KEYS = """accelerator_config accelerator_type callback_config deployment_config engine_kwargs
    experimental_configs llm_engine log_engine_metrics lora_config model_loading_config placement_group_config
    runtime_env server_cls"""
_DEPLOYMENT_KEYS = """autoscaling_config backpressure_config deployment_actors gang_scheduling_config
    graceful_shutdown_timeout_s graceful_shutdown_wait_loop_s health_check_period_s health_check_timeout_s
    logging_config max_constructor_retry_count max_ongoing_requests max_queued_requests max_replicas_per_node
    max_surge_percent name num_replicas placement_group_bundle_label_selector placement_group_bundles
    placement_group_strategy ray_actor_options request_router_config rolling_update_percentage user_config"""
_EARLIER_KEYS = ("resources_per_bundle", "proxy_cls_config", "proxy_deployment_config")
_STRATEGIES = ("PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD")
_TOKENS = ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")


def check_keys(value: Any, known: str, path: Path, version: Version) -> Iterator[Problem]:
    """Ray refuses a key that it does not know, but a later release may know more."""
    if not isinstance(value, dict):
        if value is not None and not is_placeholder(value):
            yield Problem(path, f"{shown(value)} is not a dict")
        return
    keys = known.split()
    for key in value:
        if key in keys or (key in _EARLIER_KEYS and (not version or version < KNOWN_RAY)):
            continue
        if meant := nearest(key, keys):
            yield misspelt((*path, key), meant)
        elif version and version <= KNOWN_RAY:
            yield Problem((*path, key), f"unknown key, which Ray refuses; the keys are {', '.join(keys)}")


def check_tokens(holder: Json) -> Iterator[Problem]:
    for path, value in leaves(holder):
        if value and path[-3:-1] == ("runtime_env", "env_vars") and path[-1] in _TOKENS:
            yield Problem(path, "would be written in clear to Ray's logs; put it in `cluster.env`")


def check_config(config: Json, version: Version) -> Iterator[Problem]:
    yield from check_keys(config, _CONFIG_KEYS, (), version)
    loading: Path = ("model_loading_config",)
    given = config.get("model_loading_config")
    yield from check_keys(given, "model_id model_source tokenizer_source", loading, version)
    if given is None:
        yield required(loading)
    elif isinstance(given, dict) and given.get("model_id") is None:
        yield required((*loading, "model_id"))
    elif not isinstance(model_id := dig(given, "model_id", default=""), str):
        yield Problem((*loading, "model_id"), f"{shown(model_id)} is not text; put it in quotes")
    yield from check_options(config.get("deployment_config"), ("deployment_config",), version)
    if not config.get("server_cls"):
        yield from _check_engine(config)
        yield from _check_placement(config, version)
    if dig(config, "experimental_configs", "num_ingress_replicas") and version == KNOWN_RAY:
        message = "is never read by Ray; set `num_replicas` in the application's `ingress_deployment_config`"
        yield Problem(("experimental_configs", "num_ingress_replicas"), message)


def check_options(options: Any, path: Path, version: Version) -> Iterator[Problem]:
    """A `deployment_config`, or that of the ingress."""
    yield from check_keys(options, _DEPLOYMENT_KEYS, path, version)
    if isinstance(options, dict):
        sizes = {key: options.get(key) for key in ("num_replicas", "autoscaling_config")}
        yield from check_object({"name": "model", **sizes}, "deployments", path)
        yield from check_bounds(options, path)


def check_bounds(options: Json, path: Path) -> Iterator[Problem]:
    scaling, path = dig(options, "autoscaling_config"), (*path, "autoscaling_config")
    for key in BOUNDS:
        value, least = whole(dig(scaling, key)), int(key == "max_replicas")
        if value is None or is_placeholder(value):
            continue
        if not is_count(value, least):
            yield Problem((*path, key), f"{shown(value)} must be a whole number, {least} or more")
        elif value > 1 and "max_replicas" not in scaling and options.get("num_replicas") is None:
            message = f"{value} is above max_replicas, which is 1 by default; set max_replicas too"
            yield Problem((*path, key), message, reads=((*path, "max_replicas"),))


def _check_engine(config: Json) -> Iterator[Problem]:
    engine, path = dig(config, "engine_kwargs", default={}), ("engine_kwargs",)
    if not isinstance(engine, dict):
        yield from check_keys(engine, "", path, None)
        return
    for key, place in (("model", "model_source"), ("served_model_name", "model_id")):
        if key in engine:
            yield Problem((*path, key), f"is set by Ray; give it as model_loading_config.{place}")
    if engine.get("disable_log_stats") is True and config.get("log_engine_metrics", True) is True:
        message = "True cannot stand beside log_engine_metrics, which is on; set that to False, or remove this"
        yield Problem((*path, "disable_log_stats"), message)
    executor = engine.get("distributed_executor_backend", "ray")
    if executor != "ray" and not is_placeholder(executor) and accelerator_kind(config) in ("gpu", "tpu"):
        yield Problem((*path, "distributed_executor_backend"), f"{shown(executor)} must be 'ray'; remove it")
    for key in ("tensor_parallel_size", "pipeline_parallel_size", "data_parallel_size"):
        size = engine.get(key, 1)
        if not is_placeholder(size) and not (is_count(size) and size <= MOST_DEVICES):
            yield Problem((*path, key), f"{shown(size)} must be a whole number from 1 to {MOST_DEVICES}")


def _check_placement(config: Json, version: Version) -> Iterator[Problem]:
    placement, path = config.get("placement_group_config"), ("placement_group_config",)
    yield from check_keys(placement, "bundle_per_worker bundles strategy", path, version)
    if isinstance(placement, dict):
        given = [key for key in ("bundles", "bundle_per_worker") if placement.get(key) is not None]
        if len(given) != 1:
            found = "both bundles and" if given else "neither bundles nor"
            yield Problem(path, f"has {found} bundle_per_worker; give one of them")
        if (strategy := placement.get("strategy", "PACK")) not in _STRATEGIES and not is_placeholder(strategy):
            yield Problem((*path, "strategy"), f"{shown(strategy)} must be one of {', '.join(_STRATEGIES)}")
    for key in ("placement_group_bundles", "placement_group_strategy"):
        if dig(config, "deployment_config", key) is not None:
            yield Problem(("deployment_config", key), "is set by Ray; use the model's placement_group_config")
    kind, accelerator = accelerator_kind(config), config.get("accelerator_type")
    if kind == "cpu" and accelerator and not is_placeholder(accelerator):
        cause = "accelerator_config's kind is 'cpu'" if config.get("accelerator_config") else "no bundle has a GPU"
        yield Problem(("accelerator_type",), f"{shown(accelerator)} cannot be used, as {cause}; remove one of them")
    elif kind not in ("cpu", "gpu", "tpu", None) and not is_placeholder(kind):
        yield Problem(("accelerator_config", "kind"), f"{shown(kind)} must be 'gpu', 'tpu' or 'cpu'")
