"""The batch schedulers: scheduler-plugins for real, and all four against what the operator gives them."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from pulumi_raycluster.spec.quantity import parse_quantity
from tests.kuberay import manifests
from tests.live.lab import INSIDE, ROOT, eventually, kubectl
from tests.live.peer import kuberay_operator
from tests.live.plain import Cluster
from tests.live.service import HEAD, IMAGE, SMALL

pytestmark = pytest.mark.soak

GANG = {"ray.io/gang-scheduling-enabled": "true"}
LABELS = {
    "volcano": {
        "volcano.sh/queue-name": "ml",
        "ray.io/priority-class-name": "high",
        "volcano.sh/network-topology-mode": "hard",
    },
    "yunikorn": {"yunikorn.apache.org/queue": "root.ml", "yunikorn.apache.org/app-id": "any", **GANG},
    "scheduler-plugins": GANG,
    "kai-scheduler": {"kai.scheduler/queue": "ml"},
}
#: The pods' labels and annotations that each scheduler reads.
READS = {
    "volcano": ["scheduling.k8s.io/group-name", "volcano.sh/task-spec", "volcano.sh/queue-name"],
    "yunikorn": ["queue", "yunikorn.apache.org/task-group-name", "yunikorn.apache.org/task-groups"],
    "scheduler-plugins": ["scheduling.x-k8s.io/pod-group"],
    "kai-scheduler": ["kai.scheduler/queue"],
}
POD_GROUPS = {"volcano": "podgroups.scheduling.volcano.sh", "scheduler-plugins": "podgroups.scheduling.x-k8s.io"}


@pytest.fixture(scope="module", autouse=True)
def pod_group_kinds():
    """scheduler-plugins' own CRD, and for Volcano one that takes anything."""
    subprocess.run([ROOT / "lab/engine", "scheduler-plugins"], check=True)
    config = Path(os.environ["PULUMI_HOME"]).parent / "scheduler-plugins-config"
    kubectl("apply", "--server-side", "-f", str(config / "crd/bases/scheduling.x-k8s.io_podgroups.yaml"))
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "scheduling.volcano.sh",
        "scope": "Namespaced",
        "names": {"kind": "PodGroup", "plural": "podgroups"},
        "versions": [{"name": "v1beta1", "served": True, "storage": True, "schema": anything}],
    }
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
    kubectl("apply", "-f", "-", stdin=json.dumps({**crd, "metadata": {"name": POD_GROUPS["volcano"]}}))
    kubectl("wait", "--for=condition=Established", "crd", *POD_GROUPS.values())
    yield
    kubectl("delete", "crd", *POD_GROUPS.values())


@pytest.fixture
def coscheduling(tmp_path):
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
    (tmp_path / "config").write_text(json.dumps(config))
    with subprocess.Popen(
        [*INSIDE, "scheduler-plugins", "--secure-port=0", "--config", tmp_path / "config"]
    ) as process:
        yield
        process.terminate()


def test_under_scheduler_plugins_no_pod_starts_until_all_can(stack, coscheduling):
    too_many = {**SMALL, "cpu_request": "700m", "replicas": 3}
    arguments = {"image": IMAGE, "scheduler": {"name": "scheduler-plugins"}, "head": HEAD, "workers": {"cpu": too_many}}
    batch = Cluster(stack, arguments)
    assert "Not ready after 20 seconds: head: scheduling" in batch.propose({"timeout_seconds": 20}).up().fails().output
    assert [pod["spec"].get("nodeName") for pod in stack.namespace.find("pods")] == [None] * 4
    batch.deploy({"workers.cpu.replicas": 2, "timeout_seconds": 400})
    assert len(stack.namespace.pods()) == 3
    stack.destroy().succeeds()
    assert stack.namespace.find(POD_GROUPS["scheduler-plugins"]) == []


def comparable(value):
    """With quantities as numbers, and without what is empty."""
    if isinstance(value, list):
        return [comparable(each) for each in value]
    if isinstance(value, dict):
        amounts = {key: parse_quantity(value[key]) for key in value.keys() & {"cpu", "memory"}}
        return {key: comparable(each) for key, each in value.items() if each} | amounts
    return comparable(json.loads(value)) if str(value).startswith("[") else value


@pytest.mark.parametrize("scheduler", LABELS)
def test_a_scheduler_is_told_what_the_operator_tells_it(stack, scheduler):
    def size(cpu):
        return {"resources": {"requests": {"cpu": cpu}, "limits": {"cpu": "4", "memory": "2Gi"}}}

    def told(pod):
        metadata = pod["metadata"]["labels"] | pod["metadata"].get("annotations", {})
        return (
            metadata["ray.io/group"],
            pod["spec"]["schedulerName"],
            comparable([metadata[key] for key in READS[scheduler]]),
        )

    workers = manifests.worker(size("1500m"), {"nodeSelector": {"pool": "a"}}, replicas=2, minReplicas=2, maxReplicas=2)
    manifest = manifests.cluster(manifests.head(size("1")), workers, metadata={"labels": LABELS[scheduler]})
    ours = manifests.objects(manifest)
    templates = [each["spec"]["template"] for each in ours.values() if "template" in each.get("spec", {})]
    with kuberay_operator(stack.folder / "operator.log", f"--batch-scheduler={scheduler}"):
        stack.namespace.apply(manifest)
        eventually(lambda: len(stack.namespace.pods()) == 3, 60, "the operator creates the pods")
        pods = stack.namespace.find("pods")
        assert [told(pod) for pod in pods if "worker" in pod["metadata"]["name"]] == [told(templates[1])] * 2
        assert [told(pod) for pod in pods if "worker" not in pod["metadata"]["name"]] == [told(templates[0])]
        if kind := POD_GROUPS.get(scheduler):
            (theirs,) = stack.namespace.find(kind)
            assert comparable(ours[f"PodGroup/{theirs['metadata']['name']}"]["spec"]) == comparable(theirs["spec"])
