"""Checks a Serve config. Ray drops unknown keys in silence and reports the rest only once a cluster is up."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ..placeholders import UNKNOWN, is_placeholder
from ..problems import Path, Problem, misspelt_keys, required, shown
from ..tree import Json, dig, whole
from .runtime_env import Version, check_combination, check_runtime_env

# The keys of Ray 2.61, by the key of the object that holds them.
_KEYS = {
    "serve": """applications config_id controller_options grpc_options http_options logging_config proxy_location
        target_capacity tracing_config""",
    "applications": """args autoscaling_policy deployments external_scaler_enabled import_path logging_config name
        route_prefix runtime_env""",
    "deployments": """autoscaling_config backpressure_config deployment_actors gang_scheduling_config
        graceful_shutdown_timeout_s graceful_shutdown_wait_loop_s health_check_period_s health_check_timeout_s
        logging_config max_ongoing_requests max_queued_requests max_replicas_per_node max_surge_percent name
        num_replicas placement_group_bundle_label_selector placement_group_bundles placement_group_strategy
        ray_actor_options request_router_config rolling_update_percentage user_config""",
    "ray_actor_options": """accelerator_type fallback_strategy label_selector memory num_cpus num_gpus resources
        runtime_env""",
    "autoscaling_config": """aggregation_function downscale_delay_s downscale_smoothing_factor
        downscale_to_zero_delay_s downscaling_factor initial_replicas look_back_period_s max_replicas
        metrics_interval_s min_replicas policy smoothing_factor target_ongoing_requests upscale_delay_s
        upscale_smoothing_factor upscaling_factor""",
    "http_options": """host keep_alive_timeout_s port request_timeout_s root_path ssl_ca_certs ssl_certfile
        ssl_keyfile ssl_keyfile_password""",
    "grpc_options": "enable_reflection grpc_servicer_functions port request_timeout_s",
    "logging_config": "additional_log_standard_attrs enable_access_log encoding log_level logs_dir",
}
#: Keys of earlier releases, and what took their place. Ray 2.46 and later ignore them.
_ONE_APPLICATION = "now belongs in an entry of `applications`"
_FORMER_KEYS = {
    "serve": {
        **dict.fromkeys(("host", "port"), "now belongs in `http_options`"),
        **dict.fromkeys(("deployments", "import_path", "runtime_env"), _ONE_APPLICATION),
    },
    "deployments": {
        "max_concurrent_queries": "was renamed to max_ongoing_requests",
        "route_prefix": "now belongs to the application",
        "is_driver_deployment": "gave way to max_replicas_per_node",
    },
    "autoscaling_config": {"target_num_ongoing_requests_per_replica": "was renamed to target_ongoing_requests"},
    "http_options": {"location": "gave way to `proxy_location`, at the top of the config"},
}
_NULL = "is null, which Serve refuses; give it a value, or remove the key"
_LISTS = ("applications", "deployments")
_IMPORT_PATH = re.compile(r"[^\s:]+:[^\s:]+|[^\s:.]+(\.[^\s:.]+)+")


def check_serve(serve: Json, version: Version) -> Iterator[Problem]:
    if not serve.get("applications"):
        path: Path = ("serve", "applications")
        yield Problem(path, "is missing or empty; list at least one application", reads=(path,))
    yield from check_object(serve, "serve", ("serve",))
    for path, application in _entries(serve, ("serve",), "applications"):
        yield from _check_environments(application, path, version)


def _entries(holder: Json, path: Path, key: str) -> list[tuple[Path, Json]]:
    listed = holder[key] if isinstance(holder.get(key), list) else []
    return [((*path, key, index), entry) for index, entry in enumerate(listed) if isinstance(entry, dict)]


def _check_environments(application: Json, path: Path, version: Version) -> Iterator[Problem]:
    deployments = _entries(application, path, "deployments")
    yield from _check_environment(application, path, version, {}, is_merged=bool(deployments))
    shared = application.get("runtime_env", {})
    # One that is not known may yet bring a working directory.
    inherited = shared if isinstance(shared, dict) else {"working_dir": UNKNOWN}
    for at, deployment in deployments:
        if isinstance(options := dig(deployment, "ray_actor_options"), dict):
            yield from _check_environment(options, (*at, "ray_actor_options"), version, inherited, is_merged=True)


def _check_environment(
    holder: Json, path: Path, version: Version, inherited: Json, *, is_merged: bool
) -> Iterator[Problem]:
    environment = holder.get("runtime_env", {})
    path = (*path, "runtime_env")
    if environment is None:
        yield Problem(path, _NULL)
        return
    yield from check_runtime_env(environment, path, version, in_job=False)
    if isinstance(environment, dict):
        yield from check_combination(environment, path, inherited)
        # Serve reads these itself, and takes None for neither.
        for key in ("py_modules", "env_vars") if is_merged else ("py_modules",):
            if environment.get(key, ()) is None:
                yield Problem((*path, key), _NULL)


def check_object(value: Any, kind: str, path: Path) -> Iterator[Problem]:
    if value == UNKNOWN:
        return
    if not isinstance(value, dict):
        yield Problem(path, f"{shown(value)} is not a dict")
        return
    known = _KEYS[kind].split()
    former = _FORMER_KEYS.get(kind, {})
    yield from misspelt_keys(value, [*known, *former], path, "Ray, which ignores keys that it does not know")
    for key in (key for key in value if key in former):
        yield Problem((*path, key), f"{former[key]}; Ray ignores it as it is, so the default applies", warning=True)
    yield from _check_together(value, kind, path)
    for key, item in value.items():
        if key not in known or item is None or is_placeholder(item):
            continue
        if key in _LISTS:
            yield from _check_list(item, key, (*path, key))
        elif key in _KEYS:
            yield from check_object(item, key, (*path, key))
        elif problem := _problem(key, whole(item)):
            yield Problem((*path, key), f"{shown(item)} {problem}")
    needed = {"applications": "import_path", "deployments": "name"}.get(kind)
    if needed and value.get(needed) is None:
        yield required((*path, needed))


def _check_together(value: Json, kind: str, path: Path) -> Iterator[Problem]:
    """Settings that Ray refuses beside each other."""
    numbers = {key: number for key, item in value.items() if type(number := whole(item)) is int}
    given = {key for key, item in value.items() if item is not None and not is_placeholder(item)}
    if kind == "deployments":
        if "num_replicas" in numbers and "autoscaling_config" in given:
            message = f"{numbers['num_replicas']} cannot stand beside autoscaling_config; remove one of them"
            yield Problem((*path, "num_replicas"), message)
        if given >= {"max_replicas_per_node", "placement_group_bundles"}:
            yield Problem((*path, "max_replicas_per_node"), "cannot stand beside placement_group_bundles; remove one")
    elif kind == "autoscaling_config":
        sizes = [key for key in ("min_replicas", "initial_replicas", "max_replicas") if key in numbers]
        for lower, upper in pairwise(sizes):
            if numbers[lower] > numbers[upper]:
                yield Problem((*path, lower), f"{numbers[lower]} is above {upper}, {numbers[upper]}; lower it")


def _check_list(items: Any, kind: str, path: Path) -> Iterator[Problem]:
    if not isinstance(items, list):
        yield Problem(path, f"{shown(items)} is not a list")
        return
    for index, item in enumerate(items):
        yield from check_object(item, kind, (*path, index))
    defaults = {"name": "default", "route_prefix": "/"} if kind == "applications" else {"name": None}
    for key, default in defaults.items():
        values = [item.get(key, default) for item in items if isinstance(item, dict)]
        for value, count in Counter(each for each in values if isinstance(each, str) and each != UNKNOWN).items():
            if count > 1:
                origin = ", the default" if value == default else ""
                yield Problem(path, f"{count} entries have the {key} {value!r}{origin}; give each its own")


def _problem(key: str, value: Any) -> str | None:
    if key == "proxy_location" and value not in ("EveryNode", "HeadOnly"):
        return "cannot serve traffic; use 'EveryNode' or 'HeadOnly'"
    if key == "port" and not (type(value) is int and 1 <= value <= 65535):
        return "is not a port number from 1 to 65535"
    if key == "host" and value not in ("0.0.0.0", "::"):
        return "cannot be reached through a Service; leave it out"
    if key == "name" and not (isinstance(value, str) and value):
        return "is not a name; write it as text"
    if key == "import_path" and not (isinstance(value, str) and _IMPORT_PATH.fullmatch(value)):
        return "is not an import path such as 'module:app'"
    if key == "route_prefix" and not (isinstance(value, str) and re.fullmatch(r"/|/[^{}]*[^/{}]", value)):
        return "must begin with '/', and have no wildcard and no '/' at its end"
    if key == "num_replicas" and value != "auto" and not (type(value) is int and value > 0):
        return "must be 'auto' or a whole number above 0"
    if key == "target_capacity" and not (type(value) in (int, float) and 0 <= value <= 100):
        return "is not a number from 0 to 100"
    if key == "grpc_servicer_functions" and not isinstance(value, list):
        return "is not a list of import paths"
    return None
