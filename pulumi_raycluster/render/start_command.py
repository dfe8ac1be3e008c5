"""The `ray start` command line, and the script around it."""

import json
import math
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..agent.pods import GPU_RESOURCE
from ..spec.checks.group import splits_start_command
from ..spec.groups import Group, Head
from ..spec.placeholders import UNKNOWN
from ..spec.problems import Problem
from ..spec.quantity import parse_quantity
from ..spec.start_params import is_switch, variable_name
from ..spec.tree import whole
from .instance import Instance
from .versions import RENDER_VERSION, Feature

_ACCELERATORS = {"aws.amazon.com/neuroncore": "neuron_cores", "google.com/tpu": "TPU"}

# Importing Ray to ask the GCS would cost seconds and hundreds of megabytes. Outside a pod nothing can answer.
_WAIT_FOR_PORT = """\
import os, socket, sys, time
tries = 0
while "KUBERNETES_SERVICE_HOST" in os.environ:
    try:
        socket.create_connection((sys.argv[1], int(sys.argv[2])), 2).close()
        break
    except OSError as error:
        if tries % 120 == 0:
            print("Waiting for the head at %s:%s: %s" % (sys.argv[1], sys.argv[2], error), flush=True)
        tries += 1
        time.sleep(0.25)
"""
# A mesh's sidecar accepts any connection, and closes it if nothing is behind. The GCS speaks first, or under TLS waits.
_WAIT_FOR_GCS = """\
import os, select, socket, sys, time
tries = 0
while "KUBERNETES_SERVICE_HOST" in os.environ:
    try:
        with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:
            if not select.select([link], [], [], 1)[0] or link.recv(1):
                break
        raise OSError("the connection was closed")
    except OSError as error:
        if tries % 120 == 0:
            print("Waiting for the head at %s:%s: %s" % (sys.argv[1], sys.argv[2], error), flush=True)
        tries += 1
        time.sleep(0.25)
"""
# A hard limit below the wanted one must not stop the pod.
_RAISE_FILE_LIMIT = (
    'ulimit -n "${RAY_START_ULIMIT_OPEN_FILES:-65536}" 2>/dev/null || ulimit -n "$(ulimit -Hn)" 2>/dev/null || true'
)

START_MARKER = "/var/run/pulumi-raycluster"
# While Ray still lists the dead node, the autoscaler would count a second one in the same pod, and stop another,
# busy worker to get back under the maximum. Waiting, unlike exiting, keeps the first exit in the pod's status.
_START_ONLY_ONCE = f"""\
if [ -e {START_MARKER}/started ]; then
  echo "Ray has run in this pod before. Waiting for the autoscaler to replace the pod."
  trap 'exit 0' TERM; while :; do sleep 1; done
fi
: >{START_MARKER}/started"""


def literal(text: str) -> str:
    """Keeps the kubelet from expanding `$(NAME)` and `$$` in a command or a variable."""
    return re.sub(r"\$(?=[$(])", "$$", text)


def wait_command(instance: Instance) -> list[str]:
    script = _WAIT_FOR_GCS if instance.has(Feature.PASSES_MESHES) else _WAIT_FOR_PORT
    return ["python3", "-S", "-c", script, instance.head_host, str(instance.cluster.head.port("port"))]


def start_script(instance: Instance, group: Group, prelude: list[str]) -> str:
    """Ray replaces the shell, so that it receives the kubelet's signals."""
    waits = not isinstance(group, Head) and instance.cluster.wait_for_head
    wait = [shlex.join(wait_command(instance))] if waits else []
    start = " ".join(["exec ray start", *_arguments(instance, group, quoted=True)])
    return literal("\n".join([_RAISE_FILE_LIMIT, *prelude, *wait, *_single_start(instance, group), start]))


def wrapper(instance: Instance, group: Group, prelude: list[str]) -> list[str]:
    """What goes before the user's own command, if anything must run first."""
    lines = [*prelude, *_single_start(instance, group)]
    return ["/bin/sh", "-c", literal("\n".join([*lines, 'exec "$@"'])), "sh"] if lines else []


def _single_start(instance: Instance, group: Group) -> list[str]:
    return [_START_ONLY_ONCE] if instance.cluster.autoscaling and not isinstance(group, Head) else []


def start_variable(instance: Instance, group: Group) -> str:
    """The value of KUBERAY_GEN_RAY_START_CMD, in the form that suits how the group's own command uses it."""
    quoted = not splits_start_command(group.own_command)
    return " ".join(["ray start", *_arguments(instance, group, quoted=quoted, in_variable=True)])


