"""A Serve application with no image to build. Change `version` in the stack's config to see a rollout."""

import pulumi

from pulumi_raycluster import RayService

SOURCE = """
import os
from ray import serve

@serve.deployment
def hello():
    return f"Hello from version {os.environ['VERSION']}"

app = hello.bind()
"""

config = pulumi.Config()
small = {"cpu": 2, "cpu_request": "100m", "memory": "3Gi", "memory_request": "1Gi"}

hello = RayService(
    "hello",
    cluster={
        "image": "rayproject/ray:2.61.0",
        "env": {"VERSION": config.get("version") or "1"},
        "head": {**small, "ray_start_params": {"num-cpus": 0}},
        "workers": {"cpu": {**small, "replicas": 1}},
    },
    serve={"applications": [{"name": "hello", "import_path": "hello:app"}]},
    files={"hello.py": SOURCE},
)

pulumi.export("url", hello.url)
pulumi.export("generation", hello.generation)
