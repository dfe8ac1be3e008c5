"""The steps of docs/kuberay.md for moving a live service, on a RayService that the real operator runs under load."""

import json

import pytest

from tests.live.lab import eventually, kubectl
from tests.live.peer import kuberay_operator
from tests.live.redis import Redis
from tests.live.service import IMAGE, source_of
from tests.live.traffic import Load, get, ingress_controller

pytestmark = pytest.mark.soak

IMPORT = "from pulumi_raycluster import from_kuberay\n"


def manifest(redis):
    def group(name, cpus, **more):
        variables = {"VERSION": "v1", "PYTHONPATH": "/code", "RAY_AUTH_MODE": "disabled"}
        container = {
            "name": name,
            "image": IMAGE,
            "env": [{"name": key, "value": value} for key, value in variables.items()],
            "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "4Gi"}},
            "volumeMounts": [{"name": "code", "mountPath": "/code"}],
            # The operator's own probes need wget, which the lab's image lacks.
            "livenessProbe": {"tcpSocket": {"port": 52365}, "failureThreshold": 100},
            "readinessProbe": {"tcpSocket": {"port": 8265 if name == "head" else 8000}, "periodSeconds": 1},
        }
        pod = {"containers": [container], "volumes": [{"name": "code", "configMap": {"name": "code"}}]}
        params = {"num-cpus": cpus, "object-store-memory": "100000000"}
        return {"rayStartParams": params, "template": {"spec": pod}, **more}

    storage = {
        "redisAddress": redis.plain_address,
        "redisPassword": {"value": "admin"},
        "externalStorageNamespace": "prod",
    }
    spec = {
        "serveConfigV2": json.dumps({"applications": [{"name": "echo", "import_path": "application:app"}]}),
        "rayClusterConfig": {
            "gcsFaultToleranceOptions": storage,
            "headGroupSpec": group("head", "0"),
            "workerGroupSpecs": [group("worker", "1", groupName="cpu", replicas=1, minReplicas=1, maxReplicas=1)],
        },
    }
    return {"apiVersion": "ray.io/v1", "kind": "RayService", "metadata": {"name": "echo"}, "spec": spec}


def route_to(namespace, service):
    backend = {"service": {"name": service, "port": {"number": 8000}}}
    rule = {"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
    metadata = {"name": "front"}
    namespace.apply(
        {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": metadata, "spec": {"rules": [rule]}}
    )


def test_a_live_service_moves_with_no_failed_request_and_the_operator_is_removed(stack):
    namespace = stack.namespace
    namespace.kubectl("create", "configmap", "code", f"--from-literal=application.py={source_of('application.py')}")
    with Redis(stack.folder, namespace) as redis, ingress_controller() as front:
        with kuberay_operator(stack.folder / "operator.log"):
            namespace.apply(manifest(redis))
            route_to(namespace, "echo-serve-svc")
            eventually(lambda: get(front) == "v1", 240, "the operator's service answers")
            theirs, their_keys = namespace.pods(), set(redis.ask("keys", "RAYprod@*").split())
            (stack.folder / "echo.yaml").write_text(namespace.kubectl("get", "rayservice", "echo", "-o=yaml"))

            with Load(front, "/?variable=RAY_CLUSTER_NAME", pause=0.3) as load:
                clash = stack.write(IMPORT + "from_kuberay('echo.yaml')").up().fails().output
                assert "Service 'echo-serve-svc' belongs to RayService 'echo'" in clash
                stack.destroy().succeeds()

                stack.write(IMPORT + "from_kuberay('echo.yaml', overrides={'echo': {'name': 'chat'}})").up().succeeds()
                assert theirs.items() < namespace.pods().items()
                assert get(namespace.address("chat-serve-svc") + ":8000") == "v1"

                route_to(namespace, "chat-serve-svc")
                moved = lambda: {get(front, "/?variable=RAY_CLUSTER_NAME") for _ in range(20)} == {"chat-1"}  # noqa: E731
                eventually(moved, 30, "no request reaches the old service")
                namespace.kubectl("delete", "rayservice", "echo")
                eventually(lambda: not theirs.keys() & namespace.pods().keys(), 120, "the operator's pods go")
        assert (load.failures, len(load.replies), "chat-1" in load.replies) == ([], 2, True)
        assert "ray.io" not in kubectl("get", "crds")
        assert get(front) == "v1"
        stack.preview("--expect-no-changes").succeeds()
        stack.destroy().succeeds()
        assert their_keys
        assert their_keys <= set(redis.ask("keys", "*").split())
        assert redis.storage_namespaces() == {"RAYprod"}
