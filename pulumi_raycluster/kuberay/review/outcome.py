"""Each manifest of a file beside what it has become, once the overrides and the namespace are applied."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ...render.instance import Instance
from ...render.objects import objects_for_pulumi
from ...render.pod import pod_templates
from ...spec.groups import HEAD_GROUP
from ...spec.placeholders import UNKNOWN
from ...spec.tree import Json, leaves
from ..objects import Object
from ..source import Node, Sensitive

#: The kind of object that a field names, by the field's last keys.
_REFERENCES = {
    "secretKeyRef.name": "Secret",
    "secretRef.name": "Secret",
    "secret.name": "Secret",
    "secretName": "Secret",
    "imagePullSecrets.name": "Secret",
    "configMapKeyRef.name": "ConfigMap",
    "configMapRef.name": "ConfigMap",
    "configMap.name": "ConfigMap",
    "serviceAccountName": "ServiceAccount",
    "serviceAccount": "ServiceAccount",
    "claimName": "PersistentVolumeClaim",
}


class Reference(NamedTuple):
    kind: str
    name: Node
    #: What holds the name, and with it any `key` and `optional`.
    holder: Node


class Pod(NamedTuple):
    is_head: bool
    #: The group's arguments, with their places in the manifest.
    group: Node
    template: Json


@dataclass
class Part:
    """One manifest of the file."""

    #: As the file has it.
    written: Node
    #: Its values before the overrides, each with its place in the file.
    traced: Node
    #: The arguments or the object that are deployed.
    result: Json = field(repr=False)
    namespace: str | None

    @property
    def kind(self) -> str:
        return self.written["kind"].text

    @property
    def name(self) -> str:
        return self.written["metadata"]["name"].text

    def texts(self) -> Iterator[tuple[Node, str]]:
        """Each text that no override has replaced. It may be a secret."""
        return ((node, text) for node in self.traced.walk() if (text := _text(node.value)) in self._deployed)

    def references(self) -> Iterator[Reference]:
        for holder in self.written.walk():
            parent = next((step for step in reversed(holder.path) if isinstance(step, str)), "")
            for key, name in holder.items():
                kind = _REFERENCES.get(key) or _REFERENCES.get(f"{parent}.{key}")
                if kind and name.text in self._deployed:
                    yield Reference(kind, name, holder)

    @cached_property
    def _deployed(self) -> set[str]:
        return {text for _, leaf in leaves(self.result) if (text := _text(leaf))}


@dataclass
class Component(Part):
    instance: Instance
    #: What the import adds in the operator's place, such as a claim.
    added: list[Object]

    @property
    def title(self) -> str:
        return f"{self.kind} {self.name!r}"

    @cached_property
    def objects(self) -> list[Json]:
        return [*objects_for_pulumi(self.instance), *(each.manifest for each in self.added)]

    @cached_property
    def pods(self) -> list[Pod]:
        cluster = self.traced["cluster"] if self.instance.spec.cluster_path else self.traced
        pods, templates = [], pod_templates(self.instance)
        for name in self.instance.groups:
            group = cluster["head"] if name == HEAD_GROUP else cluster["workers"][name]
            pods.append(Pod(name == HEAD_GROUP, group, templates[name]))
        return pods


@dataclass
class Outcome:
    components: list[Component] = field(default_factory=list)
    objects: list[Part] = field(default_factory=list)

    @property
    def parts(self) -> list[Part]:
        return [*self.objects, *self.components]

    def find(self, kind: str, name: str, beside: Part) -> Part | None:
        """The file's own object of that name."""
        wanted = (kind, name, beside.namespace)
        return next((each for each in self.objects if (each.kind, each.name, each.namespace) == wanted), None)

    def beside(self, part: Part) -> list[Component]:
        return [each for each in self.components if each.namespace == part.namespace]


def known(namespace: Any) -> str | None:
    """An Output is not known yet, so it is the same namespace only as itself."""
    return (namespace or None) if isinstance(namespace, str | None) else f"{UNKNOWN}{id(namespace)}"


def keys_of(found: Part) -> set[str]:
    """Those of a Secret or a ConfigMap."""
    return {key for holder in ("data", "stringData", "binaryData") for key, _ in found.written[holder].items()}


def _text(value: Any) -> str:
    return value.text if isinstance(value, Sensitive) else value if isinstance(value, str) else ""
