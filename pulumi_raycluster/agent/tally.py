"""What proxies count and time during a canary. It is part of the report, so it may only grow."""

from __future__ import annotations

import math
from collections import Counter
from typing import TypedDict

#: What a canary times: a reply's first byte, a stream's seconds for each event or byte, and its longest silence.
FIRST_BYTE, EVENT_PACE, BYTE_PACE, SILENCE = "first-byte", "event-pace", "byte-pace", "silence"
_BUCKETS_PER_DOUBLING = 8


class _LaterCounts(TypedDict, total=False):
    #: Replies from 400 to 499 that are not errors. An agent that leaves this out counts 408 and 429 as successes.
    rejected: int
    #: For each thing that is timed, how many replies fell into each bucket. An older agent times nothing.
    timings: dict[str, dict[str, int]]
    #: The errors that are only a missing end mark, which every version of an application may lack.
    unmarked: int
    #: The text of the last error inside a stream. The agent keeps it out of its report.
    stream_error: str | None


class Counts(_LaterCounts):
    #: Those whose reply has started, or never will.
    requests: int
    errors: int
    waiting: int


class Tally(TypedDict):
    canary: str
    old: Counts
    new: Counts


def total(parts: list[Counts]) -> Counts:
    timings: dict[str, Counter[str]] = {}
    for part in parts:
        for measure, buckets in part.get("timings", {}).items():
            timings.setdefault(measure, Counter()).update(buckets)
    return Counts(
        requests=sum(part["requests"] for part in parts),
        errors=sum(part["errors"] for part in parts),
        waiting=sum(part["waiting"] for part in parts),
        rejected=sum(part.get("rejected", 0) for part in parts),
        unmarked=sum(part.get("unmarked", 0) for part in parts),
        timings={measure: dict(buckets) for measure, buckets in timings.items()},
        stream_error=next((error for part in parts if (error := part.get("stream_error"))), None),
    )


def since(now: Counts, then: Counts) -> Counts:
    """What has been counted between two totals."""
    earlier = then.get("timings", {})
    timings = {key: dict(Counter(it) - Counter(earlier.get(key, {}))) for key, it in now.get("timings", {}).items()}
    return Counts(
        requests=now["requests"] - then["requests"],
        errors=now["errors"] - then["errors"],
        waiting=now["waiting"],
        rejected=now.get("rejected", 0) - then.get("rejected", 0),
        unmarked=now.get("unmarked", 0) - then.get("unmarked", 0),
        timings=timings,
    )


def error_rate(counts: Counts) -> float:
    return counts["errors"] / max(counts["requests"], 1)


def failing(counts: Counts) -> str:
    rejected = f" and {count} with another 4xx status" if (count := counts.get("rejected")) else ""
    return f"{counts['errors']} of {counts['requests']} requests failing ({error_rate(counts):.1%}){rejected}"


def bucket_of(seconds: float) -> str:
    """Buckets are 9% wide, so that the times of any number of replies fit in a report."""
    return str(round(_BUCKETS_PER_DOUBLING * math.log2(max(seconds, 1e-12))))


def seconds_in(bucket: str) -> float:
    return math.pow(2, int(bucket) / _BUCKETS_PER_DOUBLING)
