"""The pods of a Ray cluster: a head and its worker groups."""

import re
from collections.abc import Iterator
from typing import Annotated, ClassVar

from pydantic import Field, field_validator

from .fields import (
    Amount,
    Count,
    Cpu,
    DnsLabel,
    DnsName,
    Env,
    GroupName,
    Image,
    KubernetesData,
    LabelKey,
    Labels,
    Memory,
    Model,
    Plain,
    SecretKey,
    TextOrSecret,
    matching,
)
from .start_params import DEFAULT_PORTS, StartParams, whole_number
from .tree import Json, dig

HEAD_GROUP = "headgroup"
OLDEST_RAY = (2, 46)
START_COMMAND_VARIABLE = "KUBERAY_GEN_RAY_START_CMD"


class Group(Model):
    """What the head and the worker groups have in common."""

    node_type: ClassVar[str]

    image: Image | None = None
    """The group's image, in place of the cluster's."""
    cpu: Cpu | None = None
    """The CPU request and limit of each pod. Ray counts it rounded up."""
    cpu_request: Cpu | None = None
    """A CPU request below `cpu`, or a request with no limit."""
    memory: Memory | None = None
    """The memory request and limit of each pod. It also sizes `/dev/shm`."""
    memory_request: Memory | None = None
    """A memory request below `memory`, or a request with no limit."""
    gpu: Count = 0
    """GPUs for each pod."""
    gpu_resource: LabelKey = "nvidia.com/gpu"
    """The Kubernetes resource that `gpu` counts, such as `amd.com/gpu` or `nvidia.com/mig-1g.10gb`."""
    object_store_memory: Memory | None = None
    """The size of Ray's object store. Ray takes 30% of the memory if this is left out."""
    resources: dict[str, Amount] = Field(default_factory=dict)
    """Custom Ray resources of each node, such as `{"slot": 2}`."""
    labels: Labels = Field(default_factory=dict)
    """Labels of the group's pods, which are also its Ray node labels."""
    env: Env = Field(default_factory=dict)
    """Variables of the Ray container, over the cluster's."""
    ray_start_params: StartParams = Field(default_factory=dict)
    """Flags of `ray start`, without dashes. They win over derived ones. A value of the form `$NAME` is expanded."""
    setup: str | None = None
    """Shell commands that run before Ray, in the same shell. If one fails, the pod fails."""
    shell: Annotated[list[str], Field(min_length=1)] = Field(default=["/bin/sh", "-c"])
    """The shell that runs `setup` and starts Ray."""
    command: Annotated[list[str], Field(min_length=1)] | None = None
    """Replaces the container's command. It must start Ray, which `$KUBERAY_GEN_RAY_START_CMD` does."""
    container_name: DnsLabel | None = None
    """The Ray container's name. By default it is `ray-head` or `ray-worker`."""
    pod_template: KubernetesData = Field(default_factory=dict)
    """A partial PodTemplateSpec, in camelCase, merged over the generated one by container name."""

    @property
    def ray_container_name(self) -> str:
        return self.container_name or f"ray-{self.node_type}"

    @property
    def ray_container(self) -> Json:
        """What `pod_template` says about the Ray container."""
        containers = dig(self.pod_template, "spec", "containers", default=[])
        return next((each for each in containers if dig(each, "name") == self.ray_container_name), {})

    @property
    def own_resources(self) -> Json:
        """The requests and limits that the typed fields ask for."""
        gpus = {self.gpu_resource: str(self.gpu)} if self.gpu else {}
        requests = {"cpu": self.cpu_request or self.cpu, "memory": self.memory_request or self.memory}
        limits = {"cpu": self.cpu, "memory": self.memory, **gpus}
        both = {"requests": requests, "limits": limits}
        return {side: {name: amount for name, amount in each.items() if amount} for side, each in both.items()}

    def container_resources(self, side: str) -> Json:
        """The Ray container's "requests" or "limits", from the typed fields and `pod_template` together."""
        amounts = self.own_resources[side] | dig(self.ray_container, "resources", side, default={})
        return {name: amount for name, amount in amounts.items() if amount is not None}

    @property
    def own_command(self) -> list[str]:
        """The command line that replaces the generated one, or nothing."""
        container = self.ray_container
        return [*(self.command or dig(container, "command", default=[])), *dig(container, "args", default=[])]

    def port(self, flag: str) -> int:
        return whole_number(self.ray_start_params.get(flag)) or DEFAULT_PORTS[flag]


