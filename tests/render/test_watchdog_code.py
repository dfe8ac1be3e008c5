"""The watchdog runs on the user's image, which may have Python 3.9 and none of this package's dependencies."""

import ast
import base64
import io
import subprocess
import sys
import zipfile

import pytest

from pulumi_raycluster.render.watchdog import MAIN
from pulumi_raycluster.render.zipped_code import zipped_code

ZIP = base64.b64decode(zipped_code(MAIN))
with zipfile.ZipFile(io.BytesIO(ZIP)) as archive:
    FILES = {path: archive.read(path).decode() for path in archive.namelist()}

#: A whole run, against a server in the process whose first answer is lost.
GO_BACK = """
import io, json, os, runpy, ssl, sys
from contextlib import nullcontext

sys.path.insert(0, sys.argv[1] + "/modules.zip")
from pulumi_raycluster.agent import kubernetes

class Reply(io.BytesIO):
    status, headers = 200, {}
    getheader = headers.get

def send(address, method, path, *_, asked=[]):
    asked.append(path)
    if len(asked) == 1:
        raise ConnectionResetError
    print(method, path.partition("?")[0])
    return nullcontext(Reply(b'{"items": []}'))

kubernetes.send, kubernetes.TOKEN_PATH = send, sys.argv[1]
ssl.create_default_context = lambda **_: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
settings = {"namespace": "ml", "name": "dog", "component": ["api", "a", "b"], "timeouts": [1, 1, 1], "target": "api-2"}
os.environ.update(KUBERNETES_SERVICE_HOST="own.invalid", KUBERNETES_SERVICE_PORT="443")
os.environ["RAYCLUSTER_WATCHDOG_SETTINGS"] = json.dumps(settings)
runpy.run_module("pulumi_raycluster.loop.watchdog", run_name="__main__")
"""


def run(folder, script, *arguments):
    (folder / "modules.zip").write_bytes(ZIP)
    (folder / "token").write_text("pod")
    command = [sys.executable, "-I", "-S", "-c", script, folder, *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=120)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.splitlines()


def test_it_runs_from_the_zip_alone_and_removes_itself(tmp_path):
    assert run(tmp_path, GO_BACK)[-1] == "DELETE /api/v1/namespaces/ml/configmaps/dog"


def test_every_module_loads_with_only_the_standard_library(tmp_path):
    modules = [path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in FILES]
    script = (
        "import sys; sys.path.insert(0, sys.argv[1] + '/modules.zip'); list(map(__import__, sys.argv[2:])); "
        "print(*{name.partition('.')[0] for name in sys.modules} - sys.stdlib_module_names, sep='\\n')"
    )
    assert sorted(run(tmp_path, script, *modules)) == ["__main__", "pulumi_raycluster"]


def test_it_fits_a_config_map_with_room_to_grow():
    assert len(ZIP) < 2**19


@pytest.mark.parametrize("path", FILES)
def test_python_3_9_can_load_it(path):
    tree = ast.parse(FILES[path], feature_version=(3, 9))
    # Python 3.9 parses `A | None`, but cannot evaluate it.
    has_union = any(isinstance(node, ast.BinOp) and ast.unparse(node).endswith("| None") for node in ast.walk(tree))
    assert not has_union or "from __future__ import annotations" in FILES[path]
