"""What every step of a rollout works with."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..kube.client import Api, Reader
from ..kube.clock import Clock
from ..kube.watch import WatchedReader, Watches


@dataclass(frozen=True)
class Session:
    api: Api
    clock: Clock
    #: Shows what is being waited for. Each call replaces the last.
    progress: Callable[[str], None]
    warn: Callable[[str], None]
    watches: Watches | None = None

    def under(self, heading: str) -> "Session":
        """Returns a session whose lines of progress begin with `heading`."""
        return replace(self, progress=lambda line: self.progress(heading + line))

    def reader(self) -> Reader:
        """For one wait, whose reads then cost the API server little. What it shows may be a moment old."""
        return WatchedReader(self.api, self.watches) if self.watches else self.api