class Head(Group):
    """The head pod, which runs Ray's control store and dashboard."""

    node_type = "head"

    @property
    def has_dashboard(self) -> bool:
        return self.ray_start_params.get("include-dashboard") != "false"


class WorkerGroup(Group):
    """Identical worker pods."""

    node_type = "worker"

    replicas: Count = 1
    """The number of pods, kept within the bounds."""
    min_replicas: Count = 0
    """The lower bound of `replicas`."""
    max_replicas: Count | None = None
    """The upper bound of `replicas`."""

    @property
    def size(self) -> int:
        wanted = max(self.replicas, self.min_replicas)
        return wanted if self.max_replicas is None else min(wanted, self.max_replicas)


class FaultTolerance(Model):
    """Keeps the head's state in Redis, so that workers carry on while the head restarts."""

    redis_address: TextOrSecret
    """`host:port`, or a `redis://` or `rediss://` (TLS) URI."""
    redis_username: TextOrSecret | None = None
    """The Redis user."""
    redis_password: TextOrSecret | None = None
    """The Redis password: a Pulumi secret, or a key of an existing Secret."""
    redis_ca: SecretKey | None = None
    """The certificate authority that signed Redis's certificate, if the system does not trust it."""
    storage_prefix: Annotated[str, matching(r"[-\w.]+", 128, "letters, digits, '-', '_' and '.'")] | None = None
    """The start of the storage namespace in Redis. Each incarnation of a cluster adds its own ending."""

    @field_validator("redis_address")
    @classmethod
    def _whole_port(cls, address: str | SecretKey) -> str | SecretKey:
        """A port that comes from another stack is a float, and is formatted as 6379.0."""
        return re.sub(r"(:\d+)\.0$", r"\1", address) if isinstance(address, str) else address


class Cluster(Model):
    """A head and any number of worker groups."""

    image: Image | None = None
    """The image of every group that names none. It needs Python, Ray and a shell."""
    ray_version: Annotated[str, matching(r"\d+\.\d+(\.\w+)*", 32, "a version such as '2.61.0'")] | None = None
    """The image's Ray version. It is read from the tag of an official image."""
    env: Env = Field(default_factory=dict)
    """Variables of every Ray container. A Pulumi secret reaches the pod through a Kubernetes Secret."""
    head: Annotated[Head, Plain()] = Field(default_factory=Head)
    """The head pod."""
    workers: Annotated[dict[GroupName, Annotated[WorkerGroup, Plain()]], Plain()] = Field(default_factory=dict)
    """The worker groups, by name."""
    service_account: DnsName | None = None
    """An existing ServiceAccount for all pods. Without one, a service creates its own."""
    fault_tolerance: Annotated[FaultTolerance | None, Plain()] = None
    """Turns on GCS fault tolerance."""
    cluster_domain: DnsName = "cluster.local"
    """The DNS suffix of the Kubernetes cluster."""

    def groups(self) -> Iterator[tuple[str, Group]]:
        yield HEAD_GROUP, self.head
        yield from sorted(self.workers.items())

    def image_of(self, group: Group) -> str | None:
        image: str | None = group.image or group.ray_container.get("image") or self.image
        return image

    @property
    def version(self) -> tuple[int, int] | None:
        """Ray's major and minor version, where the spec tells it."""
        official = re.search(r"(?:^|/)rayproject/ray[-a-z]*:(\d+\.\d+\.\d+)", str(self.image_of(self.head)))
        match = re.match(r"(\d+)\.(\d+)", self.ray_version or (official[1] if official else ""))
        return (int(match[1]), int(match[2])) if match else None
