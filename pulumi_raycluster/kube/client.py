"""Calls to the Kubernetes API in one namespace. Each rides out restarts and throttling of the API server."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from ..errors import Forbidden, Refused, Unreachable
from ..render.labels import API_VERSIONS, AZURE_HEALTH_CHECK, POLICY_VERSIONS, kind_of
from ..spec.tree import Json
from .clock import Clock
from .shared_reads import SharedReads

if TYPE_CHECKING:  # It is slow to import, and a preview sends no request.
    import httpx

    from .websocket import WebSocket

_VERSIONS = API_VERSIONS | {"Pod": "v1", "Event": "v1", "LimitRange": "v1", "EndpointSlice": "discovery.k8s.io/v1"}
_VERSIONS |= dict.fromkeys(("Workload", "ClusterQueue"), "kueue.x-k8s.io/v1beta2")
_VERSIONS |= POLICY_VERSIONS
_VERSIONS["Gateway"] = _VERSIONS["HTTPRoute"]
_FIELD_MANAGER = "pulumi-raycluster"
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
_METADATA_EVENTS = _METADATA_ONLY.replace("List", "")
#: A connection that has died in silence is noticed after this long.
_WATCH_SECONDS = 20
_CONFLICT_SECONDS = 30
#: These may hold megabytes, so no component reads those of another.
_LARGE_KINDS = ("ConfigMap", "Secret")
_AUTHORIZATION = "/apis/authorization.k8s.io/v1"


def api_group(kind: str) -> str:
    return _VERSIONS[kind.partition("/")[0]].rpartition("/")[0]


def plural(kind: str) -> str:
    if irregular := {AZURE_HEALTH_CHECK: "healthcheckpolicy", "Rules": "rules"}.get(kind):
        return irregular
    kind, slash, part = kind.partition(".")[0].lower().partition("/")
    return re.sub("(?<!a)ys$", "ies", kind + ("es" if kind.endswith("s") else "s")) + slash + part


class Reader(Protocol):
    """An Api, or what stands in for it during a wait."""

    def get(self, kind: str, name: str) -> Json | None: ...

    def find(self, kind: str, labels: Mapping[str, str]) -> list[Json]: ...


class Api:
    def __init__(
        self,
        client: httpx.Client,
        namespace: str,
        clock: Clock,
        patience_seconds: float = 120,
        shared: SharedReads | None = None,
    ) -> None:
        self._client, self.clock, self._patience, self._shared = client, clock, patience_seconds, shared
        #: Empty for all namespaces, which only `find` can use.
        self.namespace = namespace
        #: How many requests may have changed something.
        self.writes = 0

    def within(self, namespace: str) -> Api:
        return Api(self._client, namespace, self.clock, self._patience)

    def get(self, kind: str, name: str) -> Json | None:
        response = self._send("GET", self._path(kind, name))
        return None if response.status_code == 404 else _body(response)

    def get_if_taken(self, kind: str, name: str) -> Json | None:
        """For a name that is most likely free, which a shared list can tell."""
        if self._is_crowded:
            taken = {each["metadata"]["name"] for each in self.find(kind, {}, metadata_only=True)}
            return self.get(kind, name) if name in taken else None
        return self.get(kind, name)

    def find(
        self, kind: str, labels: Mapping[str, str], *, fields: str = "", metadata_only: bool = False
    ) -> list[Json]:
        if fields or (kind in _LARGE_KINDS and not metadata_only) or not self._is_crowded:
            return self._list(kind, ",".join(f"{key}={value}" for key, value in labels.items()), fields, metadata_only)
        found = self._ask(self._list, kind, next(iter(labels), ""), "", metadata_only)
        return [each for each in found if labels.items() <= each["metadata"].get("labels", {}).items()]

    @property
    def _is_crowded(self) -> bool:
        return bool(self._shared and self._shared.is_crowded(self))

    def _ask(self, request: Callable[..., list[Json]], *arguments: Any) -> list[Json]:
        assert self._shared
        return self._shared.ask((request.__name__, *arguments), partial(request, *arguments))

    def _list(self, kind: str, selector: str, fields: str, metadata_only: bool) -> list[Json]:
        query = {"labelSelector": selector, "fieldSelector": fields}
        headers = {"Accept": _METADATA_ONLY} if metadata_only else {}
        response = self._send("GET", self._path(kind), params=query, headers=headers)
        if response.status_code == 404:
            raise Refused(
                f"Kubernetes does not serve {plural(kind)} of {_VERSIONS[kind]}.", "install what provides them."
            )
        return [{**item, "kind": kind} for item in _body(response)["items"] or []]

    def list_labelled(self, kind: str, label: str, *, metadata_only: bool) -> Json:
        """The whole reply, whose version a watch starts from."""
        headers = {"Accept": _METADATA_ONLY} if metadata_only else {}
        return _body(self._send("GET", self._path(kind), params={"labelSelector": label}, headers=headers))

    @contextmanager
    def watch(self, kind: str, label: str, version: str, *, metadata_only: bool) -> Iterator[Iterator[Json]]:
        """The events after that version, for some seconds."""
        from httpx import HTTPError

        query: Json = {"labelSelector": label, "resourceVersion": version, "timeoutSeconds": _WATCH_SECONDS}
        query |= {"watch": "true", "allowWatchBookmarks": "true"}
        headers, timeout = {"Accept": _METADATA_EVENTS} if metadata_only else {}, _WATCH_SECONDS + 5
        try:
            with self._client.stream("GET", self._path(kind), params=query, headers=headers, timeout=timeout) as reply:
                if not reply.is_success:
                    reply.read()
                    _body(reply)
                yield map(json.loads, reply.iter_lines())
        except (HTTPError, ValueError) as error:
            raise Unreachable(f"The watch of {plural(kind)} has ended: {error}") from None

    def patch(self, kind: str, name: str, change: Json) -> bool:
        """Returns whether the object exists."""
        response = self._write("PATCH", self._path(kind, name), change, "application/merge-patch+json")
        return response.status_code != 404 and bool(_body(response))

    def overwrite(self, kind: str, name: str, change: Json, field_manager: str, *, dry_run: bool = False) -> Json:
        """A patch in another manager's name. Returns the object as the server stores it, or would."""
        query = {"fieldManager": field_manager} | ({"dryRun": "All"} if dry_run else {})
        headers = {"Content-Type": "application/merge-patch+json"}
        response = self._send(
            "PATCH", self._path(kind, name), content=json.dumps(change), headers=headers, params=query
        )
        return _body(response)

    def create(self, manifest: Json, field_manager: str = _FIELD_MANAGER) -> None:
        # A create gets Conflict, and makes nothing, when it loses a race to update a ResourceQuota.
        for _ in self.clock.ticks(_CONFLICT_SECONDS):
            response = self._write("POST", self._path(kind_of(manifest)), manifest, "application/json", field_manager)
            if _reason(response) != "Conflict":
                break
        # An attempt whose reply was lost may have succeeded.
        if _reason(response) != "AlreadyExists":
            _body(response)

    def as_admitted(self, manifest: Json) -> Json | None:
        """What webhooks would make of a new object, if it could be created."""
        response = self._send("POST", self._path(kind_of(manifest)), json=manifest, params={"dryRun": "All"})
        return _body(response) if response.is_success else None

    def objection(self, manifest: Json) -> str | None:
        """Why the object is invalid. Admission policies are not heeded, as a user's transform may yet meet them."""
        query = {"dryRun": "All", "fieldValidation": "Strict"}
        response = self._send("POST", self._path(kind_of(manifest)), json=manifest, params=query)
        invalid = response.status_code in (400, 422) and "admission" not in _message(response).lower()
        return _message(response) if invalid else None

    def delete_exactly(self, found: Json) -> None:
        """Leaves alone another object that has taken its name."""
        options = {"propagationPolicy": "Background", "preconditions": {"uid": found["metadata"]["uid"]}}
        response = self._send("DELETE", self._path(kind_of(found), found["metadata"]["name"]), json=options)
        if response.status_code not in (404, 409):
            _body(response)

    def delete(self, kind: str, name: str, grace_seconds: int | None = None) -> None:
        query: Json = {"propagationPolicy": "Background"}
        if grace_seconds is not None:
            query["gracePeriodSeconds"] = grace_seconds
        if (response := self._send("DELETE", self._path(kind, name), params=query)).status_code != 404:
            _body(response)

    def log(self, pod: str, container: str, *, previous: bool = False, lines: int = 40) -> str:
        """The end of a container's log, or nothing: it only ever adds to another message."""
        from httpx import HTTPError

        query: Json = {"container": container, "tailLines": lines, "previous": str(previous).lower()}
        try:
            response = self._client.get(f"{self._path('Pod', pod)}/log", params=query)
        except HTTPError:
            return ""
        return response.text if response.is_success else ""

    def follow_log(self, pod: str, container: str, lines: int) -> Iterator[bytes]:
        """The output as it arrives. It ends with the container or the connection."""
        return self._follow(pod, {"container": container, "tailLines": lines})

    def follow_stamped_log(self, pod: str, container: str, since: str) -> Iterator[bytes]:
        """As `follow_log`, from that time or else from the start, with the time before each line."""
        return self._follow(
            pod, {"container": container, "timestamps": "true"} | ({"sinceTime": since} if since else {})
        )

    def _follow(self, pod: str, query: Json) -> Iterator[bytes]:
        from httpx import HTTPError

        path, query = f"{self._path('Pod', pod)}/log", query | {"follow": "true"}
        with suppress(HTTPError), self._client.stream("GET", path, params=query, timeout=None) as response:
            yield from response.iter_bytes() if response.is_success else ()

    def open_channels(self, pod: str, action: str, query: Json) -> AbstractContextManager[WebSocket]:
        """For `exec` and `portforward`. The first byte of each message is the number of its channel."""
        from .websocket import open_websocket

        return open_websocket(self._client, f"{self._path('Pod', pod)}/{action}", query, "v4.channel.k8s.io")

    def granted_rules(self) -> list[Json]:
        """What the deployer may do here, as far as the cluster's authorizer can list it."""
        return self._ask(self._review_rules) if self._is_crowded else self._review_rules()

    def _review_rules(self) -> list[Json]:
        review = {"spec": {"namespace": self.namespace}}
        response = self._send("POST", f"{_AUTHORIZATION}/selfsubjectrulesreviews", json=review)
        return list(_body(response)["status"].get("resourceRules") or [])

    def may(self, verb: str, group: str, resource: str) -> bool:
        resource, _, part = resource.partition("/")
        attributes = {"namespace": self.namespace, "verb": verb, "group": group, "resource": resource}
        if part:
            attributes["subresource"] = part
        review = {"spec": {"resourceAttributes": attributes}}
        response = self._send("POST", f"{_AUTHORIZATION}/selfsubjectaccessreviews", json=review)
        return bool(_body(response)["status"]["allowed"])

    def _path(self, kind: str, name: str = "") -> str:
        root = "apis" if api_group(kind) else "api"
        scope = "" if kind == "ClusterQueue" or not self.namespace else f"/namespaces/{self.namespace}"
        return f"/{root}/{_VERSIONS[kind]}{scope}/{plural(kind)}/{name}".rstrip("/")

    def _write(
        self, method: str, path: str, body: Json, content_type: str, field_manager: str = _FIELD_MANAGER
    ) -> httpx.Response:
        headers, query = {"Content-Type": content_type}, {"fieldManager": field_manager}
        return self._send(method, path, content=json.dumps(body), headers=headers, params=query)

    def _no_reply(self) -> tuple[type[Exception], ...]:
        from httpx import TransportError

        return (TransportError,)

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        self.writes += method != "GET"
        start, pause, denials = self.clock.now(), 0.25, 0
        while True:
            retry_after = 0.0
            try:
                response = self._client.request(method, path, **options)
            except self._no_reply() as error:
                trouble = str(error) or type(error).__name__
            else:
                # An API server that has just started refuses everyone until it has loaded its roles.
                if response.status_code in (401, 403):
                    denials += 1
                    if denials > 3:
                        return response
                elif response.status_code < 500 and response.status_code != 429:
                    return response
                trouble = f"{response.status_code} {_message(response)}"
                if response.headers.get("Retry-After", "").isdigit():
                    retry_after = float(response.headers["Retry-After"])
            if self.clock.now() - start >= self._patience:
                raise Unreachable(
                    f"The Kubernetes API server at {self._client.base_url} has not answered for "
                    f"{self._patience:g} seconds: {trouble}"
                )
            self.clock.sleep(min(max(pause, retry_after), 10))
            pause = min(pause * 2, 4)


def _reason(response: httpx.Response) -> str | None:
    """Of a 409."""
    with suppress(ValueError, KeyError, TypeError):
        return str(response.json()["reason"]) if response.status_code == 409 else None
    return None


def _message(response: httpx.Response) -> str:
    try:
        return str(response.json()["message"])
    except (ValueError, KeyError, TypeError):
        return response.text[:200].strip()


def _body(response: httpx.Response) -> Json:
    if response.status_code == 401:
        raise Refused("Kubernetes does not accept the credentials. Renew them and run again.")
    if response.status_code == 403 and " cannot " in _message(response):
        raise Forbidden(f"{_message(response)}", "grant the deployer the Role in docs/security.md.")
    if not response.is_success:
        raise Refused(f"Kubernetes answered {response.status_code}: {_message(response)}")
    try:
        body: Json = response.json()
    except ValueError:
        raise Refused(f"{response.url.host} does not answer as a Kubernetes API server.") from None
    return body
