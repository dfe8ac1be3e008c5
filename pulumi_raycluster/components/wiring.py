"""The resource graph that both components share.

    Plan -> the cluster's objects -> Hold -> Gate -> stable Services and Ingresses -> drain

Everything but a service's generation has a fixed name and is registered at once: what a failed input keeps
from being registered, --continue-on-error deletes.
"""

import asyncio
import itertools
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

import pulumi

from ..render.instance import Instance, kind_of
from ..render.objects import cluster_objects, front_objects, redis_cleanup, shared_objects
from ..render.redis import storage_prefix
from ..rollout.api.client import Api
from ..rollout.clock import Clock
from ..rollout.errors import RolloutError
from ..rollout.plan.revisions import marked
from ..rollout.plan.stored import restore, store
from ..rollout.plan.summary import Summary
from ..rollout.session import Session
from ..rollout.update import Update
from ..spec.placeholders import UNKNOWN
from ..spec.tree import Json
from .background import Reporter, in_thread, others_finished
from .children import register_objects, with_unknowns
from .guesses import hide_guessed_outputs, hide_guesses
from .interrupts import end_quietly_on_interrupt
from .own_resources import register_own
from .planning import Planning
from .sdk import await_registrations_in_turn, under_mocks

CLUSTER_TYPE = "raycluster:index:RayCluster"
SECRET_OUTPUTS = ("auth_token",)
_HOOK_NUMBERS = itertools.count(1)
Render = Callable[[Instance], dict[str, Json]]


