"""The arithmetic of a stepwise rollout. One generation rises and another falls, on the way forward and on the way back.

A generation's capacity is the fraction of its workers that it has, in the group where that is least.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ..spec.stepwise import Stepwise

#: Workers by group.
Sizes = dict[str, int]
#: The surge and the unavailable workers, by group.
Limits = Mapping[str, Sequence[int]]


def limits_of(options: Stepwise, old: Sizes, new: Sizes) -> dict[str, list[int]]:
    return {name: list(options.limits(name, max(old.get(name, 0), new.get(name, 0)))) for name in old | new}


def capacity_of(workers: Sizes, whole: Sizes) -> Fraction:
    return min([Fraction(1), *(Fraction(workers.get(name, 0), size) for name, size in whole.items() if size)])


@dataclass(frozen=True)
class Round:
    """The rising generation grows, takes its share, and the falling one shrinks."""

    rising: Sizes
    share: Fraction
    falling: Sizes


@dataclass(frozen=True)
class Move:
    #: The whole size of each generation.
    rising: Sizes
    falling: Sizes
    limits: Limits
    #: Whether the falling generation needs a worker to take the requests that it forwards.
    keeps_worker: bool = False

    def rounds(self, rising: Sizes, falling: Sizes) -> list[Round] | None:
        """From these sizes until the rising generation is whole, or None if the limits leave no way there."""
        found: list[Round] = []
        rising = {name: rising.get(name, 0) for name in self.rising}
        while capacity_of(grown := self._grown(rising, falling), self.rising) < 1:
            shrunk = self._shrunk(grown, falling)
            if found and (grown, shrunk) == (rising, falling):
                return None
            rising, falling = grown, shrunk
            carried, left = capacity_of(rising, self.rising), capacity_of(falling, self.falling)
            found.append(Round(rising, carried / (carried + left) if carried else Fraction(0), falling))
        return [*found, Round(grown, Fraction(1), falling)]

    @property
    def obstacle(self) -> str:
        """Why there are no rounds."""
        tight = [name for name, (surge, _) in self.limits.items() if not surge]
        if self.keeps_worker and tight:
            return "the old generation needs a worker to the end, since `serve_on_head` is False, and `max_surge` is 0"
        return (
            f"`max_surge` is 0 for {', '.join(tight) or 'no group'}, and `max_unavailable` frees too few workers there"
        )

    def lowest_capacity(self, rounds: list[Round]) -> Fraction:
        both = (capacity_of(each.rising, self.rising) + capacity_of(each.falling, self.falling) for each in rounds)
        return min(Fraction(1), *both)

    def _grown(self, rising: Sizes, falling: Sizes) -> Sizes:
        # A group that only the rising generation has may be a renamed one, so it grows as those that go shrink.
        going = {name: size for name, size in self.falling.items() if size and not self.rising.get(name)}
        freed = 1 - capacity_of(falling, going) if going else 1
        grown = {}
        for name, size in self.rising.items():
            other = self.falling.get(name)
            room = max(size, other) - falling[name] if other else math.floor(size * freed)
            grown[name] = max(rising[name], min(size, room + self.limits[name][0]))
        return grown

    def _shrunk(self, rising: Sizes, falling: Sizes) -> Sizes:
        missing = 1 - capacity_of(rising, self.rising)
        needed = {name: math.ceil(size * missing) - self.limits[name][1] for name, size in self.falling.items()}
        # Without one of its groups a generation can answer nothing, so the last workers of all groups go together.
        may_go = missing < 1 and max(needed.values(), default=0) <= 0 and not self.keeps_worker
        return {name: min(falling[name], max(count, 0 if may_go else 1)) for name, count in needed.items()}
