"""Each program starts from the rendered ConfigMap, with the command line that released pods have."""

import base64
import json
import os
import queue
import ssl
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pulumi_raycluster.agent.protocol import AGENT_ADDRESS_VARIABLE, SETTINGS_VARIABLE
from pulumi_raycluster.agent.ray_names import PREFIX_TREE, SERVE_FEATURES
from pulumi_raycluster.agent.scaler_protocol import SCALER_SETTINGS_VARIABLE
from pulumi_raycluster.render.agent_source import agent_config_map
from pulumi_raycluster.render.hub_token import INTO_A_FILE
from pulumi_raycluster.render.kinds.service import ServiceInstance
from tests import specs
from tests.authority import ECDSA, make_authority, make_old_server
from tests.folders import folder_with

#: Set it to try the programs on an image's Python, such as 3.9.
PYTHON = os.environ.get("AGENT_PYTHON", sys.executable)
SECONDS = 60


@pytest.fixture(params=[1, 2], ids="render version {}".format)
def root(tmp_path, request):
    (tmp_path / "raycluster_agent").mkdir()
    instance = ServiceInstance(specs.parsed(specs.service()).spec, render_version=request.param)
    config_map = agent_config_map(instance)
    for name, text in config_map["data"].items():
        (tmp_path / "raycluster_agent" / name).write_text(text)
    for name, text in config_map.get("binaryData", {}).items():
        (tmp_path / "raycluster_agent" / name).write_bytes(base64.b64decode(text))
    return tmp_path


@contextmanager
def serving(tls=None):
    """A server that has no objects, and queues what is written to it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if "watch" in self.path else 404)
            self.end_headers()

        def do_PATCH(self):
            server.written.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        do_POST = do_PATCH

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.written = queue.Queue()
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def api(root):
    account = make_old_server(root / "account", "IP:127.0.0.1")
    (account / "token").write_text("pod")
    # A test cannot mount the token where a pod has it.
    with (root / "raycluster_agent/__init__.py").open("a") as package:
        package.write(f"from . import protocol\nprotocol.TOKEN_PATH = {str(account)!r}\n")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(account / "tls.crt", account / "tls.key")
    with serving(tls) as server:
        server.env = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(server.server_port)}
        server.env["POD_UID"] = "head-uid"
        yield server


@contextmanager
def running(root, arguments, env):
    with subprocess.Popen([PYTHON, *arguments], cwd=root, env=env) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_agent_reports_and_ends_on_sigterm(root, api):
    with serving() as dashboard:
        settings = {name: name for name in ("namespace", "cluster", "status", "config", "last_good", "budget")}
        settings |= {"serve_service": "serve", "agent_port": 0, "dashboard_port": dashboard.server_port}
        env = {**api.env, SETTINGS_VARIABLE: json.dumps(settings)}
        with running(root, ["-BSum", "raycluster_agent"], env) as agent:
            report = json.loads(api.written.get(timeout=SECONDS)["data"]["report"])
            assert (report["head_uid"], report["problem"]) == ("head-uid", "Ray's dashboard answers 404: ")
            agent.terminate()
            assert agent.wait(SECONDS) == 0


def test_the_autoscaler_reports_a_ray_that_it_does_not_know(root, api):
    (root / "ray.py").touch()
    settings = {name: name for name in ("namespace", "cluster", "status", "scaling")}
    env = {**api.env, SCALER_SETTINGS_VARIABLE: json.dumps(settings)}
    # With "run" it is the child that the container's process starts once Ray listens.
    with running(root, ["-Bum", "raycluster_agent.autoscaler", "run"], env) as autoscaler:
        report = json.loads(api.written.get(timeout=SECONDS)["data"]["autoscaler-report"])
        assert report["problem"].startswith("This image's Ray lacks")
        assert autoscaler.wait(SECONDS) == 1


NOT_A_REPLICA = """
class exceptions:
    RayServeException = LookupError
def get_replica_context():
    raise LookupError
"""
PROXY = """
import time
from raycluster_agent.middleware import proxy_middlewares
(proxy,) = proxy_middlewares()
while not proxy.evicted:
    time.sleep(0.01)
"""


def test_a_proxy_reports_to_the_agent_and_the_pre_stop_hook_drains_it(root):
    (root / "starlette").mkdir()
    (root / "starlette/__init__.py").touch()
    (root / "starlette/middleware.py").write_text("def Middleware(_, proxy): return proxy")
    (root / "ray/serve/_private").mkdir(parents=True)
    (root / "ray/serve/_private/constants.py").touch()
    (root / "ray/__init__.py").write_text("__version__ = '9.0.0'")
    (root / "ray/serve/__init__.py").write_text(NOT_A_REPLICA)
    pod = uuid.uuid4().hex
    with serving() as agent:
        env = {"RAY_CLOUD_INSTANCE_ID": pod, AGENT_ADDRESS_VARIABLE: f"127.0.0.1:{agent.server_port}"}
        with running(root, ["-Bc", PROXY], env) as proxy:
            # The second report comes half a second later, by when the proxy listens for the hook.
            reports = [agent.written.get(timeout=SECONDS) for _ in range(2)]
            assert [report["pod"] for report in reports] == [pod, pod]
            # This Ray has none of the private names, and the very first report says so.
            assert reports[0]["unavailable"].keys() == SERVE_FEATURES.keys()
            with running(root, ["-IS", root / "raycluster_agent/pre_stop.py", "0", "5"], env) as hook:
                assert (hook.wait(SECONDS), proxy.wait(SECONDS)) == (0, 0)


def test_the_certificate_script_writes_a_certificate(root):
    arguments = [make_authority(root / "ca", ECDSA), root, "localhost"]
    with running(root, ["-IS", root / "raycluster_agent/certificate.py", *arguments], {}) as script:
        assert script.wait(SECONDS) == 0
    assert (root / "tls.crt").read_text().startswith("-----BEGIN CERTIFICATE-----")


LANGUAGE_MODEL = """
import os
import raycluster_agent.preload
before = os.environ["HF_TOKEN"]
from {module} import PrefixTreeActor
print(before, repr(os.environ["HF_TOKEN"]), open(os.environ["HF_TOKEN_PATH"]).read(), PrefixTreeActor._default_options)
os.remove(os.environ["HF_TOKEN_PATH"])
"""


def test_only_a_process_that_imports_rays_llm_finds_the_hubs_token_in_a_file_alone(root):
    tree = {PREFIX_TREE.replace(".", "/") + ".py": "class PrefixTreeActor:\n    _default_options = {}"}
    folder_with(root, tree)
    script = f'{INTO_A_FILE}\nexec "$0" -Bc "$1"'
    command = ["sh", "-c", script, PYTHON, LANGUAGE_MODEL.format(module=PREFIX_TREE)]
    output = subprocess.check_output(command, cwd=root, env={"HF_TOKEN": "hf_%s$x", "PATH": os.defpath}, text=True)
    assert output.startswith("hf_%s$x '' hf_%s$x {'num_cpus': 0, 'resources': {'node:__internal_head__'")
