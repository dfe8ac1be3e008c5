"""What `status` and `summary` show of a held version."""

import json

import pytest

from pulumi_raycluster.agent.tally import FIRST_BYTE, bucket_of, total
from pulumi_raycluster.cli import main
from pulumi_raycluster.kube.sidecar_status import send
from pulumi_raycluster.plan.summary import Summary
from tests.agent.supervisor.test_hold_judge import HOLD
from tests.cli.test_summary import SERVICE, step
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import service

SINCE, COUNTED = "2026-01-05T17:00:00Z", "2026-01-05T18:00:00Z"
FAILURE = {"hold": HOLD["id"], "at": "2026-01-06T03:00:00Z", "cause": "application 'chat' of api-2 was UNHEALTHY"}


def counts(requests, errors, median, longest):
    timings = {FIRST_BYTE: {bucket_of(median): 9, bucket_of(longest): 1}}
    return total([]) | {"requests": requests, "errors": errors, "timings": timings}


@pytest.fixture
def hold(kubernetes):
    data = service({"gpu": 2, "replicas": 2}, canary={"promote": False})
    old = FakeCluster(data, kubernetes).select().route().match()
    new = FakeCluster(data, kubernetes, generation=2)
    for pod in new.pods:
        pod["spec"] = pod["spec"] | {"nodeName": "node"}  # Only then does it hold its GPUs.

    def hold(share=0.1, *, gets=0.1, failure=None, counted=COUNTED):
        send(old.session.api, "api-1", {"hold": HOLD | {"since": SINCE, "share": share}, "hold-failure": failure})
        tally = {"canary": "split", "old": counts(900, 0, 0.25, 1), "new": counts(100, 1, 0.5, 2)}
        old.report(hold={"id": HOLD["id"], "share": gets, "counted_since": counted}, tally=tally)
        return new

    return hold


@pytest.fixture
def status(capsys):
    def status(*arguments):
        code, shown = main(["status", *arguments]), capsys.readouterr().out
        return code, json.loads(shown) if "--json" in arguments else shown.splitlines()

    return status


def test_the_two_versions_are_shown_side_by_side(hold, status):
    hold()
    code, lines = status("api")
    assert (code, lines[:6]) == (
        0,
        [
            "RayService api in namespace ml: healthy",
            "",
            f"api-2 is held since {SINCE} on 10% of the requests. It takes 4 GPUs.",
            f"  SINCE {COUNTED}  REQUESTS  ERRORS    FIRST BYTE, MEDIAN  95TH PERCENTILE",
            "  api-1                       900       0 (0.0%)  250 ms              1.0 s",
            "  api-2                       100       1 (1.0%)  500 ms              2.0 s",
        ],
    )
    assert "api-1: serving 90% of the traffic, 3 of 3 nodes joined" in lines
    assert "api-2: held on 10% of the traffic, 3 of 3 nodes joined" in lines
    assert "serving, holding api-2" in status()[1][1]


def test_json_has_the_hold(hold, status):
    assert status("api", "--json")[1]["hold"] is None
    hold()
    found = status("api", "--json")[1]
    assert (found["phase"], [each["state"] for each in found["clusters"]]) == ("holding", ["serving", "held"])
    assert found["hold"] == {
        "generation": "api-2",
        "since": SINCE,
        "share": 0.1,
        "gpus": 4,
        "failure": None,
        "counted_since": COUNTED,
        "sides": [
            {"name": "api-1", "requests": 900, "errors": 0, "median_seconds": 0.25, "p95_seconds": 1},
            {"name": "api-2", "requests": 100, "errors": 1, "median_seconds": 0.5, "p95_seconds": 2},
        ],
    }


def test_with_no_share_an_earlier_trials_counts_are_not_shown(hold, status):
    hold(0, gets=0, counted=None)
    code, lines = status("api")
    assert (code, lines[2:4]) == (0, [f"api-2 is held since {SINCE} with no real traffic. It takes 4 GPUs.", ""])


def test_a_failed_hold_is_unhealthy_and_says_why(hold, status):
    hold(gets=0, failure=FAILURE)
    code, lines = status("api")
    assert (code, lines[3]) == (1, f"api-2 is held since {SINCE}, and has lost its share. It takes 4 GPUs.")
    assert lines[1].startswith(f"  - The held api-2 lost its share at {FAILURE['at']}, as {FAILURE['cause']}. Revert")
    found = status("api", "--json")[1]
    assert (found["hold"]["failure"], [each["share"] for each in found["clusters"]]) == (FAILURE, [1, 0])


def test_the_failure_of_an_earlier_trial_is_not_shown(hold, status):
    hold(failure=FAILURE | {"hold": "an earlier trial"})
    code, found = status("api", "--json")
    assert (code, found["hold"]["failure"]) == (0, None)


def test_a_paused_share_is_not_shown_as_traffic(hold, status):
    new = hold(gets=0)
    new.remove(new.worker)
    code, lines = status("api")
    paused = "on 10% of the requests, and gets none until it is whole again. It takes 2 GPUs."
    assert (code, f"api-2 is held since {SINCE} {paused}" in lines) == (1, True)


@pytest.mark.parametrize("changed", ["api", "other", None])
def test_summary_says_what_is_held_unless_the_services_row_does(tmp_path, capsys, changed):
    line = f"api: generation 2 is held since {SINCE} on 10% of the requests, and takes 4 GPUs"
    diagnostics = [
        {"urn": f"{SERVICE}::api", "severity": "info", "message": f"<{{%reset%}}>{line}<{{%reset%}}>\n"},
        {"urn": f"{SERVICE}::api", "severity": "warning", "message": "a warning"},
        {"urn": "urn:pulumi:dev::ml::pulumi:pulumi:Stack::ml-dev", "severity": "info", "message": "a print"},
    ]
    steps = [step(changed, Summary("in place"))] if changed else []
    (tmp_path / "preview").write_text(json.dumps({"steps": steps, "diagnostics": diagnostics}))
    assert main(["summary", str(tmp_path / "preview")]) == 0
    *notes, rest = capsys.readouterr().out.split("\n\n")
    assert notes == ([] if changed == "api" else [f"{line}."])
    assert rest.startswith("| Component" if changed else "No Ray cluster or service changes.")
