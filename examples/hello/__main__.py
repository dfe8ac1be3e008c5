"""A Serve application with no image to build. Change `version` in the stack's config to see a rollout."""

import pulumi

from pulumi_raycluster import RayService
from pulumi_raycluster.args import HeadArgs, WorkerGroupArgs

SOURCE = """
import os
from ray import serve

@serve.deployment
def hello():
    return f"Hello from version {os.environ['VERSION']}"

app = hello.bind()
"""

config = pulumi.Config()
head: HeadArgs = {"cpu": 2, "cpu_request": "100m", "memory": "3Gi", "memory_request": "1Gi"}
worker: WorkerGroupArgs = {"cpu": 2, "cpu_request": "100m", "memory": "3Gi", "memory_request": "1Gi"}

hello = RayService(
    "hello",
    cluster={
        "image": "rayproject/ray:2.61.0",
        "env": {"VERSION": config.get("version") or "1"},
        "head": {**head, "ray_start_params": {"num-cpus": 0}},
        "workers": {"cpu": {**worker, "replicas": 1}},
    },
    serve={"applications": [{"name": "hello", "import_path": "hello:app"}]},
    files={"hello.py": SOURCE},
)

pulumi.export("url", hello.url)
pulumi.export("generation", hello.generation)
