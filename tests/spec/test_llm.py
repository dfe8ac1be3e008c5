"""What the preview works out for `ray.serve.llm`, and what it refuses."""

import pytest

from pulumi_raycluster.spec.placeholders import UNKNOWN, secret_placeholder
from pulumi_raycluster.spec.problems import SpecError
from pulumi_raycluster.spec.replicas import replica_needs
from pulumi_raycluster.spec.tree import leaves
from tests.llm import CONNECTOR, built, data_parallel, handed, model, openai, overriding, prefill_decode, scaling
from tests.specs import application, edited, errors, parsed, service, warnings

APP = "serve.applications[0]"
FIRST = f"{APP}.args.llm_configs[0]"
OWN, GPU = {"CPU": 1, "GPU": 1}, {"GPU": 1}
INGRESS = ("OpenAiIngress", 1, 1, [{"CPU": 1}])
TWO_WAY = {"tensor_parallel_size": 2}
STRICT = {"bundle_per_worker": GPU, "strategy": "STRICT_PACK"}
DIRECT = {"env": {"RAY_SERVE_LLM_ENABLE_DIRECT_STREAMING": "1"}}


def needs(data):
    return [tuple(need)[1:] for need in replica_needs(parsed(data).spec)]


@pytest.mark.parametrize(
    ("config", "need"),
    [
        (model("org/m-2.5"), ("LLMServer:org--m-2_5", 1, 1, [OWN])),
        (model(deployment_config={"name": "own"}), ("LLMServer:own", 1, 1, [OWN])),
        (model(size=2, engine=TWO_WAY | {"pipeline_parallel_size": 2.0}), ("LLMServer:chat", 2, 1, [OWN, *[GPU] * 3])),
        (model(accelerator_type="A10"), ("LLMServer:chat", 1, 1, [OWN | {"accelerator_type:A10G": 0.001}])),
        (model(engine=TWO_WAY, placement_group_config=STRICT), ("LLMServer:chat", 1, 1, [{"CPU": 1, "GPU": 2}])),
        (model(accelerator_config={"kind": "cpu"}), ("LLMServer:chat", 1, 1, [{"CPU": 2}])),
        (
            model(placement_group_config={"bundles": [{"GPU": 0.5, "CPU": 2}]}, size=scaling(2, 2)),
            ("LLMServer:chat", 2, 1, [{"CPU": 3, "GPU": 0.5}]),
        ),
        (model(server_cls="my.servers:Own"), ("Own:chat", 1, 1, [])),
        (model(engine={"tensor_parallel_size": UNKNOWN}), ("LLMServer:chat", 1, 1, [])),
    ],
)
def test_a_replica_reserves_what_rays_builder_gives_it(config, need):
    assert needs(openai(config)) == [need, INGRESS]


def test_data_parallel_sizes_count_groups():
    ranks = {"data_parallel_size": 2}
    assert needs(data_parallel(model(size=3, engine=ranks))) == [("DPServer:chat", 6, 2, [OWN]), INGRESS]
    both = prefill_decode(model(engine=CONNECTOR | TWO_WAY), model(size=scaling(2, 3), engine=CONNECTOR | ranks))
    assert needs(both) == [("Prefill:chat", 1, 1, [OWN, GPU]), ("Decode:chat", 4, 2, [OWN]), INGRESS]


def test_overrides_the_ingress_and_a_dotted_import_path_count():
    data = openai(model(), ingress={"num_replicas": 2}, app=overriding(num_replicas=3))
    data = edited(data, "serve.applications.0.import_path", "ray.serve.llm.build_openai_app")
    assert needs(data) == [("LLMServer:chat", 3, 1, [OWN]), ("OpenAiIngress", 2, 1, [{"CPU": 1}])]
    assert needs(openai(model(), cluster=DIRECT)) == [("LLMServer:chat", 1, 1, [OWN])]


