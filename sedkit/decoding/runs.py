"""Class activity to events, by a rule for each class, for many clips at once."""

from collections.abc import Sequence

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import Rule
from sedkit.decoding.boxes import boxes
from sedkit.decoding.timeline import Floats, Runs, Timeline


def candidates(timeline: Timeline, column: Floats, rule: Rule) -> Runs:
    """The extents of events. The rule's later steps only drop some of them."""
    runs = (
        boxes(timeline, column, rule)
        if rule.step_seconds
        else timeline.runs(column, rule.low, rule.gap_seconds)
    )
    return runs[timeline.times[runs.stops] > timeline.times[runs.starts]]


def activity_events(
    clips: Sequence[Scores], classes: Sequence[str], rules: Sequence[Rule]
) -> list[list[Event]]:
    """Each clip's events, in order."""
    timeline = Timeline(clips)
    events: list[list[Event]] = [[] for _ in clips]
    for index, (label, rule) in enumerate(zip(classes, rules, strict=True)):
        column = timeline.column(index, rule.median_seconds)
        if column.max() < max(rule.high, rule.confidence):  # most classes, in most short files
            continue
        runs = candidates(timeline, column, rule)
        confidences = timeline.confidences(runs, column, rule.brief_seconds)
        kept = (runs.peaks(column) >= rule.high) & (confidences >= rule.confidence)
        if rule.gate:
            kept &= timeline.tags_around(runs, column) >= rule.gate
        runs = runs[kept]
        found = zip(
            timeline.clip_of[runs.starts].tolist(),
            timeline.times[runs.starts].tolist(),
            timeline.times[runs.stops].tolist(),
            confidences[kept].tolist(),
            strict=True,
        )
        for clip, onset, offset, confidence in found:
            events[clip].append(Event(onset, offset, label, confidence))
    return [sorted(found) for found in events]
