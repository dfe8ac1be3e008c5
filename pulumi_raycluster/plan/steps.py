"""The arithmetic of a stepwise rollout. One generation rises and another falls, on the way forward and back."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

from .ladder import Ladder, Sizes

if TYPE_CHECKING:
    from ..spec.stepwise import Stepwise

#: The surge and the unavailable workers, by group.
Limits = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class Round:
    """The rising generation grows, takes its share, and the falling one shrinks."""

    rising: Sizes
    share: Fraction
    falling: Sizes


@dataclass(frozen=True)
class Move:
    rising: Ladder
    falling: Ladder
    limits: Limits
    #: Whether the falling generation needs a worker to take the requests that it forwards.
    keeps_worker: bool = False

    @staticmethod
    def within(options: Stepwise, rising: Ladder, falling: Ladder, *, keeps_worker: bool = False) -> Move:
        """With the limits that the user has set, and elsewhere the least surge that works."""
        move, limits, unset = Move(rising, falling, {}, keeps_worker), {}, []
        for name in falling.whole | rising.whole:
            hosts = move._hosts(name)
            surge, unavailable = options.limits(name, math.ceil(move._size(name) / hosts))
            limits[name] = [hosts * (1 if surge is None else surge), hosts * unavailable]
            unset += [name] if surge is None else []
        return replace(move, limits=limits)._with_enough_surge(unset)

    def rounds(self, rising: Sizes, falling: Sizes) -> list[Round] | None:
        """From these sizes until the rising generation is whole, or None if the limits leave no way there."""
        found: list[Round] = []
        rising = {name: rising.get(name, 0) for name in self.rising.whole}
        while self.rising.capacity_of(grown := self._grown(rising, falling)) < 1:
            shrunk = self._shrunk(grown, falling)
            if found and (grown, shrunk) == (rising, falling):
                return None
            rising, falling = grown, shrunk
            carried, left = self.rising.capacity_of(rising), self.falling.capacity_of(falling)
            found.append(Round(rising, carried / (carried + left) if carried else Fraction(0), falling))
        return [*found, Round(grown, Fraction(1), falling)]

    def first_step(self) -> Sizes:
        """The rising generation's workers while the falling one is still whole."""
        return self._grown(dict.fromkeys(self.rising.whole, 0), self.falling.whole)

    def hold_obstacle(self, workers: Sizes, share: float) -> str | None:
        """Why these workers cannot be held on that share."""
        if not (capacity := self.rising.capacity_of(workers)):
            return "the surge has no room for a replica beside the whole old generation"
        if share > capacity + 1e-9:
            return f"the surge has room for {float(capacity):.0%} of the replicas, and `canary.share` is {share:.0%}"
        return None

    @property
    def obstacle(self) -> str:
        """Why there are no rounds."""
        tight = [name for name, (surge, _) in self.limits.items() if not surge]
        if self.keeps_worker and tight:
            return "the old generation needs a worker to the end, since `serve_on_head` is False, and `max_surge` is 0"
        enough = self._with_enough_surge(self.limits).limits
        short = [name for name, (surge, _) in self.limits.items() if enough[name][0] > surge]
        if not short:
            return "the limits leave no room to go on from the present sizes"
        given = " and ".join(f"{self.limits[name][0] // self._hosts(name)} for {name}" for name in short)
        needed = " and ".join(str(enough[name][0] // self._hosts(name)) for name in short)
        return f"`max_surge` is {given}, and with this `max_unavailable` whole replicas need {needed} to move"

    def lowest_capacity(self, rounds: list[Round]) -> Fraction:
        both = (self.rising.capacity_of(each.rising) + self.falling.capacity_of(each.falling) for each in rounds)
        return min(Fraction(1), *both)

    def _hosts(self, group: str) -> int:
        return self.rising.hosts.get(group) or self.falling.hosts.get(group, 1)

    def _size(self, group: str) -> int:
        return max(self.rising.whole.get(group, 0), self.falling.whole.get(group, 0))

    def _with_surge(self, surges: Sizes) -> Move:
        return replace(self, limits={name: [surges.get(name, it[0]), it[1]] for name, it in self.limits.items()})

    def _with_enough_surge(self, groups: Iterable[str]) -> Move:
        """Raises the surge of these groups as little as leaves a way, if any does."""

        def works(move: Move) -> bool:
            return bool(move.rounds({}, self.falling.whole))

        least = {name: self.limits[name][0] for name in groups}
        move = self._with_surge({name: max(surge, self._size(name)) for name, surge in least.items()})
        if works(self) or not works(move):
            return self
        for name, surge in least.items():
            tries = (move._with_surge({name: more}) for more in range(surge, self._size(name), self._hosts(name)))
            move = next(filter(works, tries), move)
        return move

    def _grown(self, rising: Sizes, falling: Sizes) -> Sizes:
        # A group that only the rising generation has may be a renamed one, so it grows as those that go shrink.
        going = [name for name, size in self.falling.whole.items() if size and not self.rising.whole.get(name)]
        left = self.falling.capacity_of(self.falling.whole | {name: falling[name] for name in going}) if going else 0
        grown = {}
        for name, size in self.rising.whole.items():
            room = self._size(name) - falling[name] if self.falling.whole.get(name) else math.floor(size * (1 - left))
            grown[name] = max(rising[name], self.rising.round_down(name, min(size, room + self.limits[name][0])))
        return grown

    def _shrunk(self, rising: Sizes, falling: Sizes) -> Sizes:
        missing, ladder = 1 - self.rising.capacity_of(rising), self.falling
        needed = {name: ladder.workers_for(name, missing) - self.limits[name][1] for name in ladder.whole}
        # Without one of its groups a generation can answer nothing, so the last workers of all groups go together.
        least = 0 if missing < 1 and max(needed.values(), default=0) <= 0 and not self.keeps_worker else 1
        return {name: min(falling[name], ladder.round_up(name, max(count, least))) for name, count in needed.items()}
