import json

import pytest

from pulumi_raycluster.cli import main
from pulumi_raycluster.rollout.plan.summary import Summary

HEADER = "| Component | What happens | Why | Extra capacity | Downtime |\n| --- | --- | --- | --- | --- |\n"


def step(name, summary=None, op="update", kind="pulumi-python:dynamic/raycluster:Gate"):
    urn = f"urn:pulumi:dev::ml::raycluster:index:RayService${kind}::{name}-gate"
    return {"op": op, "urn": urn, "newState": {"inputs": {"summary": summary and summary.stored()}}}


@pytest.fixture
def summary(tmp_path, capsys):
    def summary(preview, encoding="utf-8"):
        (tmp_path / "preview").write_text(preview if isinstance(preview, str) else json.dumps(preview), encoding)
        return main(["summary", str(tmp_path / "preview")]), "".join(capsys.readouterr())

    return summary


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_changed_component_has_a_row(summary, encoding):
    steps = [
        step(
            "chat",
            Summary("blue/green", "image changed", ["", "must first pass 1 check"], "2 more GPUs until the switch"),
        ),
        step("batch", Summary("creates a head and 1 worker", needs="2 CPUs"), "create", "raycluster:index:Gate"),
        step("unchanged", Summary("blue/green", "an earlier edit"), "same"),
        step("other", kind="kubernetes:core/v1:Service"),
    ]
    assert summary({"steps": steps}, encoding) == (
        0,
        HEADER
        + "| batch | creates a head and 1 worker |  | 2 CPUs | no |\n"
        + "| chat | blue/green; must first pass 1 check | image changed | 2 more GPUs until the switch | no |\n",
    )


@pytest.mark.parametrize(
    "change", [step("a", op="delete"), step("a", Summary("restarts the workers of cpu", downtime=True)), step("untold")]
)
def test_downtime_has_an_exit_code_of_its_own(summary, change):
    code, text = summary({"steps": [change]})
    assert (code, text.endswith("| **yes** |\n")) == (3, True)


def test_a_preview_with_no_change_says_so(summary):
    assert summary({"changeSummary": {"same": 3}}) == (0, "No Ray cluster or service changes.\n")


def test_a_failed_preview_never_passes_for_a_harmless_one(summary):
    failed = {"steps": [], "diagnostics": [{"severity": "error", "message": "<{%reset%}>it has 1 problem\n```"}]}
    assert summary(failed) == (1, "**The preview failed.**\n\n    it has 1 problem\n    ```\n")


def test_names_stay_text(summary):
    row = summary({"steps": [step("a|b\n<i>@team [x](y) _z_ A_B")]})[1].removeprefix(HEADER)
    assert row.startswith(r"| a\|b \<i\>@<!---->team \[x\](y) \_z_ A_B |")


@pytest.mark.parametrize(
    "text", ["", "Previewing update", "[]", "{}", '{"steps": 3}', '{"steps": [', "[" * 5000], ids=lambda text: text[:20]
)
def test_what_is_no_preview_is_refused(summary, text):
    code, message = summary(text)
    assert (code, "is not the output of `pulumi preview --json`" in message) == (2, True)
