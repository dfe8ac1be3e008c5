"""How to read a live object: its kind, and the labels and annotations that the renderer has given it."""

from __future__ import annotations

import json
from collections.abc import Iterable

from ..agent.protocol import GANG_LABEL, Reservation
from ..spec.owned import GROUP_LABEL, HOST_INDEX_LABEL, PREFIX, REPLICA_INDEX_LABEL
from ..spec.tree import Json, dig

Key = tuple[str, str]
OWNER_LABEL = PREFIX + "owner"
SERVICE_LABEL = PREFIX + "service"
GENERATION_LABEL = PREFIX + "generation"
WATCHDOG_LABEL = PREFIX + "watchdog"
PREVIEW_LABEL = PREFIX + "preview"
#: On a CronJob whose `schedule` and `suspend` belong to a job's runner.
TIMED_BY_RUNS = PREFIX + "timed-by-runs"
_GKE, _AZURE = "networking.gke.io", "alb.networking.azure.io"
API_VERSIONS = {
    "ConfigMap": "v1",
    "CronJob": "batch/v1",
    "Deployment": "apps/v1",
    "GRPCRoute": "gateway.networking.k8s.io/v1",
    "HTTPRoute": "gateway.networking.k8s.io/v1",
    "Ingress": "networking.k8s.io/v1",
    "Job": "batch/v1",
    "NetworkPolicy": "networking.k8s.io/v1",
    "PersistentVolumeClaim": "v1",
    "PodDisruptionBudget": "policy/v1",
    "PodGroup.scheduling.run.ai": "scheduling.run.ai/v2alpha2",
    "PodGroup.scheduling.volcano.sh": "scheduling.volcano.sh/v1beta1",
    "PodGroup.scheduling.x-k8s.io": "scheduling.x-k8s.io/v1alpha1",
    "PodMonitor": "monitoring.coreos.com/v1",
    "PodMonitor.azmonitoring.coreos.com": "azmonitoring.coreos.com/v1",
    "PodMonitoring": "monitoring.googleapis.com/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
    "Role": "rbac.authorization.k8s.io/v1",
    "RoleBinding": "rbac.authorization.k8s.io/v1",
    "Rules": "monitoring.googleapis.com/v1",
    "Secret": "v1",
    "Service": "v1",
    "ServiceAccount": "v1",
    "StatefulSet": "apps/v1",
}
GKE_HEALTH_CHECK, AZURE_HEALTH_CHECK = (f"HealthCheckPolicy.{group}" for group in (_GKE, _AZURE))
#: The clouds' policies for a Gateway's backend. A route owns them, so `destroy` need not look for them.
POLICY_VERSIONS = {
    GKE_HEALTH_CHECK: f"{_GKE}/v1",
    "GCPBackendPolicy": f"{_GKE}/v1",
    "TargetGroupConfiguration": "gateway.k8s.aws/v1beta1",
    AZURE_HEALTH_CHECK: f"{_AZURE}/v1",
    "RoutePolicy": f"{_AZURE}/v1",
}
WORKLOAD_KINDS = ("StatefulSet", "Deployment")
#: On a route, the cloud whose policies `up` has made for it.
POLICIES = PREFIX + "policies"
AUTOSCALED = PREFIX + "autoscaled"
#: On a workload whose group names the type of its GPUs.
GPU_TYPE = PREFIX + "gpu-type"
SHAPE = PREFIX + "shape"
#: On a plain cluster's workload, a digest of its image as rendered. It shows whether a transform changes images.
RENDERED_IMAGE = PREFIX + "rendered-image"
VOLCANO_KIND = "PodGroup.scheduling.volcano.sh"
REVISION_ANNOTATION = PREFIX + "revision"


def key_of(manifest: Json) -> Key:
    return kind_of(manifest), manifest["metadata"]["name"]


def is_stable(manifest: Json) -> bool:
    """Whether the object outlives a service's generations. All of a plain cluster's do."""
    return GENERATION_LABEL not in manifest["metadata"]["labels"]


def is_preview(service: Json) -> bool:
    """Whether it is the Service that leads to a held generation. It carries no traffic of the service's clients."""
    return PREVIEW_LABEL in service["metadata"]["labels"]


def users_labels(live: Json) -> dict[str, str]:
    """A namespace may demand a label that the user's transform adds. These do not make an object part of a cluster."""
    labels: dict[str, str] = live["metadata"]["labels"]
    return {key: value for key, value in labels.items() if not key.startswith((PREFIX, "kueue.x-k8s.io/", "ray.io/"))}


def owner_reference(live: Json) -> Json:
    """Kubernetes deletes an object once all that it names in this way are gone."""
    kind, metadata = live["kind"], live["metadata"]
    return {"apiVersion": API_VERSIONS[kind], "kind": kind, "name": metadata["name"], "uid": metadata["uid"]}


def kind_of(manifest: Json) -> str:
    """A key of API_VERSIONS. Where two projects use one kind, it includes the group."""
    grouped = f"{manifest['kind']}.{manifest.get('apiVersion', '').partition('/')[0]}"
    return grouped if grouped in API_VERSIONS or grouped in POLICY_VERSIONS else str(manifest["kind"])


def group_of(workload: Json) -> str:
    return str(workload["spec"]["selector"]["matchLabels"][GROUP_LABEL])


def is_host(workload: Json) -> bool:
    """Whether it keeps one pod of a multi-host group."""
    return workload["kind"] == "StatefulSet" and HOST_INDEX_LABEL in workload["spec"]["selector"]["matchLabels"]


def place_of(workload: Json) -> tuple[int, int]:
    """Its replica of a multi-host group, and its host within that."""
    labels = workload["spec"]["selector"]["matchLabels"]
    return int(labels.get(REPLICA_INDEX_LABEL, 0)), int(labels.get(HOST_INDEX_LABEL, 0))


def is_autoscaled(workload: Json) -> bool:
    """Whether the autoscaler owns its `replicas`, and the rendered number is only the first."""
    return bool(dig(workload, "metadata", "annotations", AUTOSCALED))


def recorded_shape(head: Json | None) -> list[Reservation]:
    return list(json.loads(dig(head, "metadata", "annotations", SHAPE, default="[]")))


def share_service_name(generation: str) -> str:
    return f"{generation}-share-svc"


def gang_of(workload: Json) -> str | None:
    name: str | None = dig(workload, "spec", "template", "metadata", "labels", GANG_LABEL)
    return name


def gang_among(workloads: Iterable[Json]) -> str | None:
    return next(filter(None, map(gang_of, workloads)), None)


def volcano_group_name(cluster: str) -> str:
    return f"ray-{cluster}-pg"


def mark_of(live: Json) -> str | None:
    mark: str | None = dig(live, "metadata", "annotations", REVISION_ANNOTATION)
    return mark
