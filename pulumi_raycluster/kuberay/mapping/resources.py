"""The Ray container's requests and limits, as `cpu`, `memory` and `gpu`."""

import re
from typing import Any

from ...spec.quantity import parse_quantity
from ..source import Node

GPU_KEY = re.compile(r"gpu$|nvidia\.com/mig-\d+g\.\d+gb$")


def take_resources(container: Node) -> dict[str, Any]:
    requests, limits = container["resources"]["requests"], container["resources"]["limits"]
    found: dict[str, Any] = {}
    for name in ("cpu", "memory"):
        request, limit = requests[name], limits[name]
        if any(each.given and not parse_quantity(each.value) for each in (request, limit)):
            continue  # The typed fields cannot say zero.
        # Kubernetes gives a limit with no request a request of the same size, as the typed field does.
        if same_amount(request, limit):
            request.take()
        found |= {name: as_number(limit.take()), f"{name}_request": as_number(request.take())}
    gpus = [(key, each) for key, each in limits.items() if GPU_KEY.search(key) and re.fullmatch(r"[1-9]\d*", each.text)]
    if len(gpus) == 1 and (not requests[gpus[0][0]].given or same_amount(requests[gpus[0][0]], gpus[0][1])):
        key, limit = gpus[0]
        requests[key].take()
        found |= {"gpu": as_number(limit.take()), "gpu_resource": limit.becomes(key).unless("nvidia.com/gpu")}
    return found


def same_amount(one: Node, other: Node) -> bool:
    return one.given and other.given and parse_quantity(one.value) == parse_quantity(other.value)


def as_number(node: Node) -> Node:
    return node.becomes(int(node.text)) if re.fullmatch(r"0|[1-9][0-9]{0,17}", node.text) else node
