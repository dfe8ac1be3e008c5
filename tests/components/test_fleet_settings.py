"""Prices from the stack's config, and what a preview shows of `monitoring` and `idle_suspend_seconds`."""

import json

import pytest
from pulumi import Output
from pulumi.output import UNKNOWN

from pulumi_raycluster import RayCluster, RayJob, RayService
from pulumi_raycluster.components.unknown_values import hide_unknown_fields, hide_unknown_outputs
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import cluster_objects, shared_objects
from pulumi_raycluster.spec import placeholders
from tests.specs import cluster, edited, job, kind_of, parsed, service

COMPONENTS = {"RayCluster": RayCluster, "RayService": RayService, "RayJob": RayJob}
every_kind = pytest.mark.parametrize("data", [cluster(), service(), job()], ids=kind_of)


def declare(data, **fields):
    return COMPONENTS[kind_of(data)]("it", **data, **fields)


def configured(prices):
    return {"config": {"raycluster:prices": json.dumps(prices)}}


def prices_in(stack):
    return json.loads(stack.registered["it-plan"].inputs["spec"]).get("prices")


@every_kind
def test_prices_come_from_the_config_as_the_cli_stores_them(run, data):
    stack = run(lambda: declare(data), **configured({"gpu": {"H100": "4.2", "T4": 1}, "cpu": "0.04"}))
    assert prices_in(stack) == {"gpu": {"H100": 4.2, "T4": 1}, "cpu": 0.04}


def test_the_programs_prices_replace_those_of_the_config(run):
    assert prices_in(run(lambda: declare(cluster(), prices={"cpu": 1}), **configured({"gpu": "wrong"}))) == {"cpu": 1}


@pytest.mark.parametrize(
    ("prices", "field"), [({"gpu": {"H100": "$4"}}, ".gpu.H100"), ({"gpus": 4}, ".gpus"), (4.2, "")]
)
def test_a_wrong_price_says_where_it_came_from(refusal, prices, field):
    assert f"- the stack's config raycluster:prices{field}: " in refusal(
        lambda: declare(cluster()), **configured(prices)
    )
    assert f"- prices{field}: " in refusal(lambda: declare(cluster(), prices=prices))


@every_kind
def test_the_output_holds_the_rules_that_azure_cannot_take_as_an_object(run, data):
    rules = run(lambda: declare(data, monitoring=True)).objects["it-alerts"]["spec"]["groups"][0]["rules"]
    stack = run(lambda: {"rules": declare(data, monitoring={"prometheus": "azure"}).alert_rules})
    assert (json.loads(stack.outputs["rules"]), "it-alerts" in stack.objects) == (rules, False)


@every_kind
def test_a_preview_with_an_unknown_namespace_shows_no_rule_or_dashboard_for_a_wrong_one(run, data):
    def program():
        return {"rules": declare(data | {"namespace": Output.from_input(UNKNOWN)}, monitoring=True).alert_rules}

    stack = run(program, preview=True)
    assert {"it-monitor", "it-alerts", "it-grafana"} <= stack.objects.keys()
    assert not isinstance(stack.outputs["rules"], str)
    assert "namespace=" not in str(stack.objects)


@pytest.mark.parametrize(
    ("data", "path", "key", "field"),
    [
        (service(monitoring=True), "suspend", "alerts", "groups"),
        (service(monitoring={"prometheus": "gke"}), "canary.max_error_rate", "alerts", "groups"),
        (job(monitoring=True), "suspend", "alerts", "groups"),
        (
            cluster(monitoring={"prometheus": "operator"}),
            "monitoring.interval_seconds",
            "monitor",
            "podMetricsEndpoints",
        ),
        (cluster(monitoring={"prometheus": "gke"}), "monitoring.interval_seconds", "monitor", "endpoints"),
        (cluster(idle_suspend_seconds=60), "workers.cpu.replicas", "idle", "idleness.json"),
        (cluster(idle_suspend_seconds=60), "suspend", "idle", "idleness.json"),
    ],
)
def test_a_preview_shows_no_default_in_place_of_an_unknown_value(data, path, key, field):
    given = parsed(edited(data, path, placeholders.UNKNOWN))
    instance = instance_of(given.spec)
    shown = hide_unknown_fields(shared_objects(instance) | cluster_objects(instance), given.defaulted)[key]
    assert (shown.get("spec") or shown["data"])[field] == placeholders.UNKNOWN
    output = hide_unknown_outputs({"alert_rules": "[]"}, given.defaulted)["alert_rules"]
    assert output == placeholders.UNKNOWN or key != "alerts"


@pytest.mark.parametrize("path", ["idle_suspend_seconds", "monitoring", "monitoring.prometheus"])
def test_what_decides_which_objects_exist_cannot_be_an_output(refusal, path):
    message = refusal(lambda: declare(edited(cluster(), path, Output.from_input(60))))
    assert f"has 1 problem:\n  - {path}: decides which resources exist" in message
