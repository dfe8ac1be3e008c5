"""A hundred clusters at once. Two cores cannot run that much Ray, so each is one head pod that sleeps."""

import re
import tempfile
import time
from pathlib import Path

from tests.live.lab import kubectl
from tests.live.peer import kuberay_operator

from .bench import api_of, new_stack, until
from .figures import Figure
from .preview import HEADER, write
from .race import HEADS, with_kubectl

CLUSTERS = 100
IMAGE, COMMAND = "localhost/pause:1", ["/bin/busybox", "sleep", "3600"]


def requests_so_far():
    """From everyone: the kubelet and the controllers too."""
    counts = re.findall(r"^apiserver_request_total\S* (\S+)", kubectl("get", "--raw", "/metrics"), re.MULTILINE)
    return sum(map(float, counts))


def ours(stack):
    head = {"command": COMMAND, "pod_template": {"spec": {"terminationGracePeriodSeconds": 1}}}
    arguments = {"image": IMAGE, "auth": False, "probes": False, "head": head}
    write(stack, f"{HEADER}for n in range({CLUSTERS}): RayCluster(f'c{{n}}', **{arguments!r})")
    # The local backend would write the whole state after each of the 700 steps, which Pulumi Cloud does not.
    stack.env["PULUMI_SKIP_CHECKPOINTS"] = "true"
    stack.up().succeeds()


def kuberay(stack):
    def all_ready():
        statuses = [status for pod in api.find("Pod", HEADS) for status in pod["status"].get("containerStatuses", [])]
        return sum(each["ready"] for each in statuses) == CLUSTERS

    pod = {"containers": [{"name": "ray-head", "image": IMAGE, "command": COMMAND}], "terminationGracePeriodSeconds": 1}
    kind = {"apiVersion": "ray.io/v1", "kind": "RayCluster"}
    spec = {"headGroupSpec": {"rayStartParams": {}, "template": {"spec": pod}}}
    own_command, api = {"ray.io/overwrite-container-cmd": "true"}, api_of(stack)
    objects = [
        {**kind, "metadata": {"name": f"c{n}", "annotations": own_command}, "spec": spec} for n in range(CLUSTERS)
    ]
    with_kubectl(stack, objects)
    until(all_ready, 600, pause=1)


def measure(_rounds):
    """One round, as each takes minutes."""
    seconds, requests = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        kuberay_operator(Path(folder, "operator.log"), ENABLE_PROBES_INJECTION="false"),
    ):
        for contender in (ours, kuberay):
            with new_stack() as stack:
                before, began = requests_so_far(), time.monotonic()
                contender(stack)
                seconds.append([time.monotonic() - began])
                requests.append([requests_so_far() - before])
    return [
        Figure(f"Starting {CLUSTERS} stand-in clusters", "s", seconds[0], "KubeRay", seconds[1]),
        Figure("API calls meanwhile", "calls", requests[0], "KubeRay", requests[1]),
    ]
