from pulumi_raycluster.agent.supervisor.first_starts import FirstStarts


def config(*names, **fields):
    return {"serve": {"applications": [{"name": name, "import_path": "a:b", **fields} for name in names]}}


def details(least=0, **states):
    def model(state):
        settings = {"autoscaling_config": {"min_replicas": least}}
        return {"replicas": [{"state": state}] if state else [], "deployment_config": settings, "status": "HEALTHY"}

    return {"applications": {name: {"deployments": {"Model": model(state)}} for name, state in states.items()}}


def test_they_take_turns_and_each_is_released_until_it_has_stopped():
    starts, seen = FirstStarts(), []
    for a, b in [(None, None), ("STARTING", None), ("RUNNING", None), (None, "STARTING"), (None, "RUNNING")]:
        starts.follow(config("a", "b"), None, details(a=a, b=b), now=0)
        seen.append(([*starts.minimums()], [name for name, _ in starts.released(details(a=a, b=b), now=0)]))
    assert seen == [(["a"], []), (["a"], []), (["b"], ["a"]), (["b"], []), ([], ["b"])]


def waiting(wanted, last_good, found):
    starts = FirstStarts()
    starts.follow(wanted, last_good, found, now=0)
    return [name for name, _ in starts.waiting]


def test_an_edit_in_place_wakes_only_what_it_changes():
    asleep, resized = details(a=None, b=None), {"name": "Model", "autoscaling_config": {"max_replicas": 9}}
    assert waiting(config("a", "b"), config("a"), asleep) == ["b"]
    assert waiting(config("a", "b", deployments=[resized]), config("a", "b"), asleep) == []
    assert waiting(config("a", "b", deployments=[{"name": "Model", "user_config": 1}]), config("a", "b"), asleep) == [
        "a",
        "b",
    ]


def test_a_config_that_ran_no_replica_has_proved_nothing():
    stopped = {"serve": {**config("a")["serve"], "target_capacity": 0}}
    assert waiting(config("a"), stopped, details(a=None)) == ["a"]
    assert waiting(stopped, None, details(a=None) | {"target_capacity": 0}) == []


def test_a_deployment_with_a_minimum_needs_no_turn():
    assert waiting(config("a"), None, details(least=1, a="STARTING")) == []
