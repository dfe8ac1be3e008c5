"""`submit` against a dashboard on this machine, which stands at the end of the tunnel."""

import json
import threading
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pulumi_raycluster.cli import main, submit
from tests.folders import folder_with
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import service

TOKEN = "t" * 9
LOG = f"first é\nthe token is {TOKEN}\nno newline".encode()


class Ray(BaseHTTPRequestHandler):
    """Its job ends once a stream has broken off in the middle of the token."""

    def do_PUT(self):
        self.body()
        self.reply(200)

    def do_POST(self):
        self.server.submitted = json.loads(self.body())
        self.reply(*self.server.acceptance)

    def do_GET(self):
        server = self.server
        if self.path.startswith("/api/v0/logs/stream"):
            self.reply(200, LOG[: LOG.index(b"ttt") + 4])
            server.streamed = True
        elif self.path.startswith("/api/v0/logs/file"):
            self.reply(server.log_statuses.pop(0) if server.log_statuses else 200, LOG)
        elif self.path != "/api/jobs/a%20b" or not server.ending:
            self.reply(404)
        else:
            job = server.ending if server.streamed else {"status": "RUNNING"}
            self.reply(200, json.dumps({**job, "driver_node_id": "head"}).encode())

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def reply(self, status, body=b""):
        self.send_response(status if self.headers["Authorization"] == f"Bearer {TOKEN}" else 401)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def ray(kubernetes, monkeypatch, tmp_path):
    FakeCluster(service(), kubernetes, secrets={"generated-token": TOKEN}).select()
    monkeypatch.chdir(folder_with(tmp_path / "job", {"job.py": ""}))
    monkeypatch.setenv("RAY_AUTH_TOKEN", "of another cluster")
    with ThreadingHTTPServer(("127.0.0.1", 0), Ray) as server:
        server.streamed, server.log_statuses, server.ending = False, [], {"status": "SUCCEEDED"}
        server.acceptance = 200, b'{"submission_id": "a b"}'
        monkeypatch.setattr(submit, "tunnel", lambda *_: nullcontext(f"127.0.0.1:{server.server_port}"))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run(*options):
    return main(["submit", "api", *options, "--", "echo", "a b"])


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ({"status": "SUCCEEDED"}, 0),
        ({"status": "FAILED", "driver_exit_code": 7}, 7),
        ({"status": "FAILED", "driver_exit_code": -9}, 137),
        ({"status": "STOPPED", "message": f"by {TOKEN}"}, 1),
    ],
)
def test_it_prints_the_whole_log_once_without_secrets_and_exits_as_the_job_does(ray, capsys, ending, code):
    ray.ending = ending
    assert run() == code
    printed = capsys.readouterr()
    assert (printed.out, TOKEN in printed.err) == ("first é\nthe token is [secret]\nno newline", False)
    assert ray.submitted["entrypoint"] == "echo 'a b'"
    assert ray.submitted["runtime_env"]["working_dir"].startswith("gcs://_ray_pkg_")


def test_the_end_of_the_log_is_asked_for_again(ray, capsys):
    ray.log_statuses = [500]
    assert (run(), capsys.readouterr().out.endswith("no newline")) == (0, True)


def test_a_log_that_stays_unreadable_is_no_success(ray, monkeypatch):
    monkeypatch.setattr(submit, "_PATIENCE_SECONDS", 0)
    ray.log_statuses = [500]
    assert run() == 125


def test_with_no_wait_it_prints_only_the_id(ray, capsys):
    assert (run("--no-wait"), capsys.readouterr().out) == (0, "a b\n")


def test_a_refusal_gives_rays_reason(ray, capsys):
    ray.acceptance = 400, b"Traceback\nValueError: the id is taken"
    assert (run(), capsys.readouterr().err) == (125, "error: Ray answers 400: ValueError: the id is taken\n")


def test_a_job_that_ray_has_forgotten_cannot_be_followed(ray, capsys):
    ray.ending = None
    assert (run(), "no longer knows job a b" in capsys.readouterr().err) == (125, True)


def test_a_reader_that_has_gone_ends_it_while_the_job_runs(ray, monkeypatch):
    def write(_):
        raise BrokenPipeError

    ray.ending = {"status": "RUNNING"}
    monkeypatch.setattr(submit, "write", write)
    monkeypatch.setattr("os.dup2", lambda *_: None)
    assert run() == 141


@pytest.mark.parametrize("words", ["api uv run -- job.py", "api python job.py -- --", "-- api python job.py"])
def test_words_before_the_dashes_are_not_dropped_from_the_command(ray, capsys, words):
    with pytest.raises(SystemExit, match="2"):
        main(["submit", *words.split()])
    assert "submit NAME [options] -- COMMAND" in capsys.readouterr().err
