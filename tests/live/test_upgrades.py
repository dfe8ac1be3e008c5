"""A new release of the package, on stacks that an earlier one deployed."""

import base64
import io
import json
import shutil
import subprocess
import zipfile

import pytest

from pulumi_raycluster.kube.client import plural
from pulumi_raycluster.render.labels import API_VERSIONS
from pulumi_raycluster.render.versions import RENDER_VERSION
from tests.live.job import Job, Training
from tests.live.lab import ROOT, eventually, kubectl
from tests.live.plain import Cluster
from tests.live.service import HEAD, IMAGE, SMALL, Service
from tests.live.stack import declaration
from tests.live.traffic import Load, curl

RELEASED = ROOT / "tests/released"
FIRST_RELEASE, SECOND_RELEASE = "d39edd1", "6df6d8d"
TWO = [{"name": "Echo", "num_replicas": 2}]
PROGRAM = """
from components import cluster, service
# Suspended, so that they could be deployed with no GPU, Redis or scheduler.
RayCluster("batch", suspend=True, **cluster(pulumi.Output.secret))
RayService("api", suspend=True, **service(pulumi.Output.secret))
"""
LATER_PROGRAM = """
from components import components
for name, (kind, arguments) in components(pulumi.Output.secret, pulumi.StringAsset).items():
    if "model_cache" not in arguments.get("cluster", arguments):  # `up` fills a cache even when it starts no Ray.
        globals()[kind](name, suspend=True, **arguments)
"""
#: Between them, all that adds an object or a field to each kind.
EVERY_OPTION = {
    FIRST_RELEASE: """
import first
batch, api = first.cluster(pulumi.Output.secret), first.service(pulumi.Output.secret)
shared = {key: batch[key] for key in ("image", "workers", "queue")}
fronts = {key: batch[key] for key in ("head_service", "dashboard_ingress", "dashboard_agent_service")}
found = {
    "batch": ("RayCluster", batch),
    "api": ("RayService", api),
    "scaled": ("RayCluster", {**api["cluster"], "pod_monitor": True}),
    "queued": ("RayService", {"cluster": shared, "serve": api["serve"], **fronts, "head_service": {"name": "other"}}),
    "volcano": ("RayCluster", {"image": first.IMAGE, "scheduler": {"name": "volcano"}}),
    "kai": ("RayCluster", {"image": first.IMAGE, "scheduler": {"name": "kai", "queue": "ml"}}),
    "plugins": ("RayCluster", {"image": first.IMAGE, "scheduler": {"name": "scheduler-plugins"}}),
}
""",
    SECOND_RELEASE: """
import second
found = second.components(pulumi.Output.secret, pulumi.StringAsset)
""",
}
OLD_RAY = 'found["old-ray"] = "RayCluster", {"image": "rayproject/ray:2.46.0"}\n'
DECLARE = """
for name, (kind, arguments) in found.items():
    globals()[kind](name, **{{**arguments, "suspend": True, "namespace": {!r}}})
"""


