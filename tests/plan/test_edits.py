"""The marks on the fields, held against what the renderer does with those fields."""

from typing import Annotated, get_args, get_origin

import pytest

from pulumi_raycluster.components.unknown_values import hide_unknown_fields, hide_unknown_outputs
from pulumi_raycluster.plan.edits import PODS, part_of
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import cluster_objects, front_objects, shared_objects
from pulumi_raycluster.spec.cluster import Cluster
from pulumi_raycluster.spec.components import MODELS, marks_of
from pulumi_raycluster.spec.fields import Model
from pulumi_raycluster.spec.marks import LIVE, MAY_BE_SECRET, affects, marks_at
from pulumi_raycluster.spec.placeholders import UNKNOWN
from pulumi_raycluster.spec.tree import dig
from tests.plan.plans import describe_cluster
from tests.specs import cluster, edited, job, parsed, service

POD_SETTINGS = {
    "head": {"cpu": 1},
    "workers": {"cpu": {"cpu": 1, "max_replicas": 5}},
    "autoscaling": {},
    "network_policy": {},
    "fault_tolerance": {"redis_address": "redis:6379"},
    "scheduler": {"name": "volcano"},
    "models": {"chat": "hf://acme/chat"},
    "model_cache": {"size": "10Gi"},
}
SHARED = {
    "head_service": {"name": "jobs"},
    "serve_service": {"name": "front"},
    "dashboard_ingress": {},
    "pod_monitor": {},
}
CLUSTER = cluster(**POD_SETTINGS, **SHARED)
ROUTES = {"ingress": {}, "gateway": {"name": "public", "grpc_host": "grpc.example.com"}}
GRPC = {"grpc_options": {"port": 9000, "grpc_servicer_functions": ["chat.add"]}}
SERVICE = service(cluster=POD_SETTINGS, serve=GRPC, canary={}, checks=[{"path": "/"}], **ROUTES, **SHARED)

#: For each live field, an edit of it or of something inside it.
LIVE_EDITS = {
    "autoscaling.fallback_seconds": 60,
    "autoscaling.idle_timeout_seconds": 5,
    "autoscaling.upscaling_mode": "conservative",
    "canary.seconds": 5,
    "canary.promote": False,
    "checks.0.status": 204,
    "dashboard_agent_service": True,
    "dashboard_ingress.path_type": "Exact",
    "drain.deadline_seconds": 900,
    "keep_failed_seconds": 600,
    "keep_previous_seconds": 600,
    "stepwise.max_surge": 2,
    "fault_tolerance.cleanup_timeout_seconds": 5,
    "gateway.path_type": "Exact",
    "existing_cluster.secrets": ["token"],
    "go_back_after_seconds": 60,
    "head.gpu_type": "T4",
    "head_service.type": "NodePort",
    "ingress.path_type": "Exact",
    "log_storage.claim": "logs",
    "max_queue_roles": 10,
    "max_restarts": 5,
    "model_cache.env.HF_TOKEN": "new",
    "model_cache.pod_template.spec.nodeSelector.pool": "cpu",
    "model_cache.size": "20Gi",
    "monitoring.interval_seconds": 5,
    "network_policy.allow_from": [{"podSelector": {}}],
    "pod_monitor.interval_seconds": 5,
    "prices.cpu": 0.04,
    "ray_version": "2.61.0",
    "keep_succeeded_seconds": 5,
    "replace_lost_head": True,
    "retries": 1,
    "run_deadline_seconds": 5,
    "runner.lost_after_seconds": 60,
    "schedule": "@daily",
    "start_deadline_seconds": 5,
    "stop_on_edit": True,
    "time_zone": "Europe/Paris",
    "serve_service.type": "NodePort",
    "strategy": "none",
    "suspend": True,
    "timeout_seconds": 5,
    "unschedulable_timeout_seconds": 5,
    "update_serve_in_place": True,
    "wait": False,
    "workers.cpu.gpu_type": "T4",
    "workers.cpu.idle_timeout_seconds": 5,
    "workers.cpu.max_replicas": 9,
    "workers.cpu.min_replicas": 2,
    "workers.cpu.priority": 1,
    "workers.cpu.replicas": 3,
    "workers.cpu.suspend": True,
    "workers.cpu.workers_to_delete": ["pod"],
}


def field_paths(annotation, path=()):
    if get_origin(annotation) in (dict, list):
        yield from field_paths(get_args(annotation)[-1], (*path, "cpu" if get_origin(annotation) is dict else 0))
        return
    for name, field in getattr(annotation, "model_fields", {}).items():
        yield (*path, name)
        yield from field_paths(field.annotation, (*path, name))
    for argument in get_args(annotation):
        yield from field_paths(argument, path)


