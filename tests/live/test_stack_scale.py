"""Stacks with many components, and stacks that outlive their Python."""

import re
import subprocess

import pytest

from tests.live.lab import ROOT, cluster
from tests.live.service import IMAGE, SMALL
from tests.live.stack import declaration

pytestmark = pytest.mark.soak


def test_twenty_components_wait_side_by_side(stack):
    """None of them can ever start, so all twenty can show progress only if no wait queues behind another."""
    arguments = {"image": IMAGE, "head": {"cpu": 999}, "timeout_seconds": 45}
    stack.write("".join(declaration("RayCluster", f"team{team}", arguments) for team in range(20)))
    output = stack.up().fails().output
    before_any_failure = output[: output.index("Not ready after")]
    assert len(set(re.findall(r"RayCluster (team\d+) .*head: scheduling", before_any_failure))) == 20
    assert len(set(re.findall(r"(team\d+): Not ready after 45 seconds", output))) == 20


def test_a_stack_made_under_the_oldest_python_carries_on_under_the_newest(stack, tmp_path):
    def use(version):
        environment = tmp_path / version
        subprocess.run(["uv", "venv", "-q", "--python", cluster("tool", f"python={version}"), environment], check=True)
        install = ["uv", "pip", "install", "-q", "--python", environment, "-c", ROOT / "requirements.lock", ROOT]
        subprocess.run(install, check=True)
        stack.env["PATH"] = f"{environment / 'bin'}:{stack.env['PATH']}"

    use("3.10")
    stack.write(declaration("RayCluster", "batch", {"image": IMAGE, "head": SMALL})).up().succeeds()
    use("3.13")
    stack.run("refresh", "--yes", "--skip-preview").succeeds()
    stack.preview("--expect-no-changes").succeeds()
    stack.destroy().succeeds()
    assert stack.namespace.objects() == []
