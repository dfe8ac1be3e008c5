import json

import pytest

from pulumi_raycluster.cli import main
from pulumi_raycluster.plan.summary import Summary

HEADER = "| Component | What happens | Why | Extra capacity | Downtime |\n| --- | --- | --- | --- | --- |\n"
SERVICE = "urn:pulumi:dev::ml::raycluster:index:RayService"


def step(name, summary=None, op="update", kind="pulumi-python:dynamic/raycluster:Gate"):
    state = {"inputs": {"summary": summary and summary.stored()}, "parent": f"{SERVICE}::{name}"}
    return {"op": op, "urn": f"{SERVICE}${kind}::{name}-gate", "oldState" if op == "delete" else "newState": state}


def gate(op, old, new):
    made = step("api", Summary("stays suspended"), op)
    made["newState"]["inputs"] |= new
    return {**made, "oldState": {"inputs": old}}


def child(op, kind, name, *, provider="first", template="old", replicas=1, annotations=None):
    """A step on an object of the service "api", or of its first generation if the name says so."""
    of_generation = name.startswith("api-1-")
    types = SERVICE + "$raycluster:index:RayCluster" if of_generation else SERVICE
    labels = {"pulumi-raycluster/generation": "1"} if of_generation else {}

    def state(provider, template):
        metadata = {"name": name, "labels": labels, "annotations": annotations}
        inputs = {"kind": kind, "metadata": metadata, "spec": {"template": template, "replicas": replicas}}
        return {"inputs": inputs, "provider": provider, "parent": f"{types}::{'api-1' if of_generation else 'api'}"}

    new = {} if op == "delete" else {"newState": state(provider, template)}
    return {"op": op, "urn": f"{types}$kubernetes:any/v1:{kind}::{name}", "oldState": state("first", "old"), **new}


@pytest.fixture
def summary(tmp_path, capsys):
    def summary(preview, encoding="utf-8", *flags):
        (tmp_path / "preview").write_text(preview if isinstance(preview, str) else json.dumps(preview), encoding)
        return main(["summary", str(tmp_path / "preview"), *flags]), "".join(capsys.readouterr())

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


IN_PLACE = step("api", Summary("in place", "serve changed", ["no pod restarts"]))
NOT_KNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
AUTOSCALED = {"template": "new", "annotations": {"pulumi-raycluster/autoscaled": "true"}}


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        ([child("replace", "Service", "api-serve-svc", provider="second")], "deletes every pod and Service"),
        ([child("replace", "Secret", "api-1-serve-config")], "replaces Secret api-1-serve-config"),
        ([child("delete", "Service", "api-serve-svc")], "deletes Service api-serve-svc"),
        ([child("update", "StatefulSet", "api-1-head", template="new")], "restarts the pods of StatefulSet api-1-head"),
        ([IN_PLACE, child("replace", "StatefulSet", "api-1-head")], "in place; also replaces StatefulSet api-1-head"),
        ([step("api", op="replace", kind="raycluster:index:Plan")], "replaces the Plan"),
        ([child("update", "StatefulSet", "api-1-head", template=NOT_KNOWN)], "may restart the pods of StatefulSet"),
        ([child("update", "Deployment", "api-1-gpu", replicas=0, **AUTOSCALED)], "restarts the pods of Deployment"),
        ([gate("replace", {"revision": 1}, {"revision": 2})], "changes in a way that the preview does not tell"),
    ],
)
def test_what_pulumi_does_beyond_the_edit_is_downtime(summary, steps, told):
    code, text = summary({"steps": steps})
    assert (code, text.removeprefix(HEADER).startswith(f"| api | {told}"), text.count("\n")) == (3, True, 3)


@pytest.mark.parametrize(
    "steps",
    [
        [IN_PLACE, child("replace", "Secret", "api-1-serve-config"), child("delete", "Service", "api-old-svc")],
        [child("delete", "StatefulSet", "api-1-head")],
        [child("update", "StatefulSet", "api-1-head")],
        [IN_PLACE, child("update", "StatefulSet", "api-1-head", template=NOT_KNOWN)],
        [gate("replace", {"revision": 1}, {"revision": 1})],
        [child("update", "Deployment", "api-1-gpu", template="new", replicas=0)],
        [gate("update", {"spec": '{"suspend": true}'}, {}), child("update", "Deployment", "api-1-gpu", **AUTOSCALED)],
    ],
    ids=["part of the edit", "retired earlier", "same pods", "unknown", "the Gate", "no pods", "suspended"],
)
def test_what_harms_nothing_is_no_downtime(summary, steps):
    assert summary({"steps": steps})[0] == 0


@pytest.mark.parametrize(
    ("downtime", "flags", "code"), [(False, [], 0), (False, ["--strict"], 4), (True, ["--strict"], 3)]
)
def test_weaker_safety_is_called_out_and_can_fail_the_gate(summary, downtime, flags, code):
    edit = Summary("in place", downtime=downtime, weakens=["the canary was turned off"])
    found, table = summary({"steps": [step("api", edit)]}, "utf-8", *flags)
    assert (found, "| in place; **weakens safety:** the canary was turned off |" in table) == (code, True)


@pytest.mark.parametrize("levels", [250, 900, 100_000])
def test_json_that_is_nested_too_deeply_is_refused(summary, levels):
    text = json.dumps({"steps": [gate("update", {}, {"deep": "HERE"})]}).replace('"HERE"', "[" * levels + "]" * levels)
    code, message = summary(text)
    assert (code, "nested deeper than the limit of 200 levels" in message) == (2, True)


@pytest.mark.parametrize("text", ["[" * 100_000, '{"outcome":' + "[" * 900 + "]" * 900 + "}"], ids=["open", "closed"])
def test_deep_json_inside_a_text_is_an_edit_that_cannot_be_told(summary, text):
    code, message = summary({"steps": [gate("update", {"spec": text}, {"summary": text})]})
    assert (code, "changes in a way that the preview does not tell" in message) == (3, True)
