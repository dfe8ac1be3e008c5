"""A Ray cluster's state, as Kubernetes has it at one moment."""

from dataclasses import dataclass

from ..agent.pods import Pod as Pod
from ..agent.protocol import SCALER_SETTINGS_VARIABLE, Report, ScalerReport
from ..render.workloads import WORKLOAD_KINDS
from ..spec.owned import CLUSTER_LABEL
from ..spec.tree import Json, dig
from .client import Reader
from .sidecar_status import read_report, read_scaler_report


@dataclass(frozen=True)
class Shortage:
    application: str
    deployment: str
    replicas: int
    least: int

    def __str__(self) -> str:
        return f"{self.replicas}/{self.least} replicas: {self.application} lacks {self.deployment}"


@dataclass(frozen=True)
class Snapshot:
    workloads: dict[str, Json]
    pods: list[Pod]
    #: The agent's report, if the head that wrote it is still there.
    report: Report | None
    #: The same for the autoscaler.
    scaler: ScalerReport | None = None

    def pods_of(self, workload: Json) -> list[Pod]:
        selector = workload["spec"]["selector"]["matchLabels"]
        return [pod for pod in self.pods if all(pod.label(key) == value for key, value in selector.items())]

    @property
    def live_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if pod.alive]

    @property
    def head(self) -> Pod | None:
        return next((pod for pod in self.live_pods if pod.is_head), None)

    @property
    def lost_head(self) -> Pod | None:
        return next((pod for pod in self.pods if pod.is_head and pod.cut_off), None)

    def in_ray(self, pod: Pod) -> bool:
        return bool(self._addresses_in_ray(pod))

    def shortages(self) -> list[Shortage]:
        """Serve calls an application running while it lacks replicas, and counts those in pods that are stopping."""
        staying = {address for pod in self.live_pods for address in self._addresses_in_ray(pod)}
        found = []
        for application, app in (self.report["applications"] if self.report else {}).items():
            for name, each in app["deployments"].items():
                count = sum(count for address, count in each["nodes"].items() if address in staying)
                found += [Shortage(application, name, count, each["least"])] if count < each["least"] else []
        return found

    def _addresses_in_ray(self, pod: Pod) -> list[str]:
        """A node is matched by address if the user's own RAY_OVERRIDE_LABELS has hidden its pod's name."""
        # Ray lists a node for some seconds after its container has died.
        nodes = self.report["nodes"] if self.report and pod.ray.get("started") and not pod.cut_off else []
        return [node["ip"] for node in nodes if node["pod"] == pod.name or (not node["pod"] and node["ip"] == pod.ip)]


def observe(api: Reader, cluster: str, *, has_agent: bool) -> Snapshot:
    """Makes the same few requests however many pods there are."""
    report = read_report(api, cluster) if has_agent else None
    workloads = {each["metadata"]["name"]: each for each in find_workloads(api, {CLUSTER_LABEL: cluster})}
    pods = find_pods(api, cluster)
    heads = {pod.data["metadata"]["uid"] for pod in pods if pod.is_head and pod.alive}
    scaler = read_scaler_report(api, cluster) if has_autoscaler(workloads) else None
    report = report if report and report["head_uid"] in heads else None
    return Snapshot(workloads, pods, report, scaler if scaler and scaler["head_uid"] in heads else None)


def has_autoscaler(workloads: dict[str, Json]) -> bool:
    templates = [dig(each, "spec", "template", "spec", "containers", default=[]) for each in workloads.values()]
    variables = [each for containers in templates for container in containers for each in container.get("env", [])]
    return any(each["name"] == SCALER_SETTINGS_VARIABLE for each in variables)


def find_workloads(api: Reader, labels: dict[str, str]) -> list[Json]:
    return [each for kind in WORKLOAD_KINDS for each in api.find(kind, labels)]


def find_pods(api: Reader, cluster: str) -> list[Pod]:
    """A KubeRay cluster may have the same name. Its pods belong to its RayCluster, and ours to built-in controllers."""
    pods = api.find("Pod", {CLUSTER_LABEL: cluster})
    return [Pod(each) for each in pods if dig(each, "metadata", "ownerReferences", 0, "apiVersion") == "apps/v1"]
