"""One service is drained off its node, loses its old head in a rollout, and loses its old node in another."""

import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from tests.live.lab import kubectl
from tests.live.nodes import further_nodes, place
from tests.live.peer import kuberay_operator

from .bench import api_of, ask, new_stack, until
from .figures import Figure
from .race import HEADS, address, first_answer, with_kubectl, with_pulumi, workload

#: A service that is still down by then is reported with this time.
PATIENCE_SECONDS = 300
MEASURES = (
    "The node of all pods is drained, until the service is back",
    "The old head dies in a rollout, until the new version answers",
    "The old pods' node vanishes in a rollout, until the new version answers",
)


def placed(version):
    code, service = workload(version)
    cluster = service["spec"]["rayClusterConfig"]
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        group["template"]["spec"]["nodeSelector"] = {"lab/workers": "yes"}
    return [code, service]


def heads(api):
    return {each["metadata"]["name"] for each in api.find("Pod", HEADS, metadata_only=True)}


def seconds_until(api, version):
    began, host = time.monotonic(), address(api)
    with suppress(TimeoutError):
        until(lambda: ask(host) == version, PATIENCE_SECONDS, pause=0.25)
    return time.monotonic() - began


def drain(api, spot):
    """The old pods answer while they stop, so the clock runs at least until they are gone."""
    place(workers="node")
    began = time.monotonic()
    kubectl("drain", spot.name, "--delete-emptydir-data", f"--timeout={PATIENCE_SECONDS}s")
    seconds = time.monotonic() - began + seconds_until(api, "v1")
    kubectl("uncordon", spot.name)
    return seconds


def disrupted_rollout(stack, deploy, version, disrupt):
    """The disruption comes as soon as the new head's pod exists, and the clock starts then."""
    api = api_of(stack)
    until(lambda: len(heads(api)) == 1, pause=1)
    [old] = heads(api)
    finished = deploy(stack, placed(version))
    until(lambda: heads(api) - {old})
    disrupt(old)
    seconds = seconds_until(api, version)
    finished()
    return seconds


def one_life(deploy, spot):
    spot.boot()
    place(workers=spot.name)
    with new_stack() as stack:
        api = api_of(stack)
        deploy(stack, placed("v1"))()
        first_answer(api, "v1")
        yield drain(api, spot)
        place(workers=spot.name)
        yield disrupted_rollout(stack, deploy, "v2", lambda head: api.delete("Pod", head))
        place(workers="node")
        yield disrupted_rollout(stack, deploy, "v3", lambda _: spot.do("power-off"))
        kubectl("delete", "node", spot.name)


def measure(rounds):
    seen = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, kuberay_operator(Path(folder, "log")), further_nodes(1) as (spot,):
        for deploy in (with_pulumi, with_kubectl) * rounds:
            for name, seconds in zip(MEASURES, one_life(deploy, spot), strict=True):
                print(f"{deploy.__name__}: {name}: {seconds:.1f} s")
                seen[deploy, name].append(seconds)
    return [Figure(name, "s", seen[with_pulumi, name], "KubeRay", seen[with_kubectl, name]) for name in MEASURES]
