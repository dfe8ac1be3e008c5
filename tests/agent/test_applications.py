import pytest

from pulumi_raycluster.agent.applications import clean, with_autoscaling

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


@pytest.mark.parametrize("shown", ['pä"ss 1', 'pä\\"ss 1', 'p\\u00e4\\"ss 1', "p%C3%A4%22ss%201"])
def test_a_secret_is_blanked_however_a_reply_escapes_it(shown):
    assert clean(f"got {shown}!", ['Bearer pä"ss 1\n']) == "got [secret]!"
