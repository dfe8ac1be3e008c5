"""KubeRay's samples and generated manifests go to the real operator and to `render`. They differ as the docs say."""

import fnmatch
import json
import re
import subprocess

import pytest
import yaml

from tests.kuberay.generated import generated
from tests.live.comparison import differences, facts
from tests.live.lab import ROOT, eventually, kubectl
from tests.live.peer import kuberay_operator

SAMPLES = sorted((ROOT.parent / "shared/cases/kuberay-samples").glob("*.yaml"))
LABEL = "purpose=comparison"
SEEDS = range(60)
KINDS = ("pods", "services", "ingresses")

pytestmark = pytest.mark.soak
needs_samples = pytest.mark.skipif(not SAMPLES, reason="KubeRay's samples are not here")


def documented():
    """The patterns in the first column of the table, where a row reads "env `A`, `B` added"."""
    table = (ROOT / "docs/kuberay.md").read_text()
    rows = re.findall(r"^\| ([-\w]+) (`.*`) (added|absent|differs) \|", table, re.MULTILINE)
    return [f"{aspect} {key} {how}" for aspect, keys, how in rows for key in re.findall(r"`(.*?)`", keys)]


def manifests():
    texts = {each.name: each.read_text() for each in SAMPLES}
    return texts | {f"seed {seed}": yaml.safe_dump(generated(seed)) for seed in SEEDS}


def prepared(text, namespace):
    """A namespace with what the sample takes for granted, and the sample's documents moved into it."""
    text = text.replace("$VLLM_IMAGE", "example/vllm").replace("$KSA_NAME", "vllm")
    documents = [each for each in yaml.safe_load_all(text) if each]
    for document in documents:
        document["metadata"]["namespace"] = namespace
    accounts = {"default", *re.findall(r"serviceAccountName: *([-\w]+)", text)}
    labels = dict([LABEL.split("=")])
    needs = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}}]
    needs += [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": each, "namespace": namespace}}
        for each in accounts
    ]
    return needs, documents


def by_namespace(kind):
    found = {}
    for item in json.loads(kubectl("get", kind, "--all-namespaces", "-o=json"))["items"]:
        found.setdefault(item["metadata"]["namespace"], []).append(item)
    return found


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The facts of both makers, by sample. No pod is scheduled."""
    folder, needs, given, objects, names = tmp_path_factory.mktemp("samples"), [], [], [], {}
    for number, (name, text) in enumerate(manifests().items()):
        theirs, ours = (prepared(text, f"{maker}-{number}") for maker in ("theirs", "ours"))
        command = ["pulumi-raycluster", "render", "-", "--namespace", f"ours-{number}"]
        done = subprocess.run(command, input=yaml.safe_dump_all(ours[1]), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        if "schedulerName" not in done.stdout:  # Those need an operator of their own, in test_schedulers.py.
            names[name] = number
            needs += theirs[0] + ours[0]
            given += theirs[1]
            objects += yaml.safe_load_all(done.stdout)
    kubectl("cordon", "node")
    try:
        with kuberay_operator(folder / "operator.log"):
            for items, flags in ((needs, ["--server-side"]), (given, []), (objects, ["--server-side"])):
                listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
                kubectl("apply", *flags, "--validate=strict", "-f", "-", stdin=listed)
            eventually(lambda: all_pods_exist(len(names)), 480, "both have created every pod")
            seen = [by_namespace(kind) for kind in KINDS]
            (folder / "seen.json").write_text(json.dumps([names, *seen]))
    finally:
        kubectl("delete", "namespaces", "-l", LABEL, "--timeout=300s")
        kubectl("uncordon", "node")
    return {
        name: [facts(*(each.get(f"{maker}-{number}", []) for each in seen)) for maker in ("theirs", "ours")]
        for name, number in names.items()
    }


def all_pods_exist(samples):
    """By each maker's own account, so that the counts are still compared."""
    pods, clusters = by_namespace("pods"), by_namespace("rayclusters")
    wanted = {
        namespace: sum(1 + each.get("status", {}).get("desiredWorkerReplicas", 0) for each in listed)
        for namespace, listed in clusters.items()
        if all(each.get("status") for each in listed)
    }
    for namespace, listed in by_namespace("statefulsets,deployments").items():
        wanted |= {namespace: sum(each["spec"]["replicas"] for each in listed)} if namespace.startswith("ours-") else {}
    return len(wanted) == 2 * samples and all(len(pods.get(name, ())) == count for name, count in wanted.items())


def test_all_samples_but_those_for_a_batch_scheduler_are_compared(made):
    assert [name for name in manifests() if name not in made and not re.search("scheduler|kai", name)] == []


def test_every_difference_is_documented(made):
    patterns, unexplained = documented(), {}
    for sample, (theirs, ours) in made.items():
        for difference, detail in differences(theirs, ours):
            if not any(fnmatch.fnmatchcase(difference, pattern) for pattern in patterns):
                unexplained.setdefault(difference, []).append(f"{sample} {detail}")
    for difference, details in sorted(unexplained.items()):
        print(f"{difference} ({len(details)}):", *(each[:300] for each in details[:3]), sep="\n    ")
    assert not unexplained


@needs_samples
def test_every_documented_difference_occurs(made):
    seen = {difference for pair in made.values() for difference, _ in differences(*pair)}
    assert [pattern for pattern in documented() if not fnmatch.filter(seen, pattern)] == []
