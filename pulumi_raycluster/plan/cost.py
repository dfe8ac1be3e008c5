"""What an edit costs, at the user's own prices."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..render.instance import Instance
from ..render.pools import pools
from ..spec.groups import SIZES
from ..spec.prices import TYPE_LABELS, Prices
from ..spec.problems import Path
from ..spec.tree import Json
from .capacity import Amounts, capacity, join
from .edits import unknown_paths
from .reasons import not_known
from .summary import Summary, clause

_HOURS_A_MONTH = 730
#: The last step of a path to a value that decides how many pods there are, or what one asks for.
_COSTLY = {*SIZES, *TYPE_LABELS, "keep_previous_seconds", "gpu", "gpu_resource", "gpu_type"}
_COSTLY |= {"cpu", "cpu_request", "memory", "memory_request", "head", "pod_template", "spec", "containers"}
_COSTLY |= {"nodeSelector", "affinity"}


class Use(NamedTuple):
    """What a cluster takes when it is quiet, and at its largest."""

    least: Amounts
    most: Amounts


_NOTHING = Use({}, {})


def with_cost(
    summary: Summary,
    old: Instance | None,
    new: Instance,
    given: Json,
    *,
    held: Use | None = None,
    standby_seconds: float = 0,
) -> Summary:
    """`given` is the spec with its unknown values. Both sides get today's prices, so a new price changes no cost."""
    if unknown := [path for path in unknown_paths(given) if _decides_cost(path)]:
        words = f"its cost cannot be told, as {not_known(unknown)}" if given.get("prices") is not None else ""
        return replace(summary, cost=words, most_monthly=None)
    prices, before, after = new.spec.prices, use_of(old, today=new) if old else _NOTHING, use_of(new)
    change = _difference(before, after) if new.runs_always else _NOTHING
    standby = before if standby_seconds and not held else _NOTHING
    most, once = max(_cost(change, prices, _HOURS_A_MONTH)), _cost(standby, prices, standby_seconds / 3600)
    added = [unit for part in (*change, *standby) for unit, amount in part.items() if amount > 0]
    is_bounded = math.isfinite(most + once[1]) and not _unpriced(added, prices)
    summary = replace(
        summary,
        most_monthly=round(most, 2) if is_bounded else None,
        one_off=round(once[1], 2) if is_bounded else 0,
        open_ended="the hold" if held else "the runs" if not new.runs_always and after.most else "",
    )
    if not prices:
        return summary
    if not new.runs_always:
        parts = [f"costs {_span(*_cost(after, prices, 1))} for each hour of a run"] if after.most else []
    elif not old:
        parts = [f"costs {_span(*_cost(after, prices, _HOURS_A_MONTH))} a month"]
    else:
        parts = [_monthly(before, after, prices)] if any(change) else []
    if held:
        parts = [
            f"the hold costs {_span(*_cost(held, prices, 24))} a day",
            *(f"once promoted, it {it}" for it in parts),
        ]
    parts += [f"the standby costs {_span(*once)} once"] if standby.most else []
    return replace(summary, cost=_worded(parts, [*before.most, *after.most], prices))


def with_saving(summary: Summary, removed: Instance) -> Summary:
    """For a component that is deleted, at the prices that it last had."""
    if not (prices := removed.spec.prices) or not removed.runs_always or not (use := use_of(removed)).most:
        return summary
    least, most = _cost(use, prices, _HOURS_A_MONTH)
    cost = _worded([f"saves {_span(least, most)} a month"], [*use.most], prices)
    return replace(summary, cost=cost, most_monthly=-round(least, 2))


def use_of(instance: Instance, today: Instance | None = None) -> Use:
    if instance.spec.suspend:
        return _NOTHING
    groups = {pool.name: pool.group for pool in pools(instance.cluster) if pool.elastic and not pool.group.suspend}
    # A multi-host group has a workload for each pod that it may ever have.
    bounds = {name: 1 if group.hosts > 1 else group.max_replicas for name, group in groups.items()}
    largest = {name: math.inf if bound is None else bound for name, bound in bounds.items()}
    least, most = (capacity(instance, assured=True, workers=sizes, today=today) for sizes in (None, largest))
    return Use({} if instance.sleeps else _nonzero(least), _nonzero(most))


def money(amount: float) -> str:
    return f"{amount:,.0f}" if abs(amount) >= 100 or not amount else f"{amount:.2f}"


def _decides_cost(path: Path) -> bool:
    if path[0] in ("serve", "files", "runtime_env") or "env" in path:
        return False
    return path[0] == "prices" or path[-1] in _COSTLY or path[-2:-1] in (("workers",), ("limits",), ("requests",))


def _nonzero(amounts: Amounts) -> Amounts:
    return {unit: amount for unit, amount in amounts.items() if amount}


def _difference(before: Use, after: Use) -> Use:
    """What has no bound before or after changes by as much as its minimum does."""
    units = {*before.most, *after.most}
    least, most = (
        {unit: new.get(unit, 0) - old.get(unit, 0) for unit in units} for old, new in zip(before, after, strict=True)
    )
    return Use(_nonzero(least), _nonzero({unit: least[unit] if math.isnan(it) else it for unit, it in most.items()}))


def _cost(use: Use, prices: Prices | None, hours: float) -> tuple[float, float]:
    def total(amounts: Amounts) -> float:
        parts = [hours * amount * price for unit, amount in amounts.items() if (price := _price(unit, prices))]
        return math.inf if math.inf in parts else math.fsum(parts)

    return total(use.least), total(use.most)


def _price(unit: str, prices: Prices | None) -> float | None:
    if not prices:
        return None
    others = {"CPU": prices.cpu, "memory": prices.memory, "TPU": prices.gpu.get("TPU")}
    return others[unit] if unit in others else prices.of_gpu(unit.removesuffix("GPU").strip())


def _unpriced(units: Sequence[str], prices: Prices | None) -> list[str]:
    return sorted({unit for unit in units if _price(unit, prices) is None})


def _worded(parts: list[str], units: Sequence[str], prices: Prices) -> str:
    names = ["GPUs of unknown type" if unit == "GPU" else f"{unit}s" for unit in _unpriced(units, prices)]
    caveat = clause("that leaves out {}, which have no price", join(names))
    return "; ".join(filter(None, [*parts, caveat])) if any(parts) else ""


def _monthly(before: Use, after: Use, prices: Prices) -> str:
    low, high = sorted(_cost(change := _difference(before, after), prices, _HOURS_A_MONTH))
    was, total = (_span(*_cost(each, prices, _HOURS_A_MONTH)) for each in (before, after))
    if low == high == 0:
        return f"still costs {total} a month" if _unpriced([*change.least, *change.most], prices) else ""
    if low < 0 < high or math.isinf(high - low):
        return f"costs {total} a month, instead of {was}" if total != was else f"still costs {total} a month"
    amount = f"{_span(low, high)} more" if high > 0 else f"{_span(abs(high), -low)} less"
    return f"costs {amount} a month, {total} in all"


def _span(least: float, most: float) -> str:
    if math.isinf(most):
        return f"{money(least)} or more" if least else "any amount"
    if money(least) == money(most):
        return money(least)
    return f"{money(least)} to {money(most)}" if least else f"up to {money(most)}"
