"""Kubernetes quantities such as 500m and 8Gi. The client libraries' parsers accept values that the API refuses."""

import math
import re
from fractions import Fraction
from functools import lru_cache

_BINARY = {f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", 1)}
_DECIMAL = {letter: 1000**power for power, letter in enumerate("kMGTPE", 1)}
_SMALL = {"m": Fraction(1, 10**3), "u": Fraction(1, 10**6), "n": Fraction(1, 10**9)}
_UNITS: dict[str, int | Fraction] = {"": 1, **_BINARY, **_DECIMAL, **_SMALL}
_QUANTITY = re.compile(r"\+?(\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE]([-+]?\d{1,2})|([a-zA-Z]*))", re.ASCII)


def parse_quantity(value: object) -> Fraction:
    return _parse(str(value) if isinstance(value, str | int | float) else "")


@lru_cache(maxsize=1024)
def _parse(text: str) -> Fraction:
    match = _QUANTITY.fullmatch(text)
    if not match or (match[3] or "") not in _UNITS:
        raise ValueError("is not a Kubernetes quantity; write it like 2, '500m' or '8Gi'")
    amount = Fraction(match[1]) * Fraction(10) ** int(match[2] or 0) * _UNITS[match[3] or ""]
    if amount >= 2**63:
        raise ValueError("is more than Kubernetes can count")
    return amount


def canonical_quantity(value: object) -> str:
    """A spelling that the API server stores as it is, so that respelling a quantity changes nothing."""
    amount = parse_quantity(value)
    if amount.denominator != 1:
        millis = math.ceil(amount * 1000)
        return f"{millis}m" if millis % 1000 else canonical_quantity(millis // 1000)
    units = _BINARY if str(value).endswith("i") and amount % 1024 == 0 else _DECIMAL
    for suffix, size in reversed(units.items()):
        if amount and amount % size == 0:
            return f"{amount // size}{suffix}"
    return str(amount)
