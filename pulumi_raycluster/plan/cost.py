"""What an edit costs, at the user's own prices."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from ..render.instance import Instance
from ..render.labels import group_of, is_autoscaled
from ..render.pools import pools
from ..render.workloads import part_of_group, workloads
from ..spec.prices import ANY_GPU, Prices
from .capacity import capacity, join, pod_capacity
from .summary import Summary

_HOURS_A_MONTH = 730
#: The least and the most. The most is None where autoscaling has no bound.
Range = tuple[float, float | None]


def with_cost(summary: Summary, old: Instance | None, new: Instance) -> Summary:
    """Both sides get today's prices, so that a new price is no change of cost."""
    if not (prices := new.spec.prices):
        units = [unit for workload in workloads(new).values() for unit in pod_capacity(new, workload)]
        return replace(summary, most_monthly=None) if new.runs_always and _grows(old, new, units) else summary
    unpriced = sorted({unit for each in filter(None, (old, new)) for unit in _unpriced(each, prices)})
    caveat = f", without the {join([f'{unit}s' for unit in unpriced])}, which have no price" if unpriced else ""
    after = _hourly(new, prices)
    if not new.runs_always:
        words = f"costs {_span(*after)} for each hour of a run{caveat}" if after != (0, 0) else ""
        return replace(summary, cost=words)
    before = _hourly(old, prices) if old else (0, 0)
    if before[1] is None or after[1] is None:
        most = math.inf if before[1] is not None else -math.inf if after[1] is not None else after[0] - before[0]
    else:
        most = after[1] - before[1]
    change = sorted(amount * _HOURS_A_MONTH for amount in (after[0] - before[0], most))
    total = _span(after[0] * _HOURS_A_MONTH, after[1] and after[1] * _HOURS_A_MONTH)
    words = f"costs {total} a month" if not old else f"costs {_change(*change)} a month, {total} in all"
    return replace(
        summary,
        cost=f"{words}{caveat}" if not old or any(change) or unpriced else "",
        most_monthly=None
        if math.isinf(change[1]) or (unpriced and _grows(old, new, unpriced))
        else round(change[1], 2),
    )


def cost_of(amounts: Mapping[str, Fraction], prices: Prices | None, hours: float) -> float:
    return hours * sum(float(amount) * (_price(unit, prices) or 0) for unit, amount in amounts.items()) if prices else 0


def money(amount: float) -> str:
    return f"{amount:,.0f}" if abs(amount) >= 100 or not amount else f"{amount:.2f}"


def _hourly(instance: Instance, prices: Prices) -> Range:
    if instance.spec.suspend:
        return 0, 0
    cluster, least = instance.cluster, cost_of(capacity(instance, assured=True), prices, 1)
    groups = {pool.name: pool.group for pool in pools(cluster) if pool.elastic and not pool.group.suspend}
    bounds = {name: None if it.max_replicas is None else it.max_replicas * it.hosts for name, it in groups.items()}
    most, floors = least, {name: cluster.least_pods(group) for name, group in groups.items()}
    for workload in workloads(instance).values():
        if is_autoscaled(workload) and (name := group_of(workload)) in groups:
            if (bound := bounds[name]) is None:
                return 0 if instance.sleeps else least, None
            more = part_of_group(workload, {name: bound}) - part_of_group(workload, floors)
            most += more * cost_of(pod_capacity(instance, workload), prices, 1)
    return 0 if instance.sleeps else least, most


def _price(unit: str, prices: Prices) -> float | None:
    if unit == "TPU":
        return prices.gpu.get(unit)
    return prices.of_gpu(unit.removesuffix("GPU").strip()) if unit.endswith("GPU") else getattr(prices, unit.lower())


def _unpriced(instance: Instance, prices: Prices) -> set[str]:
    pods = [pod_capacity(instance, workload) for workload in workloads(instance).values()]
    return {unit for pod in pods for unit, amount in pod.items() if amount and _price(unit, prices) is None}


def _grows(old: Instance | None, new: Instance, units: list[str]) -> bool:
    """Whether the edit may take more of them. It does if they cost more at a price of one each."""
    gpus = {unit.removesuffix("GPU").strip() or ANY_GPU: 1.0 for unit in units if unit.endswith(("GPU", "TPU"))}
    ones = Prices(gpu=gpus, cpu=int("CPU" in units), memory=int("memory" in units))
    before, after = _hourly(old, ones) if old else (0, 0), _hourly(new, ones)
    return after[0] > before[0] or (before[1] is not None and (after[1] is None or after[1] > before[1]))


def _span(least: float, most: float | None) -> str:
    if most is None:
        return f"{money(least)} or more"
    return money(least) if money(least) == money(most) else f"{money(least)} to {money(most)}"


def _change(least: float, most: float) -> str:
    if least >= 0:
        return f"{money(least)} more and up" if math.isinf(most) else f"{_span(least, most)} more"
    if most <= 0:
        return f"at least {money(-most)} less" if math.isinf(least) else f"{_span(abs(most), -least)} less"
    less, more = ("any amount" if math.isinf(each) else money(abs(each)) for each in (least, most))
    return f"between {less} less and {more} more"
