"""A group's pod template: checking it, and keeping what it meant where our defaults are not Kubernetes' own."""

import re

from ...spec.checks.pod_template import check_pod_template
from ...spec.owned import CERTIFICATE_CONTAINER, PREFIX, START_COMMAND_VARIABLE, is_owned_label
from ...spec.tree import leaves
from ..field import SERVER_METADATA
from ..source import NULL, Node
from .container import drop_overridden

_PROBE_DEFAULTS = {"periodSeconds": 10, "timeoutSeconds": 1, "failureThreshold": 3}
_PROBES = ("startupProbe", "readinessProbe", "livenessProbe")
#: KubeRay overwrote these, whatever the manifest said.
_FORCED = (
    "RAY_CLOUD_INSTANCE_ID",
    "RAY_CLUSTER_NAME",
    "RAY_CLUSTER_NAMESPACE",
    "RAY_NODE_TYPE_NAME",
    START_COMMAND_VARIABLE,
)
_FORCED_IN_WORKERS = ("FQ_RAY_IP", "RAY_IP")
_RAY_PORTS = ("client", "dashboard", "gcs-server", "metrics", "serve", "serve-grpc")
_SERVICE_LINK = re.compile(r"(?<!KUBERNETES)_SERVICE_(HOST|PORT)\b")


def groups_of(cluster: Node) -> tuple[Node, ...]:
    """The head's spec, and then each worker group's."""
    return cluster["headGroupSpec"], *cluster["workerGroupSpecs"]


def ray_container(group: Node) -> Node:
    """The first, whatever its name."""
    containers = group["template"]["spec"]["containers"]
    return next(iter(containers), containers.becomes(None))


def probe_ports(container: Node) -> list[Node]:
    return [container[probe][handler]["port"] for probe in _PROBES for handler in ("httpGet", "tcpSocket")]


def check_template(group: Node) -> None:
    """Removes what is wrong, so that the rest has the shape that later steps expect."""
    template = group["template"]
    if not template.given:
        return
    for key in ("name", "namespace", *SERVER_METADATA):
        if key != "finalizers":
            template["metadata"][key].take()
    # A Deployment or a StatefulSet restarts the container where the operator replaced the pod.
    if template["spec"]["restartPolicy"].value in ("Always", "Never", "OnFailure"):
        template["spec"]["restartPolicy"].take()
    template["spec"]["activeDeadlineSeconds"].drop(
        "pods of a Deployment or StatefulSet have no deadline; remove it, and limit a job in its own spec"
    )
    has_container = ray_container(group).given
    check_part(template, "pod_template")
    if not has_container and not any(template.holds(each) for each, _ in template.report.errors):
        template["spec"]["containers"].error("is required; its first entry is the Ray container")


def check_part(node: Node, kind: str) -> None:
    found = [(node.at(each.path), each) for each in check_pod_template(node.plain, (), kind)]
    meant = {problem.meant for _, problem in found}
    for place, problem in found:
        if problem.missing:
            if problem.path not in meant:
                place[str(problem.path[-1])].error(problem.message)
        elif problem.warning:
            place.error("unknown field; if your Kubernetes has it, set it through an override of `pod_template`")
        else:
            # A variable's value may be a password.
            place.error(re.sub(r"^.* (?=is not )", "", problem.message) if "env" in problem.path else problem.message)
    for place, _ in found:
        place.take()
    # An entry may have lost the key that tells it apart.
    for problem in list(check_pod_template(node.plain, (), kind))[::-1]:
        node.at(problem.path[:-1]).take()


def drop_generated_labels(labels: Node) -> None:
    for key, each in labels.items():
        if key.startswith(PREFIX) or (key == "ray.io/identifier" and not each.text.endswith(("-head", "-worker"))):
            each.drop("the package sets its own value; use another key")
        elif is_owned_label(key) or key == "ray.io/identifier" or each.value == "kuberay-operator":
            each.take()


