import base64
import copy
import json
from pathlib import Path

import pulumi
import pytest
import yaml
from pulumi import Output
from pulumi.runtime.rpc import UNKNOWN

from pulumi_raycluster import RayCluster, RayService
from pulumi_raycluster.spec.tree import map_leaves
from tests.specs import application, cluster, edited, full_service, service

SERVE = {"applications": [application(args={"greeting": "grüß dich"})]}


def serve_config(stack):
    encoded = stack.objects["api-1-serve-config"]["data"]["value"]["config.json"]
    return json.loads(base64.b64decode(encoded))["serve"]


def test_an_output_at_every_leaf_gives_the_same_objects(run):
    # Behind an Output, 1.0 cannot be told from 1.
    given = edited(full_service(), "serve.applications.0.deployments.0.user_config.top_p", 0.9)

    def program():
        RayService("api", **map_leaves(given, lambda _, leaf: Output.from_input(leaf)))

    plain = run(lambda: RayService("api", **given)).objects
    assert "api-1-gpu-worker" in plain
    assert run(program).objects == plain


def test_whole_numbers_that_come_back_from_the_engine_as_floats_change_nothing(run):
    def objects(number):
        def program():
            address = Output.format("redis:{0}", number(6379))
            worker = {"replicas": number(3), "cpu": number(2), "ray_start_params": {"num-cpus": number(2)}}
            RayCluster("batch", **cluster(worker, fault_tolerance={"redis_address": address}, env={"N": number(5)}))

        return run(program).objects

    floats = objects(lambda value: Output.from_input(float(value)))
    assert floats == objects(int)
    assert floats["batch-cpu-worker"]["spec"]["replicas"] == 3


def test_an_output_may_hold_a_whole_part_and_an_awaitable_is_an_output(run):
    async def replicas():
        return 3

    def program():
        RayCluster("batch", **cluster({"replicas": replicas(), "env": Output.from_input({"A": "b"})}))

    assert (
        run(program).objects == run(lambda: RayCluster("batch", **cluster({"replicas": 3, "env": {"A": "b"}}))).objects
    )


def test_the_arguments_are_not_changed_and_may_be_changed_afterwards(run):
    given = full_service()

    def program():
        reused = copy.deepcopy(given)
        RayService("api", **reused)
        reused["cluster"]["workers"]["gpu"]["gpu"] = 8

    first = run(lambda: RayService("api", **given)).objects
    assert given == full_service()
    assert run(program).objects == first


@pytest.mark.parametrize(
    ("path", "field"), [("cluster.image", "template"), ("cluster.workers.cpu.replicas", "replicas")]
)
def test_a_preview_lists_every_object_and_shows_an_unknown_value_as_unknown(run, path, field):
    def program():
        RayService("api", **edited(service(cluster={"ray_version": "2.61.0"}), path, Output.from_input(pulumi.UNKNOWN)))

    known, objects = (
        run(lambda: RayService("api", **service()), preview=True).objects,
        run(program, preview=True).objects,
    )
    assert objects.keys() == known.keys()
    assert objects["api-serve-svc"]["spec"] == known["api-serve-svc"]["spec"]
    assert UNKNOWN in str(objects["api-1-cpu-worker"]["spec"][field])


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps, lambda serve: Output.from_input(yaml.safe_dump(serve))])
def test_serve_may_be_text(run, dump):
    assert serve_config(run(lambda: RayService("api", **service() | {"serve": dump(SERVE)}))) == SERVE


@pytest.mark.parametrize(("spelling", "encoding"), [(Path, "utf-8"), (str, "utf-8-sig"), (str, "utf-16")])
def test_serve_may_be_a_path_to_a_file_from_any_editor(run, tmp_path, spelling, encoding):
    (tmp_path / "serve.yaml").write_text(yaml.safe_dump(SERVE, allow_unicode=True), encoding)
    objects = run(lambda: RayService("api", **service() | {"serve": spelling(tmp_path / "serve.yaml")})).objects
    assert objects == run(lambda: RayService("api", **service(serve=SERVE))).objects


def test_a_missing_serve_file_is_named(refusal, tmp_path):
    path = str(tmp_path / "gone.yaml")
    message = refusal(lambda: RayService("api", **service() | {"serve": path}))
    assert f"serve: cannot read {path!r}: No such file or directory" in message


@pytest.mark.parametrize(
    "path",
    [
        "cluster",
        "cluster.head",
        "cluster.workers",
        "cluster.workers.cpu",
        "cluster.fault_tolerance",
        "cluster.scheduler.name",
        "files",
        "ingress",
    ],
)
def test_an_output_that_would_decide_which_resources_exist_is_refused(refusal, path):
    message = refusal(lambda: RayService("api", **edited(service(), path, Output.from_input({}))))
    assert f"{path}: decides which resources exist, so it cannot be an Output" in message


def test_an_output_may_name_the_scheduler_that_needs_no_object_of_its_own(run):
    stack = run(lambda: RayCluster("batch", **cluster(scheduler={"name": Output.from_input("yunikorn")})))
    assert stack.objects["batch-head"]["spec"]["template"]["spec"]["schedulerName"] == "yunikorn"


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        (lambda: f"{Output.from_input('a')}", "env.A: holds an Output that was turned into text"),
        (lambda: {Output.from_input("a"): 1}, "env.A: has a key that is not plain text, of type Output"),
        (lambda: float("nan"), "env.A: nan is not a finite number"),
        (lambda: "a\0b", "env.A: holds a character that Kubernetes cannot carry"),
        (lambda: b"bytes", "env.A: is a bytes; use plain dicts, lists, text and numbers"),
        (lambda: Output.from_input(b"bytes"), "env.A: is a bytes; use plain dicts, lists, text and numbers"),
    ],
)
def test_a_value_that_cannot_travel_is_refused_at_its_field(refusal, value, problem):
    assert problem in refusal(lambda: RayCluster("batch", **cluster(env={"A": value()})))


def test_a_plain_mistake_is_raised_by_the_constructor_before_anything_is_registered(run):
    def program():
        with pytest.raises(pulumi.RunError, match=r"(?s)RayCluster 'batch'.*replicsa.*replicas"):
            RayCluster("batch", **cluster({"replicsa": 2}))

    assert "batch" not in run(program).registered


def test_a_mistake_behind_an_output_is_refused_in_the_preview(refusal):
    message = refusal(lambda: RayCluster("batch", **cluster({"replicas": Output.from_input(-1)})), preview=True)
    assert "workers.cpu.replicas: " in message
