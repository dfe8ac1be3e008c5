"""Checks the shape of a `pod_template` as far as the renderer reads it. The API server judges the rest."""

from collections.abc import Iterator
from typing import Any

from ..placeholders import UNKNOWN
from ..problems import Path, Problem, misspelt_keys, required, shown
from ..quantity import parse_quantity

_CONTAINER = """args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe
    resizePolicy resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce
    terminationMessagePath terminationMessagePolicy tty volumeDevices volumeMounts workingDir"""
_PROBE = """exec failureThreshold grpc httpGet initialDelaySeconds periodSeconds successThreshold tcpSocket
    terminationGracePeriodSeconds timeoutSeconds"""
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
    "volumes": """awsElasticBlockStore azureDisk azureFile cephfs cinder configMap csi downwardAPI emptyDir ephemeral
        fc flexVolume flocker gcePersistentDisk gitRepo glusterfs hostPath image iscsi name nfs persistentVolumeClaim
        photonPersistentDisk portworxVolume projected quobyte rbd scaleIO secret storageos vsphereVolume""",
    "emptyDir": "medium sizeLimit",
    "persistentVolumeClaim": "claimName readOnly",
    # Those of a pod and of a container together.
    "securityContext": """allowPrivilegeEscalation appArmorProfile capabilities fsGroup fsGroupChangePolicy privileged
        procMount readOnlyRootFilesystem runAsGroup runAsNonRoot runAsUser seLinuxChangePolicy seLinuxOptions
        seccompProfile supplementalGroups supplementalGroupsPolicy sysctls windowsOptions""",
    "capabilities": "add drop",
    "affinity": "nodeAffinity podAffinity podAntiAffinity",
    "tolerations": "effect key operator tolerationSeconds value",
    "envFrom": "configMapRef prefix secretRef",
    "valueFrom": "configMapKeyRef fieldRef fileKeyRef resourceFieldRef secretKeyRef",
    "lifecycle": "postStart preStop stopSignal",
    **dict.fromkeys(("livenessProbe", "readinessProbe", "startupProbe"), _PROBE),
}
POD_SPEC_KEYS = _KEYS["spec"].split()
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
    **dict.fromkeys((*_KEYS, "annotations", "labels", "limits", "requests", "nodeSelector"), dict),
    **dict.fromkeys(("args", "command", "envFrom", "tolerations", *LIST_KEYS), list),
    **dict.fromkeys(("name", "image", "value", "mountPath", "serviceAccountName", "serviceAccount"), str),
    **dict.fromkeys(("containerPort", "terminationGracePeriodSeconds"), int),
}
_TYPE_NAMES = {str: "text", int: "a whole number", list: "a list", dict: "a dict"}
_IMPOSSIBLE = "is not possible under a Deployment or StatefulSet; leave it out"


def check_pod_template(value: Any, path: Path, kind: str = "pod_template") -> Iterator[Problem]:
    """A value that is unknown where text cannot stand is reported too; the parser sets it aside."""
    if not isinstance(value, dict):
        yield _wrong_type(value, dict, path)
        return
    known = _KEYS[kind].split()
    misplaced = [key for key in value if kind == "pod_template" and key in POD_SPEC_KEYS]
    yield from (Problem((*path, key), "belongs under 'spec'", in_key=True) for key in misplaced)
    yield from misspelt_keys(value, known + misplaced, path, "Kubernetes")
    if kind in LIST_KEYS and value.get(LIST_KEYS[kind]) is None:
        yield required((*path, LIST_KEYS[kind]))
    for key, item in value.items():
        # A volume's image is a dict, unlike a container's.
        if key in known and item is not None and (kind, key) != ("volumes", "image"):
            yield from _check_field(key, item, (*path, key))


def _check_field(key: str, value: Any, path: Path) -> Iterator[Problem]:
    if key in _TYPES and type(value) is not _TYPES[key]:
        yield _wrong_type(value, _TYPES[key], path)
    elif key in _KEYS and isinstance(value, list):
        for index, item in enumerate(value):
            yield from check_pod_template(item, (*path, index), key)
    elif key in _KEYS:
        yield from check_pod_template(value, path, key)
    elif key in ("limits", "requests"):
        for name, amount in value.items():
            try:
                parse_quantity(0 if amount is None else amount)
            except ValueError as error:
                yield Problem((*path, name), f"{shown(amount)} {error}")
    elif key in ("annotations", "labels", "nodeSelector", "args", "command"):
        for step, text in value.items() if isinstance(value, dict) else enumerate(value):
            if not isinstance(text, str):
                yield _wrong_type(text, str, (*path, step))
    elif key == "restartPolicy" and path[-2] == "spec" and value not in ("Always", UNKNOWN):
        yield Problem(path, f"{shown(value)} {_IMPOSSIBLE}")
    elif key == "activeDeadlineSeconds":
        yield Problem(path, _IMPOSSIBLE, in_key=True)


def _wrong_type(value: Any, expected: type, path: Path) -> Problem:
    advice = "; put it in quotes" if expected is str and isinstance(value, int | float) else ""
    return Problem(path, f"{shown(value)} is not {_TYPE_NAMES[expected]}{advice}")
