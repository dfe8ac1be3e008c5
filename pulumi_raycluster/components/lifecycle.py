"""The lifecycle of Plan, Gate and Hold. A Python program's dynamic provider runs it, or else the plugin does.

Stacks store the path of this module and the names of its classes, so neither may ever change. The classes
hold no state of their own, and each resource's properties carry a format version.
"""

import json
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, NoReturn

import pulumi
from pulumi import dynamic

from ..errors import RolloutError
from ..kube.client import Api
from ..kube.clock import Clock
from ..kube.login import Login
from ..loop.session import Session
from ..plan.earlier_files import keep_earlier_files
from ..plan.generations import Neighbours
from ..plan.planner import Seen
from ..plan.record import load_record, restore
from ..render.labels import API_VERSIONS
from ..rollout.cleanup import StillServing, announce_destroy, remove_leftovers, shut_down
from ..rollout.kinds import PLANNERS
from ..spec.placeholders import UNKNOWN
from ..spec.problems import SpecError
from ..spec.tree import Json
from .prior_state import write_prior_state
from .sdk import ENGINE_UNKNOWN

FORMAT = 1
_DELETE_PATIENCE_SECONDS = 15


@dataclass
class ProviderRun:
    """What the provider has seen in this run of the engine, which starts it anew for each run.

    A deletion is given only what an earlier run saved, so it has no other way to know any of this.
    """

    #: This run's logins, by component, where it has any.
    logins: dict[str, str] = field(default_factory=dict)
    #: What has been checked stays in the program, so the deletion of such a Gate or Hold ends a replacement.
    checked: set[tuple[str, ...]] = field(default_factory=set)
    deleted_gates: set[tuple[str, str]] = field(default_factory=set)


RUN = ProviderRun()


class Failed(Exception):
    __module__ = "builtins"  # So that the engine shows the bare name.


def _fail(message: str) -> NoReturn:
    # Pulumi sends the formatted exception to the user, and this is the only way to leave its frames out.
    sys.tracebacklimit = 0
    raise Failed(message) from None


class _Provider(dynamic.ResourceProvider):
    serialize_as_secret_always = False
    #: A change to any other property is no reason for an update.
    compared: ClassVar[tuple[str, ...]]
    replaced_by: ClassVar[tuple[str, ...]] = ()

    def diff(self, _id: str, olds: Json, news: Json) -> dynamic.DiffResult:
        if olds.get("format", FORMAT) > FORMAT:
            _fail("This stack was deployed by a newer pulumi-raycluster. Upgrade the package.")
        changed = [key for key in (*self.compared, "__provider") if self.differs(key, olds, news)]
        return dynamic.DiffResult(changes=bool(changed), replaces=[key for key in changed if key in self.replaced_by])

    def differs(self, key: str, olds: Json, news: Json) -> bool:
        return olds.get(key) != news.get(key)

    def create(self, props: Json) -> dynamic.CreateResult:
        return dynamic.CreateResult(uuid.uuid4().hex[:16], self.outputs(props))

    def update(self, _id: str, _olds: Json, news: Json) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(self.outputs(news))

    def outputs(self, props: Json) -> Json:
        return props


class PlanProvider(_Provider):
    """Picks the generation in `check`, whose result is known in a preview. Its id marks all that the component owns."""

    compared = ("spec", "revision", "login")

    def check(self, olds: Json, news: Json) -> dynamic.CheckResult:
        earlier = load_record(olds) if "spec" in olds else None
        neighbours, secrets = Neighbours(**json.loads(news["neighbours"])), json.loads(news["secrets"])["values"]
        decide = partial(PLANNERS[news["kind"]].decide, earlier, secret_values=secrets, neighbours=neighbours)
        try:
            # Once a Plan has today's choice of files, any difference from it is an edit.
            kept = None
            if earlier and olds.get("keeps_files", True):
                kept = keep_earlier_files(earlier, news["spec"], news.get("earlier_files", "[]"), decide)
            plan = kept or decide(news["spec"])
        except SpecError as error:
            _fail(str(error))
        write_prior_state(news["prior_state_file"], olds)
        component = str(olds.get("key", news["key"]))
        RUN.logins[component] = news["login"]
        inputs = {**plan, "format": FORMAT, "key": component, "login": news["login"], "keeps_files": bool(kept)}
        for key in ("standby", "previous", "held_behind", "held_since"):
            del inputs[key]
        inputs["marks_records"] = not olds or olds.get("marks_records", False)
        if news["preview"] and not earlier:
            inputs["secrets"] = ENGINE_UNKNOWN  # `up` generates another token, which a saved plan must allow.
        return dynamic.CheckResult(inputs, [])

    def outputs(self, props: Json) -> Json:
        if UNKNOWN in props["spec"]:
            _fail("Some arguments have no value, because a resource that they come from was not deployed.")
        return props

    def delete(self, owner: str, props: Json) -> None:
        with _deleting(props, json.loads(props["spec"])["namespace"]) as session:
            if session:
                remove_leftovers(session, owner, API_VERSIONS, marks_records=props.get("marks_records", False))


