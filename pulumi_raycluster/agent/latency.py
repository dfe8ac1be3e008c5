"""Whether a canary's new generation is too slow, by the times that the proxies took of both generations.

Times have long tails, so a few samples can differ widely by chance. Each comparison is therefore a quantile test: it
pools both generations' times, and asks whether the new one has more than its part of those above the quantile.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from .tally import BYTE_PACE, EVENT_PACE, FIRST_BYTE, SILENCE, Counts, Tally, seconds_in

#: Each time in seconds, with how often it was taken.
Times = list[tuple[float, int]]

#: What is timed, and the seconds that never count: the noise of any network, and the hop through the old proxy.
_MEASURES = {
    FIRST_BYTE: ("time to the first byte", 0.02),
    EVENT_PACE: ("time between a stream's events", 0.001),
    BYTE_PACE: ("time for each byte of a stream", 1e-7),
    SILENCE: ("longest silence in a stream", 1.0),
}
_QUANTILES = {0.5: "median", 0.95: "95th percentile"}
#: In standard deviations. The first is for every look before the end, and so is the highest.
_SURELY_OVER, _SURELY_SLOWER, _SURELY_UNDER = 4, 3.4, 2.3
#: A version this many times over the limit should not pass for lack of samples.
_FAR_OVER = 1.5


@dataclass(frozen=True)
class _Comparison:
    measure: str
    quantile: float
    old: Times
    new: Times

    def is_over(self, ratio: float) -> bool:
        return _quantile(self.new, self.quantile) > _quantile(self._allowed(ratio), self.quantile)

    def deviations(self, ratio: float) -> float:
        """How far the new times lie above `ratio` times the old ones, against what chance does."""
        allowed = self._allowed(ratio)
        border = _quantile(allowed + self.new, self.quantile)
        if not _count(allowed + self.new, above=border):
            border = math.nextafter(border, 0)  # So many times are equal that the quantile is the longest.
        sides = [(_count(times, above=border), _count(times)) for times in (self.new, allowed)]
        pooled = sum(above for above, _ in sides) / sum(count for _, count in sides)
        evidence = sum(
            seen * math.log(seen / (count * expected))
            for above, count in sides
            for seen, expected in ((above, pooled), (count - above, 1 - pooled))
            if seen
        )
        return math.copysign(math.sqrt(2 * abs(evidence)), sides[0][0] / sides[0][1] - pooled)

    def _allowed(self, ratio: float) -> Times:
        return [(seconds * ratio + _MEASURES[self.measure][1], count) for seconds, count in self.old]


def too_slow(tally: Tally, ratio: float, new: str, old: str, *, final: bool, sure: float = _SURELY_OVER) -> str | None:
    """Words the first measure that is over the limit. Before the end, it must be over it by `sure` deviations."""
    for each in _comparisons(tally):
        is_sure = each.deviations(1) > _SURELY_SLOWER if final else each.deviations(ratio) > sure
        if is_sure and each.is_over(ratio):
            now, before = (_quantile(times, each.quantile) for times in (each.new, each.old))
            return (
                f"the {_MEASURES[each.measure][0]} is {shown_seconds(now)} in {new} and {shown_seconds(before)} in "
                f"{old}, at the {_QUANTILES[each.quantile]} of {_count(each.new)} and {_count(each.old)} replies"
            )
    return None


def needs_more_samples(tally: Tally, ratio: float) -> bool:
    medians = [each for each in _comparisons(tally) if each.quantile == 0.5]
    return any(each.is_over(ratio) or each.deviations(ratio * _FAR_OVER) > -_SURELY_UNDER for each in medians)


def _comparisons(tally: Tally) -> Iterator[_Comparison]:
    for measure in _MEASURES:
        old, new = _times(tally["old"], measure), _times(tally["new"], measure)
        yield from (_Comparison(measure, quantile, old, new) for quantile in _QUANTILES if old and new)


def first_byte_seconds(counts: Counts, quantile: float) -> float | None:
    return _quantile(times, quantile) if (times := _times(counts, FIRST_BYTE)) else None


def _times(counts: Counts, measure: str) -> Times:
    return [(seconds_in(bucket), count) for bucket, count in counts.get("timings", {}).get(measure, {}).items()]


def _count(times: Times, above: float = 0) -> int:
    return sum(count for seconds, count in times if seconds > above)


def _quantile(times: Times, quantile: float) -> float:
    left = _count(times) * quantile
    for seconds, count in sorted(times):
        if (left := left - count) <= 0:
            return seconds
    return math.inf


def shown_seconds(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 0.995 else f"{float(f'{seconds * 1000:.2g}'):g} ms"
