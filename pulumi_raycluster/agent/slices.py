"""A multi-host replica works only whole, so when one of its pods is replaced, the others are too."""

from __future__ import annotations

from .pods import Pod

_REPLICA_LABEL = "ray.io/worker-group-replica-name"


def slices(pods: list[Pod]) -> dict[str, list[Pod]]:
    """The pods of each multi-host replica, by its name."""
    found: dict[str, list[Pod]] = {}
    for pod in pods:
        if pod.label(_REPLICA_LABEL):
            found.setdefault(pod.label(_REPLICA_LABEL), []).append(pod)
    return found


class Slices:
    def __init__(self) -> None:
        #: For each replica whose pods have all run together, the life of each by its name.
        self._whole: dict[str, dict[str, tuple[str, int]]] = {}

    def survivors(self, pods: list[Pod]) -> list[Pod]:
        """Returns the pods that have outlived another of their replica. A pod that is only scaled away is no loss."""
        found, whole = [], {}
        for name, members in slices([pod for pod in pods if pod.alive]).items():
            now, before = (
                {pod.name: (pod.uid, pod.ray.get("restartCount", 0)) for pod in members},
                self._whole.get(name),
            )
            if before and any(before.get(pod, life) != life for pod, life in now.items()):
                if left := [pod for pod in members if before.get(pod.name) == now[pod.name]]:
                    found += left
                    whole[name] = before  # Until they are gone, as a deletion may fail.
            elif all(pod.ray.get("started") for pod in members):
                whole[name] = (before or {}) | now
            elif before:
                whole[name] = before
        self._whole = whole
        return found
