"""Rules between the fields of one group."""

import re
from collections.abc import Iterator

from ..cluster import START_COMMAND_VARIABLE, Cluster, Group, Head, WorkerGroup
from ..owned import AGENT_CONTAINER, FAULT_TOLERANCE_VARIABLES, WAIT_CONTAINER, is_owned_label, is_owned_variable
from ..placeholders import UNKNOWN
from ..ports import named_ports
from ..problems import Path, Problem
from ..quantity import parse_quantity
from ..serve import ServeConfig
from ..start_params import check_start_params, whole_number
from ..tree import Json, dig

_SMALLEST_OBJECT_STORE = 75 * 2**20


def check_group(cluster: Cluster, group: Group, serve: ServeConfig | None, path: Path) -> Iterator[Problem]:
    yield from check_start_params(group.ray_start_params, (*path, "ray_start_params"), head=isinstance(group, Head))
    if not cluster.image_of(group):
        yield Problem((*path, "image"), "is required, here or on the cluster; for example 'rayproject/ray:2.61.0'")
    if isinstance(group, WorkerGroup) and group.max_replicas is not None and group.min_replicas > group.max_replicas:
        yield Problem((*path, "min_replicas"), f"{group.min_replicas} is above max_replicas, {group.max_replicas}")
    yield from _check_resources(group, path)
    yield from _check_repeats(group, path)
    yield from _check_command(group, path)
    yield from _check_containers(group, serve, (*path, "pod_template", "spec"))
    yield from _check_ports(group, serve, path)
    yield from check_labels(group.labels, (*path, "labels"))
    template_labels = dig(group.pod_template, "metadata", "labels", default={})
    yield from check_labels(template_labels, (*path, "pod_template", "metadata", "labels"))
    template_env = {each["name"]: each for each in dig(group.ray_container, "env", default=[])}
    yield from check_variables(cluster, group.env, (*path, "env"))
    yield from check_variables(cluster, template_env, (*path, "pod_template", "env"))


def check_labels(labels: Json, path: Path) -> Iterator[Problem]:
    yield from (Problem((*path, key), "is set by the package; remove it") for key in labels if is_owned_label(key))


def check_variables(cluster: Cluster, env: Json, path: Path) -> Iterator[Problem]:
    for name in env:
        if is_owned_variable(name):
            yield Problem((*path, name), "is set by the package; remove it")
        elif name in FAULT_TOLERANCE_VARIABLES and (cluster.fault_tolerance or name == "RAY_REDIS_ADDRESS"):
            yield Problem((*path, name), "comes from `fault_tolerance`; set it there")


def _check_resources(group: Group, path: Path) -> Iterator[Problem]:
    requests, limits = group.container_resources("requests"), group.container_resources("limits")
    for name in ("cpu", "memory"):
        if name in requests and name in limits and parse_quantity(requests[name]) > parse_quantity(limits[name]):
            yield Problem((*path, f"{name}_request"), f"{requests[name]!r} is above the limit, {limits[name]!r}")
    for name in group.resources.keys() & {"CPU", "GPU", "memory", "object_store_memory"}:
        yield Problem((*path, "resources", name), f"is not a custom resource; set `{name.lower()}` instead")
    if group.gpu_resource != Group.model_fields["gpu_resource"].default and "gpu" not in group.model_fields_set:
        yield Problem((*path, "gpu_resource"), "has no effect without `gpu`; set the count")

    if group.object_store_memory:
        field, store = (*path, "object_store_memory"), int(parse_quantity(group.object_store_memory))
    else:
        field = (*path, "ray_start_params", "object-store-memory")
        store = whole_number(group.ray_start_params.get("object-store-memory")) or 0
    memory = limits.get("memory") or requests.get("memory")
    if store and memory and store >= parse_quantity(memory) and "plasma-directory" not in group.ray_start_params:
        yield Problem(field, f"{store} bytes do not fit in the pod's memory, {memory}; lower it or raise `memory`")
    elif 0 < store < _SMALLEST_OBJECT_STORE:
        yield Problem(field, f"{store} bytes are less than Ray's minimum, 75Mi")


