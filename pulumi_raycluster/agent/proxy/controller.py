"""Passes the agent's wishes on to Serve's controller. The head's proxy does that, as the agent does not load Ray.

Serve has no setting for these wishes, or one that would count as new code and restart every replica.
So a few private methods of the controller are wrapped, and only once there is something to wish for.
"""

from __future__ import annotations

import logging
import time
from functools import cache
from typing import Any

from ..protocol import part_of
from ..proxy_protocol import ControllerWishes, wishes_digest
from .drain import Proxy

_LOOK_SECONDS = 0.25
_REPEAT_SECONDS = 1
_REPLY_SECONDS = 30

#: In the controller's process, what was wished last.
_wishes = ControllerWishes(minimums={}, released=[], proxy_nodes=[], step=None)


def steer(proxy: Proxy) -> None:
    """Repeats the wishes, since a controller that restarts forgets them."""
    import ray

    in_force = True  # The proxy before this one may have left some.
    drained: set[str] = set()
    while True:
        time.sleep(_REPEAT_SECONDS if not in_force or proxy.granted == wishes_digest(proxy.wishes) else _LOOK_SECONDS)
        if not (wishes := proxy.wishes) or not (in_force or any(wishes.values())):
            continue
        try:
            controller = ray.get_actor("SERVE_CONTROLLER_ACTOR", namespace="serve")
            in_force = True
            ray.get(controller.__ray_call__.remote(take_wishes, wishes), timeout=_REPLY_SECONDS)
            for node in set(wishes["step"]["nodes_to_drain"] if wishes["step"] else ()) - drained:
                _drain_node(node)
                drained.add(node)
            in_force, proxy.controller_problem, proxy.granted = any(wishes.values()), None, wishes_digest(wishes)
        except (AttributeError, ray.exceptions.RayTaskError) as error:
            in_force = any(wishes.values())
            proxy.controller_problem = str(error).strip().splitlines()[-1][:300] if in_force else None
        except Exception as error:
            logging.getLogger(__name__).debug("Serve's controller is away: %r", error)


def _drain_node(node: str) -> None:
    """As `ray drain-node` does. With no deadline, each replica serves until its replacement runs."""
    import ray
    from ray.core.generated.autoscaler_pb2 import DRAIN_NODE_REASON_PREEMPTION

    gcs = ray._raylet.GcsClient(address=ray.get_runtime_context().gcs_address)
    gcs.drain_node(node, DRAIN_NODE_REASON_PREEMPTION, "a stepwise rollout frees this worker", 0)


def take_wishes(_controller: Any, wishes: ControllerWishes) -> None:
    """Runs in the controller."""
    if any(wishes.values()):
        _wrap_methods()
    if wishes["step"]:
        _wrap_for_steps()
    _wishes.update(wishes)


@cache
def _wrap_methods() -> None:
    from ray.serve._private import autoscaling_state, deployment_state

    # Ray 2.51 renamed the class.
    scaler = getattr(autoscaling_state, "DeploymentAutoscalingState", None) or autoscaling_state.AutoscalingState
    manager = deployment_state.DeploymentStateManager
    apply_bounds, get_active_node_ids = scaler.apply_bounds, manager.get_active_node_ids
    total_requests = scaler.get_total_num_requests
    # A wrapper that raised would stop the controller's loop, so all that it needs is looked for first.
    if "_deployment_id" not in scaler.__init__.__code__.co_names:
        raise AttributeError(f"{scaler.__name__} has no attribute '_deployment_id'")

    def within_wishes(self: Any, num_replicas: int, *more: Any, **options: Any) -> Any:
        app, name, step = self._deployment_id.app_name, self._deployment_id.name, _wishes["step"]
        if [app, name] in _wishes["released"] and not total_requests(self):
            num_replicas = 0
        count = apply_bounds(self, max(num_replicas, _wishes["minimums"].get(app, {}).get(name, 0)), *more, **options)
        return min(count, step["maximums"].get(app, {}).get(name, count)) if step else count

    def within_own_bounds(self: Any, num_replicas: int) -> bool:
        """Outside its bounds a deployment scales with no change of status, and would stay HEALTHY if that failed."""
        return bool(apply_bounds(self, num_replicas) == num_replicas)

    def with_proxy_nodes(self: Any, *more: Any, **options: Any) -> set[str]:
        return {*get_active_node_ids(self, *more, **options), *_wishes["proxy_nodes"]}

    scaler.apply_bounds, scaler.is_within_bounds = within_wishes, within_own_bounds
    manager.get_active_node_ids = with_proxy_nodes


@cache
def _wrap_for_steps() -> None:
    from ray.serve._private import autoscaling_state, deployment_state

    replica = deployment_state.ActorReplicaWrapper
    graceful_stop, adjusted = replica.graceful_stop, deployment_state.get_capacity_adjusted_num_replicas

    def with_time_for_streams(self: Any, *more: Any, **options: Any) -> Any:
        seconds, step = graceful_stop(self, *more, **options), _wishes["step"]
        return max(seconds, step["stop_seconds"]) if step else seconds

    def rounded_up(count: int, percent: float | None) -> Any:
        """Serve rounds to the nearest, which could leave a deployment short of its share of the traffic."""
        if not (step := _wishes["step"]) or not percent or percent >= step["whole_percent"]:
            return adjusted(count, percent)
        return part_of(adjusted(count, step["whole_percent"]), percent / step["whole_percent"])

    replica.graceful_stop = with_time_for_streams
    deployment_state.get_capacity_adjusted_num_replicas = rounded_up
    autoscaling_state.get_capacity_adjusted_num_replicas = rounded_up
