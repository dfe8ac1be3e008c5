"""One service with every protection on, and a canary in each place that takes a secret."""

import base64
import hashlib
import json
import re

import pytest

from tests.authority import make_authority
from tests.live.lab import eventually, kubectl
from tests.live.redis import PASSWORD, Redis
from tests.live.service import ECHO, IMAGE, Service
from tests.live.stack import Code
from tests.live.traffic import OPEN_PORTS, Load

pytestmark = pytest.mark.soak

PLACES = ("env", "template", "file", "restart", "runtime", "args", "config", "token", "rotated", "scaler")
CANARIES = {place: f"canary-{place}-123" for place in PLACES}
INTERNAL_PORTS = {6379, 8080, 8265, 10001, 52365, 52400}
BUILDER = "from application import Echo\ndef build(args):\n    return Echo.bind(broken=args['key'][:7] != 'canary-')"


def secret(place):
    return Code(f"pulumi.Output.secret({CANARIES[place]!r})")


def peer(role):
    return [{"podSelector": {"matchLabels": {"role": role}}}]


def deploy(stack, redis):
    namespace, authority = stack.namespace, make_authority(stack.folder / "ca")
    kubectl("label", "namespace", namespace.name, "pod-security.kubernetes.io/enforce=restricted")
    namespace.kubectl("create", "secret", "generic", "ca", f"--from-file={authority}")
    application = {
        **ECHO,
        "import_path": "builder:build",
        "args": {"key": secret("args")},
        "runtime_env": {"env_vars": {"RUNTIME": secret("runtime")}},
        "deployments": [{"name": "Echo", "user_config": {"key": secret("config")}}],
    }
    container = {"name": "ray-worker", "env": [{"name": "TEMPLATE", "value": secret("template")}]}
    changes = {
        "cluster.env.HF_TOKEN": secret("env"),
        "cluster.workers.cpu.pod_template": {"spec": {"containers": [container]}},
        "cluster.autoscaling": {"env": {"SCALER": secret("scaler")}},
        "cluster.workers.cpu.cpu": 1,
        "cluster.auth_token": secret("token"),
        "cluster.tls": {"ca_secret": "ca"},
        "cluster.network_policy": {"allow_from": peer("submitter"), "metrics_from": peer("monitor")},
        "cluster.pod_security": "restricted",
        "cluster.fault_tolerance": redis.settings,
        "files.key": secret("file"),
        "restart_token": secret("restart"),
        "serve.applications": [application],
    }
    made = Service(stack, changes)
    made.arguments["files"]["builder.py"] = BUILDER
    made.redis = redis
    #: All that Pulumi has printed.
    made.outputs = [made.propose().preview("--diff").succeeds().output, made.deploy({}, "--diff").output]
    start_visitors(made)
    return made


@pytest.fixture
def service(enforcer, shared):
    return shared.get(lambda stack: deploy(stack, shared.cleanup.enter_context(Redis(stack.folder, stack.namespace))))


@pytest.fixture
def visitor(service):
    """Runs Python in a pod of the namespace that is not Ray's, with a role as its label."""
    return service.namespace.python


def start_visitors(service):
    context = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, "runAsNonRoot": True}
    context |= {"seccompProfile": {"type": "RuntimeDefault"}}
    container = {"name": "main", "image": IMAGE, "command": ["sleep", "3600"], "securityContext": context}
    roles = ("stranger", "monitor", "submitter")
    for role in roles:
        metadata = {"name": role, "labels": {"role": role}}
        service.namespace.apply(
            {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}}
        )
    service.namespace.kubectl("wait", "--for=condition=Ready", "pod", *roles)


def head_address(service):
    return service.namespace.get("pod", f"{service.selected}-head-0")["status"]["podIP"]