def install_release(stack, commit):
    """The stack's folder comes first on the import path."""
    if subprocess.run(["git", "cat-file", "-e", commit], cwd=ROOT).returncode:
        pytest.skip("the checkout lacks the history of the releases")
    archive = subprocess.check_output(["git", "archive", commit, "pulumi_raycluster"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=stack.folder, check=True)
    if commit == FIRST_RELEASE:
        with (stack.folder / "pulumi_raycluster/__init__.py").open("a") as package:
            package.write("RayJob = None\n")  # Every test's program imports it.


@pytest.fixture(scope="module")
def other_projects_kinds():
    """Bare definitions, as nothing has to act on a suspended component's objects."""
    definitions = []
    for kind, version in API_VERSIONS.items():
        group, _, name = version.partition("/")
        if kind.startswith("Pod") or kind.endswith(("Route", "Rule", "Rules")):
            if group == "policy":
                continue
            names = {"kind": kind.partition(".")[0], "plural": plural(kind)}
            schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
            versions = [{"name": name, "served": True, "storage": True, "schema": schema}]
            metadata = {"name": f"{plural(kind)}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved"}}
            spec = {"group": group, "scope": "Namespaced", "names": names, "versions": versions}
            if kubectl("get", "crd", metadata["name"], check=False).returncode:
                definitions.append({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"})
                definitions[-1] |= {"metadata": metadata, "spec": spec}
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": definitions})
    kubectl("create", "-f", "-", stdin=listed, check=bool(definitions))
    yield
    kubectl("delete", "-f", "-", stdin=listed, check=bool(definitions))


@pytest.mark.usefixtures("other_projects_kinds")
@pytest.mark.parametrize("release", [FIRST_RELEASE, SECOND_RELEASE])
def test_a_release_deploys_every_option_and_this_one_changes_none_of_its_objects(stack, release):
    def contents():
        found = [
            each for each in stack.namespace.objects() if not each["metadata"]["name"].endswith(("-declared", "-runs"))
        ]
        parts = ("spec", "data", "binaryData", "rules")
        return {
            (each["kind"], each["metadata"]["name"], each["metadata"]["uid"]): list(map(each.get, parts))
            for each in found
        }

    install_release(stack, release)
    shutil.copy(RELEASED / "components.py", stack.folder / "first.py")
    shutil.copy(RELEASED / "second/components.py", stack.folder / "second.py")
    stack.write(EVERY_OPTION[release] + OLD_RAY + DECLARE.format(stack.namespace.name)).up().succeeds()
    before = contents()

    shutil.rmtree(stack.folder / "pulumi_raycluster")
    output = stack.run("up", "--yes").succeeds().output
    after = contents()
    assert {key: after.get(key) for key in before} == before
    assert [key[:2] for key in after.keys() - before.keys()] == [("NetworkPolicy", "old-ray")]
    assert "old-ray: a network policy shuts other pods out" in output
    assert "replac" not in output.replace("to replace them", "")


def test_a_stack_of_the_first_release_previews_with_only_its_components_gaining_their_arguments(stack):
    shutil.copy(RELEASED / "components.py", stack.folder)
    stack.write(PROGRAM).run("stack", "import", "--file", RELEASED / "stack.v1.json").succeeds()
    assert stack.changes() == [("update", "api"), ("update", "batch")]


@pytest.mark.parametrize("file", ["second/stack.v2.json", "third/stack.v3.json"])
def test_a_stack_of_a_later_release_previews_with_no_change(stack, file):
    shutil.copy((RELEASED / file).with_name("components.py"), stack.folder)
    stack.write(LATER_PROGRAM).run("stack", "import", "--file", RELEASED / file).succeeds()
    assert stack.changes() == []


@pytest.mark.soak
@pytest.mark.parametrize("release", [FIRST_RELEASE, SECOND_RELEASE])
def test_each_kind_of_a_release_runs_on_through_the_upgrade_and_then_rolls_and_is_destroyed(stack, release):
    def declare_others():
        service.preamble = declaration("RayCluster", "batch", batch.arguments)
        if has_jobs:
            service.preamble += declaration("RayJob", "train", job.arguments)

    has_jobs, training = release != FIRST_RELEASE, Training(stack)
    service, job = Service(stack), Job(stack, training.changes | {"wait": False})
    batch = Cluster(stack, {"image": IMAGE, "head": HEAD, "workers": {"cpu": SMALL}})
    install_release(stack, release)
    declare_others()
    service.deploy()
    if has_jobs:
        training.goes_on()
    pods = stack.namespace.pods("")

    shutil.rmtree(stack.folder / "pulumi_raycluster")
    with Load(service.address, pause=0.2) as load:
        service.deploy({}, "--refresh")
    assert (load.failures, stack.namespace.pods(""), stack.changes()) == ([], pods, [])
    assert [stack.status(name).returncode for name in ("api", "batch")] == [0, 0]
    if has_jobs:
        training.goes_on()
        training.finish()
        eventually(lambda: job.runs()[-1]["ended"], 90, "the run ends")
        assert (training.has_repeated_nothing(), stack.status("train").returncode) == (True, 0)
        job.arguments |= {"wait": True, "run_token": "2"}

    batch.arguments |= {"restart_token": "2"}
    declare_others()
    with Load(service.address, pause=0.2) as load:
        service.deploy(service.next_version())
    assert (load.failures, set(load.replies), stack.changes()) == ([], {"v1", "v2"}, [])
    assert set(stack.namespace.pods().values()) & set(pods.values()) == set()
    assert batch.ray("print(sum(node['Alive'] for node in ray.nodes()))") == "2"
    if has_jobs:
        assert [run["state"] for run in job.runs()] == ["succeeded", "succeeded"]

    stack.destroy().succeeds()
    eventually(lambda: not stack.namespace.objects(), 60, "nothing is left")


@pytest.mark.soak
def test_a_new_renderer_and_agent_reach_a_service_only_with_its_next_rollout(stack):
    def replace(file, old, new):
        path = stack.folder / "pulumi_raycluster" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def agent_source(version):
        packed = stack.namespace.get("configmap", f"{service.selected}-agent-v{version}")["binaryData"]["modules.zip"]
        return zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))).read("protocol.py").decode()

    service = Service(stack)
    service.deploy()
    pods = stack.namespace.pods()

    # The stack's folder comes first on the import path.
    shutil.copytree(ROOT / "pulumi_raycluster", stack.folder / "pulumi_raycluster")
    replace("render/versions.py", f"RENDER_VERSION = {RENDER_VERSION}", "RENDER_VERSION = 99")
    newer = '    if instance.render_version >= 99:\n        values["NEWER"] = "yes"\n'
    replace("render/environment.py", "    if not head:\n", f"{newer}    if not head:\n")
    replace("agent/protocol.py", "FORMAT = 1", "FORMAT = 1\nNEWER = True")

    stack.preview("--expect-no-changes").succeeds()
    service.deploy({"serve.applications.0.deployments": [{"name": "Echo", "user_config": {"suffix": "!"}}]})
    assert (stack.namespace.pods(), service.get("/?variable=NEWER"), "NEWER" in agent_source(RENDER_VERSION)) == (
        pods,
        "!",
        False,
    )
    service.deploy(service.next_version())
    assert (service.get("/?variable=NEWER"), "NEWER" in agent_source(99)) == ("yes!", True)


