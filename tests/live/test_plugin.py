"""The components from other languages."""

import json
import re
import shutil
import subprocess

import pytest

from generate.examples import EXAMPLES
from tests.live.lab import ROOT, provide
from tests.live.plugin import YamlService
from tests.live.service import IMAGE
from tests.live.traffic import Load

CANARY = "canary-123"


def test_pulumi_accepts_the_schema_and_the_plugin_serves_that_very_one(stack):
    stack.run("schema", "check", ROOT / "schema.json").succeeds()
    expected = json.loads((ROOT / "schema.json").read_text())
    for source in (shutil.which("pulumi-resource-raycluster"), ROOT):
        command = ["pulumi", "package", "get-schema", source]
        served = json.loads(subprocess.check_output(command, cwd=stack.folder, env=stack.env))
        assert (served["version"], served["types"].keys()) == (expected["version"], expected["types"].keys())


def deploy(stack):
    made = YamlService(stack, {"cluster.env.TOKEN": {"fn::secret": CANARY}})
    made.first_output = made.deploy().output
    return made


@pytest.fixture
def service(shared):
    return shared.get(deploy)


@pytest.mark.soak
class TestFromYaml:
    def test_a_green_up_shows_progress_and_serves(self, service):
        assert re.search(r"RayService api .* starting Ray: head", service.first_output)
        assert (service.get(), service.get("/?variable=TOKEN")) == ("v1", CANARY)
        outputs = service.stack.outputs()
        assert (outputs["generation"], outputs["applications"]) == (1, {"echo": "RUNNING"})
        assert "ciphertext" in outputs["authToken"]
        assert CANARY not in service.stack.state() + service.first_output

    def test_an_unchanged_program_shows_no_diff(self, service):
        service.propose().preview("--refresh", "--expect-no-changes").succeeds()

    def test_bad_input_gets_pythons_errors(self, service):
        output = (
            service.propose({"cluster.head.memory": "8", "cluster.workers.cpu.replicas": -1}).preview().fails().output
        )
        assert "RayService 'api' has 2 problems:" in output
        assert "cluster.workers.cpu.replicas: -1 must be 0 or more" in output

    @pytest.mark.spoils
    def test_a_failed_rollout_is_harmless_the_next_loses_no_request_and_destroy_leaves_nothing(self, service):
        broken = service.propose({"cluster.image": "localhost:5000/ray:missing", "cluster.ray_version": "2.61.0"})
        assert "api-2 is parked, and api-1 keeps the traffic." in broken.up().fails().output
        assert service.get() == "v1"

        stack = service.propose(service.next_version())
        assert "api: blue/green, because env.VERSION changed" in stack.preview().succeeds().output
        overlap = "both versions answer for 3 seconds, until load balancers use the new pods"
        assert f"| api | blue/green; {overlap} | env.VERSION changed |" in stack.summary().stdout
        with Load(service.address) as load:
            service.deploy(service.next_version())
        assert (load.failures, set(load.replies), stack.namespace.clusters()) == ([], {"v1", "v2"}, {"api-3"})

        assert "warning: Nothing" not in service.stack.destroy().succeeds().output
        assert service.namespace.objects() == []


@pytest.mark.soak
def test_the_yaml_example_deploys_after_package_add_with_no_plugin_on_the_path(stack):
    provide("yaml")
    example = (ROOT / "examples/yaml/Pulumi.yaml").read_text()
    (stack.folder / "Pulumi.yaml").write_text(example.replace("raycluster-yaml", "test"))
    stack.env["PULUMI_IGNORE_AMBIENT_PLUGINS"] = "true"
    stack.run("package", "add", ROOT).succeeds()
    stack.up().succeeds()
    assert stack.outputs()["generation"] == 1
    stack.destroy().succeeds()


@pytest.mark.soak
@pytest.mark.parametrize("component", EXAMPLES)
def test_the_schemas_yaml_example_previews(stack, component):
    provide("yaml")
    (stack.folder / "Pulumi.yaml").write_text("name: test\nruntime: yaml\n" + EXAMPLES[component]["yaml"])
    assert re.search(
        r"creates a head and [24] workers|runs, because .* needs 2 GPUs", stack.preview().succeeds().output
    )


@pytest.mark.soak
def test_a_yaml_group_named_like_one_of_its_fields_works_through_a_variable(stack):
    provide("yaml")
    batch = {"type": "raycluster:RayCluster", "properties": {"image": IMAGE, "workers": "${groups}"}}
    groups = {"gpu": {"replicas": 2, "gpu": 1}}
    program = {"name": "test", "runtime": "yaml", "variables": {"groups": groups}, "resources": {"batch": batch}}
    (stack.folder / "Pulumi.yaml").write_text(json.dumps(program))
    assert "creates a head and 2 workers; needs 2 GPUs" in stack.preview().succeeds().output


@pytest.mark.soak
def test_the_typescript_examples_type_check_against_the_generated_sdk_and_one_previews(stack, tmp_path):
    def run(*command, folder=tmp_path):
        done = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True)
        print(done.stdout[-5000:])
        return done

    env = {name: value for name, value in stack.env.items() if name != "PULUMI_STACK"}
    provide("typescript-sdk")
    shutil.copytree(ROOT / "examples/typescript", tmp_path, dirs_exist_ok=True)
    run("typescript-sdk", ROOT / "schema.json", "sdk").check_returncode()
    run("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts").check_returncode()
    compiler = tmp_path / "node_modules/.bin/tsc"
    run(compiler, "--outDir", ".", "--skipLibCheck", folder=tmp_path / "sdk").check_returncode()
    run(compiler).check_returncode()
    for component, examples in EXAMPLES.items():
        (tmp_path / f"{component}.ts").write_text(examples["typescript"])
    strict = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"]
    run(compiler, *strict, *(f"{component}.ts" for component in EXAMPLES)).check_returncode()
    preview = run("node", "preview.js").stdout
    assert "api: creates a head and 2 workers; needs 2 GPUs, 18 CPUs and 72 GiB memory" in preview
    assert "not-a-real-token" not in preview
    assert re.search(r'"?chat.py"?\s*: "<file [0-9a-f]+>"', preview)

    example = tmp_path / "preview.ts"
    example.write_text(example.read_text().replace("minReplicas", "minReplica"))
    assert "'minReplica' does not exist" in run(compiler, "--noEmit").stdout
