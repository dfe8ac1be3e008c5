"""The agent's loop: read what `pulumi up` asks for, reconcile Serve with it, and report."""

from __future__ import annotations

import base64
import json
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, cast

from .. import protocol
from ..blanking import secret_values
from ..kubernetes import API_FAILURES, Kubernetes, ReportWriter
from ..protocol import Config, RayNode, Report, Request, SecretReference, Settings, TrafficSplit
from ..proxy_protocol import ControllerOverrides
from ..ray_names import EVICTIONS, FIRST_STARTS, MINIMUMS, WORKER_PROXIES
from ..tally import Tally
from .applications import clean, ports, replica_nodes, service_address, worker_nodes
from .budget import DisruptionBudget, Workers
from .checker import Checker
from .dashboard import Dashboard, Rejected, Unavailable
from .evictions import Evictions
from .features import needed_for_traffic, refusal, warnings
from .first_starts import FirstStarts
from .hold_judge import HoldJudge
from .log_collector import LogCollector
from .minimums import Minimums, carry_over
from .model_checker import ModelChecker
from .named_workers import NamedWorkers
from .observer import Observer, Sight
from .old_head import stop_if_replaced, tell_old_head
from .proxy_tracker import ProxyTracker
from .serve_reconciler import ServeReconciler
from .stepper import Stepper, step_obstacle

_BUSY_SECONDS = 0.2
_IDLE_SECONDS = 2
#: How long the agent keeps looking often after the last change that it saw. Each look costs the head some CPU.
_ALERT_SECONDS = 30
#: How long the minimums outlast the switch. Serve's metrics lag, and would still call the generation idle.
_HANDOVER_SECONDS = 60
#: How often the user's own Secrets are read again, as they may be rotated.
_OWN_SECRETS_SECONDS = 60
_ABANDONED_TRIAL_SECONDS = 60
_HOLD_TALLY_SECONDS = 10


