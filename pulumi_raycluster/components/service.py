"""The RayService component."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pulumi

from ..plan.standby import load_standby, standby_instance
from ..render.instance import Instance
from ..render.kinds.service import ServiceInstance
from ..render.objects import cluster_objects_for_pulumi, preview_objects, shared_objects
from ..render.services import preview_url
from ..spec.components import RayServiceSpec
from .background import given
from .children import register_objects
from .cluster import CLUSTER_TYPE, cluster_outputs
from .graph import Graph, Outcome
from .planning import Mode, Planned, Planning
from .run import start_run
from .stages import Stage

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ..args import RayServiceArgs

SERVICE_TYPE = "raycluster:index:RayService"


class _ServiceGraph(Graph):
    """The generation is a component inside the service, named by the number that the Plan picks."""

    def _register_clusters(self, planned: Planned) -> list[pulumi.CustomResource]:
        if preview_objects(planned.instance):
            behind = planned.instance, self._passed, self.hooks, [self._gate]
            self.fronts.append(Stage(self.component, self.name, preview_objects, *behind))
        if planned.mode is Mode.SKIPPED:
            return []
        name, generation = self._generation(planned.instance.generation)
        hold = self._register_cluster(generation, name, planned)
        generation.register_outputs({})
        return [hold]

    async def apply_gate(self, planned: Planned, outcome: Outcome) -> Planned:
        passed = await super().apply_gate(planned, outcome)
        if passed.mode is Mode.SKIPPED:
            return passed
        behind = int(await self.gate_output("held_behind").future() or 0)
        kept = load_standby(await self.gate_output("previous" if behind else "standby").future())
        if kept and kept["generation"] != planned.instance.generation:
            instance = standby_instance(planned.instance, planned.record, kept, serves=bool(behind))
            self._register_standby(replace(planned, instance=instance))
        assert isinstance(passed.instance, ServiceInstance)
        return replace(passed, instance=replace(passed.instance, held_behind=behind)) if behind else passed

    def _register_standby(self, standby: Planned) -> None:
        """Or the one that serves during a hold. Its objects stay as the state has them.

        What is rendered here counts only for one that has gone.
        """
        name, generation = self._generation(standby.instance.generation)
        objects = cluster_objects_for_pulumi(standby.instance)
        after = [self.planning.resource, *self.stages[0].resources]
        unchanged = pulumi.ResourceOptions(ignore_changes=["*"])
        # Its pods' account stays too, where the wanted generation has moved to one of the user's.
        shared = shared_objects(standby.instance)
        if "account" in shared.keys() - shared_objects(self.planning.outline).keys():
            account = {"account": shared["account"]}
            after += register_objects(
                self.component, self.name, account, lambda key: given(account[key]), unchanged, after
            ).values()
        children = register_objects(generation, name, objects, lambda key: given(objects[key]), unchanged, after)
        self._register_hold(generation, name, given(standby), list(children.values()))
        generation.register_outputs({})

    def _generation(self, number: int) -> tuple[str, pulumi.ComponentResource]:
        name = f"{self.name}-{number}"
        # Protecting a service must not keep its old generations from going.
        options = pulumi.ResourceOptions(parent=self.component, protect=False)
        return name, pulumi.ComponentResource(CLUSTER_TYPE, name, None, options)


def _service_outputs(instance: Instance) -> dict[str, Any]:
    return {
        **cluster_outputs(instance),
        "generation": instance.serving.generation,
        "preview_url": preview_url(instance),
    }


class RayService(pulumi.ComponentResource):
    """Ray Serve applications. New pods start beside the old ones, and take the traffic once they serve."""

    url: pulumi.Output[str]
    """The URL of the applications, inside the Kubernetes cluster."""
    preview_url: pulumi.Output[str]
    """The URL of the held version, or else of the one that serves, inside the Kubernetes cluster."""
    external_url: pulumi.Output[str]
    """The applications' URL from outside. It is empty unless `gateway`, `ingress` or a load balancer has a host."""
    generation: pulumi.Output[int]
    """The number of the generation that serves."""
    applications: pulumi.Output[dict[str, str]]
    """Each application's status when the last change was deployed."""
    alert_rules: pulumi.Output[str]
    """The alert rules of `monitoring`, as a JSON list in Prometheus's own format."""
    models: pulumi.Output[dict[str, str]]
    """Each cached model's pin by its name, such as `hf://org/name@commit`."""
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

    def __init__(
        self, resource_name: str, opts: pulumi.ResourceOptions | None = None, **args: "Unpack[RayServiceArgs]"
    ) -> None:
        planning = Planning(RayServiceSpec, resource_name, args)
        with planning.as_properties(self, opts) as (properties, options):
            super().__init__(SERVICE_TYPE, resource_name, properties, options)
        graph = _ServiceGraph(self, resource_name, planning, opts)
        outputs = {**graph.outputs(start_run(graph), _service_outputs), "applications": graph.found("applications", {})}
        outputs["models"] = graph.found("models", {})
        vars(self).update(outputs)
        self.register_outputs(outputs)
