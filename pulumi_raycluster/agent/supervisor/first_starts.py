"""Starts each deployment that scales to zero once, as Serve calls one healthy whose constructor has never run.

They take turns, and each is put back to sleep at once, since together they may need more GPUs than the cluster has.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from ..protocol import Config
from .applications import capacity, code_of, deployments, gang_size, name_of, running_count

#: An application and one of its deployments.
Key = tuple[str, str]
#: After this long a deployment that has not gone back to sleep is left to Serve, as it must have requests.
_RELEASE_SECONDS = 120
_SIZES = ("autoscaling_config", "num_replicas")


class FirstStarts:
    def __init__(self) -> None:
        #: Those that have yet to start. The first has its turn.
        self.waiting: list[Key] = []
        #: The settings under which each has been seen running.
        self._started: dict[Key, str] = {}
        self._released_at: dict[Key, float] = {}
        self._gangs: dict[Key, int] = {}

    def follow(
        self,
        wanted: Config,
        last_good: Config | None,
        details: dict[str, Any],
        now: float,
        has_answered: Callable[[str, str], bool] = lambda *_: True,
    ) -> None:
        """For `details` in which every application of `wanted` runs, so that no replica is of an earlier config.

        A deployment keeps its turn until it `has_answered`, so that a model need not load again for its check.
        """
        waited, self.waiting = self.waiting, []
        for application, name, deployment in deployments(details):
            key, settings = (application, name), _settings(wanted, application, name)
            self._gangs[key], is_new = gang_size(deployment), self._started.get(key) != settings
            if running_count(deployment) and is_new and (not _may_sleep(deployment) or has_answered(*key)):
                self._started[key] = settings
                if key in waited:
                    self._released_at[key] = now
            has_run = self._started.get(key) == settings or (last_good and _has_run(last_good, key, settings))
            if _may_sleep(deployment) and capacity(details) and not has_run:
                self.waiting.append(key)

    def minimums(self) -> dict[str, dict[str, int]]:
        return {application: {name: self._gangs[application, name]} for application, name in self.waiting[:1]}

    def released(self, details: dict[str, Any], now: float) -> list[list[str]]:
        """Those that have had their turn, and are to stop unless they have requests."""
        awake = {(application, name) for application, name, found in deployments(details) if found["replicas"]}
        self._released_at = {
            key: since for key, since in self._released_at.items() if key in awake and now - since < _RELEASE_SECONDS
        }
        return sorted(map(list, self._released_at))

    def failure(self, details: dict[str, Any]) -> str | None:
        """Serve does not call it a failed deploy if the first replica of a sleeping deployment cannot start."""
        for application, name, deployment in deployments(details):
            if (application, name) in self.waiting[:1] and deployment["status"] == "UNHEALTHY":
                return f"application {application!r} failed: {deployment['message']}"
        return None


def _may_sleep(deployment: dict[str, Any]) -> bool:
    return bool((deployment["deployment_config"].get("autoscaling_config") or {}).get("min_replicas", 1) == 0)


def _has_run(config: Config, key: Key, settings: str) -> bool:
    return bool(capacity(config["serve"])) and _settings(config, *key) == settings


def _settings(config: Config, application: str, deployment: str) -> str:
    """All that a replica's start depends on."""
    for listed in config["serve"]["applications"]:
        if name_of(listed) == application:
            entry: dict[str, Any] = next((it for it in listed.get("deployments") or [] if it["name"] == deployment), {})
            own = {key: value for key, value in entry.items() if key not in ("name", *_SIZES)}
            return code_of(listed) + json.dumps(own, sort_keys=True)
    return ""