class Supervisor:
    def __init__(
        self,
        settings: Settings,
        head_uid: str,
        kubernetes: Kubernetes,
        dashboard: Dashboard,
        changed: threading.Event,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        """`changed` is set whenever there is news for the next step."""
        self._settings, self._head_uid, self._now = settings, head_uid, now
        self._kubernetes, self._dashboard, self._changed = kubernetes, dashboard, changed
        self._status = self._kubernetes.watch("configmaps", settings.status, self._changed)
        self._config = self._kubernetes.watch("secrets", settings.config, self._changed)
        self._service = self._kubernetes.watch("services", settings.serve_service, self._changed)
        self._proxies = ProxyTracker(self._should_drain, self._split, now)
        self._hold = HoldJudge(kubernetes, settings.cluster, settings.status)
        self.observer = Observer(kubernetes, dashboard, settings.cluster, now)
        self._stepper = Stepper(self._dashboard, self._proxies)
        self._workers, self._budget = Workers(self._dashboard), DisruptionBudget()
        self._named_workers = NamedWorkers(self._kubernetes, settings.cluster)
        self._minimums, self._first_starts = Minimums(), FirstStarts()
        #: The request under which the generation last had the traffic. Its minimums have done their work.
        self._served: Request | None = None
        self._hold_until = 0.0
        self._checker, self._models = Checker(self._changed.set), ModelChecker(self._changed.set)
        self._evictions = Evictions(self._dashboard)
        self._logs = LogCollector(self._dashboard, partial(self._save, protocol.COLLECTED_LOGS_KEY))
        self._reconciler: ServeReconciler | None = None
        self._saved: Config | None = None
        self._saved_error: str | None = None
        self._secrets: set[str] = set()
        self._own_secrets_read: tuple[list[SecretReference], float] = [], 0
        self._min_available: int | None = None
        self._reports = ReportWriter(kubernetes, settings.status, protocol.REPORT_KEY)
        self._changed_at = self._tallied_at = self._trial_changed_at = 0.0
        self._trial: TrafficSplit | None = None

    def step(self) -> float:
        """Returns how long the next may wait if there is no news."""
        self._changed.clear()
        if self._status.loaded and self._config.loaded:
            self._read_step()
            self._read_secrets()
            self._follow_hold()
            self._reconciler = self._reconciler or self._resume()
            report, details = self._reconcile_and_observe(self._reconciler)
            # Before any write, whose failure must not freeze the metrics.
            self.observer.follow(self._sight(report, details))
            self._save_last_good(self._reconciler.last_good)
            self._save_stream_error()
            if report != self._reports.written:
                self._changed_at = self._now()
            self._reports.write(report, self._now())
            self._logs.answer(self._status.entry(protocol.LOGS_REQUEST_KEY), report["nodes"], list(self._secrets))
            self._direct_proxies(report, details)
            self._follow_named_workers(report["nodes"])
        settled = self._reports.written.get("running") and not self._reports.written["drain"]
        settled = settled and not self._status.entry(protocol.CANARY_KEY) and not self._proxies.step
        settled = settled and not self._proxies.leaving()
        alert = not settled and self._now() - self._changed_at < _ALERT_SECONDS
        return _BUSY_SECONDS if alert else _IDLE_SECONDS

    def _read_secrets(self) -> None:
        """Reads the values to blank. They are never forgotten, as an application's messages outlive its config."""
        config = _secret_entry(self._config.value, protocol.CONFIG_KEY) or {}
        self._secrets.update(config.get("secrets", []))
        references, (known, read_at) = config.get("own_secrets", []), self._own_secrets_read
        if references != known or self._now() - read_at >= _OWN_SECRETS_SECONDS:
            # While the API server is away, or the Role lags behind the config, Serve must still be looked after.
            with suppress(*API_FAILURES):
                self._secrets |= secret_values(partial(self._kubernetes.get, "secrets"), references)
                self._own_secrets_read = references, self._now()

    def _follow_named_workers(self, nodes: list[RayNode]) -> None:
        if (_secret_entry(self._config.value, protocol.CONFIG_KEY) or {}).get("named_workers"):
            self._named_workers.step(nodes, self._now())

    def _read_step(self) -> None:
        step = self._status.entry(protocol.STEP_KEY)
        if step and not step["forward"] and self._selection() == self._settings.cluster:
            # The rollout has reached its end, and autoscaling must go on even if `pulumi up` has been killed.
            self._kubernetes.patch("configmaps", self._settings.status, {"data": {protocol.STEP_KEY: None}})
            step = None
        self._proxies.step = step
        request = self._status.entry(protocol.REQUEST_KEY) or {}
        # With no Service, as during `destroy`, there is no load balancer to wait for.
        self._proxies.balancer_seconds = request.get("balancer_seconds", 0) if self._service.value else 0

    def _follow_hold(self) -> None:
        hold, failure = self._status.entry(protocol.HOLD_KEY), self._status.entry(protocol.HOLD_FAILURE_KEY)
        self._hold.follow(hold, failure, self._proxies.tally() if hold else None, self._now())

    def _sight(self, report: Report, details: dict[str, Any]) -> Sight:
        request, step, serving = self._status.entry(protocol.REQUEST_KEY), self._proxies.step, self._selection()
        serves, waits = serving == self._settings.cluster, self._status.entry(protocol.WAITS_KEY)
        split, failure = self._proxies.canary(), self._status.entry(protocol.HOLD_FAILURE_KEY)
        is_at_rest, hold = not step if serves else waits, report.get("hold")
        return Sight(
            report=report,
            details=details,
            service=self._service.value,
            serving=serving,
            is_in_use=serves or waits == "held" or bool(step),
            share=split["share"] if split else step["forward"]["share"] if step and step["forward"] else 0,
            hold_failure=failure if failure and hold and failure["hold"] == hold["id"] else None,
            pending=None if is_at_rest else [request, step, serving],
            patience=(request or {}).get("start_seconds", math.inf),
        )

    def _split(self) -> TrafficSplit | None:
        """A run's trial comes first, unless the run was killed and has left it behind."""
        trial: TrafficSplit | None = self._status.entry(protocol.CANARY_KEY)
        if trial != self._trial:
            self._trial, self._trial_changed_at = trial, self._now()
        is_renewed = trial and self._now() - self._trial_changed_at < _ABANDONED_TRIAL_SECONDS
        return trial if is_renewed else self._hold.split or trial

    def _reported_tally(self) -> Tally | None:
        """A hold lasts for days, and each change of the report is a write."""
        written, tally = self._reports.written.get("tally"), self._proxies.tally()
        is_lasting = self._hold.split and self._split() == self._hold.split
        if is_lasting and self._now() - self._tallied_at < _HOLD_TALLY_SECONDS:
            return cast("Tally | None", written)
        self._tallied_at = self._now()
        return tally

    def _should_drain(self) -> bool:
        step = self._proxies.step
        takes_a_share = step and not step["drains"] and not step["forward"]
        return self._selection() not in (None, self._settings.cluster) and not takes_a_share

    def _direct_proxies(self, report: Report, details: dict[str, Any]) -> None:
        adds_proxies = WORKER_PROXIES not in self._proxies.unavailable
        needed = self._workers.find_needed(details, report["nodes"], self._now(), can_add_proxies=adds_proxies)
        step, with_proxy = self._proxies.step, self._named_workers.in_gang
        if step:
            # Serve would end a proxy that has lost its replicas, as it does not count the requests that it forwards.
            with_proxy = worker_nodes(details, report["nodes"])
        if details:
            self._follow_evictions(details, report["nodes"])
            for_step = self._stepper.overrides(step, details) if step else None
            sizes = for_step["sizes"] if for_step else self._minimums.counts
            vacated = [node["id"] for node in report["nodes"] if step and node["pod"] in step["vacating"]]
            self._proxies.overrides = ControllerOverrides(
                # The sizes come last, as they may take every GPU.
                minimums=self._first_starts.minimums() or sizes,
                released=self._first_starts.released(details, self._now()),
                proxy_nodes=sorted(self._workers.with_shards | with_proxy),
                nodes_to_drain=vacated + self._evictions.nodes_to_drain,
                moves=self._evictions.moves,
                stop_seconds=step["stop_seconds"] if step else self._evictions.stop_seconds,
                balancer_seconds=self._proxies.balancer_seconds,
                step=for_step,
            )
            self._proxies.ports = ports(details)
            tls = bool((details.get("http_options") or {}).get("ssl_certfile"))
            self._proxies.service = service_address(self._service.value, self._proxies.ports, tls)
        if details and adds_proxies:
            needed |= with_proxy  # The budget counts every Ready worker, the spare ones too.
        self._size_budget(report, needed)

    def _follow_evictions(self, details: dict[str, Any], nodes: list[RayNode]) -> None:
        leaving = self._proxies.leaving()
        if EVICTIONS in self._proxies.unavailable:
            self._proxies.emptied = set(leaving)
        elif nodes:
            with suppress(Unavailable):
                self._proxies.emptied = self._evictions.follow(leaving, details, nodes, self._now())

    def _resume(self) -> ServeReconciler:
        """Takes up where the agent before this one left off."""
        self._saved = _secret_entry(self._kubernetes.get("secrets", self._settings.last_good), protocol.CONFIG_KEY)
        earlier = self._status.entry(protocol.REPORT_KEY) or {}
        self._checker.verdict = earlier.get("verdict")
        # With a new request, it is `pulumi up` that has started the head.
        request = (self._status.entry(protocol.REQUEST_KEY) or {}).get("id")
        is_new_head = earlier.get("head_uid") not in (None, self._head_uid)
        self.observer.is_new_head = is_new_head and earlier.get("request") == request
        # No sooner, or a proxy would be told that it has no share to forward.
        self._proxies.listen(self._settings.agent_port, partial(stop_if_replaced, self._dashboard, self._head_uid))
        tell_old_head(earlier, self._head_uid, self._settings.agent_port)
        return ServeReconciler(self._dashboard, self._saved, earlier.get("failure"), self._secrets, self._now)

    def _apply(self, reconciler: ServeReconciler, offered: Config | None, request: Request | None) -> dict[str, Any]:
        selected, step = self._selection() == self._settings.cluster, self._proxies.step
        checks = _secret_entry(self._config.value, protocol.CHECKS_KEY)

        def run_checks(config: Config) -> bool:
            routes = {route for app in reconciler.applications.values() if (route := app["route_prefix"])}
            return self._checker.run({**config, "secrets": list(self._secrets)}, request, checks, routes, selected)

        def resized(serve: dict[str, Any], details: dict[str, Any]) -> dict[str, Any]:
            return self._stepper.config(step, serve, details) if step else serve

        def is_at_size(config: Config, details: dict[str, Any]) -> bool:
            models, run = self._models, request["id"] if request else None
            with_secrets: Config = {**config, "secrets": list(self._secrets)}
            models.follow(with_secrets, reconciler.last_good, details, run=run, has_checks=bool(checks))
            self._first_starts.follow(config, reconciler.last_good, details, self._now(), models.has_answered)
            heard, is_next = self._proxies.expect_head(), self._takes_traffic_next(config, reconciler, request)
            if message := models.problem or self._refusal(details, old_sizes, is_next=is_next):
                reconciler.give_up(request, message, in_request=bool(models.problem))
                self._first_starts.waiting = []
                return False
            # Until the head's proxy has reported, nobody knows what this Ray lacks.
            if self._first_starts.waiting or (is_next and not heard):
                return False
            if step:
                return self._stepper.is_at_size(step, details) and models.have_all_answered()
            has_size = selected or carry_over(old_sizes, details).reached or MINIMUMS in self._proxies.unavailable
            return has_size and models.have_all_answered()

        old_sizes = self._sizes_to_hold(request, selected)
        verdict = self._checker.verdict
        if verdict and verdict["problem"] and request and verdict["request"] == request["id"]:
            message = f"check {verdict['passed'] + 1} failed: {verdict['problem']}"
            reconciler.reject(verdict["subject"][0], request, message)
        details = reconciler.step(offered, request, is_at_size, run_checks, resized)
        if failure := self._first_starts.failure(details):
            reconciler.give_up(request, failure)
            self._first_starts.waiting = []
        self._minimums = carry_over(old_sizes, details)
        for (application, name), count in () if selected or step else self._minimums.to_scale.items():
            self._dashboard.scale(application, name, count)
        return details

    def _takes_traffic_next(self, config: Config, reconciler: ServeReconciler, request: Request | None) -> bool:
        """Whether `pulumi up` is waiting to give this generation the traffic."""
        has_had_it = self._selection() == self._settings.cluster or (request and request == self._served)
        if has_had_it or not self._service.loaded:
            return False
        # With no Service at all, one that has run this config before may be the one that served.
        return config != reconciler.last_good or self._selection() is not None

    def _refusal(self, details: dict[str, Any], old_sizes: dict[str, dict[str, int]], *, is_next: bool) -> str | None:
        """Says which feature the config needs that this Ray cannot provide, if there is one."""
        if not (unavailable := self._proxies.unavailable):
            return None
        # Only a config that has never run has first starts to make, so the last good one is never refused for them.
        needed = {FIRST_STARTS} if self._first_starts.waiting else set()
        if is_next:
            needed |= needed_for_traffic(details, old_sizes, haproxy=self._proxies.behind_haproxy)
            if WORKER_PROXIES in unavailable and self._needs_proxies(details):
                needed.add(WORKER_PROXIES)
        return refusal(needed, unavailable)

    def _needs_proxies(self, details: dict[str, Any]) -> bool:
        """Whether a worker is in a gang or holds only shards. It looks afresh, as this step's report may pass it."""
        if details.get("proxy_location") == "HeadOnly":
            return False
        nodes = self._dashboard.nodes()
        self._follow_named_workers(nodes)
        without_replicas = worker_nodes(details, nodes) - replica_nodes(details)
        return bool(self._named_workers.in_gang or without_replicas & self._dashboard.occupied_nodes())

    def _sizes_to_hold(self, request: Request | None, selected: bool) -> dict[str, dict[str, int]]:
        if selected:
            self._served = request
        elif request != self._served:
            self._hold_until = self._now() + _HANDOVER_SECONDS
        return request["floors"] if request and self._now() < self._hold_until else {}

    def _reconcile_and_observe(self, reconciler: ServeReconciler) -> tuple[Report, dict[str, Any]]:
        request, ping = self._status.entry(protocol.REQUEST_KEY), self._status.entry(protocol.PING_KEY)
        offered: Config | None = _secret_entry(self._config.value, protocol.CONFIG_KEY)
        details: dict[str, Any] = {}
        nodes: list[RayNode] = []
        problem = self._config.problem or self._service.problem
        try:
            # Asked before the raylet is up, Serve's end of the dashboard sleeps for whole seconds.
            if not reconciler.config_digest and not self._dashboard.nodes():
                raise Unavailable("Ray has no node yet")
            details = self._apply(reconciler, offered, request)
            nodes = self._dashboard.nodes()
        except (Unavailable, Rejected) as error:
            reconciler.running = False
            problem = clean(str(error), self._secrets)
        proxies = {proxy.get("node_ip"): proxy["status"] for proxy in (details.get("proxies") or {}).values()}
        listening = [node for node in nodes if proxies.get(node["ip"]) in ("HEALTHY", "DRAINING")]
        step, progress, unavailable = self._proxies.step, None, self._proxies.unavailable
        with suppress(Unavailable):
            progress = step and self._stepper.report(step, details, nodes, listening, self._now())
        report = Report(
            format=protocol.FORMAT,
            heartbeat="",
            head_uid=self._head_uid,
            request=request["id"] if request else None,
            ping=ping,
            problem=problem,
            nodes=nodes,
            config=reconciler.config_digest,
            running=reconciler.running,
            failure=reconciler.failure,
            applications=reconciler.applications if details else {},
            proxies={str(ip): status for ip, status in proxies.items()},
            drain=self._proxies.drain(listening) if self._proxies.should_drain() else None,
            verdict=self._checker.verdict and self._checker.verdict.copy(),
            tally=self._reported_tally(),
            proxy_location=details.get("proxy_location"),
            warnings=[*self._minimums.warnings, *self._models.warnings, *warnings(unavailable)],
            collects_logs=True,
            readies_gang=WORKER_PROXIES not in unavailable,
            step_obstacle=step_obstacle(self._proxies),
            step=progress or None,
            untried=[list(key) for key in self._first_starts.waiting],
            asking=self._models.asking,
            unavailable=unavailable,
            hold=self._hold.report(),
        )
        return report, details

    def _save_last_good(self, config: Config | None) -> None:
        if config and config != self._saved:
            self._save(protocol.CONFIG_KEY, config)
            self._saved = config

    def _save_stream_error(self) -> None:
        """One for each canary, as its streams may fail many times a second."""
        if bool(error := self._proxies.stream_error) != bool(self._saved_error):
            self._save(protocol.STREAM_ERROR_KEY, error)
            self._saved_error = error

    def _save(self, key: str, value: object) -> None:
        data = {key: base64.b64encode(json.dumps(value).encode()).decode()}
        self._kubernetes.patch("secrets", self._settings.last_good, {"data": data})

    def _size_budget(self, report: Report, workers: set[str]) -> None:
        start_seconds = (self._status.entry(protocol.REQUEST_KEY) or {}).get("start_seconds", 0)
        lag, step = self._proxies.balancer_seconds, self._proxies.step["id"] if self._proxies.step else None
        wanted = self._budget.min_available(workers, report, start_seconds, self._now(), lag, step)
        if wanted != self._min_available:
            self._kubernetes.patch("poddisruptionbudgets", self._settings.budget, {"spec": {"minAvailable": wanted}})
            self._min_available = wanted

    def _selection(self) -> str | None:
        service = self._service.value
        return (service["spec"].get("selector") or {}).get("ray.io/cluster") if service else None


def _secret_entry(secret: dict[str, Any] | None, key: str) -> Any:
    data = ((secret or {}).get("data") or {}).get(key)
    return json.loads(base64.b64decode(data)) if data else None
