"""A Ray cluster: a head, its worker groups, and the settings that they share."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from .fields import (
    Count,
    Cpu,
    DnsName,
    Env,
    GroupName,
    Image,
    Memory,
    Model,
    PodTemplate,
    Seconds,
    SecretKey,
    Switch,
    TextOrSecret,
    matching,
)
from .groups import HEAD_GROUP, SECRET_VARIABLES, Group, Head, WorkerGroup
from .marks import ADDS_RESOURCES, FEATURE, LIVE, PLAIN, PlainIf, affects
from .models import ModelCache, ModelName, SourceOrSettings
from .scheduling import Scheduler
from .security import FIRST_WITH_AUTH, FIRST_WITH_GUARDED_AGENT, NetworkPolicy, Tls, explicit_off
from .tree import dig

OLDEST_RAY = (2, 46)
FALLBACK_SECONDS = 300
_Workers = dict[GroupName, Annotated[WorkerGroup, PLAIN]]
_Policy = Annotated[Switch[NetworkPolicy], BeforeValidator(explicit_off)]
_Version = Annotated[str, matching(r"\d+\.\d+(\.\w+)*", 32, "a version such as '2.61.0'")]


class Autoscaling(Model):
    """Adds workers when Ray has work that fits nowhere, and removes idle ones. It runs in the head's sidecar
    `autoscaler`, which the head's `pod_template` can change."""

    idle_timeout_seconds: Annotated[Seconds, LIVE] = 60
    """How long a worker may be idle before it is removed."""
    upscaling_mode: Annotated[Literal["default", "conservative"], LIVE] = "default"
    """`conservative` starts no more workers at once than the cluster already has."""
    fallback_seconds: Annotated[Seconds, Field(ge=10), LIVE] = FALLBACK_SECONDS
    """How long a new worker may fit on no node before its group counts as sold out, and another that can do the work
    is tried. A worker that has a node, and is pulling its image, is never given up for this."""
    cpu: Cpu = "500m"
    """The sidecar's CPU limit."""
    memory: Memory = "512Mi"
    """The sidecar's memory limit."""
    env: Env = Field(default_factory=dict)
    """Variables of the sidecar, such as `AUTOSCALER_UPDATE_INTERVAL_S`."""


class FaultTolerance(Model):
    """Keeps the head's state on a volume or in Redis, so that workers carry on while the head restarts."""

    volume_size: Memory = "1Gi"
    """Without Redis, the size of the head's volume."""
    storage_class: DnsName | None = None
    """Without Redis, the StorageClass of the head's volume. By default it is the cluster's default class."""
    redis_address: TextOrSecret | None = None
    """`host:port`, or a `redis://` or `rediss://` (TLS) URI. Without it, Ray's embedded store is used."""
    redis_username: TextOrSecret | None = None
    """The Redis user."""
    redis_password: TextOrSecret | None = None
    """The Redis password: a Pulumi secret, or a key of an existing Secret."""
    redis_ca: SecretKey | None = None
    """The certificate authority that signed Redis's certificate, if the system does not trust it."""
    storage_prefix: Annotated[str, matching(r"[-\w.]+", 128, "letters, digits, '-', '_' and '.'")] | None = None
    """The prefix of the cluster's storage namespace in Redis. A unique suffix is added each time a cluster is created,
    so that it never reads an earlier cluster's state."""
    cleanup_timeout_seconds: Annotated[Seconds, Field(ge=1), LIVE] = 60
    """How long the removal of a deleted cluster's keys may take."""

    @field_validator("redis_address")
    @classmethod
    def _whole_port(cls, address: str | SecretKey | None) -> str | SecretKey | None:
        """A port that comes from another stack is a float, and is formatted as 6379.0."""
        return re.sub(r"(:\d+)\.0$", r"\1", address) if isinstance(address, str) else address


