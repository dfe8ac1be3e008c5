"""A cluster and a service that between them use every feature. `secret` marks a value as secret."""

IMAGE = "rayproject/ray:2.61.0"


def cluster(secret):
    sidecar = {"name": "logs", "image": "busybox", "env": [{"name": "KEY", "value": secret("a")}]}
    return {
        "namespace": "released",
        "image": IMAGE,
        "labels": {"team": "ml"},
        "files": {"lib/shared.py": "VALUE = 7", "key": secret("b")},
        "restart_token": "1",
        "head": {"cpu": 2, "memory": "8Gi", "setup": "true", "pod_template": {"spec": {"containers": [sidecar]}}},
        "workers": {
            "gpu": {"replicas": 2, "gpu": 1, "resources": {"slot": 2}, "topology": {"level": "zone"}},
            "slice": {"hosts": 2, "labels": {"tier": "tpu"}, "command": ["sh", "-c", "$KUBERAY_GEN_RAY_START_CMD"]},
        },
        "queue": "team",
        "priority_class": "high",
        "wait": False,
        "auth_token": secret("c"),
        "serve_service": True,
        "dashboard_agent_service": True,
        "head_service": {"name": "jobs", "type": "NodePort", "ports": ["dashboard"]},
        "dashboard_ingress": {"host": "ray.example.com", "tls_secret": "site"},
    }


def service(secret):
    deployment = {"name": "Model", "num_replicas": 2, "user_config": {"top_p": 1.0, "key": secret("d")}}
    return {
        "namespace": "released",
        "cluster": {
            "image": IMAGE,
            "env": {"HF_TOKEN": secret("e"), "OTHER": {"secret": "hub", "key": "token"}},
            "head": {"cpu": 2, "memory": "8Gi", "object_store_memory": "1Gi", "ray_start_params": {"num-cpus": 0}},
            "workers": {"gpu": {"cpu": 8, "cpu_request": 1, "gpu": 1, "min_replicas": 1, "max_replicas": 4}},
            "autoscaling": {"idle_timeout_seconds": 30},
            "fault_tolerance": {"redis_address": "redis:6379", "redis_password": secret("f")},
            "scheduler": {"name": "yunikorn", "queue": "root.ml"},
            "tls": {"ca_secret": "ca"},
            "network_policy": {"metrics_from": [{"podSelector": {}}]},
            "pod_security": "restricted",
        },
        "serve": {"applications": [{"name": "chat", "import_path": "chat:app", "deployments": [deployment]}]},
        "files": {"chat.py": "app = None"},
        "serve_on_head": False,
        "ingress": {"host": "chat.example.com"},
        "pod_monitor": True,
        "checks": [{"path": "/", "headers": {"Key": secret("g")}, "body_contains": "ok"}],
        "canary": {"seconds": 60},
        "drain": {"deadline_seconds": 600},
    }
