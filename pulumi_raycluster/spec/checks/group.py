"""Rules between the fields of one group."""

import re
from collections import Counter
from collections.abc import Iterator

from ..cluster import Cluster
from ..groups import SCRIPT_FLAG, SHELL_ALONE, Group, Head, WorkerGroup
from ..owned import (
    AGENT_CONTAINER,
    AUTH_VARIABLES,
    AUTOSCALER_CONTAINER,
    CERTIFICATE_CONTAINER,
    FAULT_TOLERANCE_VARIABLES,
    IDLE_CONTAINER,
    START_COMMAND_VARIABLE,
    TLS_VARIABLES,
    WAIT_CONTAINER,
    is_owned_label,
    is_owned_variable,
)
from ..placeholders import UNKNOWN
from ..problems import ANY, Path, Problem, shown
from ..quantity import parse_quantity
from ..serve import ServeConfig
from ..start_params import BUILT_IN_RESOURCES, check_start_params, whole_number
from ..tree import Json, dig
from .pod_template import LIST_KEYS
from .ports import check_ports

_SMALLEST_OBJECT_STORE = 75 * 2**20
_TYPED_RESOURCES = {"cpu": "cpu", "memory": "memory", "ephemeral-storage": "ephemeral_storage"}
_NATIVE_RESOURCE = re.compile(r"cpu|memory|ephemeral-storage|hugepages-.*|.*kubernetes\.io/.*")


def check_group(cluster: Cluster, group: Group, serve: ServeConfig | None, path: Path) -> Iterator[Problem]:
    yield from check_start_params(group.ray_start_params, (*path, "ray_start_params"), head=isinstance(group, Head))
    yield from _check_resources(group, path)
    yield from _check_devices(group, path)
    yield from _check_object_store(group, path)
    yield from _check_repeats(group, path)
    yield from _check_shell(group, path)
    yield from _check_command(group, path)
    yield from _check_containers(cluster, group, serve, path)
    yield from _check_lists(dig(group.pod_template, "spec", default={}), (*path, "pod_template", "spec"))
    yield from check_ports(cluster, group, serve, path)
    yield from check_labels(group.labels, (*path, "labels"))
    template_labels = dig(group.pod_template, "metadata", "labels", default={})
    yield from check_labels(template_labels, (*path, "pod_template", "metadata", "labels"))
    template_env = {each["name"]: each for each in dig(group.ray_container, "env", default=[])}
    yield from check_variables(cluster, group.env, (*path, "env"))
    yield from check_variables(cluster, template_env, (*_container_path(group, path), "env"))


def in_ray_container(path: Path, *field: str) -> tuple[Path, ...]:
    """What a rule reads when it looks for a field of the Ray container in the group at `path`."""
    container = (*path, "pod_template", "spec", "containers", ANY)
    return (*path, "container_name"), (*container, "name"), (*container, *field)


def _container_path(group: Group, path: Path) -> Path:
    """It goes by name, since an entry that was set aside has shifted the indexes."""
    return (*path, "pod_template", "spec", "containers", group.ray_container_name)


def check_labels(labels: Json, path: Path) -> Iterator[Problem]:
    yield from (Problem((*path, key), "is set by the package; remove it") for key in labels if is_owned_label(key))


def check_variables(cluster: Cluster, env: Json, path: Path) -> Iterator[Problem]:
    for name in env:
        if is_owned_variable(name):
            yield Problem((*path, name), "is set by the package; remove it")
        elif name in FAULT_TOLERANCE_VARIABLES and (cluster.redis or name == "RAY_REDIS_ADDRESS"):
            yield Problem((*path, name), "comes from `fault_tolerance`; set it there")
        elif name in AUTH_VARIABLES and cluster.auth:
            yield Problem((*path, name), "comes from `auth` and `auth_token`; to set it yourself, set `auth` to False")
        elif name in TLS_VARIABLES and cluster.tls:
            yield Problem((*path, name), "comes from `tls`; remove one of them")


def _check_resources(group: Group, path: Path) -> Iterator[Problem]:
    requests, limits = group.container_resources("requests"), group.container_resources("limits")
    for name, typed in _TYPED_RESOURCES.items():
        if name in requests and name in limits and parse_quantity(requests[name]) > parse_quantity(limits[name]):
            in_template = (*_container_path(group, path), "resources", "requests", name)
            field = (*path, f"{typed}_request") if getattr(group, f"{typed}_request") else in_template
            yield Problem(field, f"{requests[name]!r} is above the limit, {limits[name]!r}; lower it")
    for name in sorted(group.resources.keys() & BUILT_IN_RESOURCES):
        yield Problem((*path, "resources", name), f"is not a custom resource; set `{name.lower()}` instead")
    if group.gpu_resource != Group.model_fields["gpu_resource"].default and "gpu" not in group.model_fields_set:
        yield Problem((*path, "gpu_resource"), "has no effect without `gpu`; set the count", reads=((*path, "gpu"),))


