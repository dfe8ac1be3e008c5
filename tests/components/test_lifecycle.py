import sys

import pytest

from pulumi_raycluster.components.lifecycle import Failed, GateProvider
from pulumi_raycluster.rollout.plan.decide import decide
from pulumi_raycluster.rollout.plan.stored import store
from tests.specs import edited, parsed, service

NEW_IMAGE = edited(service(), "cluster.image", "example/ray:2")
NONE = {"strategy": "none"}


@pytest.fixture(autouse=True)
def keep_tracebacks(monkeypatch):
    monkeypatch.setattr(sys, "tracebacklimit", 1000, raising=False)


def check_gate(serving, *attempts, retired=()):
    """For the last attempt, when none before it passed."""
    plans = [None]
    for data in (*retired, serving, *attempts):
        plans.append(decide(plans[-1], store(parsed(data).dump()), {}))
    return GateProvider().check(plans[1 + len(retired)], plans[-1]).inputs


def test_strategy_none_refuses_a_generation_that_was_tried_and_never_served():
    with pytest.raises(Failed, match="'none' forbids new pods, which are needed because image changed"):
        check_gate(service(), NEW_IMAGE, NEW_IMAGE | NONE)


@pytest.mark.parametrize("refused", [[], [NEW_IMAGE | NONE]])
def test_strategy_none_allows_the_way_back_to_the_generation_that_serves(refused):
    assert check_gate(service(), NEW_IMAGE, *refused, service() | NONE)["generation"] == 1


def test_strategy_none_refuses_a_retired_generation():
    with pytest.raises(Failed, match="'none' forbids new pods, which are needed because image changed"):
        check_gate(NEW_IMAGE | NONE, service() | NONE, retired=[service(), NEW_IMAGE])
