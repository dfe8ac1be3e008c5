"""A component's first stage: validate its arguments, and have the Plan resource decide what they mean."""

import asyncio
import atexit
import json
import shutil
import tempfile
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path as FilePath
from typing import Any

import pulumi

from ..render.instance import RENDER_VERSION, Instance
from ..rollout.api.login import Login
from ..rollout.errors import RolloutError
from ..rollout.plan.stored import restore, store
from ..spec.components import RayClusterSpec, RayServiceSpec
from ..spec.parse import Parsed, parse
from ..spec.placeholders import UNKNOWN, digest
from ..spec.problems import Path, SpecError
from ..spec.security import TOKEN_KEY
from ..spec.tree import Json
from .inputs import Arguments, Resolved, counts_that_must_be_plain
from .own_resources import register_own
from .provider_settings import ProviderSettings
from .sdk import under_mocks

Model = type[RayClusterSpec] | type[RayServiceSpec]
_MOCK_TOKEN = "not-generated-under-mocks"
_OUTPUTS = ("spec", "secrets", "revision", "generation", "generations", "render_version", "objects", "summary", "key")


@dataclass(frozen=True)
class Planned:
    """The Plan as the engine has it. Under --target that can be older than the program's arguments."""

    instance: Instance
    guessed: list[Path]
    record: Json
    login: Login
    #: The engine is acting on this component in this run, and this is no preview.
    live: bool

    @property
    def namespaces(self) -> list[str]:
        """Of all a service's generations, attempts included."""
        return sorted({entry["namespace"] for entry in json.loads(self.record["generations"])})


class Planning:
    def __init__(self, model: Model, name: str, given: Mapping[str, Any]) -> None:
        """Raises at once for every mistake that does not hide behind an Output."""
        self._model, self._name = model, name
        self._arguments = Arguments(model, {**given, "name": given.get("name") or name})
        outline = self._arguments.outline()
        outline.problems += counts_that_must_be_plain(outline.data)
        self.outline = Instance(self._parse(outline).spec, owner=UNKNOWN)

    def register(self, component: pulumi.ComponentResource, opts: pulumi.ResourceOptions) -> None:
        self._component, self._receipt = component, _receipts() / uuid.uuid4().hex
        inputs = asyncio.ensure_future(self._inputs())

        async def value(key: str) -> Any:
            return (await inputs)[key]

        props = {key: value(key) for key in ("spec", "key")} | dict.fromkeys(set(_OUTPUTS) - {"spec", "key"})
        props |= {key: pulumi.Output.secret(value(key)) for key in ("secrets", "login")}
        options = pulumi.ResourceOptions(
            parent=component,
            depends_on=pulumi.Output.from_input(value("dependencies")),
            additional_secret_outputs=["secrets", "login"],
            hide_diffs=["generations", "login", "objects", "revision", "secrets", "summary"],
        )
        # A local component's children do not inherit `depends_on`. They all follow the Plan.
        options = options.merge(pulumi.ResourceOptions(depends_on=opts.depends_on))
        self.resource = register_own("Plan", self._name, {**props, "receipt": str(self._receipt)}, options)
        self.planned = asyncio.ensure_future(self._read_back(inputs))

    def _parse(self, resolved: Resolved) -> Parsed[Any]:
        resource = f"{self._model.__name__.removesuffix('Spec')} {self._name!r}"
        try:
            return parse(self._model, resolved.data, resource, resolved.problems)
        except SpecError as error:
            raise pulumi.RunError(str(error)) from None

    async def _inputs(self) -> Json:
        resolved, settings = await self._arguments.resolve(), ProviderSettings(self._component)
        try:
            login, namespace = await settings.read()
            namespace = resolved.data.get("namespace") or namespace
            resolved.data["namespace"] = namespace or await settings.default_namespace(login)
        except RolloutError as error:
            raise pulumi.RunError(f"{self._name}: {error}") from None
        parsed = self._parse(resolved)
        for warning in parsed.warnings:
            pulumi.log.warn(f"{self._name}: {warning}", self._component)
        return {
            "spec": store(parsed.dump()),
            "secrets": store({"values": resolved.secrets}),
            "login": store(asdict(login)),
            "key": digest(await self._component.urn.future()),
            "dependencies": [*resolved.dependencies, *filter(None, [settings.provider])],
        }

    async def _read_back(self, inputs: asyncio.Future[Json]) -> Planned | None:
        """Gives None if the Plan was skipped, as when a resource that it depends on has failed."""
        given = await inputs
        outputs: dict[str, pulumi.Output[Any]] = {key: getattr(self.resource, key) for key in _OUTPUTS}
        if not await outputs["spec"].is_known():
            return None
        # Under Pulumi's mocks no provider runs, and the outputs are whatever the test returns.
        record = {
            "revision": 1,
            "generation": 1,
            "generations": "[]",
            "render_version": RENDER_VERSION,
            "objects": "{}",
            "summary": "",
            **given,
        }
        record |= {key: value for key, each in outputs.items() if (value := await each.future()) is not None}
        spec, guessed = restore(json.loads(record["spec"]))
        owner = await self.resource.id.future() if await self.resource.id.is_known() else None
        instance = Instance(
            spec,
            generation=int(record["generation"]),
            render_version=int(record["render_version"]),
            owner=owner or UNKNOWN,
            revision=int(record["revision"]),
            secrets=json.loads(record["secrets"])["values"] | ({TOKEN_KEY: _MOCK_TOKEN} if under_mocks() else {}),
        )
        live = self._receipt.exists() and not pulumi.runtime.is_dry_run()
        return Planned(instance, guessed, record, Login(**json.loads(given["login"])), live)


@cache
def _receipts() -> FilePath:
    folder = tempfile.mkdtemp(prefix="pulumi-raycluster-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return FilePath(folder)
