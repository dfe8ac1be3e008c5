"""Passes the agent's overrides on to Serve's controller. The head's proxy does that, as the agent does not load Ray.

Serve has no setting for them, or one that would count as new code and restart every replica. So private methods of the
controller are wrapped: each only once an override needs it, and only if `ray_names.py` has found it as expected.
"""

from __future__ import annotations

import logging
import time
from functools import cache
from typing import Any

from .. import ray_names
from ..protocol import part_of
from ..proxy_protocol import ControllerOverrides, overrides_digest
from ..ray_names import CONSTANTS, CONTROLLER_FEATURES, MINIMUMS, STEPWISE, WORKER_PROXIES, resolve
from .drain import Proxy

_LOOK_SECONDS = 0.25
_REPEAT_SECONDS = 1
_REPLY_SECONDS = 30

#: In the controller's process, the latest.
_overrides = ControllerOverrides(minimums={}, released=[], proxy_nodes=[], step=None)


def relay_overrides(proxy: Proxy) -> None:
    """Sends the overrides again and again, since a controller that restarts forgets them."""
    import ray

    if not (features := [feature for feature in CONTROLLER_FEATURES if feature not in proxy.unavailable]):
        return
    in_force = True  # The proxy before this one may have left some.
    drained: set[str] = set()
    while True:
        is_current = proxy.applied == overrides_digest(proxy.overrides)
        time.sleep(_REPEAT_SECONDS if is_current or not in_force or proxy.controller_problem else _LOOK_SECONDS)
        if not (overrides := proxy.overrides) or not (in_force or any(overrides.values())):
            continue
        try:
            name, namespace = resolve(f"{CONSTANTS}:SERVE_CONTROLLER_NAME"), resolve(f"{CONSTANTS}:SERVE_NAMESPACE")
            controller, in_force = ray.get_actor(name, namespace=namespace), True
            ray.get(controller.__ray_call__.remote(apply_overrides, overrides, features), timeout=_REPLY_SECONDS)
            if overrides["step"] and STEPWISE in features:
                for node in set(overrides["step"]["nodes_to_drain"]) - drained:
                    _drain_node(node)
                    drained.add(node)
            in_force = any(overrides.values())
            proxy.controller_problem, proxy.applied = None, overrides_digest(overrides)
        except (AttributeError, ImportError, TypeError, ray.exceptions.RayTaskError) as error:
            proxy.controller_problem = str(error).strip().rpartition("\n")[2][:300] or type(error).__name__
        except Exception as error:
            logging.getLogger(__name__).debug("Serve's controller is away: %r", error)


def _drain_node(node: str) -> None:
    """Does what `ray drain-node` does. With no deadline, each replica serves until its replacement runs."""
    import ray
    from ray.core.generated.autoscaler_pb2 import DRAIN_NODE_REASON_PREEMPTION

    gcs = ray._raylet.GcsClient(address=ray.get_runtime_context().gcs_address)
    gcs.drain_node(node, DRAIN_NODE_REASON_PREEMPTION, "a stepwise rollout frees this worker", 0)


def apply_overrides(_controller: Any, overrides: ControllerOverrides, features: list[str]) -> None:
    """Runs in the controller, where a wrapper that raised would stop its loop. So it serves only those features."""
    if MINIMUMS in features and (overrides["minimums"] or overrides["released"] or overrides["step"]):
        _wrap_bounds()
    if WORKER_PROXIES in features and overrides["proxy_nodes"]:
        _wrap_proxy_nodes()
    if STEPWISE in features and overrides["step"]:
        _wrap_for_steps()
    _overrides.update(overrides)


@cache
def _wrap_bounds() -> None:
    scaler = resolve(ray_names.SCALER)
    apply_bounds = scaler.apply_bounds

    def within_overrides(self: Any, num_replicas: int, *more: Any, **options: Any) -> Any:
        app, name, step = self._deployment_id.app_name, self._deployment_id.name, _overrides["step"]
        if [app, name] in _overrides["released"] and not self.get_total_num_requests():
            num_replicas = 0
        least = _overrides["minimums"].get(app, {}).get(name, 0)
        count = apply_bounds(self, max(num_replicas, least), *more, **options)
        return min(count, step["maximums"].get(app, {}).get(name, count)) if step else count

    def within_own_bounds(self: Any, num_replicas: int) -> bool:
        """Outside its bounds a deployment scales with no change of status, and would stay HEALTHY if that failed."""
        return bool(apply_bounds(self, num_replicas) == num_replicas)

    scaler.apply_bounds, scaler.is_within_bounds = within_overrides, within_own_bounds


@cache
def _wrap_proxy_nodes() -> None:
    manager = resolve(ray_names.STATES).DeploymentStateManager
    get_active_node_ids = manager.get_active_node_ids

    def with_proxy_nodes(self: Any, *more: Any, **options: Any) -> set[str]:
        return {*get_active_node_ids(self, *more, **options), *_overrides["proxy_nodes"]}

    manager.get_active_node_ids = with_proxy_nodes


@cache
def _wrap_for_steps() -> None:
    states, bounds = resolve(ray_names.STATES), resolve(ray_names.BOUNDS)
    graceful_stop, adjusted = states.ActorReplicaWrapper.graceful_stop, states.get_capacity_adjusted_num_replicas

    def with_time_for_streams(self: Any, *more: Any, **options: Any) -> Any:
        seconds, step = graceful_stop(self, *more, **options), _overrides["step"]
        return max(seconds, step["stop_seconds"]) if step else seconds

    def rounded_up(num_replicas: int, target_capacity: float | None) -> Any:
        """Serve rounds to the nearest, which could leave a deployment short of its share of the traffic."""
        if not (step := _overrides["step"]) or not target_capacity or target_capacity >= step["whole_percent"]:
            return adjusted(num_replicas, target_capacity)
        return part_of(adjusted(num_replicas, step["whole_percent"]), target_capacity / step["whole_percent"])

    states.ActorReplicaWrapper.graceful_stop = with_time_for_streams
    states.get_capacity_adjusted_num_replicas = bounds.get_capacity_adjusted_num_replicas = rounded_up
