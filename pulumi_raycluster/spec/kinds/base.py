"""The arguments that every kind of component has, and what each kind must supply."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from ..cluster import Cluster
from ..endpoints import DashboardIngress, Monitoring, PodMonitor, ServiceOptions
from ..fields import Accepts, Archive, Asset, DnsLabel, Labels, Model, Seconds, Switch, Text
from ..groups import Group, Head
from ..marks import ADDS_RESOURCES, FEATURE, LIVE, MAY_BE_SECRET, PLAIN, SIZE, affects
from ..models import CachedModel, listed_models
from ..prices import Prices
from ..problems import Path, Problem
from ..serve import ServeConfig

NAME_RULE = "lower-case letters, digits and '-', beginning with a letter (`name` sets it apart from the Pulumi name)"
_File = Annotated[str, MAY_BE_SECRET, Accepts(bytes, PurePath, Asset, Archive)]
_DashboardIngress = Annotated[DashboardIngress, affects("head-ingress")]
_HeadService = Annotated[ServiceOptions, PLAIN, LIVE, affects("head-svc"), affects("head-named-svc")]
ServeService = Annotated[ServiceOptions, affects("serve-svc"), affects("serve-named-svc"), affects("network-policy")]


class Component(Model):
    """What a RayCluster, a RayService and a RayJob have in common."""

    kind: ClassVar[str]
    #: Where the arguments hold the cluster's settings.
    cluster_path: ClassVar[Path]

    name: str
    namespace: DnsLabel | None = None
    """The namespace, which must exist. By default it is the provider's, or else the kube context's."""
    labels: Labels = Field(default_factory=dict)
    """Labels of every object and pod."""
    files: Annotated[dict[str, _File], PLAIN, Accepts(PurePath, str, Archive)] = Field(default_factory=dict)
    """Code that every node can import. Give the path of a folder, an archive, or a dict from each file's relative path
    to its content. The limit is 8 MiB compressed."""
    exclude_files: Annotated[list[Annotated[str, PLAIN]], PLAIN] = Field(default_factory=list)
    """Patterns of files to leave out of a folder or an archive, written as in `.gitignore`. A pattern such as `!.env`
    ships a file that is left out by default."""
    restart_token: Annotated[Text | None, MAY_BE_SECRET] = None
    """Any text. Changing it replaces the pods, for example after a Secret managed elsewhere has changed."""
    suspend: Annotated[bool, LIVE, SIZE, affects("pod-group")] = False
    """True stops every pod. The Services stay, so the addresses are the same when you set it back to False."""
    head_service: _HeadService = Field(default_factory=ServiceOptions)
    """Settings of the Service `<name>-head-svc`."""
    dashboard_agent_service: Annotated[bool, PLAIN, LIVE] = False
    """Adds the Service `<name>-dashboard-svc`, which leads to the dashboard agent of every node."""
    dashboard_ingress: Annotated[_DashboardIngress | None, PLAIN, ADDS_RESOURCES, LIVE] = None
    """An Ingress to Ray's dashboard. Whoever it lets in can run code on the cluster."""
    pod_monitor: Annotated[Switch[PodMonitor], PLAIN, FEATURE, LIVE, affects("monitor")] = None
    """True, or settings, adds only a PodMonitor, which needs the Prometheus Operator. For alerts and a service's own
    metrics too, use `monitoring` in its place."""
    monitoring: Annotated[Switch[Monitoring], PLAIN, FEATURE, LIVE, affects("monitor"), affects("alerts")] = None
    """True, or settings, has Prometheus scrape the pods, and adds alert rules and a Grafana dashboard. By default it
    needs the Prometheus Operator."""
    prices: Annotated[Prices | None, LIVE] = None
    """With these, a preview says what an edit costs. By default they are the stack's config `raycluster:prices`."""
    timeout_seconds: Annotated[Seconds, Field(gt=0), LIVE] = 1800
    """How long `up` waits for the pods and applications."""
    unschedulable_timeout_seconds: Annotated[Seconds, LIVE] = 120
    """How long `up` waits for a pod that fits on no node, before it fails. While a node autoscaler says that a node
    is coming, it waits at least 15 minutes."""

    if TYPE_CHECKING:  # Each kind declares these, as fields or as properties.

        @property
        def cluster(self) -> Cluster: ...
        @property
        def serve_service(self) -> ServiceOptions | None: ...

    @property
    def serve_config(self) -> ServeConfig | None:
        return None

    @property
    def cached_models(self) -> list[CachedModel]:
        return listed_models(self.cluster.models)

    @property
    def hub_variables(self) -> dict[str, str]:
        """Those that an application gives the hub's client."""
        return {}

    @property
    def drain_seconds(self) -> tuple[float, float]:
        """The shortest and the longest time that pods stay once clients are no longer led to them."""
        return 0, 0

    @property
    def workers_head_service(self) -> ServiceOptions:
        """The settings of the Service through which workers reach the head. Those with a name make a second one."""
        return ServiceOptions() if self.head_service.name else self.head_service

    @property
    def worker_account(self) -> str | None:
        """The ServiceAccount of workers that are given none. With None they get the namespace's default."""
        return None

    def group_path(self, name: str, group: Group) -> Path:
        return (*self.cluster_path, "head") if isinstance(group, Head) else (*self.cluster_path, "workers", name)

    def check_rules(self) -> Iterator[Problem]:
        """Yields each broken rule between fields. A kind lists those of `checks/` that it shares, and then its own."""
        raise NotImplementedError

    def check_outline(self, outline: "Component") -> Iterator[Problem]:
        """The resources were chosen from `outline`, which is these arguments before their Outputs had resolved."""
        yield from ()
