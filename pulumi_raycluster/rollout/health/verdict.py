"""Why a component is not healthy, by the tests that `up` waits on, from the cluster alone."""

import json
from collections.abc import Collection, Iterator
from datetime import datetime, timezone

from ...agent.protocol import HEARTBEAT_SECONDS, SCALING_KEY, Report, ScalerReport
from ...kube.client import Api
from ...kube.snapshot import Pod, Snapshot, has_autoscaler
from ...plan.revisions import mark_of
from ...render.instance import OWNER_LABEL
from ...render.workloads import WORKLOAD_KINDS, is_autoscaled
from ...spec.tree import dig
from ..fewer_workers import is_put_back
from ..inventory import key_of
from ..lost_pods import replace_head_command
from ..scaling import size_when_awake
from ..wait.readiness import Wanted, WantedScaling
from ..wait.serve import WantedService
from .components import FoundComponent
from .declaration import DeclaredObject
from .drift import differences
from .way_in import is_for_clients, read_routes

#: Wide, since it compares the head's clock with this machine's.
_STALE_SECONDS = 6 * HEARTBEAT_SECONDS


def drift_of(api: Api, owner: str, declared: list[DeclaredObject], unreadable: Collection[str]) -> Iterator[str]:
    for kind in sorted({each["kind"] for each in declared} - set(unreadable)):
        listed = api.find(kind, {OWNER_LABEL: owner}, metadata_only=kind == "Secret")
        live = {each["metadata"]["name"]: each for each in listed}
        for each in (each for each in declared if each["kind"] == kind):
            if not (found := live.get(each["name"])):
                yield f"{kind} {each['name']!r} is missing."
            elif mark_of(found) == each["mark"]:
                yield from (f"{kind} {each['name']!r} {difference}." for difference in differences(each["body"], found))


def closed_ways(api: Api, component: FoundComponent, cluster: str, pods: list[Pod]) -> list[str]:
    names = [each["metadata"]["name"] for each in component.services if is_for_clients(each)]
    routes = read_routes(api, component.owner, names)
    return [problem for route in routes if (problem := route.problem(cluster, pods, serves=component.serves))]


def wanted_now(api: Api, cluster: str, snapshot: Snapshot, declared: list[DeclaredObject], *, serves: bool) -> Wanted:
    """What `up` would wait for. There is no run to answer, so the sidecars' last answers count as the right ones."""
    bodies = {(each["kind"], each["name"]): each for each in declared if each["kind"] in WORKLOAD_KINDS}
    workloads = {}
    for name, live in snapshot.workloads.items():
        entry = bodies.get(key_of(live))
        current = entry if entry and entry["mark"] == mark_of(live) else None
        size = dig(current, "body", "spec", "replicas", default=size_when_awake(live))
        if is_put_back(live):
            size = live["spec"]["replicas"]
        workloads[name] = {**live, "spec": {**live["spec"], "replicas": size}}
    scaling = _scaling(api, cluster, snapshot) if has_autoscaler(snapshot.workloads) else None
    if not serves:
        return Wanted(workloads, scaling)
    return WantedService(workloads, scaling, dig(snapshot.report, "request"), dig(snapshot.report, "config"))


def lost_head(namespace: str, snapshot: Snapshot) -> Iterator[str]:
    if head := snapshot.lost_head:
        by_hand = f"Once you are sure that the node is off, run `{replace_head_command(namespace, head)}`."
        step = "Kubernetes is about to replace the pod." if head.fails_over else by_hand
        yield f"The head is on node {head.node}, which does not answer. {step}"


def silent_sidecars(snapshot: Snapshot) -> Iterator[str]:
    """`up` knows that a report is new by the answer to its request, and this by its time."""
    reports: dict[str, Report | ScalerReport | None] = {"agent": snapshot.report, "autoscaler": snapshot.scaler}
    for sidecar, report in reports.items():
        if report:
            beat = datetime.strptime(report["heartbeat"], "%Y-%m-%dT%H:%M:%S%z")
            if (datetime.now(timezone.utc) - beat).total_seconds() > _STALE_SECONDS:
                yield f"The {sidecar} has not reported since {report['heartbeat']}."


def _scaling(api: Api, cluster: str, snapshot: Snapshot) -> WantedScaling:
    described = json.loads(dig(api.get("ConfigMap", f"{cluster}-scaling"), "data", SCALING_KEY, default="{}"))
    scaled = {name for name, each in snapshot.workloads.items() if is_autoscaled(each)}
    bounds = {
        each["deployment"]: (each["spec"]["minReplicas"], each["spec"]["maxReplicas"])
        for each in described.get("groups", [])
        if each["deployment"] in scaled
    }
    return WantedScaling(dig(snapshot.scaler, "request"), dig(snapshot.scaler, "scaling"), bounds)
