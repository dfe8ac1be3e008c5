"""Metrics, alerts and Events, each from the fault that it is for."""

import json
import time
from datetime import datetime, timedelta, timezone

import pytest

from tests.live.gpus import fake_gpus
from tests.live.job import Job
from tests.live.lab import eventually
from tests.live.prometheus import firing, kube_state_metrics, operators_kinds, prometheus, query
from tests.live.service import SMALL, Service
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

MONITORING = {"monitoring": {"interval_seconds": 2}}


@pytest.fixture(scope="module", autouse=True)
def kinds_and_gpus():
    with operators_kinds(), fake_gpus(2):
        yield


def fires(*alerts, seconds=60):
    eventually(lambda: firing() >= set(alerts), seconds, f"{alerts} fire")


def reasons(namespace, kind, name):
    """As `kubectl describe` finds them."""
    uid = namespace.get(kind, name)["metadata"]["uid"]
    events = [each for each in namespace.find("events") if each["involvedObject"].get("uid") == uid]
    return {each["reason"] for each in events if each["source"].get("component") == "pulumi-raycluster"}


def test_both_generations_are_scraped_during_a_rollout_with_no_token(stack, tmp_path):
    service = Service(stack, {"pod_monitor": {"interval_seconds": 2}, "drain.load_balancer_delay_seconds": 20})
    service.deploy()
    with prometheus(tmp_path, stack.namespace), Load(service.address):
        run = service.propose(service.next_version()).up()
        eventually(lambda: len(query('up{pulumi_raycluster_service="api"} == 1')) == 4, 120, "four pods at once")
        run.succeeds()
        counted = "sum by (ray_io_cluster) (max_over_time(ray_serve_num_http_requests_total[5m])) > 0"
        eventually(lambda: len(query(counted)) == 2, 30, "both generations' requests are counted")
        assert {each["ray_io_cluster"] for each in query(counted)} == {"api-1", "api-2"}


def test_each_alert_of_a_service_fires_for_its_fault(stack, tmp_path):
    canary = {"seconds": 5, "share": 0.5, "promote": False, "max_latency_ratio": 20, "min_requests": 5}
    changes = {"serve.applications.0.import_path": "application:on_a_gpu", "cluster.workers.cpu.gpu": 1}
    changes |= {"canary": canary, "timeout_seconds": 70, "go_back_after_seconds": 0, "cluster.env.FAILS_FOR_USERS": ""}
    service, namespace = Service(stack, MONITORING | changes).deployed(), stack.namespace
    with prometheus(tmp_path, namespace):
        eventually(lambda: query("raycluster_gpus == 1") and not firing(), 60, "all is well")
        with Load(service.address, pause=0.15):
            service.deploy({"cluster.env.FAILS_FOR_USERS": "1"})
            eventually(lambda: query("raycluster_canary_share == 0.5"), 30, "the share shows")
            time.sleep(12)
            assert firing() == set()
        with Load(service.address, "/?user=1", pause=0.15):
            fires("RayCanaryErrors", "RayHeldVersionFailed")
        panels = json.loads(*namespace.get("configmap", "api-grafana")["data"].values())["panels"]
        assert [panel["title"] for panel in panels if not query(panel["targets"][0]["expr"])] == []

        run = service.propose({"cluster.env.VERSION": "v3"}).up().until("canary")
        run.kill()
        fires("RayRolloutStuck", "RayGpusUnused", seconds=120)
        listing = " ".join(service.stack.status("-n", namespace.name).stdout.split())
        assert ("2 (1 stray)" in listing, "RayServiceUnhealthy" in firing()) == (True, False)

        namespace.kubectl("delete", "pod", "api-1-head-0")
        fires("RayServiceUnhealthy")
        eventually(lambda: "RayServiceUnhealthy" not in firing(), 150, "it heals")
    expected = {
        "RolloutSucceeded",
        "RolloutStarted",
        "CanaryPassed",
        "Held",
        "HeldVersionFailed",
        "HeadReplaced",
        "Healed",
    }
    assert reasons(namespace, "service", "api-serve-svc") >= expected


def test_each_alert_of_a_job_fires_for_its_fault_and_a_run_has_its_gpu_hours(stack, tmp_path):
    changes = {
        "schedule": "0 0 1 1 *",
        "on_demand": True,
        "entrypoint": "python -c 'import sys, time; time.sleep(20); sys.exit(len(sys.argv) - 1)'",
    }
    job, namespace = Job(stack, MONITORING | changes | {"cluster.workers.cpu": SMALL | {"gpu": 2}}), stack.namespace
    job.propose().up().succeeds()
    with kube_state_metrics(), prometheus(tmp_path, namespace):
        eventually(lambda: query("kube_cronjob_next_schedule_time"), 30, "the schedule shows")
        assert firing() == set()
        run = job.run("--", "fail")
        fires("RayGpusUnused", seconds=90)
        assert run.wait().code == 1
        fires("RayJobRunFailed")
        (ran,) = json.loads(stack.status("train", "--json").stdout)["runs"]
        assert 2 * 20 / 3600 < ran["gpu_hours"] <= round(2 * ran["seconds"] / 3600, 4)
        assert reasons(namespace, "job", ran["name"]) == {"RunStarted", "RunFailed"}
        job.run().succeeds()
        eventually(lambda: "RayJobRunFailed" not in firing(), 30, "a later run ends the alert")

        # As if the controller had been away when the last run was due.
        then = f"{datetime.now(timezone.utc) - timedelta(days=400):%FT%TZ}"
        status = json.dumps({"status": {"lastScheduleTime": then}})
        namespace.kubectl("patch", "cronjob", "train", "--subresource=status", "--type=merge", "-p", status)
        fires("RayJobRunMissed")
