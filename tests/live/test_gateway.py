"""The Gateway API, with traefik as its controller."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.live.lab import INSIDE, eventually, kubectl, provide
from tests.live.service import Service, source_of
from tests.live.traffic import Load, curl, get, ingress_controller

pytestmark = pytest.mark.soak
VERSION = "gateway.networking.k8s.io/v1"
GRPC_CALL = """
import grpc, sys
from google.protobuf.wrappers_pb2 import StringValue as Text
options = [("grpc.default_authority", "grpc.example"), ("grpc.enable_http_proxy", 0)]
channel = grpc.insecure_channel(sys.argv[1], options)
print(channel.unary_unary("/test.Echo/Version", Text.SerializeToString, Text.FromString)(Text(), timeout=10).value)
"""


@pytest.fixture
def gateway(stack):
    """Its address."""
    provide("gateway-api")
    kubectl("apply", "--server-side", "-f", Path(os.environ["PULUMI_HOME"]).with_name("gateway-api-crds"))
    kubectl("wait", "--for=condition=established", "crd", "--all")
    controller = {"controllerName": "traefik.io/gateway-controller"}
    listeners = [{"name": "web", "port": 8880, "protocol": "HTTP"}]
    for kind, spec in (("GatewayClass", controller), ("Gateway", {"gatewayClassName": "edge", "listeners": listeners})):
        stack.namespace.apply({"apiVersion": VERSION, "kind": kind, "metadata": {"name": "edge"}, "spec": spec})
    with ingress_controller("kubernetesgateway") as address:
        yield address
    kubectl("delete", "gatewayclass", "edge")


def fail_until_the_route_is_accepted(service, gateway):
    output = service.propose({"gateway.listener": "wrong"}).up().fails().output
    assert "/edge' refuses HTTPRoute 'api-serve-route' (NoMatchingParent" in output
    assert "refuses HTTPRoute" in service.status().stdout
    service.deploy()
    assert (get(gateway), service.status().returncode) == ("v1", 0)
    service.stack.preview("--refresh", "--expect-no-changes").succeeds()


def roll_and_lose_no_request(service, gateway):
    with Load(gateway) as load:
        run = service.propose(service.next_version()).up().until(r"replicas: echo deploying")
        stream = curl(gateway, "/?stream=25", seconds=90)
        run.succeeds()
    service.remember(service.next_version())
    assert (load.failures, set(load.replies), stream.communicate()[0]) == ([], {"v1", "v2"}, "." * 25 + "v1")


def refuse_wrong_edits_of_the_route(service, gateway):
    with Load(gateway) as load:
        assert "/egde'.\n" in service.propose({"gateway.name": "egde"}).up().fails().output
        assert "The route in use is unchanged." in service.propose({"gateway.listener": "no"}).up().fails().output
        service.deploy({"gateway.listener": "web"})
    assert (load.failures, len(service.namespace.find("httproutes"))) == ([], 1)


def add_a_route_for_grpc(service, gateway):
    service.deploy(
        {
            "files": {"protocols.py": source_of("protocols.py")},
            "serve.applications.0.import_path": "protocols:app",
            "serve.grpc_options.grpc_servicer_functions": ["protocols.add_servicer"],
            "gateway.grpc_host": "grpc.example",
        }
    )
    assert subprocess.check_output([*INSIDE, sys.executable, "-c", GRPC_CALL, gateway], text=True) == "v2\n"


def test_routes_are_awaited_guarded_and_removed_and_a_rollout_loses_no_request(stack, gateway):
    service = Service(stack, {"gateway": {"name": "edge"}})
    fail_until_the_route_is_accepted(service, gateway)
    roll_and_lose_no_request(service, gateway)
    refuse_wrong_edits_of_the_route(service, gateway)
    add_a_route_for_grpc(service, gateway)
    stack.destroy().succeeds()
    eventually(lambda: not service.namespace.find("httproutes,grpcroutes"), 10, "the routes go")
