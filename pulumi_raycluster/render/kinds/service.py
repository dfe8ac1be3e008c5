"""One generation of a RayService: a Ray cluster with the agent, whose pods take Serve's traffic."""

import json
from dataclasses import dataclass, field, replace

from ...agent.protocol import AGENT_ADDRESS_VARIABLE, AGENT_ROOT, POD_NODE_LABEL, USER_CALLBACK_VARIABLE
from ...spec.components import RayServiceSpec
from ...spec.endpoints import Gateway, Ingress
from ...spec.groups import Group, Head
from ...spec.guards import Canary
from ...spec.owned import PREFIX, SERVE_LABEL
from ...spec.placeholders import digest
from ...spec.ports import AGENT_PORT
from ...spec.serve import ServeConfig
from ...spec.tree import Json, dig
from .. import hub_token
from ..agent import agent_container, agent_objects
from ..alerts import service_alerts
from ..autoscaler import autoscaler_objects
from ..files import AGENT_MOUNT, AGENT_PACKAGE, AGENT_PATH, secrets_and_files
from ..instance import Instance, PodAdditions, WrappedVariable, grace_seconds
from ..labels import GENERATION_LABEL, SERVICE_LABEL, is_host
from ..monitoring import monitoring_objects
from ..network_policy import network_policy
from ..objects import client_objects, own_account
from ..pod import head_account
from ..redis import storage_objects
from ..services import HEALTH_PATH, cluster_services, preview_service
from ..shape import with_shape
from ..versions import Feature
from ..workloads import pod_groups, ray_workloads, without_pods, workloads

_ENDPOINT_REMOVAL_SECONDS = 5
#: As long as the cluster autoscaler waits for a pod by default. A worker that holds nothing any more stops at once.
_EVICTION_SECONDS = 600
_RAY_DRAIN_SECONDS = 30
#: Longer than the slowest load balancer takes to drop a head that the service outlives.
_LINGERING_HEAD_SECONDS = 240
#: The shell is process 1 while it waits for the head, and would ignore the signal.
_END_ON_SIGTERM = "trap 'exit 0' TERM"
_PROXY_CALLBACK = WrappedVariable(
    name="RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH",
    value=f"{AGENT_PACKAGE}.middleware.proxy_middlewares",
    saved_as=USER_CALLBACK_VARIABLE,
)
_HAPROXY = WrappedVariable(
    name="RAY_SERVE_HAPROXY_BINARY_PATH", value=f"{AGENT_PATH}/haproxy_wrapper.py", saved_as="RAYCLUSTER_USER_HAPROXY"
)
#: Serve reloads HAProxy whenever an ingress scales, and by default cuts what is still open two minutes later.
_HAPROXY_SETTINGS = {"RAY_SERVE_HAPROXY_HARD_STOP_AFTER_S": "3600"}
#: A lost node closes no connection, and by default a worker would wait two minutes on the one to the old head.
_FAILOVER_SETTINGS = {"RAY_grpc_client_keepalive_timeout_ms": "20000"}
_RAY_SETTINGS = {
    "RAY_OVERRIDE_LABELS": json.dumps({POD_NODE_LABEL: "$(RAY_CLOUD_INSTANCE_ID)"}),
    # Proxies must not block on a head that is away.
    "RAY_timeout_ms_task_wait_for_death_info": "0",
    "RAY_gcs_server_request_timeout_seconds": "5",
    "RAY_SERVE_KV_TIMEOUT_S": "5",
    # Serve's default of 30 would use up the whole of Ray's own drain.
    "RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S": "10",
}


