"""A Hugging Face model behind Serve, with a model cache, a secret token, a check and a canary.

docker build -t REGISTRY/embed:1 . && docker push REGISTRY/embed:1
pulumi config set image REGISTRY/embed:1
pulumi config set --secret hubToken
pulumi config set storageClass CLASS    # one that offers ReadWriteMany
pulumi config set gpu true              # optional; this variant has been validated, and never run
"""

from pathlib import Path

import pulumi
import pulumi_kubernetes as k8s

from pulumi_raycluster import RayService
from pulumi_raycluster.args import WorkerGroupArgs

config = pulumi.Config()
gpus = 1 if config.get_bool("gpu") else 0

# Two generations mount it during a rollout. Some classes bind a claim only once a pod uses it.
cache = k8s.core.v1.PersistentVolumeClaim(
    "model-cache",
    metadata={"annotations": {"pulumi.com/skipAwait": "true"}},
    spec={
        "access_modes": ["ReadWriteMany"],
        "storage_class_name": config.get("storageClass"),
        "resources": {"requests": {"storage": "5Gi"}},
    },
)

worker: WorkerGroupArgs = {
    "cpu": 2,
    "cpu_request": "250m",
    "memory": "4Gi",
    "memory_request": "1Gi",
    "gpu": gpus,
    "pod_template": {
        "spec": {
            "securityContext": {"fsGroup": 100},
            "volumes": [{"name": "cache", "persistentVolumeClaim": {"claimName": cache.metadata.name}}],
            "containers": [{"name": "ray-worker", "volumeMounts": [{"name": "cache", "mountPath": "/cache"}]}],
        }
    },
}

embed = RayService(
    "embed",
    cluster={
        "image": config.require("image"),
        "ray_version": "2.61.0",
        "env": {
            "MODEL": config.get("model") or "Xenova/all-MiniLM-L6-v2",
            "EXECUTION_PROVIDER": "CUDAExecutionProvider" if gpus else "CPUExecutionProvider",
            "HF_HOME": "/cache",
            "HF_TOKEN": config.require_secret("hubToken"),
        },
        "head": {"cpu_request": "250m", "memory": "4Gi", "memory_request": "1Gi", "ray_start_params": {"num-cpus": 0}},
        "workers": {"model": worker},
    },
    serve={
        "applications": [
            {
                "name": "embed",
                "import_path": "embed:app",
                "deployments": [{"name": "Embed", "ray_actor_options": {"num_gpus": gpus}}],
            }
        ]
    },
    files={"embed.py": Path(__file__).with_name("embed.py").read_text()},
    checks=[
        {
            "method": "POST",
            "path": "/",
            "body": {"query": "a young cat", "choices": ["tax law", "kitten", "diesel engine"]},
            "body_contains": '"nearest":"kitten"',
            "max_latency_seconds": 2,
        }
    ],
    canary={"seconds": config.get_float("canarySeconds") or 120, "max_error_rate": 0.01},
)

pulumi.export("url", embed.url)
