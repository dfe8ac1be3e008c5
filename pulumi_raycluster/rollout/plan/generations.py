"""The table of a service's generations, and the choice of one for a spec.

The table records attempts and drops nothing, since it cannot know which of them is serving.
"""

from typing import TypedDict

from ...render.instance import RENDER_VERSION
from .edits import conflicts


class Entry(TypedDict):
    generation: int
    render_version: int
    parts: dict[str, str]


def pick(table: list[Entry], parts: dict[str, str], *, serve_in_place: bool) -> list[Entry]:
    """The table with the generation for `parts` first: the latest pick that can take them, or else a new one."""
    for entry in table:
        if not conflicts(entry["parts"], parts, serve_in_place=serve_in_place):
            # A removed application stays listed: if its removal failed, it is still running.
            grown = Entry(**{**entry, "parts": entry["parts"] | parts})
            return [grown, *(other for other in table if other is not entry)]
    number = max((entry["generation"] for entry in table), default=0) + 1
    return [Entry(generation=number, render_version=RENDER_VERSION, parts=parts), *table]
