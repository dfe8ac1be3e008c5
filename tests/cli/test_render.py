import io
import subprocess
import sys

import pytest
import yaml

from pulumi_raycluster.cli import main
from tests.kuberay.manifests import ROOT, as_text, cluster, env, head, plain_object, pod_of, worker


@pytest.fixture
def render(monkeypatch, capsys):
    def render(text, *flags):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return main(["render", "-", *flags]), *capsys.readouterr()

    return render


def test_objects_go_to_standard_output_and_notices_to_standard_error(render):
    manifest = cluster(None, worker(pod={"activeDeadlineSeconds": 60}))
    code, out, err = render(as_text(manifest, plain_object("ConfigMap", "code")), "--namespace", "ml")
    found = list(yaml.safe_load_all(out))
    assert code == 0
    assert [each["kind"] for each in found] == ["ConfigMap", "Secret", "Service", "StatefulSet", "Deployment"]
    assert {each["metadata"]["namespace"] for each in found} == {"ml"}
    assert "KUBERAY_GEN_RAY_START_CMD" in out
    assert err.startswith(
        "notice: <stdin>:19: spec.workerGroupSpecs[0].template.spec.activeDeadlineSeconds: is left out"
    )


def test_a_service_with_no_token_to_generate_renders_the_same_each_time(render):
    text = (ROOT / "examples/kuberay/greeter.yaml").read_text()
    code, out, _ = render(text)
    assert code == 0
    assert render(text)[1] == out


def test_a_refusal_prints_no_objects(render):
    code, out, err = render(as_text(cluster(managedBy="kueue.x-k8s.io/multikueue")))
    assert (code, out) == (1, "")
    assert err.startswith(
        "error: <stdin> has 1 problem:\n  - <stdin>:15: spec.managedBy: MultiKueue needs the operator"
    )


def test_the_operators_settings_are_flags(render):
    flags = ["--cluster-domain", "corp.test", "--no-probes", "--no-wait-for-head", "--name", "new", "--image", "own:1"]
    _, out, _ = render(as_text(cluster(None, worker())), *flags)
    ray = pod_of(list(yaml.safe_load_all(out))[-1])["containers"][0]
    assert "--address=new-head-svc.default.svc.corp.test:6379" in ray["args"][0]
    assert "Waiting for the head" not in ray["args"][0]
    assert "livenessProbe" not in ray
    assert ray["image"] == "own:1"


def test_text_that_kubectl_would_misread_is_quoted(render):
    _, out, _ = render(as_text(cluster(head(env(A="y", B="12e345", C="089")))))
    assert all(f"value: '{text}'" in out for text in ("y", "12e345", "089"))


def test_it_renders_the_example_without_pulumi():
    script = "import sys; from pulumi_raycluster.cli import main; sys.exit(main() or 'pulumi' in sys.modules)"
    command = [sys.executable, "-c", script, "render", "examples/kuberay/greeter.yaml"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "name: greeter-serve-svc" in done.stdout
