"""The head and the worker groups."""

import re
from typing import Annotated, ClassVar

from pydantic import Field

from .fields import (
    Amount,
    Count,
    Cpu,
    DnsLabel,
    DnsName,
    Env,
    Image,
    LabelKey,
    Labels,
    LabelValue,
    Memory,
    Model,
    PodTemplate,
    Seconds,
)
from .marks import LIVE, MAY_BE_SECRET, PLAIN, SIZE, Inside
from .scheduling import Topology
from .start_params import DEFAULT_PORTS, StartParams, parse_resources, whole_number
from .tree import Json, dig

HEAD_GROUP = "headgroup"
#: A known shell and its flags, with no script.
SHELL_ALONE = re.compile(r"(\S*/)?(a|ba|da|k|z)?sh( -[-\w]*)*")
SCRIPT_FLAG = re.compile(r"-\w*c\w*")
SECRET_VARIABLES = Inside(MAY_BE_SECRET, "spec.containers.*.env.*.value", "spec.initContainers.*.env.*.value")
PROBE_HANDLERS = ("exec", "grpc", "httpGet", "tcpSocket")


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
    ephemeral_storage: Memory | None = None
    """The request and limit of each pod for the node's disk, which holds installed packages, downloaded weights, logs
    and spilled objects. GKE Autopilot allows 1 GiB without it."""
    ephemeral_storage_request: Memory | None = None
    """A request below `ephemeral_storage`, or a request with no limit."""
    gpu: Count = 0
    """GPUs for each pod."""
    gpu_resource: LabelKey = "nvidia.com/gpu"
    """The Kubernetes resource that `gpu` counts, such as `amd.com/gpu` or `nvidia.com/mig-1g.10gb`."""
    gpu_type: Annotated[LabelValue | None, LIVE] = None
    """The name under which the group's GPUs are counted and priced, such as `H100`. It places no pod. By default it
    follows from the node selector, or from a Ray resource `accelerator_type:<name>`."""
    object_store_memory: Memory | None = None
    """The size of Ray's object store. Ray takes 30% of the memory if this is left out."""
    resources: dict[str, Amount] = Field(default_factory=dict)
    """Custom Ray resources of each node, such as `{"slot": 2}`."""
    labels: Labels = Field(default_factory=dict)
    """Labels of the group's pods, which are also its Ray node labels."""
    env: Env = Field(default_factory=dict)
    """Environment variables of the group's Ray container. They override the cluster's `env`."""
    ray_start_params: StartParams = Field(default_factory=dict)
    """Flags of `ray start`, without the leading dashes. They override the flags that are derived from the pod's
    resources. A value of the form `$NAME` is replaced by that environment variable."""
    setup: str | None = None
    """Shell commands that run before Ray, in the same shell. If one fails, the pod fails."""
    shell: Annotated[list[str], Field(min_length=1)] = Field(default=["/bin/sh", "-c"])
    """The shell that runs `setup` and starts Ray."""
    command: Annotated[list[str], Field(min_length=1)] | None = None
    """Replaces the container's command. Your command must start Ray, for example by running the `ray start` command in
    the variable `$KUBERAY_GEN_RAY_START_CMD`."""
    container_name: DnsLabel | None = None
    """The Ray container's name. By default it is `ray-head` or `ray-worker`."""
    topology: Topology | None = None
    """With a `queue`, where Kueue places the group's pods."""
    evictable: bool | None = None
    """Whether a node autoscaler may evict the group's pods to remove their node. By default it may evict workers, and a
    head only if that asks for spot nodes. A job's workers are protected as a head is."""
    pod_template: Annotated[PodTemplate, SECRET_VARIABLES] = Field(default_factory=dict)
    """A partial PodTemplateSpec, in camelCase, merged over the cluster's. The name `ray` means the Ray container."""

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
        requests["ephemeral-storage"] = self.ephemeral_storage_request or self.ephemeral_storage
        limits = {"cpu": self.cpu, "memory": self.memory, "ephemeral-storage": self.ephemeral_storage, **gpus}
        both = {"requests": requests, "limits": limits}
        return {side: {name: amount for name, amount in each.items() if amount} for side, each in both.items()}

    def container_resources(self, side: str) -> Json:
        """The Ray container's "requests" or "limits", from the typed fields and `pod_template` together."""
        amounts = self.own_resources[side] | dig(self.ray_container, "resources", side, default={})
        return {name: amount for name, amount in amounts.items() if amount is not None}

    def limit_or_request(self, name: str) -> str | None:
        amount: str | None = self.container_resources("limits").get(name)
        return amount or self.container_resources("requests").get(name)

    @property
    def custom_resources(self) -> dict[str, float]:
        """Those of `resources`, or else of the flag. Raises ValueError if the flag cannot be read."""
        return self.resources or parse_resources(self.ray_start_params.get("resources", "{}"))

    @property
    def named_gpu(self) -> str | None:
        """The type of its GPUs, where its own settings and not its nodes tell it."""
        rays = [name.partition(":")[2] for name in self.resources if name.startswith("accelerator_type:")]
        return self.gpu_type or self.labels.get("ray.io/accelerator-type") or next(iter(rays), None)

    @property
    def own_command(self) -> list[str]:
        """The command line that replaces the generated one, or nothing."""
        container = self.ray_container
        return [*(self.command or dig(container, "command", default=[])), *dig(container, "args", default=[])]

    @property
    def runs_entrypoint(self) -> bool:
        """The template gives only `args`, which go to the image's own entrypoint."""
        return bool(self.own_command) and not (self.command or self.ray_container.get("command"))

    def has_own_probe(self, kind: str) -> bool:
        """Whether `pod_template` brings that probe. One with no handler only changes the generated probe's timing."""
        return any(dig(self.ray_container, kind, handler) for handler in PROBE_HANDLERS)

    @property
    def uses_dashboard_agent(self) -> bool:
        """Whether the group needs any generated probe, as those ask Ray's dashboard agent."""
        if self.ray_container.get("startupProbe") and not self.has_own_probe("startupProbe"):
            return True
        return not (self.has_own_probe("readinessProbe") and self.has_own_probe("livenessProbe"))

    def port(self, flag: str) -> int:
        return whole_number(self.ray_start_params.get(flag)) or DEFAULT_PORTS[flag]


