"""What Prometheus and Grafana need of a component. It selects every generation, so a rollout leaves no gap."""

import json

from ..spec.endpoints import PodMonitor
from ..spec.owned import CLUSTER_LABEL, GROUP_LABEL, NODE_TYPE_LABEL
from ..spec.placeholders import UNKNOWN, digest, has_unknown
from ..spec.ports import AGENT_METRICS
from ..spec.tree import Json
from .alerts import label_name, selector
from .instance import Instance

#: Azure drops a target whose monitor does not set them.
_AZURE_LIMITS = {"labelLimit": 63, "labelNameLengthLimit": 511, "labelValueLengthLimit": 1023}
_SERVICE_PANELS = {
    "Healthy": "raycluster_healthy{}",
    "Serving generation": "max(raycluster_serving_generation{})",
    "Share of the new version": "max(raycluster_canary_share{})",
    "Failed requests a second, by version": "sum by (version) (rate(raycluster_canary_errors_total{}[5m]))",
    "Requests a second": "sum by (ray_io_cluster) (rate(ray_serve_num_http_requests_total{}[5m]))",
    "Rollout stuck": "raycluster_rollout_stuck{}",
    "GPUs": "raycluster_gpus{}",
    "Unused GPUs": "raycluster_gpus_unused{}",
}
_PANELS = {
    "Pods": "count by (ray_io_cluster, ray_io_group) (up{} == 1)",
    "Ray's resources": "sum by (Name, State) (ray_resources{})",
}


def monitoring_objects(instance: Instance) -> dict[str, Json]:
    if basic := instance.spec.pod_monitor:
        return {"monitor": _monitor(instance, basic, "operator", ["metrics"])}
    if not (options := instance.spec.monitoring):
        return {}
    found = {}
    if instance.groups:
        ports = ["metrics", AGENT_METRICS] if instance.service else ["metrics"]
        found["monitor"] = _monitor(instance, options, options.prometheus, ports)
        found |= {"grafana": _dashboard(instance)} if options.dashboard else {}
    if kind := {"operator": "PrometheusRule", "gke": "Rules"}.get(options.prometheus):
        groups = [{"name": f"raycluster-{instance.spec.name}", "interval": "30s", "rules": instance.alerts()}]
        found["alerts"] = _object(instance, kind, {"groups": groups}, options)
    return found


def _monitor(instance: Instance, options: PodMonitor, prometheus: str, ports: list[str]) -> Json:
    component = instance.component_label
    interval = {"interval": f"{options.interval_seconds}s"} if options.interval_seconds else {}
    pods = {"selector": {"matchLabels": {component: instance.spec.name, "ray.io/is-ray-node": "yes"}}}
    # Ray's Grafana dashboards filter by `ray_io_cluster`.
    labels = sorted({component, CLUSTER_LABEL, GROUP_LABEL, NODE_TYPE_LABEL})
    if prometheus == "gke":
        copied = {"fromPod": [{"from": label, "to": label_name(label)} for label in labels]}
        endpoints = [{"port": port, "interval": "30s", **interval} for port in ports]
        return _object(instance, "PodMonitoring", pods | {"targetLabels": copied, "endpoints": endpoints}, options)
    spec = pods | {"podTargetLabels": labels, "podMetricsEndpoints": [{"port": port, **interval} for port in ports]}
    if prometheus == "azure":
        return _object(instance, "PodMonitor.azmonitoring.coreos.com", spec | _AZURE_LIMITS, options)
    return _object(instance, "PodMonitor", spec, options)


def _object(instance: Instance, kind: str, spec: Json, options: PodMonitor) -> Json:
    found = instance.object(kind, instance.spec.name, stable=True, spec=spec)
    found["metadata"]["labels"] |= options.labels
    return found


def _dashboard(instance: Instance) -> Json:
    source = {"type": "prometheus", "uid": "${datasource}"}
    panels = [
        {
            "id": index + 1,
            "type": "timeseries",
            "title": title,
            "datasource": source,
            "gridPos": {"x": index % 2 * 12, "y": index // 2 * 8, "w": 12, "h": 8},
            "targets": [{"refId": "A", "expr": query.replace("{}", selector(instance))}],
        }
        for index, (title, query) in enumerate(((_SERVICE_PANELS if instance.service else {}) | _PANELS).items())
    ]
    dashboard = {
        "uid": f"raycluster-{digest([instance.namespace, instance.spec.name])}",
        "title": f"{instance.spec.kind} {instance.namespace}/{instance.spec.name}",
        "tags": ["ray"],
        "schemaVersion": 39,
        "time": {"from": "now-6h", "to": "now"},
        "templating": {"list": [{"name": "datasource", "type": "datasource", "query": "prometheus"}]},
        "panels": panels,
    }
    # Grafana's sidecar keeps the files of all namespaces in one folder.
    file = f"raycluster-{instance.spec.name}-{instance.namespace}.json"
    data = UNKNOWN if has_unknown(dashboard) else {file: json.dumps(dashboard, indent=1)}
    found = instance.object("ConfigMap", instance.stable("grafana"), stable=True, data=data)
    found["metadata"]["labels"]["grafana_dashboard"] = "1"
    return found
