"""The lifecycle of Plan, Gate and Hold. A Python program's dynamic provider runs it, or else the plugin does.

Stacks store the path of this module and the names of its classes, so neither may ever change. The classes
hold no state of their own, and each resource's properties carry a format version.
"""

import json
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, NoReturn, cast

from pulumi import dynamic

from ..render.instance import API_VERSIONS
from ..rollout.api.client import Api
from ..rollout.api.login import Login
from ..rollout.clock import Clock
from ..rollout.errors import RolloutError
from ..rollout.moves import refuse_move
from ..rollout.plan.decide import Plan, decide, refuse_new_pods
from ..rollout.plan.summary import describe_service
from ..rollout.release import StillServing, release, remove_all
from ..rollout.session import Session
from ..spec.placeholders import UNKNOWN
from ..spec.problems import SpecError
from ..spec.tree import Json

FORMAT = 1
_DELETE_PATIENCE_SECONDS = 15

# A delete is given only what an earlier run saved. These are this run's logins, by component, where it has any.
_current_logins: dict[str, str] = {}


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
        changed = [key for key in (*self.compared, "__provider") if olds.get(key) != news.get(key)]
        return dynamic.DiffResult(changes=bool(changed), replaces=[key for key in changed if key in self.replaced_by])

    def create(self, props: Json) -> dynamic.CreateResult:
        return dynamic.CreateResult(uuid.uuid4().hex[:16], self.outputs(props))

    def update(self, _id: str, _olds: Json, news: Json) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(self.outputs(news))

    def outputs(self, props: Json) -> Json:
        return props


class PlanProvider(_Provider):
    """Picks the generation in `check`, whose result is known in a preview. Its id marks all that the component owns."""

    compared = ("spec", "revision")

    def check(self, olds: Json, news: Json) -> dynamic.CheckResult:
        earlier = cast(Plan, {key: olds[key] for key in Plan.__annotations__}) if "spec" in olds else None
        try:
            plan = decide(earlier, news["spec"], json.loads(news["secrets"])["values"])
        except SpecError as error:
            _fail(str(error))
        # The engine calls `check` only if it means to act on the resource: not under refresh or destroy, nor
        # when --target leaves it out. The program has no other way to learn that.
        Path(news["receipt"]).touch()
        key = str(olds.get("key", news["key"]))
        _current_logins[key] = news["login"]
        return dynamic.CheckResult({**plan, "format": FORMAT, "key": key, "login": news["login"]}, [])

    def outputs(self, props: Json) -> Json:
        if UNKNOWN in props["spec"]:
            _fail("Some arguments have no value, because a resource that they come from was not deployed.")
        return props

    def delete(self, owner: str, props: Json) -> None:
        with _deleting(props, json.loads(props["spec"])["namespace"]) as session:
            if session:
                remove_all(session, owner, API_VERSIONS)


class GateProvider(_Provider):
    """Records what last passed. The waiting is done in the program, which can show progress and has no thread limit."""

    compared = ("generation", "revision", "problem", "queued")

    def check(self, olds: Json, news: Json) -> dynamic.CheckResult:
        # A preview sees neither, and must not take that for a change.
        seen = {"applications": olds.get("applications", {}), "queued": olds.get("queued", False)}
        news = {**seen, **news, "format": FORMAT}
        if olds.get("revision") == news["revision"]:
            news["summary"] = olds["summary"]
        elif not news["summary"] and UNKNOWN not in (news["spec"], news["generation"]):
            before, after = json.loads(olds.get("spec", "null")), json.loads(news["spec"])
            serving = int(olds["generation"]) if before else None
            try:
                refuse_move(before or after, after)
                if before and after.get("strategy") == "none" and serving != news["generation"]:
                    refuse_new_pods(before, after)
            except (RolloutError, SpecError) as error:
                _fail(str(error))
            tried_since = bool(before) and news["revision"] > olds["revision"] + 1
            summary = describe_service(before, after, serving, int(news["generation"]), returns=tried_since)
            news["summary"] = summary.stored()
        return dynamic.CheckResult(news, [])

    def outputs(self, props: Json) -> Json:
        if props["problem"]:
            _fail(props["problem"])
        if not props.get("verified"):
            _fail("Nothing was checked, as --target left the Plan out. Target the component and its dependents.")
        return {**props, "passed": True}


class HoldProvider(_Provider):
    """Is deleted before its cluster's objects, and keeps them while they take traffic."""

    compared = ("owner", "namespace", "cluster", "service", "cleanup")
    replaced_by = ("namespace", "cluster")

    def check(self, _olds: Json, news: Json) -> dynamic.CheckResult:
        return dynamic.CheckResult({**news, "format": FORMAT}, [])

    def delete(self, _id: str, props: Json) -> None:
        with _deleting(props, props["namespace"]) as session:
            if session:
                release(
                    session, props["owner"], props["cluster"], props["service"] or None, json.loads(props["cleanup"])
                )


@contextmanager
def _deleting(props: Json, namespace: str) -> Iterator[Session | None]:
    """Expired credentials or a vanished cluster must never block `destroy`."""

    def warn(message: Any) -> None:
        print(f"warning: {message}", file=sys.stderr, flush=True)

    clock, session = Clock(), None
    try:
        client = Login(**json.loads(_current_logins.get(props["key"]) or props["login"])).connect()
        session = Session(Api(client, namespace, clock, _DELETE_PATIENCE_SECONDS), clock, lambda _: None, warn)
    except RolloutError as error:
        warn(f"Nothing was checked or cleaned up in namespace {namespace!r}. {error}")
    try:
        yield session
    except StillServing as error:
        _fail(str(error))
    except RolloutError as error:
        left = " Its keys are left in Redis." if props.get("cleanup", "null") != "null" else ""
        warn(f"Nothing was checked or cleaned up in namespace {namespace!r}. {error}{left}")


PROVIDERS = {"Plan": PlanProvider, "Gate": GateProvider, "Hold": HoldProvider}
