"""What a type checker makes of users' programs. One run of mypy serves every test, since it is slow to start."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from generate.__main__ import ROOT

PRELUDE = """
from pathlib import Path
import pulumi
from pulumi_raycluster import RayCluster, RayService
from pulumi_raycluster.args import WorkerGroupArgs

text: pulumi.Output[str]
maybe_text: pulumi.Output[str | None]
number: pulumi.Output[int]
table: pulumi.Output[dict[str, str]]
"""

ACCEPTED = {
    "both_components": """
batch = RayCluster(
    "batch", namespace="ml", image="rayproject/ray:2.61.0", workers={"cpu": {"replicas": 4, "cpu": 8, "memory": "32Gi"}}
)
api = RayService(
    "api",
    namespace="ml",
    cluster={
        "image": text,
        "env": {"HF_TOKEN": text},
        "head": {"cpu": 2, "memory": "8Gi"},
        "workers": {"gpu": {"replicas": 2, "gpu": 1}},
    },
    serve={"applications": [{"name": "chat", "import_path": "chat:app"}]},
    files={"chat.py": "source"},
)
pulumi.export("url", api.url)
""",
    "outputs_at_leaves": """
RayCluster(
    "a",
    namespace=maybe_text,
    files={"a.py": text},
    env={"TOKEN": {"secret": text, "key": "token"}},
    workers={"cpu": {"replicas": number, "cpu": number, "command": ["run", text], "pod_template": {"spec": table}}},
)
""",
    "an_output_for_a_whole_dict": 'RayService("a", cluster={"env": table}, serve=text, labels=table)',
    "none_where_optional": 'RayCluster("a", image=None, dashboard_ingress=None, head={"cpu": None})',
    "a_path_for_serve": 'RayService("a", cluster={}, serve=Path("serve.yaml"))',
    "a_dict_for_an_input": 'RayCluster("a", head_service={"labels": {}})',
    "variables": """
labels = {"team": "ml"}
command = ["run"]
group: WorkerGroupArgs = {"labels": labels, "command": command}
groups = {"cpu": group}
RayCluster("a", workers=groups)
""",
}

# Each has the program and a part of the message.
REFUSED = {
    "misspelt_argument": ('RayCluster("a", imgae="ray")', 'Unexpected keyword argument "imgae"'),
    "misspelt_nested_key": ('RayService("a", cluster={"workers": {"cpu": {"replcas": 2}}}, serve={})', '"replcas"'),
    # In a union, mypy names the argument and not the key.
    "misspelt_key_in_an_input": ('RayService("a", cluster={}, serve={}, drain={"dedline_seconds": 1})', '"drain"'),
    "wrong_type": ('RayCluster("a", workers={"cpu": {"replicas": "two"}})', '"replicas"'),
    "wrong_output_type": ('RayCluster("a", workers={"cpu": {"replicas": text}})', '"replicas"'),
    "wrong_choice": ('RayService("a", cluster={}, serve={}, strategy="canary")', '"strategy"'),
    "missing_argument": ('RayService("a", cluster={})', 'Missing named argument "serve"'),
    "output_where_plain": ('RayCluster("a", files=table)', '"files"'),
}

EXAMPLES = {f"example_{path.parent.name}": path.read_text() for path in sorted(ROOT.glob("examples/*/__main__.py"))}
del EXAMPLES["example_policy"]  # It is a policy pack, with an environment of its own.
EXAMPLES["teams"] = (ROOT / "examples/platform/teams.py").read_text()


@pytest.fixture(scope="module")
def errors(tmp_path_factory: pytest.TempPathFactory) -> dict[str, list[str]]:
    """mypy's messages, by program."""
    folder = tmp_path_factory.mktemp("programs")
    bodies = ACCEPTED | {name: body for name, (body, _) in REFUSED.items()}
    programs = EXAMPLES | {name: PRELUDE + body for name, body in bodies.items()}
    for name, source in programs.items():
        (folder / f"{name}.py").write_text(source)
    # An installed package's own errors are not shown to its users.
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--output=json", str(folder)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    found: dict[str, list[str]] = {name: [] for name in programs}
    for error in map(json.loads, done.stdout.splitlines()):
        found[Path(error["file"]).stem].append(error["message"])
    return found


@pytest.mark.parametrize("name", [*ACCEPTED, *EXAMPLES])
def test_a_sound_program_passes(errors: dict[str, list[str]], name: str) -> None:
    assert errors[name] == []


@pytest.mark.parametrize("name", REFUSED)
def test_a_mistake_is_caught(errors: dict[str, list[str]], name: str) -> None:
    assert REFUSED[name][1] in "\n".join(errors[name])
