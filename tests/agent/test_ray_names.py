"""The check of Ray's private names, and the controller's wrappers, on a small stand-in for Serve's modules."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import pulumi_raycluster
from pulumi_raycluster.agent import ray_names
from pulumi_raycluster.agent.proxy import controller
from pulumi_raycluster.agent.ray_names import CONTROLLER_FEATURES, NAMES, resolve, unavailable
from tests.folders import folder_with

SIZES = {"minimums", "first-starts", "stepwise"}
RAY = {
    "__init__.py": "__version__ = '2.46.0'",
    "actor.py": "class Actor:\n    def __ray_call__(self): pass",
    "serve/_private/constants.py": "SERVE_CONTROLLER_NAME = SERVE_NAMESPACE = 'serve'",
    "serve/_private/proxy.py": "class ProxyActor: pass",
    "serve/_private/common.py": "def title(name): return f'ServeReplica:{name}'",
    "serve/_private/controller.py": "def proxy_nodes(manager): return manager.get_active_node_ids()",
    "serve/_private/utils.py": """
def get_capacity_adjusted_num_replicas(num_replicas, target_capacity):
    return round(num_replicas * target_capacity / 100)
""",
    "serve/_private/autoscaling_state.py": """
from .utils import get_capacity_adjusted_num_replicas
class AutoscalingState:
    def __init__(self, key): self._deployment_id = key
    def apply_bounds(self, num_replicas): return min(num_replicas, get_capacity_adjusted_num_replicas(8, 100))
    def is_within_bounds(self, num_replicas_running_at_target_version): return True
    def get_total_num_requests(self): return 0
    def decide(self, count): return self.is_within_bounds(count) and self.apply_bounds(count)
""",
    "serve/_private/deployment_state.py": """
from .utils import get_capacity_adjusted_num_replicas
class DeploymentStateManager:
    def get_active_node_ids(self): return {"a"}
class ActorReplicaWrapper:
    def graceful_stop(self): return 20
    def stop(self): return self.graceful_stop()
def target(count, percent): return get_capacity_adjusted_num_replicas(count, percent)
""",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(old="", new=""):
        folder_with(tmp_path / "ray", {name: text.replace(old, new) for name, text in RAY.items()})
        monkeypatch.syspath_prepend(tmp_path)

    monkeypatch.setattr(controller, "_overrides", dict(controller._overrides))
    yield install
    for name in [name for name in sys.modules if name.partition(".")[0] == "ray"]:
        del sys.modules[name]
    for wrap in (controller._wrap_bounds, controller._wrap_proxy_nodes, controller._wrap_for_steps):
        wrap.cache_clear()


@pytest.mark.parametrize(
    ("old", "new", "lost", "reason"),
    [
        ("", "", set(), ""),
        ("AutoscalingState", "DeploymentAutoscalingState", set(), ""),
        ("is_within_bounds", "fits", SIZES, "lacks .*is_within_bounds"),
        ("self.apply_bounds(count)", "count", SIZES, "no longer uses .*apply_bounds"),
        ("(self, num_replicas)", "(self, bounds, num_replicas)", SIZES, "changed the parameters of .*apply_bounds"),
        ("self._deployment_id", "self._id", SIZES, "lacks '_deployment_id'"),
        ("manager.get_active", "manager.get_busy", {"worker-proxies", "stepwise"}, "no longer uses"),
        ("get_capacity_adjusted_num_replicas(count, percent)", "count", {"stepwise"}, "no longer uses"),
        ("ServeReplica:", "Replica:", {"worker-proxies", "stepwise"}, "lacks 'ServeReplica:'"),
        ("__ray_call__", "call", set(CONTROLLER_FEATURES), "lacks '__ray_call__'"),
        ("SERVE_NAMESPACE = 'serve'", "1 / 0", set(CONTROLLER_FEATURES), "lacks .*SERVE_CONTROLLER_NAME"),
        ("2.46.0", "3.0.0.dev0", {"worker-proxies", "stepwise"}, "lacks"),
    ],
)
def test_a_change_in_ray_costs_only_the_features_that_depend_on_it(install, old, new, lost, reason):
    install(old, new)
    found = unavailable(*CONTROLLER_FEATURES)
    assert found.keys() == lost
    assert all(re.search(reason, text) for text in found.values())


STEP = {"id": "1", "whole_percent": 100, "maximums": {"chat": {"Model": 2}}, "stop_seconds": 60, "nodes_to_drain": []}


@pytest.mark.parametrize(
    ("features", "step", "outcome"),
    [
        (CONTROLLER_FEATURES, None, (3, {"a", "b"}, 20, 1)),
        (CONTROLLER_FEATURES, STEP, (2, {"a", "b"}, 60, 2)),
        (["worker-proxies"], STEP, (1, {"a", "b"}, 20, 1)),
    ],
)
def test_the_controller_follows_the_overrides_of_the_features_that_it_has(install, features, step, outcome):
    install()
    overrides = {"minimums": {"chat": {"Model": 3}}, "released": [], "proxy_nodes": ["b"], "step": step}
    controller.apply_overrides(None, overrides, features)
    scaler, states = (
        resolve(ray_names.SCALER)(SimpleNamespace(app_name="chat", name="Model")),
        resolve(ray_names.STATES),
    )
    nodes, seconds = states.DeploymentStateManager().get_active_node_ids(), states.ActorReplicaWrapper().stop()
    assert (scaler.decide(1), nodes, seconds, states.target(4, 30)) == outcome


def test_no_other_file_imports_a_private_name_that_the_table_lacks():
    listed = {name.path for name in NAMES}
    for file in Path(pulumi_raycluster.__file__).parent.rglob("*.py"):
        for module, name in re.findall(r"from (ray\.\S*(?:_private|_pb2)\S*) import (\w+)", file.read_text("utf-8")):
            assert f"{module}:{name}" in listed, file
