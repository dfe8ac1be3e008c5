"""The Job that tries the images of a pod template that has no pod yet. It asks for no accelerator."""

import math

from ..spec.groups import Group
from ..spec.owned import GROUP_LABEL
from ..spec.placeholders import digest
from ..spec.tree import Json, dig
from .instance import Instance
from .labels import API_VERSIONS, OWNER_LABEL, group_of, users_labels
from .runner_pod import placement
from .sidecars import helper_container

#: The containers that report their Ray and Python. Ray refuses a worker that differs from the head in either.
RAY, HEADS_RAY = "ray", "heads-ray"
_VERSIONS = 'ray=$(ray --version) && echo "Ray ${ray##* } on $(python3 -V | cut -d. -f1-2)" >/dev/termination-log'
_AS_ITS_OWN = ("imagePullSecrets", "securityContext", "serviceAccountName")
_KEPT_SECONDS = 60
#: A pull outlasts the wait for it. If its pod went first, a slow registry would look like a node that runs no Job.
_OVERTIME_SECONDS = 300


def pod_of(workload: Json) -> Json:
    """The PodSpec of a Deployment, a StatefulSet or a CronJob."""
    return dict(dig(workload, "spec", "jobTemplate", default=workload)["spec"]["template"]["spec"])


def images_of(workload: Json) -> set[str]:
    pod = pod_of(workload)
    return {container["image"] for container in pod["containers"] + pod.get("initContainers", [])}


def image_check_job(instance: Instance, workload: Json, group_name: str, images: set[str], head: Json) -> Json:
    """It is placed like the head, since the group's own nodes may exist only while a pod asks for their GPUs."""
    pod, heads, groups = pod_of(workload), pod_of(head), dict(instance.cluster.groups())
    ray = _reporting(instance, RAY, pod, groups.get(group_name), images)
    containers = {container["image"]: container for container in ray}
    for number, container in enumerate(pod["containers"] + pod.get("initContainers", [])):
        if container["image"] in images:
            # An image may have no such program. It has been pulled by the time that the kubelet finds out.
            containers.setdefault(
                container["image"], helper_container(instance, f"image-{number}", container) | {"command": ["true"]}
            )
    reference = (
        _reporting(instance, HEADS_RAY, heads, instance.cluster.head, images_of(head) - containers.keys())
        if ray
        else []
    )
    spec = {
        **{key: value for key, value in placement(heads).items() if key not in _AS_ITS_OWN},
        **{key: pod[key] for key in _AS_ITS_OWN if key in pod},
        "containers": [*containers.values(), *reference],
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 1,
    }
    labels = users_labels(workload)
    job = {
        "backoffLimit": 0,
        "activeDeadlineSeconds": math.ceil(instance.spec.timeout_seconds),
        "ttlSecondsAfterFinished": _KEPT_SECONDS,
        "template": {"metadata": {"labels": labels | {GROUP_LABEL: group_name}}, "spec": spec},
    }
    name = f"{workload['metadata']['name']}-images"
    metadata = {"name": name, "namespace": instance.namespace, "labels": labels | {OWNER_LABEL: instance.owner}}
    return {"apiVersion": API_VERSIONS["Job"], "kind": "Job", "metadata": metadata, "spec": job}


def _reporting(instance: Instance, name: str, pod: Json, group: Group | None, images: set[str]) -> list[Json]:
    """None for a group whose own commands may be what installs Ray."""
    if not group or group.setup or group.own_command:
        return []
    return [
        {
            **helper_container(instance, name, container, writes=True),
            "command": [*group.shell, _VERSIONS],
            "resources": {"requests": {"cpu": "250m", "memory": "192Mi"}, "limits": {"cpu": "1", "memory": "512Mi"}},
            "terminationMessagePolicy": "FallbackToLogsOnError",
        }
        for container in pod["containers"]
        if container["name"] == group.ray_container_name and container["image"] in images
    ]


def image_pull_job(instance: Instance, workload: Json, images: set[str], old: Json, *, reserves: bool) -> Json:
    """Tries the images on the node of the pod `old`. That node may be full, so by default it `reserves` nothing."""
    job = image_check_job(instance, workload, group_of(workload), images, workload)
    pod, node = job["spec"]["template"]["spec"], old["spec"]["nodeName"]
    # The kubelet would refuse it, or evict another pod for it.
    for key in ("affinity", "nodeSelector", "priorityClassName"):
        pod.pop(key, None)
    pod |= {"nodeName": node, "tolerations": old["spec"].get("tolerations", [])}
    pod["containers"] = [each for each in pod["containers"] if each["name"] != HEADS_RAY]
    for container in () if reserves else pod["containers"]:
        container["resources"] = {**container["resources"], "requests": {"cpu": "0", "memory": "0"}}
    job["spec"]["activeDeadlineSeconds"] += _OVERTIME_SECONDS
    job["metadata"]["name"] = f"{instance.spec.name[:47]}-pull-{digest([workload['metadata']['name'], node], 8)}"
    return job


def with_rays_image_only(workload: Json) -> Json:
    """For a workload as it is rendered, of which only `image_identity` is known to be safe from transforms."""
    pod = pod_of(workload)
    pod |= {"containers": pod["containers"][:1], "initContainers": []}
    return {**workload, "spec": {**workload["spec"], "template": {**workload["spec"]["template"], "spec": pod}}}


def image_identity(workload: Json) -> str:
    """Of what decides whether Ray's image can be pulled."""
    pod = pod_of(workload)
    return digest([pod["containers"][0]["image"], pod.get("imagePullSecrets") or []], 8)
