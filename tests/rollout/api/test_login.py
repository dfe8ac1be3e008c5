"""No test here sends a request: each only looks at the one that would be sent."""

import json
import os
import sys

import pytest
import yaml

from pulumi_raycluster.rollout.api import connection
from pulumi_raycluster.rollout.api import login as module
from pulumi_raycluster.rollout.api.login import Login
from pulumi_raycluster.rollout.errors import Refused


def kubeconfig(name="one", namespace="ml", user=None, **cluster):
    return {
        "current-context": name,
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.invalid", **cluster}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": namespace}}],
        "users": [{"name": name, "user": user or {"token": f"token-of-{name}"}}],
    }


@pytest.fixture(autouse=True)
def nothing_from_this_machine(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "none"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setattr(module, "_POD_NAMESPACE", tmp_path / "namespace")
    connection.connect.cache_clear()


@pytest.fixture
def write(tmp_path):
    def write(*configs):
        paths = [tmp_path / f"config-{index}" for index in range(len(configs))]
        for path, config in zip(paths, configs, strict=True):
            path.write_bytes(config if isinstance(config, bytes) else yaml.safe_dump(config).encode())
        return os.pathsep.join(map(str, paths))

    return write


def destination(login):
    client = login.connect()
    request = next(client.auth.auth_flow(client.build_request("GET", "/")))
    return request.url.host, request.headers.get("Authorization")


def refusal(login):
    with pytest.raises(Refused) as raised:
        destination(login)
    return str(raised.value)


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps])
def test_a_kubeconfig_may_be_given_as_text_and_is_never_shown(dump):
    login = Login(dump(kubeconfig()))
    assert (destination(login), login.default_namespace()) == (("one.invalid", "Bearer token-of-one"), "ml")
    assert "token-of-one" not in repr(login)


def test_the_setting_wins_over_the_variable_and_that_over_the_home_folder(write, monkeypatch, tmp_path):
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").write_text(yaml.safe_dump(kubeconfig(namespace="home")))
    monkeypatch.setenv("KUBECONFIG", write(kubeconfig(namespace="variable")))
    assert Login(json.dumps(kubeconfig(namespace="setting"))).default_namespace() == "setting"
    assert Login().default_namespace() == "variable"
    monkeypatch.delenv("KUBECONFIG")
    assert Login().default_namespace() == "home"


def test_among_several_files_the_first_to_define_a_name_wins(write, monkeypatch, tmp_path):
    files = write(b"", kubeconfig(), kubeconfig(namespace="late", user={"token": "late"}), kubeconfig("two"))
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path / 'missing'}{os.pathsep}{files}")
    assert (destination(Login()), Login().default_namespace()) == (("one.invalid", "Bearer token-of-one"), "ml")


def test_a_context_and_a_cluster_can_be_chosen(write):
    files = write(kubeconfig(), kubeconfig("two", namespace=None))
    assert destination(Login(files, context="two")) == ("two.invalid", "Bearer token-of-two")
    assert destination(Login(files, cluster="two")) == ("two.invalid", "Bearer token-of-one")
    assert Login(files, context="two").default_namespace() == "default"


def test_an_unknown_context_is_refused_with_those_that_exist(write):
    login = Login(write(kubeconfig(), kubeconfig("two")), context="three")
    assert refusal(login) == "The kubeconfig has no context 'three'. It has: one, two."


def test_without_a_kubeconfig_the_namespace_is_the_pods_own_or_else_default(tmp_path):
    assert Login().default_namespace() == "default"
    (tmp_path / "namespace").write_text("ci\n")
    assert Login().default_namespace() == "ci"


@pytest.mark.parametrize(
    ("login", "message"),
    [
        (Login("canary-missing"), "The kubeconfig that was given is missing or has no context. Check it with kubectl."),
        (Login(context="prod"), "The kubeconfig has no context 'prod'. It has: none."),
    ],
)
def test_a_pod_does_not_take_its_own_cluster_for_one_that_was_named_and_is_missing(monkeypatch, login, message):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "own.invalid")
    monkeypatch.setattr("kubernetes.config.load_incluster_config", lambda **_: pytest.fail("used the pod's login"))
    assert refusal(login) == message


def test_a_token_file_is_found_beside_its_kubeconfig_and_may_end_in_a_newline(write, tmp_path):
    (tmp_path / "token").write_text("from-file\n")
    assert destination(Login(write(kubeconfig(user={"tokenFile": "token"})))) == ("one.invalid", "Bearer from-file")


def test_a_token_that_no_header_can_carry_is_refused_without_being_shown(write):
    login = Login(write(kubeconfig(user={"token": "canary\n123"})))
    assert refusal(login) == "The Kubernetes token holds a line break or another character that no token has."


@pytest.mark.parametrize("empty", ["", None])
def test_an_empty_path_is_no_path(write, empty):
    assert destination(Login(write(kubeconfig(**{"certificate-authority": empty}))))[0] == "one.invalid"


def test_a_user_without_credentials_sends_none(write):
    assert destination(Login(write(kubeconfig() | {"users": [{"name": "one"}]}))) == ("one.invalid", None)


@pytest.mark.parametrize(
    "text",
    [
        b"users: [{token: canary-123",
        b"canary-123",
        b"users: [canary-123]",
        b"users: [{token: canary-123}]",
        b"token: canary-123 \xff",
        b"token: canary-123\nexpiry: 2026-13-45",
        b"current-context: one\ncontexts: [{name: one, context: canary-123}]",
        b"current-context: one\ncontexts: [{name: one}]",
    ],
)
def test_a_bad_file_is_refused_without_being_quoted(write, text):
    message = refusal(Login(write(text)))
    assert message.startswith("The kubeconfig cannot be read (")
    assert "canary" not in message


def test_a_missing_certificate_is_refused(write):
    login = Login(write(kubeconfig(**{"certificate-authority": "gone.crt"})))
    assert refusal(login).startswith("Cannot log in to Kubernetes: ")


def login_command(code):
    version = "client.authentication.k8s.io/v1"
    return {"exec": {"apiVersion": version, "command": sys.executable, "args": ["-ISc", code]}}


def test_a_login_command_gives_the_token_and_components_share_its_client(write):
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "t"}}
    path = write(kubeconfig(user=login_command(f"print({json.dumps(credential)!r})")))
    assert destination(Login(path)) == ("one.invalid", "Bearer t")
    assert Login(path).connect() is Login(path).connect()


def test_a_login_command_that_fails_is_named(write):
    message = refusal(Login(write(kubeconfig(user=login_command("raise SystemExit(1)")))))
    assert message == f"The kubeconfig's login command, {sys.executable}, gave no credentials. Run it to see why."
