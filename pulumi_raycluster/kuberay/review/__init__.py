"""Holds what a file has become against what it says, for whatever shows only between its objects."""

from .access import review_access
from .addresses import review_addresses
from .labels import review_selectors
from .mistakes import review_mistakes
from .names import review_names
from .outcome import Outcome


def review(outcome: Outcome) -> None:
    review_names(outcome)
    review_selectors(outcome)
    review_addresses(outcome)
    review_access(outcome)
    review_mistakes(outcome)
