"""GCS fault tolerance on a real Redis, with TLS and a user of its own."""

import subprocess

import pytest

from tests.live.lab import INSIDE, NODE_ADDRESS, cluster, eventually
from tests.live.service import IMAGE, SMALL, Service
from tests.live.stack import Code, declaration
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

PASSWORD = "s3cret pa$$word"


class Redis:
    def __init__(self, folder, namespace):
        self._program = cluster("tool", "redis-server")
        key, certificate = folder / "redis.key", folder / "redis.crt"
        subject = ["-subj", "/CN=redis", "-addext", f"subjectAltName=IP:{NODE_ADDRESS}"]
        files = ["-keyout", key, "-out", certificate]
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *files, *subject], check=True)
        namespace.kubectl(
            "create", "secret", "generic", "redis", f"--from-file=ca={certificate}", "--from-literal=user=ray"
        )
        (folder / "redis.conf").write_text(
            f'port 6390\ntls-port 6391\ntls-cert-file {certificate}\ntls-key-file {key}\ntls-auth-clients no\nsave ""\n'
            f'loglevel warning\nrequirepass admin\nuser ray on ">{PASSWORD}" ~* &* +@all\n'
        )
        self.process = subprocess.Popen([*INSIDE, self._program, folder / "redis.conf"])
        eventually(lambda: self.ask("set", "someone-elses", "1") == "OK", 20, "Redis starts")
        self.settings = {
            "redis_address": f"rediss://{NODE_ADDRESS}:6391",
            "redis_username": {"secret": "redis", "key": "user"},
            "redis_password": Code(f"pulumi.Output.secret({PASSWORD!r})"),
            "redis_ca": {"secret": "redis", "key": "ca"},
            "storage_prefix": "prod",
        }

    def ask(self, *command):
        client = [self._program.replace("bin/redis-server", "bin/redis-cli"), "-p", "6390", "-a", "admin"]
        return subprocess.run([*INSIDE, *client, *command], capture_output=True, text=True).stdout.strip()

    def storage_namespaces(self):
        return {key.partition("@")[0] for key in self.ask("keys", "RAY*").split()}

    def stop(self):
        self.process.terminate()
        self.process.wait()


@pytest.fixture
def redis(stack):
    server = Redis(stack.folder, stack.namespace)
    yield server
    server.stop()


def test_workers_answer_while_the_head_restarts_and_each_generation_cleans_up_its_own_keys(stack, redis):
    service = Service(stack, {"cluster.fault_tolerance": redis.settings, "serve_on_head": False})
    service.deploy()
    (first,) = redis.storage_namespaces()
    assert first.startswith("RAYprod-api-1-")

    workers = stack.namespace.pods("ray.io/node-type=worker")
    with Load(service.address) as load:
        stack.namespace.kubectl("delete", "pod", "api-1-head-0")
        eventually(lambda: service.status().returncode == 0, 180, "the head is back")
    assert (load.failures, set(load.replies)) == ([], {"v1"})
    assert stack.namespace.pods("ray.io/node-type=worker") == workers
    assert redis.storage_namespaces() == {first}

    assert "warning" not in service.deploy(service.next_version()).output
    (second,) = redis.storage_namespaces()
    assert second != first
    stack.destroy().succeeds()
    assert redis.ask("keys", "*") == "someone-elses"
    assert stack.namespace.objects() == []


def test_with_redis_down_destroy_ends_and_names_the_keys_and_a_new_incarnation_ignores_them(stack, redis):
    plain = {"redis_address": f"{NODE_ADDRESS}:6390", "redis_password": "admin"}
    stack.write(declaration("RayCluster", "batch", {"image": IMAGE, "head": SMALL, "fault_tolerance": plain}))
    stack.up().succeeds()
    (left,) = redis.storage_namespaces()
    redis.ask("config", "set", "port", "6392")
    run = stack.destroy().succeeds()
    assert f"They match {left}@*" in run.output
    assert stack.namespace.objects() == []

    redis.ask("-p", "6392", "config", "set", "port", "6390")
    stack.up().succeeds()
    assert len(redis.storage_namespaces() - {left}) == 1


def test_destroy_ends_when_the_head_never_started(stack, redis):
    arguments = {"image": "localhost:5000/ray:missing", "fault_tolerance": redis.settings}
    stack.write(declaration("RayCluster", "batch", arguments)).up().fails()
    assert "They match RAYprod-batch-" in stack.destroy().succeeds().output
    assert stack.namespace.objects() == []
