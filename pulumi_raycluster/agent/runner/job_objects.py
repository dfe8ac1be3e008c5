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
from ..http_client import NO_REPLY
from ..job_protocol import JOB_CONFIG_KEY, JobConfig, JobSettings, Record, change_record, load_record
from ..kubernetes import ApiError, Kubernetes

T = TypeVar("T")

_RETRY_SECONDS = 0.5


def persistently(call: Callable[[], T]) -> T:
    last_error = ""
    while True:
        try:
            return call()
        except (*NO_REPLY, ValueError, ApiError) as error:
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

    def is_withdrawn(self, run: str) -> bool:
        """Whether the run's Kubernetes Job has been deleted or suspended."""
        job = persistently(lambda: self._kubernetes.get("jobs", run))
        return not job or "deletionTimestamp" in job["metadata"] or bool(job["spec"].get("suspend"))

    def _existing(self, resource: str, name: str) -> dict[str, Any]:
        if not (found := self._kubernetes.get(resource, name)):
            raise ApiError(f"{resource}/{name} is missing")
        return found