class GateProvider(_Provider):
    """Records what last passed. The waiting is done in the program, which can show progress and has no thread limit."""

    compared = ("spec", "generation", "revision", "problem", "queued", "held_behind")

    def differs(self, key: str, olds: Json, news: Json) -> bool:
        if key == "held_behind":
            return (olds.get(key) or 0) != (news.get(key) or 0)
        unseen = key == "queued" and (news[key] == ENGINE_UNKNOWN or pulumi.contains_unknowns(news[key]))
        return not unseen and super().differs(key, olds, news)

    def check(self, olds: Json, news: Json) -> dynamic.CheckResult:
        seen = {"applications": olds.get("applications", {}), "queued": olds.get("queued", False)}
        seen |= {"models": olds.get("models", {}), "held_since": olds.get("held_since", "")}
        news = {**seen, **news, "format": FORMAT}
        write_prior_state(news.pop("prior_state_file"), olds)
        if news.pop("preview"):
            # Only `up` sees these, and a saved plan must allow whatever it finds.
            news |= dict.fromkeys(("applications", "held_since", "models", "queued", "verified"), ENGINE_UNKNOWN)
        if news["spec"] != UNKNOWN:
            RUN.checked.add(_address(news["spec"]))
        # Neither is kept: a saved plan cannot know the first, and the Plan has the second.
        serving, generations = news.pop("serving", None), news.pop("generations", "[]")
        if UNKNOWN not in (news["spec"], news["generation"]):
            passed = load_record(olds) if "spec" in olds else None
            wanted = load_record({**news, "generations": generations, "held_since": ""})
            found = None if serving is None else Seen(int(serving), holds=bool(news["held_since"]))
            try:
                news |= PLANNERS[wanted["kind"]].at_gate(passed, wanted, found)
            except (RolloutError, SpecError) as error:
                _fail(str(error))
        return dynamic.CheckResult(news, [])

    def outputs(self, props: Json) -> Json:
        if props["problem"]:
            _fail(props["problem"])
        if not props.get("verified"):
            _fail("Nothing was checked, as --target left the Plan out. Target the component and its dependents.")
        return {**props, "passed": True}

    def delete(self, _id: str, props: Json) -> None:
        """Comes before the Holds' deletion, and only if the whole component goes."""
        namespace, name = _address(props["spec"])
        if (namespace, name) in RUN.checked:
            return
        RUN.deleted_gates.add((namespace, name))
        # If this run is interrupted, the next has no Gate left to tell it. The first release saved no login here.
        if "login" in props and restore(load_record(props)["kind"], json.loads(props["spec"])).service:
            with suppress(RolloutError):  # The Holds have a newer login, and report what fails.
                announce_destroy(_connect(props["login"], namespace, patience=0), name)


class HoldProvider(_Provider):
    """Is deleted before its cluster's objects, and keeps them while they take traffic."""

    compared = ("owner", "namespace", "cluster", "service", "cleanup", "login")
    replaced_by = ("namespace", "cluster")

    def check(self, _olds: Json, news: Json) -> dynamic.CheckResult:
        if all(isinstance(part, str) for part in _held(news)):
            RUN.checked.add(_held(news))
        return dynamic.CheckResult({**news, "format": FORMAT}, [])

    def delete(self, _id: str, props: Json) -> None:
        if _held(props) in RUN.checked:
            return
        guarded = None if (props["namespace"], props["service"]) in RUN.deleted_gates else props["service"]
        with _deleting(props, props["namespace"]) as session:
            if session:
                if props["service"] and not guarded:
                    announce_destroy(session, props["service"])  # The Gate's login may have expired.
                shut_down(session, props["owner"], props["cluster"], guarded, json.loads(props["cleanup"]))


def _address(spec: str) -> tuple[str, str]:
    data = json.loads(spec)
    return data["namespace"], data["name"]


def _held(props: Json) -> tuple[str, str, str]:
    return props["owner"], props["namespace"], props["cluster"]


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr, flush=True)


def _connect(login: str, namespace: str, patience: float) -> Session:
    clock = Clock()
    return Session(Api(Login(**json.loads(login)).connect(), namespace, clock, patience), clock, lambda _: None, _warn)


@contextmanager
def _deleting(props: Json, namespace: str) -> Iterator[Session | None]:
    """Expired credentials or a vanished cluster must never block `destroy`."""
    session = None
    try:
        session = _connect(RUN.logins.get(props["key"]) or props["login"], namespace, _DELETE_PATIENCE_SECONDS)
    except RolloutError as error:
        _warn(f"Nothing was checked or cleaned up in namespace {namespace!r}. {error}")
    try:
        yield session
    except StillServing as error:
        _fail(str(error))
    except RolloutError as error:
        left = " Its keys are left in Redis." if props.get("cleanup", "null") != "null" else ""
        _warn(f"Nothing was checked or cleaned up in namespace {namespace!r}. {error}{left}")


PROVIDERS = {"Plan": PlanProvider, "Gate": GateProvider, "Hold": HoldProvider}
