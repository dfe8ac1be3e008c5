"""The judge of a held generation, with a made-up clock, made-up requests and the held agent's reports."""

import copy
import json
import random

import pytest

from pulumi_raycluster.agent.kubernetes import ApiError
from pulumi_raycluster.agent.supervisor.hold_judge import HoldJudge
from pulumi_raycluster.agent.tally import FIRST_BYTE, bucket_of, total

HOLD = {"id": "trial-1", "generation": "api-2", "url": "http://10.1.0.2:8000", "since": "then", "tried": True}
HOLD |= {"share": 0.1, "seconds": 120, "max_error_rate": 0.01, "max_latency_ratio": 2}


class Night:
    """The API server, the clock and the proxies."""

    def __init__(self, **settings):
        self.hold, self.now, self.saved, self.is_away = HOLD | settings, 1000, None, False
        self.nodes, self.running, self.status, self.is_silent = ["head", "worker"], 2, "RUNNING", False
        self.tally = self.held_report = None
        self.restart()
        self.step()

    def restart(self):
        self.judge = HoldJudge(self, "api-1", "api-1-status")

    def get(self, _resource, name):
        assert name == "api-2-status"
        if self.is_away:
            raise ApiError("unavailable")
        if not self.is_silent:
            application = {"status": self.status, "deployments": {"Model": {"running": self.running, "least": 2}}}
            report = {"heartbeat": self.now // 20, "nodes": [{"id": each} for each in self.nodes]}
            report |= {"running": self.status == "RUNNING", "applications": {"chat": application}}
            self.held_report = json.dumps(report)
        return {"data": {"report": self.held_report}}

    def patch(self, _resource, name, change):
        assert name == "api-1-status"
        if self.is_away:
            raise ApiError("unavailable")
        self.saved = json.loads(change["data"]["hold-failure"] or "null")

    @property
    def share(self):
        return self.judge.report()["share"]

    def step(self, seconds=2):
        self.now += seconds
        self.judge.follow(self.hold, self.saved, copy.deepcopy(self.tally), self.now)
        if (split := self.judge.split) and (not self.tally or self.tally["canary"] != split["id"]):
            self.tally = {"canary": split["id"], "old": total([]), "new": total([])}

    def count(self, side, requests, errors=0, rejected=0, times=()):
        counts = self.tally[side]
        for key, more in (("requests", requests), ("errors", errors), ("rejected", rejected)):
            counts[key] += more
        buckets = counts["timings"].setdefault(FIRST_BYTE, {})
        for bucket in map(bucket_of, times):
            buckets[bucket] = buckets.get(bucket, 0) + 1

    def serve(self, seconds, errors=0):
        """At each step the held generation gets two requests, if it has its share."""
        for _ in range(seconds // 2):
            if self.share:
                self.count("old", 18)
                self.count("new", 2, errors)
            self.step()

    def lose_worker(self):
        self.nodes, self.running = ["head"], 1

    def recover(self):
        self.nodes, self.running, self.status = [self.nodes[0], f"worker-{self.now}"], 2, "RUNNING"


@pytest.fixture
def night():
    night = Night()
    night.serve(600)
    assert (night.share, night.saved) == (0.1, None)
    return night


def test_the_split_is_renewed_and_keeps_its_counts_at_a_new_share(night):
    before = night.judge.split
    night.hold = night.hold | {"share": 0.5}
    night.step()
    assert night.judge.split == before | {"share": 0.5, "beat": before["beat"] + 2}
    assert (before["urls"], before["timed"]) == ([HOLD["url"]], True)


def test_a_share_of_nothing_or_no_hold_has_no_split(night):
    night.hold = night.hold | {"share": 0}
    night.step()
    assert (night.judge.split, night.share) == (None, 0)
    night.hold = None
    night.step()
    assert (night.judge.split, night.judge.report()) == (None, None)


def test_a_sudden_fault_is_caught_within_a_few_requests_however_long_all_was_well(night):
    night.serve(3600)
    night.serve(30, errors=2)
    assert (night.share, night.saved["hold"]) == (0, "trial-1")
    assert 3 <= night.tally["new"]["errors"] <= 20
    assert "api-2 had " in night.saved["cause"]


def test_a_slight_fault_is_caught_later(night):
    for _ in range(6):
        night.serve(28)
        night.serve(2, errors=1)
    assert night.share
    for _ in range(120):
        night.serve(28)
        night.serve(2, errors=1)
    assert not night.share


def test_errors_that_the_old_generation_has_too_are_no_fault(night):
    for _ in range(100):
        night.count("old", 18, 9)
        night.count("new", 2, 1)
        night.step()
    assert night.share


def test_a_jump_of_rejected_requests_is_a_fault(night):
    night.count("new", 30, rejected=30)
    night.step()
    assert "30 with another 4xx status" in night.saved["cause"]


def test_streams_that_never_have_an_end_mark_hide_no_other_error():
    night = Night()
    for side, other_errors in (("old", 0), ("new", 30)):
        night.count(side, 100, 100)
        night.tally[side]["unmarked"] = 100 - other_errors
    night.step()
    assert night.saved


def test_streams_may_fail_long_after_they_began(night):
    for _ in range(3):
        night.step(120)
    night.count("old", 0, errors=5)
    night.step()
    assert night.share


def test_counting_starts_afresh_after_a_trial_that_came_between(night):
    before = night.judge.split["id"]
    night.tally = {"canary": "a trial", "old": total([]), "new": total([])}
    night.step()
    assert (night.share, night.judge.split["id"] != before) == (0.1, True)


@pytest.mark.parametrize("share", [0.1, 0.9])
@pytest.mark.parametrize("requests", [5, 100])
@pytest.mark.parametrize("rate", [0, 0.01, 0.1])
def test_two_equal_versions_pass_a_night(rate, requests, share):
    """With no tolerance at all, so that only the demand for evidence protects them."""
    night = Night(share=share, max_error_rate=0, max_latency_ratio=1)
    chance = random.Random(f"{rate} {requests} {share}")
    for _ in range(8 * 30):
        for _ in range(requests):
            side, luck = "new" if chance.random() < share else "old", chance.random()
            night.count(side, 1, luck < rate, luck > 0.97, [2 ** chance.randrange(4)])
        night.step(120)
    assert (night.saved, night.share, night.tally["new"]["requests"] > 50) == (None, share, True)


@pytest.mark.parametrize(("slower", "is_caught"), [(1.5, False), (3, True)])
def test_slowness_counts_beyond_the_limit(slower, is_caught):
    night, chance = Night(), random.Random(1)
    for _ in range(60):
        night.count("old", 18, times=[chance.lognormvariate(0, 0.3) for _ in range(18)])
        night.count("new", 2, times=[slower * chance.lognormvariate(0, 0.3) for _ in range(2)])
        night.step()
    assert (night.share == 0, "the time to the first byte is" in str(night.saved)) == (is_caught, is_caught)


@pytest.mark.parametrize("status", ["UNHEALTHY", "DEPLOY_FAILED"])
def test_a_sick_application_loses_its_share_for_good(night, status):
    night.status = status
    night.step()
    night.status = "RUNNING"
    night.serve(600)
    assert (night.share, night.saved["cause"]) == (0, f"application 'chat' of api-2 was {status}")


def test_a_lost_worker_pauses_the_share_until_its_replacement_has_settled(night):
    night.lose_worker()
    night.status = "UNHEALTHY"
    night.serve(600)
    assert (night.share, night.saved) == (0, None)
    night.recover()
    night.serve(2)
    assert night.share == 0
    night.serve(6)
    assert night.share == 0.1


def burst_and_loss(night, noticed_after=50):
    night.serve(30, errors=2)
    night.serve(noticed_after)
    assert (night.share, bool(night.saved)) == (0, True)
    night.lose_worker()
    night.serve(30)
    assert night.share == 0
    night.recover()
    night.serve(120)


@pytest.mark.parametrize(("noticed_after", "is_lifted"), [(0, True), (50, True), (200, False)])
def test_errors_are_put_down_to_a_worker_that_is_found_lost_soon_after(night, noticed_after, is_lifted):
    burst_and_loss(night, noticed_after)
    assert (night.share == 0.1, night.saved is None) == (is_lifted, is_lifted)


def test_errors_are_put_down_to_a_head_whose_replacement_reports_minutes_later(night):
    night.is_silent = True
    night.serve(600, errors=2)
    assert (night.share, bool(night.saved)) == (0, True)
    night.is_silent, night.nodes, night.status = False, ["new head"], "DEPLOYING"
    night.serve(300)
    assert night.share == 0
    night.recover()
    night.serve(10)
    assert (night.share, night.saved) == (0.1, None)


def test_a_burst_just_after_the_recovery_is_lifted_and_not_judged_again(night):
    night.lose_worker()
    night.serve(10)
    night.recover()
    night.serve(10)
    night.count("old", 200)
    night.count("new", 20, 20)
    night.serve(120)
    assert (night.share, night.saved) == (0.1, None)


@pytest.mark.parametrize(("pause", "is_lifted"), [(0, False), (3600, True)])
def test_a_failure_is_lifted_at_most_three_times_an_hour(night, pause, is_lifted):
    for _ in range(3):
        burst_and_loss(night)
        assert night.share
    night.serve(pause)
    burst_and_loss(night)
    night.serve(4000)
    assert bool(night.share) == is_lifted


def test_a_real_fault_is_not_lifted_even_just_after_a_loss(night):
    burst_and_loss(night, 0)
    night.lose_worker()
    night.serve(4)
    night.recover()
    night.serve(600, errors=2)
    night.serve(4000)
    assert (night.share, bool(night.saved)) == (0, True)


def test_a_failure_outlasts_the_agent_and_a_later_loss_but_not_a_new_trial(night):
    night.serve(30, errors=2)
    failure = night.saved
    night.restart()
    night.step()
    night.lose_worker()
    night.step()
    night.recover()
    night.serve(60)
    assert (night.share, night.saved) == (0, failure)
    night.hold = night.hold | {"id": "trial-2"}
    night.step()
    assert night.share == 0.1


def test_judging_goes_on_while_the_api_server_is_away(night):
    night.is_away = True
    night.serve(10)
    assert night.share
    night.serve(30, errors=2)
    assert (night.share, night.saved) == (0, None)
    night.is_away = False
    night.step()
    assert night.saved
