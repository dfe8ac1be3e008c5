"""The autoscaler sidecar: Ray's own autoscaler, with its Kubernetes client pointed at `Workers`."""

from __future__ import annotations

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from .. import protocol, scaler_protocol
from ..idle_protocol import SLEEP_KEY
from ..kubernetes import API_FAILURES, ApiError, Kubernetes, ReportWriter
from ..ray_names import (
    AUTOSCALER,
    AUTOSCALER_MODULE,
    AUTOSCALING,
    KUBERNETES_CLIENT,
    NODE_STATUS,
    RECONCILER,
    RUN_AUTOSCALER,
    SCHEDULING_NODE,
    resolve,
    unavailable,
)
from ..scaler_protocol import ScalerReport, ScalerRequest, ScalerSettings, Scaling
from .demand import takers
from .hosts import pod_name
from .workers import Workers

_GCS_PORT = 6379
_FIRST_READ_SECONDS = 15
_MOST_FAILED_UPDATES = 3
_PAUSED_LOOK_SECONDS = 5


class UnknownRay(Exception):
    pass


class ErrorLog(logging.Handler):
    """Keeps the last exception that was logged."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.last: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and (error := record.exc_info[1]):
            self.last = f"{type(error).__name__}: {error}"[:1000]


class UpdateRunner:
    """Gives each update of Ray's autoscaler what Pulumi has asked for, and reports how the update went."""

    def __init__(
        self, kubernetes: Kubernetes, settings: ScalerSettings, head_uid: str, now: Callable[[], float] = time.monotonic
    ) -> None:
        self._settings, self._head_uid, self._now = settings, head_uid, now
        self._changed = threading.Event()
        self._status = kubernetes.watch("configmaps", settings.status, self._changed)
        self._scaling_map = kubernetes.watch("configmaps", settings.scaling, self._changed)
        self.error_log = ErrorLog()
        self._scaling: Scaling | None = None
        self._request: ScalerRequest | None = None
        self._requested_at = 0.0
        self._failed_updates = 0
        self._reports = ReportWriter(kubernetes, settings.status, scaler_protocol.SCALER_REPORT_KEY)

    def desired_state(self) -> tuple[Scaling, dict[str, int]]:
        """The groups and their temporary minimums. They stay the same throughout an update."""
        began = self._now()
        while not self._scaling:
            if self._now() - began > _FIRST_READ_SECONDS:
                raise ApiError(self._scaling_map.problem or f"ConfigMap {self._settings.scaling} is missing")
            self._changed.wait(0.2)
            self._changed.clear()
            self._read()
        return self._scaling, self._floors()

    def run(self, update: Callable[[], Any]) -> Any:
        self._read()
        self.error_log.last = None
        state = update()
        self.report(self.error_log.last or (None if state else "A round ended with no result."))
        self._failed_updates = 0 if state else self._failed_updates + 1
        if self._failed_updates >= _MOST_FAILED_UPDATES:
            # Older Ray stays bound to a control store that has been replaced, and fails every update for good.
            raise SystemExit("Several rounds in a row have failed, so the autoscaler starts afresh.")
        return state

    def wait_out_steps(self, meanwhile: Callable[[], object]) -> None:
        """A stepwise rollout sizes the groups itself, and must choose which workers go. So must a sleep."""
        while not self._status.loaded or self._status.entry(protocol.STEP_KEY) or self._status.entry(SLEEP_KEY):
            if self._status.loaded:
                self._read()
                self.report(None, paused=True)
                meanwhile()
            self._changed.wait(_PAUSED_LOOK_SECONDS)
            self._changed.clear()

    def report(self, problem: str | None, *, paused: bool = False) -> None:
        report = ScalerReport(
            format=protocol.FORMAT,
            heartbeat="",
            head_uid=self._head_uid,
            request=self._request["id"] if self._request else None,
            scaling=self._scaling["digest"] if self._scaling else None,
            problem=problem,
            paused=paused,
            holds_floors=bool(self._floors()),
        )
        try:
            self._reports.write(report, self._now())
        except API_FAILURES as error:
            logging.warning("cannot report: %s", error)

    def _floors(self) -> dict[str, int]:
        if self._request and self._now() - self._requested_at < self._request["seconds"]:
            return self._request["floors"]
        return {}

    def _read(self) -> None:
        # The ConfigMap is absent for a moment on each edit, since Pulumi replaces it.
        self._scaling = self._scaling_map.entry(scaler_protocol.SCALING_KEY) or self._scaling
        if (request := self._status.entry(scaler_protocol.SCALER_REQUEST_KEY)) != self._request:
            self._request, self._requested_at = request, self._now()


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    settings = ScalerSettings(**json.loads(os.environ[scaler_protocol.SCALER_SETTINGS_VARIABLE]))
    if sys.argv[1:] == ["run"]:
        _run(settings)
    # Process 1 ignores a signal that it has no handler for. The exception also ends the child.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        # Ray's autoscaler exits when the head restarts. If the container did, the head would leave its Services.
        while True:
            _wait_for_gcs()
            code = subprocess.call([sys.executable, "-Bum", __spec__.name, "run"])
            logging.warning("the autoscaler ended with code %d, and starts again", code)
            time.sleep(5)
    finally:
        kubernetes = Kubernetes(settings.namespace)
        if config_map := kubernetes.get("configmaps", settings.scaling):
            scaling = json.loads(config_map["data"][scaler_protocol.SCALING_KEY])
            Workers(kubernetes, settings.namespace, settings.cluster).stop_if_evicted(scaling)


