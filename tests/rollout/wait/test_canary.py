import json

import pytest

from benchmarks.canary_rates import TAILS, rates
from pulumi_raycluster.agent.tally import bucket_of
from pulumi_raycluster.render.files import encoded
from pulumi_raycluster.rollout.wait.canary import is_breach
from pulumi_raycluster.spec.guards import Canary
from tests.rollout.fake_cluster import application
from tests.rollout.wait.test_loop import blue_and_green, failure


def tally(old, new, canary="a"):
    def counts(errors, requests, waiting=0, rejected=0, more=None):
        given = {"errors": errors, "requests": requests, "waiting": waiting}
        return given if rejected is None else {**given, "rejected": rejected, "timings": {}, **(more or {})}

    return {"canary": canary, "old": counts(*old), "new": counts(*new)}


def trial(old, new, **settings):
    blue, green = blue_and_green(canary={"seconds": 30, **settings})
    green.report(drain={"open_requests": 0, "idle": True})
    green.sent = []

    def proxies():
        if asked := blue.status("canary"):
            green.sent.append(asked)
            blue.report(tally=tally(old, new, asked["id"]))

    blue.clock.meanwhile.append(proxies)
    return blue, green


@pytest.mark.parametrize(
    ("old", "new", "early", "final"),
    [
        ((0, 900), (1, 100), False, False),
        ((0, 900), (2, 100), False, True),
        ((0, 900), (3, 3), True, True),
        ((0, 900), (5, 400), False, True),
        ((450, 900), (50, 100), False, False),
        ((0, 0), (0, 0), False, False),
    ],
)
def test_errors_are_judged_against_the_old_rate_and_early_only_beyond_chance(old, new, early, final):
    assert [is_breach(tally(old, new), Canary(), final=each) for each in (False, True)] == [early, final]


def test_a_good_release_is_tried_for_the_whole_time_on_its_own_proxies():
    blue, green = trial((0, 900), (0, 100))
    green.wait()
    assert green.sent[-1]["urls"] == [f"http://{pod['status']['podIP']}:8000" for pod in green.pods]
    assert (green.clock.seconds >= 30, blue.status("canary"), green.sizes) == (True, None, [1, 2])


def test_a_breach_ends_it_at_once_with_the_numbers():
    blue, green = trial((1, 100), (5, 10))
    lines = failure(green)
    assert "api-2 has 5 of 10 requests failing (50.0%), and api-1 has 1 of 100 requests failing (1.0%)" in lines[0]
    assert (green.clock.seconds < 3, blue.status("canary"), green.sizes) == (True, None, [0, 0])


def test_too_few_requests_fail_unless_none_are_asked_for():
    assert failure(trial((0, 90), (0, 19))[1])[0].startswith("The canary cannot be judged on fewer than 20 requests")
    _, green = trial((0, 0), (0, 0), min_requests=0)
    assert green.wait() == {"chat": "RUNNING"}


def test_an_application_that_turns_unhealthy_fails_it():
    _, green = trial((0, 900), (0, 100))
    green.clock.at(5, lambda: green.report(applications={"chat": application("UNHEALTHY", message="out of memory")}))
    lines = failure(green)
    assert (lines[0].startswith("The canary failed, as application 'chat' is UNHEALTHY"), lines[1]) == (
        True,
        "  out of memory",
    )


def test_a_fix_for_a_service_that_is_down_is_not_held_up():
    blue, green = trial((0, 0), (0, 0))
    blue.unready(*blue.pods)
    green.wait()
    assert (green.sent, green.kubernetes.warnings[0][:18]) == ([], "There is no canary")


def test_requests_that_hang_count_as_failed():
    assert "api-2 has 25 of 50 requests failing" in failure(trial((0, 900), (0, 25, 25))[1])[0]


