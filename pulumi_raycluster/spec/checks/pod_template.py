"""Checks the shape of a `pod_template` as far as the renderer reads it. The API server judges the rest."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..placeholders import UNKNOWN
from ..problems import Path, Problem, misspelt_keys
from ..quantity import parse_quantity

_CONTAINER = """args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe
    resizePolicy resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce
    terminationMessagePath terminationMessagePolicy tty volumeDevices volumeMounts workingDir"""
# The keys of Kubernetes 1.34, by the key of the object that holds them.
_KEYS = {
    "pod_template": "metadata spec",
    "metadata": "annotations finalizers labels",
    "spec": """activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy
        enableServiceLinks hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride
        imagePullSecrets initContainers nodeName nodeSelector os overhead preemptionPolicy priority
        priorityClassName readinessGates resourceClaims resources restartPolicy runtimeClassName schedulerName
        schedulingGates securityContext serviceAccount serviceAccountName setHostnameAsFQDN shareProcessNamespace
        subdomain terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes""",
    "containers": _CONTAINER,
    "initContainers": _CONTAINER,
    "resources": "claims limits requests",
    "env": "name value valueFrom",
    "ports": "containerPort hostIP hostPort name protocol",
    "volumeMounts": "mountPath mountPropagation name readOnly recursiveReadOnly subPath subPathExpr",
}
#: The lists whose entries are told apart, and merged, by one key.
LIST_KEYS = {
    "containers": "name",
    "initContainers": "name",
    "env": "name",
    "volumes": "name",
    "volumeMounts": "mountPath",
    "ports": "containerPort",
}
_TYPES: dict[str, type] = {
    **dict.fromkeys(("name", "image", "value", "mountPath", "serviceAccountName", "serviceAccount"), str),
    **dict.fromkeys(("containerPort", "terminationGracePeriodSeconds"), int),
    **dict.fromkeys(("args", "command", "envFrom", *LIST_KEYS), list),
    **dict.fromkeys(("annotations", "labels", "limits", "requests", "nodeSelector", "securityContext"), dict),
    **dict.fromkeys(("lifecycle", "livenessProbe", "readinessProbe", "startupProbe"), dict),
    **dict.fromkeys(("metadata", "spec", "resources"), dict),
}
_TYPE_NAMES = {str: "text", int: "a whole number", list: "a list", dict: "a dict"}


def check_pod_template(value: Any, path: Path, kind: str = "pod_template") -> Iterator[Problem]:
    """A value that is unknown where a list or a dict belongs is reported too; the parser sets it aside."""
    if not isinstance(value, dict):
        yield Problem(path, f"{value!r} is not a dict")
        return
    if kind not in _KEYS:
        return
    known = _KEYS[kind].split()
    if kind == "pod_template":
        misplaced = [key for key in value if key in _KEYS["spec"].split()]
        yield from (Problem((*path, key), "belongs under 'spec'", in_key=True) for key in misplaced)
        known += misplaced
    yield from misspelt_keys(value, known, path, "Kubernetes")
    for key, item in value.items():
        if item is not None:
            yield from _check_field(key, item, (*path, key))


def _check_field(key: str, value: Any, path: Path) -> Iterator[Problem]:
    if key in _TYPES and type(value) is not _TYPES[key]:
        yield Problem(path, f"{value!r} is not {_TYPE_NAMES[_TYPES[key]]}")
    elif key in LIST_KEYS:
        yield from _check_list(value, key, path)
    elif key in _KEYS:
        yield from check_pod_template(value, path, key)
    elif key in ("limits", "requests"):
        for name, amount in value.items():
            try:
                parse_quantity(amount)
            except ValueError as error:
                yield Problem((*path, name), f"{amount!r} {error}")
    elif key in ("annotations", "labels", "nodeSelector", "args", "command"):
        for step, text in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(text, str):
                yield Problem((*path, step), f"{text!r} is not text; put it in quotes")
    elif key == "restartPolicy" and path[-2] == "spec" and value not in ("Always", UNKNOWN):
        yield Problem(path, f"{value!r} is not possible under a Deployment or StatefulSet; leave it out")
    elif key == "activeDeadlineSeconds":
        yield Problem(path, "is not possible under a Deployment or StatefulSet; leave it out")


def _check_list(items: list[Any], kind: str, path: Path) -> Iterator[Problem]:
    key = LIST_KEYS[kind]
    for index, item in enumerate(items):
        yield from check_pod_template(item, (*path, index), kind)
        if isinstance(item, dict) and not isinstance(item.get(key), str | int):
            yield Problem((*path, index), f"needs a {key!r}")
    names = [(str(item.get(key)), str(item.get("protocol"))) for item in items if isinstance(item, dict)]
    for (name, _), count in Counter(names).items():
        if count > 1 and name not in (UNKNOWN, "None"):
            yield Problem(path, f"{count} entries have the {key} {name!r}; keep one")
