"""Four workers whose weights take two minutes to download: with the model cache, and under KubeRay."""

import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.hub import Hub
from tests.live.gpus import GPU, fake_gpus
from tests.live.models import HUB_URL, serving, shared_volume
from tests.live.peer import kuberay_operator

from .bench import api_of, ask, new_stack, until
from .figures import Figure
from .race import address, with_kubectl, with_pulumi, workload

WORKERS, WEIGHTS_BYTES, COPY_SECONDS = 4, 120 * 10**6, 120
WORKER_PODS = {"ray.io/node-type": "worker"}


def manifests(version, revision, *, shares_downloads=False):
    code, service = workload(version)
    code["data"] = {"echo.py": Path(__file__).with_name("downloading_model.py").read_text()}
    cluster = service["spec"]["rayClusterConfig"]
    (group,) = cluster["workerGroupSpecs"]
    group |= dict.fromkeys(("replicas", "minReplicas", "maxReplicas"), WORKERS)
    pod = group["template"]["spec"]
    (ray,) = pod["containers"]
    ray["resources"]["limits"][GPU] = 1
    variables = {"HUB": HUB_URL, "REVISION": revision, "DOWNLOADS": "/downloads" if shares_downloads else "/tmp"}
    ray["env"] += [{"name": name, "value": value} for name, value in variables.items()]
    if shares_downloads:
        pod["volumes"].append({"name": "downloads", "persistentVolumeClaim": {"claimName": "weights"}})
        ray["volumeMounts"].append({"name": "downloads", "mountPath": "/downloads"})
    return [code, service]


def ours(stack, version, revision, **overrides):
    cache = {"claim": "weights", "env": {"HF_ENDPOINT": HUB_URL}}
    cluster = {"models": {"chat": f"hf://team/chat@{revision}"}, "model_cache": cache}
    return with_pulumi(stack, manifests(version, revision), cluster=cluster, **overrides)


def uncached(stack, version, revision, **overrides):
    return with_pulumi(stack, manifests(version, revision), **overrides)


def kuberay(stack, version, revision, *, shares_downloads=False):
    code, service = manifests(version, revision, shares_downloads=shares_downloads)
    # It shortens the benchmark, and none of the measures includes it.
    service["spec"]["rayClusterDeletionDelaySeconds"] = 0
    return with_kubectl(stack, [code, service])


def careful(stack, version, revision):
    return kuberay(stack, version, revision, shares_downloads=True)


def workers(api):
    return {pod["metadata"]["name"] for pod in api.find("Pod", WORKER_PODS) if pod["spec"].get("nodeName")}


def roll(stack, deploy, version, revision, **overrides):
    """Returns the seconds to the first answer, the GPU-seconds that new pods held until then, and the outage."""
    api, began = api_of(stack), time.monotonic()
    old, placed, answered = workers(api), {}, began
    finished = deploy(stack, version, revision, **overrides)
    host = address(api)
    while not (reply := ask(host, seconds=5) or "").startswith(version):
        assert time.monotonic() - began < 5 * COPY_SECONDS, f"{version} does not answer"
        answered = time.monotonic() if reply else answered
        placed = dict.fromkeys(workers(api) - old, time.monotonic()) | placed
        time.sleep(0.25)
    now = time.monotonic()
    finished()
    until(lambda: not old & workers(api), pause=1)
    return now - began, sum(now - since for since in placed.values()), now - answered


def lose_worker(stack):
    api = api_of(stack)
    host, old, began = address(api), workers(api), time.monotonic()
    api.delete("Pod", min(old), grace_seconds=0)
    until(lambda: (ask(host, seconds=5) or f"- {min(old)}").split()[1] not in old, 5 * COPY_SECONDS)
    return time.monotonic() - began


def life(hub, deploy):
    with new_stack() as stack, shared_volume(stack):
        hub.throttle(None)
        roll(stack, deploy, "v1", "first")
        hub.throttle(WEIGHTS_BYTES / COPY_SECONDS)
        found, before = {}, hub.sent().total()
        if deploy is not uncached:
            found["new weights"], found["held"], _ = roll(stack, deploy, "v2", "second")
            found["code"] = roll(stack, deploy, "v3", "second")[0]
            found["worker"] = lose_worker(stack)
            found["copies"] = (hub.sent().total() - before) / WEIGHTS_BYTES
        if deploy in (ours, uncached):
            found["outage"] = roll(stack, deploy, "v4", "third", strategy="recreate")[2]
        return found


def measure(rounds):
    seen = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder, kuberay_operator(Path(folder, "log")), fake_gpus(2 * WORKERS):
        hub = Hub(Path(folder, "hub"))
        for branch in ("first", "second", "third"):
            hub.push("team/chat", {"weights": os.urandom(WEIGHTS_BYTES)}, branch=branch)
        with serving(hub):
            for deploy in [ours, kuberay, careful, uncached] * rounds:
                found = life(hub, deploy)
                print(f"{deploy.__name__}: {found}")
                for key, value in found.items():
                    seen[deploy][key].append(value)
    measures = [
        ("held", "GPU time before new weights answer", "GPU-seconds", 0.25),
        ("new weights", "Edit of the weights to the first answer", "s", None),
        ("code", "Edit of the code to the first answer", "s", 0.25),
        ("worker", "Lost worker to its replica's answer", "s", 0.25),
        ("copies", "Downloaded in those three", "copies", None),
    ]
    figures = []
    for key, title, unit, target in measures:
        figures.append(Figure(title, unit, seen[ours][key], "KubeRay", seen[kuberay][key], target))
        figures.append(Figure(title, unit, seen[ours][key], "KubeRay with a shared volume", seen[careful][key]))
    outages = seen[ours]["outage"], "This package with no cache", seen[uncached]["outage"]
    return [*figures, Figure("Outage under `recreate`, with new weights", "s", *outages, 0.25)]
