"""`pulumi-resource-raycluster`: the plugin's gRPC server. No other part of the plugin uses the SDK's internals.

The SDK's own server constructs components but has no resources, so this adds Plan, Gate and Hold to it.
"""

import argparse
import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct
from pulumi import dynamic
from pulumi.provider.server import ProviderServicer
from pulumi.runtime import proto, rpc
from pulumi.runtime._grpc_settings import _GRPC_CHANNEL_OPTIONS
from pulumi.runtime.proto.provider_pb2_grpc import add_ResourceProviderServicer_to_server

from ..components.background import in_thread
from ..components.lifecycle import PROVIDERS, Failed
from ..components.pulumi_names import PLUGIN, require
from ..spec.tree import Json
from .construct import Components

T = TypeVar("T")
#: Each registration of a child blocks a thread until the engine has answered.
_THREADS = 256


class Servicer(ProviderServicer):
    async def Construct(self, request: Any, context: Any) -> Any:
        try:
            return await self._construct(request, context)
        except Exception as error:
            # The SDK would add its traceback.
            await context.abort(grpc.StatusCode.UNKNOWN, str(error))

    async def Check(self, request: Any, context: Any) -> Any:
        result = await _run(request, context, lambda it: it.check(_plain(request.olds), _plain(request.news)))
        return proto.CheckResponse(inputs=_struct(result.inputs, request.news))

    async def Diff(self, request: Any, context: Any) -> Any:
        result = await _run(
            request, context, lambda it: it.diff(request.id, _plain(request.olds), _plain(request.news))
        )
        changes = proto.DiffResponse.DIFF_SOME if result.changes else proto.DiffResponse.DIFF_NONE
        return proto.DiffResponse(changes=changes, replaces=result.replaces)

    async def Create(self, request: Any, context: Any) -> Any:
        result = await _run(request, context, lambda it: it.create(_plain(request.properties)))
        return proto.CreateResponse(id=result.id, properties=_struct(result.outs, request.properties))

    async def Update(self, request: Any, context: Any) -> Any:
        result = await _run(
            request, context, lambda it: it.update(request.id, _plain(request.olds), _plain(request.news))
        )
        return proto.UpdateResponse(properties=_struct(result.outs, request.news))

    async def Read(self, request: Any, context: Any) -> Any:
        return proto.ReadResponse(id=request.id, properties=request.properties, inputs=request.inputs)

    async def Delete(self, request: Any, context: Any) -> Any:
        await _run(request, context, lambda it: it.delete(request.id, _plain(request.properties)))
        return Empty()


async def _run(request: Any, context: Any, step: Callable[[dynamic.ResourceProvider], T]) -> T:
    kind = request.urn.split("::")[2].rpartition(":")[2]
    try:
        return await in_thread(step, PROVIDERS[kind]())
    except Failed as error:
        await context.abort(grpc.StatusCode.UNKNOWN, str(error))
        raise


def _plain(properties: Struct) -> Json:
    """The lifecycle's secrets are whole properties, so none is nested."""
    return {key: rpc.unwrap_rpc_secret(value) for key, value in MessageToDict(properties).items() if value is not None}


def _struct(values: Json | None, given: Struct) -> Struct:
    """What was secret under a key stays so, as the engine arranges for a dynamic provider."""
    secret = {key for key, value in MessageToDict(given).items() if rpc.is_rpc_secret(value)}
    marked = {key: rpc.wrap_rpc_secret(value) if key in secret else value for key, value in (values or {}).items()}
    return ParseDict(marked, Struct())


async def _serve(engine: str) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    # A failed construction is reported once, above. Each task that waited for it holds the same error.
    asyncio.get_running_loop().set_exception_handler(lambda *_: None)
    server = grpc.aio.server(options=_GRPC_CHANNEL_OPTIONS)
    add_ResourceProviderServicer_to_server(Servicer(Components(), [], engine), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await server.wait_for_termination()


def main() -> None:
    require(PLUGIN)
    parser = argparse.ArgumentParser(prog="pulumi-resource-raycluster", description="Pulumi starts this by itself.")
    parser.add_argument("engine", nargs="+", help="the address of Pulumi's engine, after any of its own flags")
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(parser.parse_known_args()[0].engine[-1]))