def test_a_listed_deployment_has_its_gang():
    entry = {"name": "M", "num_replicas": 4, "gang_scheduling_config": {"gang_size": 2}}
    data = service(serve={"applications": [application(deployments=[entry | {"ray_actor_options": {"num_cpus": 1}}])]})
    assert replica_needs(parsed(data).spec) == [("chat", "M", 4, 2, [{"CPU": 1}])]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (
            openai(model(size=scaling(0, 1)), worker={"cpu": 4}),
            "needs 1 x 1 CPU and 1 GPU, and the pods have room for 0",
        ),
        (openai(model(engine={"tensor_parallel_size": 8}, placement_group_config=STRICT)), "1 x 1 CPU and 8 GPU"),
        (openai(model(engine={"tensor_parallel_size": 16})), "not even one replica fits"),
        (data_parallel(model(engine={"data_parallel_size": 16})), "not even one group of 16 replicas fits"),
        (openai(model(accelerator_config={"kind": "tpu"})), "1 x 1 CPU and 1 TPU"),
        (openai(model(size=5, engine=TWO_WAY)), "the replicas need 10 GPU together, and the pods have 8"),
        (openai(model(size=4), worker={"cpu": 2, "gpu": 4}), "needs 4 x 1 CPU and 1 GPU, and the pods have room for 2"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(data, reason):
    [error] = errors(data)
    assert reason in error


@pytest.mark.parametrize(
    ("data", "told"),
    [
        (openai(), "args.llm_configs: is empty"),
        (built("build_dp_openai_app", {}), "args.llm_config: is required"),
        (built("build_openai_app", {"llm_config": [model()]}), "llm_config: unknown key; did you mean 'llm_configs'?"),
        (openai(3), "llm_configs[0]: 3 is not a model's config"),
        (openai(model(), model()), "llm_configs[1]: has the model_id 'chat', as args.llm_configs[0] has"),
        (openai({"model_loading_config": {}}), "model_loading_config.model_id: is required"),
        (openai(model(engine_kwarg={})), "engine_kwarg: unknown key; did you mean 'engine_kwargs'?"),
        (openai(model(colour=1)), "colour: unknown key, which Ray refuses"),
        (openai(model(engine={"model": "a"})), "give it as model_loading_config.model_source"),
        (openai(model(engine={"disable_log_stats": True})), "cannot stand beside log_engine_metrics"),
        (openai(model(engine={"distributed_executor_backend": "mp"})), "'mp' must be 'ray'"),
        (openai(model(engine={"tensor_parallel_size": 0})), "0 must be a whole number from 1"),
        (openai(model(placement_group_config={"strategy": "PACK"})), "has neither bundles nor bundle_per_worker"),
        (openai(model(placement_group_config=STRICT | {"bundles": [GPU]})), "has both bundles and"),
        (openai(model(deployment_config={"placement_group_bundles": [GPU]})), "use the model's placement_group_config"),
        (openai(model(accelerator_type="L4", accelerator_config={"kind": "cpu"})), "'L4' cannot be used"),
        (openai(model(size={"min_replicas": 2})), "2 is above max_replicas, which is 1 by default"),
        (openai(model(size=2, deployment_config={"autoscaling_config": {}})), "2 cannot stand beside autoscaling"),
        (openai(model(), app=overriding("chat")), "use 'LLMServer:chat' or 'OpenAiIngress'"),
        (prefill_decode(model(engine=CONNECTOR), model("b", engine=CONNECTOR)), "give it prefill's, 'chat'"),
        (prefill_decode(model(engine=CONNECTOR), model()), "decode_config.engine_kwargs.kv_transfer_config: is req"),
        (openai(model(), model("b"), cluster=DIRECT), "has 2 models, but"),
        (openai(model(), ingress={"num_replicas": 2}, cluster=DIRECT), "has no ingress to apply to"),
        (
            built("build_dp_openai_app", {"llm_config": model(), "ingress_deployment_config": {"num_replicas": 2}}),
            "2 clashes with this builder's default autoscaling",
        ),
        # Ray ignores these.
        (openai(model(size=scaling(1, 4))), "max_replicas: 4 is never reached"),
        (openai(model(), ingress={"autoscaling_config": scaling(1, 4)}), "max_replicas: 4 is never reached"),
        (openai(model(size=scaling(1, 4, 8)), app=overriding(num_replicas=2)), "2 is ignored beside the autoscaling"),
        (openai(model(), app=overriding(num_replicas="auto")), "'auto' keeps the builder's bounds of 1 to 1"),
        (openai(model(experimental_configs={"num_ingress_replicas": 2})), "is never read by Ray"),
        (
            data_parallel(model(engine={"data_parallel_size": 2}), app=overriding("DPServer:chat", num_replicas=3)),
            "make 3 a multiple of 2",
        ),
    ],
)
def test_what_ray_would_refuse_late_or_ignore_is_refused(data, told):
    [error] = errors(data)
    assert told in error


def test_all_mistakes_are_told_at_once():
    config = model(size=scaling(1, 4), engine={"served_model_name": "a", "tensor_parallel_size": 16}, colour=1)
    assert len(errors(openai(config))) == 4


@pytest.mark.parametrize("image", ["rayproject/ray:2.62.0", "my/ray"])
def test_keys_of_a_newer_ray_pass_in_silence(image):
    assert not [each for each in warnings(openai(model(size=8, colour=1), cluster={"image": image})) if APP in each]
    [error] = errors(openai(model(engine_kwarg={}), cluster={"image": image}))
    assert "did you mean 'engine_kwargs'?" in error


def test_an_older_ray_keeps_its_own_keys_and_names():
    old = {"image": "rayproject/ray:2.46.0"}
    data = openai(model(size=8, resources_per_bundle=GPU), app=overriding("LLMDeployment:chat"), cluster=old)
    assert handed(data) == data["serve"]["applications"][0]


@pytest.mark.parametrize("size", [scaling(0, 1), scaling(4, 4), scaling(1, 8, 16), "auto"])
def test_bounds_that_can_be_reached_pass(size):
    assert warnings(openai(model(size=size))) == []


def test_one_default_replica_on_many_gpus_is_warned_of():
    told = "runs one replica by default, so 7 of the workers' 8 GPUs stay idle; set deployment_config.num_replicas"
    assert warnings(openai(model())) == [f"{FIRST}: {told}"]
    assert warnings(openai(model(size=1))) == warnings(openai(model(engine={"tensor_parallel_size": 4}))) == []


@pytest.mark.parametrize("name", ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"])
def test_a_hub_token_in_any_runtime_env_is_refused_and_not_shown(name):
    own = {"runtime_env": {"env_vars": {name: "hf_abc"}}}
    data = openai(model(deployment_config={"ray_actor_options": own}, **own), app=own)
    places = [APP, FIRST, f"{FIRST}.deployment_config.ray_actor_options"]
    told = "would be written in clear to Ray's logs; put it in `cluster.env`"
    assert sorted(errors(data)) == sorted(f"{place}.runtime_env.env_vars.{name}: {told}" for place in places)


FULL = model(size=scaling(1, 2, 8), engine=CONNECTOR | TWO_WAY | {"data_parallel_size": 1})
FULL |= {"placement_group_config": STRICT, "accelerator_type": "L4", "accelerator_config": {"kind": "gpu"}}
FULL_SERVICES = [
    openai(FULL, ingress={"num_replicas": 2}, app=overriding(autoscaling_config=scaling(1, 2))),
    data_parallel(FULL),
    prefill_decode(FULL, FULL),
]


def places(data):
    paths = [path for path, _ in leaves(data) if path[0] == "serve"]
    return list(dict.fromkeys(path[:end] for path in paths for end in range(4, len(path) + 1)))


@pytest.mark.parametrize("data", FULL_SERVICES)
@pytest.mark.parametrize("value", [UNKNOWN, secret_placeholder("key")])
def test_any_value_may_be_unknown_or_secret(data, value):
    for path in places(data):
        if value == UNKNOWN or (path[3] == "args" and len(path) > 4):
            assert [each for each in warnings(edited(data, path, value)) if APP in each] == [], path


@pytest.mark.parametrize("data", FULL_SERVICES)
@pytest.mark.parametrize("value", [None, -1, 1.5, True, "text", [], [1], {}, {"a": []}])
def test_any_wrong_value_is_reported_or_rendered(data, value):
    for path in places(data):
        try:
            assert handed(edited(data, path, value))["import_path"].startswith("ray.serve.llm")
        except SpecError as error:
            assert error.problems  # noqa: PT017
