"""A sound that happened."""

from typing import NamedTuple


class Event(NamedTuple):
    """Times are seconds from the start of the clip. Events sort by onset."""

    onset: float
    offset: float
    label: str
    confidence: float = 1.0
