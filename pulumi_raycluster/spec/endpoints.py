"""How clients reach a cluster: its Services, Ingresses and routes, and the PodMonitor for Prometheus."""

from typing import Annotated, Literal

from pydantic import Field

from .fields import Annotations, Count, DnsLabel, DnsName, Host, KubernetesData, Labels, Model, Seconds, matching
from .marks import ADDS_RESOURCES, INTERPRETED, PLAIN, SELECTS_PORTS

NAME = r"[a-z]([-a-z0-9]*[a-z0-9])?"
ServiceName = Annotated[str, matching(NAME, 63, "lower-case letters, digits and '-', beginning with a letter")]
_Path = Annotated[str, matching(r"/\S*", 1024, "a path that begins with '/'")]


class ServiceOptions(Model):
    """Settings of a Kubernetes Service. Its selector and ports are derived."""

    name: Annotated[ServiceName | None, ADDS_RESOURCES] = None
    """Creates a second Service with this name and these settings. The Service with the usual name stays as well."""
    type: Literal["ClusterIP", "NodePort", "LoadBalancer"] = "ClusterIP"
    """The Service's type."""
    ports: Annotated[Annotated[list[str], Field(min_length=1)] | None, SELECTS_PORTS] = None
    """With a `name`, the only ports that the Service has, such as `["dashboard"]`."""
    labels: Labels = Field(default_factory=dict)
    """Further labels of the Service."""
    annotations: Annotations = Field(default_factory=dict)
    """Annotations of the Service, such as those of a cloud load balancer."""
    spec: Annotated[KubernetesData, SELECTS_PORTS, INTERPRETED] = Field(default_factory=dict)
    """A partial ServiceSpec, in camelCase, merged over the generated one. Ports merge by name."""


class Ingress(Model):
    """An Ingress with one rule."""

    host: Host | None = None
    """The host name to answer for. Any host is answered if this is left out."""
    path: _Path = "/"
    """The path to route."""
    path_type: Literal["Prefix", "Exact", "ImplementationSpecific"] = "Prefix"
    """How the ingress controller matches `path`."""
    class_name: DnsName | None = None
    """The IngressClass."""
    tls_secret: DnsName | None = None
    """The Secret that holds the certificate."""
    annotations: Annotations = Field(default_factory=dict)
    """Annotations for the ingress controller."""


class DashboardIngress(Ingress):
    """An Ingress to Ray's dashboard and Jobs API."""

    allow_unauthenticated: bool = False
    """True allows this Ingress although Ray asks for no token. Use it if the ingress controller authenticates users
    itself."""


class Gateway(Model):
    """Routes from a Gateway that exists: an HTTPRoute, and a GRPCRoute if Serve has gRPC."""

    name: DnsName
    """The Gateway's name."""
    namespace: DnsLabel | None = None
    """The Gateway's namespace. By default it is the service's."""
    listener: DnsName | None = None
    """The name of the one listener to attach to. By default the route attaches to every listener that admits it."""
    host: Host | None = None
    """The host name to answer for. By default it is the listener's."""
    path: _Path = "/"
    """The path to route."""
    path_type: Literal["PathPrefix", "Exact", "RegularExpression"] = "PathPrefix"
    """How the Gateway matches `path`."""
    scheme: Literal["http", "https"] = "http"
    """The listener's protocol. It is used only for the output `external_url`."""
    request_timeout_seconds: Annotated[Count, Field(le=99999)] | None = None
    """How long the Gateway waits for a reply over HTTP, where 0 is no limit. On GKE and Azure the default is no limit,
    and elsewhere it is the controller's, which may be 15."""
    policies: Literal["auto", "gke", "aws", "azure", "none"] = "auto"
    """Which cloud's policy objects `up` makes, so that the load balancer checks the right path and lets streams run. By
    default it goes by the controller that answers the route. On GKE, `request_timeout_seconds` needs `gke` here."""
    grpc: Annotated[bool | None, PLAIN] = None
    """Whether there is a GRPCRoute. By default there is one if the Serve config has gRPC servicers."""
    grpc_host: Host | None = None
    """The host name for gRPC, in place of `host`. Some controllers refuse both kinds of route on one name."""
    grpc_listener: DnsName | None = None
    """The listener for gRPC, in place of `listener`."""
    annotations: Annotations = Field(default_factory=dict)
    """Annotations of the routes."""
    accept_timeout_seconds: Annotated[Seconds, Field(gt=0)] = 300
    """How long `up` waits for the Gateway's controller to answer."""

    def has_grpc_route(self, grpc_port: int | None) -> bool:
        return bool(grpc_port) if self.grpc is None else self.grpc


class PodMonitor(Model):
    """A PodMonitor of the Prometheus Operator, for every Ray pod of the component."""

    labels: Labels = Field(default_factory=dict)
    """The labels by which your Prometheus selects PodMonitors, such as `{"release": "prometheus"}`."""
    interval_seconds: Annotated[Count, Field(ge=1)] | None = None
    """How often to scrape. By default it is Prometheus's own interval, or 30 for GKE's managed Prometheus."""


class Monitoring(PodMonitor):
    """Scraping, alert rules and a dashboard for the component."""

    labels: Labels = Field(default_factory=dict)
    """The labels by which your Prometheus selects monitors and rules, such as `{"release": "prometheus"}`."""
    prometheus: Annotated[Literal["operator", "gke", "azure"], PLAIN] = "operator"
    """Whose objects to make: the Prometheus Operator's, or those of GKE's or Azure's managed Prometheus. Azure keeps
    rules outside Kubernetes, so give the output `alert_rules` to a rule group there."""
    dashboard: Annotated[bool, PLAIN] = True
    """Whether to add a ConfigMap with a dashboard, labelled for Grafana's sidecar."""
