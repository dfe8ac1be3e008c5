"""Follows the engine's steps on a component's children, in a preview too, and lets a rollout act before each."""

import itertools
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import pulumi

from ..errors import RolloutError
from ..plan.unplanned import EngineSteps
from ..render.labels import Key
from ..rollout.update import AnyUpdate
from ..spec.placeholders import UNKNOWN
from ..spec.tree import Json, map_leaves, whole
from .background import in_thread
from .sdk import under_mocks

Step = Callable[[pulumi.ResourceHookArgs], Awaitable[None]]
_NUMBERS = itertools.count(1)


def hook_options(component: pulumi.Resource, name: str, **steps: Step) -> pulumi.ResourceOptions:
    """There is no hook on a deletion: the state would keep it, and `destroy` would then need the program."""

    shown: list[RolloutError] = []

    def hook(step: Step) -> pulumi.ResourceHook:
        async def run(args: pulumi.ResourceHookArgs) -> None:
            try:
                await step(args)
            except RolloutError as error:
                if error not in shown:  # One error may stop several children.
                    shown.append(error)
                    pulumi.log.error(f"{name}: {error}", component)
                raise RolloutError(f"{name} cannot be deployed; the reason is shown above.") from None

        # Two components may share a name under different parents.
        return pulumi.ResourceHook(f"raycluster-{next(_NUMBERS)}", run, pulumi.ResourceHookOptions(on_dry_run=True))

    if under_mocks():
        return pulumi.ResourceOptions()
    bound: dict[str, Any] = {moment: [hook(step)] for moment, step in steps.items()}
    return pulumi.ResourceOptions(hooks=pulumi.ResourceHookBinding(**bound))


class ChildHooks:
    def __init__(self, component: pulumi.Resource, name: str) -> None:
        #: Set if the run acts on the cluster.
        self.update: AnyUpdate | None = None
        #: The kind and name of each child's object, by the child's own name.
        self.keys: dict[str, Key] = {}
        self.created: set[Key] = set()
        self.updated: set[Key] = set()
        self.steps = EngineSteps()
        self.options = hook_options(component, name, before_create=self._create, before_update=self._change)

    async def _create(self, args: pulumi.ResourceHookArgs) -> None:
        if key := self.keys.get(args.name):
            self.created.add(key)
            if self.update:
                await in_thread(self.update.before_create, *key, await _plain(args.new_inputs))

    async def _change(self, args: pulumi.ResourceHookArgs) -> None:
        if key := self.keys.get(args.name):
            self.updated.add(key)
            manifest, earlier = await _plain(args.new_inputs), await _plain(args.old_inputs)
            self.steps.note_update(key, earlier, manifest, await _plain(args.old_outputs))
            if self.update:
                await in_thread(self.update.before_update, manifest, earlier)


async def _plain(inputs: Mapping[str, Any] | None) -> Json:
    """A hook is given each secret as an Output."""
    values = await pulumi.Output.from_input(dict(inputs or {})).future(with_unknowns=True)
    plain: Json = map_leaves(values, lambda _, leaf: UNKNOWN if pulumi.contains_unknowns(leaf) else whole(leaf))
    return plain
