"""Names in the file that lead to nothing, and values that are still to be filled in. KubeRay passes both on."""

import base64
import re

from ...spec.problems import nearest
from ...spec.tree import leaves
from ..mapping.template import probe_ports
from ..source import Node, Sensitive
from .outcome import Component, Outcome, Part, Pod, keys_of

#: These mean nothing else, wherever they stand.
_WORDS = re.compile(
    r"<[^<>\n]*\b(?i:your|insert|replace)(\b|_)[^<>\n]*>|(?<![A-Za-z$_{])YOUR[-_][A-Z]"
    r"|(?i:\byour[-_](\w+[-_])*(account|bucket|here|image|key|project|registry|repo|token)\b)"
    r"|(?i:\b(change|replace)[-_]?me\b)|\bREPLACE_WITH"
)
#: In text that Kubernetes and Ray take as it is. `$(NAME)` is Kubernetes' own reference.
_WHOLE_VALUE = re.compile(r"\$\{\w+(:?-[^}]*)?\}|\$[A-Z][A-Z0-9_]+|<[A-Za-z][-\w ]+>|\{\{[^{}]+\}\}|__[A-Z][A-Z_]+__")
#: In a name or an address, which cannot hold these characters.
_IN_NAME = re.compile(r"\$\{?[A-Za-z_]|<[-\w ]+>|\{\{")
_NAMES = """bucketName claimName host image name namespace path priorityClassName runtimeClassName secretName server
    serviceAccount serviceAccountName storageClassName working_dir redisAddress"""
_NAME_MAPS = ("labels", "matchLabels", "nodeSelector")
#: A shell, Ray or the application gives these their meaning.
_INTERPRETED = """annotations args command entrypoint env_vars excludes pip rayStartParams user_config uv"""


def review_mistakes(outcome: Outcome) -> None:
    for part in outcome.parts:
        _keys(part, outcome)
        if part.kind == "Secret":
            _encoding(part)
    for pod in (pod for component in outcome.components if _has_plain_templates(component) for pod in component.pods):
        _mounts(pod)
        _probe_ports(pod)
    _placeholders(outcome)


def _has_plain_templates(component: Component) -> bool:
    """An Output in an override may yet bring the volume or the port."""
    found = [leaf for path, leaf in leaves(component.result) if "pod_template" in path]
    return all(isinstance(leaf, str | int | float | dict | list | Sensitive | None) for leaf in found)


def _keys(part: Part, outcome: Outcome) -> None:
    """A controller may still add the key, so it is not refused."""
    for kind, name, holder in part.references():
        found, key = outcome.find(kind, name.text, part), holder["key"]
        keys = keys_of(found) if found else set()
        if keys and key.text and key.text not in keys and not holder["optional"].value:
            advice = f"did you mean {meant!r}?" if (meant := nearest(key.text, keys)) else "add it there"
            key.notice(f"the file's {kind} {name.text!r} has no key {key.text!r}, so the pod cannot start; {advice}")


def _encoding(secret: Part) -> None:
    for _, value in secret.written["data"].items():
        try:
            base64.b64decode(value.text.replace("\n", "").replace("\r", ""), validate=True)
        except ValueError:
            if not _is_unfilled(value, value.text):
                value.error("is not base64; encode it, or move it to `stringData`")


def _mounts(pod: Pod) -> None:
    spec = pod.template["spec"]
    volumes = [each["name"] for each in spec["volumes"]]
    containers = [*spec["containers"], *spec.get("initContainers", [])]
    mounted = [mount.get("name") for each in containers for mount in each.get("volumeMounts", [])]
    for node in pod.group["pod_template"].walk():
        for name in (each["name"] for each in node["volumeMounts"]):
            if name.value in mounted and name.value not in volumes:
                advice = f"did you mean {meant!r}?" if (meant := nearest(name.text, volumes)) else "add it to `volumes`"
                name.error(f"{name.text!r} is no volume of the pod; {advice}")


def _probe_ports(pod: Pod) -> None:
    for container in pod.template["spec"]["containers"]:
        names = [each.get("name") for each in container.get("ports", [])]
        given = pod.group["pod_template"]["spec"]["containers"].named(container["name"])
        for port in probe_ports(given):
            if isinstance(port.value, str) and port.value not in names:
                port.notice(
                    f"{port.text!r} names no port of the container; declare it, or give a number without quotes"
                )


def _placeholders(outcome: Outcome) -> None:
    """Notes what a template or a tutorial left for its reader. No message quotes a value, as it may be a secret."""
    for part in outcome.parts:
        # Any other object may be a template by its nature, as a dashboard or an ExternalSecret is.
        plain = isinstance(part, Component) or part.kind == "Secret" or "." not in part.written["apiVersion"].text
        for node, text in part.texts():
            if _is_unfilled(node, text, plain=plain and part.kind != "ConfigMap"):
                node.notice("looks like a placeholder that is not filled in; put the real value here, or override it")


def _is_unfilled(node: Node, text: str, *, plain: bool = True) -> bool:
    """`plain` says that nothing will read the value as a template."""
    keys = [step for step in node.path if isinstance(step, str)]
    if "\n" in text.strip() or not keys:
        return False
    if _WORDS.search(text):
        return True
    if not plain or set(keys) & set(_INTERPRETED.split()):
        return False
    is_name = keys[-1] in _NAMES.split() or (len(keys) > 1 and keys[-2] in _NAME_MAPS)
    return bool(_WHOLE_VALUE.fullmatch(text) or (is_name and _IN_NAME.search(text)))