class Wiring:
    def __init__(
        self, component: pulumi.ComponentResource, name: str, planning: Planning, opts: pulumi.ResourceOptions
    ) -> None:
        self._component, self._name, self._planning = component, name, planning
        await_registrations_in_turn()
        planning.register(component, opts)
        self._update = asyncio.ensure_future(self._prepare())
        self._child_options = self._hooks()
        self._shared = self._objects(component, name, shared_objects, self._wanted(), [planning.resource])
        self._holds: Awaitable[list[pulumi.CustomResource]]
        if planning.outline.service:
            self._holds = asyncio.ensure_future(self._generation())
        else:
            self._holds = asyncio.ensure_future(_ready([self._cluster(component, name, planning.outline)]))
        self._verdict = asyncio.ensure_future(self._wait())
        self._gate = self._register_gate()
        self._passed = asyncio.ensure_future(self._read_gate())
        self._front = self._objects(component, name, front_objects, self._passed, [self._gate])
        self._finished = asyncio.ensure_future(self._finish())

    def outputs(self, read: Callable[[Instance], Json]) -> dict[str, pulumi.Output[Any]]:
        """Values of the cluster that passed the gate. What uses one waits until the cluster can be reached."""

        async def value(key: str) -> pulumi.Output[Any]:
            await self._finished
            instance, planned = await self._passed, await self._planning.planned
            found = hide_guessed_outputs(read(instance), planned.guessed)[key] if instance and planned else UNKNOWN
            return pulumi.Output.from_input(with_unknowns(found))

        anchor = pulumi.Output.all(self._gate.urn, *(each.urn for each in self._front))

        def output(key: str) -> pulumi.Output[Any]:
            found: pulumi.Output[Any] = pulumi.Output.from_input(value(key))
            settled = anchor.apply(lambda _: found.apply(lambda inner: inner))
            return pulumi.Output.secret(settled) if key in SECRET_OUTPUTS else settled

        return {key: output(key) for key in read(self._planning.outline)}

    def found(self, key: str, default: Any) -> pulumi.Output[Any]:
        """What the gate saw. It is unknown in a preview that changes anything, as `passed` then is."""
        return pulumi.Output.all(self._echo("passed"), self._echo(key)).apply(lambda both: both[1] or default)

    def _echo(self, key: str) -> pulumi.Output[Any]:
        output: pulumi.Output[Any] = getattr(self._gate, key)
        return output

    def _hooks(self) -> pulumi.ResourceOptions:
        if pulumi.runtime.is_dry_run() or under_mocks():
            return pulumi.ResourceOptions()

        async def clear_way(args: pulumi.ResourceHookArgs) -> None:
            if (update := await self._update) and args.new_inputs:
                await in_thread(update.clear_way, kind_of(dict(args.new_inputs)), args.new_inputs["metadata"]["name"])

        # Two components may share a name under different parents.
        hook = pulumi.ResourceHook(f"raycluster-clear-way-{next(_HOOK_NUMBERS)}", clear_way)
        return pulumi.ResourceOptions(hooks=pulumi.ResourceHookBinding(before_create=[hook]))

    async def _prepare(self) -> Update | None:
        planned = await self._planning.planned
        if not planned or not planned.live:
            return None
        end_quietly_on_interrupt()
        reporter, clock = Reporter(self._component, self._name), Clock()

        def prepare() -> Update:
            api = Api(planned.login.connect(), planned.instance.namespace, clock)
            update = Update(Session(api, clock, reporter.progress, reporter.warn), planned.instance)
            update.prepare(planned.namespaces)
            return update

        try:
            return await in_thread(prepare)
        except RolloutError as error:
            raise pulumi.RunError(f"{self._name}: {error}") from None

    async def _wanted(self) -> Instance | None:
        await self._update
        planned = await self._planning.planned
        return planned.instance if planned else None

    def _objects(
        self,
        parent: pulumi.Resource,
        name: str,
        render: Render,
        instance: Awaitable[Instance | None],
        after: Sequence[pulumi.Resource],
        outline: Instance | None = None,
    ) -> list[pulumi.CustomResource]:
        sketch = render(outline or self._planning.outline)

        async def render_all() -> dict[str, Json]:
            final, planned = await instance, await self._planning.planned
            if not final or not planned:
                return sketch  # The children are skipped, but they must still be registered.
            objects = marked(render(final), json.loads(planned.record["objects"]))
            return sketch | hide_guesses(objects, planned.guessed, in_gang=final.cluster.gang is not None)

        rendered = asyncio.ensure_future(render_all())

        async def body(key: str) -> Json:
            return (await rendered)[key]

        return register_objects(parent, name, sketch, body, self._child_options, after)

    async def _generation(self) -> list[pulumi.CustomResource]:
        if not (instance := await self._wanted()):
            return []
        name = f"{self._name}-{instance.generation}"
        # Protecting a service must not keep its old generations from going.
        options = pulumi.ResourceOptions(parent=self._component, protect=False)
        generation = pulumi.ComponentResource(CLUSTER_TYPE, name, None, options)
        hold = self._cluster(generation, name, instance)
        generation.register_outputs({})
        return [hold]

    def _cluster(self, parent: pulumi.Resource, name: str, outline: Instance) -> pulumi.CustomResource:
        """Registers one cluster's objects, and returns the Hold that depends on them all."""
        after = [self._planning.resource, *self._shared]
        objects = self._objects(parent, name, cluster_objects, self._wanted(), after, outline)

        async def describe() -> Json:
            instance, planned = await self._wanted() or outline, await self._planning.planned
            job = redis_cleanup(instance)
            return {
                "owner": instance.owner,
                "namespace": instance.namespace,
                "cluster": instance.name,
                "service": instance.spec.name if instance.service else "",
                "cleanup": store({"job": job, "storage_prefix": storage_prefix(instance)}) if job else "null",
                "key": planned.record["key"] if planned else UNKNOWN,
                "login": planned.record["login"] if planned else UNKNOWN,
            }

        props = _fields(describe(), ("owner", "namespace", "cluster", "service", "cleanup", "key", "login"))
        props["login"] = pulumi.Output.secret(props["login"])
        options = pulumi.ResourceOptions(
            parent=parent,
            depends_on=objects,
            additional_secret_outputs=["login"],
            hide_diffs=["cleanup", "login"],
        )
        return register_own("Hold", name, props, options)

    async def _wait(self) -> Json:
        """The Gate's inputs, once there is a verdict."""
        planned, update = await self._planning.planned, await self._update
        if not planned:
            return {"spec": UNKNOWN, "generation": UNKNOWN, "revision": UNKNOWN, "summary": UNKNOWN, "problem": ""}
        inputs = {key: planned.record[key] for key in ("spec", "generation", "revision", "summary")}
        created = [await hold.id.is_known() for hold in await self._holds]
        if not update or not all(created):
            return {**inputs, "problem": ""}
        try:
            applications = await in_thread(update.wait)
            return {**inputs, "problem": "", "applications": applications, "queued": update.queued, "verified": True}
        except RolloutError as error:
            pulumi.log.error(f"{self._name}: {error}", self._component)
            await others_finished()
            return {**inputs, "problem": f"{self._name} did not become ready; the reason is shown above."}

    def _register_gate(self) -> pulumi.CustomResource:
        async def dependencies() -> list[pulumi.Resource]:
            return [self._planning.resource, *await self._holds]

        keys = ("spec", "generation", "revision", "summary", "problem", "applications", "queued", "verified")
        props = _fields(self._verdict, keys)
        options = pulumi.ResourceOptions(
            parent=self._component,
            depends_on=pulumi.Output.from_input(dependencies()),
            hide_diffs=["applications", "revision", "spec", "summary", "verified"],
        )
        return register_own("Gate", self._name, {**props, "passed": None}, options)

    async def _read_gate(self) -> Instance | None:
        """The instance as the Gate echoes it: known in a preview, and the last that passed if the Gate did not run."""
        planned = await self._planning.planned
        if not planned or not await self._echo("spec").is_known():
            return None
        changing = pulumi.runtime.is_dry_run() and not await self._echo("passed").is_known()
        if changing and (summary := await self._echo("summary").future()):
            pulumi.log.info(f"{self._name}: {Summary.restored(summary)}", self._component)
        spec = await self._echo("spec").future() or planned.record["spec"]
        generation = await self._echo("generation").future() or planned.instance.generation
        return replace(planned.instance, spec=restore(json.loads(spec))[0], generation=int(generation))

    async def _finish(self) -> None:
        update, passed, wanted = await self._update, await self._passed, await self._wanted()
        created = [await each.id.is_known() for each in self._front]
        if update and passed == wanted and all(created) and "verified" in await self._verdict:
            try:
                await in_thread(update.finish)
            except RolloutError as error:
                raise pulumi.RunError(f"{self._name}: {error}") from None


async def _ready(value: Any) -> Any:
    return value


def _fields(values: Awaitable[Json], keys: Sequence[str]) -> Json:
    """One input for each key, from a dict that arrives later."""
    future = asyncio.ensure_future(values)

    async def value(key: str) -> Any:
        return (await future).get(key)

    return {key: value(key) for key in keys}
