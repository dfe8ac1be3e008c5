"""What the components need of Pulumi's SDK that it does not offer in public."""

import asyncio
from contextlib import suppress

from pulumi.runtime import settings
from pulumi.runtime.mocks import MockMonitor


def under_mocks() -> bool:
    """In a unit test of the user's, no provider runs at all."""
    return isinstance(settings.get_monitor(), MockMonitor)


def await_registrations_in_turn() -> None:
    """Keeps the time that the program takes in proportion to its stack's size.

    When a program ends with no call under way, the SDK waits on all its Outputs at once, and anew each time that one
    resolves. With one call listed it goes through the registrations one by one, as it does after any invoke.
    """
    with suppress(AttributeError):  # A later SDK may differ, and is then no worse than slow.
        settings._get_rpc_manager().rpcs.append(asyncio.ensure_future(asyncio.sleep(0)))
