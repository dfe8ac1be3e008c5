"""The RayCluster component."""

import json
from typing import TYPE_CHECKING, Any

import pulumi

from ..render.auth import token_value
from ..render.instance import Instance
from ..render.outputs import identity, ways_in
from ..render.runner import arguments_to_run_on
from ..render.services import addresses
from ..spec.components import RayClusterSpec
from .graph import Graph
from .planning import Planning
from .run import start_run

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ..args import RayClusterArgs

CLUSTER_TYPE = "raycluster:index:RayCluster"


def cluster_outputs(instance: Instance) -> dict[str, Any]:
    cluster = instance.cluster
    counts = {
        name: 0 if instance.spec.suspend else cluster.least_pods(group) for name, group in cluster.workers.items()
    }
    token = "" if cluster.lacks_auth else token_value(instance)
    found = {"namespace": instance.namespace, "worker_counts": counts, "auth_token": token}
    found["alert_rules"] = json.dumps(instance.alerts())
    return addresses(instance) | identity(instance) | ways_in(instance) | found


class RayCluster(pulumi.ComponentResource):
    """A Ray head and its worker groups. `pulumi up` succeeds once every pod has joined Ray."""

    namespace: pulumi.Output[str]
    """The namespace of every object."""
    head_service_name: pulumi.Output[str]
    """The name of the head's Service."""
    gcs_address: pulumi.Output[str]
    """`host:port` of Ray's control store, inside the Kubernetes cluster."""
    client_address: pulumi.Output[str]
    """The `ray://` address for `ray.init`, inside the Kubernetes cluster."""
    dashboard_url: pulumi.Output[str]
    """The URL of the dashboard and the Jobs API, inside the Kubernetes cluster."""
    auth_token: pulumi.Output[str]
    """The token for `RAY_AUTH_TOKEN`, as a secret. It is empty if Ray asks for none, or reads it from your Secret."""
    auth_secret_name: pulumi.Output[str]
    """The Secret that holds Ray's token, for a client's pod to read. It is empty if Ray asks for none."""
    auth_secret_key: pulumi.Output[str]
    """The token's key in that Secret."""
    service_account_name: pulumi.Output[str]
    """The ServiceAccount of the head, for example to bind a cloud identity to."""
    ports: pulumi.Output[dict[str, int]]
    """The ports of the Services by name, such as `dashboard`, `client`, `gcs-server`, `metrics` and `serve`."""
    external_dashboard_url: pulumi.Output[str]
    """The dashboard's URL from outside. It is empty unless `dashboard_ingress` has a host."""
    worker_counts: pulumi.Output[dict[str, int]]
    """The number of worker pods that `up` waits for, by group. Under autoscaling it is the minimum."""
    alert_rules: pulumi.Output[str]
    """The alert rules of `monitoring`, as a JSON list in Prometheus's own format."""
    models: pulumi.Output[dict[str, str]]
    """Each cached model's pin by its name, such as `hf://org/name@commit`."""
    queued: pulumi.Output[bool]
    """Whether the last `up` left the cluster in its queue, under `wait=False`. No worker has joined then."""

    def __init__(
        self, resource_name: str, opts: pulumi.ResourceOptions | None = None, **args: "Unpack[RayClusterArgs]"
    ) -> None:
        planning = Planning(RayClusterSpec, resource_name, args)
        with planning.as_properties(self, opts) as (properties, options):
            super().__init__(CLUSTER_TYPE, resource_name, properties, options)
        graph = Graph(self, resource_name, planning, opts)
        self._graph, self._run = graph, start_run(graph)
        outputs = {**graph.outputs(self._run, cluster_outputs), "queued": graph.found("queued", False)}
        outputs["models"] = graph.found("models", {})
        vars(self).update(outputs)
        self.register_outputs(outputs)


def describe_for_jobs(cluster: RayCluster) -> dict[str, pulumi.Output[Any]]:
    """What a job must know to run on the cluster. Each value comes once the cluster is ready."""
    return cluster._graph.outputs(cluster._run, arguments_to_run_on)
