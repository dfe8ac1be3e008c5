"""What must not reach someone who may only view the namespace, or who runs another pod in it."""

import json

import pytest

from tests.live.job import RUNNERS, Job
from tests.live.lab import OLDEST_RAY, cluster
from tests.live.service import IMAGE, SMALL
from tests.live.stack import Code, declaration

PROGRAMS, OWN = "canary-of-the-program", "canary-of-an-own-secret"
#: One line that never ends, written so slowly that each secret and each character arrives in pieces.
PRINTER = """\
import os, sys, time
for name in ("PROGRAMS", "OWN"):
    sys.stdout.buffer.write(b"x" * 20_000)
    for byte in f"é{os.environ[name]}é".encode():
        sys.stdout.buffer.write(bytes([byte]))
        sys.stdout.buffer.flush()
        time.sleep(0.1)
sys.exit(3)  # marker-of-the-code
"""
ANSWERS = """\
import http.client, json
def status(port, method, path, body=None):
    link = http.client.HTTPConnection({address!r}, port, timeout=8)
    try:
        link.request(method, path, body, {{"User-Agent": "test", "Content-Type": "application/json"}})
        return link.getresponse().status
    except OSError:
        return None
job = json.dumps({{"entrypoint": "true"}})
print(json.dumps([status(8265, "POST", "/api/jobs/", job), status(52365, "POST", "/api/job_agent/jobs/", job)]))
print(status(8080, "GET", "/metrics"))
"""


def test_a_jobs_files_and_secrets_reach_nothing_that_a_viewer_reads(stack):
    stack.namespace.kubectl("create", "secret", "generic", "mine", f"--from-literal=key={OWN}")
    variables = {"PROGRAMS": Code(f"pulumi.Output.secret({PROGRAMS!r})"), "OWN": {"secret": "mine", "key": "key"}}
    files = {"printer.py": PRINTER.encode(), "mes données.py": "# marker-of-the-code"}
    entrypoint = "test -f 'mes données.py' && python printer.py | cat"
    job = Job(stack, {"cluster.env": variables, "cluster.workers": {}, "files": files, "entrypoint": entrypoint})

    output = job.propose().up().fails().output
    assert "The entrypoint exited with code 3" in output
    runners_log = stack.namespace.kubectl("logs", "-l", RUNNERS, "--tail=-1")
    assert runners_log.count("é[secret]é") == 2
    assert "canary" not in runners_log + output + job.logs() + job.logs("--saved")
    in_config_maps = [each for each in stack.namespace.find("configmaps") if "-agent-" not in each["metadata"]["name"]]
    assert [each["metadata"]["name"] for each in in_config_maps if "code" in each["metadata"]["name"]] == []
    assert "marker-of-the-code" not in str(in_config_maps)


@pytest.mark.soak
@pytest.mark.usefixtures("enforcer")
@pytest.mark.parametrize(
    ("version", "closed", "left_open"),
    [(OLDEST_RAY, [None, None], [200, 200]), ("2.53.0", [401, None], [401, 200]), ("2.54.0", [401, 401], [401, 401])],
)
def test_no_other_pod_can_submit_code_to_a_ray_that_does_not_guard_a_port(stack, version, closed, left_open):
    def deploy(**more):
        arguments = {"image": f"rayproject/ray:{version}", "head": SMALL, **more}
        job = "RayJob('guest', on=batch, entrypoint='true')\n"
        stack.write(declaration("RayCluster", "batch", arguments) + job).up().succeeds()
        address = stack.namespace.get("pod", "batch-head-0")["status"]["podIP"]
        return list(map(json.loads, stack.namespace.python("stranger", ANSWERS.format(address=address)).splitlines()))

    cluster("load", version)
    stack.namespace.kubectl("run", "stranger", f"--image={IMAGE}", "--", "sleep", "3600")
    assert deploy() == [closed, 200]
    pods = stack.namespace.pods()
    assert (deploy(network_policy=False), stack.namespace.pods()) == ([left_open, 200], pods)
