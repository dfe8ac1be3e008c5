"""The programs that the simulator deploys: the service "api", whose workers have one GPU each."""

from tests.simulator.serve import gang_of, pods_of
from tests.specs import application, service

USERS_CLAIM = "weights"
CANARY = {"seconds": 3, "share": 0.2, "min_requests": 10}


def program(
    release="good",
    strategy="blue_green",
    *,
    size=3,
    autoscaled=False,
    user_config=None,
    checked=True,
    pods=1,
    hosts=1,
    gang=1,
    prefill=0,
    most_workers=None,
    env=None,
    serve=None,
    balancer=0,
    weights=None,
    cache=None,
    **fields,
):
    """`release` is the image's tag. `serve.py` and `nodes.py` say which tags are bad.

    `weights` names a repository of the hub, for which `volumes.py` says the same, and `cache` is the `model_cache`.

    The model has `size` replicas of `pods` workers each, and a second deployment has `prefill` such replicas.
    """
    model = {"name": "Model", "ray_actor_options": {"num_gpus": 1}}
    if pods > 1:
        model["placement_group_bundles"] = [{"CPU": 1, "GPU": 1}] + [{"GPU": 1}] * (pods - 1)
    if gang > 1:
        model["gang_scheduling_config"] = {"gang_size": gang}
    others = [{**model, "name": "Prefill", "num_replicas": prefill}] if prefill else []
    if user_config:
        model["user_config"] = user_config
    if autoscaled:
        model["autoscaling_config"] = {"min_replicas": 1, "max_replicas": size}
        workers = {"gpu": 1, "cpu": 1, "min_replicas": pods, "max_replicas": most_workers or size * pods}
    else:
        model["num_replicas"] = size
        workers = {"gpu": 1, "cpu": 1, "replicas": (size + prefill) * pods // hosts, "hosts": hosts}
    cluster = {"image": f"model:{release}", "ray_version": "2.61.0", "head": {"cpu": 1}, "autoscaling": autoscaled}
    if weights:
        cluster |= {"models": {"chat": f"hf://org/{weights}"}, "model_cache": cache or {"claim": USERS_CLAIM}}
    return service(
        workers,
        cluster=cluster | {"env": env or {}},
        serve={"applications": [application(deployments=[model, *others])], **(serve or {})},
        strategy=strategy,
        checks=[{"path": "/chat"}] if checked else [],
        timeout_seconds=40,
        drain={"deadline_seconds": 30, "load_balancer_delay_seconds": balancer},
        **fields,
    )


def held_share(data):
    """The share on which it holds a new version, or None if it promotes one."""
    canary = data.get("canary") or {}
    return None if canary.get("promote", True) else canary["share"]


def is_refused_early(data):
    """Whether its image or a model does not exist, which must cost no request under any strategy."""
    return any(
        str(name).endswith("missing")
        for name in (data["cluster"]["image"], *data["cluster"].get("models", {}).values())
    )


def workers_of(data):
    """The most that one generation has."""
    group = data["cluster"]["workers"]["cpu"]
    return group.get("max_replicas") or group["replicas"] * group["hosts"]


def _deployments(data):
    return data["serve"]["applications"][0]["deployments"]


def surge_of(data):
    """By default, one replica or gang of each deployment."""
    default = sum(gang_of(each) * pods_of(each) for each in _deployments(data))
    given = data.get("stepwise", {}).get("max_surge")
    return default if given is None else given * data["cluster"]["workers"]["cpu"].get("hosts", 1)


def replicas_of(data):
    """The fewest of the model that must run."""
    model = _deployments(data)[0]
    return model.get("num_replicas") or model["autoscaling_config"]["min_replicas"]
