"""The nodes, each with the images that it has pulled. A Ray pod has one to itself, in a pool of its group's."""

from itertools import count

from pulumi_raycluster.render.image_check import images_of
from pulumi_raycluster.spec.owned import GROUP_LABEL
from tests.simulator.controllers import name_of, runs_ray

_UNBOUND = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "A claim is not bound."}


def images_in(pod):
    return images_of({"spec": {"template": pod}})


def node_of(pod):
    return pod["spec"].get("nodeName")


class Nodes:
    """The registry lacks the tag "missing", and never finishes sending the tag "hangs"."""

    def __init__(self, server, volumes):
        self._server, self._volumes = server, volumes
        self.pull_seconds = 0
        #: The pairs of a node and an image that it has, and when each pull of a pod began.
        self.pulled, self._pulling = set(), {}

    def take_up(self, pod, now):
        """Gives a pending pod a node, and returns whether its containers can start there."""
        if not node_of(pod):
            if not self._volumes.can_schedule(pod):
                self._server.patch("Pod", name_of(pod), {"status": {"conditions": [_UNBOUND]}})
                return False
            scheduled = {"conditions": [{"type": "PodScheduled", "status": "True"}]}
            change = {"spec": {"nodeName": self._free_node(pod)}, "status": scheduled}
            pod = self._server.patch("Pod", name_of(pod), change)
        node, uid = node_of(pod), pod["metadata"]["uid"]
        if not self._volumes.mount(pod):
            self._wait(pod, {})
            return False
        if lacking := {image for image in images_in(pod) if (node, image) not in self.pulled}:
            if now - self._pulling.setdefault(uid, now) >= self.pull_seconds:
                self.pulled |= {(node, image) for image in lacking if not image.endswith((":missing", ":hangs"))}
                del self._pulling[uid]
            if any((node, image) not in self.pulled for image in lacking):
                error = {"reason": "ErrImagePull", "message": "rpc error: code = NotFound desc = not found"}
                self._wait(pod, {image: error for image in lacking if image.endswith(":missing")})
                return False
        self._volumes.started(pod)
        return True

    def _free_node(self, pod):
        if not runs_ray(pod):
            return "general"
        taken = {node_of(each) for each in self._server.find("Pod") if runs_ray(each)}
        names = (f"{pod['metadata']['labels'][GROUP_LABEL]}-node-{number}" for number in count())
        return next(name for name in names if name not in taken)

    def _wait(self, pod, errors):
        statuses = [
            {"name": each["name"], "image": each["image"], "restartCount": 0}
            | {"state": {"waiting": errors.get(each["image"], {"reason": "ContainerCreating"})}}
            for each in pod["spec"]["containers"]
        ]
        self._server.patch("Pod", name_of(pod), {"status": {"containerStatuses": statuses}})
