"""The pod template of the head or of a worker group."""

from pathlib import PurePosixPath

from ..agent.fence.fence import DEADLINE_FILE
from ..spec.groups import HEAD_GROUP, Group, Head
from ..spec.owned import CLUSTER_LABEL, GROUP_LABEL, NODE_TYPE_LABEL, PREFIX, UNPACK_CONTAINER, WAIT_CONTAINER
from ..spec.placeholders import digest, secret_key
from ..spec.ports import named_ports
from ..spec.tree import Json, dig, leaves
from .auth import CERTIFICATES_MOUNT, certificate_container, tls_volumes
from .autoscaler import autoscaler_container, autoscaling_volume
from .embedded_store import store_mounts, store_pod_settings, store_variables
from .environment import head_address_variables, ray_environment, script_prelude, variable
from .eviction import eviction_annotations
from .files import AGENT_PATH, code_volumes, file_mounts
from .instance import Instance, rendered_once
from .merge import merge
from .models import model_volumes
from .packed_code import unpack_containers
from .pools import pools
from .probes import probes, would_cut_a_wait_short
from .redis import ca_volume, storage_variables
from .sidecars import helper_container, token_volume
from .start_command import start_script, wait_command, wrapper

LEASE_MOUNT = {"name": "raycluster-lease", "mountPath": str(PurePosixPath(DEADLINE_FILE).parent)}
_UNREACHABLE = "node.kubernetes.io/unreachable"
ON_LOST_NODES: Json = {"key": _UNREACHABLE, "operator": "Exists", "effect": "NoExecute"}
#: Kubernetes' default is 300. It has waited most of a minute already when it calls a node unreachable.
_TOLERATED_SECONDS = 10
_SHARED_MEMORY = "/dev/shm"


def selector(instance: Instance, name: str, group: Group) -> dict[str, str]:
    return {CLUSTER_LABEL: instance.name, GROUP_LABEL: name, NODE_TYPE_LABEL: group.node_type}


@rendered_once
def pod_templates(instance: Instance) -> dict[str, Json]:
    """Renders the template of the head and of each pool, by name, before anything ties them together."""
    workers = {pool.name: _pod_template(instance, pool.name, pool.group) for pool in pools(instance.cluster)}
    return {HEAD_GROUP: head_template(instance), **workers}


@rendered_once
def head_template(instance: Instance) -> Json:
    return _pod_template(instance, HEAD_GROUP, instance.cluster.head)


@rendered_once
def head_account(instance: Instance) -> str:
    return str(dig(head_template(instance), "spec", "serviceAccountName", default="default"))


def _pod_template(instance: Instance, name: str, group: Group) -> Json:
    additions = instance.pod_additions(group)
    volumes, mounts = _volumes(instance, group)
    ray = _ray_container(instance, group, mounts)
    as_given = merge(ray, group.ray_container)
    sidecars = _sidecars(instance, as_given) if isinstance(group, Head) else []
    init = _init_containers(instance, group, as_given)
    # A pod gets the package's code and the sidecars' token only if one of its containers needs them.
    mounted = {mount["name"] for container in (ray, *sidecars, *init) for mount in container.get("volumeMounts", [])}
    spec: Json = {
        "containers": [ray, *sidecars],
        "volumes": [volume for volume in (*volumes, token_volume()) if volume["name"] in mounted],
        "automountServiceAccountToken": False,
        # A Service named like a setting, such as "redis", would otherwise define REDIS_PORT and the like.
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": additions.grace_seconds,
    }
    spec |= store_pod_settings(instance) if isinstance(group, Head) else {}
    given_account = dig(group.pod_template, "spec", "serviceAccount") or instance.cluster.service_account
    usual_account = instance.spec.name if sidecars else instance.spec.worker_account
    if account := given_account or usual_account:
        spec["serviceAccountName"] = account
    if init:
        spec["initContainers"] = init

    template = merge({"metadata": _metadata(instance, name, group), "spec": spec}, group.pod_template)
    spec = template["spec"]
    # These hold the template's own variables already, some of them under another name.
    spec["containers"][0]["env"] = ray["env"]
    if additions.pre_stop and additions.pre_stop_includes_own:
        spec["containers"][0]["lifecycle"]["preStop"] = additions.pre_stop
    if group.own_command and not group.runs_entrypoint:
        prelude = script_prelude(instance, group)
        spec["containers"][0]["command"] = wrapper(instance, group, prelude) + as_given["command"]
    spec["containers"] = [_with_secret_references(instance, container) for container in spec["containers"]]
    if init := spec.get("initContainers", []):
        # The user's own may need the files.
        init.sort(key=lambda container: not (instance.packed_code and container["name"] == UNPACK_CONTAINER))
        address = {"env": head_address_variables(instance)}
        spec["initContainers"] = [_with_secret_references(instance, merge(address, container)) for container in init]
    if additions.fenced:
        spec = _fenced(spec)
    if additions.leaves_lost_nodes:
        spec = leaving_lost_nodes(spec)
    if additions.stays_on_lost_nodes:
        spec = leaving_lost_nodes(spec, seconds=None)
    return {**template, "spec": restricted(spec) if instance.cluster.pod_security else spec}


