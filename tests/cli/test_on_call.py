"""What `logs`, `dashboard` and `submit` do before they reach a pod. The live tests cover the rest."""

import io
import os
import zipfile

import pytest

from pulumi_raycluster.cli import main
from pulumi_raycluster.cli.dashboard import SignIn
from pulumi_raycluster.cli.working_dir import pack
from pulumi_raycluster.errors import RolloutError
from tests.folders import folder_with
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import cluster, service


def test_a_working_directory_leaves_out_what_git_would_and_what_is_private(tmp_path):
    left_out = [".env", ".git/config", "env/pyvenv.cfg", "env/lib/a.py", "a.csv", "data/b", "sub/c.tmp", "notes.md"]
    ignore_files = {".gitignore": "\ufeff*.csv\r\ndata/\r\n", "sub/.gitignore": "*.tmp\n!keep.csv\n"}
    folder_with(tmp_path, dict.fromkeys([*left_out, "c.tmp", "sub/keep.csv", "träin.py"], "") | ignore_files)
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    (tmp_path / "broken").symlink_to("nowhere")
    names = zipfile.ZipFile(io.BytesIO(pack(tmp_path, ["*.md"]))).namelist()
    assert names == [".gitignore", "c.tmp", "sub/.gitignore", "sub/keep.csv", "träin.py"]


def test_a_credential_is_not_submitted_unless_it_is_named(tmp_path, capsys):
    folder_with(tmp_path, {"a.py": "", ".netrc": "", "id_rsa": ""})
    assert zipfile.ZipFile(io.BytesIO(pack(tmp_path, ["!id_rsa"]))).namelist() == ["a.py", "id_rsa"]
    [warning] = capsys.readouterr().err.splitlines()
    assert "'.netrc' is left out" in warning
    assert "add '!.netrc' to .rayignore" in warning


def test_a_touched_file_gives_the_same_package(tmp_path):
    before = pack(folder_with(tmp_path, {"a.py": "1"}), [])
    os.utime(tmp_path / "a.py", (0, 0))
    assert pack(tmp_path, []) == before != pack(folder_with(tmp_path, {"a.py": "2"}), [])


def test_one_that_is_too_large_is_refused_with_its_largest_files(tmp_path):
    os.truncate(folder_with(tmp_path, {"weights.bin": "", "a.py": ""}) / "weights.bin", 200 * 2**20)
    with pytest.raises(RolloutError, match=r"200.0 MiB, and the limit is 100.0 MiB .* are weights.bin: 200.0"):
        pack(tmp_path, [])


def test_the_link_gives_the_token_once_and_no_other_request_gets_it():
    sign_in = SignIn("the-token")
    request = f"GET {sign_in.path} HTTP/1.1\r\n\r\n".encode()
    assert sign_in.answer(b"GET /sign-in-guess HTTP/1.1\r\n\r\n") is None
    assert b"Set-Cookie: ray-authentication-token=the-token; Path=/; HttpOnly" in sign_in.answer(request)
    assert b"the-token" not in sign_in.answer(request)


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("logs api -g 7", 2, "api has no generation 7. It has: 1."),
        ("logs batch -g 1", 2, "batch is a RayCluster, which has no generations."),
        ("logs api -p other", 2, "api-1 has no pod 'other'. It has: api-1-head-0, api-1-cpu-worker-0."),
        ("logs api -a talk", 2, "api-1 has no application 'talk'. It has: chat."),
        ("logs api --saved", 2, "api-1 has no saved logs."),
        ("logs api --file ../a", 2, "--file '../a' is not a pattern inside Ray's log folder"),
        ("dashboard batch", 2, "The head of batch is not running."),
        ("dashboard api --port 70000", 2, "Port 70000 cannot be used"),
        ("submit api --working-dir nowhere -- true", 125, "The working directory 'nowhere' is not a folder."),
        ("submit api --runtime-env nowhere -- true", 125, "--runtime-env nowhere cannot be read"),
        ("submit api --runtime-env env.yaml -- true", 125, "\n  - pip, uv: a file is not uploaded"),
    ],
)
def test_a_mistake_is_named(kubernetes, capsys, monkeypatch, tmp_path, command, code, message):
    monkeypatch.chdir(folder_with(tmp_path, {"env.yaml": "pip: requirements.txt"}))
    FakeCluster(service(), kubernetes, secrets={"generated-token": "t" * 9}).select()
    batch = FakeCluster(cluster(), kubernetes)
    batch.stop(batch.head, {"waiting": {}})
    assert (main(command.split()), message in capsys.readouterr().err) == (code, True)
