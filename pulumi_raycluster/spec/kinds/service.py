"""The arguments of a RayService."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ..balancers import balancer_seconds
from ..checks.component import check_cluster, check_labels_and_files
from ..checks.endpoints import check_gateway, check_serve_ingress
from ..checks.llm import check_llm
from ..checks.serve import check_serve
from ..cluster import Cluster
from ..documents import load_document
from ..endpoints import NAME, Gateway, Ingress, ServiceOptions
from ..fields import Accepts, Model, Seconds, Switch, matching
from ..groups import SIZES
from ..guards import Canary, Check
from ..llm.applications import llm_applications
from ..llm.sources import hub_models
from ..marks import (
    ADDS_RESOURCES,
    DERIVED,
    FEATURE,
    INTERPRETED,
    LIVE,
    MAY_BE_SECRET,
    MOVES_PORTS,
    PLAIN,
    USER_DATA,
    Inside,
    affects,
)
from ..models import CachedModel
from ..placeholders import UNKNOWN
from ..problems import ANY, Problem
from ..replicas import check_replicas
from ..serve import ServeConfig
from ..stepwise import Stepwise, check_stepwise
from ..tree import dig
from .base import NAME_RULE, Component, ServeService

_LEAST_DRAIN_SECONDS = 10
_LEAST_GO_BACK_SECONDS = 30


class Drain(Model):
    """How long the old pods stay after a rollout has moved the traffic, so that they can finish their requests."""

    load_balancer_delay_seconds: Seconds | None = None
    """How long your load balancer takes to use a new pod, or to drop an old one. Both versions get requests for that
    long before the switch, and the old pods stay that long after it. By default it is 60 with a Gateway, a cloud's
    Ingress or a Service of type LoadBalancer, and 180 with an AWS NLB. With none of those, the switch is immediate and
    the old pods stay for 10 seconds."""
    deadline_seconds: Seconds = 300
    """The longest time that the old pods stay, unless a load balancer's default delay is longer. Requests that are
    still open then are cut. 0 turns the drain off."""


class HeadFailover(Model):
    """Replaces a head whose node cannot be reached. A lease keeps the old head from running beside the new one."""

    lease_seconds: Annotated[Seconds, Field(ge=10)] = 30
    """How long the head keeps running while it cannot reach the Kubernetes API server. A new head waits as long."""


def _serve_data(value: Any) -> Any:
    data = load_document(value) if isinstance(value, str) and value != UNKNOWN else value
    if not isinstance(data, dict):
        raise ValueError("is not a Serve config; give a dict, YAML text, or the path of a .yaml or .json file")
    return data


_DIRECT_INGRESS, _THROUGHPUT = "RAY_SERVE_ENABLE_DIRECT_INGRESS", "RAY_SERVE_THROUGHPUT_OPTIMIZED"
_APP, _DEPLOYMENT = "applications.*", "applications.*.deployments.*"
_Gateway = Annotated[Gateway, affects("serve-route"), affects("serve-grpc-route")]
_ServeData = Annotated[
    dict[str, Any],
    MOVES_PORTS,
    Inside(INTERPRETED, "http_options", "grpc_options", "proxy_location"),
    Inside(LIVE, "target_capacity", f"{_DEPLOYMENT}.num_replicas"),
    Inside(LIVE, f"{_DEPLOYMENT}.autoscaling_config", f"{_DEPLOYMENT}.user_config"),
    Inside(MAY_BE_SECRET, "http_options.ssl_keyfile_password", f"{_APP}.args.*", f"{_APP}.runtime_env.*"),
    Inside(MAY_BE_SECRET, f"{_DEPLOYMENT}.user_config", f"{_DEPLOYMENT}.ray_actor_options.runtime_env.*"),
    Inside(USER_DATA, "**.args", "**.user_config"),
]


class RayServiceSpec(Component):
    """Ray Serve applications on a Ray cluster, upgraded without losing a request."""

    kind = "RayService"
    cluster_path = ("cluster",)

    name: Annotated[str, matching(NAME, 47, NAME_RULE)]
    """The prefix of every Kubernetes object's name. By default it is the Pulumi resource's name."""
    cluster: Annotated[Cluster, PLAIN]
    """The Ray cluster that runs the applications. A rollout starts a new one, which is called a generation."""
    serve: Annotated[_ServeData, BeforeValidator(_serve_data), Accepts(dict[str, Any], str, PurePath)]
    """Ray's own Serve config, as a dict, YAML text or the path of a file."""
    strategy: Annotated[Literal["blue_green", "stepwise", "recreate", "none"], LIVE] = "blue_green"
    """How new pods replace old ones. `blue_green` starts them beside the old ones, `stepwise` replaces a few at a time,
    `recreate` stops the old ones first, and `none` refuses any edit that needs new pods."""
    stepwise: Annotated[Stepwise, LIVE] = Field(default_factory=Stepwise)
    """How many workers the strategy `stepwise` may add or take away at a time."""
    update_serve_in_place: Annotated[bool, LIVE] = False
    """Applies application edits to the running pods, as KubeRay does. A broken edit can then cause an outage."""
    serve_on_head: bool = True
    """Whether the head pod takes Serve traffic. To keep replicas off it, set its `num-cpus` start flag to 0."""
    serve_service: Annotated[ServeService, PLAIN, LIVE] = Field(default_factory=ServiceOptions)
    """Settings of the Service `<name>-serve-svc`."""
    ingress: Annotated[Ingress | None, PLAIN, ADDS_RESOURCES, LIVE, affects("serve-ingress")] = None
    """An Ingress to the Serve applications."""
    gateway: Annotated[_Gateway | None, PLAIN, ADDS_RESOURCES, LIVE] = None
    """Routes to the Serve applications from a Gateway that exists. `up` waits until it has accepted them."""
    checks: Annotated[list[Check], LIVE, affects("serve-config")] = Field(default_factory=list)
    """Requests that a new version must answer correctly before it gets any traffic. They also run after an edit to the
    running pods' Serve config, which is undone if one fails."""
    canary: Annotated[Switch[Canary], FEATURE, LIVE] = None
    """True, or settings, tries a new version on a share of the real requests before it gets all the traffic."""
    drain: Annotated[Drain, LIVE] = Field(default_factory=Drain)
    """How long the old pods may take to finish their requests after a rollout has moved the traffic."""
    keep_failed_seconds: Annotated[Seconds, LIVE] = 0
    """How long the pods of a failed rollout keep running, with their GPUs, so that you can inspect them. Kubernetes
    then removes them."""
    keep_previous_seconds: Annotated[Seconds, LIVE] = 0
    """How long the old generation keeps its pods after a blue/green rollout, so that a revert takes only seconds."""
    go_back_after_seconds: Annotated[Seconds, LIVE] = 600
    """How long a rollout may get no sign of `up`, as after a cancelled run, before the cluster goes back to one
    generation by itself. 0 turns that off."""
    head_failover: Annotated[Switch[HeadFailover], FEATURE] = None
    """With `fault_tolerance`, True or settings replaces a head whose node is lost. The cost is that the head stops
    whenever it cannot reach the Kubernetes API server for longer than `lease_seconds`. Without `fault_tolerance` you do
    not need it, as the head is replaced anyway unless `pod_template` gives it a grace period."""
    packed_llm_configs: Annotated[dict[str, Any], DERIVED] = Field(default_factory=dict)
    """The model configs in packed files, by digest, since the spec does not hold the files' content."""

    @property
    def serve_config(self) -> ServeConfig:
        return ServeConfig(self.serve)

    @property
    def holds(self) -> bool:
        """Whether a new generation waits for a later edit to promote it."""
        return bool(self.canary and not self.canary.promote)

    @property
    def cached_models(self) -> list[CachedModel]:
        named = [cached for llm in llm_applications(self) for _, cached in hub_models(llm)]
        by_name = {model.name: model for model in (*named, *super().cached_models)}
        return [by_name[name] for name in sorted(by_name)]

    @property
    def hub_variables(self) -> dict[str, str]:
        holders = [each for llm in llm_applications(self) for each in (llm.data, *(it.config for it in llm.models))]
        given = [dig(holder, "runtime_env", "env_vars", "HF_ENDPOINT") for holder in holders]
        return {"HF_ENDPOINT": str(mirror)} if (mirror := next(filter(None, given), None)) else {}

    @property
    def balancer_seconds(self) -> float:
        """How long a load balancer takes to follow the pods, or 0 if there is none."""
        given = self.drain.load_balancer_delay_seconds
        seconds = balancer_seconds(self.serve_service, self.ingress, self.gateway) if given is None else given
        return seconds if self.drain.deadline_seconds else 0

    @property
    def drain_seconds(self) -> tuple[float, float]:
        least = _LEAST_DRAIN_SECONDS if self.drain.load_balancer_delay_seconds is None else 0
        # Pods that went sooner would fail the new requests that a load balancer still sends them.
        return max(least, self.balancer_seconds), max(self.drain.deadline_seconds, self.balancer_seconds)

    @property
    def workers_head_service(self) -> ServiceOptions:
        """Each generation has a plain one. `head_service` is about the stable one in front of them."""
        return ServiceOptions()

    @property
    def worker_account(self) -> str:
        return self.name

    @property
    def uses_haproxy(self) -> bool:
        return self._is_on("RAY_SERVE_ENABLE_HA_PROXY", since=(2, 55), if_unknown=True)

    @property
    def proxy_forced_to_head(self) -> str | None:
        """The variable that makes Serve run its only proxy on the head, whatever `proxy_location` says."""
        if self.uses_haproxy:
            return None
        if _DIRECT_INGRESS in self.cluster.head_variables:
            return _DIRECT_INGRESS if self._is_on(_DIRECT_INGRESS, since=(2, 54)) else None
        return _THROUGHPUT if self._is_on(_THROUGHPUT, since=(2, 55)) else None

    def _is_on(self, variable: str, since: tuple[int, int], *, if_unknown: bool = False) -> bool:
        version = self.cluster.version
        return self.cluster.head_variables.get(variable) == "1" and (version >= since if version else if_unknown)

    def check_rules(self) -> Iterator[Problem]:
        yield from check_cluster(self)
        yield from check_labels_and_files(self)
        yield from check_serve(self.serve, self.cluster.version)
        yield from check_llm(self)
        if not self.suspend:
            yield from check_replicas(self)
        if self.ingress:
            yield from check_serve_ingress(self.ingress, self.serve_config)
        if self.gateway:
            yield from check_gateway(self.gateway, self.serve_config)
        if self.head_failover:
            yield from self._check_failover()
        workers = self.cluster.workers.values()
        if not self.serve_on_head and not self.serve_config.proxies_on_workers:
            yield Problem(("serve_on_head",), "False leaves no pod to take traffic, as proxy_location is 'HeadOnly'")
        elif not self.serve_on_head and (variable := self.proxy_forced_to_head):
            message = f"False leaves no pod to take traffic, as {variable} puts Serve's only proxy on the head"
            yield Problem(("serve_on_head",), f"{message}; set it to True, or set RAY_SERVE_ENABLE_HA_PROXY to 1")
        elif not self.serve_on_head and not any(map(self.cluster.may_have_pods, workers)):
            sizes = tuple(("cluster", "workers", ANY, size) for size in SIZES)
            yield Problem(("serve_on_head",), "False leaves no pod to take traffic; add a worker", reads=sizes)
        yield from self._check_strategy()
        for index, check in enumerate(self.checks):
            for name in check.headers:
                if name.lower() in ("content-length", "transfer-encoding"):
                    yield Problem(("checks", index, "headers", name), "follows from `body`; remove it")
        if 0 < self.go_back_after_seconds < _LEAST_GO_BACK_SECONDS:
            message = f"would end a run that is only slow; raise it to {_LEAST_GO_BACK_SECONDS}, or set it to 0"
            yield Problem(("go_back_after_seconds",), f"{self.go_back_after_seconds:g} {message}")
        delay, deadline = self.drain.load_balancer_delay_seconds, self.drain.deadline_seconds
        if delay and delay > max(deadline, _LEAST_DRAIN_SECONDS):
            message = f"{delay:g} is above deadline_seconds, {deadline:g}; raise the deadline"
            yield Problem(("drain", "load_balancer_delay_seconds"), message, reads=(("drain", "deadline_seconds"),))

    def check_outline(self, outline: Component) -> Iterator[Problem]:
        before = outline.serve_config.grpc_port if outline.serve_config else None
        now = self.serve_config.grpc_port
        if self.gateway and self.gateway.has_grpc_route(before) != self.gateway.has_grpc_route(now):
            reason = "it decides which resources exist, and the Serve config is an Output"
            yield Problem(("gateway", "grpc"), f"is not set, but {reason}; set it to True or False")

    def _check_failover(self) -> Iterator[Problem]:
        head, path = self.cluster.head, ("cluster", "head")
        pod, at = dig(head.pod_template, "spec", default={}), (*path, "pod_template", "spec")
        if head.runs_entrypoint:
            message = "needs `command` beside `args` under `head_failover`, which must be able to stop Ray"
            yield Problem((*path, "pod_template"), message, reads=((*path, "command"),))
        if pod.get("terminationGracePeriodSeconds"):
            message = "would keep a lost head from being replaced, which `head_failover` asks for; remove it"
            yield Problem((*at, "terminationGracePeriodSeconds"), message)
        for key in ("hostPID", "shareProcessNamespace"):
            if pod.get(key):
                yield Problem((*at, key), "would keep `head_failover` from stopping all of Ray's processes; remove it")
        if self.cluster.fault_tolerance and self.serve_on_head:
            message = "stops an evicted head at once, which cuts its open requests; set `serve_on_head` to False"
            yield Problem(("head_failover",), message, warning=True)

    def _check_strategy(self) -> Iterator[Problem]:
        advice = "set `strategy` to 'blue_green'"
        if self.strategy == "stepwise":
            yield from check_stepwise(self)
        elif self.stepwise != Stepwise():
            message = f"has no effect under {self.strategy!r}; set `strategy` to 'stepwise', or remove it"
            yield Problem(("stepwise",), message, warning=True, reads=(("strategy",),))
        if self.strategy in ("recreate", "stepwise"):
            if self.keep_failed_seconds:
                message = f"would keep the room that the old generation needs to start again; {advice}"
                yield Problem(("keep_failed_seconds",), f"{self.keep_failed_seconds:g} {message}")
            if self.keep_previous_seconds:
                message = f"has nothing to keep, as {self.strategy!r} gives the old generation's room away; {advice}"
                yield Problem(("keep_previous_seconds",), f"{self.keep_previous_seconds:g} {message}")
        if self.canary and self.strategy == "recreate":
            yield Problem(("canary",), f"needs the old generation beside the new one; {advice}")
        elif self.holds and self.update_serve_in_place:
            message = (
                "False cannot hold application edits, as `update_serve_in_place` applies them at once; turn that off"
            )
            yield Problem(("canary", "promote"), message)
        elif self.canary and self.update_serve_in_place:
            message = "does not guard application edits, as `update_serve_in_place` gives them no new generation"
            yield Problem(("canary",), message, warning=True)