def live_edits():
    for kind, data in (("RayCluster", CLUSTER), ("RayService", SERVICE)):
        for name, value in LIVE_EDITS.items():
            path = tuple(int(step) if step.isdigit() else step for step in name.split("."))
            path = (*MODELS[kind].cluster_path, *path) if path[0] in Cluster.model_fields else path
            if path[0] in MODELS[kind].model_fields:
                yield pytest.param(MODELS[kind], data, path, value, id=f"{kind}-{name}")


def objects(model, data):
    instance = instance_of(model.model_validate(data))
    return shared_objects(instance) | cluster_objects(instance) | front_objects(instance)


def test_a_field_with_no_mark_needs_new_pods_takes_no_secret_and_hides_the_pods():
    class Later(Model):
        plain: int = 0
        marked: Annotated[int, LIVE] | None = None

    assert (marks_at(Later, ("plain",)), marks_at(Later, ("marked",))) == (set(), {LIVE})
    path = ("cluster", "added_later")
    assert part_of(path) == PODS
    assert MAY_BE_SECRET not in marks_of(path)
    assert hide_unknown_fields(objects(MODELS["RayService"], SERVICE), [path])["head"]["spec"]["template"] == UNKNOWN


def test_the_live_fields_are_those_that_have_an_edit_here():
    """A new live field needs an entry in LIVE_EDITS. To move a released field in or out would roll every service."""
    live = {
        ".".join(map(str, path)).removeprefix("cluster.")
        for model in MODELS.values()
        for path in field_paths(model)
        if LIVE in marks_at(model, path) - marks_at(model, path[:-1])
    }
    assert [name for name in live if not any(f"{edit}.".startswith(f"{name}.") for edit in LIVE_EDITS)] == []


@pytest.mark.parametrize(("model", "data", "path", "value"), list(live_edits()))
def test_a_live_field_changes_no_pod_and_a_preview_hides_what_it_does_change(model, data, path, value):
    assert part_of(path) is None
    before, after = objects(model, data), objects(model, edited(data, path, value))
    shown = hide_unknown_fields(before, [path])
    for key in before:
        assert dig(before[key], "spec", "template") == dig(after[key], "spec", "template")
        for body in ("spec", "data"):
            for field, old in before[key].get(body, {}).items():
                assert old == after[key][body].get(field) or shown[key][body][field] == UNKNOWN, (key, field)


def test_a_path_means_the_same_in_every_kind_that_has_it():
    paths = {model: set(field_paths(model)) for model in MODELS.values()}
    for model, own in paths.items():
        for path in own:
            assert marks_of(path) & {LIVE, MAY_BE_SECRET} <= marks_at(model, path), path


def test_every_object_that_a_mark_names_exists():
    marks = {mark for model in MODELS.values() for path in field_paths(model) for mark in marks_at(model, path)}
    named = {mark for mark in marks if mark.name.startswith("affects")}
    found = objects(MODELS["RayService"], SERVICE) | objects(MODELS["RayJob"], job(monitoring=True))
    assert named <= set(map(affects, found | objects(MODELS["RayCluster"], cluster(idle_suspend_seconds=60))))


@pytest.mark.parametrize(
    "path",
    [
        "autoscaling.idle_timeout_seconds",
        "autoscaling.upscaling_mode",
        "fault_tolerance.cleanup_timeout_seconds",
        "max_queue_roles",
    ],
)
def test_an_unknown_live_setting_of_a_plain_cluster_is_no_downtime(path):
    summary = describe_cluster(parsed(CLUSTER).dump(), parsed(edited(CLUSTER, path, UNKNOWN)).dump())
    assert str(summary) == f"may change in place, because {path} is not known yet; no pod restarts"
    assert not summary.downtime


def test_a_custom_resource_named_like_a_size_is_no_size():
    path = ("workers", "cpu", "resources", "replicas")
    spec = hide_unknown_fields(objects(MODELS["RayCluster"], CLUSTER), [path])["cpu-worker"]["spec"]
    assert (spec["template"], spec["replicas"]) == (UNKNOWN, 0)


def test_unknown_ports_of_the_head_service_hide_the_addresses_and_leave_the_headless_service():
    path, known = ("head_service", "ports"), objects(MODELS["RayCluster"], cluster({"hosts": 2}))
    assert hide_unknown_fields(known, [path])["headless"] == known["headless"]
    assert hide_unknown_outputs({"dashboard_url": "http://a"}, [path]) == {"dashboard_url": UNKNOWN}
