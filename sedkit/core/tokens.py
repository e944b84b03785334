"""Events as a sequence of boundary tokens with no times (Wang 2017, sections 3.2 and 3.5.2).

`Dog:on` and `Dog:off` bound an event, and `Dog:mid` says that it goes on. A token with no such
ending, a phone for one, stands for a whole occurrence of the class that it names.
"""

import math
from collections.abc import Iterable

from sedkit.core.events import Event

ONSET, MIDDLE, OFFSET = ":on", ":mid", ":off"


def split_token(token: str) -> tuple[str, str]:
    """The token's class and its ending, which is empty for a plain token."""
    for ending in (ONSET, MIDDLE, OFFSET):
        if token.endswith(ending):
            return token.removesuffix(ending), ending
    return token, ""


def merge_overlaps(events: Iterable[Event]) -> list[Event]:
    """Join the events of a class that overlap: a class is either on or off. Sorted by onset."""
    merged: list[Event] = []
    latest: dict[str, int] = {}
    for event in sorted(events):
        index = latest.get(event.label)
        if index is not None and (event.onset < merged[index].offset or event.onset == merged[index].onset):
            merged[index] = merged[index]._replace(offset=max(merged[index].offset, event.offset))
        else:
            latest[event.label] = len(merged)
            merged.append(event)
    return merged


def timed_tokens(events: Iterable[Event], middle_seconds: float | None = None) -> list[tuple[float, str]]:
    """Each boundary's time and token, in order. At one instant, offsets come before onsets."""
    marks = []
    for onset, offset, label, _ in merge_overlaps(events):
        if offset == onset:  # an instant still opens before it closes
            offset = math.nextafter(offset, math.inf)
        marks += [(onset, 2, label + ONSET), (offset, 0, label + OFFSET)]
        if middle_seconds:
            pieces = math.ceil(round((offset - onset) / middle_seconds, 6))
            marks += [(onset + step * middle_seconds, 1, label + MIDDLE) for step in range(1, pieces)]
    return [(time, token) for time, _, token in sorted(marks)]


def sequence_fault(tokens: Iterable[str]) -> str | None:
    """Why these tokens cannot describe a clip, if they cannot."""
    marks = [split_token(token) for token in tokens]
    if len({bool(ending) for _, ending in marks}) > 1:
        return f"plain tokens are mixed with boundary tokens, which end in {ONSET} and {OFFSET}"
    sounding: set[str] = set()
    for label, ending in marks:
        if ending and (ending == ONSET) == (label in sounding):
            return f"'{label}{ending}' comes while {label} is {'on' if label in sounding else 'off'}"
        if ending in (ONSET, OFFSET):
            sounding ^= {label}
    return f"'{min(sounding)}{ONSET}' has no '{min(sounding)}{OFFSET}' after it" if sounding else None
