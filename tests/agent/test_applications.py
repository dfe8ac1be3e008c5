import pytest

from pulumi_raycluster.agent.applications import clean, failure_message, with_autoscaling, workers_with_replicas


@pytest.mark.parametrize(
    ("message", "secrets", "cleaned"),
    [
        (None, [], ""),
        ("\x1b[36mray\x1b[39m failed", [], "ray failed"),
        ("token-1 and token-1-long", ["token-1", "token-1-long"], "[secret] and [secret]"),
        (r"KeyError: 'line\nbreak'", ["line\nbreak"], "KeyError: '[secret]'"),
        ("1 of 10", ["1"], "1 of 10"),
    ],
)
def test_a_message_loses_its_colours_and_secrets(message, secrets, cleaned):
    assert clean(message, secrets) == cleaned


def test_a_long_message_keeps_both_ends_and_no_half_of_a_secret():
    cleaned = clean("x" * 492 + "canary-123456" + "y" * 9000 + "the cause", ["canary-123456"])
    assert cleaned == "x" * 492 + "[secret]\n...\n" + "y" * 5491 + "the cause"


def test_a_failure_quotes_the_broken_deployments_or_else_the_application():
    deployments = {"A": {"status": "HEALTHY", "message": "fine"}, "B": {"status": "UNHEALTHY", "message": "no GPU"}}
    applications = {
        "chat": {"status": "DEPLOY_FAILED", "message": "see B", "deployments": deployments},
        "slow": {"status": "DEPLOYING", "message": "waiting", "deployments": {}},
        "typo": {"status": "DEPLOY_FAILED", "message": "no module", "deployments": {}},
    }
    assert failure_message(applications) == "application 'chat' failed: no GPU\napplication 'typo' failed: no module"


def test_serving_workers_leave_out_the_head_and_replicas_without_a_node():
    replicas = [{"node_id": node} for node in ("head", "a", "a", "b", None)]
    applications = {"chat": {"deployments": {"Model": {"replicas": replicas}}}}
    assert workers_with_replicas({"controller_info": {"node_id": "head"}, "applications": applications}) == 2


def test_an_override_joins_the_deployments_own_settings_in_an_unnamed_application():
    serve = {"applications": [{"deployments": [{"name": "Model", "user_config": 1}]}, {"name": "other"}]}
    assert with_autoscaling(serve, {("default", "Model"): {"min_replicas": 2}})["applications"] == [
        {"deployments": [{"name": "Model", "user_config": 1, "autoscaling_config": {"min_replicas": 2}}]},
        {"name": "other"},
    ]
