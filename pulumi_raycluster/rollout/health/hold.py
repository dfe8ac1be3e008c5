"""A held generation beside the one that serves, for `status`."""

from typing import TypedDict

from ...agent.latency import first_byte_seconds
from ...agent.protocol import HoldFailure
from ...agent.tally import Counts, total
from ...loop.state import State
from ...spec.tree import dig


class Side(TypedDict):
    name: str
    requests: int
    errors: int
    #: To the first byte of a reply.
    median_seconds: float | None
    p95_seconds: float | None


class HoldOverview(TypedDict):
    generation: str
    since: str
    #: As the program has it. The cluster's own `share` is what it gets now.
    share: float
    gpus: int
    failure: HoldFailure | None
    #: The serving generation and the held one, as counted since that time.
    sides: list[Side]
    counted_since: str | None


def hold_overview(state: State) -> HoldOverview | None:
    serving, held = state.serving, state.held
    if not serving or not held or not serving.hold:
        return None
    report = serving.snapshot.report
    counted_since = dig(report, "hold", "counted_since")
    tally = dig(report, "tally") if counted_since else None
    sides = [_side(each.name, dig(tally, key, default=total([]))) for each, key in ((serving, "old"), (held, "new"))]
    return HoldOverview(
        generation=held.name,
        since=serving.hold["since"],
        share=serving.hold["share"],
        gpus=sum(pod.gpus for pod in held.snapshot.pods),
        failure=serving.hold_failure,
        sides=sides if tally else [],
        counted_since=counted_since,
    )


def _side(name: str, counts: Counts) -> Side:
    median, p95 = (first_byte_seconds(counts, quantile) for quantile in (0.5, 0.95))
    return Side(name=name, requests=counts["requests"], errors=counts["errors"], median_seconds=median, p95_seconds=p95)
