"""Time, as an object that tests can replace."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime, timezone

_SHORTEST_PAUSE = 0.25
_LONGEST_PAUSE = 3.0


class Clock:
    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def date(self) -> datetime:
        return datetime.now(timezone.utc)

    def seconds_since(self, timestamp: str) -> float:
        """For one of Kubernetes or of a sidecar, so this compares two machines' clocks."""
        return (self.date() - datetime.strptime(timestamp, "%Y-%m-%dT%H:%M:%S%z")).total_seconds()

    def ticks(self, seconds: float) -> Iterator[float]:
        """Yields the time elapsed, at least once, until `seconds` have passed. Long waits look less often."""
        start = self.now()
        while True:
            yield self.now() - start
            elapsed = self.now() - start
            if elapsed >= seconds:
                return
            self.sleep(min(max(_SHORTEST_PAUSE, elapsed / 100), _LONGEST_PAUSE, seconds - elapsed))


class CheckedClock(Clock):
    """Calls `check` after each sleep, since anything may have happened meanwhile."""

    def __init__(self, clock: Clock, check: Callable[[], None]) -> None:
        self._clock, self._check = clock, check

    def now(self) -> float:
        return self._clock.now()

    def date(self) -> datetime:
        return self._clock.date()

    def sleep(self, seconds: float) -> None:
        self._clock.sleep(seconds)
        self._check()
