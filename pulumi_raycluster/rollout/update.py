"""The steps of one `pulumi up` for one component, in the order in which they run between the engine's own.

The public methods are the same for every kind of component. `kinds/` has a subclass for each kind.
"""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from ..errors import RolloutError, StillQueued
from ..kube.rights import Rights, check_rights
from ..loop.events import note
from ..loop.goal import Engine, Goal
from ..loop.perform import converge
from ..loop.readiness import Ready
from ..loop.scaling import remove
from ..loop.session import Session
from ..loop.state import State, observe
from ..packing.code import Contents
from ..render.instance import Instance
from ..render.labels import WORKLOAD_KINDS, Key, is_autoscaled, is_host, key_of
from ..render.objects import all_objects, redis_cleanup
from ..render.workloads import workloads
from ..spec.groups import HEAD_GROUP
from ..spec.tree import Json
from . import packed_code
from .admitted import hold_template
from .image_check import ImageCheck
from .inventory import check_names_are_free, owned, refuse_retained_address, remove_leftover, sweep
from .model_cache import cache_rights, fill_cache, pins_name, remove_unused_claims
from .named_removal import remove_named_workers
from .other_policies import refuse_to_widen
from .perform import UpPerformer, component_of
from .provider_change import Provider, refuse_needless_replacement
from .recorded import ReadRecord, create_as_provider, match_records
from .routes import Routes
from .sizes import starting_sizes, worker_minimums
from .wait.queue import StillQueuedHandler

#: The Kubernetes provider of this run, and the one in the state if it differs.
Providers = tuple[Provider, Provider | None]
InstanceT = TypeVar("InstanceT", bound=Instance)


