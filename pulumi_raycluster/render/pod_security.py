"""Fills in what the restricted Pod Security level asks for. Settings that break it were refused before."""

from ..spec.tree import Json, dig


def restricted(pod: Json) -> Json:
    defaults = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    lists: Json = {kind: list(map(_container, pod[kind])) for kind in ("containers", "initContainers") if kind in pod}
    return {**pod, **lists, "securityContext": _filled(pod, defaults)}


def _container(container: Json) -> Json:
    context = _filled(container, {"allowPrivilegeEscalation": False})
    context["capabilities"] = {**dig(context, "capabilities", default={}), "drop": ["ALL"]}
    return {**container, "securityContext": context}


def _filled(holder: Json, defaults: Json) -> Json:
    given: Json = dig(holder, "securityContext", default={})
    return defaults | {key: value for key, value in given.items() if value is not None}
