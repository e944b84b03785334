"""Event and segment scores of a system's timed events."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sedkit.core.errors import InputError, suggestion
from sedkit.core.events import Event
from sedkit.scoring.counts import Counts
from sedkit.scoring.event_table import EventTable
from sedkit.scoring.events import COLLAR, OFFSET_FRACTION, event_counts
from sedkit.scoring.segments import SEGMENT, segment_counts

EventsByClip = Mapping[str, Sequence[Event]]


@dataclass(frozen=True, slots=True)
class DetectionScore:
    """`event` and `segment` hold counts in the order of `classes`. Lengths are in seconds."""

    classes: tuple[str, ...]
    event: Counts
    segment: Counts
    collar: float
    offset_fraction: float
    segment_seconds: float

    @property
    def settings(self) -> dict[str, float]:
        return {
            "collar": self.collar,
            "offset_fraction": self.offset_fraction,
            "segment": self.segment_seconds,
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "event": self.event.to_json(self.classes),
            "segment": self.segment.to_json(self.classes),
            "settings": self.settings,
        }


def score_events(
    reference: EventsByClip,
    hypothesis: EventsByClip,
    durations: Mapping[str, float] | None = None,
    collar: float = COLLAR,
    segment: float = SEGMENT,
    offset_fraction: float = OFFSET_FRACTION,
) -> DetectionScore:
    """Score every clip of the reference, as given. One that the hypothesis leaves out has no detections.

    `durations`, in seconds, ends each clip's segments; without it they run to the last offset.
    """
    check_clips(reference, hypothesis, durations)
    classes, ref, hyp = event_tables(reference, hypothesis)
    lengths = None if durations is None else np.array([durations[name] for name in reference], np.float64)
    by_event = event_counts(ref, hyp, len(classes), collar, offset_fraction)
    by_segment = segment_counts(ref, hyp, len(classes), segment, lengths)
    return DetectionScore(classes, by_event, by_segment, collar, offset_fraction, segment)


def event_tables(
    reference: EventsByClip, hypothesis: EventsByClip
) -> tuple[tuple[str, ...], EventTable, EventTable]:
    """The classes of both, and each as a table whose clips are numbered in the reference's order."""
    classes = classes_in([*reference.values(), *hypothesis.values()])
    ref = EventTable.from_clips(reference.values(), classes)
    return classes, ref, EventTable.from_clips((hypothesis.get(name, ()) for name in reference), classes)


def classes_in(clips: Iterable[Sequence[Event]]) -> tuple[str, ...]:
    return tuple(sorted({event.label for events in clips for event in events}))


def check_clips(
    reference: EventsByClip, hypothesis: EventsByClip, durations: Mapping[str, float] | None
) -> None:
    for name in hypothesis:
        if name not in reference:
            raise InputError(f"clip '{name}' is not in the reference{suggestion(name, reference)}")
    for name in reference:
        if durations is not None and name not in durations:
            raise InputError(f"clip '{name}' has no duration")
