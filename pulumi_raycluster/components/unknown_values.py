"""Keeps a preview from showing a default where the real value is not known yet."""

from ..plan.edits import part_of
from ..render.gateway import ROUTE_KINDS
from ..render.labels import WORKLOAD_KINDS, group_of
from ..spec.components import marks_of
from ..spec.marks import MOVES_PORTS, SELECTS_PORTS, SIZE, affects
from ..spec.placeholders import UNKNOWN
from ..spec.problems import Path
from ..spec.scheduling import EXTRA
from ..spec.tree import Json

#: The field that holds the settings, for the kinds of object that have more in their spec.
_CONTENT = {"Ingress": "rules", "NetworkPolicy": "ingress", "PodMonitor": "podMetricsEndpoints", "Service": "type"}
_CONTENT |= {"PodMonitoring": "endpoints", "PrometheusRule": "groups", "Rules": "groups"}
_CONTENT |= dict.fromkeys(ROUTE_KINDS, "rules")
_WAYS_IN = ("gateway", "ingress", "dashboard_ingress", "serve_service")


def hide_unknown_fields(objects: dict[str, Json], defaulted: list[Path], *, in_gang: bool = False) -> dict[str, Json]:
    """Unknown text shows up in the objects by itself. For any other unknown, what it may affect is hidden."""
    shown = {}
    for key, manifest in objects.items():
        hidden = {field for path in defaulted for field in _affected(path, key, manifest, in_gang)}
        body = "data" if "data" in manifest else "spec"
        shown[key] = {**manifest, body: manifest[body] | dict.fromkeys(hidden, UNKNOWN)} if hidden else manifest
    return shown


def hide_unknown_outputs(outputs: Json, defaulted: list[Path]) -> Json:
    marks = {mark for path in defaulted for mark in marks_of(path)}
    hidden = ["worker_counts"] if SIZE in marks else []
    if MOVES_PORTS in marks or SELECTS_PORTS in marks:
        hidden += [key for key in outputs if key.endswith(("url", "_address", "ports"))]
    hidden += [key for key in outputs if "external" in key and any(path[0] in _WAYS_IN for path in defaulted)]
    hidden += ["alert_rules"] if "alert_rules" in outputs and any(map(_shapes_alerts, defaulted)) else []
    return outputs | dict.fromkeys(hidden, UNKNOWN)


def _shapes_alerts(path: Path) -> bool:
    return path in (("suspend",), ("schedule",), ("canary",), ("canary", "max_error_rate"))


def _affected(path: Path, key: str, manifest: Json, in_gang: bool) -> list[str]:
    """The fields of an object's spec or data that the value at `path` may change."""
    kind, marks = manifest["kind"], marks_of(path)
    if key == "job-config" or kind == "CronJob":
        # The revision in both follows from nearly every argument.
        return list(manifest.get("data") or manifest["spec"])
    if kind in WORKLOAD_KINDS and SIZE in marks:
        if path == ("suspend",):
            return ["replicas"]
        fields = ["replicas"] if path[-2] == group_of(manifest).removesuffix(EXTRA) else []
        # Every pod of a gang carries the size of each group.
        return [*fields, "template"] if in_gang else fields
    if kind in WORKLOAD_KINDS:
        return ["template"] if part_of(path) else []
    affected, moves_ports = affects(key) in marks, MOVES_PORTS in marks
    affected = affected or (key == "alerts" and _shapes_alerts(path)) or (key == "idle" and SIZE in marks)
    if kind == "Service" and "ports" in manifest["spec"] and (moves_ports or (affected and SELECTS_PORTS in marks)):
        return ["ports"]
    if affected or (kind in ("NetworkPolicy", *ROUTE_KINDS) and moves_ports):
        return [_CONTENT[kind]] if kind in _CONTENT else list(manifest.get("data") or manifest["spec"])
    return []
