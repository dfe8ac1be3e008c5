"""Why a component is not healthy, by the state that `up` acts on, from the cluster alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...agent.protocol import HEARTBEAT_SECONDS, Report
from ...agent.scaler_protocol import ScalerReport
from ...kube.client import Api
from ...kube.clock import Clock
from ...kube.rights import missing_rights
from ...kube.snapshot import Snapshot
from ...loop.state import Generation, observe
from ...render.labels import OWNER_LABEL, mark_of
from ...spec.tree import dig
from ..wait.diagnosis import replace_head_command
from .acceptance import unaccepted_routes
from .components import FoundComponent
from .declaration import read_declaration
from .drift import differences
from .runs import RunOverview
from .way_in import is_for_clients, read_routes

#: Wide, since it compares the head's clock with this machine's.
_STALE_SECONDS = 6 * HEARTBEAT_SECONDS


@dataclass(frozen=True)
class Verdict:
    """What a kind makes of an inspection."""

    #: Why the component is not healthy.
    causes: list[str]
    #: For each cluster, its state in a word or two, what it lacks, and its share of a service's requests.
    states: dict[str, str]
    missing: dict[str, list[str]] = field(default_factory=dict)
    shares: dict[str, float] = field(default_factory=dict)
    runs: list[RunOverview] = field(default_factory=list)
    #: What has happened that a person should know, though it is over.
    notes: list[str] = field(default_factory=list)


class Inspection:
    """A component's state and its declaration, with the tests that the kinds share."""

    def __init__(self, api: Api, component: FoundComponent) -> None:
        self.api, self.component = api, component
        self.state = observe(api, component.identity, component.clusters)
        self.declaration = read_declaration(api, component.name, component.identity.owner)
        passed = dig(self.declaration.front, "cluster")
        is_lost = not self.state.serving and passed in component.clusters
        #: The cluster that the verdict is about.
        self.current = self.state[passed if is_lost else component.current]
        self._declared = self.declaration.objects_of(self.current.name)
        kinds = sorted({found["kind"] for found in self._declared} | {"EndpointSlice"})
        #: The rights that are missing, by kind.
        self.unreadable = missing_rights(api, dict.fromkeys(kinds, ("list",)))

    def drift(self) -> Iterator[str]:
        for kind in sorted({declared["kind"] for declared in self._declared} - set(self.unreadable)):
            listed = self.api.find(kind, {OWNER_LABEL: self.component.identity.owner}, metadata_only=kind == "Secret")
            live = {found["metadata"]["name"]: found for found in listed}
            for declared in (declared for declared in self._declared if declared["kind"] == kind):
                subject = f"{kind} {declared['name']!r}"
                if not (found := live.get(declared["name"])):
                    yield f"{subject} is missing."
                elif mark_of(found) == declared["mark"]:
                    changes = differences(declared["body"], found)
                    is_asleep = self.current.snapshot.orders.sleep
                    yield from (f"{subject} {it}." for it in changes if not (is_asleep and it.path[-1] == "replicas"))

    def missing(self, generation: Generation) -> list[str]:
        """Returns what `up` would be waiting for."""
        name, snapshot = generation.name, generation.snapshot
        if not any(generation.sizes.values()):
            return [] if dig(self.declaration.clusters, name, "suspended") else [f"{name} has no pods."]
        pending = [f"{name} is not ready: {generation.missing}."] if generation.missing else []
        return [*_lost_head(self.api.namespace, snapshot), *pending, *_silent_sidecars(self.api.clock, snapshot)]

    def state_of(self, generation: Generation, running: str) -> str:
        """For the cluster that clients are led to. `running` is the kind's word for one that runs."""
        if is_queued(generation):
            return "queued"
        is_suspended = dig(self.declaration.clusters, generation.name, "suspended", default=True)
        return "suspended" if is_suspended and not any(generation.sizes.values()) else running

    def closed_ways(self, service: str) -> Iterator[str]:
        """Yields why a request would not arrive. `service` ends the name of the Service that there must be."""
        component, owner = self.component, self.component.identity.owner
        names = [found["metadata"]["name"] for found in component.services if is_for_clients(found)]
        if (usual := f"{component.name}-{service}") not in names:
            yield f"Service {usual!r} is missing."
        if self.state_of(self.current, "running") != "running" or "EndpointSlice" in self.unreadable:
            return
        # In the middle of a switch, the Services lead to two generations.
        overlap = self.state.overlap
        selected = {self.current.name, *self.state.services.values(), *([overlap.old, overlap.new] if overlap else [])}
        pods = [pod for name in selected for pod in self.state[name].snapshot.pods]
        yield from filter(
            None, (route.problem(self.current.name, pods) for route in read_routes(self.api, owner, names))
        )
        yield from unaccepted_routes(self.api, owner, self._declared, list(self.unreadable))


def is_queued(generation: Generation) -> bool:
    return bool(generation.snapshot.head and generation.snapshot.head.queued)


def _lost_head(namespace: str, snapshot: Snapshot) -> Iterator[str]:
    if head := snapshot.lost_head:
        by_hand = f"Once you are sure that the node is off, run `{replace_head_command(namespace, head)}`."
        step = "Kubernetes is about to replace the pod." if head.fails_over else by_hand
        yield f"The head is on node {head.node}, which does not answer. {step}"


def _silent_sidecars(clock: Clock, snapshot: Snapshot) -> Iterator[str]:
    """`up` knows that a report is new by the answer to its request, and this by its time."""
    reports: dict[str, Report | ScalerReport | None] = {"agent": snapshot.report, "autoscaler": snapshot.scaler}
    for sidecar, report in reports.items():
        if report and clock.seconds_since(report["heartbeat"]) > _STALE_SECONDS:
            yield f"The {sidecar} has not reported since {report['heartbeat']}."
