"""The programs that the simulator deploys: the service "api", whose replicas take a one-GPU worker each."""

from tests.specs import application, service

CANARY = {"seconds": 3, "share": 0.2, "min_requests": 10}


def program(
    release="good", strategy="blue_green", *, size=3, autoscaled=False, user_config=None, checked=True, **fields
):
    """`release` is the image's tag. `serve.py` says which tags are bad."""
    model = {"name": "Model", "ray_actor_options": {"num_gpus": 1}}
    if user_config:
        model["user_config"] = user_config
    if autoscaled:
        model["autoscaling_config"] = {"min_replicas": 1, "max_replicas": size}
        workers = {"gpu": 1, "cpu": 1, "min_replicas": 1, "max_replicas": size}
    else:
        model["num_replicas"] = size
        workers = {"gpu": 1, "replicas": size}
    return service(
        workers,
        cluster={"image": f"model:{release}", "ray_version": "2.61.0", "head": {"cpu": 1}, "autoscaling": autoscaled},
        serve={"applications": [application(deployments=[model])]},
        strategy=strategy,
        checks=[{"path": "/chat"}] if checked else [],
        timeout_seconds=40,
        drain={"deadline_seconds": 30, "load_balancer_delay_seconds": 0},
        **fields,
    )


def workers_of(data):
    """The most that one generation has."""
    group = data["cluster"]["workers"]["cpu"]
    return group.get("max_replicas") or group["replicas"]


def replicas_of(data):
    """The fewest that must run."""
    model = data["serve"]["applications"][0]["deployments"][0]
    return model.get("num_replicas") or model["autoscaling_config"]["min_replicas"]