@pytest.mark.parametrize(
    ("old", "new", "breach"),
    [
        ((0, 900), (3, 3), True),
        ((0, 900), (2, 2), False),
        ((180, 900), (28, 100), False),
        ((180, 900), (40, 100), True),
    ],
)
def test_other_4xx_replies_fail_it_only_if_they_jump_beyond_chance(old, new, breach):
    counted = tally((0, old[1], 0, old[0]), (0, new[1], 0, new[0]))
    assert [is_breach(counted, Canary(), final=each) for each in (False, True)] == [breach, breach]


def test_a_lost_route_is_told_with_its_numbers():
    assert "0 of 9 requests failing (0.0%) and 9 with another 4xx" in failure(trial((0, 90), (0, 9, 0, 9))[1])[0]


def test_old_proxies_that_count_only_server_errors_are_warned_of():
    _, green = trial((0, 900, 0, None), (0, 100, 0, None))
    green.wait()
    assert green.kubernetes.warnings == [
        "The canary counted no reply below 500 as a failure, as an older release made api-1.",
        "The canary judged neither speed nor the events in streams, as an older release made api-1.",
    ]


def timed(*times, measure="first-byte"):
    """Counts with no error. Each time comes with how many replies took it."""
    buckets = {bucket_of(seconds): count for seconds, count in times}
    return 0, sum(buckets.values()), 0, 0, {"timings": {measure: buckets}}


def test_the_error_in_a_stream_is_shown_without_the_new_generations_secrets():
    blue, green = trial((0, 900), (9, 9))
    saved = {"api-1-serve-last-good": {"stream-error.json": "no key-123"}}
    saved["api-2-serve-last-good"] = {"config.json": {"secrets": ["key-123"]}}

    def agents():
        for name, values in saved.items():
            data = encoded({key: json.dumps(value) for key, value in values.items()})
            blue.kubernetes.add({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data})

    blue.clock.meanwhile.append(agents)
    assert failure(green)[1] == "  An error in a stream: no [secret]"


@pytest.mark.parametrize(("unmarked", "breach"), [(100, False), (50, True)])
def test_streams_that_never_had_an_end_mark_hide_no_other_error(unmarked, breach):
    counted = tally((900, 900, 0, 0, {"unmarked": 900}), (100, 100, 0, 0, {"unmarked": unmarked}))
    assert is_breach(counted, Canary(), final=True) == breach


@pytest.mark.parametrize(
    ("new", "measure", "told"),
    [
        ([(1, 50)], "first-byte", "time to the first byte is 1.0 s in api-2 and 250 ms in api-1, at the median"),
        ([(0.25, 80), (4, 20)], "first-byte", "is 4.0 s in api-2 and 250 ms in api-1, at the 95th percentile"),
        ([(1, 50)], "event-pace", "time between a stream's events is 1.0 s in api-2"),
    ],
)
def test_a_slow_release_fails_at_once_with_the_numbers(new, measure, told):
    _, green = trial(timed((0.25, 900), measure=measure), timed(*new, measure=measure))
    assert (told in failure(green)[0], green.clock.seconds < 3) == (True, True)


@pytest.mark.parametrize(("old", "new", "ratio"), [(0.002, 0.02, 2), (0.25, 0.45, 2), (0.25, 1, 5)])
def test_a_few_milliseconds_and_what_the_ratio_allows_pass_on_time(old, new, ratio):
    _, green = trial(timed((old, 9000)), timed((new, 1000)), max_latency_ratio=ratio)
    green.wait()
    assert 30 <= green.clock.seconds < 40
    assert min(each["beat"] for each in green.sent if each["timed"]) == 6


def test_too_few_times_to_tell_make_the_canary_longer():
    _, green = trial(timed((0.1, 10), (1, 9)), timed((0.1, 1), (1, 2)), min_requests=1)
    green.wait()
    assert 120 <= green.clock.seconds < 130


@pytest.mark.parametrize("tail", TAILS)
def test_chance_rarely_fails_an_equal_version_or_passes_a_slow_one(tail):
    failed, passed = rates(tail, requests=20, trials=200)
    assert (failed <= 1 / 200, passed <= 1 / 20) == (True, True)
