"""A container's variables. Those that the kubelet does not interpret become the typed `env`."""

import re
from collections.abc import Collection

from ...spec.owned import is_owned_variable
from ..source import Node, Sensitive

REFERENCE = re.compile(r"\$\(([-.\w]+)\)")


def secret_reference(holder: Node) -> Node:
    """`valueFrom` in the form of our arguments, if it is a required key of a Secret."""
    source = holder["valueFrom"]["secretKeyRef"]
    plain = {key for key, each in source.items() if each.value is not False} == {"name", "key"}
    only = len(holder["valueFrom"].items()) == 1 and not holder["value"].value
    return source.becomes({"secret": source["name"], "key": source["key"]} if plain and only else None)


def hide_passwords(pod: Node, known: Collection[str] = ()) -> None:
    """`known` are values to hide under whatever name they stand."""
    for container in (*pod["containers"], *pod["initContainers"]):
        for entry in container["env"]:
            named = entry["name"].value == "REDIS_PASSWORD" and not REFERENCE.search(entry["value"].text)
            text = entry["value"].text.replace("$$", "$")
            if text and (text in known or named):
                entry["value"] = Sensitive(text)


def take_variables(container: Node) -> Node:
    """The rest stay in order. Typed ones come before them in the pod, so references to those still resolve."""
    _drop_overridden(container["env"])
    typed, awaited = {}, set[str]()
    for entry in container["env"]:
        name, text = entry["name"].text, entry["value"].text
        awaited |= set(REFERENCE.findall(text))
        literal = not entry["valueFrom"].given and not re.search(r"\$[$(]", text)
        value = entry.becomes(entry["value"].value or "") if literal else secret_reference(entry)
        # A reference to a later variable stays as it is written, and moving that one up would expand it.
        if value.given and name not in awaited and re.fullmatch(r"[A-Za-z_][-.\w]*", name, re.ASCII):
            typed[name] = value
            entry.take()
    return container["env"].becomes(typed or None)


def _drop_overridden(env: Node) -> None:
    unused: dict[str, Node] = {}
    seen = set()
    for entry in env:
        name = entry["name"].text
        for used in REFERENCE.findall(entry["value"].text):
            unused.pop(used, None)
        if is_owned_variable(name):
            entry.drop(f"the package sets {name}, as the operator did")
        elif name in unused:
            unused[name].drop(f"a later entry sets {name} again")
        elif name in seen:
            entry.take().error(f"sets {name} again after a reference to its earlier value; rename the earlier one")
        unused[name] = entry
        seen.add(name)
