"""The one Ray cluster that is being rendered, and every name and label that follows from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

from ..spec.cluster import Cluster
from ..spec.components import Spec
from ..spec.endpoints import Gateway, Ingress
from ..spec.files import PackedCode, packed_code, text_files
from ..spec.groups import Group, Head
from ..spec.models import CachedModel
from ..spec.owned import CLUSTER_LABEL, NODE_TYPE_LABEL, object_name_part
from ..spec.placeholders import UNKNOWN, digest, secret_key
from ..spec.serve import ServeConfig
from ..spec.tree import Json, copied, dig, map_leaves
from .labels import API_VERSIONS, OWNER_LABEL
from .versions import RENDER_VERSION, Feature

AGENT_KEY = "agent"

# Kubernetes adds eleven characters to a StatefulSet's name to make a label.
_MAX_WORKLOAD_NAME = 52

_Result = TypeVar("_Result")


class WrappedVariable(NamedTuple):
    """A variable that the package sets, while the user's own value stays readable under another name."""

    name: str
    value: str
    saved_as: str


@dataclass(frozen=True)
class PodAdditions:
    """What a kind of component adds to the pods of one group."""

    grace_seconds: int
    #: The part of the grace period that is left when Ray is told to stop.
    ray_seconds: int
    labels: dict[str, str] = field(default_factory=dict)
    #: Defaults, which the user may override.
    variables: dict[str, str] = field(default_factory=dict)
    wrapped_variables: Sequence[WrappedVariable] = ()
    #: Lines of shell that run last before Ray starts.
    prelude: Sequence[str] = ()
    #: Variables of the head's that these pods get too, each under a name of the package's.
    borrowed_variables: Sequence[Json] = ()
    #: Further mounts of the Ray container, and further entries of its PYTHONPATH.
    mounts: Sequence[Json] = ()
    import_paths: Sequence[str] = ()
    #: The mode of the package's own files, in place of Kubernetes' default.
    code_mode: int | None = None
    #: An HTTP check in place of Ray's own.
    readiness: Json | None = None
    pre_stop: Json | None = None
    #: Whether that hook goes on to run the user's, which would otherwise replace it.
    pre_stop_includes_own: bool = False
    #: Whether the pods are replaced soon after their node has gone silent.
    leaves_lost_nodes: bool = False
    #: Whether they stay there, as a silent node may still run them.
    stays_on_lost_nodes: bool = False
    #: Whether Ray runs only while the pod holds the head's lease.
    fenced: bool = False


