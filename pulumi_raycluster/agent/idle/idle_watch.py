"""Suspends a cluster that has had no job, actor or client for a while, and brings its workers back when it wakes."""

from __future__ import annotations

import json
import logging
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

from ..events import Subject
from ..idle_protocol import IDLE_SETTINGS_VARIABLE, IDLENESS_KEY, SLEEP_KEY, WANTED_KEY, Idleness, IdleSettings, Sleep
from ..kubernetes import Kubernetes, json_entry
from ..lease import compare_and_swap
from ..protocol import timestamp
from ..scaler_protocol import SCALER_REPORT_KEY
from ..supervisor.dashboard import Dashboard, Unavailable

_LOOK_SECONDS = 5
_PAUSE_SECONDS = 30


class IdleWatch:
    def __init__(
        self,
        settings: IdleSettings,
        head_uid: str,
        kubernetes: Kubernetes,
        dashboard: Dashboard,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self._cluster, self._head_uid, self._kubernetes = settings.cluster, head_uid, kubernetes
        self._dashboard, self._now, self._status = dashboard, now, f"{settings.cluster}-status"
        #: What has last happened, and since when nothing more has. None while the cluster works or cannot be read.
        self._history: object = None
        self._quiet_since = self._asked_at = now()

    def step(self) -> float:
        """Returns how long to wait for the next."""
        is_due = False
        try:
            status = self._kubernetes.get("configmaps", self._status) or {}
            idleness: Idleness | None = json_entry(
                self._kubernetes.get("configmaps", f"{self._cluster}-idle"), IDLENESS_KEY
            )
            if not status or not idleness:
                self._history = None
            elif sleep := json_entry(status, SLEEP_KEY):
                self._go_on(status, sleep, idleness)
                return 0.5
            else:
                # A pause that is reported already would pass for the answer to this sleep.
                is_due = self._idle_seconds(status) >= idleness["seconds"] and not self._is_paused(status, idleness)
        except BaseException:
            self._history = None
            raise
        if not (idleness and is_due):
            return _LOOK_SECONDS
        # The autoscaler's heartbeat may come between, which must not start the idle time afresh.
        sleep = Sleep(since=timestamp(), head=idleness["head"], head_uid=self._head_uid, pods=idleness["pods"])
        self._asked_at = self._now()
        self._kubernetes.patch("configmaps", self._status, compare_and_swap(status, SLEEP_KEY, json.dumps(sleep)))
        return 0

    def _is_paused(self, status: dict[str, Any], idleness: Idleness) -> bool:
        return idleness["has_autoscaler"] and bool((json_entry(status, SCALER_REPORT_KEY) or {}).get("paused"))

    def _idle_seconds(self, status: dict[str, Any]) -> float:
        history = self._read_history(status)
        if history is None or history != self._history:
            self._history, self._quiet_since = history, self._now()
        return self._now() - self._quiet_since

    def _read_history(self, status: dict[str, Any]) -> object:
        try:
            last_work = self._dashboard.last_work()
        except Unavailable:
            return None
        return None if last_work is None else [last_work, json_entry(status, WANTED_KEY)]

    def _go_on(self, status: dict[str, Any], sleep: Sleep, idleness: Idleness) -> None:
        """A sidecar that restarts has no history, and so wakes the cluster again."""
        if self._is_stopping(sleep):
            return
        if sleep["head_uid"] != self._head_uid or not self._is_still_idle(status):
            self._wake(sleep, idleness)
        elif idleness["has_autoscaler"] and not self._is_paused(status, idleness):
            # It would bring back the workers of its minimums.
            if self._now() - self._asked_at > _PAUSE_SECONDS:
                logging.warning("the autoscaler does not pause, so the cluster stays awake")
                self._wake(sleep, idleness)
        else:
            for workload in idleness["workers"]:
                self._kubernetes.scale(workload["resource"], workload["name"], 0)
            if self._is_still_idle(status):
                self._note(sleep, "Asleep", f"{self._cluster} has been idle for {idleness['seconds']:g} seconds.")
                self._kubernetes.scale("statefulsets", sleep["head"], 0)

    def _is_stopping(self, sleep: Sleep) -> bool:
        scale = self._kubernetes.get("statefulsets", f"{sleep['head']}/scale")
        return not scale or not scale["spec"].get("replicas")

    def _is_still_idle(self, status: dict[str, Any]) -> bool:
        return self._history is not None and self._read_history(status) == self._history

    def _wake(self, sleep: Sleep, idleness: Idleness) -> None:
        for workload in idleness["workers"]:
            scale = self._kubernetes.get(workload["resource"], f"{workload['name']}/scale")
            if scale and scale["spec"].get("replicas", 0) < workload["size"]:
                self._kubernetes.scale(workload["resource"], workload["name"], workload["size"])
        self._kubernetes.patch("configmaps", self._status, {"data": {SLEEP_KEY: None}})
        self._history = None
        if sleep["head_uid"] != self._head_uid:
            self._note(sleep, "Awake", f"{self._cluster} has been asleep since {sleep['since']}, and starts again.")

    def _note(self, sleep: Sleep, reason: str, message: str) -> None:
        if scale := self._kubernetes.get("statefulsets", f"{sleep['head']}/scale"):
            self._kubernetes.note(Subject("StatefulSet", sleep["head"], scale["metadata"]["uid"]), reason, message)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    # Process 1 ignores a signal that it has no handler for. No error ends it, since that would make the head unready.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    settings = IdleSettings(**json.loads(os.environ[IDLE_SETTINGS_VARIABLE]))
    watch = IdleWatch(
        settings, os.environ["POD_UID"], Kubernetes(settings.namespace), Dashboard(settings.dashboard_port)
    )
    while True:
        try:
            time.sleep(watch.step())
        except Exception as error:
            logging.error("%s: %s", type(error).__name__, error)
            time.sleep(_LOOK_SECONDS)


if __name__ == "__main__":
    main()
