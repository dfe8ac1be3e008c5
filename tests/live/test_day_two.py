"""The longer scenarios of day two: a real browser, a plain cluster, and a kept generation that then passes."""

import os
import re
import shutil
import subprocess
import time

import pytest

from tests.live.lab import eventually
from tests.live.on_call import on_call_for
from tests.live.plain import Cluster
from tests.live.service import HEAD, IMAGE, SMALL, Service
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

BROWSER_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --virtual-time-budget=8000 --window-size=1400,900 --dump-dom"""


@pytest.fixture
def batch(shared):
    arguments = {"image": IMAGE, "head": HEAD, "workers": {"cpu": {**SMALL, "cpu": 0.5}}}
    return shared.get(lambda stack: Cluster(stack, arguments).deployed())


@pytest.fixture
def on_call(batch):
    return on_call_for(batch.stack)


def page(url, profile):
    if not shutil.which("chromium"):
        subprocess.run(["apt-get", "install", "-qq", "--no-install-recommends", "chromium"], check=True)
    flags = [*BROWSER_FLAGS.split(), f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    # Only the forwarded port can be reached.
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    flags.append(f"--screenshot={profile}.png")
    return subprocess.run(["chromium", *flags, url], capture_output=True, text=True, timeout=120).stdout


def test_a_browser_gets_into_the_dashboard_by_the_link_and_is_asked_for_the_token_without_it(batch, on_call, tmp_path):
    submitted = on_call.run(
        "submit", "batch", "--working-dir", tmp_path, "--", "echo", "--", "from the test"
    ).succeeds()
    assert "-- from the test\n" in submitted.output
    with on_call.running("dashboard", "batch", "--port", "0", "--no-browser") as run:
        link = re.search(r"^http.*", run.until(r"\nhttp.*\n").output, re.MULTILINE)[0]
        signed_in, stranger = page(link, tmp_path / "first"), page(link, tmp_path / "second")
    assert ["from the test" in each for each in (signed_in, stranger)] == [True, False]
    assert ["Authentication Token Required" in each for each in (signed_in, stranger)] == [False, True]


def test_workers_that_are_scaled_away_by_hand_are_missed_and_brought_back(batch, on_call):
    batch.namespace.kubectl("scale", "deployment", "batch-cpu-worker", "--replicas=0")
    drift = "Deployment 'batch-cpu-worker' has spec.replicas 0, where 1 was declared"
    assert on_call.causes("batch")[0] == f"{drift}."
    assert f"{drift}, so that is undone." in batch.deploy()
    assert on_call.causes("batch") == []


def test_a_pod_template_that_is_edited_by_hand_is_put_back_only_by_a_run_that_announces_it(batch, on_call):
    batch.namespace.kubectl("set", "image", "deployment/batch-cpu-worker", "ray-worker=example/other")
    assert 'ray-worker.image "example/other", where' in on_call.causes("batch")[0]
    assert "Next: change `restart_token`, or run `pulumi up --refresh`" in batch.propose().up().fails().output
    assert "restarts the pods of Deployment batch-cpu-worker" in batch.deploy({}, "--refresh", preview=True)
    assert on_call.causes("batch") == []


@pytest.mark.spoils
def test_status_says_why_ray_exits_at_its_start(batch, on_call):
    batch.propose({"head.ray_start_params.plasma-directory": "/nowhere"}).up().fails()
    assert re.search(r"exit code 1\):\n(.*\n)*.*ValueError: .*/nowhere", on_call.run("status", "batch").output)
    batch.stack.destroy().succeeds()


def test_a_canary_shows_its_traceback_and_a_kept_generation_that_then_passes_outlives_its_deadline(stack):
    service, seconds = Service(stack, {"serve.logging_config": {"encoding": "JSON"}}), 45
    service.deploy()
    edit = {"cluster.env.FAILS_FOR_USERS": "1", "keep_failed_seconds": seconds}
    with Load(service.address, "/?user=1", pause=0.1):
        output = service.propose(edit | {"canary": {"seconds": 20, "share": 0.5}}).up().fails().output
    deadline = time.monotonic() + seconds
    assert re.search(r"The last traceback in pod api-2-cpu(.*\n)+.*RuntimeError: nobody tried this", output)
    service.deploy(edit)
    pods = stack.namespace.pods("ray.io/cluster=api-2")
    eventually(lambda: time.monotonic() > deadline + 10, 2 * seconds, "the deadline passes")
    assert (service.selected, stack.namespace.pods("ray.io/cluster=api-2"), service.get()) == ("api-2", pods, "v1")


def test_a_generation_whose_kept_pods_have_gone_is_tried_again(stack):
    service = Service(stack, {"keep_failed_seconds": 3})
    service.propose({"checks": [{"path": "/", "body_contains": "v2"}]}).up().fails()
    eventually(lambda: not stack.namespace.find("jobs,statefulsets,deployments"), 120, "the workloads go")
    service.deploy()
    assert (service.selected, service.get()) == ("api-1", "v1")
