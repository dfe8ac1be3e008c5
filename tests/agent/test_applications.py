import pytest

from pulumi_raycluster.agent.applications import with_autoscaling

IN_FORCE = {"min_replicas": 3, "policy": {"policy_function": "ray:default"}}


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"min_replicas": 1}, {"min_replicas": 3}),
        ({"policy": {"policy_function": "my:own"}}, {"min_replicas": 3, "policy": {"policy_function": "my:own"}}),
        (None, IN_FORCE),
    ],
)
def test_a_raised_minimum_leaves_the_policy_as_the_user_spelt_it(given, sent):
    serve = {"applications": [{"name": "chat", "deployments": [{"name": "Model", "autoscaling_config": given}]}]}
    (app,) = with_autoscaling(serve, {("chat", "Model"): IN_FORCE})["applications"]
    assert app["deployments"][0]["autoscaling_config"] == sent
