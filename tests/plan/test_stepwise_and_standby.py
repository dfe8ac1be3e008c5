"""What the preview says of stepwise rollouts and of a standby, and what it refuses."""

import json
import re

import pytest

from pulumi_raycluster.plan.record import store
from pulumi_raycluster.plan.summary import Summary
from pulumi_raycluster.rollout.kinds import PLANNERS
from pulumi_raycluster.spec.problems import SpecError
from tests.plan.plans import decide, describe_service
from tests.specs import application, edited, errors, parsed, rendered, service, warnings

PLANNER = PLANNERS["RayService"]
GPUS = {"replicas": 4, "gpu": 2}
MEANWHILE = "pulls rayproject/ray:2.61.2 before any pod stops; both versions answer meanwhile"


HAPROXY = {"env": {"RAY_SERVE_ENABLE_HA_PROXY": "1"}}


def model(*others, **fields):
    deployment = {"name": "Model", "num_replicas": 4, "ray_actor_options": {"num_gpus": 2}, **fields}
    return {"applications": [application(deployments=[deployment, *others])]}


def llm(**engine):
    config = {"model_loading_config": {"model_id": "m"}, "deployment_config": {"num_replicas": 2}}
    args = {"llm_configs": [config | {"engine_kwargs": engine}]}
    return {"applications": [application(import_path="ray.serve.llm:build_openai_app", args=args)]}


SPANNING = model(num_replicas=2, placement_group_bundles=[{"CPU": 1, "GPU": 2}, {"GPU": 2}])


def with_image(data, tag):
    return edited(data, "cluster.image", f"rayproject/ray:2.61.{tag}")


def line(data, **options):
    return str(
        describe_service(parsed(data).dump(), parsed(with_image(data, 2)).dump(), 1, 2, returns=False, **options)
    )


def stepwise(worker=GPUS, **fields):
    return service(worker, strategy="stepwise", **fields)


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({}, f"4 steps; {MEANWHILE}; capacity stays at 100%; needs 2 more GPUs until the end"),
        (
            {"max_surge": "50%"},
            f"2 steps; {MEANWHILE}; capacity stays at 100%; needs 4 more GPUs until the end",
        ),
        ({"max_surge": 0, "max_unavailable": 1}, f"5 steps; {MEANWHILE}; capacity falls to 75%"),
    ],
)
def test_it_gives_the_steps_the_lowest_capacity_and_the_extra_gpus(options, told):
    assert line(stepwise(stepwise=options)) == f"stepwise, because image changed; {told}"


@pytest.mark.parametrize("served_version", [2, 3])
@pytest.mark.parametrize(
    ("fields", "steps", "gpus"),
    [
        ({"serve": model()}, 4, 2),
        ({"serve": SPANNING}, 2, 4),
        ({"serve": llm(tensor_parallel_size=4)}, 2, 4),
        ({"serve": llm(tensor_parallel_size=2), "worker": {"replicas": 2, "gpu": 2}}, 2, 2),
        ({"worker": {"replicas": 3, "hosts": 2, "gpu": 4}}, 3, 8),
        ({"serve": model({"name": "Prefill", "ray_actor_options": {"num_gpus": 2}}, num_replicas=3)}, 3, 4),
    ],
)
def test_by_default_whole_replicas_move(fields, steps, gpus, served_version):
    told = f"{steps} steps; {MEANWHILE}; capacity stays at 100%; needs {gpus} more GPUs until the end"
    assert line(stepwise(**fields), served_version=served_version).endswith(told)


def test_haproxy_and_gangs_move_in_steps():
    assert "; 4 steps; " in line(stepwise(cluster=HAPROXY))
    assert "; 2 steps; " in line(stepwise(serve=model(gang_scheduling_config={"gang_size": 2})))


def test_the_shape_is_no_part_of_the_heads_pod():
    heads = [rendered(stepwise(serve=serve))["StatefulSet/api-1-head"] for serve in (model(), SPANNING)]
    assert heads[0]["metadata"] != heads[1]["metadata"]
    assert heads[0]["spec"] == heads[1]["spec"]


