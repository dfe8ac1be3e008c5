"""The drain over several rollouts, at its limits, and for clients that are not plain HTTP."""

import re
import time

import pytest

from tests.live.lab import OLDEST_RAY, cluster, eventually
from tests.live.service import Service, source_of
from tests.live.traffic import Load, curl

pytestmark = pytest.mark.soak

CHANGES = {"ingress": {}, "drain": {"load_balancer_delay_seconds": 5, "deadline_seconds": 120}}


def roll_under_load(service, traefik, rollouts, changes=None, stream_seconds=15):
    """Returns every failure that a client saw."""
    failures = []
    with Load(service.address, pause=0.4) as direct, Load(traefik, pause=0.4) as ingress:
        for _ in range(rollouts):
            old, edits = service.version, {**service.next_version(), **(changes or {})}
            run = service.propose(edits).up().until(r"replicas: echo deploying")
            stream = curl(service.address, f"/?stream={stream_seconds}", seconds=200)
            run.succeeds()
            service.remember(service.next_version())
            if (body := stream.communicate()[0]) != "." * stream_seconds + old:
                failures.append(f"stream: {body}")
        time.sleep(1)
    assert len(direct.replies) == len(ingress.replies) == rollouts + 1
    return failures + direct.failures + ingress.failures


def test_three_rollouts_in_a_row_lose_no_request(service, traefik):
    assert roll_under_load(service, traefik, 2) + roll_under_load(service, traefik, 1, stream_seconds=90) == []


def test_with_the_drain_off_the_same_clients_lose_requests(service, traefik):
    assert roll_under_load(service, traefik, 1, {"drain": {"deadline_seconds": 0}}, stream_seconds=90) != []


def test_the_deadline_cuts_a_stream_that_outlasts_it_and_says_so(service):
    stream = curl(service.address, "/?stream=300", seconds=300)
    run = service.propose({**service.next_version(), "drain.deadline_seconds": 8}).up().succeeds()
    service.remember(service.next_version())
    assert "reached the drain deadline of 8 seconds; 1 open request is cut off" in run.output
    assert stream.wait(10) != 0


@pytest.mark.spoils
def test_what_websocket_and_grpc_clients_see(service):
    """A WebSocket is an open request, so it lasts to the deadline. gRPC clients move, and lose no call."""
    grpc = {"grpc_servicer_functions": ["protocols.add_servicer"]}
    service.deploy(
        {
            "files": {name: source_of(name) for name in ("application.py", "protocols.py")},
            "serve": {"applications": [{"name": "echo", "import_path": "protocols:app"}], "grpc_options": grpc},
            "drain": {"load_balancer_delay_seconds": 3, "deadline_seconds": 40},
        }
    )
    pod = {"name": "client", "image": service.arguments["cluster"]["image"], "command": ["python3", "-uc"]}
    pod["args"] = [source_of("protocols.py").replace("$", "$$") + "\nwatch('api-serve-svc')"]
    spec = {"containers": [pod], "restartPolicy": "Never"}
    service.namespace.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "client"}, "spec": spec})

    def log():
        return service.namespace.kubectl("logs", "client", check=False).stdout

    old = service.version
    eventually(lambda: f"grpc {old}" in log() and f"websocket {old}" in log(), 60, "both clients are connected")
    run = service.deploy(service.next_version())
    eventually(lambda: log().count(f" {service.version}\n") == 3, 60, "all clients reach the new generation")
    print(log())
    assert "1 open request is cut off" in run.output
    assert len(re.findall("websocket error", log())) == 1
    assert re.findall(r"(?:grpc|long call) error \S+", log()) == []


def test_with_a_root_path_on_an_old_uvicorn_pods_are_ready_and_a_canary_reaches_the_application(stack):
    """There, clients must send the root path themselves."""
    cluster("load", OLDEST_RAY)
    changes = {"cluster.image": f"rayproject/ray:{OLDEST_RAY}", "serve.http_options.root_path": "/root"}
    service = Service(stack, {**changes, "serve.applications.0.route_prefix": "/echo"})
    service.deploy()
    with Load(service.address, "/root/echo", pause=0.1) as load:
        service.deploy({**service.next_version(), "canary": {"seconds": 5, "share": 0.5}})
    assert (load.failures, set(load.replies)) == ([], {"v1", "v2"})
