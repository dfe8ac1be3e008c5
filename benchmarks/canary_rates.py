"""How often the canary misjudges a version's speed, on seeded times with long tails. It needs no lab."""

import math
import random

from pulumi_raycluster.agent.latency import needs_more_samples, too_slow
from pulumi_raycluster.agent.tally import EVENT_PACE, FIRST_BYTE, Tally, bucket_of, total
from pulumi_raycluster.spec.guards import Canary

#: Each draws a time whose median is about 1.
TAILS = {
    "log-normal, sigma 0.5": lambda draw: draw.lognormvariate(0, 0.5),
    "log-normal, sigma 1": lambda draw: draw.lognormvariate(0, 1),
    "Pareto, alpha 1.2": lambda draw: draw.paretovariate(1.2) / 1.8,
    "a tenth ten times as slow": lambda draw: draw.lognormvariate(0, 0.4) * (10 if draw.random() < 0.1 else 1),
}
_MEDIANS = {FIRST_BYTE: 0.3, EVENT_PACE: 0.03}
#: A period has five parts, of which the very first is not timed.
_PARTS = 5


def passes(tail, slowdown, requests, seed):
    """`requests` is what the new version gets in one period of a canary with the default settings."""
    draw, canary = random.Random(seed), Canary()
    tally, ratio = Tally(canary="", old=total([]), new=total([])), canary.max_latency_ratio
    for part in range(2, canary.MOST_PERIODS * _PARTS + 1):
        for _ in range(math.ceil(requests / canary.share / _PARTS)):
            side, factor = ("new", slowdown) if draw.random() < canary.share else ("old", 1)
            for measure, median in _MEDIANS.items():
                buckets = tally[side]["timings"].setdefault(measure, {})
                bucket = bucket_of(median * factor * TAILS[tail](draw))
                buckets[bucket] = buckets.get(bucket, 0) + 1
        is_final = part % _PARTS == 0
        if too_slow(tally, ratio, "", "", final=False) or (is_final and too_slow(tally, ratio, "", "", final=True)):
            return False
        if is_final and not needs_more_samples(tally, ratio):
            break
    return True


def rates(tail, requests, trials):
    """The part of equal versions that fail, and of those three times as slow that pass."""
    failed = sum(not passes(tail, 1, requests, seed) for seed in range(trials))
    return failed / trials, sum(passes(tail, 3, requests, seed) for seed in range(trials)) / trials


if __name__ == "__main__":
    for requests in (20, 100):
        for tail in TAILS:
            failed, passed = rates(tail, requests, 2000)
            print(f"{requests} requests, {tail}: {failed:.2%} of equal ones fail, {passed:.2%} of slow ones pass")
