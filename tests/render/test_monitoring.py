import json
import re

import pytest

from pulumi_raycluster.render.alerts import label_name
from tests.specs import IMAGE, cluster, errors, job, kind_of, pod, rendered, service

GUEST = {"name": "train", "namespace": "ml", "entrypoint": "true", "existing_cluster": {"name": "b", "image": IMAGE}}
OF_A_SERVICE = ["RayCanaryErrors", "RayHeldVersionFailed", "RayRolloutStuck", "RayGpusUnused"]
every_kind = pytest.mark.parametrize("data", [cluster(), service(), job()], ids=kind_of)


def added(data, **options):
    without = rendered(data)
    found = rendered(data | {"monitoring": options})
    assert {key: found[key] for key in without} == without
    return {each["kind"]: each for key, each in found.items() if key not in without}


def rules(data, **options):
    found = added(data, **options)
    return (found.get("Rules") or found["PrometheusRule"])["spec"]["groups"][0]["rules"]


@every_kind
@pytest.mark.parametrize(
    ("prometheus", "versions"),
    [
        ("operator", dict.fromkeys(("PodMonitor", "PrometheusRule"), "monitoring.coreos.com/v1")),
        ("gke", dict.fromkeys(("PodMonitoring", "Rules"), "monitoring.googleapis.com/v1")),
        ("azure", {"PodMonitor": "azmonitoring.coreos.com/v1"}),
    ],
)
def test_each_prometheus_gets_its_own_objects_with_the_labels_that_it_selects(data, prometheus, versions):
    found = added(data, prometheus=prometheus, labels={"release": "mine"})
    assert found.pop("ConfigMap")["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert {kind: each["apiVersion"] for kind, each in found.items()} == versions
    assert {each["metadata"]["labels"]["release"] for each in found.values()} == {"mine"}


@every_kind
@pytest.mark.parametrize("prometheus", ["operator", "gke"])
def test_the_monitor_finds_the_head_and_its_ports_and_copies_each_label_that_a_query_uses(data, prometheus):
    found, head = added(data, prometheus=prometheus), pod(data, "head")
    spec = (found.get("PodMonitoring") or found["PodMonitor"])["spec"]
    assert spec["selector"]["matchLabels"].items() <= head["metadata"]["labels"].items()
    ports = {port["name"] for each in head["spec"]["containers"] for port in each.get("ports", [])}
    scraped = {each["port"] for each in spec.get("endpoints") or spec["podMetricsEndpoints"]}
    assert scraped == {port for port in ports if port.endswith("metrics")}
    if prometheus == "gke":
        copied = {each["to"] for each in spec["targetLabels"]["fromPod"]}
    else:
        copied = set(map(label_name, spec["podTargetLabels"]))
    queries = json.dumps([found["ConfigMap"]["data"], rules(data, prometheus=prometheus)])
    assert set() < set(re.findall(r"\b(?:ray_io|pulumi_raycluster)_\w+", queries)) <= copied


def test_azures_monitor_has_the_limits_that_azure_demands():
    spec = added(cluster(), prometheus="azure", interval_seconds=5)["PodMonitor"]["spec"]
    assert (spec["labelLimit"], spec["podMetricsEndpoints"]) == (63, [{"port": "metrics", "interval": "5s"}])


@pytest.mark.parametrize(
    ("data", "names"),
    [
        (cluster(), ["RayGpusUnused"]),
        (service(), ["RayServiceUnhealthy", *OF_A_SERVICE]),
        (service(suspend=True), OF_A_SERVICE),
        (job(), ["RayGpusUnused", "RayJobRunFailed"]),
        (job(schedule="@daily"), ["RayGpusUnused", "RayJobRunFailed", "RayJobRunMissed"]),
        (job(schedule="@daily", suspend=True), ["RayGpusUnused", "RayJobRunFailed"]),
        (GUEST, ["RayJobRunFailed"]),
    ],
)
def test_each_kind_has_its_alerts_and_each_keeps_to_its_namespace_and_says_what_to_do(data, names):
    found = rules(data)
    assert [each["alert"] for each in found] == names
    for each in found:
        assert all(selector.startswith('{namespace="ml"') for selector in re.findall(r"\{.*?\}", each["expr"]))
        assert f"`pulumi-raycluster status {data['name']} -n ml`" in each["annotations"]["description"]
        assert ("idle_suspend_seconds" in str(each)) == (kind_of(data) == "RayCluster")


def test_an_alert_carries_its_namespace_except_on_gke_which_refuses_that():
    assert {each["labels"]["namespace"] for each in rules(service())} == {"ml"}
    assert [each for each in rules(service(), prometheus="gke") if "namespace" in each["labels"]] == []


def test_the_canarys_alert_has_the_canarys_own_limit():
    assert rules(service(canary={"max_error_rate": 0.07}))[1]["expr"].endswith(" > 0.07")


def test_a_job_on_an_existing_cluster_has_no_pod_to_scrape_or_draw():
    assert list(added(GUEST)) == ["PrometheusRule"]


def test_no_object_changes_with_a_services_generation():
    first, second = (rendered(service(monitoring=True), generation=number) for number in (1, 2))
    keys = ("PodMonitor/api", "PrometheusRule/api", "ConfigMap/api-grafana")
    assert [first[key] for key in keys] == [second[key] for key in keys]


def test_namesakes_in_two_namespaces_have_dashboards_of_their_own_unless_they_want_none():
    [(one, first)], [(two, second)] = (added(cluster(namespace=it))["ConfigMap"]["data"].items() for it in "ab")
    assert (one != two, json.loads(first)["uid"] != json.loads(second)["uid"]) == (True, True)
    assert "ConfigMap" not in added(cluster(), dashboard=False)


def test_monitoring_takes_over_the_pod_monitor():
    assert added(cluster())["PodMonitor"] == rendered(cluster(pod_monitor=True))["PodMonitor/batch"]
    assert errors(cluster(monitoring=True, pod_monitor=True)) == ["pod_monitor: is part of `monitoring`; remove it"]
