"""The real batch schedulers, as processes inside the lab. Their admission webhooks are left out."""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.live.lab import INSIDE, kubectl, provide

QUEUE = "ml"
POD_GROUPS = {
    "volcano": "podgroups.scheduling.volcano.sh",
    "scheduler-plugins": "podgroups.scheduling.x-k8s.io",
    "kai": "podgroups.scheduling.run.ai",
}
_CRDS = {
    "volcano": "volcano-crds",
    "scheduler-plugins": "scheduler-plugins-config/crd/bases/scheduling.x-k8s.io_podgroups.yaml",
    "kai": "kai-crds",
}


@contextmanager
def kinds_of(name):
    provide(name)
    crds = str(Path(os.environ["PULUMI_HOME"]).parent / _CRDS[name])
    kubectl("apply", "--server-side", "-f", crds)
    kubectl("wait", "--for=condition=Established", "-f", crds)
    try:
        yield
    finally:
        kubectl("delete", "-f", crds)


@contextmanager
def running(name, folder):
    """Volcano and KAI get the queue QUEUE, with no limit."""
    prepare = {"volcano": _volcano, "scheduler-plugins": _scheduler_plugins, "kai": _kai}[name]
    with kinds_of(name), ExitStack() as started:
        for command in prepare(folder):
            log = started.enter_context((folder / f"{command[0]}.log").open("w"))
            process = started.enter_context(subprocess.Popen([*INSIDE, *command], stdout=log, stderr=log))
            started.callback(process.kill)
        yield


def _add_queue(api_version, name, spec):
    queue = {"apiVersion": api_version, "kind": "Queue", "metadata": {"name": name}, "spec": spec}
    kubectl("apply", "-f", "-", stdin=json.dumps(queue))


def _volcano(_):
    _add_queue("scheduling.volcano.sh/v1beta1", QUEUE, {"weight": 1})
    flags = ["--leader-elect=false", "--kubeconfig", os.environ["KUBECONFIG"]]
    # That controller opens the queue. With the others on, it would wait for kinds that are not installed.
    return [["volcano-scheduler", *flags], ["volcano-controller-manager", *flags, "--controllers=+queue-controller"]]


def _kai(_):
    unlimited = {each: {"quota": -1, "limit": -1, "overQuotaWeight": 1} for each in ("cpu", "memory", "gpu")}
    _add_queue("scheduling.run.ai/v2", "all", {"resources": unlimited})
    _add_queue("scheduling.run.ai/v2", QUEUE, {"resources": unlimited, "parentQueue": "all"})
    no_ports = ["--metrics-bind-address=0", "--health-probe-bind-address=0"]
    return [
        ["kai-scheduler", "--listen-address=127.0.0.1:0", "--plugin-server-port=0"],
        ["kai-binder", *no_ports],
        ["kai-podgrouper", *no_ports],
    ]


def _scheduler_plugins(folder):
    profile = {
        "schedulerName": "scheduler-plugins-scheduler",
        "plugins": {
            "multiPoint": {"enabled": [{"name": "Coscheduling"}]},
            "queueSort": {"enabled": [{"name": "Coscheduling"}], "disabled": [{"name": "*"}]},
        },
    }
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "leaderElection": {"leaderElect": False},
        "clientConnection": {"kubeconfig": os.environ["KUBECONFIG"]},
        "profiles": [profile],
    }
    (folder / "scheduler.json").write_text(json.dumps(config))
    return [["scheduler-plugins", "--secure-port=0", "--config", folder / "scheduler.json"]]
