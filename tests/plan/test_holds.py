"""What the preview says of a held version and of each way on, and what the Gate records or refuses."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from pulumi_raycluster.components.lifecycle import Failed, GateProvider
from pulumi_raycluster.components.sdk import ENGINE_UNKNOWN
from pulumi_raycluster.plan import generations
from pulumi_raycluster.plan.standby import load_standby
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import front_objects, preview_objects
from pulumi_raycluster.spec.placeholders import UNKNOWN
from tests.plan.stacks import SINCE, Stack
from tests.specs import application, edited, parsed, service

STEPWISE, KEEP = {"strategy": "stepwise"}, {"keep_previous_seconds": 600}
TRIAL = "must first pass 120 seconds on 10% of the requests"
HELD = f"held since {SINCE} on 10% of the requests"
REMOVES = f"removes generation 2, which is {HELD}, and frees 4 GPUs"
PROMOTES = f"promotes generation 2, because canary.promote was turned on; it was {HELD}"


@pytest.fixture(autouse=True)
def keep_tracebacks(monkeypatch):
    monkeypatch.setattr(sys, "tracebacklimit", 1000, raising=False)


def version(number, share=0.1, *, promote=False, replicas=4, **fields):
    image = {"image": UNKNOWN if number == UNKNOWN else f"rayproject/ray:2.61.{number}"}
    canary = {"share": share, "promote": promote}
    return service({"replicas": replicas, "gpu": 1}, cluster=image, canary=canary, **fields)


def holding(**fields):
    return Stack(version(1, **fields), version(2, **fields))


def recorded(gate):
    """The generation that has passed, the one that it is held behind, and the standby."""
    return gate["generation"], gate["held_behind"], (load_standby(gate["standby"]) or {}).get("generation")


def test_a_first_deploy_has_nothing_to_hold():
    stack = Stack()
    assert stack.line(version(1)) == "creates a head and 4 workers; needs 4 GPUs"
    assert (recorded(stack.up(version(1))), stack.standing) == ((1, 0, None), "")


@pytest.mark.parametrize(
    ("fields", "share", "told"),
    [
        ({}, 0.1, f"on 10% of the requests, because image changed; generation 1 keeps serving; {TRIAL}; needs 4 more"),
        ({}, 0, "with no real traffic, because image changed; generation 1 keeps serving; needs 4 more GPUs while it"),
        (KEEP, 0.1, f"generation 1 keeps serving; {TRIAL}; needs 4 more GPUs while it is held"),
        (STEPWISE, 0.1, f"keeps serving; only the first step starts; {TRIAL}; needs 1 more GPU while it is held"),
    ],
)
def test_a_new_version_is_held_behind_the_one_that_serves(fields, share, told):
    stack, data = Stack(version(1, share, **fields)), version(2, share, **fields)
    assert stack.line(data).startswith("holds generation 2 ")
    assert told in stack.line(data)
    assert recorded(stack.up(data)) == (2, 1, None)
    assert json.loads(load_standby(stack.gate["previous"])["spec"])["cluster"]["image"].endswith(".1")


def test_what_clients_lose_at_once_is_told_with_the_hold():
    summary = Stack(version(1, ingress={"host": "a.example"})).summary(version(2))
    assert ("clients lose the Ingress at a.example/" in summary.effects, summary.downtime) == (True, True)


def test_what_only_the_switch_costs_is_told_with_the_promotion():
    cut, stack = {"drain": {"deadline_seconds": 0}}, Stack(version(1, drain={"deadline_seconds": 0}))
    assert not stack.summary(version(2, **cut)).downtime
    stack.up(version(2, **cut))
    summary = stack.summary(version(2, promote=True, **cut))
    assert (summary.effects[-1], summary.downtime) == ("open requests are cut, as the drain is turned off", True)


@pytest.mark.parametrize(("fields", "gpus"), [({}, "4 GPUs"), (STEPWISE, "1 GPU")])
def test_an_unchanged_program_has_no_diff_and_says_what_is_held(fields, gpus):
    stack = holding(**fields)
    before = stack.gate
    assert not stack.differs(version(2, **fields))
    assert stack.standing == f"generation 2 is {HELD}, and takes {gpus}"
    assert stack.up(version(2, **fields)) == before


def test_a_new_share_restarts_nothing_and_a_lower_one_weakens_nothing():
    assert holding().line(version(2, 0.05)) == (
        "moves the held generation 2 from 10% to 5% of the requests, because canary.share changed; no pod restarts; "
        f"it is held since {SINCE}, and takes 4 GPUs; generation 1 keeps serving as it is"
    )
    assert recorded(holding().up(version(2, 0.05))) == (2, 1, None)


@pytest.mark.parametrize("promote", [False, True])
def test_a_version_that_has_had_no_requests_gets_a_trial_first(promote):
    assert TRIAL in holding(share=0).summary(version(2, promote=promote)).effects


def test_an_edit_in_place_reaches_only_the_held_generation():
    assert holding().line(version(2, replicas=6)) == (
        "changes the held generation 2, because workers.cpu.replicas changed; no pod restarts; "
        f"it is {HELD}, and takes 4 GPUs; generation 1 keeps serving as it is; needs 2 more GPUs"
    )


@pytest.mark.parametrize(("promote", "reach"), [(False, "the held generation's requests"), (True, "every request")])
def test_a_user_config_that_no_trial_has_seen_is_named(promote, reach):
    def serve(value):
        return {"applications": [application(deployments=[{"name": "Model", "user_config": {"top_p": value}}])]}

    summary = holding(serve=serve(1)).summary(version(2, promote=promote, serve=serve(2)))
    assert summary.weakens == [f"a new user_config reaches {reach} at once, with no canary"]


@pytest.mark.parametrize(
    ("fields", "rest", "standby"),
    [
        ({}, "; the same pods take all the traffic; no pod restarts", None),
        (KEEP, "no pod restarts; keeps the old generation warm for 600 seconds, which holds 4 GPUs", 1),
        (STEPWISE, "at every step; needs 1 more GPU until the end, counting what it takes already", None),
    ],
)
def test_a_promotion_takes_the_held_pods(fields, rest, standby):
    stack, data = holding(**fields), version(2, promote=True, **fields)
    line = stack.line(data)
    assert line.startswith(PROMOTES.replace(", because", " stepwise, because") if fields == STEPWISE else PROMOTES)
    assert line.endswith(rest)
    assert (recorded(stack.up(data)), stack.standing, stack.differs(data)) == ((2, 0, standby), "", False)


def test_a_promotion_that_needs_more_pods_says_so():
    assert holding().summary(version(2, promote=True, replicas=6)).needs == "2 more GPUs"
    whole = holding(**STEPWISE).summary(version(2, promote=True))
    assert ("the rest of its pods start" in whole.effects, whole.needs) == (True, "3 more GPUs until the switch")


def test_a_promotion_that_ends_all_later_trials_weakens_safety():
    assert holding().summary(version(2, 0, promote=True)).weakens
    assert not holding(share=0.5).summary(version(2, promote=True)).weakens


def test_holding_again_after_a_promotion_changes_nothing():
    stack = Stack(version(1), version(2), version(2, promote=True))
    assert stack.line(version(2)) == "in place, because canary.promote was turned off; no pod restarts"
    assert recorded(stack.up(version(2))) == (2, 0, None)


@pytest.mark.parametrize("fields", [{}, KEEP])
def test_a_revert_removes_the_held_version_and_keeps_no_standby(fields):
    stack = holding(**fields)
    assert stack.line(version(1, **fields)) == f"back to generation 1, which still serves; {REMOVES}"
    assert (recorded(stack.up(version(1, **fields))), stack.standing) == ((1, 0, None), "")


@pytest.mark.parametrize(
    ("promote", "outcome", "after"),
    [(False, "holds generation 3 on 10% of the requests", (3, 1, None)), (True, "blue/green", (3, 0, 1))],
)
def test_a_third_version_replaces_the_held_one(promote, outcome, after):
    stack, data = holding(**KEEP), version(3, promote=promote, **KEEP)
    assert stack.line(data).startswith(f"{outcome}, because image changed; first {REMOVES}; ")
    assert recorded(stack.up(data)) == after


def test_after_a_third_version_has_failed_the_held_pods_are_not_promised():
    stack = holding().fail(version(3))
    assert stack.line(version(2)).startswith("holds generation 2 on 10% of the requests, because image changed")
    assert stack.line(version(2, promote=True)).endswith("needs 4 more GPUs until the switch")


def test_a_hold_frees_the_standby_unless_it_is_the_standby():
    stack = Stack(version(1, **KEEP), version(2, promote=True, **KEEP))
    assert "frees the standby, generation 1, if it is still warm" in stack.line(version(3, **KEEP))
    back = stack.line(version(1, **KEEP))
    assert (back.startswith("holds generation 1 "), "it is the standby" in back, "frees" in back) == (True, True, False)
    assert recorded(stack.up(version(1, **KEEP))) == (1, 2, None)


def test_a_suspended_service_has_nothing_to_keep_serving():
    stack = Stack(version(1), version(1, suspend=True))
    assert stack.line(version(2)) == "resumes; needs 4 more GPUs"
    assert recorded(stack.preview(version(2))) == (2, 0, None)


@pytest.mark.parametrize("data", [version(2, promote=True, suspend=True), version(1, suspend=True)])
def test_a_suspension_that_ends_the_hold_is_told_as_one(data):
    summary = holding().summary(data)
    assert (summary.outcome, summary.downtime) == ("suspends, which stops every pod", True)
    assert "no pod restarts" not in summary.effects


def test_an_image_that_is_not_known_yet_promises_no_more_than_is_known():
    might = "because image is not known yet; if that changes, a new generation is held on 10% of the requests"
    assert Stack(version(1)).line(version(UNKNOWN)).startswith(f"may roll, {might}")
    assert holding().line(version(UNKNOWN)).startswith(f"may replace the held generation 2, {might}")
    assert holding().summary(version(UNKNOWN, promote=True)).outcome == "may promote generation 2"


def test_a_value_that_is_not_known_yet_is_no_reason_to_refuse():
    def on_port(number, port):
        return version(number, serve={"http_options": {"port": port}})

    assert recorded(Stack(on_port(1, 8100), on_port(2, 8100)).preview(on_port(2, UNKNOWN))) == (2, 1, None)


ACCOUNT = "cluster.head.pod_template.spec.serviceAccountName"


@pytest.mark.parametrize(
    ("data", "told"),
    [
        (version(2, serve={"http_options": {"port": 8100}}), "it changes the ports; set it to True for this edit"),
        (edited(version(2), ACCOUNT, "mine"), "it changes the head's ServiceAccount; set it to True for this edit"),
        (edited(version(2), "cluster.auth_token", {"secret": "a", "key": "b"}), "it changes the token; set it to"),
        (version(2, suspend=True), "it suspends the service; promote or revert the new version first"),
        (version(2, 0.3, **STEPWISE), "the surge has room for 25% of the replicas, and `canary.share` is 30%; raise"),
        (
            version(2, stepwise={"max_surge": 0, "max_unavailable": 1}, **STEPWISE),
            "the surge has no room for a replica beside the whole old generation; raise `stepwise.max_surge`",
        ),
    ],
)
def test_an_edit_that_cannot_be_held_is_refused_and_can_be_promoted(data, told):
    stack = Stack(version(1))
    with pytest.raises(Failed, match=re.escape(f"canary.promote: False cannot hold this edit, as {told}")):
        stack.preview(data)
    assert recorded(stack.preview(edited(data, "canary.promote", True))) == (2, 0, None)


def of_older_release(monkeypatch, *programs):
    with monkeypatch.context() as patch:
        patch.setattr(generations, "RENDER_VERSION", 2)
        return Stack(*programs)


def test_an_older_releases_generation_can_hand_on_no_share(monkeypatch):
    stack = of_older_release(monkeypatch, version(1, promote=True))
    with pytest.raises(Failed, match=r"made the generation that serves; set it to True for this edit, or `share` to 0"):
        stack.preview(version(2))
    assert recorded(stack.preview(version(2, 0))) == (2, 1, None)


def test_an_older_releases_generation_cannot_be_held(monkeypatch):
    stack = of_older_release(monkeypatch, version(1, promote=True))
    stack.up(version(2, promote=True))
    with pytest.raises(Failed, match="an older release of this package made api-1; set it to True"):
        stack.preview(version(1))


@pytest.mark.parametrize(("number", "after"), [(2, (2, 1, None)), (3, (3, 1, None)), (1, (1, 0, None))])
def test_after_a_switch_that_was_killed_the_gate_goes_by_what_serves(number, after):
    stack = holding()
    stack.up(version(2, promote=True), switches=False)
    assert recorded(stack.up(version(number))) == after
    assert load_standby(stack.gate["previous"])["generation"] == 1
    assert not stack.differs(version(number))


def test_nothing_is_held_behind_a_generation_whose_spec_is_lost():
    stack = Stack(version(1))
    stack.up(version(2, promote=True), switches=False)
    del stack.gate["previous"]  # An earlier release recorded none.
    with pytest.raises(Failed, match="Nothing can be held behind api-1, as a run that was cut short"):
        stack.up(version(3))


@pytest.mark.parametrize("file", ["stack.v1.json", "second/stack.v2.json"])
def test_the_gates_of_earlier_releases_have_no_diff(file):
    resources = json.loads((Path(__file__).parents[1] / "released" / file).read_text())["deployment"]["resources"]
    by_urn = {each["urn"]: each for each in resources}
    gates = [each for each in resources if each["type"].endswith(":Gate")]
    assert gates
    for gate in gates:
        stack, plan = Stack(), by_urn[gate["urn"].replace(":Gate::", ":Plan::").removesuffix("gate") + "plan"]["inputs"]
        stack.gate, plan = gate["inputs"], {"kind": None, "generations": "[]", "summary": "", **plan}
        for found in ({}, {"serving": plan["generation"], "held_since": "", "verified": True}):
            news = stack.check_gate(plan, **found) | {"__provider": gate["outputs"].get("__provider")}
            assert not GateProvider().diff("id", gate["outputs"], news).changes


@pytest.mark.parametrize("fields", [{}, KEEP, STEPWISE])
def test_a_saved_plan_allows_what_up_records(fields):
    stack = Stack()
    edits = [(1, 0.1, False), (2, 0.1, False), (2, 0.1, False), (2, 0.2, False), (3, 0, False), (1, 0, False)]
    for number, share, promote in [*edits, (2, 0.1, False), (2, 0.1, True), (2, 0.1, True), (3, 0.1, True)]:
        data = version(number, share, promote=promote, **fields)
        previewed, done = stack.preview(data), stack.up(data)
        known = {key: value for key, value in previewed.items() if value != ENGINE_UNKNOWN}
        assert (previewed.keys(), known) == (done.keys(), {key: done[key] for key in known})
        assert known.keys() >= {"held_behind", "previous", "standby", "summary"}


def test_only_the_preview_service_leads_to_a_held_generation_and_it_is_never_exposed():
    spec = parsed(version(2, serve_service={"type": "LoadBalancer"})).spec
    promoted = instance_of(spec, generation=2)
    front_objects(promoted)
    held = replace(promoted, held_behind=1)
    services = [each for each in (front_objects(held) | preview_objects(held)).values() if each["kind"] == "Service"]
    assert {it["metadata"]["name"]: it["spec"]["selector"]["ray.io/cluster"] for it in services} == {
        "api-head-svc": "api-1",
        "api-serve-svc": "api-1",
        "api-preview-svc": "api-2",
    }
    assert preview_objects(held)["preview-svc"]["spec"]["type"] == "ClusterIP"
    assert preview_objects(instance_of(spec, render_version=2)) == {}
