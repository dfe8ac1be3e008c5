"""A RayJob: a runner, and a Ray cluster whose workloads wait at zero for it, unless the job runs on an existing one."""

from dataclasses import dataclass, replace

from ...agent.job_protocol import JOB_LABEL
from ...agent.protocol import AGENT_ROOT, SecretReference
from ...spec.fields import SecretKey
from ...spec.groups import Group, Head
from ...spec.kinds.job import ExistingCluster, RayJobSpec
from ...spec.security import CLIENT_TOKEN_KEY
from ...spec.tree import Json, dig
from ..alerts import cluster_alerts, job_alerts
from ..auth import token_source
from ..autoscaler import autoscaler_objects
from ..environment import variable
from ..files import AGENT_MOUNT, AGENT_PACKAGE, secrets_and_files
from ..idle import waking_rules
from ..instance import Instance, PodAdditions, grace_seconds
from ..monitoring import monitoring_objects
from ..network_policy import network_policy
from ..objects import client_objects, own_account
from ..own_secrets import own_secrets
from ..pod import head_account
from ..runner import STOP_SETTINGS, guard_objects, runner_objects
from ..runner_pod import Target, guard_container
from ..services import cluster_services
from ..sidecars import rule
from ..versions import Feature
from ..workloads import head_revision, pod_groups, ray_workloads, waiting_for_runs, workloads

#: The driver's 30 seconds, and then Ray's own.
_GRACE_SECONDS = 45
#: PYTHONPATH stays as it is, for the user's own hook.
_STOP_DRIVER = f"import sys; sys.path.append({AGENT_ROOT!r}); from {AGENT_PACKAGE}.stop_driver import main; main()"


@dataclass(frozen=True)
class JobInstance(Instance):
    """Its `generation` counts the edits that call for a new run.

    An edit can move a job to an existing cluster, and `replace` keeps an instance's class. So one class has both.
    """

    spec: RayJobSpec

    component_label = JOB_LABEL

    @property
    def replaces_lost_head(self) -> bool:
        """A head that is only cut off would go on running the job, so that is for the runner to decide."""
        return False

    @property
    def runs_always(self) -> bool:
        return False

    def alerts(self) -> list[Json]:
        own = [] if self.spec.existing_cluster else cluster_alerts(self)
        return [*own, *job_alerts(self, is_scheduled=bool(self.spec.schedule))]

    def render_shared(self) -> dict[str, Json]:
        if self.spec.existing_cluster:
            return monitoring_objects(self)
        objects = client_objects(self)
        del objects["head-svc"]  # Clients share the workers' own.
        return objects | own_account(self) | monitoring_objects(self)

    def render_cluster(self) -> dict[str, Json]:
        inputs = secrets_and_files(self, immutable=False)
        if existing := self.spec.existing_cluster:
            return inputs | runner_objects(self, self.spec, self._existing_target(existing))
        runners = {"podSelector": {"matchLabels": {JOB_LABEL: self.spec.name}}}
        return {
            **inputs,
            **cluster_services(self, head_revision(self)),
            **network_policy(self, runners),
            **guard_objects(self, head_account(self)),
            **autoscaler_objects(self, head_account(self)),
            **pod_groups(self, idle=True),
            **workloads(self),
            **runner_objects(self, self.spec, self._own_target()),
        }

    def render_front(self) -> dict[str, Json]:
        """Its pods exist only during a run, so no Gate stands between them and their clients."""
        return {}

    def render_workloads(self) -> dict[str, Json]:
        return {} if self.spec.existing_cluster else ray_workloads(self, head_revision(self))

    @property
    def groups(self) -> dict[str, Group]:
        return {} if self.spec.existing_cluster else super().groups

    def at_rest(self, workload: Json) -> Json:
        return waiting_for_runs(workload)

    def sidecars(self, ray: Json) -> list[Json]:
        return [guard_container(self, ray)]

    def pod_additions(self, group: Group) -> PodAdditions:
        usual, is_head = replace(super().pod_additions(group), variables=STOP_SETTINGS), isinstance(group, Head)
        # A driver that reserves nothing runs on the head.
        if not self.has(Feature.DURABLE_RUNS) or not (is_head or any(self.spec.driver.reserved.values())):
            return usual
        dashboard = f"{'127.0.0.1' if is_head else self.head_host}:{self.cluster.head.port('dashboard-port')}"
        hook = ["python3", "-BISc", _STOP_DRIVER]
        own = dig(group.ray_container, "lifecycle", "preStop")
        hook += [dashboard, group.node_type, *dig(own, "exec", "command", default=[])]
        return replace(
            usual,
            grace_seconds=grace_seconds(group, default=_GRACE_SECONDS),
            mounts=[AGENT_MOUNT],
            pre_stop=None if own and "exec" not in own else {"exec": {"command": hook}},
            pre_stop_includes_own=True,
            stays_on_lost_nodes=is_head,
        )

    def is_protected(self, group: Group) -> bool:
        """Its pods exist only during a run."""
        return self.has(Feature.DURABLE_RUNS)

    def _own_target(self) -> Target:
        return Target(
            dashboard=f"{self.head_host}:{self.cluster.head.port('dashboard-port')}",
            head=workloads(self)["head"]["spec"]["template"]["spec"],
            token=[] if self.cluster.lacks_auth else [variable(self, "RAY_AUTH_TOKEN", token_source(self))],
            secrets=own_secrets(self),
            # A Role cannot name pods that do not exist yet, nor select them by label.
            rules=[rule("", "pods", "list delete")],
        )

    def _existing_target(self, cluster: ExistingCluster) -> Target:
        usual = SecretKey.model_construct(secret=f"{cluster.name}-auth", key=CLIENT_TOKEN_KEY)
        token = variable(self, "RAY_AUTH_TOKEN", cluster.auth_token or usual)
        # A cluster that asks for no token has no such Secret.
        token["valueFrom"]["secretKeyRef"]["optional"] = not cluster.auth_token
        secrets = [
            SecretReference(name=name, key=None) for name in (f"{cluster.name}-raycluster-secrets", *cluster.secrets)
        ]
        return Target(
            dashboard=f"{cluster.name}-head-svc.{self.namespace}.svc:{cluster.dashboard_port}",
            head={"containers": [{"image": cluster.image}]},
            token=[token],
            secrets=secrets if self.has(Feature.BLANKS_OWN_SECRETS) else [],
            rules=[rule("", "pods", "list"), *waking_rules(cluster.name)] if self.has(Feature.DURABLE_RUNS) else [],
        )
