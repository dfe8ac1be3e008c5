import pytest

from pulumi_raycluster.spec.placeholders import UNKNOWN
from tests.specs import IMAGE, errors, job, template, warnings


def reserving(driver, worker, **cluster):
    return job({"cpu": 2, **worker}, cluster={"head": {"cpu": 1}, **cluster}, driver=driver)


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (reserving({"gpu": 1}, {}), "driver: reserves 1 GPU, but no pod offers more than 0 GPU"),
        (reserving({"gpu": 2}, {"gpu": 1, "replicas": 4}), "reserves 2 GPU, but no pod offers more than 1 GPU"),
        (reserving({"gpu": 1}, {"gpu": 1, "replicas": 0}), "no pod offers more than 0 GPU"),
        (reserving({"gpu": 1}, {"gpu": 1, "max_replicas": 0}, autoscaling=True), "no pod offers more than 0 GPU"),
        (reserving({"cpu": 2.5}, {}), "reserves 2.5 CPU, but no pod offers more than 2 CPU"),
        (reserving({"cpu": 2}, {"ray_start_params": {"num-cpus": 0}}), "no pod offers more than 1 CPU"),
        (reserving({"resources": {"slot": 2}}, {"resources": {"slot": 1}}), "no pod offers more than 1 slot"),
        (reserving({"cpu": 2, "gpu": 1}, {}, head={"cpu": 1, "gpu": 1}), "2 CPU and 1 GPU, but no one pod offers all"),
        (reserving({"gpu": 1.5}, {"gpu": 2}), "driver.gpu: 1.5 is refused by Ray"),
        (reserving({"resources": {"GPU": 1}}, {"gpu": 1}), "driver.resources.GPU: is not a custom resource"),
    ],
)
def test_a_driver_that_can_never_start_is_an_error(data, error):
    (found,) = errors(data)
    assert error in found


@pytest.mark.parametrize(
    "data",
    [
        reserving({"cpu": 2, "gpu": 0.5}, {"gpu": 1, "cpu": "1500m"}),
        reserving({"gpu": 1}, {"gpu": 1, "replicas": 0}, autoscaling=True),
        reserving({"gpu": 1}, {"gpu": 1, "gpu_resource": "example.com/card"}),
        reserving({"gpu": 1}, {"pod_template": template(resources={"limits": {"amd.com/gpu": 1}})}),
        reserving({"gpu": 1}, {"ray_start_params": {"num-gpus": "$GPUS"}}),
        reserving({"gpu": 1}, {"gpu": UNKNOWN}),
        reserving({"gpu": 1}, {}, workers=UNKNOWN),
        reserving({"cpu": 64}, {"cpu": UNKNOWN}),
        reserving({"cpu": 64}, {"cpu": None}),
        reserving({"resources": {"slot": 1}}, {"ray_start_params": {"resources": '{"slot": 1}'}}),
        reserving({"resources": {"slot": 1}}, {"resources": {"slot": UNKNOWN}}),
        reserving({"resources": {"node:__internal_head__": 0.01}}, {}),
        reserving({"resources": {"accelerator_type:A100": 0.01}}, {"gpu": 1}),
        reserving({"resources": {"TPU": 4}}, {"pod_template": template(resources={"limits": {"google.com/tpu": 4}})}),
        {"name": "a", "entrypoint": "true", "existing_cluster": {"name": "b", "image": IMAGE}, "driver": {"gpu": 8}},
    ],
)
def test_a_driver_that_may_fit_passes(data):
    assert "driver" not in str(warnings(data))


@pytest.mark.parametrize(
    "worker",
    [
        {"pod_template": {"spec": {"resourceClaims": [{"name": "a", "resourceClaimName": "b"}]}}},
        {"env": {"NVIDIA_VISIBLE_DEVICES": "all"}},
        {"command": ["/start.sh"]},
    ],
)
def test_a_pod_that_may_have_more_than_it_declares_leaves_a_warning(worker):
    assert "driver: reserves 1 GPU" in str(warnings(reserving({"gpu": 1}, worker)))
