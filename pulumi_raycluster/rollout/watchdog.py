"""How `up` keeps its watchdog from starting. `loop/watchdog.py` is what the watchdog does if `up` falls silent."""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, replace

from ..errors import Refused, RolloutError, Superseded
from ..kube.client import Api, api_group, plural
from ..kube.clock import CheckedClock
from ..kube.rights import missing_rights
from ..loop.session import Session
from ..loop.state import State
from ..loop.watchdog import SETTINGS_VARIABLE, Settings
from ..render.kinds.service import ServiceInstance
from ..render.labels import (
    SERVICE_LABEL,
    VOLCANO_KIND,
    WATCHDOG_LABEL,
    key_of,
    owner_reference,
    share_service_name,
    users_labels,
    volcano_group_name,
)
from ..render.services import client_services
from ..render.sidecars import rule
from ..render.watchdog import schedule, watchdog_name, watchdog_objects, watchdog_pod
from ..render.workloads import workloads
from ..spec.tree import Json, dig
from .perform import component_of, timeouts_of

_RENEWALS = 20
_EXIT_SECONDS = 30
_AGAIN = "run `up` again."


class Watchdog:
    def __init__(self, session: Session, instance: ServiceInstance) -> None:
        self._session, self._api, self._instance = session, session.api, instance
        self._name, self._seconds = watchdog_name(instance.spec.name), instance.spec.go_back_after_seconds
        #: The pod that it would start, while it is armed.
        self._pod: Json | None = None
        self._armed_at = self._renewed_at = 0.0
        self._lock = threading.Lock()

    @property
    def session(self) -> Session:
        """One that gives signs of life as it waits, and stops once another has taken over."""
        return replace(self._session, clock=CheckedClock(self._session.clock, self.renew), check_turn=self.check)

    @property
    def is_armed(self) -> bool:
        return bool(self._pod)

    def arm(self, state: State) -> None:
        """Once more when a first deploy has a head, which shows what transforms and webhooks make of a pod."""
        if not self._seconds:
            return
        pod = self._pod_for(state)
        if not self._pod:
            self._create(state, pod)
        elif pod != self._pod:
            self._api.patch("CronJob", self._name, {"spec": {"jobTemplate": {"spec": {"template": {"spec": pod}}}}})
        self._pod = pod

    def replace_earlier(self, names: Iterable[str]) -> None:
        """A watchdog that is at work must have stopped before this run looks at the cluster."""
        for name in names:
            self._api.delete("ConfigMap", name)
            for _ in self._session.clock.ticks(_EXIT_SECONDS):
                if not self._api.find("Pod", {WATCHDOG_LABEL: name}, metadata_only=True):
                    break
                self._session.progress("stopping the watchdog of an earlier run")

    def renew(self) -> None:
        """Puts the watchdog off, if that is due. It may be called from any thread."""
        with self._lock:
            now = self._session.clock.now()
            if self._pod and now - self._renewed_at >= self._seconds / _RENEWALS:
                self.check()
                self._api.patch("CronJob", self._name, {"spec": schedule(now - self._armed_at + self._seconds)})
                self._renewed_at = now

    def check(self) -> None:
        if not self._pod:
            return
        if not self._session.engine_answers():
            raise Superseded("Pulumi's engine has ended.", _AGAIN)
        found = self._api.get("CronJob", self._name)
        if not found or dig(found, "status", "lastScheduleTime"):
            cause = f"Either this run gave no sign for {self._seconds:g} seconds, or a later one has started."
            raise Superseded(f"This run has been taken over, and changes nothing more. {cause}", _AGAIN)

    def disarm(self) -> None:
        with self._lock:
            # One that is left finds nothing to do, and removes itself.
            with suppress(RolloutError):
                if self._pod:
                    self._api.delete("ConfigMap", self._name)
            self._pod = None

    def _create(self, state: State, pod: Json) -> None:
        api, instance = self._api, self._instance
        model = _head_workload(state, instance.name) or api.get("ConfigMap", instance.own("status"))
        labels = users_labels(model or {"metadata": {"labels": instance.common_labels}})
        owner, *others = watchdog_objects(instance, self._name, labels, pod, self._rules(state), self._seconds)
        try:
            api.create(owner)
            references = [owner_reference(api.get(*key_of(owner)) or {})]
            for manifest in others:
                api.create({**manifest, "metadata": {**manifest["metadata"], "ownerReferences": references}})
        except Refused as error:
            with suppress(RolloutError):
                api.delete(*key_of(owner))
            cause = f"The watchdog, which frees what a cancelled run has started, cannot be made. {error.cause}"
            raise Refused(cause, "allow that object, or set `go_back_after_seconds` to 0.") from None
        self._armed_at = self._renewed_at = self._session.clock.now()

    def _pod_for(self, state: State) -> Json:
        instance = self._instance
        settings = Settings(
            namespace=instance.namespace,
            name=self._name,
            component=list(component_of(instance)),
            timeouts=list(astuple(timeouts_of(instance))),
            target=instance.name,
        )
        head = (_head_workload(state, instance.name) or workloads(instance)["head"])["spec"]["template"]["spec"]
        # The watchdog has an account of its own, and so lacks the pull secrets that the head gets from its account.
        account = self._api.get("ServiceAccount", head.get("serviceAccountName", "default"))
        secrets = head.get("imagePullSecrets") or dig(account, "imagePullSecrets")
        return watchdog_pod(
            instance, self._name, head | {"imagePullSecrets": secrets}, {SETTINGS_VARIABLE: json.dumps(settings)}
        )

    def _rules(self, state: State) -> list[Json]:
        """It may change only this service's objects, by name, and create nothing but Events."""
        generations = sorted({*state.generations, self._instance.name})
        live = [each for generation in state.generations.values() for each in generation.snapshot.workloads.values()]
        keys = sorted({key_of(each) for each in (*live, *workloads(self._instance).values())})
        settings = [f"{name}-{suffix}" for name in generations for suffix in ("status", "scaling")]
        wanted: list[tuple[str, str, list[str] | None]] = [
            *((kind, "list", None) for kind in ("Deployment", "StatefulSet", "Service")),
            *((kind, "get patch", [name]) for kind, name in keys),
            ("Service", "patch", [each["metadata"]["name"] for each in client_services(self._instance).values()]),
            *(("Service", "patch", [name]) for name in (*state.services, self._instance.stable("preview-svc"))),
            ("Service", "delete", list(map(share_service_name, generations))),
            ("ConfigMap", "get patch", settings),
            ("ConfigMap", "get delete", [self._name]),
            # A Role cannot select pods by label.
            ("Pod", "list delete", None),
        ]
        spec, optional = self._instance.spec, list[tuple[str, str, list[str] | None]]()
        if spec.strategy == "stepwise" or any(generation.at_step for generation in state.generations.values()):
            optional.append(("Pod", "patch", None))
        # Each of these is needed only where `up` needs it too, and a deployer can give only the rights that it has.
        optional += [
            ("Job", "get delete", [f"{name}-expiry" for name in generations]),
            ("Event", "create", None),
            ("Service", "get", [self._instance.stable("serve-svc")]),
            (VOLCANO_KIND, "get patch", list(map(volcano_group_name, generations))),
            ("Workload", "get", None),
        ]
        lacking = missing_rights(self._api, {kind: tuple(verbs.split()) for kind, verbs, _ in optional})
        wanted += [each for each in optional if each[0] not in lacking]
        return [rule(api_group(kind), plural(kind), verbs, names) for kind, verbs, names in wanted]


def _head_workload(state: State, target: str) -> Json | None:
    """The serving generation's image is known to run."""
    return (state.serving or state[target]).snapshot.head_workload


def remove_watchdogs(api: Api, service: str) -> None:
    for found in api.find("ConfigMap", {SERVICE_LABEL: service}, metadata_only=True):
        if WATCHDOG_LABEL in found["metadata"]["labels"]:
            api.delete(*key_of(found))