class Update(ABC, Generic[InstanceT]):
    #: What the Gate says of a component whose wait has failed.
    failure = "did not become ready"

    def __init__(self, session: Session, instance: InstanceT) -> None:
        self.session, self.instance = session, instance
        self._wanted = {key_of(each) for each in all_objects(instance)}
        self._existing: dict[Key, Json] = {}
        self._routes = Routes(session, instance)
        self._providers: Providers | None = None
        #: What this run asks of the sidecars goes by this id, so that no earlier answer passes for theirs.
        self._request = uuid.uuid4().hex
        #: Whether the engine has reached the workloads of a generation that is to replace another.
        self.has_made_room = False
        #: The workloads that the engine has been about to create or update, after the user's transforms.
        self._announced: dict[Key, Json] = {}
        self._pins: dict[str, str] = {}

    def prepare(
        self, namespaces: Iterable[str] = (), *, is_new: bool = False, providers: Providers | None = None
    ) -> None:
        """Before any object is created or changed: refuses what cannot work, and then makes way.

        A component whose Plan `is_new` owns nothing yet, and its names were checked before the Plan was made.
        """
        self._providers = providers
        self._check(namespaces, is_new=is_new)
        self._pins = fill_cache(self.session, self.instance)
        if not is_new:
            self._routes.remember()
        self._make_way()

    def upload(self, contents: Contents) -> None:
        """Packed code is no resource of the engine's, and must be there before the first pod."""
        packed_code.upload(self.session, self.instance, contents)

    def before_create(self, kind: str, name: str, manifest: Json | None = None) -> None:
        """An object of ours that is there before the engine creates it was left by a killed run."""
        self.session.check_turn()
        if kind in WORKLOAD_KINDS:
            self._announced |= {(kind, name): manifest} if manifest else {}
            self._before_pods()
        if (kind, name) in self._existing:
            refuse_retained_address(self.session.api, kind, name)
            remove_leftover(self.session, kind, name)

    def before_update(self, manifest: Json, earlier: Json) -> None:
        """`manifest` is what the provider is about to apply, and `earlier` is what the state has."""
        self.session.check_turn()
        key = key_of(manifest)
        if key[0] in WORKLOAD_KINDS:
            self._announced[key] = manifest
            self._before_pods()
        # A kept workload may have expired since the inventory was taken.
        if self._existing and (key not in self._existing or key[0] in WORKLOAD_KINDS):
            if not (live := self.session.api.get(*key)):
                create_as_provider(self.session, manifest)  # The provider cannot update an object that is gone.
            elif key[0] in WORKLOAD_KINDS:
                hold_template(self.session.api, live, earlier, manifest)

    def keep_alive(self) -> None:
        """Shows the cluster that this run goes on, while the engine is busy with something else."""
        return

    def wait(self, records: Mapping[Key, ReadRecord]) -> Ready:
        """Once the engine has recorded the cluster's objects. An error ends with a line on what now serves."""
        try:
            if any(key[0] in WORKLOAD_KINDS and key not in self._existing for key in records):
                self._before_pods()  # One that only the state still has is about to be made again.
            provider = self._providers and self._providers[0]
            match_records(
                self.session, self.instance, records, front=False, provider=provider, is_new=not self._existing
            )
            self._before_pods()
            self._remove_changed_workloads()
            self._images.run()
            return replace(self._bring_up(), models=self._pins)
        except RolloutError as error:
            raise self.give_up(error) from None

    def give_up(self, error: RolloutError) -> RolloutError:
        """Makes a failed run harmless, and adds to its error what now serves."""
        if isinstance(error, StillQueued):
            error.next_step = "run `up` again once it is admitted."
            error.leaving("It keeps its place in the queue.")
        return error

    def finish(self, records: Mapping[Key, ReadRecord], ready: Ready) -> None:
        """Once the engine has pointed the Services at this cluster, unless that is held."""
        kept = replace(self.instance, generation=ready.serving).name if ready.held_since else None
        match_records(self.session, self.instance, records, front=True, kept=kept)
        self._switch(running=not self.instance.spec.suspend and not ready.queued)
        sweep(self.session, self.instance, self._existing, self._wanted)
        if ("ConfigMap", pins_name(self.instance)) in self._existing:
            remove_unused_claims(self.session, self.instance)
        self._routes.wait_for_nodes()

    @abstractmethod
    def _bring_up(self) -> Ready:
        """Starts the pods, and waits until the kind's own test for "done" holds."""

    @abstractmethod
    def _switch(self, *, running: bool) -> None:
        """Waits until clients reach this cluster, and retires any other."""

    def _note(self, reason: str, message: str, *, warning: bool = False) -> None:
        note(self.session.api, component_of(self.instance), reason, message, warning=warning)

    def _observe(self) -> State:
        return observe(self.session.api, component_of(self.instance), [self.instance.name])

    def _advance(self, engine: Engine, state: State | None = None) -> State:
        """Runs the loop until the next step is the engine's."""
        state = state or self._observe()
        return self._converge(state, self._goal(engine, state), self._still_queued)

    def _converge(self, state: State, goal: Goal, still_queued: StillQueuedHandler) -> State:
        return converge(self.session, state, goal, self._observe, partial(UpPerformer, self.instance, still_queued))

    def _goal(self, engine: Engine, state: State) -> Goal:
        instance = self.instance
        minimums = worker_minimums(instance, state)
        return Goal(
            target=instance.name,
            engine=engine,
            request=self._request if instance.cluster.autoscaling else None,
            sizes=starting_sizes(instance, minimums, state[instance.name].sizes),
            minimums=minimums,
            suspended=instance.spec.suspend,
        )

    def _still_queued(self, workload: Json, reason: str) -> str | None:
        """Raises RolloutError if the wait for Kueue is to end, or returns a warning."""
        return None

    @property
    def _needs_jobs(self) -> bool:
        has_helper = bool(redis_cleanup(self.instance) or self.instance.cluster.model_cache)
        return has_helper or ImageCheck(self.session, self.instance, self._awaited()).is_needed

    @property
    def _more_rights(self) -> Rights:
        """Those for other things than its objects."""
        scales_hosts = any(is_host(each) and is_autoscaled(each) for each in workloads(self.instance).values())
        return {**cache_rights(self.instance), **({"StatefulSet/scale": ("get", "patch")} if scales_hosts else {})}

    @property
    def _own_kinds(self) -> list[str]:
        """Those of further objects that `up` makes by itself."""
        return []

    @cached_property
    def _images(self) -> ImageCheck:
        return ImageCheck(self.session, self.instance, self._awaited(is_first=not self._has_head))

    @property
    def _has_head(self) -> bool:
        return ("StatefulSet", self.instance.workload_name(None)) in self._existing

    def _awaited(self, *, is_first: bool = False) -> set[str]:
        """The groups of which the wait sees a pod. Under autoscaling, only a first start has the starting sizes."""
        cluster = self.instance.cluster
        size_of = cluster.pods_of if is_first else cluster.least_pods
        return {HEAD_GROUP, *(name for name, group in cluster.workers.items() if size_of(group))}

    def _before_pods(self) -> None:
        """As late as can be, since --target or a policy may keep the engine from ever reaching a workload."""
        return

    def _check(self, namespaces: Iterable[str], *, is_new: bool) -> None:
        api, instance, cluster = self.session.api, self.instance, self.instance.cluster
        kinds = {kind for kind, _ in self._wanted} | {"ConfigMap", "Deployment"}
        other_kinds = {"Job": self._needs_jobs, "Workload": cluster.queue}
        picks_pods = bool(cluster.autoscaling) or any(each.workers_to_delete for each in cluster.workers.values())
        check_rights(
            api,
            kinds | {kind for kind, used in other_kinds.items() if used},
            picks_pods=picks_pods,
            more=self._own_kinds,
            besides=self._more_rights,
        )
        refuse_to_widen(api, instance)
        if not is_new:
            self._existing = owned(api, instance.owner, kinds)
            if self._existing and self._providers:
                refuse_needless_replacement(api, instance, *self._providers)
            check_names_are_free(api, [each for each in all_objects(instance) if key_of(each) not in self._existing])

    def _make_way(self) -> None:
        remove_named_workers(self.session, self.instance)

    def _remove_changed_workloads(self) -> None:
        """The engine deletes a workload that has changed its kind only at the very end, and they are known by name."""
        for kind, name in sorted(self._existing.keys() - self._wanted):
            if kind in WORKLOAD_KINDS and any((other, name) in self._wanted for other in WORKLOAD_KINDS):
                remove(self.session, kind, name)


AnyUpdate = Update[Any]
