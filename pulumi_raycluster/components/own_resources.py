"""Registers a Plan, a Gate or a Hold with whichever provider can run its lifecycle."""

from contextvars import ContextVar

import pulumi
from pulumi import dynamic

from ..spec.tree import Json
from .lifecycle import PROVIDERS

PACKAGE = "raycluster"
#: Set by the plugin. Under a program in another language, no dynamic provider can start.
IN_PLUGIN = ContextVar("in_plugin", default=False)


class _Plan(dynamic.Resource, module=PACKAGE, name="Plan"):
    pass


class _Gate(dynamic.Resource, module=PACKAGE, name="Gate"):
    pass


class _Hold(dynamic.Resource, module=PACKAGE, name="Hold"):
    pass


_DYNAMIC = {"Plan": _Plan, "Gate": _Gate, "Hold": _Hold}


def register_own(kind: str, owner: str, props: Json, options: pulumi.ResourceOptions) -> pulumi.CustomResource:
    name = f"{owner}-{kind.lower()}"
    if IN_PLUGIN.get():
        return pulumi.CustomResource(f"{PACKAGE}:index:{kind}", name, props, options)
    return _DYNAMIC[kind](PROVIDERS[kind](), name, props, options)
