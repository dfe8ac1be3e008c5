"""Whether dropping `head_failover` weakens a service depends on whether its new head is replaced anyway."""

import json

import pytest

from pulumi_raycluster.plan.record import store
from tests.plan.stacks import Stack
from tests.specs import service

WEAKENS = ["head failover was turned off"]
GRACEFUL = {"head": {"pod_template": {"spec": {"terminationGracePeriodSeconds": 30}}}}


@pytest.mark.parametrize(("cluster", "weakens"), [({}, []), ({"fault_tolerance": True}, WEAKENS), (GRACEFUL, WEAKENS)])
def test_it_weakens_only_a_head_that_would_stay_on_a_lost_node(cluster, weakens):
    assert Stack(service(head_failover=True)).summary(service(cluster=cluster)).weakens == weakens


def test_it_weakens_a_return_to_a_generation_of_an_earlier_release():
    stack = Stack(service(), service(head_failover=True))
    table = [entry | {"render_version": 2} for entry in json.loads(stack.plan["generations"])]
    stack.plan |= {"generations": store(table), "render_version": 2}
    assert stack.summary(service()).weakens == WEAKENS
    assert stack.summary(service(restart_token="new")).weakens == []
