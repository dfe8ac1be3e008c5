"""What every step of a rollout works with."""

from collections.abc import Callable
from dataclasses import dataclass

from .api.client import Api
from .clock import Clock


@dataclass(frozen=True)
class Session:
    api: Api
    clock: Clock
    #: Shows what is being waited for. Each call replaces the last.
    progress: Callable[[str], None]
    warn: Callable[[str], None]
