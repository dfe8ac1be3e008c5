"""A container's resources and variables, as the typed `cpu`, `memory`, `gpu` and `env`."""

import re
from collections.abc import Collection
from typing import Any

from ...spec.owned import is_owned_variable
from ...spec.quantity import parse_quantity
from ..source import Node, Sensitive

GPU_KEY = re.compile(r"gpu$|nvidia\.com/mig-\d+g\.\d+gb$")
REFERENCE = re.compile(r"\$\(([-.\w]+)\)")


def take_resources(container: Node) -> dict[str, Any]:
    requests, limits = container["resources"]["requests"], container["resources"]["limits"]
    found: dict[str, Any] = {}
    for name in ("cpu", "memory"):
        request, limit = requests[name], limits[name]
        if any(each.given and not parse_quantity(each.value) for each in (request, limit)):
            continue  # The typed fields cannot say zero.
        # Kubernetes gives a limit with no request a request of the same size, as the typed field does.
        if _same_amount(request, limit):
            request.take()
        found |= {name: as_number(limit.take()), f"{name}_request": as_number(request.take())}
    gpus = [key for key, each in limits.items() if GPU_KEY.search(key) and re.fullmatch(r"[1-9]\d*", each.text)]
    if len(gpus) == 1:
        request, limit = requests[gpus[0]], limits[gpus[0]]
        if not request.given or _same_amount(request, limit):
            request.take()
            found |= {"gpu": as_number(limit.take()), "gpu_resource": limit.becomes(gpus[0]).unless("nvidia.com/gpu")}
    return found


def _same_amount(one: Node, other: Node) -> bool:
    return one.given and other.given and parse_quantity(one.value) == parse_quantity(other.value)


def as_number(node: Node) -> Node:
    return node.becomes(int(node.text)) if re.fullmatch(r"0|[1-9][0-9]{0,17}", node.text) else node


def secret_reference(holder: Node) -> Node:
    """`valueFrom` in the form of our arguments, if it is a required key of a Secret."""
    source = holder["valueFrom"]["secretKeyRef"]
    plain = {key for key, each in source.items() if each.value is not False} == {"name", "key"}
    only = len(holder["valueFrom"].items()) == 1 and not holder["value"].value
    return source.becomes({"secret": source["name"], "key": source["key"]} if plain and only else None)


def unset_variables(env: Node, values: dict[str, str]) -> list[dict[str, str]]:
    """Returns an entry for each of `values` that `env` does not set."""
    return [{"name": name, "value": value} for name, value in values.items() if not env.named(name).given]


def hide_passwords(pod: Node, known: Collection[str] = ()) -> None:
    """`known` are values to hide under whatever name they stand."""
    for container in (*pod["containers"], *pod["initContainers"]):
        for entry in container["env"]:
            named = entry["name"].value == "REDIS_PASSWORD" and not REFERENCE.search(entry["value"].text)
            text = entry["value"].text.replace("$$", "$")
            if text and (text in known or named):
                entry["value"] = Sensitive(text)


def take_variables(container: Node) -> Node:
    """Takes those that the kubelet does not interpret. They come first in the pod, so references still resolve."""
    for entry in container["env"]:
        if is_owned_variable(name := entry["name"].text):
            entry.drop(f"the package sets {name}; give your variable another name")
    drop_overridden(container["env"])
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


def drop_overridden(env: Node) -> None:
    """Leaves one entry for each name. An earlier one that another has referred to stays, under a name of its own."""
    entries = list(env)
    for index, entry in enumerate(entries):
        name, later = entry["name"].text, entries[index + 1 :]
        again = next((at for at, each in enumerate(later) if each["name"].text == name), None)
        if again is None:
            continue
        if readers := [each for each in later[: again + 1] if name in REFERENCE.findall(each["value"].text)]:
            entry["name"].value = earlier = f"EARLIER_{index}_{name}"
            for each in readers:
                each["value"].value = each["value"].text.replace(f"$({name})", f"$({earlier})")
        else:
            entry.take()


def note_several_gpu_resources(container: Node, flags: Node) -> None:
    limits = container["resources"]["limits"]
    counts = {key: parse_quantity(each.value) for key, each in limits.items() if GPU_KEY.search(key)}
    keys = sorted(key for key, count in counts.items() if count)
    if len(keys) > 1 and not flags["num-gpus"].given:
        limits.notice(
            f"{' and '.join(keys)} all count as GPUs, so Ray is offered their sum, {sum(counts.values())}, where "
            f"KubeRay offered {counts[keys[0]]}; set num-gpus in rayStartParams to the number that is meant"
        )
