"""The objects that the runner and the guard read and write. Each call rides out an outage of the API server."""

from __future__ import annotations

import base64
import json
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from ..blanking import secret_values
from ..job_protocol import JOB_CONFIG_KEY, JobConfig, JobSettings, Record, Run, change_record, load_record, result_of
from ..kept_log import KeptLog, Progress
from ..kubernetes import API_FAILURES, ApiError, Kubernetes

T = TypeVar("T")

_RETRY_SECONDS = 0.5
#: They fill about half of a ConfigMap.
_KEPT_RESULTS = 1500


def persistently(call: Callable[[], T]) -> T:
    last_error = ""
    while True:
        try:
            return call()
        except API_FAILURES as error:
            if str(error) != last_error and "has been modified" not in str(error):
                logging.warning("Waiting for Kubernetes: %s", error)
            last_error = str(error)
            time.sleep(_RETRY_SECONDS)


class JobObjects:
    def __init__(self, kubernetes: Kubernetes, settings: JobSettings) -> None:
        self._kubernetes, self._settings = kubernetes, settings

    def config(self) -> JobConfig:
        """Reads the config. Its Secret is absent for a moment on each edit, since Pulumi replaces it."""
        secret = persistently(lambda: self._existing("secrets", self._settings.config))
        return cast(JobConfig, json.loads(base64.b64decode(secret["data"][JOB_CONFIG_KEY])))

    def secrets(self, config: JobConfig) -> list[str]:
        """What to blank out of the log."""
        get_secret = partial(self._kubernetes.get, "secrets")
        return [*config["secrets"], *persistently(partial(secret_values, get_secret, config.get("own_secrets", [])))]

    def record(self) -> Record:
        """Reads the record. Unlike the other calls, it raises in an outage."""
        return load_record(self._existing("configmaps", self._settings.record))

    def change_record(self, change: Callable[[Record], object]) -> Record:
        name = self._settings.record
        patch = partial(self._kubernetes.patch, "configmaps", name)
        return persistently(lambda: change_record(self._existing("configmaps", name), change, patch))

    def save_log(self, run: str, text: str, record: Record) -> None:
        def once() -> None:
            saved = self._existing("secrets", self._settings.logs).get("data") or {}
            outdated = dict.fromkeys(saved.keys() - {kept["name"] for kept in record["runs"]})
            data = {**outdated, run: base64.b64encode(text.encode()).decode()}
            self._kubernetes.patch("secrets", self._settings.logs, {"data": data})

        persistently(once)

    def kept_log(self, run: Run) -> KeptLog:
        secret = persistently(partial(self._kubernetes.get, "secrets", run["log"])) if "log" in run else None
        return KeptLog.read(secret, run["uid"]) or KeptLog(Progress(run["uid"]))

    def keep_log(self, secret: str, kept: KeptLog) -> None:
        persistently(partial(self._kubernetes.patch, "secrets", secret, kept.as_secret(), missing_ok=True))

    def save_results(self, record: Record) -> None:
        """Of every requested run that has ended, since some end with no runner."""
        name, runs = self._settings.results, [run for run in record["runs"] if run["ended"] and "id" in run]
        if not runs or not (found := persistently(partial(self._kubernetes.get, "configmaps", name))):
            return
        saved, new = found.get("data") or {}, {run["name"]: json.dumps(result_of(run)) for run in runs}
        oldest = sorted(saved.keys() - new.keys(), key=lambda run: json.loads(saved[run])["ended"])[:-_KEPT_RESULTS]
        change = {"data": {**dict.fromkeys(oldest), **new}}
        persistently(partial(self._kubernetes.patch, "configmaps", name, change, missing_ok=True))

    def _existing(self, resource: str, name: str) -> dict[str, Any]:
        if not (found := self._kubernetes.get(resource, name)):
            raise ApiError(f"{resource}/{name} is missing")
        return found
