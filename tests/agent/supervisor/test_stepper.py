import pytest

from pulumi_raycluster.agent.proxy_protocol import overrides_digest
from pulumi_raycluster.agent.supervisor.proxy_tracker import ProxyTracker
from pulumi_raycluster.agent.supervisor.stepper import FailedStarts, Stepper


def details(**states):
    replicas = [{"replica_id": name, "state": state} for name, state in states.items()]
    return {"applications": {"chat": {"deployments": {"Model": {"replicas": replicas}}}}}


def test_three_replicas_that_never_ran_fail_a_step_and_the_next_step_counts_afresh():
    starts = FailedStarts()
    seen = [
        details(a="STARTING", b="STARTING"),
        details(a="RUNNING", b="STOPPING", c="STARTING"),
        details(a="STOPPING", d="STARTING"),
        details(e="STARTING"),
    ]
    assert [starts.follow("one", each) for each in seen] == [None, None, None, "Model"]
    assert starts.follow("two", details()) is None


@pytest.mark.parametrize(("capacity", "gangs", "scaled"), [(0, 0, 0), (1 / 3, 2, 2), (0.5, 4, 3), (1, 6, 6)])
def test_a_step_runs_whole_gangs_and_its_part_of_what_an_external_scaler_had_set(capacity, gangs, scaled):
    def application(external=False, **config):
        deployment = {"replicas": [], "target_num_replicas": 0, "deployment_config": config}
        return {"deployments": {"Model": deployment, "LLMRouter": deployment}, "external_scaler_enabled": external}

    applications = {
        "gangs": application(num_replicas=6, gang_scheduling_config={"gang_size": 2}),
        "scaled": application(external=True, num_replicas=1),
    }
    step = {"capacity": capacity, "replicas": {"gangs": {"Model": 6}, "scaled": {"Model": 6}}}
    sizes = Stepper(None, None).sizes(step, {"applications": applications})
    assert sizes == {"gangs": {"Model": gangs}, "scaled": {"Model": scaled}}


def test_the_capacity_rises_only_once_the_controller_has_the_sizes_of_the_deployments():
    proxies, step = ProxyTracker(lambda: False), {"id": "a", "capacity": 0.5, "replicas": {}}
    stepper, model = Stepper(None, proxies), {"replicas": [], "deployment_config": {"num_replicas": 3}}
    importing, imported = (
        {"target_capacity": 0, "applications": {"chat": {"deployments": found}}} for found in ({}, {"Model": model})
    )
    for seen, capacity in ((importing, 0), (imported, 50)):
        proxies.overrides = {"step": stepper.overrides(step, seen)}
        proxies._applied = overrides_digest(proxies.overrides)
        assert stepper.config(step, {}, imported) == {"target_capacity": capacity}