def _sidecars(instance: Instance, ray: Json) -> list[Json]:
    sidecars = instance.sidecars(ray)
    if options := instance.cluster.autoscaling:
        sidecars.append(autoscaler_container(instance, options, ray))
    return sidecars


def _init_containers(instance: Instance, group: Group, ray: Json) -> list[Json]:
    containers = unpack_containers(instance, ray)
    containers += [certificate_container(instance, group, ray)] if instance.cluster.tls else []
    own = [each["name"] for each in dig(group.pod_template, "spec", "initContainers", default=[])]
    waits_first = group.own_command or (would_cut_a_wait_short(instance, group) and WAIT_CONTAINER not in own)
    if not isinstance(group, Head) and waits_first and instance.cluster.wait_for_head:
        containers.append({**helper_container(instance, WAIT_CONTAINER, ray), "command": wait_command(instance)})
    return containers


def _metadata(instance: Instance, name: str, group: Group) -> Json:
    labels = {
        "ray.io/is-ray-node": "yes",
        "ray.io/identifier": instance.own(group.node_type),
        **instance.cluster_labels,
        **group.labels,
        **selector(instance, name, group),
        **instance.pod_additions(group).labels,
    }
    # Pods refer to these by name only, so nothing else would restart them when one changes.
    redis = instance.cluster.redis if isinstance(group, Head) else None
    settings: list[object] = [instance.cluster.env | group.env, group.pod_template, redis and redis.model_dump()]
    settings += [instance.cluster.auth_token]
    settings += [instance.cluster.autoscaling.env] if instance.cluster.autoscaling and isinstance(group, Head) else []
    secrets = sorted(leaf for _, leaf in leaves(settings) if secret_key(leaf))
    inputs = digest([secrets, instance.text_files, instance.spec.restart_token])
    eviction = eviction_annotations(group.pod_template, group.evictable, is_protected=instance.is_protected(group))
    return {"labels": labels, "annotations": {PREFIX + "inputs": inputs, **eviction}}


def _ray_container(instance: Instance, group: Group, mounts: list[Json]) -> Json:
    storage = storage_variables(instance) + store_variables(instance) if isinstance(group, Head) else []
    declared = {each.get("name") for each in dig(group.ray_container, "ports", default=[])}
    ports = sorted(named_ports(group, instance.serve).items())
    container: Json = {
        "name": group.ray_container_name,
        "image": instance.cluster.image_of(group),
        "env": ray_environment(instance, group, storage),
        "ports": [{"name": name, "containerPort": port} for name, port in ports if name not in declared],
        "resources": {side: amounts for side, amounts in group.own_resources.items() if amounts},
        "volumeMounts": mounts,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        **probes(instance, group),
    }
    if group.command:
        container["command"] = group.command
    elif not group.own_command:
        container |= {"command": group.shell, "args": [start_script(instance, group, script_prelude(instance, group))]}
    if pre_stop := instance.pod_additions(group).pre_stop:
        container["lifecycle"] = {"preStop": pre_stop}
    return container


