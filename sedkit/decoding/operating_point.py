"""Moving all classes' thresholds together, to allow so many false alarms an hour."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import Rule
from sedkit.decoding.runs import activity_events
from sedkit.scoring.alignment import align_events

CLEARANCE = 1e-6  # above the first false alarm that is not allowed


def limited_rules(
    clips: Sequence[Scores],
    references: Sequence[Sequence[Event]],
    classes: Sequence[str],
    rules: Sequence[Rule],
    per_hour: float,
    collar: float,
) -> tuple[Rule, ...]:
    """Add the least to each rule's `confidence`, or take the most from it, that keeps within the rate.

    False alarms are counted as the reports count them, and so on times to the millisecond.
    """
    allowed = int(per_hour * sum(clip.duration for clip in clips) / 3600 + 1e-9)
    thresholds = {label: rule.confidence for label, rule in zip(classes, rules, strict=True)}
    reference = {str(row): truth for row, truth in enumerate(references)}
    detected = [
        [it._replace(onset=round(it.onset, 3), offset=round(it.offset, 3)) for it in found]
        for found in activity_events(clips, classes, [replace(rule, confidence=0.0) for rule in rules])
    ]

    def is_within(shift: float) -> bool:
        kept = {
            name: [it for it in found if it.confidence >= thresholds[it.label] + shift]
            for name, found in zip(reference, detected, strict=True)
        }
        return bool(align_events(reference, kept, collar=collar).total().false_alarms[0] <= allowed)

    leads = {it.confidence - thresholds[it.label] for found in detected for it in found}
    shifts = [-math.inf, *(lead + CLEARANCE for lead in sorted(leads))]  # the last keeps nothing
    shift = shifts[bisect_left(shifts, True, key=is_within)]
    return tuple(replace(rule, confidence=max(rule.confidence + shift, 0.0)) for rule in rules)
