"""Keeps Serve on the right config: the one asked for, or the last good one if that has failed.

A config is submitted once. Submitting it again would cancel an import that is still in progress.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any

from ..protocol import Application, Config, Failure, Request
from . import applications
from .dashboard import Dashboard, Rejected

#: The pause before a config that ran before is tried again. It doubles with each failure.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 10, 300
#: How long Serve may take to notice a changed setting.
_NOTICE_SECONDS = 5


class ServeReconciler:
    def __init__(
        self,
        dashboard: Dashboard,
        last_good: Config | None,
        failure: Failure | None,
        secrets: set[str],
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        """It blanks `secrets` out of messages, and adds those of each config that it runs or is offered."""
        self._dashboard, self._secrets, self._now = dashboard, secrets, now
        self.last_good, self.failure = last_good, failure
        self.applications: dict[str, Application] = {}
        self.running = False
        self._submitted: Config | None = None
        self._capacity: float = 100
        self._pause: float = _FIRST_PAUSE_SECONDS
        self._retry_at: float | None = None
        #: When Serve was asked to try its failed deployments again.
        self._retried_at: float | None = None
        #: What Serve listed just after the last submission.
        self._expected: dict[str, Any] | None = None

    @property
    def config_digest(self) -> str | None:
        return self._submitted["digest"] if self._submitted else None

    @property
    def _last_good_fails(self) -> bool:
        return bool(self.failure and self.last_good and self.failure["config"] == self.last_good["digest"])

    def step(
        self,
        offered: Config | None,
        request: Request | None,
        is_at_size: Callable[[Config, dict[str, Any]], bool] = lambda *_: True,
        run_checks: Callable[[Config], bool] = lambda _: True,
        resized: Callable[[dict[str, Any], dict[str, Any]], dict[str, Any]] = lambda serve, _: serve,
    ) -> dict[str, Any]:
        """Looks at Serve, acts if it must, and returns Serve's details. A good config runs and passes its checks."""
        self.running = False
        if self._forget_failure(request):
            self._expected = None  # Forces a submission, in a later step if the dashboard fails this one.
        target = self._choose(offered, request)
        details = self._dashboard.serve_details()
        if target is None:
            return details
        if self._last_good_fails and target != self.last_good:
            self.failure = None
        self._secrets.update(target["secrets"], offered["secrets"] if offered else ())
        serve = resized(target["serve"], details)
        outdated = target["digest"] != self.config_digest or applications.capacity(serve) != self._capacity
        if outdated or _deployed_configs(details) != self._expected:
            details = self._replace(target, serve, details, request)
        self.applications = applications.summarise(details, self._secrets)
        if target["digest"] != self.config_digest:
            return details

        message = applications.failure_message(self.applications)
        if message:
            self._fail(target, request, message)
        if target == self.last_good and (message or applications.given_up(details)):
            # It ran before, so the cause is probably a passing one, such as a download.
            self._retry_after_a_pause()
        elif self._all_running(target):
            self._pause, self._retry_at = _FIRST_PAUSE_SECONDS, None
            if self._last_good_fails:
                self.failure = None
            self.running = is_at_size(target, details)
            if self.running and run_checks(target):
                self.last_good = target
        return details

    def reject(self, digest: str, request: Request | None, message: str) -> None:
        """Goes back from that config, if it is running and is not the last good one."""
        can_go_back = self.last_good and self.last_good["digest"] != digest
        if can_go_back and self._submitted and self._submitted["digest"] == digest:
            self._fail(self._submitted, request, message)

    def give_up(self, request: Request | None, message: str, *, in_request: bool = False) -> None:
        """Counts the config that runs as failed, for a reason that Serve does not count."""
        if self._submitted and not self.failure:
            self._fail(self._submitted, request, applications.clean(message, self._secrets))
            if self.failure and in_request:
                self.failure["in_request"] = True

    def _forget_failure(self, request: Request | None) -> bool:
        if not self.failure or not request or not request["config"] or request["id"] == self.failure["request"]:
            return False
        retry = self.failure["config"] == request["config"]
        self.failure = None
        return retry

    def _choose(self, offered: Config | None, request: Request | None) -> Config | None:
        """`offered` is absent for a moment on each edit, since Pulumi replaces the Secret."""
        for config in (offered, self._submitted):
            asked = config and (request is None or request["config"] == config["digest"])
            if config and asked and not (self.failure and self.failure["config"] == config["digest"]):
                return config
        return self.last_good or self._submitted or (None if self.failure else offered)

    def _replace(
        self, target: Config, serve: dict[str, Any], details: dict[str, Any], request: Request | None
    ) -> dict[str, Any]:
        listed = applications.declared(details)
        if any(listed[name]["status"] == "DELETING" for name in applications.names_in(target["serve"]) & listed.keys()):
            self._submitted = None
            return details
        self._submitted, self._retry_at = None, None
        serve = applications.with_agent_path(applications.in_fixed_order(serve))
        # Only the deployments that Serve has given up start again. The application's other models keep serving.
        retrying = applications.with_retries(serve, details)
        try:
            if retrying != serve and self._retried_at is None:
                logging.info("trying the failed deployments of config %s again", target["digest"])
                details, self._retried_at = self._submit(retrying), self._now()
            elif retrying == serve or self._now() - (self._retried_at or 0) > _NOTICE_SECONDS:
                logging.info("submitting config %s", target["digest"])
                details, self._submitted, self._retried_at = self._submit(serve), target, None
        except Rejected as error:
            self._fail(target, request, f"Serve refused the config: {applications.clean(str(error), self._secrets)}")
        return details

    def _submit(self, serve: dict[str, Any]) -> dict[str, Any]:
        self._expected = None
        self._dashboard.submit(serve)
        self._capacity = applications.capacity(serve)
        details = self._dashboard.serve_details()
        self._expected = _deployed_configs(details)
        return details

    def _retry_after_a_pause(self) -> None:
        if self._retry_at is None:
            self._retry_at = self._now() + self._pause
        elif self._now() >= self._retry_at:
            self._pause, self._expected = min(2 * self._pause, _LONGEST_PAUSE_SECONDS), None

    def _fail(self, config: Config, request: Request | None, message: str) -> None:
        if not self.failure:
            logging.error("config %s failed: %s", config["digest"], message)
            self.failure = Failure(config=config["digest"], request=request["id"] if request else None, message=message)

    def _all_running(self, target: Config) -> bool:
        statuses = {name: app["status"] for name, app in self.applications.items()}
        return statuses == dict.fromkeys(applications.names_in(target["serve"]), "RUNNING")


def _deployed_configs(details: dict[str, Any]) -> dict[str, Any]:
    """Changes when the head has lost its state, or someone else has submitted a config."""
    listed = applications.declared(details).items()
    return {name: app.get("deployed_app_config") for name, app in listed if app["status"] != "DELETING"}
