"""Day two of one service: people with kubectl, a release with a typo, and the tools."""

import json
import os
import re
import subprocess

import httpx
import pytest

from tests.live.lab import eventually
from tests.live.on_call import on_call_for
from tests.live.stack import Code, Run
from tests.live.traffic import Load

CHANGES = {"cluster.env.TOKEN": Code("pulumi.Output.secret('canary-123')"), "ingress": {"host": "a.example"}}
JOB = """\
import pathlib, sys, time
import ray
print(sys.argv[1:], pathlib.Path("data/é.bin").stat().st_size, pathlib.Path(".env").exists(), flush=True)
print("the task gave", ray.get(ray.remote(num_cpus=0)(lambda: 42).remote()), flush=True)
while not pathlib.Path("/tmp/go-on").exists():
    time.sleep(0.2)
sys.exit(7)
"""


@pytest.fixture
def on_call(service):
    return on_call_for(service.stack)


def test_status_lists_the_service_and_shows_its_generation(service, on_call):
    assert re.search(r"api +RayService +serving +1 +2/2 +0 +\d+[sm] +healthy", on_call.run("status").succeeds().output)
    assert re.search(r"Image rayproject/ray:[\d.]+, revision 1, age \d+[sm]", on_call.run("status", "api").output)
    everywhere = subprocess.run(["pulumi-raycluster", "status", "-A", "--context=lab"], capture_output=True, text=True)
    assert re.search(rf"{service.namespace.name} +api +RayService", everywhere.stdout)
    assert 'cannot list resource "pods"' in on_call.run("status", "-A").fails().output


def test_each_change_by_hand_fails_status_and_is_undone_by_up(service, on_call):
    def patch(kind, name, path, value):
        change = json.dumps([{"op": "add", "path": path, "value": value}])
        service.namespace.kubectl("patch", kind, name, "--type=json", "-p", change)

    pods = service.namespace.pods()
    patch("service", "api-serve-svc", "/spec/ports/0/targetPort", 8001)
    assert on_call.causes("api")[0] == (
        "Service 'api-serve-svc' has spec.ports.serve.targetPort 8001, where 8000 was declared."
    )
    patch("service", "api-serve-svc", "/spec/selector/extra", "key")
    patch("ingress", "api-serve-ingress", "/spec/rules/0/host", "b.example")
    service.namespace.kubectl("delete", "service", "api-head-svc")
    causes = on_call.causes("api")[:4]
    assert [cause.split("'")[1] for cause in causes] == ["api-serve-ingress", "api-head-svc", *["api-serve-svc"] * 2]

    assert len({line.partition("warning: ")[2] for line in service.deploy().warnings}) == 4
    assert (service.get(), on_call.causes("api"), service.namespace.pods()) == ("v1", [], pods)
    service.stack.preview("--refresh", "--expect-no-changes").succeeds()


def test_the_diff_of_a_small_edit_begins_with_the_edit_and_leaves_out_the_agents_source(service):
    output = service.propose(service.next_version()).preview("--diff").succeeds().output
    assert "api: blue/green, because env.VERSION changed" in output
    assert 'VERSION: "v1" => "v2"' in "".join(output.splitlines()[:50])
    assert "supervisor.py" not in output


def test_logs_has_the_traceback_of_a_live_500_and_follows_without_secrets(service, on_call):
    assert "returned error: 500" in service.get("/?sleep=long")
    output = on_call.run("logs", "api").succeeds().output
    # The replica and the proxy each log it, and the copies in their workers' own files are left out.
    assert output.count("ValueError: could not convert string to float: 'long'") == 2
    assert "==> api-1-head-0: container ray-head <==" in output
    assert "raylet.out <==" in on_call.run("logs", "api", "-p", "api-1-head-0", "--file", "raylet.*").output

    with on_call.running("logs", "api", "--application", "echo", "--follow") as run:
        run.until("could not convert")
        service.get("/?print=this")
        run.until(r"asked to print this \[secret\]", 20)
    assert "api-1-head-0" not in run.output
    [worker] = service.namespace.pods("ray.io/group=cpu")
    commands = "import glob; print([open(each).read(14) for each in glob.glob('/proc/[0-9]*/cmdline')])"
    eventually(lambda: "-IS" not in service.namespace.python(worker, commands), 20, "the reader in the pod ends")


def test_the_dashboards_link_signs_in_and_the_port_alone_does_not(on_call):
    with on_call.running("dashboard", "api", "--port", "0", "--no-browser") as run:
        link = re.search(r"^http.*", run.until(r"\nhttp.*\n").output, re.MULTILINE)[0]
        with httpx.Client(base_url=link.rpartition("/")[0], trust_env=False, follow_redirects=True) as browser:
            assert browser.get("/api/serve/applications/").status_code == 401
            assert "<title>Ray Dashboard</title>" in browser.get(link).text
            assert list(browser.get("/api/serve/applications/").json()["applications"]) == ["echo"]


def test_submit_uploads_a_folder_streams_the_log_and_exits_as_the_job_does(service, on_call, tmp_path):
    (tmp_path / "data").mkdir()
    for name, content in {"job.py": JOB.encode(), ".env": b"", "data/é.bin": os.urandom(3_000_000)}.items():
        (tmp_path / name).write_bytes(content)
    run = on_call.start("submit", "api", "--working-dir", tmp_path, "--", "python", "job.py", "--a b", "$HOME; id")
    assert "['--a b', '$HOME; id'] 3000000 False" in run.until("the task gave 42").output
    service.namespace.python("api-1-head-0", "open('/tmp/go-on', 'w')")
    assert run.wait().code == 7
    assert re.search(r"Job \S+ failed with exit code 7", run.output)


@pytest.mark.parametrize(("command", "right"), [("logs", "exec"), ("dashboard", "portforward")])
def test_the_deployer_is_told_which_right_it_lacks(service, command, right):
    run = Run(["pulumi-raycluster", command, "api"], service.stack.folder, service.stack.env)
    assert f"  - get, create on pods/{right}\n" in run.fails().output


@pytest.mark.soak
@pytest.mark.spoils
def test_a_typo_shows_its_traceback_and_its_pods_are_kept_and_then_go_by_themselves(service, on_call):
    edit = {"cluster.env.TYPO": "1", "checks": [{"path": "/"}], "keep_failed_seconds": 15}
    typo = "AttributeError: 'Request' object has no attribute 'query_parms'"
    with Load(service.address, pause=0.2) as load, on_call.running("status", "api", "--watch") as watch:
        output = service.propose(edit).up().fails().output
        assert re.search(r"application.py\", line \d+, in __call__\n.*return request.query_parms\n.*" + typo, output)
        assert "api-2 keeps its pods until" in output
        assert len(service.namespace.pods("ray.io/cluster=api-2")) == 2
        watch.until("api-2: kept")
        eventually(lambda: not service.namespace.pods("ray.io/cluster=api-2"), 120, "the kept pods go")
    assert (load.failures, set(load.replies)) == ([], {"v1"})
    assert ("api-2: starting" in watch.output, "NOT healthy" in watch.output) == (True, False)

    saved = on_call.run("logs", "api", "--generation", "2").succeeds().output
    assert (typo in saved, "==> api-2-head-0: container ray-head <==" in saved) == (True, True)
    service.deploy()
    assert "api has no generation 2" in on_call.run("logs", "api", "-g", "2").fails().output
    assert service.namespace.clusters() == {"api-1"}


@pytest.mark.spoils
def test_destroy_leaves_nothing(service):
    assert service.stack.destroy().succeeds().warnings == []
    assert service.namespace.objects() == []
