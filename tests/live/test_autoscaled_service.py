"""A service whose workers follow its replicas, and autoscalers that do not work."""

import re

import pytest

from tests.live.lab import OLDEST_RAY, cluster, eventually
from tests.live.plain import Cluster
from tests.live.service import HEAD, IMAGE, SMALL, Service
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

REPLICAS = {"min_replicas": 1, "max_replicas": 2, "target_ongoing_requests": 1, "upscale_delay_s": 1}
REPLICAS |= {"look_back_period_s": 2, "metrics_interval_s": 1, "downscale_delay_s": 10}


def test_serve_grows_under_load_rolls_at_its_live_size_and_shrinks_with_no_failed_request(stack):
    """On the oldest Ray. test_model_server.py and test_stepwise.py roll an autoscaled service on the newest."""
    cluster("load", OLDEST_RAY)
    one_each = {"name": "Echo", "autoscaling_config": REPLICAS, "ray_actor_options": {"num_cpus": 1}}
    changes = {
        "cluster.image": f"rayproject/ray:{OLDEST_RAY}",
        "cluster.autoscaling": {"idle_timeout_seconds": 5, "env": {"AUTOSCALER_UPDATE_INTERVAL_S": 2}},
        "cluster.workers.cpu": {**SMALL, "cpu": 1, "max_replicas": 3},
        "serve.applications.0.deployments": [one_each],
    }
    service = Service(stack, changes)
    service.deploy()

    def workers():
        return len(stack.namespace.pods(f"ray.io/node-type=worker,ray.io/cluster={service.selected}"))

    def replicas():
        return service.report()["applications"]["echo"]["deployments"]["Echo"]["running"]

    def has_switched():
        """During the overlap before the switch, the selector names no generation."""
        return stack.namespace.get("service", "api-serve-svc")["spec"]["selector"].get("ray.io/cluster") == "api-2"

    assert workers() == 1
    with Load(service.address, kept_alive=2, pause=3) as light:
        with Load(service.address, "/?sleep=3", kept_alive=5, fresh=0) as heavy:
            eventually(lambda: replicas() == 2, 120, "a second replica gets a worker")
            run = service.propose(service.next_version()).up()
            eventually(has_switched, 300, "the switch")
            sizes = workers(), replicas()
            for head in ("api-1-head-0", "api-2-head-0"):
                log = stack.namespace.kubectl("logs", head, "-c", "autoscaler").splitlines()
                print(
                    head,
                    *(line[:250] for line in log if re.search(r"scaling api|replacing|New instance|->RAY_STOP", line)),
                    sep="\n",
                )
            assert sizes == (2, 2)
            run.succeeds()
        eventually(lambda: workers() == 1, 180, "the idle worker goes")
    assert (light.failures + heavy.failures, set(light.replies)) == ([], {"v1", "v2"})
    assert stack.namespace.clusters() == {"api-2"}


def test_a_ray_whose_private_parts_have_moved_fails_up_and_shows_in_the_status(stack):
    """The stand-in for such a Ray is one that lacks a module, in the sidecar alone."""
    hide = "import sys; sys.modules['ray.autoscaler._private.kuberay.node_provider'] = None"
    stack.namespace.kubectl("create", "configmap", "moved", f"--from-literal=sitecustomize.py={hide}")
    sidecar = {"name": "autoscaler", "volumeMounts": [{"name": "moved", "mountPath": "/moved"}]}
    template = {"spec": {"containers": [sidecar], "volumes": [{"name": "moved", "configMap": {"name": "moved"}}]}}
    arguments = {
        "image": IMAGE,
        "head": {**HEAD, "pod_template": template},
        "autoscaling": {"env": {"PYTHONPATH": "/moved"}},
    }
    output = Cluster(stack, arguments).propose().up().fails().output
    assert "The autoscaler fails:" in output
    assert "This image's Ray lacks ray.autoscaler._private.kuberay.node_provider" in output
    status = stack.status("batch")
    assert (status.returncode, "The autoscaler fails: This image's Ray lacks" in status.stdout) == (1, True)
