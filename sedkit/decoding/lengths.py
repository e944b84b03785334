"""Fitting rules to how long each class's sounds last, which a model's own scores show without any label.

Most false detections of a long sound are brief, while a short sound is always brief. So no one rule suits
both, unless it measures time in each class's usual length.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sedkit.core.settings.decoding import Rule
from sedkit.decoding.timeline import Timeline

SURE = Rule(gap_seconds=0.2)  # finds the events that are measured
BRIEF = 0.5  # of the usual length
LONGEST_GAP = 0.25  # likewise
USUAL_SCORE = 0.4  # the mean that an event of the usual length needs, untuned


def usual_lengths(timeline: Timeline, labels: Iterable[int]) -> list[float]:
    """In seconds: half of a class's sure activity is in events this long or longer.

    A class with no sure event takes the others' median, and all are 0 if no class has one.
    """
    usual = []
    for label in labels:
        column = timeline.column(label)
        runs = timeline.runs(column, SURE.low, SURE.gap_seconds)
        runs = runs[runs.peaks(column) >= SURE.high]
        frames = runs.stops - runs.starts
        order = np.argsort(frames)
        activity = np.cumsum(runs.sums(column)[order])
        usual.append(frames[order[np.searchsorted(activity, activity[-1] / 2)]] if len(frames) else 0)
    middle = np.median([frames for frames in usual if frames] or [0])
    return [round(float(frames or middle) * timeline.grid.seconds, 6) for frames in usual]


def scaled_rule(rule: Rule, usual: float) -> Rule:
    gap = min(rule.gap_seconds, SURE.gap_seconds, LONGEST_GAP * usual)
    confidence = rule.confidence or round(USUAL_SCORE / (1 + BRIEF), 6)
    return replace(rule, gap_seconds=gap, high=0.0, brief_seconds=BRIEF * usual, confidence=confidence)
