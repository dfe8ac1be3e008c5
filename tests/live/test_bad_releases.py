"""Releases that start cleanly, against checks and a canary."""

import re
import time

import pytest

from tests.live.stack import Code
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

SUM = {"path": "/", "method": "POST", "body": {"sum": [2, 2]}, "body_contains": "]}: 4", "max_latency_seconds": 5}
USERS = {"path": "/?user=1", "pause": 0.1}
CHANGES = {
    "checks": [{"path": "/"}, {**SUM, "headers": {"Key": Code("pulumi.Output.secret('canary-123')")}}],
    "canary": {"seconds": 12, "share": 0.25},
}


def test_a_wrong_answer_never_reaches_a_client(service):
    with Load(service.address) as load:
        output = service.propose({**service.next_version(), "cluster.env.ANSWER": "5"}).up().fails().output
    assert "Check 2, POST /, got a reply without ']}: 4':" in output
    assert "< [secret] asked {'sum': [2, 2]}: 5" in output
    assert service.parked_by(output)
    assert (load.failures, set(load.replies)) == ([], {service.version})
    assert "canary-123" not in output + service.stack.state()


def test_a_release_that_fails_only_real_traffic_is_taken_back_within_seconds(service):
    edit = {"cluster.env.FAILS_FOR_USERS": "yes", "canary.seconds": 120}
    with Load(service.address, **USERS) as load:
        output = service.propose(edit).up().fails().output
    failed = service.parked_by(output)
    assert re.search(
        rf"The canary failed after \d seconds: {failed} has (\d+) of \1 requests failing \(100.0%\)", output
    )
    assert all("OSError('500 " in each for each in load.failures)
    first, last = (time.mktime(time.strptime(load.failures[end][:8], "%X")) for end in (0, -1))
    assert last - first <= 6


def test_a_good_release_takes_its_share_and_then_all_with_no_failed_request(service):
    before, old_version = service.selected, service.version
    with Load(service.address, **USERS) as load:
        output = service.deploy(service.next_version()).output
    passed = re.search(rf"canary passed: {service.selected} has 0 of (\d+) .* {before} has 0 of (\d+) ", output)
    new, old = map(int, passed.groups())
    assert 0.12 < new / (new + old) < 0.4
    assert (load.failures, set(load.replies)) == ([], {old_version, service.version})
    assert service.namespace.clusters() == {service.selected}
