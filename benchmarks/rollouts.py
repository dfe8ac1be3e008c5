"""What each way of rolling out costs in GPUs, how long its way back takes, and what forwarding a request costs."""

import http.client
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median

from pulumi_raycluster.agent.protocol import STEP_KEY
from pulumi_raycluster.kube.sidecar_status import read_report, send
from tests.live.gpus import GPU, fake_gpus
from tests.live.peer import kuberay_operator
from tests.live.traffic import Load

from .bench import api_of, ask, new_stack, until
from .figures import Figure
from .race import address, first_answer, with_kubectl, with_pulumi, workload

WORKERS = 3
WORKER_PODS = {"ray.io/node-type": "worker"}
SERVE = f"""
applications:
  - name: echo
    import_path: "echo:app"
    deployments: [{{name: echo, num_replicas: {WORKERS}, ray_actor_options: {{num_cpus: 0.1, num_gpus: 1}}}}]
"""
CONTENDERS = {
    "KubeRay": with_kubectl,
    "Blue/green": with_pulumi,
    "Stepwise": partial(with_pulumi, strategy="stepwise"),
    "With a standby": partial(with_pulumi, keep_previous_seconds=600),
}


def on_gpus(version):
    code, service = workload(version, serveConfigV2=SERVE)
    [group] = service["spec"]["rayClusterConfig"]["workerGroupSpecs"]
    group.update(dict.fromkeys(("replicas", "minReplicas", "maxReplicas"), WORKERS))
    group["template"]["spec"]["containers"][0]["resources"]["limits"][GPU] = 1
    return [code, service]


@contextmanager
def sampling(read):
    """Gives a list of times and values, which grows four times a second."""

    def sample():
        while not done.wait(0.25):
            samples.append((time.monotonic(), read()))

    samples, done = [], threading.Event()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(sample)
        try:
            yield samples
        finally:
            done.set()
    running.result()


def roll(stack, deploy, version, *, keeps_old):
    """Ends when only that version answers, and the old workers have gone unless they are to stay."""
    api = api_of(stack)
    host, workers = address(api), partial(api.find, "Pod", WORKER_PODS, metadata_only=True)
    with Load(f"{host}:8000") as load, sampling(lambda: len(workers())) as gpus, sampling(lambda: ask(host)) as replies:
        began = time.monotonic()
        deploy(stack, on_gpus(version))()
        first_answer(api, version)
        until(lambda: keeps_old or len(workers()) == WORKERS, pause=0.25)
    return {
        "peak": max(count for _, count in gpus),
        "extra": sum((count - WORKERS) * (end - at) for (at, count), (end, _) in pairwise(gpus)),
        "failed": len(load.failures),
        "moved": max(at for at, reply in replies if reply not in (version, None)) - began,
    }


def latencies(host, seconds):
    found, deadline = [], time.monotonic() + seconds
    with closing(http.client.HTTPConnection(host, 8000, timeout=10)) as connection:
        while (began := time.monotonic()) < deadline:
            connection.request("GET", "/")
            connection.getresponse().read()
            found.append(time.monotonic() - began)
    return found


def forwarding(stack):
    """Between the two generations that a standby leaves, with none of the requests forwarded and with all."""
    api, found = api_of(stack), {}
    step = {
        "capacity": 1,
        "replicas": {},
        "stop_seconds": 0,
        "leaving": [],
        "vacating": [],
        "drains": False,
        "forward": None,
    }
    send(api, "echo-2", {STEP_KEY: {**step, "id": "open"}})
    head, other = (api.get("Service", f"echo-{number}-head-svc")["spec"]["clusterIP"] for number in (1, 2))
    for share, version in ((0, "v1"), (1, "v2")):
        forward = {"generation": "echo-2", "url": f"http://{other}:8000", "share": share, "limits": {}}
        send(api, "echo-1", {STEP_KEY: {**step, "id": version, "forward": forward}})
        until(lambda version=version: (read_report(api, "echo-1")["step"] or {}).get("id") == ask(head) == version)
        found[f"latency {share}"] = 1000 * median(latencies(head, 5))
        with ThreadPoolExecutor(8) as threads:
            found[f"rate {share}"] = sum(map(len, threads.map(latencies, [head] * 8, [10] * 8))) / 10
    return found


def contend(name):
    deploy, keeps_old = CONTENDERS[name], name == "With a standby"
    with new_stack() as stack:
        deploy(stack, on_gpus("v1"))()
        first_answer(api_of(stack), "v1")
        there, back = (roll(stack, deploy, version, keeps_old=keeps_old) for version in ("v2", "v1"))
        found = {**there, "failed": there["failed"] + back["failed"], "back": back["moved"]}
        return found | (forwarding(stack) if keeps_old else {})


def measure(rounds):
    seen = {name: defaultdict(list) for name in CONTENDERS}
    with tempfile.TemporaryDirectory() as folder, kuberay_operator(Path(folder, "log")), fake_gpus(4 * WORKERS):
        for name in list(CONTENDERS) * rounds:
            print(name, found := contend(name))
            for key, value in found.items():
                seen[name][key].append(value)
    measures = [("peak", "peak", "GPUs"), ("extra", "extra", "GPU s"), ("failed", "failed", "requests")]
    measures.append(("back", "time to roll back", "s"))
    warm = seen["With a standby"]
    return [
        *(
            Figure(f"{name}: {title}", unit, seen[name][key], "KubeRay", seen["KubeRay"][key])
            for name in ("Blue/green", "Stepwise")
            for key, title, unit in measures
        ),
        Figure("With a standby: peak", "GPUs", warm["peak"], "KubeRay", seen["KubeRay"]["peak"]),
        Figure("With a standby: time to roll back", "s", warm["back"], "KubeRay", seen["KubeRay"]["back"]),
        Figure("With a standby: time to roll back", "s", warm["back"], "Its own rollout", warm["moved"], 0.25),
        Figure("With a standby: failed", "requests", warm["failed"], target=0),
        Figure("A forwarded request: latency", "ms", warm["latency 1"], "Not forwarded", warm["latency 0"]),
        Figure("Forwarded requests: throughput", "a second", warm["rate 1"], "Not forwarded", warm["rate 0"]),
    ]
