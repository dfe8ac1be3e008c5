"""What the package's own containers have in common."""

from ..agent.protocol import TOKEN_PATH
from ..spec.tree import Json, dig
from .files import agent_config_map
from .instance import Instance

TOKEN_MOUNT = {"name": "raycluster-token", "mountPath": TOKEN_PATH, "readOnly": True}


def helper_container(name: str, ray: Json) -> Json:
    """A small container beside Ray's: the same image and user, and nothing that it does not need."""
    inherited = dig(ray, "securityContext", default={})
    return {
        "name": name,
        **{key: ray[key] for key in ("image", "imagePullPolicy") if key in ray},
        "resources": {"requests": {"cpu": "10m", "memory": "48Mi"}, "limits": {"cpu": "500m", "memory": "128Mi"}},
        "securityContext": {
            **{key: value for key, value in inherited.items() if key not in ("privileged", "procMount")},
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
        },
    }


def token_volume() -> Json:
    """Mounted in the sidecars alone, so that user code on the head does not hold their rights."""
    sources = [
        {"serviceAccountToken": {"path": "token", "expirationSeconds": 3600}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    ]
    return {"name": TOKEN_MOUNT["name"], "projected": {"sources": sources}}


def auth_variables(ray: Json) -> list[Json]:
    return [each for each in ray["env"] if each["name"] in ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN")]


def sidecar_objects(instance: Instance) -> dict[str, Json]:
    """Their code, and the object that they report to."""
    return {"agent": agent_config_map(instance), "status": instance.object("ConfigMap", instance.own("status"))}


def rule(group: str, resource: str, verbs: str, names: list[str] | None = None) -> Json:
    limit = {"resourceNames": names} if names else {}
    return {"apiGroups": [group], "resources": [resource], "verbs": verbs.split(), **limit}


def role_objects(instance: Instance, sidecar: str, account: str, rules: list[Json]) -> dict[str, Json]:
    name = instance.own(sidecar)
    binding: Json = {
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": instance.namespace}],
    }
    return {
        f"{sidecar}-role": instance.object("Role", name, rules=rules),
        f"{sidecar}-role-binding": instance.object("RoleBinding", name, **binding),
    }
