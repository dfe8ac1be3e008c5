"""Workers that cannot hold the replicas of the Serve config."""

import pytest

from tests.specs import application, errors, job, parsed, service, warnings

SCALED = {"autoscaling": True, "head": {"cpu": 1}}
ONE_GPU = {"ray_actor_options": {"num_gpus": 1}}


def serving(worker, *deployments, **fields):
    listed = [{"name": f"M{number}", **each} for number, each in enumerate(deployments)]
    return service(
        worker, serve={"applications": [application(deployments=listed)], **fields.pop("serve", {})}, **fields
    )


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (
            serving({"gpu": 1, "replicas": 2}, {"num_replicas": 3, **ONE_GPU}),
            "chat.M0 needs 3 x 1 GPU, and the pods have room for 2",
        ),
        (serving({"gpu": 3, "replicas": 2}, {"num_replicas": 3, "ray_actor_options": {"num_gpus": 2}}), "room for 2"),
        (serving({"gpu": 1, "suspend": True}, {"num_replicas": 1, **ONE_GPU}), "room for 0"),
        (
            serving({"gpu": 1}, *[{"num_replicas": 1, **ONE_GPU}] * 2),
            "the replicas need 2 GPU together, and the pods have 1",
        ),
        (serving({"gpu": 1}, {"num_replicas": 1, "placement_group_bundles": [{"GPU": 1}] * 2}), "needs 2 x 1 GPU"),
        (
            serving(
                {"cpu": 1, "gpu": 1, "max_replicas": 1},
                {"autoscaling_config": {"min_replicas": 2, "max_replicas": 4}, **ONE_GPU},
                cluster=SCALED,
            ),
            "room for 1",
        ),
    ],
)
def test_too_few_workers_are_refused(data, reason):
    [error] = errors(data)
    assert (error.startswith("cluster.workers: are too few or too small"), reason in error) == (True, True)


@pytest.mark.parametrize(
    "data",
    [
        serving({"gpu": 1}, {"num_replicas": 10, "ray_actor_options": {"num_gpus": 0.1}}),
        serving({"cpu": 1, "gpu": 1}, {"num_replicas": 9, **ONE_GPU}, cluster=SCALED),
        serving({"gpu": 1}, {"num_replicas": 2, **ONE_GPU}, serve={"target_capacity": 50}),
        serving({"gpu": 1}, *[{"autoscaling_config": {"min_replicas": 0}, **ONE_GPU}] * 10),
        serving({"gpu": 1}, {"num_replicas": 9, "ray_actor_options": {"num_cpus": 64}}),
        serving({"gpu": 1}, {"num_replicas": 9, **ONE_GPU}, suspend=True),
    ],
)
def test_what_may_fit_is_accepted(data):
    assert parsed(data).warnings == []


@pytest.mark.parametrize(
    ("version", "entrypoint", "warned"),
    [
        ("2.52.0", "./run.sh", True),
        ("2.52.0", "cd . && bin/tool -v", True),
        ("2.52.0", "sh ./run.sh", False),
        ("2.53.0", "./run.sh", False),
    ],
)
def test_a_ray_that_cannot_run_a_shipped_program_is_warned_of(version, entrypoint, warned):
    files = {"run.sh": "#!/bin/sh", "bin/tool": "#!/bin/sh"}
    data = job(cluster={"image": f"rayproject/ray:{version}"}, files=files, entrypoint=entrypoint)
    assert any("without the right to run files" in each for each in warnings(data)) == warned
