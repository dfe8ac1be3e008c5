"""A component's state for people and scripts, from the cluster alone. It writes nothing."""

from collections import Counter
from typing import TypedDict

from ...agent.protocol import Application
from ...errors import RolloutError, Unreachable
from ...kube.client import Api
from ...kube.listed import ListedApi
from ...kube.snapshot import Pod, Snapshot
from ...loop.readiness import bounds, stage_of
from ...loop.scaling import size_when_awake
from ...loop.state import Generation, Phase
from ...spec.tree import Json, dig
from ..kinds import HAVE_CLIENTS, VERDICTS
from .components import FoundComponent, find_components
from .declaration import Declaration
from .gpus import held_gpus
from .hold import HoldOverview, hold_overview
from .problems import recent_problems
from .runs import RunOverview
from .verdict import Inspection, Verdict

_USUAL_KINDS = (
    *("Pod", "ConfigMap", "StatefulSet", "Deployment", "Service", "Secret", "EndpointSlice", "Event", "CronJob"),
    *("Role", "RoleBinding", "ServiceAccount", "PodDisruptionBudget", "Job"),
)


class NodeOverview(TypedDict):
    pod: str
    group: str
    state: str
    joined: bool
    takes_traffic: bool
    restarts: int


class ClusterOverview(TypedDict):
    name: str
    generation: int | None
    #: "queued", "suspended", and for a plain cluster "running", "asleep" or "waking".
    #: A job's is "idle", or "run" and the state of the run in progress. A generation may also be
    #: "starting", "candidate", "canary", "held", "serving", "draining", "standby", "kept",
    #: "stray" or "parked".
    state: str
    #: Its fraction of a service's requests.
    share: float | None
    healthy: bool
    #: What `up` would be waiting for.
    missing: list[str]
    images: list[str]
    revision: int | None
    created: str | None
    kept_until: str | None
    #: By type, which is empty where nothing tells it.
    gpus: dict[str, int]
    wanted_nodes: int
    nodes: list[NodeOverview]
    applications: dict[str, Application]
    problems: list[str]


class Overview(TypedDict):
    name: str
    namespace: str
    kind: str
    healthy: bool
    #: Why it is not healthy.
    causes: list[str]
    #: What has happened that a person should know, though it is over.
    notes: list[str]
    #: What the verdict leaves out, and why.
    unchecked: list[str]
    #: Where a service's rollout stands.
    phase: Phase
    #: The name of the cluster that the verdict is about.
    current: str
    clusters: list[ClusterOverview]
    #: A service's generation that waits to be promoted.
    hold: HoldOverview | None
    #: A job's, the latest last.
    runs: list[RunOverview]


def overview(api: Api, component: FoundComponent) -> Overview:
    inspection = Inspection(api, component)
    verdict, events = VERDICTS[component.kind](inspection), api.find("Event", {}, fields="type=Warning")
    unchecked = [f"You lack the right {right!r}." for right in inspection.unreadable.values()]
    if inspection.current.name not in inspection.declaration.clusters:
        unchecked.append("Changes by hand are found only after the next `pulumi up`, which records what is declared.")
    return Overview(
        name=component.name,
        namespace=api.namespace,
        kind=component.kind,
        healthy=not verdict.causes,
        causes=list(dict.fromkeys(verdict.causes)),
        notes=verdict.notes,
        unchecked=unchecked,
        phase=inspection.state.phase,
        current=inspection.current.name,
        clusters=[_cluster(inspection, verdict, inspection.state[name], events) for name in component.ordered],
        hold=hold_overview(inspection.state),
        runs=verdict.runs,
    )


def fleet(api: Api) -> list[Overview]:
    """Every component of the namespace, or of all, with the worst first. It leaves out the logs of crashes."""
    listed = ListedApi(api)
    listed.prefetch(_USUAL_KINDS)
    for kind in ("Pod", "Deployment", "Event"):
        listed.find(kind, {})  # Without these nothing can be told of any component.
    return sorted((_row(listed.within(each.namespace), each) for each in find_components(listed)), key=_rank)


