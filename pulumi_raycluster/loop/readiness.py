"""Whether a cluster is all that it was told to be, and if not, what it lacks. `up` and `status` both ask this."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from ..agent.protocol import GANG_LABEL, Report
from ..kube.snapshot import Pod, Snapshot, is_head
from ..render.labels import group_of, is_autoscaled
from ..spec.tree import Json, dig

_STAGES = [
    "node lost",
    "queued",
    "scheduling",
    "pulling the image",
    "running init containers",
    "restarting",
    "starting Ray",
]


@dataclass(frozen=True)
class Ready:
    """What a wait that has ended well found."""

    #: Each application's status.
    applications: dict[str, str] = field(default_factory=dict)
    #: The cluster is still in its queue, and was not to be waited for.
    queued: bool = False
    #: The number of the generation that has the traffic, or 0, and since when the wanted one is held behind it.
    serving: int = 0
    held_since: str = ""
    #: The pin of each cached model.
    models: dict[str, str] = field(default_factory=dict)


def missing(snapshot: Snapshot) -> str | None:
    """Returns one line on what is missing, or None when nothing is. An empty or stale status never passes."""
    if not snapshot.head_workload:
        return "creating pods: head"
    pods, step = missing_pods(snapshot), snapshot.orders.step
    if not snapshot.has_agent:
        return pods or _missing_autoscaler(snapshot)
    if step and not step["capacity"]:
        # With no replica yet, all that can be shown is that the code imports.
        applications = dig(snapshot.report, "applications", default={}).values()
        is_imported = applications and all(application["deployments"] for application in applications)
        return pods or (None if is_imported and has_taken_up_step(snapshot) else "importing the applications")
    if not snapshot.head or not snapshot.head.ray.get("started"):
        return pods or "starting Ray: head"
    return (
        "; ".join(filter(None, [pods, _missing_serve(snapshot)]))
        or ", ".join(map(str, snapshot.shortages()))
        or _missing_autoscaler(snapshot)
        or _missing_in_gang(snapshot)
        or ("starting replicas" if step and not has_taken_up_step(snapshot) else None)
    )


def is_rejected(snapshot: Snapshot) -> bool:
    """Whether the last request's config or checks have failed. The agent then runs its last good config, if any."""
    request, report = snapshot.orders.request, snapshot.report
    if not request or not report or report["request"] != request["id"]:
        return False
    verdict, failure = report["verdict"], report["failure"]
    if verdict and verdict["request"] == request["id"] and verdict["problem"]:
        return True
    return bool(failure and failure["config"] == request["config"])


def has_taken_up_step(snapshot: Snapshot) -> bool:
    """Whether Serve, every proxy and any autoscaler follow the last step."""
    is_paused = dig(snapshot.scaler, "paused") or not snapshot.has_autoscaler
    return bool(is_paused) and dig(snapshot.report, "step", "id") == dig(snapshot.orders.step, "id", default="")


def bounds(snapshot: Snapshot, workload: Json) -> tuple[int, int]:
    """Returns how many of the workload's pods must join, and how many there may be."""
    size, name = workload["spec"]["replicas"], workload["metadata"]["name"]
    listed = dig(snapshot.scaling, "groups", default=[])
    groups = [it for it in listed if it["deployment"] == name or any(name in hosts for hosts in it.get("hosts", []))]
    if not groups or not is_autoscaled(workload) or snapshot.orders.step:
        return size, size
    request, report, spec = snapshot.orders.scaler_request, snapshot.scaler, groups[0]["spec"]
    has_lapsed = report and report["request"] == dig(request, "id") and not report.get("holds_floors", True)
    floor = 0 if has_lapsed else math.ceil(dig(request, "floors", group_of(workload), default=0) / spec["numOfHosts"])
    least = min(max(spec["minReplicas"], floor), spec["maxReplicas"])
    if "hosts" not in groups[0]:
        return least, spec["maxReplicas"]

    def progress(hosts: list[str]) -> tuple[int, int]:
        found = [snapshot.workloads[host] for host in hosts if host in snapshot.workloads]
        joined = sum(pod.alive and snapshot.has_joined(pod) for each in found for pod in snapshot.pods_of(each))
        return -joined, -sum(each["spec"]["replicas"] for each in found)

    # Any replicas may make up the minimum.
    return int(any(name in hosts for hosts in sorted(groups[0]["hosts"], key=progress)[:least])), 1


