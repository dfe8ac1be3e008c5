"""Each edit is killed, or has a request refused, at each of its writes. Then the user goes on in one of five ways."""

import pytest

from pulumi_raycluster.agent.supervisor.stepper import Stepper
from tests.simulator import promises
from tests.simulator.programs import program
from tests.simulator.ray import Head
from tests.simulator.scenarios import MAIN, SCENARIOS, WAYS_ON, deployed, disturbed, failures, rerun, revert, writes_of
from tests.simulator.world import Disturbance

#: Of the main scenarios' writes, CI disturbs each, or only every so many. The soak leaves out none.
KILLED_EVERY = dict.fromkeys(MAIN, 1) | {
    "stepwise": 4,
    "stepwise, with no surge": 7,
    "stepwise, crashing later": 7,
    "blue-green, crashing": 2,
    "blue-green, failing its canary": 2,
    "blue-green, autoscaled": 3,
    "blue-green, behind a balancer": 3,
    "back to pruned weights": 3,
    "to another own claim": 3,
    "recreate, with a slow pull": 3,
}
#: A refusal costs more, as the run must be played again up to it.
REFUSED_EVERY = {
    "first deploy, with an own claim": 1,
    "blue-green": 3,
    "recreate, to new weights": 2,
    "recreate, to a wrong model": 1,
    "recreate, to a wrong image": 1,
    "stepwise, to a wrong image": 1,
    "in place": 1,
    "in place, crashing": 1,
    "smaller": 1,
}
IN_CI = {"kill": KILLED_EVERY, "refuse": REFUSED_EVERY}


@pytest.mark.parametrize(("name", "kind"), [(name, kind) for kind, names in IN_CI.items() for name in names])
def test_one_way_on_after_each_write_keeps_the_promises(name, kind):
    """The ways take turns, and neighbouring writes leave nearly the same state."""
    offset = 2 * (kind == "refuse")
    assert not failures(name, kind, lambda number: [WAYS_ON[(number + offset) % len(WAYS_ON)]], IN_CI[kind][name])


@pytest.mark.soak
@pytest.mark.parametrize("kind", ["kill", "refuse"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_way_on_after_each_write_keeps_the_promises(name, kind):
    assert not failures(name, kind, lambda _: WAYS_ON)


@pytest.mark.parametrize("name", [name for name in SCENARIOS if name not in MAIN])
def test_an_undisturbed_edit_keeps_the_promises_and_the_size(name):
    world, scenario = deployed(name).copy(), SCENARIOS[name]
    before = world.ray.heads["api-1"].serve
    workers, replicas = len(before.addresses), len(before.running)
    run = world.up(scenario.edit)
    assert run.green == scenario.passes, run.errors
    if name.startswith("smaller"):
        world.rest(30)  # The spare worker outlasts the balancer's lag.
        workers, replicas = workers - 1, replicas - 1
    after = world.ray.heads[promises.serving(world)].serve
    assert len(after.addresses) == workers
    # A generation that is stopped first tells nothing of its replicas.
    assert len(after.running) == replicas or scenario.edit["strategy"] == "recreate"


def test_replicas_that_relay_a_canarys_requests_are_not_stopped(monkeypatch):
    def report(self, step, *arguments, report=Stepper.report):
        has_share = step["forward"] and step["forward"]["share"]
        relayed = int(bool(has_share) and world.seconds < shared_at.setdefault("first", world.seconds) + 20)
        assert step["capacity"] == 1 or not relayed
        return report(self, step, *arguments) | {"relayed": relayed}

    world, shared_at = deployed("stepwise").copy(), {}
    monkeypatch.setattr(Stepper, "report", report)
    assert world.up(SCENARIOS["stepwise"].edit).green


def test_a_step_waits_for_the_bundles_of_a_replica_that_has_ended_a_long_stream():
    world = deployed("stepwise, across pods").copy()
    world.clients.stream_seconds, world.ray.heads["api-1"].serve.release_seconds = 20, 4
    run = world.up(SCENARIOS["stepwise, across pods"].edit)
    assert run.green, run.errors


def write_number(name, description):
    return writes_of(name).index(description) + 1


def test_a_revert_after_half_a_slice_was_stopped_loads_no_replica_twice():
    name = "stepwise, by slices"
    revert(disturbed(name, "kill", write_number(name, "patch StatefulSet api-1-cpu-0-0-worker")), SCENARIOS[name])


@pytest.mark.parametrize(
    ("kind", "write", "way_on"),
    [("kill", "patch Service api-serve-svc", rerun), ("refuse", "patch StatefulSet api-1-head", revert)],
)
def test_the_run_after_an_interrupted_recreate_is_green_only_once_the_balancer_has_a_target(kind, write, way_on):
    name = "recreate, behind a balancer"
    way_on(disturbed(name, kind, write_number(name, write)), SCENARIOS[name])


@pytest.mark.parametrize("kind", ["kill", "refuse"])
def test_a_destroy_that_is_interrupted_is_finished_by_the_next(kind):
    for number in range(1, len(deployed("back to the standby").copy().destroy().writes) + 1):
        world = deployed("back to the standby").copy()
        world.destroy(Disturbance(kind, number))
        assert world.destroy().green


@pytest.mark.parametrize("service", ["api-serve-svc", "api-head-svc"])
def test_a_stepwise_rollout_that_moved_only_one_service_is_reverted_within_its_surge(service):
    world = deployed("stepwise").copy()
    world.server.quota, world.server.frozen = 4, {("Service", service)}
    assert not world.up(SCENARIOS["stepwise"].edit).green
    run = world.up(SCENARIOS["stepwise"].history[-1])
    assert run.green, run.errors
    assert promises.serving(world) == "api-1"


def test_the_error_after_half_a_switch_names_the_generation_that_clients_reach():
    world = deployed("stepwise").copy()
    world.server.frozen = {("Service", "api-head-svc")}
    world.up(SCENARIOS["stepwise"].edit)
    world.server.frozen = set()
    run = world.up(program("one", "stepwise", user_config="crashes"))
    assert "api-2 has all the traffic" in run.errors[0] or "api-2 keeps the traffic" in run.errors[0]


def test_a_failed_edit_takes_back_a_lower_maximum_that_the_autoscaler_has_yet_to_act_on(monkeypatch):
    world = deployed("blue-green, autoscaled").copy()
    with monkeypatch.context() as patch:
        patch.setattr(Head, "_autoscale", lambda *_: None)
        run = world.up(program("one", autoscaled=True, most_workers=2, user_config="crashes"))
    assert "Its workers are put back" in run.errors[0]
    world.rest(60)
    assert world.server.get("Deployment", "api-1-cpu-worker")["spec"]["replicas"] == 3


def test_an_ingress_that_is_refused_at_the_switch_lets_the_engine_delete_no_generation_before_its_drain():
    edit = program("two", ingress={"path": "/chat", "class_name": "nginx"})
    writes = deployed("blue-green").copy().up(edit).writes
    write = next(number for number, each in enumerate(writes, 1) if " Ingress " in each)
    world = deployed("blue-green").copy()
    run = world.up(edit, Disturbance("refuse", write), continue_on_error=True)
    assert "api-1 has not been drained, so it is kept" in run.errors[-1]
    assert (world.up(program("two")).green, list(world.ray.heads)) == (True, ["api-2"])
