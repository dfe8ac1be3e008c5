"""A component's first stage: validate its arguments, and have the Plan resource decide what they mean."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cache
from typing import Any

import pulumi

from ..errors import Refused, RolloutError
from ..kube.client import Api
from ..kube.clock import Clock
from ..kube.login import Login
from ..kube.shared_reads import SharedReads
from ..kube.watch import shared_watches
from ..loop.session import Session
from ..plan.earlier_files import kept_files, store_digests
from ..plan.generations import numbers_among
from ..plan.record import load_record, read_spec, restore, store
from ..render.files import files_in_config_maps
from ..render.instance import Instance
from ..render.kinds import instance_of
from ..render.objects import all_objects
from ..render.start_command import uncounted_gpus
from ..render.tpu import unprepared_tpus
from ..render.versions import RENDER_VERSION
from ..rollout.inventory import check_names_are_free, other_clusters
from ..rollout.provider_change import Provider
from ..rollout.update import Providers
from ..spec.components import Spec
from ..spec.marks import arguments_of
from ..spec.parse import Parsed, parse
from ..spec.placeholders import UNKNOWN, digest
from ..spec.problems import Path, Problem, SpecError
from ..spec.security import TOKEN_KEY
from ..spec.tree import Json
from .background import Reporter, in_thread, pending, start
from .children import as_inputs, start_kubernetes_provider, with_unknowns
from .hooks import hook_options
from .inputs import Arguments, Resolved, counts_that_must_be_plain
from .local_files import LocalFiles
from .own_resources import own_provider, register_own
from .prior_state import new_prior_state_file, read_prior_state
from .properties import shown_properties
from .provider_settings import read_settings
from .sdk import engine_probe, start_builtin_provider, under_mocks

_MOCK_TOKEN = "not-generated-under-mocks"
_INPUTS = ("kind", "spec", "earlier_files", "key", "neighbours", "secrets", "login", "dependencies")
_OUTPUTS = ("spec", "secrets", "revision", "generation", "generations", "render_version", "objects", "summary", "key")
_HIDDEN = ("generations", "keeps_files", "kind", "marks_records", "objects", "revision", "secrets", "summary")
#: The name of every component in the program.
_declared: set[str] = set()


@cache
def _shared_reads(_login: Login, _namespace: str) -> SharedReads:
    return SharedReads()


def _api(login: Login, namespace: str) -> Api:
    return Api(login.connect(), namespace, Clock(), shared=_shared_reads(login, namespace))


def _prices(given: Mapping[str, Any]) -> Json:
    prices = pulumi.Config("raycluster").get_object("prices") if given.get("prices") is None else None
    return {} if prices is None else {"prices": prices}


class Mode(Enum):
    """What the engine does with a component in this run."""

    UP = auto()
    PREVIEW = auto()
    #: It keeps the component as it is: under refresh, destroy or mocks, or when --target leaves the Plan out.
    UNCHANGED = auto()
    #: It registers nothing more of the component, as something that came first has failed.
    SKIPPED = auto()


@dataclass(frozen=True)
class Planned:
    """The Plan as the engine has it. Under --target that can be older than the program's arguments."""

    mode: Mode
    instance: Instance
    #: Where the spec holds a default in place of a value that is not known yet.
    defaulted: list[Path] = field(default_factory=list)
    record: Json = field(default_factory=dict)
    #: The revision that the state held before this run.
    earlier_revision: int = 0

    def as_recorded(self, gate: Json) -> Instance:
        """The cluster that a Gate's properties describe."""
        spec = read_spec(self.instance.spec.kind, json.loads(gate["spec"])).spec
        recorded = replace(self.instance, spec=spec, generation=int(gate["generation"]))
        return self.instance if recorded == self.instance else recorded  # It has been rendered already.

    @property
    def namespaces(self) -> list[str]:
        """Of all a service's generations, attempts included."""
        return sorted({entry["namespace"] for entry in json.loads(self.record["generations"])})


