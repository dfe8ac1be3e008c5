"""Every example runs, and so does the README's demo."""

import os
import shutil
import subprocess

import pytest

from tests.live.lab import ROOT, cluster

#: The demo runs this one, through the checkout's own Pulumi.yaml.
FIRST = "hello"
WITH_OWN_TESTS = {FIRST, "batch-embeddings", "chat", "embeddings", "llm", "platform", "policy"}
OTHERS = sorted({each.parent.name for each in ROOT.glob("examples/*/__main__.py")} - WITH_OWN_TESTS)
UNDER_THE_LABS_KUEUE = """
def label(args):
    if args.type_.endswith(":Namespace"):
        args.props["metadata"]["labels"]["kueue-lab"] = "true"
        return pulumi.ResourceTransformResult(args.props, args.opts)
pulumi.runtime.register_resource_transform(label)
"""


def test_the_demo_calls_both_versions_and_leaves_nothing(stack):
    command = [ROOT / "scripts/demo", "--context", "lab", "--namespace", stack.namespace.name]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(done.stdout)
    assert done.returncode == 0
    steps = ["Hello from version 1", "hello: blue/green, because env.VERSION changed", "Hello from version 2"]
    assert sorted(steps, key=done.stdout.index) == steps
    assert stack.namespace.objects() == []


@pytest.mark.soak
@pytest.mark.parametrize("example", OTHERS)
def test_an_example_deploys(stack, example):
    shutil.copytree(ROOT / "examples" / example, stack.folder, dirs_exist_ok=True)
    stack.up().succeeds()
    assert stack.outputs()
    assert all(pod["status"]["phase"] == "Running" for pod in stack.namespace.find("pods"))


@pytest.mark.parametrize(
    "workflow", ["examples/pull-request/preview.yml", "examples/pull-request/deploy.yml", ".github/workflows/test.yml"]
)
def test_a_workflow_passes_actionlint(workflow):
    subprocess.run([cluster("tool", "actionlint"), ROOT / workflow], check=True)


@pytest.mark.soak
def test_the_platform_example_leaves_twenty_teams_queued_side_by_side(stack, kueue):
    """It makes namespaces, so it runs as an administrator. The lab has no room for even one of its clusters."""
    shutil.copytree(ROOT / "examples/platform", stack.folder, dirs_exist_ok=True)
    stack.env["KUBECONFIG"] = os.environ["KUBECONFIG"]
    stack.write(UNDER_THE_LABS_KUEUE + (stack.folder / "__main__.py").read_text())
    try:
        assert "ClusterQueue shared doesn't exist" in stack.up().succeeds().output
        assert list(stack.outputs()["queued"].values()) == [True] * 20
    finally:
        stack.destroy().succeeds()
