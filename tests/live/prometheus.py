"""A real Prometheus, set up from a PodMonitor and a PrometheusRule as its operator would do it."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

from tests.live.lab import INSIDE, cluster, eventually, kubectl, provide
from tests.live.traffic import get

ADDRESS, STATE_METRICS = "127.0.0.1:29090", "127.0.0.1:29091"


def _record(**fields):
    return {"type": "object", "properties": fields}


def _list_of(item):
    return {"type": "array", "items": item}


@contextmanager
def operators_kinds():
    """Definitions of the few fields that the package sets. The API server drops any other."""
    text = {"type": "string"}
    texts = {"type": "object", "additionalProperties": text}
    rule = _record(alert=text, expr=text, labels=texts, annotations=texts, **{"for": text})
    specs = {
        "PodMonitor": _record(
            selector=_record(matchLabels=texts),
            podTargetLabels=_list_of(text),
            podMetricsEndpoints=_list_of(_record(port=text, interval=text)),
        ),
        "PrometheusRule": _record(groups=_list_of(_record(name=text, interval=text, rules=_list_of(rule)))),
    }
    names = [f"{kind.lower()}s.monitoring.coreos.com" for kind in specs]
    for name, (kind, spec) in zip(names, specs.items(), strict=True):
        version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": _record(spec=spec)}}
        named = {"group": "monitoring.coreos.com", "names": {"kind": kind, "plural": name.partition(".")[0]}}
        definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
        definition |= {"metadata": {"name": name}, "spec": named | {"scope": "Namespaced", "versions": [version]}}
        kubectl("apply", "-f", "-", stdin=json.dumps(definition))
        kubectl("wait", "--for=condition=Established", f"crd/{name}")
    try:
        yield
    finally:
        kubectl("delete", "crd", *names)


def _scrape_configs(monitor):
    spec, discovered = monitor["spec"], "__meta_kubernetes_pod_"
    selector = ",".join(map("=".join, spec["selector"]["matchLabels"].items()))
    pods = {"role": "pod", "kubeconfig_file": os.environ["KUBECONFIG"]}
    pods |= {"namespaces": {"names": [monitor["metadata"]["namespace"]]}}
    labels = [re.sub(r"\W", "_", each) for each in spec["podTargetLabels"]]
    for endpoint in spec["podMetricsEndpoints"]:
        yield {
            "job_name": f"{monitor['metadata']['name']}/{endpoint['port']}",
            "scrape_interval": endpoint["interval"],
            "kubernetes_sd_configs": [{**pods, "selectors": [{"role": "pod", "label": selector}]}],
            "relabel_configs": [
                {"action": "keep", "source_labels": [f"{discovered}container_port_name"], "regex": endpoint["port"]},
                {"source_labels": ["__meta_kubernetes_namespace"], "target_label": "namespace"},
                *({"source_labels": [f"{discovered}label_{each}"], "target_label": each} for each in labels),
            ],
        }


@contextmanager
def prometheus(folder, namespace):
    """Each rule is as the package has made it, but for the time that its condition must last."""
    jobs = [config for monitor in namespace.find("podmonitors") for config in _scrape_configs(monitor)]
    jobs.append({"job_name": "state", "scrape_interval": "2s", "static_configs": [{"targets": [STATE_METRICS]}]})
    groups = [group for each in namespace.find("prometheusrules") for group in each["spec"]["groups"]]
    groups = [{**it, "interval": "2s", "rules": [{**rule, "for": "4s"} for rule in it["rules"]]} for it in groups]
    (folder / "rules.yml").write_text(json.dumps({"groups": groups}))
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": jobs, "rule_files": ["rules.yml"]}))
    flags = [f"--web.listen-address={ADDRESS}", "--log.level=warn"]
    with subprocess.Popen([*INSIDE, cluster("tool", "prometheus"), *flags], cwd=folder) as process:
        try:
            eventually(lambda: "is Ready" in get(ADDRESS, "/-/ready"), 30, "Prometheus starts")
            yield
        finally:
            process.terminate()


@contextmanager
def kube_state_metrics():
    provide("kube-state-metrics")
    host, port = STATE_METRICS.split(":")
    flags = [f"--host={host}", f"--port={port}", f"--telemetry-host={host}", f"--telemetry-port={int(port) + 1}"]
    command = [
        *INSIDE,
        "kube-state-metrics",
        *flags,
        "--resources=jobs,cronjobs",
        "--kubeconfig",
        os.environ["KUBECONFIG"],
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.terminate()


def query(expression):
    found = json.loads(get(ADDRESS, "/api/v1/query", "--data-urlencode", f"query={expression}"))["data"]["result"]
    return [each["metric"] for each in found]


def firing():
    return {each["alertname"] for each in query('ALERTS{alertstate="firing"}')}
