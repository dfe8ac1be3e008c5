from dataclasses import replace

import pytest

from pulumi_raycluster.plan.record import restore
from pulumi_raycluster.render import pod
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import all_objects, objects_for_pulumi, redis_cleanup
from pulumi_raycluster.render.workloads import workloads
from pulumi_raycluster.spec.tree import copied
from tests import specs

SETTINGS = {
    "network_policy": {"allow_from": [{"podSelector": {}}]},
    "scheduler": {"name": "volcano"},
    "pod_template": {"spec": {"tolerations": [{"key": "gpu", "operator": "Exists"}]}},
}
REDIS = {"fault_tolerance": {"redis_address": "redis:6379"}}
COMPONENTS = [specs.cluster(**SETTINGS, **REDIS), specs.service(cluster=SETTINGS | REDIS), specs.job(cluster=SETTINGS)]
each_kind = pytest.mark.parametrize("data", COMPONENTS, ids=specs.kind_of)


def everything(instance):
    return [all_objects(instance), objects_for_pulumi(instance), workloads(instance), redis_cleanup(instance)]


def empty(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            empty(item)
        value.clear()


@each_kind
def test_an_instance_renders_each_pod_template_once(data, monkeypatch):
    rendered, render = [], pod._pod_template
    monkeypatch.setattr(pod, "_pod_template", lambda *args: rendered.append(args[1]) or render(*args))
    instance = instance_of(specs.parsed(data).spec)
    everything(instance)
    everything(instance)
    assert sorted(rendered) == ["cpu", "headgroup"]


@each_kind
def test_an_edit_to_a_result_reaches_neither_the_next_result_nor_the_spec(data):
    instance = instance_of(specs.parsed(data).spec)
    results = everything(instance)
    expected = copied(results)
    empty(results)
    assert everything(instance) == expected
    assert everything(instance_of(instance.spec)) == expected


def test_another_generation_is_rendered_anew():
    first = instance_of(specs.parsed(specs.service()).spec)
    assert workloads(first)["head"]["metadata"]["name"] == "api-1-head"
    assert workloads(replace(first, generation=2))["head"]["metadata"]["name"] == "api-2-head"
    assert replace(first) == first


def test_a_job_that_moves_to_an_existing_cluster_keeps_none_of_its_own():
    own = instance_of(specs.parsed(specs.job()).spec)
    guest = specs.job(existing_cluster={"name": "shared", "image": specs.IMAGE}) | {"cluster": {}}
    assert workloads(own)
    assert workloads(replace(own, spec=specs.parsed(guest).spec)) == {}


def test_a_stored_spec_is_restored_once_and_apart_from_the_callers_data():
    data = specs.parsed(specs.service()).dump()
    first = restore("RayService", data)
    assert restore("RayService", copied(data)) is first
    data["serve"]["applications"][0]["name"] = "other"
    assert list(first.serve.applications) == ["chat"]
    assert list(restore("RayService", data).serve.applications) == ["other"]