class Cluster(Model):
    """A head and any number of worker groups."""

    image: Image | None = None
    """The image of the head and of every worker group, unless they set their own. It needs Python, Ray and a shell."""
    ray_version: Annotated[_Version | None, LIVE] = None
    """The Ray version in the image. You can leave it out for an official image, whose tag gives the version.
    Without either, Ray's ports are closed to other pods, as it may be too old to guard them."""
    env: Env = Field(default_factory=dict)
    """Environment variables of every Ray container. A Pulumi secret reaches the pod through a Kubernetes Secret."""
    head: Annotated[Head, PLAIN, affects("scaling"), affects("pod-group")] = Field(default_factory=Head)
    """The head pod."""
    workers: Annotated[_Workers, PLAIN, affects("scaling"), affects("pod-group")] = Field(default_factory=dict)
    """The worker groups, by name."""
    pod_template: Annotated[PodTemplate, SECRET_VARIABLES] = Field(default_factory=dict)
    """A partial PodTemplateSpec for the head and every worker group. A group's own `pod_template` is merged over it.
    The container name `ray` means the Ray container."""
    models: dict[ModelName, SourceOrSettings] = Field(default_factory=dict)
    """Models that every Ray pod finds in `/models/<name>`, such as `{"chat": "hf://Qwen/Qwen2.5-7B-Instruct"}`. They
    need a `model_cache`."""
    model_cache: Annotated[ModelCache | None, ADDS_RESOURCES] = None
    """The volume that holds the `models`, and any hub repository that `ray.serve.llm` names. `up` fills it first, so
    that no GPU waits for a download."""
    service_account: DnsName | None = None
    """An existing ServiceAccount for Ray's pods. Without one, the package creates one for a service's pods, and for the
    head of a job or of a cluster that autoscales or suspends itself. Other Ray pods use the namespace's default."""
    auth: Annotated[bool, PLAIN] = True
    """Whether Ray asks its clients for a token, which needs Ray 2.52 or later. With False, anyone who can reach the
    cluster can run code on it."""
    auth_token: Annotated[TextOrSecret | None, PlainIf(lambda token: isinstance(token, Mapping))] = None
    """A token of your own: a Pulumi secret, or a key of an existing Secret. Without it, one is generated."""
    tls: Annotated[Tls | None, PLAIN] = None
    """Turns on TLS between Ray's processes."""
    network_policy: Annotated[_Policy, PLAIN, FEATURE, LIVE, affects("network-policy")] = None
    """True adds a NetworkPolicy that lets only the cluster's own pods reach Ray's internal ports. Give settings in
    place of True to let in other pods too. If you leave it out while `auth` is on, and Ray is older than 2.54 or of
    an unknown version, a policy closes only the ports that the token cannot guard. With False there is no policy."""
    pod_security: Literal["restricted"] | None = None
    """Makes every pod pass this Pod Security level."""
    fault_tolerance: Annotated[Switch[FaultTolerance], PLAIN, ADDS_RESOURCES] = None
    """True, or settings, keeps workers running while the head restarts. The head's state is on a volume of its own,
    which needs Ray 2.57, or in a Redis that you name. A job cannot have it."""
    autoscaling: Annotated[Switch[Autoscaling], PLAIN, FEATURE, affects("scaling")] = None
    """True, or options, lets Ray's autoscaler size each group between `min_replicas` and `max_replicas`."""
    queue: Annotated[DnsName | None, ADDS_RESOURCES] = None
    """A Kueue LocalQueue in the namespace. The head and the workers are admitted together or not at all."""
    priority_class: DnsName | None = None
    """The name of the cluster's WorkloadPriorityClass in Kueue. It needs a `queue`."""
    max_queue_roles: Annotated[Count, Field(ge=1), LIVE] = 8
    """How many groups, counting the head as one, your version of Kueue accepts in one Workload. That is 8 up to Kueue
    0.17, 10 in 0.18, and 18 in later versions."""
    scheduler: Annotated[Scheduler | None, PLAIN, affects("pod-group")] = None
    """Hands the pods to a batch scheduler, which starts them together or not at all."""
    cluster_domain: DnsName = "cluster.local"
    """The DNS suffix of the Kubernetes cluster."""
    probes: bool = True
    """False leaves out the generated probes. A running pod then counts as healthy, and as able to take traffic."""
    wait_for_head: bool = True
    """False starts Ray on a worker at once, without waiting for the head to listen."""

    def groups(self) -> Iterator[tuple[str, Group]]:
        yield HEAD_GROUP, self.head
        yield from sorted(self.workers.items())

    @property
    def redis(self) -> FaultTolerance | None:
        return self.fault_tolerance if self.fault_tolerance and self.fault_tolerance.redis_address is not None else None

    @property
    def embedded_store(self) -> FaultTolerance | None:
        return None if self.redis else self.fault_tolerance

    @property
    def head_variables(self) -> dict[str, Any]:
        """Those of the image are not known."""
        in_template = {each["name"]: each.get("value") for each in dig(self.head.ray_container, "env", default=[])}
        return self.env | self.head.env | in_template

    def replicas_of(self, group: WorkerGroup) -> int:
        """The number of replicas that the group starts with, suspended or not."""
        default = 0 if self.autoscaling else 1
        wanted = max(default if group.replicas is None else group.replicas, group.min_replicas)
        return wanted if group.max_replicas is None else min(wanted, group.max_replicas)

    @property
    def sleeps(self) -> bool:
        """Whether it suspends itself when it is idle, which only a plain cluster can."""
        return False

    def scales_hosts(self, group: WorkerGroup) -> bool:
        """Whether it is a multi-host group whose replicas the autoscaler adds and removes."""
        return bool(self.autoscaling) and group.hosts > 1 and group.min_replicas != group.max_replicas

    def rendered_replicas(self, group: WorkerGroup) -> int:
        """Of a multi-host group. Each pod that it may ever have is a workload."""
        return (group.max_replicas or 0) if self.scales_hosts(group) else self.replicas_of(group)

    def pods_of(self, group: WorkerGroup) -> int:
        return 0 if group.suspend else self.replicas_of(group) * group.hosts

    def least_pods(self, group: WorkerGroup) -> int:
        """How many pods the group has whatever an autoscaler does. They are its part of a gang."""
        return group.min_replicas * group.hosts if self.autoscaling and not group.suspend else self.pods_of(group)

    def may_have_pods(self, group: WorkerGroup) -> bool:
        return bool(self.pods_of(group) or (self.autoscaling and not group.suspend and group.max_replicas != 0))

    @property
    def gang(self) -> dict[str, int] | None:
        """The groups' sizes, where every pod carries them, and a resize therefore replaces every pod."""
        if not self.queue and not (self.scheduler and self.scheduler.name == "yunikorn"):
            return None
        return {name: size for name, group in sorted(self.workers.items()) if (size := self.least_pods(group))}

    def image_of(self, group: Group) -> str | None:
        image: str | None = group.image or group.ray_container.get("image") or self.image
        return image

    @property
    def tagged_version(self) -> str | None:
        official = re.search(r"(?:^|/)rayproject/ray[-a-z]*:(\d+\.\d+)\.\d+", str(self.image_of(self.head)))
        return official[1] if official else None

    @property
    def version(self) -> tuple[int, int] | None:
        """Ray's major and minor version, where the spec tells it."""
        match = re.match(r"(\d+)\.(\d+)", self.tagged_version or self.ray_version or "")
        return (int(match[1]), int(match[2])) if match else None

    @property
    def lacks_auth(self) -> bool:
        """Whether Ray is known to ask for no token."""
        return not self.auth or (self.version or FIRST_WITH_AUTH) < FIRST_WITH_AUTH

    @property
    def guards_head(self) -> bool:
        """Whether the head's dashboard, client server and control store are known to ask for the token."""
        return bool(self.version) and not self.lacks_auth

    @property
    def has_unguarded_ports(self) -> bool:
        """Whether Ray may run code for a client that has no token."""
        return not self.auth or not self.version or self.version < FIRST_WITH_GUARDED_AGENT

    @property
    def policy(self) -> NetworkPolicy | None:
        """The network policy in force."""
        policy = self.network_policy or NetworkPolicy(closes="unguarded" if self.auth else "nothing")
        if policy.closes == "nothing" or (policy.closes == "unguarded" and not self.has_unguarded_ports):
            return None
        return policy
