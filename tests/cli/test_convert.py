import subprocess
import sys

import pytest

from pulumi_raycluster import from_kuberay
from pulumi_raycluster.cli import main
from tests.components.conftest import own_kubeconfig_and_no_cluster, run  # noqa: F401
from tests.kuberay.manifests import as_text, cluster, env, head, importable_samples, plain_object, service, worker

SCRIPT = 'def f():\n    """It\'s \\d."""\n'
MIXED = [
    plain_object("Namespace", "ml"),
    plain_object("ConfigMap", "code", data={"my_app.py": SCRIPT, "wide": "漢" * 40, "quotes": "\"'\n'''\n\"\"\""}),
    plain_object("Secret", "redis", metadata={"labels": {"snake_case": "x"}}, stringData={"pass_word": "hunter2"}),
    plain_object("Service", "redis", spec={"clusterIP": "None", "ports": [{"port": 1, "targetPort": 2}]}),
    plain_object("PodMonitor", "ray", "monitoring.coreos.com/v1", spec={"jobLabel": "ray", "big": 1e22}),
    plain_object("Odd", "odd", "own.test/v1", settings={"a": 1}),
    service(cluster(gcsFaultToleranceOptions={"redisAddress": "redis:1", "redisPassword": {"value": "hunter2"}})),
    cluster(
        metadata={"name": "import"},
        gcsFaultToleranceOptions={"backend": "rocksdb", "storage": {"deletionPolicy": "Retain"}},
    ),
]


@pytest.fixture
def convert(capsys):
    def convert(path):
        assert main(["convert", str(path)]) == 0
        return capsys.readouterr()

    return convert


@pytest.fixture
def mixed(tmp_path):
    (tmp_path / "mixed.yaml").write_text(as_text(*MIXED))
    return tmp_path / "mixed.yaml"


def test_the_program_is_what_a_person_would_write(tmp_path, convert):
    sized = {"resources": {"limits": {"cpu": "2", "memory": "8Gi"}}, **env(MODE="fast")}
    (tmp_path / "ray.yaml").write_text(as_text(cluster(head(sized), worker(sized, replicas=3))))
    assert convert(tmp_path / "ray.yaml") == (
        """\
import pulumi

from pulumi_raycluster import RayCluster

demo = RayCluster(
    "demo",
    image="rayproject/ray:2.61.0",
    env={"MODE": "fast"},
    head={"cpu": 2, "memory": "8Gi"},
    workers={"cpu": {"replicas": 3, "cpu": 2, "memory": "8Gi"}},
    auth=False,
)

pulumi.export("demo_dashboard_url", demo.dashboard_url)
""",
        "",
    )


def test_secret_values_in_the_program_get_a_notice(convert, mixed):
    out, err = convert(mixed)
    assert 'pulumi.Output.secret("hunter2")' in out
    assert "the program holds secret values" in err
    assert "hunter2" not in err


def test_every_program_is_formatted(tmp_path, convert, mixed):
    for path in (mixed, *importable_samples()):
        (tmp_path / f"{path.stem}.py").write_text(convert(path).out, encoding="utf-8")
    for length in ("88", "120"):
        command = [
            sys.executable,
            "-m",
            "ruff",
            "format",
            "--isolated",
            "--no-cache",
            "--diff",
            "--line-length",
            length,
        ]
        done = subprocess.run([*command, tmp_path], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_program_registers_the_same_objects(run, convert, mixed):  # noqa: F811
    def described(stack):
        return {
            name: (each.type, each.dependencies, stack.objects.get(name)) for name, each in stack.registered.items()
        }

    program = convert(mixed).out
    assert described(run(lambda: exec(program, {}))) == described(run(lambda: from_kuberay(mixed) and None))


@pytest.mark.parametrize("sample", importable_samples(), ids=lambda path: path.stem)
def test_a_samples_program_registers_the_same_objects(run, convert, sample):  # noqa: F811
    program = convert(sample).out
    converted = run(lambda: exec(program, {})).objects
    assert converted
    assert converted == run(lambda: from_kuberay(sample) and None).objects
