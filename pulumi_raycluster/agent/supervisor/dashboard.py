"""Ray's dashboard, on the head's loopback address."""

from __future__ import annotations

import json
import re
from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import Any, cast
from urllib.parse import quote, urlencode

from ..http_client import NO_REPLY, dashboard_headers, send
from ..protocol import POD_NODE_LABEL, RayNode, ray_token

_SERVE = "/api/serve/applications/"
_LOG = "/api/v0/logs/file"
_MOST_LOG_BYTES = 2**20
_SERVES_OWN_ACTORS = ("ProxyActor", "HAProxyManager", "ServeReplica:")
#: Ray Data and Ray Train leave these behind for good. One that is missing here only keeps a cluster awake.
_BOOKKEEPERS = (
    *("_StatsActor", "_StatsSummaryActor", "_MemActor", "_AutoscalingCoordinatorActor", "AutoscalingRequester"),
    *("ActorLocationTracker", "TrainStateActor"),
)
#: Ray applies `!=` only to the first 10,000 actors, which may all be dead. An actor passes through these in order.
_LIVE_ACTORS = ("DEPENDENCIES_UNREADY", "PENDING_CREATION", "RESTARTING", "ALIVE")
_ENDED_JOBS = ("SUCCEEDED", "FAILED", "STOPPED")


class Unavailable(Exception):
    """Ray did not answer, and may later."""


class Rejected(Exception):
    """Serve refuses the config as it is written."""


