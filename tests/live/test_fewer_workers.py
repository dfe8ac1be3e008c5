"""Edits that take from a service the workers that its replicas need."""

import pytest

from tests.live.service import Service

#: The code asks for a slot for each replica, which no preview can know.
TWO_FULL_WORKERS = {
    "cluster.workers.cpu.replicas": 2,
    "serve.applications.0.deployments": [{"name": "Echo", "num_replicas": 2}],
    "cluster.workers.cpu.resources": {"slot": 1},
    "serve.applications.0.import_path": "application:in_slots",
}
AUTOSCALED = {"cluster.autoscaling": True, "cluster.workers.cpu.max_replicas": 2, "cluster.workers.cpu.cpu": 1}


@pytest.mark.soak
@pytest.mark.parametrize("scaling", [{}, AUTOSCALED])
def test_workers_that_are_needed_stay_or_come_back(stack, scaling):
    service = Service(stack, TWO_FULL_WORKERS | scaling)
    service.deploy()
    pods, fewer = stack.namespace.pods(), {f"cluster.workers.cpu.{'max_' if scaling else ''}replicas": 1}

    output = service.propose(fewer).up().fails().output
    assert "echo.Echo needs 2 x 0.1 CPU and 1 slot, and the pods have room for 1" in output
    assert stack.namespace.pods() == pods

    # With another Serve config, what the replicas needed so far proves nothing.
    output = (
        service.propose(fewer | {"serve.applications.0.deployments.0.user_config": {"suffix": "!"}}).up().fails().output
    )
    assert "The edit leaves too few workers" in output
    assert "Its workers are put back" in output
    assert (service.report()["applications"]["echo"]["deployments"]["Echo"]["running"], service.get()[:2]) == (2, "v1")
    assert service.status().returncode == 0

    service.deploy(fewer | {"serve.applications.0.deployments.0.num_replicas": 1})
    assert (stack.namespace.get("deployment", "api-1-cpu-worker")["spec"]["replicas"], service.status().returncode) == (
        1,
        0,
    )