def missing_pods(snapshot: Snapshot) -> str | None:
    wanted, joined, notes = 0, 0, []
    for workload in sorted(snapshot.workloads.values(), key=is_head, reverse=True):
        least, most = bounds(snapshot, workload)
        all_pods, is_current = snapshot.pods_of(workload), _is_current(workload)
        pods = [pod for pod in all_pods if pod.alive]
        waiting = [pod for pod in pods if not (is_current and snapshot.has_joined(pod))]
        counts = (len(pods), dig(workload, "status", "replicas", default=0))
        if not is_current:
            stage = "replacing pods" if all_pods else "creating pods"
        elif len(pods) < least and any(pod.cut_off for pod in all_pods):
            stage = "node lost"
        elif min(counts) < least or max(counts) > most:
            stage = "creating pods" if len(pods) <= most else "stopping pods"
        elif len(pods) - len(waiting) < least:
            stage = min(map(stage_of, waiting), key=_STAGES.index)
        else:
            stage = ""
        if is_head(workload):
            if stage:
                return f"{stage}: head"
            continue
        wanted, joined = wanted + least, joined + min(least, len(pods) - len(waiting))
        if stage:
            notes.append(f"{group_of(workload)}: {stage}")
    return f"{joined}/{wanted} workers joined ({', '.join(dict.fromkeys(notes))})" if notes else None


def stage_of(pod: Pod) -> str:
    if pod.cut_off:
        return "node lost"
    if pod.queued:
        return "queued"
    if pod.condition("PodScheduled").get("status") != "True":
        return "scheduling"
    reason = dig(pod.ray, "state", "waiting", "reason")
    if reason == "PodInitializing":
        return "running init containers"
    if reason == "CrashLoopBackOff" or dig(pod.ray, "state", "terminated"):
        return "restarting"
    return "starting Ray" if dig(pod.ray, "state", "running") else "pulling the image"


def unready_in_gang(snapshot: Snapshot) -> list[Pod]:
    return [pod for pod in snapshot.live_pods if pod.label(GANG_LABEL) and not pod.ready]


def _is_current(workload: Json) -> bool:
    """Whether the controller has seen the latest spec, and every pod that it counts is made from that."""
    if dig(workload, "status", "observedGeneration", default=0) < workload["metadata"]["generation"]:
        return False
    return bool(workload["status"].get("updatedReplicas", 0) == workload["status"].get("replicas", 0))


def _missing_autoscaler(snapshot: Snapshot) -> str | None:
    if not snapshot.has_autoscaler:
        return None
    report, asked = snapshot.scaler, (dig(snapshot.orders.scaler_request, "id"), dig(snapshot.scaling, "digest"))
    has_answered = report and not report["problem"] and (report["request"], report["scaling"]) == asked
    return None if has_answered else "autoscaler has not answered"


def _missing_serve(snapshot: Snapshot) -> str | None:
    report, request = snapshot.report, snapshot.orders.request
    if not report or report["request"] != dig(request, "id"):
        return "agent has not answered"
    wanted = None if is_rejected(snapshot) else dig(request, "config")
    if report["problem"] or not report["config"] or wanted not in (None, report["config"]):
        return "starting Serve"
    if model := report.get("asking"):
        return f"waiting for the first answer of model {model!r}"
    if untried := report.get("untried"):
        return f"trying {'.'.join(untried[0])} once, as it scales to zero ({len(untried)} left)"
    if not report["running"]:
        return _applications(report)
    verdict, checks = report["verdict"], dig(request, "check_count", default=0) if wanted else 0
    passed = verdict["passed"] if verdict and verdict["request"] == report["request"] else 0
    if passed < checks:
        return f"check {passed + 1}/{checks} running"
    # Serve reports RUNNING before a worker's proxy listens.
    return None if any(pod.serving for pod in snapshot.pods) else "no proxy is ready yet"


def _applications(report: Report) -> str:
    lines = []
    for name, application in report["applications"].items():
        running = sum(deployment["running"] for deployment in application["deployments"].values())
        target = sum(deployment["target"] for deployment in application["deployments"].values())
        status = application["status"]
        if status != "RUNNING" or running < target:
            state = "scaling up" if status == "RUNNING" else status.lower().replace("_", " ")
            lines.append(f"{running}/{target} replicas: {name} {state}" if target else f"{state}: {name}")
    return ", ".join(lines) or "deploying applications"


def _missing_in_gang(snapshot: Snapshot) -> str | None:
    report, unready = snapshot.report, unready_in_gang(snapshot)
    if not unready or not report or not report.get("readies_gang") or report.get("proxy_location") == "HeadOnly":
        return None
    # A worker's proxy fails its health check until it has seen a replica.
    applications = report["applications"].values()
    has_replica = any(found["running"] for app in applications for found in app["deployments"].values())
    return f"no proxy is ready yet on {unready[0].name}" if has_replica else None
