"""Every private name of Pulumi and pulumi-kubernetes that the package uses, and what depends on it.

The SDK's names are checked before the first is used, and the engine's and the provider's as each is read.
"""

import pkgutil
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from ..errors import RolloutError
from ..spec.tree import Json

#: Where a name is: in the SDK, for any program or for the plugin alone, or in what another process answers.
PROGRAM, PLUGIN, ENGINE, PROVIDER = "program", "plugin", "Pulumi's engine", "pulumi-kubernetes"
#: In the SDK, and only warned of if it is missing.
OPTIONAL = "optional"
USE_TESTED = "use versions that are tested: Pulumi's SDK 3.238 to 3.272, its CLI 3.277 and pulumi-kubernetes 4.32."

GET_RESOURCE = "pulumi:pulumi:getResource"
#: In the error of that function for a resource that the engine has skipped.
UNKNOWN_RESOURCE = "unknown resource"


class Name(NamedTuple):
    place: str
    #: In the SDK, `module:attribute`.
    path: str
    needed_for: str
    #: What a constant must be, where the package spells its value out.
    value: str | None = None


_TYPED, _READING, _SERVING = "typed arguments such as PodSpecArgs", "reading from the engine", "serving other languages"
_SECRETS = "keeping values secret"
_CALLS = ("Check", "Diff", "Create", "Update", "Read")

NAMES = (
    Name(PROGRAM, "pulumi._types:is_input_type", _TYPED),
    Name(PROGRAM, "pulumi._types:input_type_to_dict", _TYPED),
    Name(PROGRAM, "pulumi._types:input_type_py_to_pulumi_names", _TYPED),
    Name(PROGRAM, "pulumi._types:input_type_types", _TYPED),
    Name(PROGRAM, "pulumi._types:unwrap_type", _TYPED),
    Name(PROGRAM, "pulumi.runtime.settings:get_monitor", _READING),
    Name(PROGRAM, "pulumi.runtime.proto.resource_pb2:ResourceInvokeRequest", _READING),
    Name(PROGRAM, "pulumi.runtime.rpc:unwrap_rpc_secret", _READING),
    Name(PROGRAM, "pulumi.runtime.rpc:UNKNOWN", "unknown values in a preview"),
    Name(PROGRAM, "pulumi.runtime.mocks:MockMonitor", "running under Pulumi's mocks"),
    Name(PROGRAM, "pulumi.dynamic.dynamic:PROVIDER_KEY", "updating a stack's stored provider", "__provider"),
    Name(OPTIONAL, "pulumi.runtime.settings:_get_rpc_manager", "the speed of large stacks, with its list `rpcs`"),
    Name(PLUGIN, "pulumi.provider.server:ProviderServicer._construct", _SERVING),
    Name(PLUGIN, "pulumi.runtime._grpc_settings:_GRPC_CHANNEL_OPTIONS", _SERVING),
    Name(PLUGIN, "pulumi.runtime.proto.provider_pb2_grpc:add_ResourceProviderServicer_to_server", _SERVING),
    *(Name(PLUGIN, f"pulumi.runtime.proto:{call}Response", _SERVING) for call in _CALLS),
    Name(PLUGIN, "pulumi.runtime.rpc:is_rpc_secret", _SECRETS),
    Name(PLUGIN, "pulumi.runtime.rpc:wrap_rpc_secret", _SECRETS),
    Name(ENGINE, GET_RESOURCE, _READING),
    Name(ENGINE, "state", "a provider's settings, and undoing changes made by hand"),
    Name(ENGINE, "provider", "the preview of a new Kubernetes provider"),
    Name(PROVIDER, "__inputs", "undoing changes made by hand"),
    Name(PROVIDER, "__fieldManager", "previewing the first edit of an object"),
)


@cache
def require(place: str) -> None:
    """Raises unless the installed SDK has all the names of that place."""
    for name in NAMES:
        if name.place == place and not _is_there(name):
            lacking = f"Pulumi's SDK {version('pulumi')} lacks {name.path.replace(':', '.')}"
            raise RolloutError(f"{lacking}, which the package needs for {name.needed_for}.", USE_TESTED)


def field_of(answer: Json, key: str, urn: str) -> Any:
    """Takes a private field from what the engine or the provider says of a resource, and raises if it is missing."""
    if answer.get(key) is None:
        [name] = (name for name in NAMES if name.path == key)
        lacking = f"This version of {name.place} gives no `{key}` for {urn.rpartition('::')[2]!r}"
        raise RolloutError(f"{lacking}, which the package needs for {name.needed_for}.", USE_TESTED)
    return answer[key]


def _is_there(name: Name) -> bool:
    try:
        found = pkgutil.resolve_name(name.path)
    except (ImportError, AttributeError):
        return False
    return name.value is None or found == name.value
