"""The sidecars' few calls to the Kubernetes API."""

from __future__ import annotations

import json
import logging
import os
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPResponse
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote

from .events import Subject, event
from .http_client import NO_REPLY, send
from .protocol import HEARTBEAT_SECONDS, TOKEN_PATH, host_and_port, timestamp

_WATCH_SECONDS = 120
#: Kubernetes itself asks for at most 32 seconds. A proxy's absurd answer must not silence a sidecar.
_LONGEST_PAUSE_SECONDS = 60
_ROOTS = {
    "deployments": "/apis/apps/v1",
    "statefulsets": "/apis/apps/v1",
    "jobs": "/apis/batch/v1",
    "cronjobs": "/apis/batch/v1",
    "poddisruptionbudgets": "/apis/policy/v1",
    "workloads": "/apis/kueue.x-k8s.io/v1beta2",
}


class ApiError(Exception):
    pass


#: How a call can fail: with no whole reply, with one that is not JSON, or with a refusal.
API_FAILURES = (*NO_REPLY, ValueError, ApiError)


class ApiServer:
    """The way from a pod to the API server."""

    def __init__(self, longest_pause: float = _LONGEST_PAUSE_SECONDS) -> None:
        self.address = host_and_port(os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"])
        self._tls = ssl.create_default_context(cafile=f"{TOKEN_PATH}/ca.crt")
        # Python 3.13 refuses certificates that client-go accepts, such as those of older EKS clusters.
        self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self._not_before, self._longest_pause = 0.0, longest_pause

    @contextmanager
    def send(
        self, method: str, path: str, body: str | None, headers: Mapping[str, str], timeout: float = 10
    ) -> Iterator[HTTPResponse]:
        """A busy server says how long to stay away, and the next request of any thread waits that long."""
        time.sleep(max(0, self._not_before - time.monotonic()))
        # The kubelet renews the token in place.
        login = {"Authorization": f"Bearer {Path(TOKEN_PATH, 'token').read_text()}"}
        with send(self.address, method, path, body, {**headers, **login}, timeout, self._tls) as response:
            if (seconds := response.getheader("Retry-After", "")).isdigit():
                self._not_before = time.monotonic() + min(int(seconds), self._longest_pause)
            yield response


class Kubernetes:
    def __init__(self, namespace: str, longest_pause: float = _LONGEST_PAUSE_SECONDS) -> None:
        self._namespace, self._server = namespace, ApiServer(longest_pause)

    def get(self, resource: str, name: str) -> dict[str, Any] | None:
        with self._send("GET", resource, f"/{name}", missing_ok=True) as response:
            return None if response.status == 404 else cast(dict[str, Any], json.load(response))

    def patch(self, resource: str, name: str, change: dict[str, Any], *, missing_ok: bool = False) -> None:
        path = f"/{name}?fieldManager=raycluster-agent"
        with self._send("PATCH", resource, path, json.dumps(change), missing_ok=missing_ok) as response:
            response.read()

    def scale(self, resource: str, name: str, replicas: int) -> bool:
        """Returns whether the workload exists."""
        change = json.dumps({"spec": {"replicas": replicas}})
        with self._send(
            "PATCH", resource, f"/{name}/scale?fieldManager=raycluster-agent", change, missing_ok=True
        ) as reply:
            reply.read()
            return reply.status != 404

    def find(self, resource: str, selector: str) -> dict[str, Any]:
        with self._send("GET", resource, f"?labelSelector={quote(selector)}") as response:
            return cast(dict[str, Any], json.load(response))

    def delete(self, resource: str, name: str, grace_seconds: int | None) -> None:
        query = "" if grace_seconds is None else f"?gracePeriodSeconds={grace_seconds}"
        with self._send("DELETE", resource, f"/{name}{query}", missing_ok=True) as response:
            response.read()

    def note(self, subject: Subject, reason: str, message: str, *, warning: bool = False) -> None:
        """Leaves an Event, if it can. A pod of an older release has no right to."""
        body = json.dumps(event(self._namespace, subject, reason, message, warning=warning))
        with suppress(*API_FAILURES), self._send("POST", "events", "", body) as response:
            response.read()

    def watch(self, resource: str, name: str, changed: threading.Event) -> Watch:
        watch = Watch(changed)
        threading.Thread(target=self._run_watch, args=(resource, name, watch), daemon=True).start()
        return watch

    def _run_watch(self, resource: str, name: str, watch: Watch) -> None:
        query = f"?watch=1&fieldSelector=metadata.name%3D{name}&timeoutSeconds={_WATCH_SECONDS}"
        while True:
            try:
                watch.set(self.get(resource, name))
                with self._send("GET", resource, query, timeout=_WATCH_SECONDS + 10) as events:
                    for change in map(json.loads, events):
                        if change["type"] == "ERROR":
                            break
                        watch.set(None if change["type"] == "DELETED" else change["object"])
            except API_FAILURES as error:
                if str(error) != watch.problem:
                    logging.warning("cannot follow %s/%s: %s", resource, name, error)
                watch.problem = str(error)
            time.sleep(1)

    @contextmanager
    def _send(
        self, method: str, resource: str, end: str, body: str | None = None, timeout: int = 10, missing_ok: bool = False
    ) -> Iterator[HTTPResponse]:
        path = f"{_ROOTS.get(resource, '/api/v1')}/namespaces/{self._namespace}/{resource}{end}"
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        with self._server.send(method, path, body, {"Content-Type": content_type}, timeout) as response:
            if response.status >= 300 and not (missing_ok and response.status == 404):
                text = response.read().decode(errors="replace")
                if text.startswith("{"):
                    raise ApiError(json.loads(text).get("message", text))
                raise ApiError(f"{response.status} {text}")
            yield response


class Watch:
    """The latest state of one object."""

    def __init__(self, changed: threading.Event) -> None:
        self._changed = changed
        self.value: dict[str, Any] | None = None
        self.loaded = False
        self.problem: str | None = None

    def set(self, value: dict[str, Any] | None) -> None:
        self.value, self.loaded, self.problem = value, True, None
        self._changed.set()

    def entry(self, key: str) -> Any:
        return json_entry(self.value, key)


def json_entry(config_map: dict[str, Any] | None, key: str) -> Any:
    """The JSON value under that key, or None."""
    return json.loads(((config_map or {}).get("data") or {}).get(key, "null"))


class ReportWriter:
    """Writes a sidecar's report into the status ConfigMap when it has changed, and otherwise as a heartbeat."""

    def __init__(self, kubernetes: Kubernetes, config_map: str, key: str) -> None:
        self._kubernetes, self._config_map, self._key = kubernetes, config_map, key
        self.written: Mapping[str, object] = {}
        self._written_at = 0.0

    def write(self, report: Mapping[str, object], now: float) -> None:
        if report != self.written or now - self._written_at >= HEARTBEAT_SECONDS:
            text = json.dumps({**report, "heartbeat": timestamp()}, indent=1)
            self._kubernetes.patch("configmaps", self._config_map, {"data": {self._key: text}})
            self.written, self._written_at = report, now
