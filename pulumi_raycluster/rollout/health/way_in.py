"""Follows a request from a Service through its endpoints to a port of a pod."""

from dataclasses import dataclass, field

from ...agent.protocol import AGENT_ADDRESS_VARIABLE
from ...kube.client import Api
from ...kube.snapshot import Pod
from ...render.labels import OWNER_LABEL, is_preview, is_stable
from ...spec.owned import AGENT_CONTAINER, AUTOSCALER_CONTAINER
from ...spec.tree import Json, dig

_SERVICE_NAME_LABEL = "kubernetes.io/service-name"
#: An application may listen on any other port without listing it.
_SERVES_OWN = ("serve", "serve-grpc")


@dataclass
class Route:
    service: str
    #: Empty if the Service is missing.
    spec: Json
    #: The addresses of each ready pod that it leads to.
    pods: dict[str, list[str]] = field(default_factory=dict)

    def problem(self, cluster: str, pods: list[Pod]) -> str | None:
        ours = {pod.name: pod for pod in pods}
        if not self.spec:
            return f"Service {self.service!r} is missing."
        if not self.pods or self.pods.keys() - ours.keys():
            return f"Service {self.service!r} does not lead to ready pods of {cluster} alone."
        for port in (port for port in self.spec["ports"] if port.get("name") in _SERVES_OWN):
            target = port.get("targetPort", port["port"])
            if not all(_may_listen(ours[name], target) for name in self.pods):
                return f"Service {self.service!r} leads to port {target}, which the pods of {cluster} do not have."
        return None


def read_routes(api: Api, owner: str, services: list[str]) -> list[Route]:
    specs = {each["metadata"]["name"]: each["spec"] for each in api.find("Service", {OWNER_LABEL: owner})}
    routes = {name: Route(name, specs.get(name, {})) for name in services}
    # A slice has its Service's labels.
    for part in api.find("EndpointSlice", {OWNER_LABEL: owner}):
        if route := routes.get(part["metadata"]["labels"][_SERVICE_NAME_LABEL]):
            ready = [each for each in part.get("endpoints") or [] if dig(each, "conditions", "ready")]
            route.pods.update({dig(each, "targetRef", "name"): each["addresses"] for each in ready})
    return list(routes.values())


def is_for_clients(service: Json) -> bool:
    """The others are how a cluster's own pods find each other."""
    between_hosts = service["metadata"]["name"].endswith("-headless") and service["spec"].get("clusterIP") == "None"
    return is_stable(service) and not between_hosts and not is_preview(service)


def _may_listen(pod: Pod, port: int | str) -> bool:
    """Only where the package runs Serve does it know the ports, and a sidecar of the user's need not list its own."""
    spec = pod.data["spec"]
    if not any(variable["name"] == AGENT_ADDRESS_VARIABLE for variable in pod.ray_container.get("env", [])):
        return True
    containers = spec["containers"] + [each for each in spec.get("initContainers", []) if "restartPolicy" in each]
    if {each["name"] for each in containers} - {pod.ray_container["name"], AGENT_CONTAINER, AUTOSCALER_CONTAINER}:
        return True
    return any(port in (each["containerPort"], each.get("name")) for each in pod.ray_container.get("ports", []))
