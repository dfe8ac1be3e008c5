import pytest

from pulumi_raycluster.kube.login import Login
from tests.rollout.health.fake_fleet import FakeNamespace

KUBECONFIG = """\
current-context: work
contexts: [{name: work, context: {namespace: ml}}, {name: home, context: {namespace: toys}}]
"""


@pytest.fixture
def kubernetes(monkeypatch, tmp_path):
    kubernetes = FakeNamespace()
    (tmp_path / "kubeconfig").write_text(KUBECONFIG)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.setattr(Login, "connect", lambda _: kubernetes.client)
    return kubernetes
