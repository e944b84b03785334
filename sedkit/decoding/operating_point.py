"""Moving all classes' thresholds together, to allow so many false alarms an hour."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import Rule
from sedkit.decoding.runs import activity_events

CLEARANCE = 1e-6  # above the first false alarm that is not allowed


def limited_rules(
    clips: Sequence[Scores],
    references: Sequence[Sequence[Event]],
    classes: Sequence[str],
    rules: Sequence[Rule],
    per_hour: float,
) -> tuple[Rule, ...]:
    """Add the least to each rule's `confidence`, or take the most from it, that keeps within the rate.

    A false alarm overlaps no event of its class. Wrong edges are no false alarm.
    """
    allowed = int(per_hour * sum(clip.duration for clip in clips) / 3600 + 1e-9)
    thresholds = {label: rule.confidence for label, rule in zip(classes, rules, strict=True)}
    detected = activity_events(clips, classes, [replace(rule, confidence=0.0) for rule in rules])
    leads = [
        event.confidence - thresholds[event.label]
        for found, truth in zip(detected, references, strict=True)
        for event in false_alarms(found, truth)
    ]
    shift = sorted(leads, reverse=True)[allowed] + CLEARANCE if allowed < len(leads) else -math.inf
    return tuple(replace(rule, confidence=max(rule.confidence + shift, 0.0)) for rule in rules)


def false_alarms(found: Sequence[Event], truth: Sequence[Event]) -> list[Event]:
    onsets, offsets = defaultdict(list), defaultdict(list)
    for event in truth:
        onsets[event.label].append(event.onset)
        offsets[event.label].append(event.offset)
    for times in (*onsets.values(), *offsets.values()):
        times.sort()
    # As many events have ended by its onset as have begun by its offset.
    return [
        event
        for event in found
        if bisect_right(offsets[event.label], event.onset) == bisect_left(onsets[event.label], event.offset)
    ]
