"""Checks a schedule as Kubernetes reads it."""

import re
from functools import cache
from zoneinfo import available_timezones

from .placeholders import UNKNOWN
from .problems import nearest

_MACROS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_MONTHS, _DAYS = "jan feb mar apr may jun jul aug sep oct nov dec", "sun mon tue wed thu fri sat"
_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day", 1, 31, ""),
    ("month", 1, 12, _MONTHS),
    ("weekday", 0, 6, _DAYS),
)


def check_schedule(text: str) -> str:
    if text in (UNKNOWN, *_MACROS) or re.fullmatch(r"@every (\d+[hms])+", text):
        return text
    if "TZ=" in text:
        raise ValueError("names a time zone; give that in `time_zone`")
    if len(parts := text.lower().split()) != len(_FIELDS):
        raise ValueError("must have five fields, as '0 3 * * *' has for three o'clock every night")
    for part, (name, least, most, words) in zip(parts, _FIELDS, strict=True):
        numbers = {word: least + index for index, word in enumerate(words.split())}
        for entry in part.split(","):
            match = re.fullmatch(r"(?:[*?]|(\w+)(?:-(\w+))?)(?:/0*[1-9]\d*)?", entry, re.ASCII)
            ends = (
                [int(end) if end.isdecimal() else numbers.get(end, -1) for end in match.groups() if end]
                if match
                else []
            )
            if not match or ends != sorted(ends) or not all(least <= end <= most for end in ends):
                raise ValueError(f"has the {name} {entry!r}; use *, numbers from {least} to {most}, ranges or steps")
    return " ".join(text.split())


@cache  # The list of zones is read from the disk.
def check_time_zone(name: str) -> str:
    """Windows has no list of them, and there the API server is the first to know."""
    known = available_timezones()
    if known and name not in (UNKNOWN, *known):
        hint = f"did you mean {meant!r}?" if (meant := nearest(name, known)) else "use one such as 'Europe/Paris'"
        raise ValueError(f"is not a time zone; {hint}")
    return name
