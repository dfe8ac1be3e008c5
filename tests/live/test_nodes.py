"""One service on nodes that arrive late, lag and vanish."""

import time

import pytest

from tests.live.lab import eventually, kubectl
from tests.live.nodes import PLACED, further_nodes, nodes_of, place
from tests.live.service import Service
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

HEADS, WORKERS = "ray.io/node-type=head", "ray.io/node-type=worker"
CANARY = {"canary": {"seconds": 200, "share": 0.5}}


@pytest.fixture(scope="module")
def spot():
    with further_nodes(1) as (node,):
        yield node


@pytest.fixture
def service(spot, shared):
    def deploy(stack):
        # A pod on a node that is off would keep the namespace from being emptied.
        shared.cleanup.callback(lambda: stack.namespace.pods() and spot.boot())
        made = Service(stack, PLACED | {"timeout_seconds": 480})
        place(head="node")
        kubectl("label", "nodes", "--all", "lab/workers-")
        run = made.propose().up().until("no node fits")
        spot.boot()
        place(workers=spot.name)
        run.succeeds()
        #: Where the worker was, and the reply, before any test moved it.
        made.at_first = nodes_of(stack.namespace, WORKERS), made.get()
        return made

    return shared.get(deploy)


def run_on(service, head, workers):
    """Rolls the service onto these nodes, unless it is there."""
    place(head=head, workers=workers)
    if (nodes_of(service.namespace, HEADS), nodes_of(service.namespace, WORKERS)) != ({head}, {workers}):
        service.deploy(service.next_version())


def test_up_waits_for_a_node_that_arrives_late(service, spot):
    assert service.at_first == ({spot.name}, "v1")


def test_the_dashboard_listens_on_ipv6_too(service):
    ask = "from urllib.request import urlopen; print(urlopen('http://[::1]:8265/api/gcs_healthz').status)"
    assert service.namespace.python(f"{service.selected}-head-0", ask) == "200"


def test_the_replicas_of_a_vanished_worker_come_back_long_before_five_minutes(service, spot):
    spot.boot()
    run_on(service, head="node", workers=spot.name)
    place(workers="node")
    spot.do("power-off")
    began = time.monotonic()
    eventually(lambda: nodes_of(service.namespace, WORKERS) == {"node"}, 100, "the worker is replaced")
    eventually(lambda: service.status().returncode == 0, 90, "the replica runs again")
    eventually(lambda: service.get(seconds=2) == service.version, 30, "the service answers")
    print(f"whole again after {time.monotonic() - began:.0f} seconds")
    with Load(service.address) as load:
        run = service.deploy(service.next_version())
    assert load.failures == []
    assert f"was deleted by force, as its node {spot.name} does not answer" in run.output
    assert service.namespace.clusters() == {service.selected}


def has_switched(service, old):
    """During the overlap before the switch, the selector names no generation."""
    return service.namespace.get("service", "api-serve-svc")["spec"]["selector"].get("ray.io/cluster", old) != old


def test_a_rollout_loses_no_request_of_a_rare_client_whose_node_lags(service, spot):
    """Only an old pod on that node can see its rules."""
    spot.boot()
    run_on(service, head="node", workers=spot.name)
    eventually(lambda: service.get(seconds=2, inside=spot.inside) == service.version, 60, "the node has its rules")
    place(head="node", workers="node")
    old, old_version, changes = service.selected, service.version, service.next_version()
    spot.do("pause", "proxy")
    with Load(service.address, kept_alive=0, pause=5, inside=spot.inside) as rare, Load(service.address) as steady:
        run = service.propose(changes).up()
        eventually(lambda: has_switched(service, old), 240, "the switch")
        time.sleep(25)
        spot.do("resume", "proxy")
        run.succeeds()
        time.sleep(6)
    service.remember(changes)
    assert (rare.failures, set(rare.replies), steady.failures) == ([], {old_version, service.version}, [])


def test_a_node_that_vanishes_under_the_old_generation_does_not_hold_the_rollout_up(service, spot):
    spot.boot()
    run_on(service, head=spot.name, workers=spot.name)
    place(head="node", workers="node")
    changes = service.next_version()
    run = service.propose(changes).up().until("starting Ray")
    spot.do("power-off")
    assert run.succeeds().seconds < 200
    service.remember(changes)
    assert (service.get(), service.namespace.clusters()) == (service.version, {service.selected})


def test_a_node_that_vanishes_under_the_new_generation_fails_up_and_harms_nobody(service, spot):
    run_on(service, head="node", workers="node")
    spot.boot()
    place(head=spot.name, workers=spot.name)
    old, slow = service.selected, {"checks": [{"path": "/?sleep=200", "max_latency_seconds": 300}]}
    with Load(service.address) as load:
        run = (
            service.propose(service.next_version() | slow | {"unschedulable_timeout_seconds": 20})
            .up()
            .until("check 1/1 running")
        )
        eventually(lambda: len(nodes_of(service.namespace, WORKERS)) == 2, 10, "both generations run")
        time.sleep(5)
        spot.do("power-off")
        output = run.fails().output
    assert "A pod of the head fits no node" in output  # The lost head's successor.
    assert f"is parked, and {old} keeps the traffic." in output
    assert (load.failures, set(load.replies)) == ([], {service.version})
    place(head="node", workers="node")
    service.deploy(service.next_version())
    assert service.get() == service.version


def test_a_canary_whose_old_head_dies_is_judged_on_what_was_counted(service):
    old, changes = service.selected, service.next_version()
    with Load(service.address, pause=0.2):
        run = service.propose(changes | CANARY).up().until(r"canary 0/[3-9]\d failing")
        service.namespace.kubectl("delete", "pod", f"{old}-head-0", "--wait=false")
        run.succeeds()
    service.remember(changes)
    assert f"The canary ended early, as {old} lost its head" in run.output
    assert service.get() == service.version


def wait_until_the_head_is_replaced(service):
    began = time.monotonic()
    eventually(lambda: nodes_of(service.namespace, HEADS) == {"node"}, 100, "the head is replaced")
    eventually(lambda: service.status().returncode == 0, 240, "the service is whole")
    eventually(lambda: service.get(seconds=2) == service.version, 30, "the service answers")
    print(f"whole again after {time.monotonic() - began:.0f} seconds")


def test_a_head_whose_node_is_lost_is_replaced_by_default(service, spot):
    spot.boot()
    run_on(service, head=spot.name, workers="node")
    place(head="node")
    spot.do("power-off")
    wait_until_the_head_is_replaced(service)


def test_a_head_that_runs_on_under_a_silent_kubelet_gives_its_workers_up_to_its_successor(service, spot):
    spot.boot()
    run_on(service, head=spot.name, workers="node")
    place(head="node")
    spot.do("pause", "kubelet")
    try:
        wait_until_the_head_is_replaced(service)
        assert "gcs_server" not in spot.processes()
    finally:
        spot.do("resume", "kubelet")


@pytest.mark.spoils
def test_destroy_ends_while_a_node_is_lost(service, spot):
    spot.boot()
    run_on(service, head=spot.name, workers=spot.name)
    spot.do("power-off")
    # The worker's replacement goes to the lost node too, and is never started.
    (worker,) = (pod["metadata"]["name"] for pod in service.namespace.find("pods", WORKERS))
    service.namespace.kubectl("delete", "pod", worker, "--wait=false")
    eventually(lambda: nodes_of(service.namespace, WORKERS) == {spot.name}, 10, "the replacement has a node")
    assert service.stack.destroy().succeeds().seconds < 150
    assert service.namespace.objects() == []
