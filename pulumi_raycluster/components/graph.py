"""The Pulumi resources of a component.

    Plan -> the cluster's objects -> Hold -> Gate -> stable Services and Ingresses

What a failed input keeps from being registered, --continue-on-error deletes. So everything but a service's generation
has a fixed name and is always registered. Each resource waits for its inputs, which `run.py` gives in that order.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pulumi

from ..loop.readiness import Ready
from ..plan.record import store
from ..render.instance import Instance
from ..render.objects import cluster_objects_for_pulumi, front_objects, redis_cleanup, shared_objects
from ..render.redis import storage_prefix
from ..render.versions import RENDER_VERSIONS
from ..spec.placeholders import UNKNOWN
from ..spec.tree import Json
from .background import Reporter, pending, start
from .children import as_inputs, with_unknowns
from .hooks import ChildHooks
from .own_resources import register_own
from .planning import Mode, Planned, Planning
from .prior_state import new_prior_state_file, read_prior_state
from .sdk import await_registrations_in_turn
from .stages import Stage
from .unknown_values import hide_unknown_outputs

SECRET_OUTPUTS = ("auth_token",)
_FROM_THE_PLAN = ("kind", "spec", "generation", "generations", "revision", "summary")
_FROM_THE_WAIT = ("problem", "applications", "held_since", "models", "queued", "serving", "verified")


@dataclass(frozen=True)
class Outcome:
    """What the Gate is told of the wait. With neither field set, this run has checked nothing."""

    ready: Ready | None = None
    problem: str = ""


class Graph:
    def __init__(
        self, component: pulumi.ComponentResource, name: str, planning: Planning, opts: pulumi.ResourceOptions | None
    ) -> None:
        self.component, self.name, self.planning = component, name, planning
        await_registrations_in_turn()
        planning.register(component, opts or pulumi.ResourceOptions())
        self.hooks = ChildHooks(component, name)
        #: The inputs of the cluster's objects, of the Gate and of the objects behind it.
        self._wanted: asyncio.Future[Planned] = pending()
        self._gate_inputs: asyncio.Future[Json] = pending()
        self._passed: asyncio.Future[Planned] = pending()

        outline = planning.outline
        #: Those before the Gate.
        self.stages = [Stage(component, name, shared_objects, outline, self._wanted, self.hooks, [planning.resource])]
        self._holds = start(self._register_when_planned())
        self._gate_file = new_prior_state_file()
        self._gate = self._register_gate()
        self.front = Stage(component, name, front_objects, outline, self._passed, self.hooks, [self._gate])
        #: Those behind the Gate. A service may add one, once its render version is known.
        self.fronts = [self.front]

    def reporter(self) -> Reporter:
        return Reporter(self.component, self.name)

    async def apply_cluster(self, planned: Planned) -> bool:
        """Returns whether the engine has created the whole cluster."""
        self._wanted.set_result(planned)
        return all([await hold.id.is_known() for hold in await self._holds])

    async def apply_gate(self, planned: Planned, outcome: Outcome) -> Planned:
        """Returns the cluster that the Gate records. If the run leaves the Gate out, that is the last that passed."""
        inputs = {key: planned.record.get(key, UNKNOWN) for key in _FROM_THE_PLAN} | {"problem": outcome.problem}
        if ready := outcome.ready:
            inputs |= {"applications": ready.applications, "queued": ready.queued, "verified": True}
            inputs |= {"models": ready.models, "serving": ready.serving, "held_since": ready.held_since}
        self._gate_inputs.set_result(inputs)
        if planned.mode is Mode.SKIPPED or not await self.gate_output("spec").is_known():
            return replace(planned, mode=Mode.SKIPPED)
        recorded = {key: await self.gate_output(key).future() or inputs[key] for key in ("spec", "generation")}
        revision = (self.gate_before() or {}).get("revision", planned.instance.revision)
        return replace(planned, instance=planned.as_recorded(recorded), earlier_revision=int(revision))

    def apply_front(self, passed: Planned) -> None:
        """This is what moves the traffic: the stable Services get the selector of the cluster that has passed."""
        self._passed.set_result(passed)

    def fail(self, error: Exception) -> None:
        for inputs in (self._wanted, self._gate_inputs, self._passed):
            if not inputs.done():
                inputs.set_exception(error)

    def gate_output(self, key: str) -> pulumi.Output[Any]:
        output: pulumi.Output[Any] = getattr(self._gate, key)
        return output

    def gate_before(self) -> Json | None:
        return read_prior_state(self._gate_file)

    def found(self, key: str, default: Any) -> pulumi.Output[Any]:
        """What the wait found. It is unknown in a preview that changes anything, as `passed` then is."""
        both = pulumi.Output.all(self.gate_output("passed"), self.gate_output(key))
        return both.apply(lambda values: values[1] or default)

    def outputs(self, run: Awaitable[Planned], read: Callable[[Instance], Json]) -> dict[str, pulumi.Output[Any]]:
        """Values of the cluster that passed the Gate. What uses one waits until the cluster can be reached."""

        async def read_all() -> Json:
            passed = await run
            found = hide_unknown_outputs(read(passed.instance), passed.defaulted)
            return dict.fromkeys(found, UNKNOWN) if passed.mode is Mode.SKIPPED else found

        values = start(read_all())

        async def value(key: str) -> pulumi.Output[Any]:
            found = with_unknowns((await values)[key])
            added = [each.urn for stage in self.fronts[1:] for each in stage.resources]
            return pulumi.Output.all(self._gate.urn, *added).apply(lambda _: pulumi.Output.from_input(found))

        anchor = pulumi.Output.all(self._gate.urn, *(each.urn for each in self.front.resources))

        def output(key: str) -> pulumi.Output[Any]:
            found: pulumi.Output[Any] = pulumi.Output.from_input(value(key))
            settled = anchor.apply(lambda _: found.apply(lambda inner: inner))
            return pulumi.Output.secret(settled) if key in SECRET_OUTPUTS else settled

        return {key: output(key) for key in read(self.planning.outline)}

    async def _register_when_planned(self) -> list[pulumi.CustomResource]:
        """Gives the Holds. Only the Plan knows the render version, which decides the objects and their fields."""
        return self._register_clusters(await self._wanted)

    def _register_clusters(self, planned: Planned) -> list[pulumi.CustomResource]:
        return [self._register_cluster(self.component, self.name, planned)]

    def _register_cluster(self, parent: pulumi.Resource, name: str, planned: Planned) -> pulumi.CustomResource:
        """Registers one cluster's objects, and returns the Hold that depends on them all."""
        after = [self.planning.resource, *self.stages[0].resources]
        render = _objects_of_any_version if planned.mode is Mode.SKIPPED else cluster_objects_for_pulumi
        stage = Stage(parent, name, render, planned.instance, self._wanted, self.hooks, after)
        self.stages.append(stage)
        return self._register_hold(parent, name, self._wanted, stage.resources)

    def _register_hold(
        self, parent: pulumi.Resource, name: str, planned: Awaitable[Planned], held: Sequence[pulumi.Resource]
    ) -> pulumi.CustomResource:
        props = as_inputs(self._hold_inputs(planned), ("owner", "namespace", "cluster", "service", "cleanup", "key"))
        options = pulumi.ResourceOptions(
            parent=parent,
            provider=self.planning.own_provider,
            depends_on=held,
            additional_secret_outputs=["login"],
            hide_diffs=["cleanup"],
        )
        return register_own("Hold", name, {**props, "login": self.planning.login}, options)

    async def _hold_inputs(self, wanted: Awaitable[Planned]) -> Json:
        planned = await wanted
        instance, job = planned.instance, redis_cleanup(planned.instance)
        inputs = {
            "owner": instance.owner,
            "namespace": instance.namespace,
            "cluster": instance.name,
            "service": instance.service,
            "cleanup": store({"job": job, "storage_prefix": storage_prefix(instance)} if job else None),
            "key": planned.record.get("key", UNKNOWN),
        }
        return dict(with_unknowns(inputs))

    def _register_gate(self) -> pulumi.CustomResource:
        async def dependencies() -> list[pulumi.Resource]:
            return [self.planning.resource, *await self._holds]

        props = as_inputs(self._gate_inputs, (*_FROM_THE_PLAN, *_FROM_THE_WAIT))
        props |= {"login": self.planning.login, "passed": None, "standby": None, "previous": None, "held_behind": None}
        props |= {"prior_state_file": self._gate_file, "preview": pulumi.runtime.is_dry_run()}
        options = pulumi.ResourceOptions(
            parent=self.component,
            provider=self.planning.own_provider,
            depends_on=pulumi.Output.from_input(start(dependencies())),
            additional_secret_outputs=["login"],
            hide_diffs=[
                "applications",
                "held_since",
                "kind",
                "login",
                "models",
                "previous",
                "queued",
                "revision",
                "spec",
                "standby",
                "summary",
                "verified",
            ],
        )
        return register_own("Gate", self.name, props, options)


def _objects_of_any_version(outline: Instance) -> dict[str, Json]:
    """For a run that has skipped the Plan. The engine skips these too, and keeps whichever of them it has."""
    objects: dict[str, Json] = {}
    for version in RENDER_VERSIONS:
        objects |= cluster_objects_for_pulumi(replace(outline, render_version=version))
    return objects
