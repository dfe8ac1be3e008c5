"""What the components need of Pulumi's SDK that it does not offer in public."""

import asyncio

from pulumi.runtime import settings
from pulumi.runtime.mocks import MockMonitor


def under_mocks() -> bool:
    """In a unit test of the user's, no provider runs at all."""
    return isinstance(settings.get_monitor(), MockMonitor)


def await_registrations_in_turn() -> None:
    """Keeps the time that a stack takes in proportion to its size.

    When a program ends with no call under way, the SDK waits on all its Outputs at once, and anew each time that one
    resolves. With one call listed it goes through the registrations one by one, as it does after any invoke.
    """
    if manager := getattr(settings, "_get_rpc_manager", None):
        manager().rpcs.append(asyncio.ensure_future(asyncio.sleep(0)))
