"""Checks and a canary through edits in place and a killed run. The first generation serves throughout."""

import time

import pytest

from tests.live.traffic import Load

pytestmark = pytest.mark.soak

DEPLOYMENTS = "serve.applications.0.deployments"
CHANGES = {DEPLOYMENTS: [{"name": "Echo", "user_config": {}}]}


def test_editing_a_check_restarts_nothing(service):
    pods = service.namespace.pods()
    assert "check 1/1 running" in service.deploy({"checks": [{"path": "/?sleep=2"}]}).output
    assert service.namespace.pods() == pods


def test_an_edit_in_place_that_fails_a_check_is_undone(service):
    edit = {f"{DEPLOYMENTS}.0.user_config.suffix": "-odd", "checks": [{"path": "/", "body_contains": "v1-even"}]}
    output = service.propose(edit).up().fails().output
    assert "< v1-odd" in output
    assert "api-1 keeps the traffic, with its last good Serve config." in output
    assert service.get() == "v1"


def test_a_killed_canary_ends_by_itself_and_the_next_run_mends_all(service):
    edit = {**service.next_version(), "canary": {"seconds": 120, "share": 0.5}}
    with Load(service.address, pause=0.1) as load:
        service.propose(edit).up().until(r"canary 0/[1-9]\d* failing, \d+/120s").kill()
        time.sleep(12)
        with Load(service.address, pause=0.1) as afterwards:
            service.stack.unlock()
            time.sleep(3)
        service.deploy()
    assert (load.failures, set(load.replies), set(afterwards.replies)) == ([], {"v1", "v2"}, {"v1"})
    assert service.namespace.clusters() == {"api-1"}
    service.stack.preview("--refresh", "--expect-no-changes").succeeds()