def _run(settings: ScalerSettings) -> None:
    kubernetes = Kubernetes(settings.namespace)
    runner = UpdateRunner(kubernetes, settings, os.environ["POD_UID"])
    workers = Workers(kubernetes, settings.namespace, settings.cluster)
    try:
        runner.wait_out_steps(workers.replace_dead)
        _redirect(runner, workers)(settings.cluster, settings.namespace)
    except Exception as error:
        logging.exception("the autoscaler has stopped")
        runner.report(str(error) if isinstance(error, UnknownRay) else f"{type(error).__name__}: {error}")
    sys.exit(1)


def _redirect(runner: UpdateRunner, workers: Workers) -> Any:
    """Points Ray's Kubernetes client at `workers`, and returns the function that runs the autoscaler."""
    if problem := unavailable(AUTOSCALING).get(AUTOSCALING):
        raise UnknownRay(f"{problem}, which autoscaling relies on.")
    client, autoscaler = resolve(KUBERNETES_CLIENT), resolve(AUTOSCALER)

    def get(_: Any, path: str) -> dict[str, Any]:
        if path.startswith("rayclusters/"):
            return workers.reconcile(*runner.desired_state())
        if path.startswith("pods?"):
            return workers.pods()
        raise UnknownRay(f"This version of Ray reads {path}, which the package does not provide.")

    def patch(_: Any, path: str, payload: list[dict[str, Any]], *_more: Any, **_options: Any) -> dict[str, Any]:
        workers.apply(payload)
        return workers.reconcile(*runner.desired_state())

    def update_unless_paused(self: Any) -> Any:
        runner.wait_out_steps(workers.replace_dead)
        return runner.run(lambda: update(self))

    _advise(workers)
    update = autoscaler.update_autoscaling_state
    client.get, client.patch = get, patch
    autoscaler.update_autoscaling_state = update_unless_paused
    # Ray logs its errors and carries on. On 2.46 a handler on the logger above this one hears nothing.
    logging.getLogger("ray.autoscaler").addHandler(runner.error_log)
    return resolve(RUN_AUTOSCALER)


def _advise(workers: Workers) -> None:
    """Ray gives a pod an hour whether or not it has a node, ranks groups by their fit first, and idles single pods."""
    module, reconciler, node = resolve(AUTOSCALER_MODULE), resolve(RECONCILER), resolve(SCHEDULING_NODE)
    read_state, handle_stuck = module.get_cluster_resource_state, reconciler._handle_stuck_instance
    score, dead, advice = node._compute_score, resolve(NODE_STATUS).DEAD, workers.advice

    def read_joined_state(*arguments: Any, **options: Any) -> Any:
        state = read_state(*arguments, **options)
        workers.adjust_nodes(list(state.node_states), dead)
        advice.takers = partial(takers, state)
        return state

    def give_up_hopeless(instance: Any, timeout_s: int, *arguments: Any, **options: Any) -> Any:
        is_hopeless = pod_name(instance.cloud_instance_id) in advice.hopeless and instance.status == instance.ALLOCATED
        return handle_stuck(instance, 0 if is_hopeless else timeout_s, *arguments, **options)

    def score_with_stock(self: Any, *arguments: Any, **options: Any) -> Any:
        # A node that is there already is not sold out.
        preference = float("inf") if self.im_instance_id else advice.preference(self.node_type)
        return preference, *score(self, *arguments, **options)

    module.get_cluster_resource_state = read_joined_state
    reconciler._handle_stuck_instance, node._compute_score = staticmethod(give_up_hopeless), score_with_stock


def _wait_for_gcs() -> None:
    """Ray's own wait imports Ray for every try, and tries only every five seconds."""
    while True:
        with suppress(OSError), socket.create_connection(("localhost", _GCS_PORT), 2):
            return
        time.sleep(0.5)


if __name__ == "__main__":
    main()