@dataclass(frozen=True)
class ServiceInstance(Instance):
    spec: RayServiceSpec
    #: If it is held, the number of the generation that keeps serving.
    held_behind: int = field(default=0, compare=False)

    component_label = SERVICE_LABEL

    @property
    def service(self) -> str:
        return self.spec.name

    def render_shared(self) -> dict[str, Json]:
        return own_account(self) | monitoring_objects(self)

    def alerts(self) -> list[Json]:
        return service_alerts(self, (self.spec.canary or Canary()).max_error_rate)

    def render_cluster(self) -> dict[str, Json]:
        return {
            **secrets_and_files(self, immutable=True),
            **cluster_services(self, {}, agent=AGENT_PORT),
            **storage_objects(self),
            **network_policy(self),
            **agent_objects(self, self.spec, head_account(self)),
            **autoscaler_objects(self, head_account(self)),
            **pod_groups(self, idle=self.spec.suspend),
            **workloads(self),
        }

    def render_front(self) -> dict[str, Json]:
        objects = client_objects(self.serving)
        for manifest in objects.values() if self.spec.holds else ():
            # The Plan does not know what serves. With this, it sees that a promotion edits these Services.
            if manifest["kind"] == "Service":
                manifest["metadata"].setdefault("annotations", {})[PREFIX + "promotes"] = "false"
        return objects

    def render_preview(self) -> dict[str, Json]:
        return {"preview-svc": preview_service(self)} if self.has(Feature.HOLDS) else {}

    @property
    def serving(self) -> "ServiceInstance":
        return replace(self, generation=self.held_behind, held_behind=0) if self.held_behind else self

    def render_workloads(self) -> dict[str, Json]:
        # A new generation's gang must not evict any worker of the old one.
        found = ray_workloads(self, {}, elastic_priority_class=self.cluster.priority_class)
        if self.has(Feature.STEPS_BY_REPLICA):
            found["head"] = with_shape(found["head"], self.spec)
        return found

    @property
    def name(self) -> str:
        return f"{self.spec.name}-{self.generation}"

    @property
    def storage_name(self) -> str:
        return f"{self.name}-{digest(self.cluster.image_of(self.cluster.head), 6)}"

    @property
    def cluster_labels(self) -> dict[str, str]:
        return super().cluster_labels | {GENERATION_LABEL: str(self.generation)}

    @property
    def serve(self) -> ServeConfig:
        return self.spec.serve_config

    @property
    def serve_selector(self) -> dict[str, str]:
        return {SERVE_LABEL: "true"}

    @property
    def serve_ingress(self) -> Ingress | None:
        return self.spec.ingress

    @property
    def gateway(self) -> Gateway | None:
        return self.spec.gateway

    @property
    def longest_wait(self) -> float:
        canary = self.spec.canary
        return self.spec.timeout_seconds + (canary.seconds * canary.MOST_PERIODS if canary else 0)

    def as_pulumi_creates(self, workload: Json) -> Json:
        moves_hosts = self.has(Feature.STEPS_BY_REPLICA) and not (self.cluster.queue or self.cluster.scheduler)
        moves = workload["kind"] == "Deployment" or (moves_hosts and is_host(workload))
        return without_pods(workload) if moves and self.spec.strategy == "stepwise" else workload

    def sidecars(self, ray: Json) -> list[Json]:
        return [agent_container(self, ray, self.spec.head_failover)]

    def pod_additions(self, group: Group) -> PodAdditions:
        head = isinstance(group, Head)
        takes_traffic = self.spec.serve_on_head if head else self._proxies_on_workers
        proxy = {"port": self.serve.http_port, "path": HEALTH_PATH, "scheme": self.serve.scheme.upper()}
        wraps_haproxy, fenced = self.has(Feature.DRAINS_FAST_MODES), head and bool(self.spec.head_failover)
        fails_over = fenced or (head and self.replaces_lost_head)
        moves_replicas = self.has(Feature.MOVES_REPLICAS) and not head
        grace, ray_seconds, pre_stop = self._stopping(group, moves_replicas=moves_replicas)
        has_failover = self.spec.head_failover or self.replaces_lost_head
        hides_token = self.has(Feature.HIDES_HUB_TOKEN)
        return PodAdditions(
            # With any other, a deleted pod stays until its kubelet says that it has stopped.
            grace_seconds=0 if fails_over else grace,
            ray_seconds=ray_seconds,
            labels={SERVE_LABEL: str(takes_traffic).lower()},
            variables={AGENT_ADDRESS_VARIABLE: f"{'127.0.0.1' if head else self.head_host}:{AGENT_PORT}"}
            | _RAY_SETTINGS
            | (_HAPROXY_SETTINGS if wraps_haproxy else {})
            | (hub_token.PRELOAD if hides_token else {})
            | (_FAILOVER_SETTINGS if has_failover and not head else {}),
            # The image or a ConfigMap may turn HAProxy on, so every pod is ready for it.
            wrapped_variables=[_PROXY_CALLBACK, _HAPROXY] if wraps_haproxy else [_PROXY_CALLBACK],
            prelude=[_END_ON_SIGTERM] * moves_replicas + hub_token.prelude(self.cluster) * hides_token,
            borrowed_variables=hub_token.from_head(self.cluster, group) if hides_token else [],
            mounts=[AGENT_MOUNT],
            import_paths=[AGENT_ROOT],
            # Serve runs the wrapper of HAProxy as a program.
            code_mode=0o555 if wraps_haproxy else None,
            readiness=proxy if takes_traffic else None,
            pre_stop=None if fenced else pre_stop,
            leaves_lost_nodes=fails_over if head else self.has(Feature.LEAVES_LOST_NODES),
            fenced=fenced,
        )

    @property
    def _proxies_on_workers(self) -> bool:
        if self.has(Feature.DRAINS_FAST_MODES) and self.spec.proxy_forced_to_head:
            return False
        return self.serve.proxies_on_workers

    def _stopping(self, group: Group, *, moves_replicas: bool) -> tuple[int, int, Json]:
        """Returns the grace period, its end that is for Ray's own drain, and the preStop hook that uses the rest.

        The hook moves the pod's own clients away, and then a worker's replicas.
        """
        head, has_store = isinstance(group, Head), bool(self.cluster.fault_tolerance)
        lingers = head and has_store and self.spec.serve_on_head and self.has(Feature.REPLACES_LOST_HEAD)
        if dig(group.ray_container, "lifecycle", "preStop"):
            # The user's hook replaces this one, which is all that uses a long grace period or cuts it short.
            moves_replicas = lingers = False
        usual = _EVICTION_SECONDS if moves_replicas else _LINGERING_HEAD_SECONDS if lingers else 30 if head else 60
        grace = grace_seconds(group, default=usual)
        ray_seconds = min(grace // 2, _RAY_DRAIN_SECONDS) if moves_replicas or lingers else grace // 2
        # Without a store nothing answers once the head is gone, so lingering only delays the next head.
        least = 0 if head and not has_store else min(ray_seconds, _ENDPOINT_REMOVAL_SECONDS)
        seconds = [least, grace - ray_seconds, 0] if lingers else [least, ray_seconds]
        seconds += [grace - ray_seconds] if moves_replicas and grace else []
        # A command of the user's own may need all of the grace period that they gave it.
        is_theirs = group.own_command and grace_seconds(group, default=0)
        seconds += [ray_seconds] if (moves_replicas or lingers) and grace and not is_theirs else []
        command = ["python3", "-IS", f"{AGENT_PATH}/pre_stop.py", *map(str, seconds)]
        return grace, ray_seconds, {"exec": {"command": command}}
