"""Components that between them use every field that came with this release, and the least of each kind."""

IMAGE = "rayproject/ray:2.61.0"
CHAT = {"name": "chat", "import_path": "chat:app"}
PRICES = {"gpu": {"H100": 4.2, "*": 1}, "cpu": 0.04, "memory": 0.005}
CPU = {"image": IMAGE, "workers": {"cpu": {}}}


def components(secret, packed):
    """The kind and the arguments of each, by name. `secret` marks a value as secret, and `packed` gives a file."""
    found = clusters(secret) | services(secret, packed) | jobs(packed)
    return {name: (kind, {"namespace": "released", **arguments}) for name, (kind, arguments) in found.items()}


def clusters(secret):
    disk = {"ephemeral_storage": "100Gi", "ephemeral_storage_request": "10Gi"}
    sleepy = {
        "image": IMAGE,
        "head": {**disk, "evictable": True, "gpu": 1, "gpu_type": "T4"},
        "workers": {"gpu": {**disk, "evictable": False, "gpu": 1, "gpu_type": "H100"}},
        "idle_suspend_seconds": 1800,
        "network_policy": {"closes": "unguarded"},
        "monitoring": {"prometheus": "gke", "dashboard": False},
        "prices": PRICES,
    }
    weights = {"source": "s3://team/weights", "include": ["*.safetensors"], "exclude": ["old/*"], "pin_token": "1"}
    cache = {"claim": "models", "env": {"AWS_SECRET_ACCESS_KEY": secret("a")}}
    hosts = {
        "image": IMAGE,
        "head": {"cpu": 2},
        "workers": {"slice": {"hosts": 2, "cpu": 8, "gpu": 8, "min_replicas": 0, "max_replicas": 2}},
        "autoscaling": {"fallback_seconds": 120},
        "models": {"chat": "hf://org/chat@v1", "own": weights, "file": "https://example.com/model.gguf"},
        "model_cache": {**cache, "pod_template": {"spec": {"nodeSelector": {"pool": "cpu"}}}},
        "monitoring": {"prometheus": "azure"},
    }
    return {"least-cluster": ("RayCluster", CPU), "sleepy": ("RayCluster", sleepy), "hosts": ("RayCluster", hosts)}


def services(secret, packed):
    model = {
        "model_loading_config": {"model_id": "chat", "model_source": "org/chat"},
        "engine_kwargs": {"tensor_parallel_size": 2},
        "deployment_config": {"num_replicas": 2},
    }
    application = {"name": "llm", "import_path": "ray.serve.llm:build_openai_app", "args": {"llm_configs": [model]}}
    language_model = {
        "cluster": {
            "image": "rayproject/ray-llm:2.61.0-py312-cu130",
            "env": {"HF_TOKEN": secret("b")},
            "workers": {"gpu": {"replicas": 4, "cpu": 8, "gpu": 1}},
            "model_cache": {"size": "200Gi", "storage_class": "shared"},
        },
        "serve": {"applications": [application]},
        "strategy": "stepwise",
        "gateway": {"name": "public", "policies": "gke", "request_timeout_seconds": 600},
        "monitoring": {"labels": {"release": "prometheus"}, "interval_seconds": 15},
        "prices": PRICES,
    }
    held = {
        "cluster": {**CPU, "fault_tolerance": {"volume_size": "2Gi", "storage_class": "fast"}},
        "serve": {"applications": [CHAT], "grpc_options": {"port": 9000, "grpc_servicer_functions": ["chat.add"]}},
        "files": {"chat.py": packed("chat")},
        "canary": {"share": 0.1, "promote": False, "max_latency_ratio": 3},
        "ingress": {"host": "chat.example.com", "class_name": "alb"},
        "go_back_after_seconds": 300,
    }
    return {
        "least-service": ("RayService", {"cluster": CPU, "serve": {"applications": [CHAT]}}),
        "language-model": ("RayService", language_model),
        "held": ("RayService", held),
    }


def jobs(packed):
    least = {"entrypoint": "python train.py", "cluster": CPU}
    on_demand = {
        **least,
        "files": {"train.py": packed("train")},
        "on_demand": True,
        "max_restarts": 5,
        "log_storage": {"claim": "logs"},
        "monitoring": True,
        "prices": PRICES,
    }
    visitor = {
        "entrypoint": "python evaluate.py",
        "existing_cluster": {"name": "shared", "image": IMAGE, "secrets": ["hub"]},
        "on_demand": True,
        "log_storage": {"bucket": "s3://team/logs"},
    }
    return {"least-job": ("RayJob", least), "on-demand": ("RayJob", on_demand), "visitor": ("RayJob", visitor)}
