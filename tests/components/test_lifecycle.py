import json
import os
import sys

import pytest

from pulumi_raycluster.components import lifecycle
from pulumi_raycluster.components.lifecycle import Failed, GateProvider, HoldProvider, PlanProvider
from pulumi_raycluster.components.sdk import ENGINE_UNKNOWN
from pulumi_raycluster.plan.record import store
from tests.plan.plans import decide
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import edited, parsed, service

NEW_IMAGE = edited(service(), "cluster.image", "example/ray:2")
RUN = {"prior_state_file": os.devnull, "preview": False}
NONE = {"strategy": "none"}


@pytest.fixture(autouse=True)
def keep_tracebacks(monkeypatch):
    monkeypatch.setattr(sys, "tracebacklimit", 1000, raising=False)


@pytest.fixture(autouse=True)
def new_run(monkeypatch):
    """Each run has a provider process of its own."""

    def new_run():
        monkeypatch.setattr(lifecycle, "RUN", lifecycle.ProviderRun())

    new_run()
    return new_run


@pytest.fixture
def api(monkeypatch):
    api = FakeCluster(service()).select()
    monkeypatch.setattr(lifecycle, "_connect", lambda *_, **__: api.session)
    return api


def check_plan(olds, **given):
    news = {"spec": store(parsed(service()).dump()), "secrets": '{"values": {}}', "neighbours": "{}"}
    return PlanProvider().check(olds, {**news, "kind": "RayService", "key": "k", "login": "{}", **RUN, **given}).inputs


def check_gate(serving, *attempts, retired=()):
    """For the last attempt, when none before it passed."""
    plans = [None]
    for data in (*retired, serving, *attempts):
        plans.append(decide(plans[-1], store(parsed(data).dump()), {}))
    return GateProvider().check(plans[1 + len(retired)], plans[-1] | RUN).inputs


def test_strategy_none_refuses_a_generation_that_was_tried_and_never_served():
    with pytest.raises(Failed, match="'none' forbids new pods, which are needed because image changed"):
        check_gate(service(), NEW_IMAGE, NEW_IMAGE | NONE)


@pytest.mark.parametrize("refused", [[], [NEW_IMAGE | NONE]])
def test_strategy_none_allows_the_way_back_to_the_generation_that_serves(refused):
    assert check_gate(service(), NEW_IMAGE, *refused, service() | NONE)["generation"] == 1


def test_strategy_none_refuses_a_retired_generation():
    with pytest.raises(Failed, match="'none' forbids new pods, which are needed because image changed"):
        check_gate(NEW_IMAGE | NONE, service() | NONE, retired=[service(), NEW_IMAGE])


HOLD = {"owner": "rendered", "namespace": "ml", "cluster": "api-1", "service": "api", "cleanup": "null"}
HOLD |= {"key": "k", "login": "{}"}


def test_a_new_login_is_saved_and_is_no_new_revision():
    first = check_plan({})
    second = check_plan(first, login='{"context": "renewed"}')
    assert (PlanProvider().diff("id", first, second).changes, second["revision"]) == (True, 1)
    assert HoldProvider().diff("id", HOLD, HOLD | {"login": second["login"]}).changes


def test_a_stack_of_the_first_release_is_never_taken_to_have_marked_all_that_it_recorded():
    new = check_plan({})
    upgraded = check_plan({key: value for key, value in new.items() if key != "marks_records"})
    assert [each["marks_records"] for each in (check_plan(new), upgraded, check_plan(upgraded))] == [True, False, False]


def test_a_first_preview_leaves_the_token_open_and_a_later_one_knows_it():
    first = check_plan({})
    assert check_plan({}, preview=True)["secrets"] == ENGINE_UNKNOWN
    assert check_plan(first, preview=True) == first


def test_a_service_skips_the_numbers_of_its_neighbours():
    first = check_plan({}, neighbours=json.dumps({"declared": [1], "deployed": [2]}))
    assert first["generation"] == 3
    assert check_plan(first, neighbours=json.dumps({"declared": [3]})) == first
    assert check_plan(first, neighbours=json.dumps({"deployed": [3]}))["generation"] == 4


def test_what_only_up_sees_is_open_in_a_preview_and_is_no_change():
    plan = check_plan({})
    passed = GateProvider().check({}, {**plan, **RUN, "verified": True}).inputs
    previewed = GateProvider().check(passed, {**plan, **RUN, "preview": True}).inputs
    assert {previewed[key] for key in ("applications", "queued", "verified")} == {ENGINE_UNKNOWN}
    assert not GateProvider().diff("id", passed, previewed).changes


def test_a_hold_keeps_the_generation_that_serves_while_the_gate_stays(api):
    with pytest.raises(Failed, match="api-1 still takes the traffic"):
        HoldProvider().delete("id", HOLD)
    assert api.sizes == [1, 1]


@pytest.mark.parametrize(("saved", "interrupted"), [({}, False), ({"login": "{}"}, True)])
def test_a_hold_lets_go_once_the_gate_is_deleted(api, new_run, saved, interrupted):
    GateProvider().delete("id", {"spec": store(parsed(service()).dump()), **saved})
    if interrupted:
        new_run()
    HoldProvider().delete("id", HOLD)
    assert api.sizes == [0, 0]


def test_the_end_of_a_replaced_gate_or_hold_changes_nothing(api):
    GateProvider().delete("old", GateProvider().check({}, check_plan({}) | RUN).inputs)
    HoldProvider().delete("old", HoldProvider().check({}, HOLD).inputs)
    assert api.kubernetes.writes == []
