"""Resizing a language model."""

import json

import pytest

from pulumi_raycluster.plan import generations
from pulumi_raycluster.plan.edits import part_digests
from pulumi_raycluster.plan.summary import Summary
from pulumi_raycluster.rollout.kinds import PLANNERS
from tests.llm import CONNECTOR, data_parallel, handed, model, openai, overriding, prefill_decode, scaling
from tests.plan.test_planner import picks, plan
from tests.plan.test_summary import described
from tests.specs import parsed

RANKS = {"data_parallel_size": 2}


def told(passed, wanted):
    return str(Summary.restored(PLANNERS["RayService"].summary_at_gate(passed, wanted)))


def sizes(data, **instance):
    return {each["name"]: each["autoscaling_config"] for each in handed(data, **instance).get("deployments", [])}


@pytest.mark.parametrize(
    "sized",
    [
        lambda size: openai(model(size=size)),
        lambda size: data_parallel(model(size=size, engine=RANKS)),
        lambda size: prefill_decode(model(engine=CONNECTOR), model(size=size, engine=CONNECTOR)),
        lambda size: openai(model(), ingress=model(size=size or 1)["deployment_config"]),
    ],
)
def test_any_size_changes_in_place_and_leaves_args_alone(sized):
    services = [sized(size) for size in (None, 2, 3, scaling(1, 4, 8), "auto", 1)]
    assert picks(*services) == [1] * 6
    assert [handed(each)["args"] for each in services] == [handed(services[0])["args"]] * 6
    assert [list(sizes(each)) for each in services] == [list(sizes(services[0]))] * 6


def test_serve_gets_the_sizes_that_the_builder_would_have_made():
    assert sizes(openai(model(), model("b", size=3))) == {
        "LLMServer:chat": scaling(1, 1, 10**9),
        "LLMServer:b": scaling(3, 3),
    }
    assert sizes(data_parallel(model(size=scaling(1, 3), engine=RANKS))) == {"DPServer:chat": scaling(2, 6)}
    kept = handed(openai(model(size=2, deployment_config={"max_ongoing_requests": 8}), app=overriding(user_config=1)))
    assert kept["args"] == {"llm_configs": [model(deployment_config={"max_ongoing_requests": 8})]}
    assert kept["deployments"] == [{"name": "LLMServer:chat", "user_config": 1, "autoscaling_config": scaling(2, 2)}]


def test_the_preview_says_in_place():
    summary = described(openai(model(size=2)), openai(model(size=3)))
    assert (str(summary), summary.downtime) == (
        "in place, because serve.applications.default.args.llm_configs changed; no pod restarts; "
        "default.LLMServer:chat goes from 2 replicas to 3 replicas",
        False,
    )


def test_any_other_edit_of_a_model_rolls():
    assert picks(openai(model(size=2)), openai(model(size=2, engine={"max_model_len": 9}))) == [1, 2]


def test_the_creation_says_what_a_replica_takes():
    data = data_parallel(model(size=2, engine=RANKS | {"tensor_parallel_size": 2}))
    assert "; DPServer:chat runs 4 replicas of 2 GPUs each, in groups of 2; needs 8 GPUs" in told(
        None, plan(None, data)
    )


def test_a_number_under_deployments_is_honoured_and_older_pods_keep_their_config():
    data = openai(model(), app=overriding(num_replicas=3))
    assert sizes(data) == {"LLMServer:chat": scaling(3, 3)}
    [entry] = handed(data, render_version=2)["deployments"]
    assert entry == {"name": "LLMServer:chat", "num_replicas": 3}


def test_the_ingress_still_scales_to_zero_with_its_models():
    idle, busy = model(size=scaling(0, 2, 8)), model("b", size=2)
    assert handed(openai(idle))["args"]["llm_configs"] == [model(size={"min_replicas": 0})]
    assert handed(openai(idle, busy))["args"]["llm_configs"] == [model(), model("b")]
    assert sizes(openai(idle, ingress={"autoscaling_config": {"max_replicas": 1}}))["OpenAiIngress"] == scaling(
        0, 1, 10**9
    )
    summary = described(openai(model(size=1), busy), openai(idle, busy))
    assert "default.LLMServer:chat may scale to zero, and a request then waits for its start" in summary.effects


@pytest.mark.parametrize(
    "sized",
    [
        lambda size: openai(model(size=size, server_cls="my:Server")),
        lambda size: openai(model(size=size), args={"ingress_cls_config": {"ingress_cls": "my:Ingress"}}),
        lambda size: openai(model(size=size), app={"external_scaler_enabled": True}),
        lambda size: openai(model(size=size), cluster={"image": "my/ray"}),
        lambda size: openai(model(size=size), cluster={"image": "rayproject/ray:2.53.0"}),
    ],
)
def test_what_the_package_cannot_foresee_is_passed_on_and_rolls(sized):
    assert handed(sized(2)) == sized(2)["serve"]["applications"][0]
    assert picks(sized(2), sized(3)) == [1, 2]


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_generation_keeps_its_config_and_a_revert_finds_it(version, monkeypatch):
    two, three = openai(model(size=2)), openai(model(size=3))
    with monkeypatch.context() as patch:
        patch.setattr(generations, "RENDER_VERSION", version)
        old = plan(None, two)
    given = parsed(two)
    assert json.loads(old["generations"])[0]["parts"] == part_digests(given.dump(), given.spec)
    assert handed(two, render_version=version) == two["serve"]["applications"][0]
    assert plan(old, two | {"timeout_seconds": 60})["generation"] == 1
    resized = plan(old, three)
    assert told(old, resized).startswith("blue/green, because serve.applications.default.args.llm_configs changed")
    assert [plan(resized, data)["generation"] for data in (two, openai(model(size=4)))] == [1, 2]
