"""What a cancelled `up` has started is freed with nobody running Pulumi."""

import pytest

from tests.live.cloud import Balancer
from tests.live.gpus import fake_gpus
from tests.live.lab import eventually
from tests.live.test_stepwise import TWO_WORKERS, WORKERS
from tests.live.traffic import Load, get

pytestmark = pytest.mark.soak

CHANGES = TWO_WORKERS | {"strategy": "blue_green", "go_back_after_seconds": 30}
LONG_CANARY = {"canary": {"seconds": 400, "share": 0.5}}


@pytest.fixture(scope="module", autouse=True)
def gpus():
    with fake_gpus(8):
        yield


def wait_for_the_watchdog(service, serving):
    eventually(lambda: not service.namespace.find("cronjobs"), 300, "the watchdog has been and gone")
    running = {"-".join(name.split("-")[:2]) for name in service.namespace.pods()}
    assert (running, len(service.namespace.pods(WORKERS))) == ({serving}, 2)
    status = service.status()
    assert (status.returncode, f"went back to {serving}" in " ".join(status.stdout.split())) == (0, True)


def test_after_an_engine_is_killed_and_its_helpers_live_on_the_new_generation_is_freed(service):
    serving, changes = service.selected, service.next_version()
    with Load(service.address, pause=0.2) as load:
        with service.propose(changes | LONG_CANARY).up().until(r"canary 0/\d\d").without_its_engine():
            wait_for_the_watchdog(service, serving)
        service.stack.unlock()
        service.deploy(changes)
    assert (load.failures, "watchdog" in service.status().stdout) == ([], False)


def test_a_run_that_was_only_cut_off_stops_when_it_finds_that_it_has_been_taken_over(service):
    serving = service.selected
    with Load(service.address) as load:
        run = service.propose(service.next_version() | LONG_CANARY).up().until(r"canary 0/\d")
        with run.frozen():
            wait_for_the_watchdog(service, serving)
        assert "This run has been taken over" in run.fails().output
        assert (service.selected, service.status().returncode) == (serving, 0)
        service.deploy()
    assert (load.failures, service.namespace.clusters()) == ([], {serving})


def test_a_stepwise_rollout_that_is_killed_behind_a_balancer_goes_back_to_its_full_size(service):
    serving, changes = service.selected, service.next_version()
    changes |= {"strategy": "stepwise", "drain.load_balancer_delay_seconds": 15}
    with Balancer(service.stack, lag=10).running() as balancer:
        eventually(lambda: get(balancer.address) == service.version, 30, "the balancer uses the pods")
        with balancer.losing_no_request(service.version, changes["cluster.env.VERSION"]):
            service.propose(changes).up().until("for load balancers to use", 400).kill()
            wait_for_the_watchdog(service, serving)
    assert service.report()["applications"]["echo"]["deployments"]["Echo"]["running"] == 2
    service.stack.unlock()
    service.deploy()
