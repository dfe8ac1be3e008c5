"""Runs in each Serve proxy. It counts open requests, and while the pod drains it makes clients reconnect.

Changing a Service's selector moves no open connection. `Connection: close` on a reply does, and loses nothing.
"""

from __future__ import annotations

import importlib
import os
import threading
import time
from collections.abc import Awaitable, Callable
from typing import Any

from ..protocol import AGENT_ADDRESS_VARIABLE, USER_CALLBACK_VARIABLE
from ..proxy_protocol import KEPT_HEADER
from ..ray_names import GRPC_DRAIN, GRPC_OPTIONS, HAPROXY_IS_ON, SERVE_FEATURES, resolve, unavailable
from .controller import relay_overrides
from .drain import Proxy, follow_routes, report_to_agent, serve_pre_stop

_HEALTH_PATHS = ("/-/healthz", "/-/routes")
#: HAProxy asks a router's replica here where a request should go.
_ROUTER_PATH = "/internal/route"
#: A gRPC server cannot be told to move its clients and go on listening, but it can move each one at this age.
_GRPC_CONNECTION_SECONDS = 10


class DrainMiddleware:
    def __init__(self, app: Callable[..., Awaitable[None]], proxy: Proxy) -> None:
        self._app, self._proxy = app, proxy
        self._unhealthy = False
        self._adds_root = True

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Callable[[Any], Awaitable[None]]) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        proxy, root = self._proxy, scope.get("root_path", "")
        if root and scope["path"] in _HEALTH_PATHS:
            # Before 0.26 uvicorn does not put the root path in front, and Serve cuts it off all the same.
            scope, self._adds_root = {**scope, "path": root + scope["path"]}, False
        # Exactly as Serve tells them: any other path reaches an application, whose reply a client may choose.
        is_probe = scope["path"][len(root) :] in _HEALTH_PATHS

        async def send_or_close(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                if is_probe:
                    # Serve fails its own health check before it removes a proxy that has lost its replicas.
                    self._unhealthy = message["status"] == 503
                if proxy.faces_clients and (proxy.draining or self._unhealthy):
                    headers = [header for header in message.get("headers", ()) if header[0].lower() != b"connection"]
                    message = {**message, "headers": [*headers, (b"connection", b"close")]}
            await send(message)

        if is_probe or (not proxy.faces_clients and scope["path"].endswith(_ROUTER_PATH)):
            return await self._app(scope, receive, send_or_close)
        proxy.open += 1
        try:
            request = self._app, scope, receive, send_or_close, root if self._adds_root else ""
            is_kept = not proxy.faces_clients and (KEPT_HEADER.encode(), b"1") in scope.get("headers", ())
            may_forward = scope["type"] == "http" and not is_kept
            if (canary := proxy.canary) and may_forward:
                await proxy.router.serve(canary["share"], canary["urls"], *request)
            elif (forward := proxy.forward) and proxy.can_forward and may_forward:
                await proxy.lasting_router.serve(forward["share"], [forward["url"]], *request)
            else:
                await self._app(scope, receive, send_or_close)
        finally:
            proxy.last_request = time.monotonic()
            proxy.open -= 1


def proxy_middlewares() -> list[Any]:
    """Starts this process's threads, and returns the middlewares, of which Serve wraps the last outermost.

    Serve calls this as each proxy starts, and in its fast modes as each ingress replica does.
    """
    from starlette.middleware import Middleware

    in_replica, behind_haproxy = _in_replica(), _haproxy_is_on()
    if in_replica and not behind_haproxy:
        return _user_middlewares()  # No Service leads to the replica's own port.
    on_head = os.environ[AGENT_ADDRESS_VARIABLE].startswith("127.0.0.1:")
    # Under HAProxy the head still has one proxy of Serve's own, for applications that have no replica.
    proxy = Proxy(faces_clients=not behind_haproxy, relays_overrides=on_head and not in_replica)
    tasks: list[Callable[[Proxy], None]] = [report_to_agent, follow_routes]
    if proxy.faces_clients:
        tasks.append(serve_pre_stop)
        if not unavailable(GRPC_DRAIN):
            resolve(GRPC_OPTIONS).append(("grpc.max_connection_age_ms", _GRPC_CONNECTION_SECONDS * 1000))
    if proxy.relays_overrides:
        # The controller runs in the same container, and every other proxy has the same version of Ray.
        proxy.unavailable = unavailable(*SERVE_FEATURES)
        tasks.append(relay_overrides)
    for task in tasks:
        threading.Thread(target=task, args=(proxy,), daemon=True).start()
    return [*_user_middlewares(), Middleware(DrainMiddleware, proxy=proxy)]


def _haproxy_is_on() -> bool:
    try:
        return bool(resolve(HAPROXY_IS_ON))
    except (ImportError, AttributeError):
        return False  # Ray has it from 2.55. If a later one has not, the head's proxy reports that.


def _in_replica() -> bool:
    from ray import serve

    try:
        serve.get_replica_context()
    except serve.exceptions.RayServeException:
        return False
    return True


def _user_middlewares() -> list[Any]:
    path = os.environ.get(USER_CALLBACK_VARIABLE)
    if not path:
        return []
    module, _, name = path.rpartition(":" if ":" in path else ".")
    return list(getattr(importlib.import_module(module), name)() or [])
