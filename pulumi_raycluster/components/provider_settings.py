"""Reads the settings of the Kubernetes provider that a component deploys with."""

import asyncio
import json
from dataclasses import asdict, dataclass

import pulumi

from ..errors import RolloutError
from ..kube.login import Login
from ..plan.record import store
from ..spec.placeholders import UNKNOWN, has_unknown
from ..spec.tree import Json
from .children import provider_version
from .sdk import output_reader

_LOGIN = ("kubeconfig", "context", "cluster")
_GIVE_A_PROVIDER = "give the component a Kubernetes provider, with `opts=ResourceOptions(provider=...)`."


@dataclass(frozen=True)
class ProviderSettings:
    #: None while any part of it is unknown.
    login: Login | None
    namespace: str | None
    identifier: str | None
    urn: str

    @property
    def stored_login(self) -> str:
        return store(asdict(self.login)) if self.login else UNKNOWN

    def default_namespace(self) -> str:
        """Where the provider would put an object that names no namespace."""
        return self.namespace or (self.login.default_namespace() if self.login else UNKNOWN)


async def read_settings(provider: pulumi.ProviderResource | None) -> ProviderSettings:
    given = await _explicit(provider) if provider else _default()
    if directory := given.get("renderYamlToDirectory"):
        raise RolloutError(
            f"The Kubernetes provider only renders YAML, to {directory!r}, and a Ray cluster does not run from files "
            "alone.",
            "give the component a provider without `render_yaml_to_directory`.",
        )
    kubeconfig, context, cluster = parts = [given.get(name) for name in _LOGIN]
    text = json.dumps(kubeconfig, sort_keys=True) if isinstance(kubeconfig, dict) else kubeconfig
    login = None if has_unknown(parts) else Login(text, context, cluster)
    urn = str(await provider.urn.future()) if provider else f"default {provider_version()}"
    return ProviderSettings(login, given.get("namespace"), given.get("clusterIdentifier"), urn)


def default_is_disabled(package: str) -> bool:
    disabled = pulumi.Config("pulumi").get("disable-default-providers")
    return bool(disabled and {"*", package} & {name.strip() for name in json.loads(disabled)})


async def _explicit(provider: pulumi.ProviderResource) -> Json:
    """The engine is asked, as the provider's own object hides some settings, and a plugin gets only a reference."""
    outputs = await asyncio.to_thread(output_reader(str(await provider.urn.future())))
    return dict.fromkeys(_LOGIN, UNKNOWN) if outputs is None else outputs


def _default() -> Json:
    """Where the stack forbids the default provider, the current context must not be used in its place."""
    config = pulumi.Config("kubernetes")
    if default_is_disabled("kubernetes"):
        raise RolloutError("pulumi:disable-default-providers forbids the default provider.", _GIVE_A_PROVIDER)
    if config.get("strictMode") == "true":
        raise RolloutError("kubernetes:strictMode forbids the default provider.", _GIVE_A_PROVIDER)
    return {name: config.get(name) for name in (*_LOGIN, "clusterIdentifier", "namespace", "renderYamlToDirectory")}