def _row(api: Api, component: FoundComponent) -> Overview:
    """One that cannot be read hides no other. It has no clusters."""
    try:
        return overview(api, component)
    except Unreachable:
        raise
    except RolloutError as error:
        return Overview(
            name=component.name,
            namespace=api.namespace,
            kind=component.kind,
            healthy=False,
            causes=[f"It cannot be read: {error.cause}"],
            notes=[],
            unchecked=[],
            phase="steady",
            current=component.current,
            clusters=[],
            hold=None,
            runs=[],
        )


def spare_gpus(found: Overview) -> dict[str, int]:
    """Those of the generations that do not serve, by their states."""
    spare = Counter[str]()
    for cluster in found["clusters"]:
        if cluster["name"] != found["current"] and cluster["state"] != "serving":
            spare[cluster["state"]] += sum(cluster["gpus"].values())
    return dict(+spare)


def _rank(found: Overview) -> tuple[object, ...]:
    """What answers nobody comes before what is only not whole, and then the most GPUs that do not serve."""
    nodes = [node for cluster in found["clusters"] if cluster["name"] == found["current"] for node in cluster["nodes"]]
    is_down = not found["healthy"] and found["kind"] in HAVE_CLIENTS and not any(node["joined"] for node in nodes)
    spare, held = spare_gpus(found), sum(sum(cluster["gpus"].values()) for cluster in found["clusters"])
    order = is_down, not found["healthy"], spare.get("stray", 0), sum(spare.values()), held
    return *(-each for each in order), found["namespace"], found["name"]


def _cluster(inspection: Inspection, verdict: Verdict, generation: Generation, events: list[Json]) -> ClusterOverview:
    name, snapshot, declaration = generation.name, generation.snapshot, inspection.declaration
    workloads, missing = list(snapshot.workloads.values()), verdict.missing.get(name, [])
    wanted = sum(max(bounds(snapshot, workload)[0], size_when_awake(workload)) for workload in workloads)
    return ClusterOverview(
        name=name,
        generation=inspection.component.clusters[name],
        state=verdict.states[name],
        share=verdict.shares.get(name),
        healthy=not missing if verdict.missing else not verdict.causes,
        missing=missing,
        images=sorted({workload["spec"]["template"]["spec"]["containers"][0]["image"] for workload in workloads}),
        revision=dig(declaration.clusters, name, "revision"),
        created=min((workload["metadata"]["creationTimestamp"] for workload in workloads), default=None),
        kept_until=generation.kept_until,
        gpus=held_gpus(snapshot),
        wanted_nodes=wanted if any(generation.sizes.values()) else 0,
        nodes=[_node(snapshot, pod) for pod in snapshot.pods],
        applications=dig(snapshot.report, "applications", default={}),
        problems=[*_not_passed(declaration, name), *recent_problems(inspection.api, name, snapshot, events)],
    )


def _not_passed(declaration: Declaration, cluster: str) -> list[str]:
    """After an edit in place has failed, a service is healthy with the config that it had."""
    applied, passed = declaration.clusters.get(cluster), declaration.front
    if applied and passed and passed["cluster"] == cluster and applied["revision"] > passed["revision"]:
        latest, good = applied["revision"], passed["revision"]
        return [f"No `pulumi up` has succeeded for revision {latest}. The last to succeed was revision {good}."]
    return []


def _node(snapshot: Snapshot, pod: Pod) -> NodeOverview:
    joined = pod.alive and snapshot.has_joined(pod)
    if pod.alive or pod.cut_off:
        state = "joined" if joined else stage_of(pod)
    else:
        state = "ended" if pod.ended else "stopping"
    return NodeOverview(
        pod=pod.name, group=pod.group, state=state, joined=joined, takes_traffic=pod.serving, restarts=pod.restarts
    )
