"""The metrics and the Events of the agent's loop."""

import json
from collections import Counter

import pytest

from pulumi_raycluster.agent.kubernetes import ApiError
from pulumi_raycluster.agent.supervisor import supervisor
from pulumi_raycluster.agent.supervisor.dashboard import Unavailable
from tests.agent.supervisor.fake_head import Head
from tests.agent.supervisor.test_hold_judge import HOLD
from tests.agent.supervisor.test_supervisor_hold import tick

START_SECONDS = 900


@pytest.fixture
def head(monkeypatch):
    head = Head()
    monkeypatch.setattr(supervisor.ProxyTracker, "listen", lambda tracker, *_: setattr(head, "tracker", tracker))
    head.resources = lambda: (Counter(GPU=8), Counter(GPU=2))
    head.bundle_nodes = lambda: {"alone": set(), "bundled": {"worker"}}
    head.ask_for("good")
    request = json.loads(head.objects["status"]["data"]["request"])
    head.put_status("request", request | {"start_seconds": START_SECONDS})
    head.start_agent()
    head.step()
    head.start()
    head.step()
    return head


def metrics(head):
    lines = [line for line in head.agent.observer.metrics().splitlines() if not line.startswith("#")]
    return {name.removeprefix("raycluster_"): float(value) for name, value in map(str.split, lines)}


def lose_replica(head):
    head.model()["replicas"] = []


def test_a_generation_that_serves(head):
    head.model().update(required_resources={"GPU": 0.5}, replicas=[{"state": "RUNNING"}] * 3 + [{"state": "STARTING"}])
    head.step()
    expected = {"healthy": 1, "serving": 1, 'serving_generation{serving="api-1"}': 1, "gpus": 8, "gpus_unused": 4.5}
    assert metrics(head) == expected | {"rollout_stuck": 0, "canary_share": 0, "held_version_failed": 0}
    assert head.events == []


def test_a_replica_inside_a_bundle_reserves_no_gpu_besides(head):
    replicas = [{"state": "RUNNING", "actor_id": actor} for actor in ("alone", "bundled")]
    head.model().update(required_resources={"GPU": 1}, replicas=replicas)
    head.step()
    assert metrics(head)["gpus_unused"] == 5


def test_no_actor_is_listed_for_replicas_that_ask_for_no_gpu_themselves(head):
    head.bundle_nodes = pytest.fail
    assert metrics(head)["gpus_unused"] == 6


def test_an_agent_that_has_not_looked_yet_claims_nothing(head):
    head.start_agent()
    assert metrics(head) == {}


@pytest.mark.parametrize(("waits", "unused"), [("standby", 8), ("held", 6)])
def test_all_gpus_of_a_standby_are_unused_and_no_waiting_generation_is_stuck(head, waits, unused):
    head.select("api-2")
    head.put_status("waits", waits)
    head.step()
    head.seconds += 10 * START_SECONDS
    expected = {"serving": 0, 'serving_generation{serving="api-2"}': 2, "gpus_unused": unused, "rollout_stuck": 0}
    assert metrics(head).items() >= expected.items()


def test_a_generation_that_is_left_without_traffic_is_stuck_once_up_would_have_given_up(head):
    def stuck_after(seconds):
        head.step()
        head.seconds += seconds
        return metrics(head)["rollout_stuck"]

    assert stuck_after(2 * START_SECONDS) == 0
    head.select("api-0")
    assert [stuck_after(START_SECONDS), stuck_after(1)] == [0, 1]
    head.select("api-1")
    assert stuck_after(1) == 0


def test_a_dashboard_that_fails_costs_only_the_gpus(head):
    def fail():
        raise Unavailable("no answer")

    head.resources = fail
    assert (metrics(head)["healthy"], "gpus" in metrics(head)) == (1, False)


def test_a_dashboard_that_is_silent_is_not_waited_for(head):
    head.down, head.resources = True, pytest.fail
    head.step()
    assert metrics(head)["healthy"] == 0


def test_health_is_still_told_while_the_report_cannot_be_written(head):
    head.refused.add("status")
    lose_replica(head)
    with pytest.raises(ApiError):
        head.step()
    assert metrics(head)["healthy"] == 0


def test_a_lost_replica_and_its_return_leave_one_event_each(head):
    lose_replica(head)
    head.step(3)
    assert (metrics(head)["healthy"], head.events) == (0, ["Degraded"])
    head.start()
    head.step(3)
    assert (metrics(head)["healthy"], head.events) == (1, ["Degraded", "Healed"])


def test_an_edit_in_place_is_no_ailment(head):
    head.ask_for("better")
    head.step(3)
    assert metrics(head)["healthy"] == 0
    head.start()
    head.step(3)
    assert head.events == []


def test_a_generation_that_does_not_serve_leaves_no_event(head):
    head.select("api-2")
    head.put_status("waits", "standby")
    head.step()
    lose_replica(head)
    head.step()
    assert head.events == []


@pytest.mark.parametrize(
    ("earlier", "events"),
    [({"head_uid": "old"}, ["HeadReplaced", "Healed"]), ({"head_uid": "old", "request": "before"}, []), ({}, [])],
    ids=["lost", "started by up", "only the agent has restarted"],
)
def test_only_a_head_that_was_lost_is_told_of(head, monkeypatch, earlier, events):
    monkeypatch.setattr(supervisor, "tell_old_head", lambda *_: None)
    head.put_status("report", head.step() | earlier)
    head.lose_head()
    head.start_agent()
    head.step(2)
    head.start()
    head.step(2)
    assert head.events == events


def test_a_held_version_shows_its_share_and_errors_and_its_failure_is_told_once(head):
    head.objects["api-2-status"] = {"data": {}}
    head.put_status("hold", HOLD)
    for _ in range(2):
        tick(head)
    assert metrics(head).items() >= {"canary_share": 0.1, "held_version_failed": 0}.items()
    tick(head, 20, 19)
    head.step(3)
    expected = {"canary_share": 0, "held_version_failed": 1}
    expected |= {'canary_requests_total{version="old"}': 180, 'canary_errors_total{version="old"}': 0}
    expected |= {'canary_requests_total{version="new"}': 20, 'canary_errors_total{version="new"}': 19}
    assert metrics(head).items() >= expected.items()
    assert head.events == ["HeldVersionFailed"]