def _check_repeats(group: Group, path: Path) -> Iterator[Problem]:
    """A setting that is given twice would have one of its values dropped."""
    container, params = group.ray_container, group.ray_start_params
    in_template = {field: getattr(group, field) and container.get(field) for field in ("image", "command")}
    for side, own in group.own_resources.items():
        for name in own.keys() & dig(container, "resources", side, default={}).keys():
            in_template[name if name in ("cpu", "memory") else "gpu"] = True
    for field in (field for field, repeated in in_template.items() if repeated):
        yield Problem((*path, field), "is also set on the Ray container in `pod_template`; keep one")
    for name in group.env.keys() & {each["name"] for each in dig(container, "env", default=[])}:
        yield Problem((*path, "env", name), "is also set on the Ray container in `pod_template`; keep one")
    for field in ("object_store_memory", "resources", "labels"):
        if getattr(group, field) and field.replace("_", "-") in params:
            yield Problem((*path, field), "is also set in `ray_start_params`; keep one")


def _check_command(group: Group, path: Path) -> Iterator[Problem]:
    command, field = group.own_command, (*path, "command")
    if not command or UNKNOWN in command:
        return
    for ignored in ("setup", "shell"):
        if getattr(group, ignored) != Group.model_fields[ignored].default:
            yield Problem((*path, ignored), "has no effect when the command is replaced; keep one of the two")
    script = " ".join(command)
    if re.fullmatch(r"\S*sh( -\w*)*( --)?", script):
        yield Problem(field, f"{command!r} names a shell and no script; to choose the shell, set `shell`")
    elif START_COMMAND_VARIABLE not in script:
        message = (
            f"replaces the generated command, so it must start Ray itself, as ${START_COMMAND_VARIABLE} does; "
            "to run something before Ray, use `setup`"
        )
        yield Problem(field, message, warning=True)
    elif splits_start_command(group):
        for flag, value in group.ray_start_params.items():
            if flag != "resources" and value != UNKNOWN and re.search(r"[\s*?\[]", value):
                message = f'{value!r} would be split or globbed; run `eval "${START_COMMAND_VARIABLE}"` in the command'
                yield Problem((*path, "ray_start_params", flag), message)


def splits_start_command(group: Group) -> bool:
    """Whether the group's command expands the variable bare, which splits it into words and removes no quotes."""
    reference = rf"\$\{{?{START_COMMAND_VARIABLE}\b"
    script = " ".join(group.own_command)
    evaluated = rf"""\beval\b[^;&|\n]*{reference}|sh\s+-\w*c\s+(--\s+)?\\?"[^"]*{reference}"""
    return bool(re.search(reference, script)) and not re.search(evaluated, script)


def _check_containers(group: Group, serve: ServeConfig | None, path: Path) -> Iterator[Problem]:
    has_agent = serve is not None and isinstance(group, Head)
    if has_agent and group.ray_container_name == AGENT_CONTAINER:
        yield Problem((*path[:-2], "container_name"), f"{AGENT_CONTAINER!r} is the sidecar's name; choose another")
    generated = {
        "containers": [group.ray_container_name, *([AGENT_CONTAINER] if has_agent else [])],
        "initContainers": [WAIT_CONTAINER] if group.own_command and isinstance(group, WorkerGroup) else [],
    }
    for kind, names in generated.items():
        for index, container in enumerate(dig(group.pod_template, "spec", kind, default=[])):
            if container["name"] not in (*names, UNKNOWN) and not container.get("image"):
                message = f"{container['name']!r} has no image; give it one, or name {group.ray_container_name!r}"
                yield Problem((*path, kind, index, "name"), message + " under 'containers' to change Ray's container")


def _check_ports(group: Group, serve: ServeConfig | None, path: Path) -> Iterator[Problem]:
    ports = named_ports(group, serve)
    users: dict[int, str] = {}
    for name, number in (ports | {"dashboard agent": group.port("dashboard-agent-listen-port")}).items():
        if users.setdefault(number, name) != name:
            yield Problem(path, f"the {users[number]} and {name} ports are both {number}; move one")
    if UNKNOWN in group.ray_start_params.values():
        return
    for declared in dig(group.ray_container, "ports", default=[]):
        name, number = declared.get("name"), declared["containerPort"]
        if ports.get(name, number) != number:
            setting = "the Serve config" if name.startswith("serve") else "`ray_start_params`"
            message = f"declares the {name} port as {number}, but Ray listens on {ports[name]}; move it in {setting}"
            yield Problem((*path, "pod_template"), message)
