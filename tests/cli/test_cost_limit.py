import json

import pytest

from pulumi_raycluster.cli import main
from pulumi_raycluster.plan.record import store
from pulumi_raycluster.plan.summary import Summary
from tests.cli.test_summary import step
from tests.plan.test_cost import H100, PRICES
from tests.plan.test_cost import summary as planned
from tests.specs import job, parsed, service


@pytest.fixture
def summary(tmp_path, capsys):
    def summary(steps, *flags):
        (tmp_path / "preview").write_text(json.dumps({"steps": steps}))
        return main(["summary", str(tmp_path / "preview"), *flags]), capsys.readouterr().out.splitlines()

    return summary


def costing(name, most, **fields):
    return step(name, Summary("in place", cost=f"costs {most}", most_monthly=most, **fields))


def deleted(spec):
    made = step("old", op="delete")
    made["oldState"]["inputs"] |= {"kind": "RayService", "spec": spec}
    return made


def test_the_column_is_there_once_any_row_has_a_cost(summary):
    assert summary([costing("a", 5), step("b", Summary("in place"))])[1] == [
        "| Component | What happens | Why | Extra capacity | Cost | Downtime |",
        "| --- | --- | --- | --- | --- | --- |",
        "| a | in place |  |  | costs 5 | no |",
        "| b | in place |  |  |  | no |",
    ]


def test_the_limit_is_on_the_sum_of_what_is_added_saved_and_paid_once(summary):
    steps = [costing("a", 900, one_off=300), costing("b", -200)]
    assert summary(steps, "--max-cost", "1000")[0] == 0
    code, lines = summary(steps, "--max-cost", "999")
    assert (code, lines[-1]) == (5, "**It may cost 1,000 more in its first month, and the limit is 999.**")


@pytest.mark.parametrize(
    ("fields", "flags", "expected"),
    [
        ({"downtime": True, "weakens": ("turns auth off",)}, ["--strict"], 3),
        ({"weakens": ("turns auth off",)}, ["--strict"], 4),
        ({"weakens": ("turns auth off",)}, [], 5),
    ],
)
def test_the_cost_hides_neither_downtime_nor_weakened_safety_and_is_still_told(summary, fields, flags, expected):
    code, lines = summary([costing("a", 9), costing("b", 0, **fields)], "--max-cost", "1", *flags)
    assert (code, lines[-1]) == (expected, "**It may cost 9.00 more in its first month, and the limit is 1.00.**")


def test_the_help_names_every_exit_code(summary, capsys):
    with pytest.raises(SystemExit, match="0"):
        summary([], "--help")
    assert set("012345") <= set(capsys.readouterr().out.partition("The exit code")[2].split())


@pytest.mark.parametrize(("change", "expected"), [(costing("a", None), 5), (step("a"), 3)], ids=["no bound", "untold"])
def test_what_cannot_be_priced_passes_no_limit(summary, change, expected):
    code, lines = summary([change], "--max-cost", "1e9")
    assert (code, lines[-1].startswith("**The cost of a has no known bound.")) == (expected, True)
    assert summary([change])[0] != 5


def test_a_deletion_saves_what_the_component_surely_cost(summary):
    spec = store(parsed(service({"gpu": 1}, prices={"gpu": 1})).dump())
    code, lines = summary([deleted(spec), costing("new", 730)], "--max-cost", "0")
    assert (code, lines[-1].endswith("| saves 730 a month | **yes** |")) == (3, True)


@pytest.mark.parametrize("spec", [store(parsed(service()).dump()), "[secret]", None, '{"prices": {}, "cluster": 1}'])
def test_a_deletion_that_cannot_be_priced_saves_nothing(summary, spec):
    told = [summary([deleted(spec), costing("new", 1)], "--max-cost", limit) for limit in "01"]
    assert [(code, lines[-1].startswith("**It may cost 1.00 more")) for code, lines in told] == [(3, True), (3, False)]


def test_the_limit_says_what_it_leaves_out(summary):
    steps = [costing("api", 0, open_ended="the hold"), costing("train", 0, open_ended="the runs")]
    note = "The limit on cost leaves out the hold of api and the runs of train, whose length is not known."
    assert (summary(steps, "--max-cost", "0")[1][-1], note in summary(steps)[1]) == (note, False)


@pytest.mark.parametrize("limit", ["nan", "inf", "$5,000", ""])
def test_a_limit_that_is_no_number_is_refused(summary, capsys, limit):
    with pytest.raises(SystemExit, match="2"):
        summary([costing("a", 5)], "--max-cost", limit)
    assert "is not a number such as 5000" in capsys.readouterr().err


def test_the_help_says_what_the_limit_leaves_out(summary, capsys):
    with pytest.raises(SystemExit, match="0"):
        summary([], "--help")
    assert "Jobs' runs and held versions do not count" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("prices", [PRICES, None])
def test_a_real_job_passes_the_limit_only_with_a_note(summary, prices):
    code, lines = summary([step("train", planned(job(H100, prices=prices)), "create")], "--max-cost", "0")
    assert (code, lines[-1]) == (0, "The limit on cost leaves out the runs of train, whose length is not known.")
