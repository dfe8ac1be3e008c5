"""Builders of services that run `ray.serve.llm`, as plain data."""

import base64
import json

from pulumi_raycluster.agent.protocol import CONFIG_KEY
from tests.specs import rendered, service

GPUS = {"replicas": 2, "cpu": 8, "gpu": 4}
CONNECTOR = {"kv_transfer_config": {"kv_connector": "NixlConnector", "kv_role": "kv_both"}}


def model(model_id="chat", *, size=None, engine=None, **fields):
    """`size` is a number of replicas, or an autoscaling_config."""
    config = {"model_loading_config": {"model_id": model_id}, **fields}
    if size is not None:
        key = "autoscaling_config" if isinstance(size, dict) else "num_replicas"
        config["deployment_config"] = {key: size, **fields.get("deployment_config", {})}
    return config | ({"engine_kwargs": engine} if engine else {})


def scaling(least, most, target=None):
    return {"min_replicas": least, "max_replicas": most} | ({"target_ongoing_requests": target} if target else {})


def built(builder, args, *, worker=GPUS, app=None, **fields):
    application = {"import_path": f"ray.serve.llm:{builder}", "args": args, **(app or {})}
    return service(worker, serve={"applications": [application]}, **fields)


def openai(*models, ingress=None, args=None, **fields):
    own = {"ingress_deployment_config": ingress} if ingress else {}
    return built("build_openai_app", {"llm_configs": list(models), **own, **(args or {})}, **fields)


def data_parallel(config, **fields):
    return built("build_dp_openai_app", {"llm_config": config}, **fields)


def prefill_decode(prefill, decode, **fields):
    return built("build_pd_openai_app", {"prefill_config": prefill, "decode_config": decode}, **fields)


def overriding(name="LLMServer:chat", **entry):
    return {"deployments": [{"name": name, **entry}]}


def handed(data, **instance):
    """The first application, as the agent gives it to Serve."""
    [secret] = [each for key, each in rendered(data, **instance).items() if key.endswith("serve-config")]
    return json.loads(base64.b64decode(secret["data"][CONFIG_KEY]))["serve"]["applications"][0]