class Dashboard:
    def __init__(self, port: int) -> None:
        self._address = f"127.0.0.1:{port}"
        self._headers = dashboard_headers(ray_token())

    def serve_details(self) -> dict[str, Any]:
        return cast(dict[str, Any], json.loads(self._call("GET", _SERVE)))

    def submit(self, config: dict[str, Any]) -> None:
        http = config.get("http_options") or {}
        if http.get("host", "0.0.0.0") == "0.0.0.0" and any(":" in node["ip"] for node in self.nodes()):
            config = {**config, "http_options": {**http, "host": "::"}}  # Every address, in a pod with IPv6.
        # The first call starts Serve, and waits a minute for its proxy.
        self._call("PUT", _SERVE, json.dumps(config), timeout=120)

    def scale(self, application: str, deployment: str, replicas: int) -> None:
        """For an application with `external_scaler_enabled`."""
        path = f"/api/v1/applications/{quote(application, safe='')}/deployments/{quote(deployment, safe='')}/scale"
        self._call("POST", path, json.dumps({"target_num_replicas": replicas}))

    def run_on_head(self, command: str) -> None:
        self._call("POST", "/api/jobs/", json.dumps({"entrypoint": command}))

    def nodes(self) -> list[RayNode]:
        nodes = [
            RayNode(id=node["node_id"], pod=(node.get("labels") or {}).get(POD_NODE_LABEL), ip=node["node_ip"])
            for node in self._list("nodes", "state=ALIVE")
        ]
        return sorted(nodes, key=lambda node: (node["pod"] or "", node["ip"]))

    def occupied_nodes(self) -> set[str]:
        """The ids of the nodes that hold a placement group's bundle, or any actor but a proxy or a replica."""
        actors = [
            actor
            for actor in self._list("actors", "state=ALIVE")
            if not actor["class_name"].startswith(_SERVES_OWN_ACTORS)
        ]
        return {placed["node_id"] for placed in actors + self._bundles() if placed.get("node_id")}

    def bundle_nodes(self) -> dict[str, set[str]]:
        """The ids of the nodes that hold each actor's placement group, by the actor's id."""
        groups = {
            group["placement_group_id"]: {bundle.get("node_id") for bundle in group.get("bundles") or []}
            for group in self._list("placement_groups", "state!=REMOVED", detail=True)
        }
        actors = self._list("actors", "state!=DEAD", detail=True) if groups else []
        return {actor["actor_id"]: groups.get(actor.get("placement_group_id"), set()) for actor in actors}

    def resources(self) -> tuple[Counter[str], Counter[str]]:
        """What the nodes have in all, and what the placement groups hold of it."""
        offered, bundled = Counter[str](), Counter[str]()
        for node in self._list("nodes", "state=ALIVE"):
            offered.update(node["resources_total"])
        for bundle in self._bundles():
            bundled.update(bundle["unit_resources"] if bundle.get("node_id") else {})
        return offered, bundled

    def last_work(self) -> list[object] | None:
        """None while there is a job, a driver, a client or an actor. Otherwise it changes whenever one has ended."""
        driver = json.loads(self._call("GET", "/api/component_activities"))["driver"]
        if driver["is_active"] != "INACTIVE":
            return None
        listed = json.loads(self._call("GET", "/api/jobs/"), object_hook=_brief_job)
        jobs = [job for job in listed if job["type"] == "SUBMISSION"]
        actors = (actor for state in _LIVE_ACTORS for actor in self._list("actors", f"state={state}"))
        if any(job["status"] not in _ENDED_JOBS for job in jobs) or not all(map(_only_keeps_books, actors)):
            return None
        return [driver.get("last_activity_at"), max((job.get("end_time") or 0 for job in jobs), default=0)]

    @cached_property
    def ray_version(self) -> tuple[int, ...]:
        return tuple(map(int, json.loads(self._call("GET", "/api/version"))["ray_version"].split(".")[:2]))

    def log_files(self, node: str, pattern: str) -> list[str]:
        query = urlencode({"node_id": node, "glob": pattern})
        by_component = json.loads(self._call("GET", f"/api/v0/logs?{query}", timeout=5))["data"]["result"]
        return sorted(name for names in by_component.values() for name in names)

    def log_end(self, node: str, file: str, lines: int) -> str:
        """Its lines may be of any length, and the agent has little memory."""
        query = urlencode({"node_id": node, "filename": file, "lines": lines})
        end = b""
        with suppress(*NO_REPLY), send(self._address, "GET", f"{_LOG}?{query}", None, self._headers, 5) as response:
            while response.status == 200 and (chunk := response.read(_MOST_LOG_BYTES)):
                end = (end + chunk)[-_MOST_LOG_BYTES:]
        return end.decode(errors="replace")

    def _bundles(self) -> list[dict[str, Any]]:
        groups = self._list("placement_groups", "state!=REMOVED", detail=True)
        return [bundle for group in groups for bundle in group.get("bundles") or []]

    def _list(self, resource: str, condition: str, *, detail: bool = False) -> list[dict[str, Any]]:
        key, predicate, value = re.split("(!?=)", condition)
        query = {"limit": 10000, "detail": detail, "filter_keys": key, "filter_predicates": predicate}
        reply = json.loads(self._call("GET", f"/api/v0/{resource}?{urlencode(query | {'filter_values': value})}"))
        return cast(list[dict[str, Any]], reply["data"]["result"]["result"])

    def _call(self, method: str, path: str, body: str | None = None, timeout: float = 15) -> str:
        try:
            with send(self._address, method, path, body, self._headers, timeout) as response:
                text = response.read().decode(errors="replace")
        except NO_REPLY as error:
            raise Unavailable(f"Ray's dashboard does not answer: {error}") from None
        if method == "PUT" and response.status == 400:
            raise Rejected(text)
        if response.status == 501:
            raise Rejected("The image has no Ray Serve; install ray[serve] in it.")
        if response.status != 200:
            raise Unavailable(f"Ray's dashboard answers {response.status}: {text}")
        return text


def _brief_job(job: dict[str, Any]) -> dict[str, Any]:
    """Ray forgets no job, and a sidecar has little memory."""
    return {key: job[key] for key in ("type", "status", "end_time") if key in job}


def _only_keeps_books(actor: dict[str, Any]) -> bool:
    namespace = actor.get("ray_namespace") or ""
    return actor["class_name"] in _BOOKKEEPERS or namespace.startswith(("_ray_internal_", "DataUsageCollectionActor"))
