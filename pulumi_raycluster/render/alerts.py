"""Alert rules, each with what to do. They select by the labels that `monitoring.py` has Prometheus add."""

import re

from ..spec.tree import Json
from .instance import Instance

_MISSED_SECONDS = 600


def label_name(label: str) -> str:
    return re.sub(r"\W", "_", label)


def selector(instance: Instance, *more: str) -> str:
    own = [f'namespace="{instance.namespace}"', f'{label_name(instance.component_label)}="{instance.spec.name}"']
    return "{" + ",".join([*own, *more]) + "}"


def service_alerts(instance: Instance, max_error_rate: float) -> list[Json]:
    own, heads = selector(instance), selector(instance, 'ray_io_node_type="head"')
    named = f"max by (serving) (raycluster_serving_generation{own})"
    serving = f'label_replace({named}, "ray_io_cluster", "$1", "serving", "(.*)")'
    down = [
        f"(raycluster_healthy{own} == 0 and raycluster_serving{own} == 1)",
        f"({serving} unless on (ray_io_cluster) (up{heads} == 1))",
        f"absent(up{heads} == 1)",
    ]

    def error_rate(version: str) -> str:
        counted = selector(instance, f'version="{version}"')
        errors, requests = (f"sum(rate(raycluster_canary_{key}_total{counted}[5m]))" for key in ("errors", "requests"))
        return f"{errors} / {requests}"

    alerts = [
        _alert(
            instance,
            "RayCanaryErrors",
            f"{error_rate('new')} - {error_rate('old')} > {max_error_rate:g}",
            "5m",
            "has a new version that fails more requests than the old one",
            "Do not promote it. Read the new generation's logs, and revert the edit",
        ),
        _alert(
            instance,
            "RayHeldVersionFailed",
            f"raycluster_held_version_failed{own} == 1",
            "5m",
            "has a held version that has lost its share, and still takes its GPUs",
            "Revert or replace the held version",
        ),
        _alert(
            instance,
            "RayRolloutStuck",
            f"raycluster_rollout_stuck{own} == 1",
            "15m",
            "has a generation that neither serves nor goes away",
            "If no `pulumi up` is running, run one",
        ),
        _unused_gpus(instance, f"sum by (ray_io_cluster) (raycluster_gpus_unused{own}) >= 1"),
    ]
    what, step = "lacks its head or some of its replicas", "Mend what `status` says is missing"
    unhealthy = _alert(instance, "RayServiceUnhealthy", " or ".join(down), "5m", what, step, severity="critical")
    return alerts if instance.spec.suspend else [unhealthy, *alerts]


def cluster_alerts(instance: Instance) -> list[Json]:
    """Only a service has an agent, so this goes by Ray's own count."""

    def gpus(state: str) -> str:
        counted = selector(instance, 'Name="GPU"', f'State="{state}"')
        return f"sum by (ray_io_cluster) (ray_resources{counted})"

    return [_unused_gpus(instance, f"{gpus('AVAILABLE')} >= 1 unless {gpus('USED')} > 0")]


def job_alerts(instance: Instance, *, is_scheduled: bool) -> list[Json]:
    """No pod runs between runs, so these go by kube-state-metrics."""
    namespace, name = f'namespace="{instance.namespace}"', instance.spec.name
    runs = f'kube_job_owner{{{namespace},owner_kind="CronJob",owner_name="{name}"}}'
    bad, good = (f'kube_job_{end}{{{namespace},condition="true"}} == 1' for end in ("failed", "complete"))
    ended = f"kube_job_created{{{namespace}}} and on (job_name) {runs} and on (job_name) ({bad} or {good})"
    failed = f"topk(1, {ended}) and on (job_name) {bad}"
    step = f"Read `pulumi-raycluster logs {name} -n {instance.namespace}`, and run it again"
    alerts = [_alert(instance, "RayJobRunFailed", failed, "1m", "has failed in its last run", step)]
    if is_scheduled and not instance.spec.suspend:
        due = f'time() - kube_cronjob_next_schedule_time{{{namespace},cronjob="{name}"}} > {_MISSED_SECONDS}'
        step = "Look for an earlier run that has not ended, or a runner that cannot start"
        alerts.append(_alert(instance, "RayJobRunMissed", due, "1m", "has missed a scheduled run", step))
    return alerts


def _unused_gpus(instance: Instance, expression: str) -> Json:
    ways = (
        "`autoscaling` or `idle_suspend_seconds`" if instance.runs_always and not instance.service else "`autoscaling`"
    )
    step = f"Lower the number of workers, or let {ways} free them"
    return _alert(instance, "RayGpusUnused", expression, "1h", "holds {{ $value }} GPUs that nothing uses", step)


def _alert(
    instance: Instance, name: str, expression: str, wait: str, what: str, step: str, severity: str = "warning"
) -> Json:
    spec = instance.spec
    status = f"pulumi-raycluster status {spec.name} -n {instance.namespace}"
    # Alertmanager routes by the namespace, which a sum loses. GKE sets this label itself.
    place = {} if spec.monitoring and spec.monitoring.prometheus == "gke" else {"namespace": instance.namespace}
    return {
        "alert": name,
        "expr": expression,
        "for": wait,
        "labels": {"severity": severity, "component": spec.name, **place},
        "annotations": {
            "summary": f"{spec.kind} {spec.name} in {instance.namespace} {what}.",
            "description": f"{step}. `{status}` has the details.",
        },
    }
