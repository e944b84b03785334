"""sed_eval's own report, for those who must quote the official tool. It is slow to import and to run."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from sedkit.core.events import Event
from sedkit.scoring.detection import EventsByClip, check_clips, classes_in
from sedkit.scoring.events import COLLAR, OFFSET_FRACTION
from sedkit.scoring.segments import SEGMENT

MOST_STEPS = 1e7  # of its inner loops, which take a few microseconds each


def is_quick(reference: EventsByClip, hypothesis: EventsByClip, segment: float) -> bool:
    """sed_eval tries every pair of a clip's events, and visits every class in every clip and segment."""
    classes, steps = len(classes_in([*reference.values(), *hypothesis.values()])), 0.0
    for name, expected in reference.items():
        given = hypothesis.get(name, ())
        segments = max((event.offset for event in (*expected, *given)), default=0.0) / segment
        steps += len(expected) * len(given) + 10 * segments + classes * (10 + len(expected) + len(given))
    return steps <= MOST_STEPS


def official_report(
    reference: EventsByClip,
    hypothesis: EventsByClip,
    durations: Mapping[str, float] | None = None,
    collar: float = COLLAR,
    segment: float = SEGMENT,
    offset_fraction: float = OFFSET_FRACTION,
) -> str:
    """The event-based and the segment-based report, for the arguments that `score_events` takes."""
    check_clips(reference, hypothesis, durations)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it uses pkg_resources, and averages rates that may all be NaN
        from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics

        classes = list(classes_in([*reference.values(), *hypothesis.values()]))
        if not classes:
            return "sed_eval has nothing to report: there are no events.\n"
        by_event = EventBasedMetrics(
            classes, t_collar=float(collar), percentage_of_length=float(offset_fraction)
        )
        by_segment = SegmentBasedMetrics(classes, time_resolution=float(segment))
        # Otherwise a class that is never predicted drops out of macro F1, which rewards silence.
        by_event.empty_system_output_handling = by_segment.empty_system_output_handling = "zero_score"
        for name, events in reference.items():
            ref, hyp = _records(events), _records(hypothesis.get(name, ()))
            by_event.evaluate(ref, hyp)
            by_segment.evaluate(ref, hyp, None if durations is None else durations[name])
        return f"{by_event}\n{by_segment}"


def _records(events: Sequence[Event]) -> list[dict[str, Any]]:
    return [{"onset": event.onset, "offset": event.offset, "event_label": event.label} for event in events]