class Planning:
    def __init__(self, model: type[Spec], name: str, given: Mapping[str, Any]) -> None:
        """Raises at once for every mistake that does not hide behind an Output."""
        self._model, self._name, self._title = model, name, f"{model.kind} {name!r}"
        self.files = LocalFiles()
        self._configured = _prices(given)
        self._arguments = Arguments(model, {**given, "name": given.get("name") or name, **self._configured}, self.files)
        outline = self._arguments.outline()
        outline.problems += counts_that_must_be_plain(outline.data)
        self._outlined = self._parse(outline)
        self.outline = instance_of(self._outlined.spec, owner=UNKNOWN)
        #: The arguments for policies, once their Outputs have resolved.
        self._shown: asyncio.Future[Json] = pending()
        _declared.add(self.outline.spec.name)
        #: Whether the engine creates or replaces the Plan in this run.
        self.creating = False
        #: The login that the Plan had, if this run changes the Plan.
        self._earlier_login: Login | None = None

    @contextmanager
    def as_properties(
        self, component: pulumi.ComponentResource, opts: pulumi.ResourceOptions | None
    ) -> Iterator[tuple[Json, pulumi.ResourceOptions]]:
        """The arguments as the component's own properties, for policies and mocks. The Plan shows their diff.

        They have no dependencies, so that the component is registered whatever else fails.
        """
        given = self._outlined.dump().keys() & arguments_of(self._model)
        keys = sorted({*self._arguments.keys, "namespace", *given})
        hidden = pulumi.ResourceOptions(hide_diffs=sorted(arguments_of(self._model)))
        attributes = dict(vars(component))
        yield as_inputs(self._shown, keys), (opts or pulumi.ResourceOptions()).merge(hidden)
        # The SDK makes an attribute of each property, over any of a subclass.
        for key in keys:
            del vars(component)[key]
        vars(component).update({key: attributes[key] for key in keys if key in attributes})

    def register(self, component: pulumi.ComponentResource, opts: pulumi.ResourceOptions) -> None:
        self._component, self._prior_state_file = component, new_prior_state_file()
        self._provider = component.get_provider("kubernetes:core/v1:Service")
        self._given = asyncio.ensure_future(self._inputs())
        self.own_provider = own_provider(component, self._name)
        given = as_inputs(self._given, _INPUTS)
        options = pulumi.ResourceOptions(
            parent=component,
            provider=self.own_provider,
            depends_on=pulumi.Output.from_input(given.pop("dependencies")),
            additional_secret_outputs=["secrets", "login"],
            hide_diffs=list(_HIDDEN),
        )
        # A local component's children do not inherit `depends_on`. They all follow the Plan.
        options = options.merge(pulumi.ResourceOptions(depends_on=opts.depends_on))
        options = options.merge(
            hook_options(component, self._name, before_create=self._refuse_taken_names, before_update=self._note_login)
        )
        self.login = pulumi.Output.secret(given["login"]).apply(with_unknowns)
        props = dict.fromkeys(_OUTPUTS) | given | {"secrets": pulumi.Output.secret(given["secrets"])}
        props |= {
            "login": self.login,
            "prior_state_file": self._prior_state_file,
            "preview": pulumi.runtime.is_dry_run(),
        }
        self.resource = register_own("Plan", self._name, props, options)
        self.planned = start(self._read_back())

    def connect(self, namespace: str, reporter: Reporter) -> Session:
        assert self._login, "a run that acts on the cluster knows the way to it"
        clock, watches = Clock(), shared_watches(self._login, namespace)
        return Session(
            _api(self._login, namespace), clock, reporter.progress, reporter.warn, watches, self._engine_answers
        )

    def providers(self) -> Providers:
        assert self._login, "a run that acts on the cluster knows the way to it"
        urn, earlier = self._settings.urn, self._earlier_login
        in_state = Provider.of(urn, earlier, None) if earlier else None
        return Provider.of(urn, self._login, self._settings.identifier), in_state

    async def _note_login(self, args: pulumi.ResourceHookArgs) -> None:
        if stored := await pulumi.Output.from_input(dict(args.old_inputs or {}).get("login")).future():
            self._earlier_login = Login(**json.loads(stored))

    def _parse(self, resolved: Resolved) -> Parsed[Any]:
        try:
            return parse(self._model, resolved.data, self._title, resolved.problems)
        except SpecError as error:
            raise pulumi.RunError(str(SpecError(self._title, list(map(self._with_origin, error.problems))))) from None

    def _with_origin(self, problem: Problem) -> Problem:
        if problem.path[:1] != ("prices",) or not self._configured:
            return problem
        return replace(problem, path=("the stack's config raycluster:prices", *problem.path[1:]))

    async def _inputs(self) -> Json:
        parsed = self._outlined
        try:
            resolved = await self._arguments.resolve()
            settings = await read_settings(self._provider)
            resolved.data["namespace"] = resolved.data.get("namespace") or settings.default_namespace()
            parsed, self._login, self._settings = self._parse(resolved), settings.login, settings
        except RolloutError as error:
            raise pulumi.RunError(f"{self._name}: {error}") from None
        finally:
            self._shown.set_result(with_unknowns(shown_properties(parsed.dump())))
        if not self._provider:
            start_kubernetes_provider(pulumi.runtime.get_root_resource())
        if problems := list(parsed.spec.check_outline(self._outlined.spec)):
            raise pulumi.RunError(str(SpecError(self._title, problems)))
        for warning in parsed.warnings:
            pulumi.log.warn(f"{self._name}: {warning}", self._component)
        urn = str(await self._component.urn.future())
        await start_builtin_provider(urn)
        self._engine_answers = engine_probe(urn)
        return {
            "kind": self._model.kind,
            "spec": store(parsed.dump()),
            "earlier_files": store_digests(self.files.earlier_trees),
            "secrets": store({"values": resolved.secrets}),
            "login": settings.stored_login,
            "neighbours": store(await self._neighbours(parsed.spec)),
            "key": digest(urn),
            "dependencies": [*resolved.dependencies, *filter(None, [self._provider])],
        }

    async def _neighbours(self, spec: Spec) -> Json:
        """The generation numbers that a service must skip. A preview asks no cluster, so it knows only the program."""

        def deployed(login: Login) -> list[str]:
            with suppress(RolloutError):  # The rollout reports it, if this run goes on to one.
                return other_clusters(Api(login.connect(), str(spec.namespace), Clock(), 0), spec.name)
            return []

        if not self.outline.service:
            return {}
        offline = pulumi.runtime.is_dry_run() or under_mocks()
        names = await in_thread(deployed, self._login) if self._login and not offline else []
        return {"declared": numbers_among(_declared, spec.name), "deployed": numbers_among(names, spec.name)}

    async def _refuse_taken_names(self, args: pulumi.ResourceHookArgs) -> None:
        """Before the Plan exists: one that replaces another would leave the stack without the objects' owner."""

        def check(login: Login, plan: Mapping[str, Any]) -> None:
            instance = restore(plan["kind"], json.loads(plan["spec"]), generation=int(plan["generation"]))
            with suppress(Refused):  # The rollout lists all missing rights at once.
                check_names_are_free(_api(login, instance.namespace), all_objects(instance))

        self.creating = True
        if self._login and args.new_inputs and not pulumi.runtime.is_dry_run():
            await in_thread(check, self._login, args.new_inputs)

    async def _read_back(self) -> Planned:
        given = await self._given
        outputs: dict[str, pulumi.Output[Any]] = {key: getattr(self.resource, key) for key in _OUTPUTS}
        if not await outputs["spec"].is_known():
            return Planned(Mode.SKIPPED, self.outline)
        # Under Pulumi's mocks no provider runs, and the outputs are whatever the test returns.
        props = {"render_version": RENDER_VERSION, **given}
        props |= {key: value for key, each in outputs.items() if (value := await each.future()) is not None}
        record = load_record(props)
        parsed = read_spec(record["kind"], json.loads(record["spec"]))
        owner = await self.resource.id.future() if await self.resource.id.is_known() else None
        instance = instance_of(
            parsed.spec,
            generation=record["generation"],
            render_version=record["render_version"],
            owner=owner or UNKNOWN,
            revision=record["revision"],
            # The first preview does not know the token that `up` will generate.
            secrets={TOKEN_KEY: _MOCK_TOKEN if under_mocks() else UNKNOWN} | json.loads(record["secrets"])["values"],
        )
        kept = kept_files(parsed.given, json.loads(given["spec"]), self.files.earlier_trees)
        for warning in (*uncounted_gpus(instance), *unprepared_tpus(instance), *files_in_config_maps(instance), *kept):
            pulumi.log.warn(f"{self._name}: {warning}", self._component)
        before = read_prior_state(self._prior_state_file)
        if pulumi.runtime.is_dry_run():
            mode = Mode.PREVIEW
        else:
            mode = Mode.UP if before is not None and self._login else Mode.UNCHANGED
        earlier_revision = instance.revision if before is None else int(before.get("revision", 0))
        return Planned(mode, instance, parsed.defaulted, {**record, "key": props["key"]}, earlier_revision)
