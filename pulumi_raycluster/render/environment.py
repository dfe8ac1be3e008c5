"""The variables of the Ray container."""

import shlex

from ..agent.protocol import CERTIFICATES_PATH
from ..spec.fields import SecretKey
from ..spec.groups import Group, Head
from ..spec.owned import CLUSTER_LABEL, GROUP_LABEL, START_COMMAND_VARIABLE
from ..spec.placeholders import UNKNOWN, secret_key
from ..spec.tree import Json, dig
from .auth import token_source
from .files import import_paths
from .instance import Instance
from .models import cache_variables
from .sidecars import field_variable
from .start_command import literal, start_variable

_TLS_SETTINGS = {
    "RAY_USE_TLS": "1",
    "RAY_TLS_CA_CERT": f"{CERTIFICATES_PATH}/ca.crt",
    "RAY_TLS_SERVER_CERT": f"{CERTIFICATES_PATH}/tls.crt",
    "RAY_TLS_SERVER_KEY": f"{CERTIFICATES_PATH}/tls.key",
}


def variable(instance: Instance, name: str, value: str | SecretKey) -> Json:
    if isinstance(value, SecretKey):
        return {"name": name, "valueFrom": {"secretKeyRef": {"name": value.secret, "key": value.key}}}
    if key := secret_key(value):
        return {"name": name, "valueFrom": {"secretKeyRef": {"name": instance.secret_name, "key": key}}}
    return {"name": name, "value": literal(value)}


def head_address_variables(instance: Instance) -> list[Json]:
    return [{"name": "FQ_RAY_IP", "value": instance.head_host}, {"name": "RAY_IP", "value": instance.own("head-svc")}]


def ray_environment(instance: Instance, group: Group, storage: list[Json]) -> list[Json]:
    """Generated variables come first, so that the user's can refer to them."""
    in_template = dig(group.ray_container, "env", default=[])
    typed = instance.cluster.env | group.env
    overridden = {each["name"] for each in in_template}
    user = [variable(instance, name, value) for name, value in sorted(typed.items()) if name not in overridden]
    user += in_template
    taken = {each["name"] for each in user}
    defaults = [{"name": name, "value": value} for name, value in _defaults(instance, group).items()]
    defaults += [variable(instance, "RAY_AUTH_TOKEN", token_source(instance))] if instance.cluster.auth else []
    for each in instance.pod_additions(group).borrowed_variables:
        defaults.append(variable(instance, each["name"], each["value"]) if "value" in each else each)
    identity = [
        field_variable("RAY_CLUSTER_NAME", f"metadata.labels['{CLUSTER_LABEL}']"),
        field_variable("RAY_CLUSTER_NAMESPACE", "metadata.namespace"),
        field_variable("RAY_CLOUD_INSTANCE_ID", "metadata.name"),
        field_variable("RAY_NODE_TYPE_NAME", f"metadata.labels['{GROUP_LABEL}']"),
        *([] if isinstance(group, Head) else head_address_variables(instance)),
    ]
    if group.runs_entrypoint:
        user = _without_script(instance, group, user)
    start = {"name": START_COMMAND_VARIABLE, "value": start_variable(instance, group)}
    return [*identity, *(each for each in defaults + storage if each["name"] not in taken), *user, start]


def script_prelude(instance: Instance, group: Group) -> list[str]:
    """The user's `setup`, and the settings that add to their own. Only a shell sees those of the image or `envFrom`."""
    paths = import_paths(instance, group)
    export_paths = [f'export PYTHONPATH="{paths}${{PYTHONPATH:+:$PYTHONPATH}}"'] if paths else []
    # `set -e` alone lets a failed `a && b` pass, and without `eval` an open quote would swallow the rest.
    # The setup can import the files, and may overwrite either variable.
    lines = [*export_paths, "set -e", f"eval {shlex.quote(group.setup)}"] if group.setup else []
    lines += export_paths
    for each in instance.pod_additions(group).wrapped_variables:
        lines += [f'export {each.saved_as}="${{{each.name}:-}}"', f"export {each.name}={each.value}"]
    return [*lines, *instance.pod_additions(group).prelude]


def _without_script(instance: Instance, group: Group, user: list[Json]) -> list[Json]:
    """Does what `script_prelude` does, for a container whose command is the image's and so cannot be wrapped."""
    paths = import_paths(instance, group)
    moved = {"PYTHONPATH": "RAYCLUSTER_USER_PYTHONPATH"} if paths else {}
    wrapped = instance.pod_additions(group).wrapped_variables
    moved |= {each.name: each.saved_as for each in wrapped}
    variables = [{**each, "name": moved.get(each["name"], each["name"])} for each in user]
    if paths:
        rest = f":$({moved['PYTHONPATH']})" if any(each["name"] == "PYTHONPATH" for each in user) else ""
        variables.append({"name": "PYTHONPATH", "value": paths + rest})
    return variables + [{"name": each.name, "value": each.value} for each in wrapped]


def _defaults(instance: Instance, group: Group) -> dict[str, str]:
    port, head = instance.cluster.head.port("port"), isinstance(group, Head)
    additions = instance.pod_additions(group)
    values = {
        "RAY_PORT": str(port),
        "RAY_ADDRESS": f"{'127.0.0.1' if head else instance.head_host}:{port}",
        "RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE": "1",
        # Ray's own default differs between versions.
        "RAY_AUTH_MODE": "token" if instance.cluster.auth else "disabled",
        # How long Ray may take to move work off the node. The head's has nowhere to go.
        "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "0" if head else str(max(0, additions.ray_seconds - 2)),
    }
    if instance.cluster.auth:
        # A scraper should not hold a token that runs code.
        values["RAY_AUTH_SKIP_METRICS"] = "1"
    if instance.cluster.tls:
        values |= _TLS_SETTINGS
    if head and instance.cluster.autoscaling:
        values["RAY_enable_autoscaler_v2"] = "1"
    if not head:
        # A raylet learns that the head is a new one only when it asks, which by default is once a minute.
        values["RAY_raylet_liveness_self_check_interval_ms"] = "1000"
        if instance.cluster.fault_tolerance:
            values["RAY_gcs_rpc_server_reconnect_timeout_s"] = "600"
    values |= additions.variables | cache_variables(instance)
    return {name: UNKNOWN if UNKNOWN in value else value for name, value in values.items()}