def http_status(visitor, service, port, path, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    source = f"import http.client as h; c = h.HTTPConnection({head_address(service)!r}, {port}, timeout=20)\n"
    return int(
        visitor("submitter", source + f"c.request('GET', {path!r}, None, {headers}); print(c.getresponse().status)")
    )


def test_the_secrets_reach_the_application_on_a_worker_that_the_autoscaler_added(service):
    found = [service.get(f"/?variable={name}") for name in ("HF_TOKEN", "TEMPLATE", "RUNTIME", "RAY_NODE_TYPE_NAME")]
    assert found == [CANARIES["env"], CANARIES["template"], CANARIES["runtime"], "cpu"]


@pytest.mark.parametrize(
    ("role", "reached"), [("stranger", {8000}), ("monitor", {8000, 8080}), ("submitter", {8000, *INTERNAL_PORTS})]
)
def test_the_network_policy_lets_each_peer_reach_its_own_ports(service, visitor, role, reached):
    source = OPEN_PORTS.format(address=head_address(service), ports=[8000, *INTERNAL_PORTS])
    assert set(json.loads(visitor(role, source))) == reached


def test_the_dashboard_asks_for_the_token_and_metrics_do_not(service, visitor):
    tokens = (None, "wrong", CANARIES["token"])
    assert [http_status(visitor, service, 8265, "/api/jobs/", each) for each in tokens] == [401, 403, 200]
    assert http_status(visitor, service, 8080, "/metrics") == 200


def test_the_control_store_speaks_tls_with_a_certificate_for_its_pod(service):
    worker = next(iter(service.namespace.pods("ray.io/node-type=worker")))
    source = (
        "import os, socket, ssl\n"
        "tls = ssl.create_default_context(cafile=os.environ['RAY_TLS_CA_CERT'])\n"
        "tls.load_cert_chain(os.environ['RAY_TLS_SERVER_CERT'], os.environ['RAY_TLS_SERVER_KEY'])\n"
        f"tls.set_alpn_protocols(['h2']); address = {head_address(service)!r}\n"
        "print(tls.wrap_socket(socket.create_connection((address, 6379)), server_hostname=address).version())"
    )
    assert service.namespace.python(worker, source).startswith("TLSv1.")


def read_the_diff_beside_a_secret(service, outputs):
    outputs.append(service.propose({"cluster.workers.cpu.cpu": 2}).preview("--diff").succeeds().output)
    assert re.search(r'cpu +: "1" => "2"', outputs[-1])


def edit_in_place_and_rotate_the_token(service, visitor, outputs):
    pods = service.namespace.pods()
    with Load(service.address) as load:
        outputs.append(service.deploy({"serve.applications.0.deployments.0.user_config.suffix": "!"}, "--diff").output)
        assert service.namespace.pods() == pods
        outputs.append(service.deploy({"cluster.auth_token": secret("rotated")}, "--diff").output)
    assert (load.failures, service.selected) == ([], "api-2")
    tokens = (CANARIES["token"], CANARIES["rotated"])
    assert [http_status(visitor, service, 8265, "/api/jobs/", each) for each in tokens] == [403, 200]
    assert service.namespace.token("api") == tokens[1]


def fail_with_an_error_that_quotes_a_secret(service, outputs):
    edit = {"serve.applications.0.deployments.0.user_config.explode": secret("config")}
    outputs.append(service.propose(edit).up().wait().output)
    assert "this user_config is no good: [secret]" in outputs[-1]


def find_no_canary_nor_a_hash_of_one(service, outputs):
    namespace = service.namespace
    objects = namespace.objects()
    for each in objects:
        each.pop("data") if each["kind"] == "Secret" and "data" in each else None
    seen = {
        "Pulumi's output": "".join(outputs),
        "state": service.stack.state(),
        "objects": json.dumps(objects),
        "events": namespace.kubectl("get", "events", "-o=json"),
        "status": service.status().stdout,
    }
    for pod in namespace.pods():
        seen[f"logs of {pod}"] = namespace.kubectl("logs", pod, "--all-containers")
        seen[f"processes of {pod}"] = namespace.kubectl("exec", pod, "--", "ps", "-eww", "-o", "args")
    assert all(seen.values())
    for canary in [*CANARIES.values(), PASSWORD]:
        texts = [each.encode() for each in (canary, json.dumps(canary))]
        hashes = [hashlib.new(name, each).hexdigest()[:8] for name in ("md5", "sha1", "sha256") for each in texts]
        forms = [canary, base64.b64encode(texts[0]).decode()[:-4], *hashes]
        leaks = {place for place, text in seen.items() if any(form in text for form in forms)}
        # Ray itself hands Redis's password to its processes as a flag.
        assert leaks == ({"processes of api-2-head-0"} if canary == PASSWORD else set()), canary


@pytest.mark.spoils
def test_no_secret_shows_anywhere_through_edits_and_the_clean_up_job_passes_the_restricted_level(service, visitor):
    read_the_diff_beside_a_secret(service, service.outputs)
    edit_in_place_and_rotate_the_token(service, visitor, service.outputs)
    fail_with_an_error_that_quotes_a_secret(service, service.outputs)
    find_no_canary_nor_a_hash_of_one(service, service.outputs)
    assert service.redis.storage_namespaces()
    service.stack.destroy().succeeds()
    eventually(lambda: not service.redis.storage_namespaces(), 5, "the keys are gone")
