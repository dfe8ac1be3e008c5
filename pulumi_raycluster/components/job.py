"""The RayJob component."""

import json
from typing import TYPE_CHECKING, Any

import pulumi

from ..render.instance import Instance
from ..render.outputs import identity
from ..render.runner import starter_role_name
from ..spec.components import RayJobSpec
from .cluster import RayCluster, describe_for_jobs
from .graph import Graph
from .planning import Planning
from .run import start_run

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ..args import RayJobArgs

JOB_TYPE = "raycluster:index:RayJob"


def _job_outputs(instance: Instance) -> dict[str, Any]:
    assert isinstance(instance.spec, RayJobSpec)
    role = starter_role_name(instance) if instance.spec.on_demand else ""
    own = {"namespace": instance.namespace, "name": instance.name, "revision": instance.generation}
    return own | {"run_role_name": role, "alert_rules": json.dumps(instance.alerts())} | identity(instance)


def _on_cluster(name: str, cluster: object, args: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(cluster, RayCluster):
        raise pulumi.RunError(f"RayJob {name!r}: `on` must be a RayCluster. For any other, set `existing_cluster`.")
    if given := sorted(key for key in ("existing_cluster", "namespace") if args.get(key)):
        raise pulumi.RunError(f"RayJob {name!r}: `{given[0]}` is taken from the cluster in `on`; remove it.")
    found = describe_for_jobs(cluster)
    existing = {key: found[key] for key in ("name", "image", "dashboard_port", "secrets")} | {
        "auth_token": found["token_source"]
    }
    runner = args.get("runner") or {}
    if isinstance(runner, dict):
        runner = {key: found[key] for key in ("restricted", "pod_template")} | runner
    return {**args, "namespace": found["namespace"], "existing_cluster": existing, "runner": runner}


class RayJob(pulumi.ComponentResource):
    """A Ray job that runs once for each revision, on a schedule or on demand. `pulumi up` succeeds once the job has."""

    namespace: pulumi.Output[str]
    """The namespace of every object."""
    name: pulumi.Output[str]
    """The job's Kubernetes name, which `pulumi-raycluster status` and `logs` take."""
    auth_secret_name: pulumi.Output[str]
    """The Secret that holds Ray's token, for a client's pod to read. It is empty if Ray asks for none."""
    auth_secret_key: pulumi.Output[str]
    """The token's key in that Secret."""
    service_account_name: pulumi.Output[str]
    """The ServiceAccount of the head, for example to bind a cloud identity to."""
    run_role_name: pulumi.Output[str]
    """With `on_demand`, the Role that `pulumi-raycluster run` needs, for a pipeline's account. Else it is empty."""
    alert_rules: pulumi.Output[str]
    """The alert rules of `monitoring`, as a JSON list in Prometheus's own format."""
    models: pulumi.Output[dict[str, str]]
    """Each cached model's pin by its name, such as `hf://org/name@commit`."""
    revision: pulumi.Output[int]
    """The number of edits that have called for a new run. A resource that uses it waits for the run's success."""

    def __init__(
        self,
        resource_name: str,
        opts: pulumi.ResourceOptions | None = None,
        *,
        on: RayCluster | None = None,
        **args: "Unpack[RayJobArgs]",
    ) -> None:
        planning = Planning(RayJobSpec, resource_name, args if on is None else _on_cluster(resource_name, on, {**args}))
        with planning.as_properties(self, opts) as (properties, options):
            super().__init__(JOB_TYPE, resource_name, properties, options)
        graph = Graph(self, resource_name, planning, opts)
        outputs = {**graph.outputs(start_run(graph), _job_outputs), "models": graph.found("models", {})}
        vars(self).update(outputs)
        self.register_outputs(outputs)
