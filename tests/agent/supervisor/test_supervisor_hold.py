"""The agent's loop while its generation keeps another on a share."""

import json

import pytest

from pulumi_raycluster.agent.supervisor import supervisor
from pulumi_raycluster.agent.tally import total
from tests.agent.supervisor.fake_head import Head
from tests.agent.supervisor.test_hold_judge import HOLD


@pytest.fixture
def head(monkeypatch):
    head = Head()
    monkeypatch.setattr(supervisor.ProxyTracker, "listen", lambda tracker, *_: setattr(head, "tracker", tracker))
    head.objects["api-2-status"] = {"data": {}}
    head.ask_for("good")
    head.start_agent()
    head.step()
    head.start()
    head.put_status("hold", HOLD)
    for _ in range(2):
        tick(head)
    return head


def tick(head, requests=0, errors=0):
    """Returns what a proxy that has counted so much is told two seconds later."""
    split = head.tracker.canary()
    tally = {"canary": split and split["id"], "old": total([]) | {"requests": 9 * requests}}
    tally["new"] = total([]) | {"requests": requests, "errors": errors}
    report = {"pod": "head", "open": 0, "own": 0, "draining": False, "step": None, "faces_clients": True}
    report |= {"relays_overrides": False, "counter": "head", "tally": tally}
    head.tracker.record(report)
    head.seconds += 2
    head.step()
    return head.tracker.reply_to(report)["canary"]


def test_the_proxies_keep_the_split_and_the_report_is_seldom_written(head):
    head.patched.clear()
    splits = [tick(head, requests) for requests in range(1, 31)]
    assert {(each["share"], *each["urls"]) for each in splits} == {(0.1, HOLD["url"])}
    report = head.step()
    assert (head.patched.count("status"), head.sleeps[-1]) == (6, 2)
    assert (report["hold"]["share"], report["tally"]["new"]["requests"] > 24) == (0.1, True)


def test_a_failure_ends_the_split_at_once_and_for_the_next_agent_too(head):
    assert tick(head, 20, 20) is None
    report = head.step()
    assert (report["hold"]["share"], report["tally"]["new"]["errors"]) == (0, 20)
    assert json.loads(head.objects["status"]["data"]["hold-failure"])["hold"] == HOLD["id"]
    head.start_agent()
    head.step()
    assert [tick(head) for _ in range(3)] == [None] * 3


def test_a_trial_takes_the_place_of_the_hold(head):
    for beat in (1, 2):
        head.put_status("canary", {"id": "trial", "beat": beat, "share": 0.5, "urls": []})
        split = tick(head)
    assert split["id"] == "trial"
    head.put_status("canary", None)
    assert [tick(head) for _ in range(3)][-1]["share"] == 0.1


def test_the_hold_gets_its_share_back_from_a_trial_that_a_killed_run_has_left(head):
    head.put_status("canary", {"id": "trial", "beat": 1, "share": 0.5, "urls": []})
    assert tick(head) is None
    assert [tick(head) for _ in range(40)][-1]["share"] == 0.1


def test_the_split_ends_with_the_hold(head):
    assert tick(head)
    head.put_status("hold", None)
    assert (tick(head), head.step()["hold"]) == (None, None)
