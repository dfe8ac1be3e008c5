"""The agent of a generation: its container, its rights, and the objects that it reads and writes."""

import json
from dataclasses import asdict

from ..agent.protocol import CONFIG_KEY, SETTINGS_VARIABLE, TOKEN_PATH, Config, Settings
from ..spec.components import RayServiceSpec
from ..spec.owned import AGENT_CONTAINER, CLUSTER_LABEL, NODE_TYPE_LABEL, SERVE_LABEL
from ..spec.placeholders import UNKNOWN, digest, has_unknown, secret_key
from ..spec.ports import AGENT_PORT
from ..spec.tree import Json, dig, leaves, map_leaves, whole
from .environment import field_variable
from .files import AGENT_MOUNT, AGENT_PACKAGE, AGENT_ROOT, agent_config_map, encoded
from .instance import Instance

_TOKEN_VOLUME = "raycluster-agent-token"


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


def agent_container(instance: Instance, ray: Json) -> Json:
    """It has no probe and never exits, so that it cannot take the head out of a Service."""
    settings = Settings(
        namespace=instance.namespace,
        cluster=instance.name,
        dashboard_port=instance.cluster.head.port("dashboard-port"),
        agent_port=AGENT_PORT,
        status=instance.own("status"),
        config=instance.own("serve-config"),
        last_good=instance.own("serve-last-good"),
        budget=instance.own("workers"),
        serve_service=instance.stable("serve-svc"),
    )
    return {
        **helper_container(AGENT_CONTAINER, ray),
        "command": ["python3", "-BSum", AGENT_PACKAGE],
        "workingDir": AGENT_ROOT,
        "env": [
            {"name": SETTINGS_VARIABLE, "value": json.dumps(asdict(settings))},
            field_variable("POD_UID", "metadata.uid"),
            *(each for each in ray["env"] if each["name"] in ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN")),
        ],
        "volumeMounts": [AGENT_MOUNT, {"name": _TOKEN_VOLUME, "mountPath": TOKEN_PATH, "readOnly": True}],
    }


def token_volume() -> Json:
    """Mounted in the agent alone, so that user code on the head does not hold its rights."""
    sources = [
        {"serviceAccountToken": {"path": "token", "expirationSeconds": 3600}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    ]
    return {"name": _TOKEN_VOLUME, "projected": {"sources": sources}}


def config_digest(service: RayServiceSpec) -> str:
    """It covers the secrets' revisions and not their values, so it is public."""
    return digest(map_leaves(service.serve, lambda _, leaf: whole(leaf)))


def agent_objects(instance: Instance, service: RayServiceSpec, account: str) -> dict[str, Json]:
    workers = {CLUSTER_LABEL: instance.name, NODE_TYPE_LABEL: "worker", SERVE_LABEL: "true"}
    # The agent sets the number: workers without a replica are never Ready, so no fixed one would be safe.
    budget = {"minAvailable": 0, "selector": {"matchLabels": workers}, "unhealthyPodEvictionPolicy": "AlwaysAllow"}
    binding: Json = {
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": instance.own("agent")},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": instance.namespace}],
    }
    return {
        "agent": agent_config_map(instance),
        "status": instance.object("ConfigMap", instance.own("status")),
        "serve-config": instance.object("Secret", instance.own("serve-config"), data=_config(instance, service)),
        "serve-last-good": instance.object("Secret", instance.own("serve-last-good")),
        "budget": instance.object("PodDisruptionBudget", instance.own("workers"), spec=budget),
        "role": instance.object("Role", instance.own("agent"), rules=_rules(instance)),
        "role-binding": instance.object("RoleBinding", instance.own("agent"), **binding),
    }


def _config(instance: Instance, service: RayServiceSpec) -> dict[str, str]:
    def reveal(_: object, leaf: object) -> object:
        key = secret_key(leaf)
        return instance.secrets.get(key, UNKNOWN) if key else leaf

    serve = map_leaves(service.serve, reveal)
    hidden = sorted({str(reveal(path, leaf)) for path, leaf in leaves(service.serve) if secret_key(leaf)})
    config = Config(digest=config_digest(service), serve=serve, secrets=hidden)
    return encoded({CONFIG_KEY: UNKNOWN if has_unknown(serve) or not serve else json.dumps(config, sort_keys=True)})


def _rules(instance: Instance) -> list[Json]:
    def rule(group: str, resource: str, name: str, verbs: str) -> Json:
        return {"apiGroups": [group], "resources": [resource], "resourceNames": [name], "verbs": verbs.split()}

    return [
        rule("", "configmaps", instance.own("status"), "get watch patch"),
        rule("", "secrets", instance.own("serve-config"), "get watch"),
        rule("", "secrets", instance.own("serve-last-good"), "get patch"),
        rule("", "services", instance.stable("serve-svc"), "get watch"),
        rule("policy", "poddisruptionbudgets", instance.own("workers"), "patch"),
    ]