class Head(Group):
    """The head pod, which runs Ray's control store and dashboard."""

    node_type = "head"

    @property
    def has_dashboard(self) -> bool:
        return self.ray_start_params.get("include-dashboard") != "false"

    @property
    def hides_dashboard(self) -> bool:
        """From everything outside the pod."""
        return self.ray_start_params.get("dashboard-host") in ("127.0.0.1", "localhost", "::1")


class WorkerGroup(Group):
    """Identical worker pods."""

    node_type = "worker"

    replicas: Annotated[Count | None, LIVE, SIZE] = None
    """The group's size, which is kept between `min_replicas` and `max_replicas`. The default is 1. Under autoscaling it
    is only the starting size, and the default is `min_replicas`."""
    min_replicas: Annotated[Count, LIVE, SIZE] = 0
    """The lower bound of `replicas`."""
    max_replicas: Annotated[Count | None, LIVE, SIZE] = None
    """The upper bound of `replicas`. Without it, an autoscaled group grows as far as demand and quota let it."""
    hosts: Annotated[Count, Field(ge=1, le=1024), PLAIN] = 1
    """Pods in each replica, for a slice that spans several hosts. Above 1, the replica counts cannot be Outputs."""
    suspend: Annotated[bool, LIVE, SIZE] = False
    """Stops the group's pods and keeps its settings."""
    workers_to_delete: Annotated[list[DnsName], LIVE] = Field(default_factory=list)
    """Pods to remove, by name. Lower `replicas` in the same edit, or they are replaced."""
    idle_timeout_seconds: Annotated[Seconds | None, LIVE] = None
    """Under autoscaling, how long a worker of this group may be idle, in place of the cluster's setting."""
    priority: Annotated[int, Field(ge=-(2**31), lt=2**31), LIVE] = 0
    """Under autoscaling, the group with the highest priority grows first. It needs Ray 2.56."""


SIZES = tuple(name for name, field in WorkerGroup.model_fields.items() if SIZE in field.metadata)