def _check_devices(group: Group, path: Path) -> Iterator[Problem]:
    """The API server's rules on resources other than its own, such as GPUs."""
    requests, limits = group.container_resources("requests"), group.container_resources("limits")
    reads = ((*path, "gpu"), (*path, "gpu_resource"), *in_ray_container(path, "resources", "limits", ANY))
    unknown = "is not a resource of Kubernetes; write it with its domain, as in 'nvidia.com/gpu'"
    if group.gpu and "/" not in group.gpu_resource and UNKNOWN not in group.gpu_resource:
        yield Problem((*path, "gpu_resource"), unknown)
    for side in ("limits", "requests"):
        for name, amount in dig(group.ray_container, "resources", side, default={}).items():
            field = (*_container_path(group, path), "resources", side, name)
            if amount is None or _NATIVE_RESOURCE.fullmatch(name):
                continue
            if "/" not in name:
                yield Problem(field, "is not a resource of Kubernetes; write 'cpu', 'memory' or 'nvidia.com/gpu'")
            elif parse_quantity(amount) % 1:
                yield Problem(field, f"{amount!r} is not a whole number; Kubernetes gives a pod whole devices only")
            elif side == "requests" and (name not in limits or parse_quantity(limits[name]) != parse_quantity(amount)):
                message = f"{requests[name]!r} needs a limit of the same amount; set it under `limits` alone"
                yield Problem(field, message, reads=reads)


def _check_object_store(group: Group, path: Path) -> Iterator[Problem]:
    field: Path
    if group.object_store_memory:
        field, store = (*path, "object_store_memory"), int(parse_quantity(group.object_store_memory))
    else:
        field = (*path, "ray_start_params", "object-store-memory")
        store = whole_number(group.ray_start_params.get("object-store-memory")) or 0
    size = group.object_store_memory or f"{store} bytes"
    limit = group.container_resources("limits").get("memory")
    memory = group.limit_or_request("memory")
    if store and memory and store >= parse_quantity(memory) and "plasma-directory" not in group.ray_start_params:
        limits = () if limit else ((*path, "memory"), *in_ray_container(path, "resources", "limits", "memory"))
        message = f"{size} does not fit in the pod's memory, {memory}; lower it or raise `memory`"
        # With no limit the pod may use more than it requests.
        yield Problem(
            field, message, warning=not limit, reads=(*limits, (*path, "ray_start_params", "plasma-directory"))
        )
    elif 0 < store < _SMALLEST_OBJECT_STORE:
        yield Problem(field, f"{size} is less than Ray's minimum, 75Mi")


def _check_repeats(group: Group, path: Path) -> Iterator[Problem]:
    """A setting that is given twice would have one of its values dropped."""
    container, params = group.ray_container, group.ray_start_params
    in_template = {field: getattr(group, field) and container.get(field) for field in ("image", "command")}
    for side, own in group.own_resources.items():
        for name in own.keys() & dig(container, "resources", side, default={}).keys():
            typed = _TYPED_RESOURCES.get(name, "gpu")
            in_template[typed if getattr(group, typed) else f"{typed}_request"] = True
    for field in (field for field, repeated in in_template.items() if repeated):
        reads = ((*path, "gpu_resource"),) if field == "gpu" else ()
        yield Problem((*path, field), "is also set on the Ray container in `pod_template`; keep one", reads=reads)
    for name in sorted(group.env.keys() & {each["name"] for each in dig(container, "env", default=[])}):
        yield Problem((*path, "env", name), "is also set on the Ray container in `pod_template`; keep one")
    for field in ("object_store_memory", "resources", "labels"):
        if getattr(group, field) and field.replace("_", "-") in params:
            yield Problem((*path, field), "is also set in `ray_start_params`; keep one")


def _check_shell(group: Group, path: Path) -> Iterator[Problem]:
    if SHELL_ALONE.fullmatch(" ".join(group.shell)) and not any(map(SCRIPT_FLAG.fullmatch, group.shell)):
        yield Problem((*path, "shell"), f"{group.shell!r} would take the script for a file name; add '-c'")


def _command_fields(path: Path) -> tuple[Path, ...]:
    return (*path, "command"), *in_ray_container(path, "command"), *in_ray_container(path, "args")


