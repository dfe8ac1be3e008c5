"""What the package's own containers have in common."""

import math
from collections.abc import Sequence
from fractions import Fraction

from ..agent.protocol import TOKEN_PATH
from ..spec.quantity import canonical_quantity, parse_quantity
from ..spec.tree import Json, copied, dig
from .agent_source import code_objects
from .instance import Instance
from .versions import Feature

TOKEN_MOUNT = {"name": "raycluster-token", "mountPath": TOKEN_PATH, "readOnly": True}
#: They pass a LimitRange with the usual minimums, and with a `maxLimitRequestRatio` of this much.
_MOST_RATIO = 4
_RESOURCES = {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"cpu": "400m", "memory": "128Mi"}}
_EARLIER_RESOURCES = {"requests": {"cpu": "10m", "memory": "48Mi"}, "limits": {"cpu": "500m", "memory": "128Mi"}}


def helper_container(instance: Instance, name: str, ray: Json, *, writes: bool = False) -> Json:
    """A small container beside Ray's: the same image and user, and nothing that it does not need."""
    inherited = dig(ray, "securityContext", default={})
    return {
        "name": name,
        **{key: ray[key] for key in ("image", "imagePullPolicy") if key in ray},
        "resources": copied(_RESOURCES if instance.has(Feature.FITS_LIMIT_RANGES) else _EARLIER_RESOURCES),
        "securityContext": {
            **{key: value for key, value in inherited.items() if key not in ("privileged", "procMount")},
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            **({} if writes else {"readOnlyRootFilesystem": True}),
        },
    }


def fitting_request(name: str, usual: str, limit: str) -> str:
    """The usual request for "cpu" or "memory", unless that is above the limit or too far below it."""
    unit, size = ("m", Fraction(1, 1000)) if name == "cpu" else ("Mi", Fraction(2**20))
    least = canonical_quantity(f"{math.ceil(parse_quantity(limit) / size / _MOST_RATIO)}{unit}")
    return min(max(usual, least, key=parse_quantity), limit, key=parse_quantity)


def token_volume() -> Json:
    """Mounted in the sidecars alone, so that user code on the head does not hold their rights."""
    sources = [
        {"serviceAccountToken": {"path": "token", "expirationSeconds": 3600}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    ]
    return {"name": TOKEN_MOUNT["name"], "projected": {"sources": sources}}


def field_variable(name: str, field_path: str) -> Json:
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": field_path}}}


def inherited_variables(ray: Json, names: Sequence[str] = ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN")) -> list[Json]:
    return [each for each in ray["env"] if each["name"] in names]


def rule(group: str, resource: str, verbs: str, names: list[str] | None = None) -> Json:
    limit = {"resourceNames": names} if names else {}
    return {"apiGroups": [group], "resources": [resource], "verbs": verbs.split(), **limit}


def sidecar_objects(instance: Instance) -> dict[str, Json]:
    """Renders what all sidecars of a head share: their code, and the ConfigMap in which they report."""
    return code_objects(instance) | {"status": instance.object("ConfigMap", instance.own("status"))}


def role_objects(instance: Instance, sidecar: str, account: str, rules: list[Json]) -> dict[str, Json]:
    name = instance.own(sidecar)
    rules = [*rules, rule("", "events", "create")] if instance.has(Feature.REPORTS_TO_OPERATORS) else rules
    binding: Json = {
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": instance.namespace}],
    }
    return {
        f"{sidecar}-role": instance.object("Role", name, rules=rules),
        f"{sidecar}-role-binding": instance.object("RoleBinding", name, **binding),
    }
