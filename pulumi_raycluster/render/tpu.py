"""What GKE's TPU webhook would give a pod. It picks pods by KubeRay's label, and so passes ours by."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..spec.groups import WorkerGroup
from ..spec.owned import CLUSTER_LABEL, REPLICA_NAME_LABEL
from ..spec.problems import Problem
from ..spec.tree import Json, dig
from .instance import Instance
from .sidecars import field_variable
from .versions import Feature

_TPU = "google.com/tpu"
_ACCELERATOR_LABEL = "cloud.google.com/gke-tpu-accelerator"
#: A multi-host slice is one node pool.
_SLICE_LABEL = "cloud.google.com/gke-nodepool"
_FIRST_PROCESS_PORT = 8471
_MEGASCALE_PORT = 8081
_DEVICE_PLUGIN_PORT = 2112


class Place(NamedTuple):
    """Where a pod of a multi-host group stands."""

    group: str
    replica: int
    host: int
    #: The DNS name of each pod of the group, by replica and host.
    hostnames: Sequence[Sequence[str]]


def with_tpu_settings(instance: Instance, template: Json, place: Place | None = None) -> Json:
    """A variable that the user has set stays as it is."""
    pod = template["spec"]
    holders = [each["name"] for each in pod["containers"] if _holds_tpus(each)]
    if not holders or not instance.has(Feature.PREPARES_TPUS) or _webhook_picks(template["metadata"]["labels"]):
        return template
    # From this generation on, each container of a host is a TPU worker of its own.
    apart = str(dig(pod, "nodeSelector", _ACCELERATOR_LABEL)).startswith("tpu7x")

    def completed(container: Json) -> Json:
        if container["name"] not in holders:
            return container
        given = {each["name"] for each in container.get("env", [])}
        index, count = (holders.index(container["name"]), len(holders)) if apart else (0, 1)
        variables = [*_worker_variables(place, index, count), *_device_plugin_variables()]
        variables += _process_variables(place, index, count) if place and apart else []
        variables += _multi_slice_variables(place, index) if place and "MEGASCALE_NUM_SLICES" in given else []
        return {**container, "env": container.get("env", []) + [v for v in variables if v["name"] not in given]}

    pod = {**pod, "containers": list(map(completed, pod["containers"]))}
    if place:
        pod["affinity"] = _on_one_slice(dig(pod, "affinity", default={}), template["metadata"]["labels"])
    return {**template, "spec": pod}


def unprepared_tpus(instance: Instance) -> Iterator[Problem]:
    """Warns of each group whose render version gives its pods no TPU settings."""
    if instance.has(Feature.PREPARES_TPUS):
        return
    for name, group in sorted(instance.cluster.workers.items()):
        if _TPU in group.container_resources("limits") and not _is_prepared_by_others(instance, group):
            message = (
                "has TPUs, and its pods lack TPU_WORKER_ID and TPU_NAME, as an older release of this package made "
                "them; change `restart_token` to replace them"
            )
            yield Problem(instance.spec.group_path(name, group), message, warning=True)


def _is_prepared_by_others(instance: Instance, group: WorkerGroup) -> bool:
    labels = instance.spec.labels | group.labels | dig(group.pod_template, "metadata", "labels", default={})
    return _webhook_picks(labels)


def _webhook_picks(labels: Json) -> bool:
    return labels.get("app.kubernetes.io/name") == "kuberay"


def _holds_tpus(container: Json) -> bool:
    return any(dig(container, "resources", side, _TPU) not in (None, 0, "0") for side in ("limits", "requests"))


def _worker_variables(place: Place | None, index: int, count: int) -> list[Json]:
    if not place:
        return [*_plain(TPU_WORKER_ID=index), field_variable("TPU_NAME", "metadata.name")]
    return _plain(
        TPU_WORKER_ID=place.host * count + index,
        TPU_NAME=f"{place.group}-{place.replica}",
        TPU_WORKER_HOSTNAMES=",".join(place.hostnames[place.replica]),
    )


def _device_plugin_variables() -> list[Json]:
    """Ray reads the TPUs' metrics there."""
    address = _plain(TPU_DEVICE_PLUGIN_ADDR=f"$(TPU_DEVICE_PLUGIN_HOST_IP):{_DEVICE_PLUGIN_PORT}")
    return [field_variable("TPU_DEVICE_PLUGIN_HOST_IP", "status.hostIP"), *address]


def _process_variables(place: Place, index: int, count: int) -> list[Json]:
    ports = range(_FIRST_PROCESS_PORT, _FIRST_PROCESS_PORT + count)
    addresses = [f"{hostname}:{port}" for hostname in place.hostnames[place.replica] for port in ports]
    return _plain(TPU_PROCESS_ADDRESSES=",".join(addresses), TPU_PROCESS_PORT=ports[index])


def _multi_slice_variables(place: Place, index: int) -> list[Json]:
    return _plain(
        MEGASCALE_SLICE_ID=place.replica,
        MEGASCALE_COORDINATOR_ADDRESS=f"{place.hostnames[0][0]}:{_MEGASCALE_PORT}",
        MEGASCALE_PORT=_MEGASCALE_PORT + index,
    )


def _plain(**values: object) -> list[Json]:
    return [{"name": name, "value": str(value)} for name, value in values.items()]


def _on_one_slice(affinity: Json, labels: dict[str, str]) -> Json:
    """A replica's pods share a node pool, and share it with no other replica of this cluster or another."""

    def term(*expressions: Json) -> Json:
        return {"labelSelector": {"matchExpressions": list(expressions)}, "topologyKey": _SLICE_LABEL}

    def compared(key: str, operator: str) -> Json:
        return {"key": key, "operator": operator, "values": [labels[key]]}

    any_replica = {"key": REPLICA_NAME_LABEL, "operator": "Exists"}
    terms = {
        "podAffinity": [term(compared(CLUSTER_LABEL, "In"), compared(REPLICA_NAME_LABEL, "In"))],
        "podAntiAffinity": [
            term(any_replica, compared(REPLICA_NAME_LABEL, "NotIn")),
            term(any_replica, compared(CLUSTER_LABEL, "NotIn")),
        ],
    }
    required, merged = "requiredDuringSchedulingIgnoredDuringExecution", dict(affinity)
    for kind, ours in terms.items():
        given = dig(affinity, kind, default={})
        merged[kind] = {**given, required: [*dig(given, required, default=[]), *ours]}
    return merged