def _check_command(group: Group, path: Path) -> Iterator[Problem]:
    command, reads = group.own_command, _command_fields(path)
    in_template = (*_container_path(group, path), "command" if "command" in group.ray_container else "args")
    field = (*path, "command") if group.command else in_template
    if not command or UNKNOWN in command:
        return
    for ignored in ("setup", "shell"):
        if getattr(group, ignored) != Group.model_fields[ignored].default:
            yield Problem((*path, ignored), "has no effect when the command is replaced; keep one of the two")
    script = " ".join(command)
    if SHELL_ALONE.fullmatch(script):
        yield Problem(field, f"{command!r} names a shell and no script; to choose the shell, set `shell`", reads=reads)
    elif START_COMMAND_VARIABLE not in script and "ray start" in without_echoes(script):
        if group.ray_start_params:
            message = (
                f'has no effect, as the command has its own `ray start`; use `eval "${START_COMMAND_VARIABLE}"` there'
            )
            yield Problem((*path, "ray_start_params"), message, warning=True, reads=reads)
    elif START_COMMAND_VARIABLE not in script:
        message = (
            f'replaces the generated command, so it must start Ray itself, as `eval "${START_COMMAND_VARIABLE}"` does; '
            "to run something before Ray, use `setup`"
        )
        yield Problem(field, message, warning=True, reads=reads)
    elif splits_start_command(command):
        for flag, value in group.ray_start_params.items():
            if flag != "resources" and value != UNKNOWN and re.search(r"[\s*?\[]", value):
                message = (
                    f'{shown(value)} would be split or globbed by the shell; use `eval "${START_COMMAND_VARIABLE}"`'
                )
                yield Problem((*path, "ray_start_params", flag), message)


def without_echoes(script: str) -> str:
    """An `echo` of the words `ray start` starts nothing."""
    return re.sub(r"\becho\b[^;&|\n]*", "", script)


def splits_start_command(command: list[str]) -> bool:
    """Whether the command expands the variable bare, which splits it into words and removes no quotes."""
    reference = rf"\$\{{?{START_COMMAND_VARIABLE}\b"
    script = " ".join(command)
    evaluated = rf"""\beval\b[^;&|\n]*{reference}|sh\s+-\w*c\s+(--\s+)?\\?"[^"]*{reference}"""
    return bool(re.search(reference, script)) and not re.search(evaluated, script)


def _check_containers(cluster: Cluster, group: Group, serve: ServeConfig | None, path: Path) -> Iterator[Problem]:
    has_sidecar = {AGENT_CONTAINER: serve, AUTOSCALER_CONTAINER: cluster.autoscaling, IDLE_CONTAINER: cluster.sleeps}
    sidecars = [name for name, present in has_sidecar.items() if present and isinstance(group, Head)]
    if group.ray_container_name in sidecars:
        yield Problem((*path, "container_name"), f"{group.ray_container_name!r} is the sidecar's name; choose another")
    waits = group.own_command and isinstance(group, WorkerGroup) and cluster.wait_for_head
    has_init = {WAIT_CONTAINER: waits, CERTIFICATE_CONTAINER: cluster.tls}
    init_containers = [name for name, present in has_init.items() if present]
    generated = {"containers": [group.ray_container_name, *sidecars], "initContainers": init_containers}
    reads = {
        "containers": ((*path, "container_name"),),
        "initContainers": (*_command_fields(path), (*path[:-2], "wait_for_head")),
    }
    for kind, names in generated.items():
        for container in dig(group.pod_template, "spec", kind, default=[]):
            if container["name"] not in (*names, UNKNOWN) and not container.get("image"):
                advice = f"; to change Ray's own container, name it {group.ray_container_name!r}"
                message = f"{container['name']!r} needs an image{advice if kind == 'containers' else ''}"
                yield Problem((*path, "pod_template", "spec", kind), message, reads=reads[kind])


def _check_lists(pod: Json, path: Path) -> Iterator[Problem]:
    lists = [(pod, path, kind) for kind in ("containers", "initContainers", "volumes")]
    for kind in ("containers", "initContainers"):
        for container in pod.get(kind, []):
            lists += [(container, (*path, kind, container["name"]), each) for each in ("env", "ports", "volumeMounts")]
    for holder, at, kind in lists:
        key = LIST_KEYS[kind]
        counts = Counter((each[key], str(each.get("protocol") or "TCP")) for each in holder.get(kind, []))
        for (name, _), count in counts.items():
            if count > 1 and name != UNKNOWN:
                yield Problem((*at, kind), f"{count} entries have the {key} {name!r}; keep one")
