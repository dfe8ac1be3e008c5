"""The RayService component."""

from typing import TYPE_CHECKING

import pulumi

from ..spec.components import RayServiceSpec
from .cluster import cluster_outputs
from .planning import Planning
from .wiring import Wiring

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ..args import RayServiceArgs

SERVICE_TYPE = "raycluster:index:RayService"


class RayService(pulumi.ComponentResource):
    """Ray Serve applications. New pods start beside the old ones, and take the traffic once they serve."""

    url: pulumi.Output[str]
    """The URL of the applications, inside the Kubernetes cluster."""
    generation: pulumi.Output[int]
    """The number of the generation that serves."""
    applications: pulumi.Output[dict[str, str]]
    """Each application's status when the last change was deployed."""
    namespace: pulumi.Output[str]
    """The namespace of every object."""
    serve_service_name: pulumi.Output[str]
    """The name of the stable Serve Service."""
    head_service_name: pulumi.Output[str]
    """The name of the stable head Service."""
    gcs_address: pulumi.Output[str]
    """`host:port` of Ray's control store, inside the Kubernetes cluster."""
    client_address: pulumi.Output[str]
    """The `ray://` address for `ray.init`, inside the Kubernetes cluster."""
    dashboard_url: pulumi.Output[str]
    """The URL of the dashboard and the Jobs API, inside the Kubernetes cluster."""
    auth_token: pulumi.Output[str]
    """The token for `RAY_AUTH_TOKEN`, as a secret. It is empty if Ray asks for none, or reads it from your Secret."""
    worker_counts: pulumi.Output[dict[str, int]]
    """The number of worker pods that `up` waits for, by group. Under autoscaling it is the minimum."""

    def __init__(
        self, resource_name: str, opts: pulumi.ResourceOptions | None = None, **args: "Unpack[RayServiceArgs]"
    ) -> None:
        planning = Planning(RayServiceSpec, resource_name, args)
        super().__init__(SERVICE_TYPE, resource_name, None, opts)
        wiring = Wiring(self, resource_name, planning, opts or pulumi.ResourceOptions())
        outputs = wiring.outputs(lambda instance: {**cluster_outputs(instance), "generation": instance.generation})
        outputs["applications"] = wiring.found("applications", {})
        vars(self).update(outputs)
        self.register_outputs(outputs)
