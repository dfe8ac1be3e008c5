"""The agent of a generation: its container, its rights, and the objects that it reads and writes."""

import json
from dataclasses import asdict
from typing import cast

from ..agent.protocol import (
    AGENT_ROOT,
    CHECKS_KEY,
    CONFIG_KEY,
    SETTINGS_VARIABLE,
    Checks,
    Config,
    HttpCheck,
    Settings,
)
from ..spec.components import RayServiceSpec
from ..spec.kinds.service import HeadFailover
from ..spec.owned import AGENT_CONTAINER, CLUSTER_LABEL, NODE_TYPE_LABEL
from ..spec.placeholders import UNKNOWN, digest, has_unknown
from ..spec.ports import AGENT_METRICS, AGENT_PORT, METRICS_PORT
from ..spec.tree import Json, map_leaves, whole
from .files import AGENT_MOUNT, AGENT_PACKAGE, encoded
from .instance import Instance
from .llm import with_cached_models, with_llm_sizes
from .own_secrets import own_secrets, reading_rules
from .packed_code import with_zip_files
from .pod import LEASE_MOUNT
from .sidecars import (
    TOKEN_MOUNT,
    field_variable,
    helper_container,
    inherited_variables,
    role_objects,
    rule,
    sidecar_objects,
)
from .versions import Feature


def agent_container(instance: Instance, ray: Json, failover: HeadFailover | None) -> Json:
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
        lease_seconds=failover.lease_seconds if failover else 0,
        metrics_port=METRICS_PORT if instance.has(Feature.REPORTS_TO_OPERATORS) else 0,
    )
    ports = [{"name": AGENT_METRICS, "containerPort": METRICS_PORT}]
    # A setting that is off is left out, as the heads of earlier releases never had it.
    given = {name: value for name, value in asdict(settings).items() if value}
    return {
        **helper_container(instance, AGENT_CONTAINER, ray),
        "command": ["python3", "-BSum", AGENT_PACKAGE],
        "workingDir": AGENT_ROOT,
        "env": [
            {"name": SETTINGS_VARIABLE, "value": json.dumps(given)},
            field_variable("POD_UID", "metadata.uid"),
            *inherited_variables(ray),
        ],
        "volumeMounts": [AGENT_MOUNT, TOKEN_MOUNT, *([LEASE_MOUNT] if failover else [])],
        **({"ports": ports} if settings.metrics_port else {}),
    }


def config_digest(service: RayServiceSpec) -> str:
    """It covers the secrets' revisions and not their values, so it is public."""
    return digest(map_leaves(service.serve, lambda _, leaf: whole(leaf)))


def checks_digest(service: RayServiceSpec) -> str | None:
    return digest([each.model_dump(exclude_defaults=True) for each in service.checks]) if service.checks else None


def agent_objects(instance: Instance, service: RayServiceSpec, account: str) -> dict[str, Json]:
    workers = {CLUSTER_LABEL: instance.name, NODE_TYPE_LABEL: "worker"}
    # The agent sets the number: workers without a replica are never Ready, so no fixed one would be safe.
    budget = {"minAvailable": 0, "selector": {"matchLabels": workers}, "unhealthyPodEvictionPolicy": "AlwaysAllow"}
    return {
        **sidecar_objects(instance),
        "serve-config": instance.object("Secret", instance.own("serve-config"), data=_config(instance, service)),
        "serve-last-good": instance.object("Secret", instance.own("serve-last-good")),
        "budget": instance.object("PodDisruptionBudget", instance.own("workers"), spec=budget),
        **role_objects(instance, "agent", account, _rules(instance)),
    }


def _config(instance: Instance, service: RayServiceSpec) -> dict[str, str]:
    serve = with_cached_models(service, with_llm_sizes(service, instance.render_version))
    serve = instance.with_secrets(with_zip_files(serve))
    config = Config(digest=config_digest(service), serve=serve, secrets=instance.secret_texts_for_pods)
    if _has_named_workers(instance):
        config["named_workers"] = True
    if references := own_secrets(instance):
        config["own_secrets"] = references
    known = serve and not has_unknown([serve, config["secrets"], references])
    data = {CONFIG_KEY: json.dumps(config, sort_keys=True) if known else UNKNOWN}
    if identity := checks_digest(service):
        url = f"{service.serve_config.scheme}://localhost:{service.serve_config.http_port}"
        listed = [_check(instance.with_secrets(each.model_dump())) for each in service.checks]
        data[CHECKS_KEY] = json.dumps(Checks(digest=identity, url=url, checks=listed), sort_keys=True)
    return encoded(data)


def _check(given: Json) -> HttpCheck:
    headers, body = {name: str(value) for name, value in given["headers"].items()}, given["body"]
    if not isinstance(body, str | None):
        body = json.dumps(body)
        headers |= {} if "content-type" in map(str.lower, headers) else {"Content-Type": "application/json"}
    return cast(HttpCheck, {**given, "headers": headers, "body": body})


def _has_named_workers(instance: Instance) -> bool:
    cluster = instance.cluster
    named = cluster.queue or any(group.hosts > 1 for group in cluster.workers.values())
    return bool(named) and instance.has(Feature.LEAVES_LOST_NODES)


def _rules(instance: Instance) -> list[Json]:
    return [
        rule("", "configmaps", "get watch patch", [instance.own("status")]),
        rule("", "secrets", "get watch", [instance.own("serve-config")]),
        rule("", "secrets", "get patch", [instance.own("serve-last-good")]),
        rule("", "services", "get watch", [instance.stable("serve-svc")]),
        rule("policy", "poddisruptionbudgets", "patch", [instance.own("workers")]),
        *reading_rules(own_secrets(instance)),
        # A Role cannot select pods by label.
        *([rule("", "pods", "list delete")] if _has_named_workers(instance) else []),
    ]