def _volumes(instance: Instance, group: Group) -> tuple[list[Json], list[Json]]:
    volumes, mounts = ca_volume(instance) if isinstance(group, Head) else ([], [])
    additions = instance.pod_additions(group)
    volumes += code_volumes(instance, additions.code_mode)
    mounts += [*file_mounts(instance), *additions.mounts, *(store_mounts(instance) if isinstance(group, Head) else [])]
    more_volumes, more_mounts = model_volumes(instance, group)
    volumes, mounts = volumes + more_volumes, mounts + more_mounts
    if instance.cluster.autoscaling:
        more_volumes, more_mounts = autoscaling_volume(group)
        volumes, mounts = volumes + more_volumes, mounts + more_mounts
    if instance.cluster.tls:
        volumes, mounts = volumes + tls_volumes(instance.cluster.tls), [*mounts, CERTIFICATES_MOUNT]
    mounted = {mount["mountPath"] for mount in dig(group.ray_container, "volumeMounts", default=[])}
    if _SHARED_MEMORY not in mounted and "plasma-directory" not in group.ray_start_params:
        size = group.limit_or_request("memory")
        volumes.append(
            {"name": "shared-mem", "emptyDir": {"medium": "Memory", **({"sizeLimit": size} if size else {})}}
        )
        mounts.append({"name": "shared-mem", "mountPath": _SHARED_MEMORY})
    return volumes, mounts


def _with_secret_references(instance: Instance, container: Json) -> Json:
    if "env" not in container:
        return container
    env = [
        variable(instance, each["name"], each["value"]) if secret_key(each.get("value")) else each
        for each in container["env"]
    ]
    return {**container, "env": env}


def leaving_lost_nodes(pod: Json, seconds: int | None = _TOLERATED_SECONDS) -> Json:
    """Has the pod deleted that long after its node goes silent, or never, unless the user's own toleration tells."""
    given = dig(pod, "tolerations", default=[])
    for rule in given:
        if (rule.get("key") or _UNREACHABLE, rule.get("effect") or "NoExecute") == (_UNREACHABLE, "NoExecute"):
            return pod
    return {**pod, "tolerations": [*given, ON_LOST_NODES | ({"tolerationSeconds": seconds} if seconds else {})]}


def _fenced(head: Json) -> Json:
    """Lets Ray run only while the agent holds the head's lease."""
    ray, *others = head["containers"]
    ray = {
        **ray,
        "command": ["python3", "-IS", f"{AGENT_PATH}/fence.py", *ray["command"]],
        "volumeMounts": [*ray["volumeMounts"], {**LEASE_MOUNT, "readOnly": True}],
    }
    # In memory, since a deadline from before a reboot would mean nothing.
    volume = {"name": LEASE_MOUNT["name"], "emptyDir": {"medium": "Memory", "sizeLimit": "1Mi"}}
    return {**head, "containers": [ray, *others], "volumes": [*head["volumes"], volume]}


def restricted(pod: Json) -> Json:
    """Fills in what Pod Security's restricted level asks for. Settings that break it were refused before."""
    defaults = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    lists: Json = {
        kind: list(map(_restricted_container, pod[kind])) for kind in ("containers", "initContainers") if kind in pod
    }
    return {**pod, **lists, "securityContext": _security_context(pod, defaults)}


def _restricted_container(container: Json) -> Json:
    context = _security_context(container, {"allowPrivilegeEscalation": False})
    context["capabilities"] = {**dig(context, "capabilities", default={}), "drop": ["ALL"]}
    return {**container, "securityContext": context}


def _security_context(holder: Json, defaults: Json) -> Json:
    given: Json = dig(holder, "securityContext", default={})
    return defaults | {key: value for key, value in given.items() if value is not None}
