"""Reads the settings of the Kubernetes provider that a component deploys with."""

from typing import Any

import pulumi

from ..rollout.api.login import Login
from ..rollout.errors import RolloutError
from ..spec.placeholders import UNKNOWN

_SETTINGS = ("kubeconfig", "context", "cluster", "namespace")


class ProviderSettings:
    def __init__(self, component: pulumi.ComponentResource) -> None:
        self.provider = component.get_provider("kubernetes:core/v1:Service")

    async def read(self) -> tuple[Login, str | None]:
        """The login, and the provider's namespace if it has one."""
        if self.provider is None:
            config = pulumi.Config("kubernetes")
            if config.get("renderYamlToDirectory"):
                raise RolloutError("kubernetes:renderYamlToDirectory deploys nothing to wait for. Unset it.")
            values = [config.get(name) for name in _SETTINGS]
        else:
            provider = await self._with_settings(self.provider)
            values = [await _known(getattr(provider, name, None)) for name in _SETTINGS]
        return Login(*values[:3]), values[3]

    async def _with_settings(self, provider: pulumi.ProviderResource) -> pulumi.ProviderResource:
        """Any plugin is handed only a reference to the provider, so the engine is asked for the rest."""
        if any(hasattr(provider, name) for name in _SETTINGS):
            return provider
        options = pulumi.ResourceOptions(urn=await provider.urn.future())
        return pulumi.ProviderResource("kubernetes", "settings", dict.fromkeys(_SETTINGS), options)

    async def default_namespace(self, login: Login) -> str:
        """Where a provider that names no namespace would put an object."""
        # In a preview a provider's unset and unknown settings look alike, but only unknown ones leave it without an id.
        if self.provider and not await self.provider.id.is_known() and not (login.kubeconfig or login.context):
            return UNKNOWN
        return login.default_namespace()


async def _known(setting: Any) -> Any:
    return await setting.future() if isinstance(setting, pulumi.Output) and await setting.is_known() else None
