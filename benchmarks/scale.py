"""A hundred clusters at once. Two cores cannot run that much Ray, so each is one head pod that sleeps."""

import re
import tempfile
import time
from pathlib import Path

from tests.live.lab import kubectl
from tests.live.peer import kuberay_operator

from .bare import objects_of, write_bare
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


def wait_for_heads(stack):
    def all_ready():
        statuses = [status for pod in api.find("Pod", HEADS) for status in pod["status"].get("containerStatuses", [])]
        return sum(each["ready"] for each in statuses) == CLUSTERS

    api = api_of(stack)
    until(all_ready, 600, pause=1)


def objects_alone(stack, objects):
    stack.env["PULUMI_SKIP_CHECKPOINTS"] = "true"
    write_bare(stack, objects).up().succeeds()
    wait_for_heads(stack)


def kuberay(stack):
    pod = {"containers": [{"name": "ray-head", "image": IMAGE, "command": COMMAND}], "terminationGracePeriodSeconds": 1}
    kind = {"apiVersion": "ray.io/v1", "kind": "RayCluster"}
    spec = {"headGroupSpec": {"rayStartParams": {}, "template": {"spec": pod}}}
    own_command = {"ray.io/overwrite-container-cmd": "true"}
    objects = [
        {**kind, "metadata": {"name": f"c{n}", "annotations": own_command}, "spec": spec} for n in range(CLUSTERS)
    ]
    with_kubectl(stack, objects)
    wait_for_heads(stack)


def cost_of(contender, *arguments):
    """Its seconds and its API calls, once the pods of the one before have gone."""
    until(lambda: not kubectl("get", "pods", "-A", "-l", "ray.io/node-type=head", "-o", "name").strip(), pause=2)
    before, began = requests_so_far(), time.monotonic()
    contender(*arguments)
    return time.monotonic() - began, requests_so_far() - before


def one_round():
    with new_stack() as bare:
        with new_stack() as stack:
            us = cost_of(ours, stack)
            objects = objects_of(stack, bare.namespace)
        floor = cost_of(objects_alone, bare, objects)
    with (
        tempfile.TemporaryDirectory() as folder,
        kuberay_operator(Path(folder, "operator.log"), ENABLE_PROBES_INJECTION="false"),
        new_stack() as stack,
    ):
        return us, floor, cost_of(kuberay, stack)


def measure(rounds):
    seen = [one_round() for _ in range(rounds)]
    us, floor, them = ([[each[side][cost] for each in seen] for cost in (0, 1)] for side in (0, 1, 2))
    return [
        Figure(f"Starting {CLUSTERS} stand-in clusters", "s", us[0], "KubeRay", them[0], 1.3),
        Figure(f"Starting {CLUSTERS} stand-in clusters", "s", us[0], "Their objects alone", floor[0]),
        Figure("API calls meanwhile", "calls", us[1], "KubeRay", them[1], 1.3),
        Figure("API calls meanwhile", "calls", us[1], "Their objects alone", floor[1]),
    ]
