"""Releases that start cleanly, against checks and a canary, from Python and from YAML. The tests run in order."""

import re
import time

import pytest

from tests.live.plugin import YamlService
from tests.live.service import Service
from tests.live.stack import Code
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

SUM = {"path": "/", "method": "POST", "body": {"sum": [2, 2]}, "body_contains": "]}: 4", "max_latency_seconds": 5}
DEPLOYMENTS = "serve.applications.0.deployments"
USERS = {"path": "/?user=1", "pause": 0.1}


@pytest.fixture(scope="module", params=["python", "yaml"])
def service(request, new_stack):
    in_yaml = request.param == "yaml"
    key = {"fn::secret": "canary-123"} if in_yaml else Code("pulumi.Output.secret('canary-123')")
    changes = {"checks": [{"path": "/"}, {**SUM, "headers": {"Key": key}}], "canary": {"seconds": 12, "share": 0.25}}
    with new_stack() as stack:
        made = (YamlService if in_yaml else Service)(stack, changes)
        made.deploy()
        yield made


def test_a_wrong_answer_never_reaches_a_client(service):
    with Load(service.address) as load:
        output = service.propose({**service.next_version(), "cluster.env.ANSWER": "5"}).up().fails().output
    assert "Check 2, POST /, got a reply without ']}: 4':" in output
    assert "< [secret] asked {'sum': [2, 2]}: 5" in output
    assert "api-2 is parked, and api-1 keeps the traffic." in output
    assert (load.failures, set(load.replies)) == ([], {"v1"})
    assert "canary-123" not in output + service.stack.state()


def test_a_release_that_fails_only_real_traffic_is_taken_back_within_seconds(service):
    edit = {"cluster.env.FAILS_FOR_USERS": "yes", "canary.seconds": 120}
    with Load(service.address, **USERS) as load:
        output = service.propose(edit).up().fails().output
    assert re.search(r"The canary failed after \d seconds: api-3 has (\d+) of \1 requests failing \(100.0%\)", output)
    assert "api-3 is parked, and api-1 keeps the traffic." in output
    assert all("OSError('500 " in each for each in load.failures)
    first, last = (time.mktime(time.strptime(load.failures[end][:8], "%X")) for end in (0, -1))
    assert last - first <= 6


def test_a_good_release_takes_its_share_and_then_all_with_no_failed_request(service):
    with Load(service.address, **USERS) as load:
        output = service.deploy(service.next_version()).output
    passed = re.search(r"canary passed: api-4 has 0 of (\d+) .* api-1 has 0 of (\d+) ", output)
    new, old = map(int, passed.groups())
    assert 0.12 < new / (new + old) < 0.4
    assert (load.failures, set(load.replies), service.namespace.clusters()) == ([], {"v1", "v2"}, {"api-4"})


class TestFromPython:
    @pytest.fixture(scope="class")
    def service(self, new_stack):
        with new_stack() as stack:
            made = Service(stack, {DEPLOYMENTS: [{"name": "Echo", "user_config": {}}]})
            made.deploy()
            yield made

    def test_editing_a_check_restarts_nothing(self, service):
        pods = service.namespace.pods()
        assert "running check 1 of 1" in service.deploy({"checks": [{"path": "/?sleep=2"}]}).output
        assert service.namespace.pods() == pods

    def test_an_edit_in_place_that_fails_a_check_is_undone(self, service):
        edit = {f"{DEPLOYMENTS}.0.user_config.suffix": "-odd", "checks": [{"path": "/", "body_contains": "v1-even"}]}
        output = service.propose(edit).up().fails().output
        assert "< v1-odd" in output
        assert "api-1 keeps the traffic, with its last good Serve config." in output
        assert service.get() == "v1"

    def test_a_check_wakes_an_application_that_scales_to_zero(self, service):
        asleep = {"min_replicas": 0, "initial_replicas": 0, "max_replicas": 1}
        edit = {f"{DEPLOYMENTS}.0.autoscaling_config": asleep, "cluster.env.BROKEN": "1", "checks": [{"path": "/"}]}
        assert "the weights are corrupt" in service.propose(edit).up().fails().output
        assert service.get() == "v1"

    def test_a_killed_canary_ends_by_itself_and_the_next_run_mends_all(self, service):
        edit = {**service.next_version(), "canary": {"seconds": 120, "share": 0.5}}
        with Load(service.address, **USERS) as load:
            service.propose(edit).up().until(r"canary, \d+ of 120 seconds: api-3 has 0 of [1-9]").kill()
            time.sleep(12)
            with Load(service.address, **USERS) as afterwards:
                service.stack.unlock()
                time.sleep(3)
            service.deploy()
        assert (load.failures, set(load.replies), set(afterwards.replies)) == ([], {"v1", "v2"}, {"v1"})
        assert service.namespace.clusters() == {"api-1"}
        service.stack.preview("--refresh", "--expect-no-changes").succeeds()