@dataclass(frozen=True)
class Instance(ABC):
    """A plain cluster, a job's, or a service's generation. `kinds/` has a subclass for each kind of component."""

    #: The label that all pods of the component share.
    component_label: ClassVar[str]

    spec: Spec
    generation: int = 1
    render_version: int = RENDER_VERSION
    #: Tells this component's objects from others with the same names. It lasts from creation to `destroy`.
    owner: str = "rendered"
    #: Counts the component's edits.
    revision: int = 1
    #: The values behind the spec's secret placeholders, and the generated token.
    secrets: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: What `rendered_once` has kept. `replace` starts it afresh.
    _rendered: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    # These four are read through the functions of `objects.py` and `workloads.py`, which render once.

    @abstractmethod
    def render_shared(self) -> dict[str, Json]: ...

    @abstractmethod
    def render_cluster(self) -> dict[str, Json]: ...

    @abstractmethod
    def render_front(self) -> dict[str, Json]: ...

    @abstractmethod
    def render_workloads(self) -> dict[str, Json]: ...

    def render_preview(self) -> dict[str, Json]:
        return {}

    @property
    def serving(self) -> "Instance":
        """The cluster that clients are led to once this one has passed."""
        return self

    @property
    def groups(self) -> dict[str, Group]:
        """The head and the worker groups that it runs pods for, by name."""
        return dict(self.cluster.groups())

    @property
    def serve_selector(self) -> dict[str, str]:
        """The labels of the pods that the Serve Service leads to. Only the head is sure to have a proxy."""
        return {NODE_TYPE_LABEL: "head"}

    def has(self, feature: int) -> bool:
        """Whether its render version has that `Feature`."""
        return self.render_version >= feature

    @property
    def service(self) -> str:
        """The name of the service that this is a generation of. It is empty for any other cluster."""
        return ""

    @property
    def serve(self) -> ServeConfig | None:
        return self.spec.serve_config

    @property
    def serve_ingress(self) -> Ingress | None:
        return None

    @property
    def gateway(self) -> Gateway | None:
        return None

    @property
    def runs_always(self) -> bool:
        """Whether its pods run between runs of `up`, and not only during a job."""
        return True

    @property
    def sleeps(self) -> bool:
        """Whether it suspends itself when it is idle."""
        return self.cluster.sleeps

    @property
    def longest_wait(self) -> float:
        """How many seconds `up` may take to pass this cluster."""
        return self.spec.timeout_seconds

    def keeps_pods_of(self, earlier: "Instance") -> bool:
        """Whether the edit that leads from `earlier` to this leaves the head, and so the cluster, in place."""
        return self.generation == earlier.generation

    def at_rest(self, workload: Json) -> Json:
        """Returns the workload as it must be created where no `up` follows."""
        return workload

    def as_pulumi_creates(self, workload: Json) -> Json:
        """Returns the workload as Pulumi creates it. `up` may be the one to give it its pods."""
        return self.at_rest(workload)

    @abstractmethod
    def alerts(self) -> list[Json]:
        """Prometheus's rules for `monitoring`."""

    def sidecars(self, ray: Json) -> list[Json]:
        """The kind's own containers in the head pod, beside the container `ray`."""
        return []

    def is_protected(self, group: Group) -> bool:
        """Whether node autoscalers must leave the group's pods alone, unless it says otherwise."""
        return isinstance(group, Head) and self.has(Feature.PROTECTS_HEAD)

    @property
    def replaces_lost_head(self) -> bool:
        """Two heads conflict only through a store. A deleted pod with any grace period stays until its node answers."""
        has_store = self.cluster.fault_tolerance or "RAY_gcs_storage" in self.cluster.head_variables
        return (
            self.has(Feature.REPLACES_LOST_HEAD) and not has_store and not grace_seconds(self.cluster.head, default=0)
        )

    def pod_additions(self, group: Group) -> PodAdditions:
        grace = grace_seconds(group, default=0 if isinstance(group, Head) and self.replaces_lost_head else 30)
        return PodAdditions(grace_seconds=grace, ray_seconds=grace)

    @property
    def cluster(self) -> Cluster:
        return self.spec.cluster

    @property
    def namespace(self) -> str:
        return self.spec.namespace or "default"

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def storage_name(self) -> str:
        """What tells this cluster's keys in Redis from those of others."""
        return self.name

    @property
    def secret_texts(self) -> list[str]:
        """What to blank out of any message."""
        return sorted({str(value) for value in self.secrets.values()})

    @property
    def secret_texts_for_pods(self) -> list[str]:
        """Without those that only the download of the models gets."""
        cache = self.cluster.model_cache
        withheld = {secret_key(value) for value in cache.env.values()} if cache else set()
        return sorted({str(value) for key, value in self.secrets.items() if key not in withheld})

    @cached_property
    def packed_code(self) -> PackedCode | None:
        return packed_code(self.spec.model_dump(include={"files", "runtime_env", "serve"}))

    @cached_property
    def models(self) -> list[CachedModel]:
        return self.spec.cached_models

    @cached_property
    def text_files(self) -> dict[str, str]:
        return text_files(self.spec.files)

    def with_secrets(self, data: Json) -> Json:
        """With each secret's value in place of its placeholder, so the result belongs in a Secret."""

        def reveal(_: object, leaf: object) -> object:
            key = secret_key(leaf)
            return self.secrets.get(key, UNKNOWN) if key else leaf

        return dict(map_leaves(data, reveal))

    def own(self, suffix: str) -> str:
        """The name of an object of this cluster."""
        return f"{self.name}-{suffix}"

    def stable(self, suffix: str) -> str:
        """The name of an object that outlives generations."""
        return f"{self.spec.name}-{suffix}"

    @property
    def secret_name(self) -> str:
        return self._private_name("secrets")

    @property
    def files_name(self) -> str:
        return self._private_name("files")

    @property
    def files_kind(self) -> str:
        """The kind of the objects that hold the user's files."""
        return "Secret" if self.has(Feature.FILES_IN_SECRETS) else "ConfigMap"

    @property
    def agent_key(self) -> str:
        """Ends the name of the ConfigMap with the package's own code, which is never updated."""
        return f"{AGENT_KEY}-v{self.render_version}" if self.has(Feature.VERSIONED_AGENT) else AGENT_KEY

    def _private_name(self, suffix: str) -> str:
        """Users give their own objects names such as `batch-secrets`, which version 1 took."""
        return self.own(f"raycluster-{suffix}" if self.has(Feature.PREFIXED_NAMES) else suffix)

    def workload_name(self, group_name: str | None) -> str:
        return workload_name(self.name, group_name)

    def host(self, service_name: str) -> str:
        return f"{service_name}.{self.namespace}.svc.{self.cluster.cluster_domain}"

    @property
    def head_host(self) -> str:
        return self.host(self.own("head-svc"))

    @property
    def common_labels(self) -> dict[str, str]:
        labels = {"app.kubernetes.io/name": "ray", "app.kubernetes.io/created-by": "pulumi-raycluster"}
        return labels | self.spec.labels | {self.component_label: self.spec.name}

    @property
    def cluster_labels(self) -> dict[str, str]:
        return self.common_labels | {CLUSTER_LABEL: self.name}

    def object(self, kind: str, name: str, *, stable: bool = False, **body: Any) -> Json:
        """A `stable` object belongs to the whole component, and any other to this cluster."""
        labels = self.common_labels if stable else self.cluster_labels
        metadata = {"name": name, "namespace": self.namespace, "labels": {**labels, OWNER_LABEL: self.owner}}
        return {"apiVersion": API_VERSIONS[kind], "kind": kind.partition(".")[0], "metadata": metadata, **body}


def workload_name(cluster: str, group_name: str | None) -> str:
    name = f"{cluster}-{object_name_part(group_name)}-worker" if group_name else f"{cluster}-head"
    if len(name) <= _MAX_WORKLOAD_NAME or UNKNOWN in name:
        return name
    return f"{name[: _MAX_WORKLOAD_NAME - 7].rstrip('-')}-{digest(name, 6)}"


def rendered_once(render: Callable[[Instance], _Result]) -> Callable[[Instance], _Result]:
    """Keeps a renderer's result on the instance. Each caller gets a copy, which it or a Pulumi transform may edit."""

    @wraps(render)
    def copy_of_result(instance: Instance) -> _Result:
        if render not in instance._rendered:
            instance._rendered[render] = render(instance)
        return cast(_Result, copied(instance._rendered[render]))

    return copy_of_result


def grace_seconds(group: Group, default: int) -> int:
    return int(dig(group.pod_template, "spec", "terminationGracePeriodSeconds", default=default))
