"""Every example runs, and so does the README's demo."""

import shutil
import subprocess

import pytest

from tests.live.lab import ROOT

#: The demo runs this one, through the checkout's own Pulumi.yaml.
FIRST = "hello"
OTHERS = sorted(each.parent.name for each in ROOT.glob("examples/*/__main__.py") if each.parent.name != FIRST)


def test_the_demo_calls_both_versions_and_leaves_nothing(stack):
    command = [ROOT / "scripts/demo", "--context", "lab", "--namespace", stack.namespace.name]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(done.stdout)
    assert done.returncode == 0
    steps = ["Hello from version 1", "hello: blue/green, because env.VERSION changed", "Hello from version 2"]
    assert sorted(steps, key=done.stdout.index) == steps
    assert stack.namespace.objects() == []


@pytest.mark.parametrize("example", OTHERS)
def test_an_example_deploys(stack, example):
    shutil.copytree(ROOT / "examples" / example, stack.folder, dirs_exist_ok=True)
    stack.up().succeeds()
    assert stack.outputs()
    assert all(pod["status"]["phase"] == "Running" for pod in stack.namespace.find("pods"))