@pytest.mark.parametrize(
    ("fields", "options", "reason"),
    [
        ({}, {"served_version": 1}, "an older release of this package made"),
        ({"cluster": HAPROXY}, {"served_version": 2}, "its HAProxy cannot forward"),
        ({"serve": model(gang_scheduling_config={"gang_size": 2})}, {"served_version": 2}, "start in gangs"),
        ({"serve": SPANNING, "stepwise": {"max_surge": 1}}, {}, "is 1 for cpu, and .* whole replicas need 2"),
        ({"serve_on_head": False, "stepwise": {"max_surge": 0, "max_unavailable": 1}}, {}, "needs a worker to the end"),
        ({"worker": {}, "stepwise": {"max_surge": 0, "max_unavailable": 1}}, {}, "`max_surge` is 0 for cpu"),
    ],
)
def test_what_cannot_work_is_refused_or_with_fall_back_is_blue_green(fields, options, reason):
    with pytest.raises(SpecError, match=reason):
        line(stepwise(**fields), **options)
    told = line(edited(stepwise(**fields), "stepwise.fall_back", True), **options)
    assert (told.startswith("blue/green, because image changed; not in steps, as"), bool(re.search(reason, told))) == (
        True,
        True,
    )


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"stepwise": {"max_surge": 0}}, "stepwise: `max_surge` and `max_unavailable` are both 0"),
        ({"stepwise": {"max_surge": "1.5"}}, "stepwise.max_surge: '1.5' must be a number of workers"),
        ({"stepwise": {"max_surge": True}}, "stepwise.max_surge: True must be a number of workers"),
        ({"stepwise": {"max_unavailable": "101%"}}, "stepwise.max_unavailable: '101%' must be"),
        ({"stepwise": {"groups": {"cpus": {}}}}, "stepwise.groups.cpus: is not a worker group; did you mean 'cpu'?"),
        ({"serve": {"grpc_options": {"grpc_servicer_functions": ["a.b"]}}}, "serve.grpc_options: rules out"),
        ({"cluster": {"queue": "team"}}, "cluster.queue: rules out"),
        ({"keep_previous_seconds": 60}, "keep_previous_seconds: 60 has nothing to keep"),
        ({"keep_failed_seconds": 60}, "keep_failed_seconds: 60 would keep the room"),
    ],
)
def test_bad_input_is_named(fields, error):
    (found,) = errors(stepwise(**fields))
    assert found.startswith(error)


def test_limits_under_another_strategy_get_a_warning():
    assert warnings(service(stepwise={"max_surge": 2}))[0].startswith("stepwise: has no effect under 'blue_green'")


def deployed(*versions):
    """The summary of the last, and the generation that is then the standby."""
    plan = gate = None
    for data in versions:
        plan = decide(plan, store(parsed(data).dump()), {})
        summary = Summary.restored(PLANNER.summary_at_gate(gate, plan))
        gate = {**plan, "standby": PLANNER.standby_at_gate(gate, plan)}
    return str(summary), gate["standby"] and json.loads(gate["standby"])["generation"]


def test_a_standby_is_priced_kept_returned_to_and_freed():
    first = service(GPUS, keep_previous_seconds=600)
    second, resized = with_image(first, 2), edited(with_image(first, 2), "cluster.workers.cpu.replicas", 5)
    told, standby = deployed(first, second)
    assert ("keeps the old generation warm for 600 seconds, which holds 8 GPUs" in told, standby) == (True, 1)
    assert deployed(first, second, resized)[1] == 1
    told, standby = deployed(first, second, first)
    assert (told.startswith("back to the standby, generation 1, because image changed; no pod starts"), standby) == (
        True,
        2,
    )
    for last, expected in ((with_image(first, 3), 2), ({**second, "keep_previous_seconds": 0}, "")):
        told, standby = deployed(first, second, last)
        assert ("frees the standby, generation 1" in told, standby) == (True, expected)