def drop_repeats(group: Node, *, head: bool) -> None:
    """A Pod may set a variable or declare a port twice. Server-side apply does not allow that."""
    pod, ray = group["template"]["spec"], ray_container(group)
    for entry in ray["env"]:
        if entry["name"].value in (*_FORCED, *(() if head else _FORCED_IN_WORKERS)):
            entry.take()
    for container in (*pod["containers"], *pod["initContainers"]):
        drop_overridden(container["env"])
        # The package declares the ports with Ray's own names itself, so those can stand beside another.
        _drop_repeated_ports(container["ports"], _RAY_PORTS if container is ray else ())


def _drop_repeated_ports(ports: Node, apart: tuple[str, ...]) -> None:
    first: dict[tuple[str, str, bool], Node] = {}
    for port in ports:
        key = (port["containerPort"].text, port["protocol"].text or "TCP", port["name"].value in apart)
        if (earlier := first.setdefault(key, port)) is port:
            continue
        if port.plain != earlier.plain:
            port.notice("is left out: an earlier entry has the same number; keep the one that others refer to")
        port.take()


def make_room_for_containers(cluster: Node, sidecar: str | None) -> None:
    """A container with the name of one of the package's would be merged into that."""
    groups = groups_of(cluster)
    taken = [(each, sidecar) for each in groups[0]["template"]["spec"]["containers"] if sidecar]
    for group in groups if cluster["tlsOptions"]["enabled"].value else ():
        taken += [(each, CERTIFICATE_CONTAINER) for each in group["template"]["spec"]["initContainers"]]
    for container, name in taken:
        if container["name"].value == name:
            container["name"].notice(
                f"becomes 'own-{name}', as the package has a container {name!r}; rename it to choose"
            )
            container["name"] = f"own-{name}"


def keep_pod_defaults(group: Node) -> None:
    pod = group["template"]["spec"]
    account = pod["serviceAccountName"].value or pod["serviceAccount"].value
    if account and not pod["automountServiceAccountToken"].given:
        pod["automountServiceAccountToken"] = NULL  # The ServiceAccount decides, as it did.
    uses_links = any(_SERVICE_LINK.search(str(leaf)) for _, leaf in leaves(pod.plain))
    if uses_links and not pod["enableServiceLinks"].given:
        pod["enableServiceLinks"] = True
    for kind in _PROBES:
        # It is merged over our probe, which would otherwise supply the timing.
        if (probe := ray_container(group)[kind]).value:
            probe.value = probe.becomes(_PROBE_DEFAULTS).value | dict(probe.items())


def fit_to_service(group: Node, *, own_command: bool) -> None:
    """Settles what collides with the parts that a service's pods get."""
    ray = ray_container(group)
    hook = ray["lifecycle"]["preStop"]
    script = " ".join(each.text for each in hook["exec"]["command"])
    if re.fullmatch(r"(\S*sh( -\S+)+ )?ray stop", script) and not own_command:
        hook.take()  # It would cut open requests. The pod drains them, and then Ray gets the signal to stop.
    elif hook.given:
        hook.notice("replaces the hook that finishes an evicted pod's open requests; remove it to get that")
    if ray["readinessProbe"].value and "/-/healthz" not in str(ray["readinessProbe"].plain):
        ray["readinessProbe"].notice("alone decides whether the pod takes traffic; remove it to have Serve decide")


def prune(template: Node) -> None:
    """Removes what says nothing, such as Helm's `affinity: {}`. An `emptyDir: {}` further down does say something."""
    pod = template["spec"]
    containers = [*pod["containers"], *pod["initContainers"]]
    for holder in (*(each["resources"] for each in containers), *containers):
        _drop_empty(holder)
    if (ray := next(iter(pod["containers"]), None)) and len(ray.items()) == 1:
        ray.take()
    for holder in (pod, template["metadata"], template):
        _drop_empty(holder)


def _drop_empty(holder: Node) -> None:
    for _, each in holder.items():
        if each.plain in ({}, []):
            each.take()