@pytest.mark.soak
def test_a_service_of_the_first_release_rolls_to_this_one_and_back_and_then_in_steps_and_loses_no_request(stack):
    install_release(stack, FIRST_RELEASE)
    service = Service(stack)
    service.deploy()
    pods = stack.namespace.pods()
    assert "drain.py" not in stack.namespace.get("configmap", "api-1-agent")["data"]

    shutil.rmtree(stack.folder / "pulumi_raycluster")
    assert stack.changes() == [("update", "api")]
    with Load(service.address, pause=0.2) as load:
        service.deploy()
    assert load.failures == []
    assert (stack.namespace.pods(), stack.changes()) == (pods, [])
    with Load(service.address, pause=0.2) as load:
        edit = {**service.next_version(), "canary": {"seconds": 5, "share": 0.5, "min_requests": 5}}
        run = service.propose(edit).up().until(r"replicas: echo deploying")
        stream = curl(service.address, "/?stream=30", seconds=90)
        assert "as an older release made api-1" in run.succeeds().output
        service.deploy()
    assert (stream.communicate()[0], load.failures, set(load.replies)) == ("." * 30 + "v1", [], {"v1", "v2"})
    assert (service.selected, service.get()) == ("api-1", "v1")

    # A step needs forwarding by the old proxies, so the generation that it starts from must be of this release.
    service.deploy(
        service.next_version() | {"cluster.workers.cpu.replicas": 2, "serve.applications.0.deployments": TWO}
    )
    with Load(service.address, pause=0.2) as load:
        assert "step 2/2" in service.deploy(service.next_version() | {"strategy": "stepwise"}).output
    assert (load.failures, set(load.replies), service.status().returncode) == ([], {"v2", "v3"}, 0)
    stack.destroy().succeeds()
    eventually(lambda: not stack.namespace.pods(), 60, "the pods are gone")