def _arguments(instance: Instance, group: Group, *, quoted: bool, in_variable: bool = False) -> list[str]:
    arguments = ["--head"] if isinstance(group, Head) else []
    for flag, value in sorted(start_flags(instance, group).items()):
        if is_switch(flag, value):
            arguments += [f"--{flag}"] if value != "false" else []
        elif name := variable_name(value):
            # A word-split command gets no second expansion from the shell, so the kubelet does it.
            arguments.append(f'--{flag}="${name}"' if quoted else f"--{flag}=$({name})")
        else:
            if flag == "resources" and in_variable and value != UNKNOWN:
                # JSON's own escapes keep the names whole where the shell splits and globs the variable.
                value = re.sub(r"[ *?\[]", lambda match: f"\\u{ord(match[0]):04x}", value)
            text = shlex.quote(value) if quoted and UNKNOWN not in value else value
            arguments.append(f"--{flag}={literal(text) if in_variable else text}")
    return arguments


def start_flags(instance: Instance, group: Group) -> dict[str, str]:
    flags = {
        "block": "true",
        "dashboard-agent-listen-port": str(group.port("dashboard-agent-listen-port")),
        "metrics-export-port": str(group.port("metrics-export-port")),
        **_size_flags(instance, group),
    }
    if isinstance(group, Head):
        flags["dashboard-host"] = "0.0.0.0"
        redis = instance.cluster.redis
        if instance.cluster.autoscaling:
            flags["no-monitor"] = "true"
        if redis and redis.redis_username:
            flags["redis-username"] = "$REDIS_USERNAME"
        if redis and redis.redis_password:
            flags["redis-password"] = "$REDIS_PASSWORD"
    else:
        flags["address"] = f"{instance.head_host}:{instance.cluster.head.port('port')}"
    if group.labels:
        flags["labels"] = ",".join(f"{key}={value}" for key, value in sorted(group.labels.items()))
    flags |= group.ray_start_params
    if flags.get("dashboard-host") == "0.0.0.0" and instance.has(Feature.DUAL_STACK_DASHBOARD):
        flags["dashboard-host"] = ""  # Every address, those of IPv6 too.
    if flags.get("resources") != UNKNOWN and (resources := _custom_resources(group)):
        flags["resources"] = json.dumps(resources, sort_keys=True, separators=(",", ":"))
    return flags


def gpu_resources(group: Group) -> set[str]:
    """The resource that `gpu` counts is a GPU whatever its name, unless Ray knows it as another accelerator."""
    return {group.gpu_resource} - _ACCELERATORS.keys() if group.gpu else set()


def gpu_count(amounts: Mapping[str, object], declared: set[str]) -> int:
    gpus = [amount for name, amount in amounts.items() if name in declared or GPU_RESOURCE.search(name)]
    return sum(math.ceil(parse_quantity(amount)) for amount in gpus)


def uncounted_gpus(instance: Instance) -> Iterator[Problem]:
    """Warns of each group whose pods hold GPUs that their render version does not offer to Ray."""
    latest = replace(instance, render_version=RENDER_VERSION)
    for name, group in instance.cluster.groups():
        counted = start_flags(instance, group).get("num-gpus")
        if group.gpu_resource != UNKNOWN and counted != start_flags(latest, group).get("num-gpus"):
            message = (
                f"{group.gpu_resource!r} is not offered to Ray as a GPU, as an older release of this package made "
                "these pods; change `restart_token` to replace them"
            )
            yield Problem((*instance.spec.group_path(name, group), "gpu_resource"), message, warning=True)


def _size_flags(instance: Instance, group: Group) -> dict[str, str]:
    declared = gpu_resources(group) if instance.has(Feature.COUNTS_ANY_GPU) else set()
    limits = group.container_resources("limits")
    amounts = {
        "num-cpus": group.limit_or_request("cpu"),
        "memory": limits.get("memory"),
        "num-gpus": gpu_count(limits, declared),
        "object-store-memory": group.object_store_memory,
    }
    rounded = {flag: math.ceil(parse_quantity(amount or 0)) for flag, amount in amounts.items()}
    return {flag: str(amount) for flag, amount in rounded.items() if amount}


def _custom_resources(group: Group) -> dict[str, float]:
    limits = group.container_resources("limits")
    counts = {name: math.ceil(parse_quantity(limits.get(key, 0))) for key, name in _ACCELERATORS.items()}
    given = {name: whole(amount) for name, amount in group.custom_resources.items()}
    return {name: count for name, count in counts.items() if count} | given
