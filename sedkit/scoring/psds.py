"""The polyphonic sound detection score (Bilen et al., 2020), exact over all thresholds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sedkit.core.events import Event
from sedkit.scoring.counts import json_rate, macro_average
from sedkit.scoring.detection import classes_in
from sedkit.scoring.event_table import EventTable
from sedkit.scoring.psds_detections import (
    Coverage,
    Detections,
    Edges,
    Floats,
    FrameScores,
    events_found,
    reaches,
)


class Scenario(NamedTuple):
    overlap: float  # of a detection for it to be valid (DTC), and of an event for it to be found (GTC)
    cross_overlap: float = 0.0  # of a false detection with another class, for a cross-trigger (CTTC)
    cross_cost: float = 0.0


SCENARIOS = {"psds1": Scenario(0.7), "psds2": Scenario(0.1, 0.3, 0.5)}
MOST_FALSE_AN_HOUR = 100.0
F1_THRESHOLD = 0.5
MEASURES = (*SCENARIOS, "intersection_f1", "best_intersection_f1")

Curve = tuple[Floats, Floats]  # false positives an hour, rising from 0; the true positive rate from there on


@dataclass(frozen=True, slots=True)
class PsdsResult:
    """`classes` are those of the reference, and `by_class` has each of MEASURES in their order."""

    classes: tuple[str, ...]
    by_class: dict[str, Floats]
    curves: dict[str, Curve]

    @property
    def totals(self) -> dict[str, float]:
        """NaN if the reference has no events. A PSDS is below its classes' mean, as it charges for spread."""
        means = {name: macro_average(values) for name, values in self.by_class.items()}
        return means | {
            name: area(curve) if self.classes else math.nan for name, curve in self.curves.items()
        }

    def to_json(self) -> dict[str, Any]:
        classes = {
            label: {name: float(values[index]) for name, values in self.by_class.items()}
            for index, label in enumerate(self.classes)
        }
        return {name: json_rate(value) for name, value in self.totals.items()} | {"psds_classes": classes}


def score_psds(
    reference: Mapping[str, Sequence[Event]], scores: Mapping[str, FrameScores], classes: Sequence[str]
) -> PsdsResult:
    """Score every clip of the reference. `classes` names the columns of the scores.

    A column whose class the reference lacks is left out, and a class with no column is never found.
    """
    clips, scored = [scores[name] for name in reference], classes_in(reference.values())
    if any(clip.values.shape[1] != len(classes) for clip in clips):
        raise ValueError(f"scores must have one column for each of the {len(classes)} classes")
    columns = {label: column for column, label in enumerate(classes)}
    by_class = {name: np.zeros(len(scored)) for name in MEASURES}
    curves: dict[str, list[Curve]] = {name: [(np.zeros(1), np.zeros(1))] * len(scored) for name in SCENARIOS}
    if columns.keys() & set(scored):
        judge = Judge(clips, EventTable.from_clips(reference.values(), scored), len(scored))
        for label in (label for label, name in enumerate(scored) if name in columns):
            own, f1 = judge.one_class(label, columns[scored[label]])
            for name, curve in own.items():
                curves[name][label], by_class[name][label] = curve, area(curve)
            by_class["intersection_f1"][label], by_class["best_intersection_f1"][label] = f1
    return PsdsResult(scored, by_class, {name: effective_curve(own) for name, own in curves.items()})


class Judge:
    def __init__(self, clips: Sequence[FrameScores], events: EventTable, classes: int) -> None:
        self.edges, self.events = Edges(clips), events
        self.coverage, self.inside = Coverage(self.edges, events, classes), self.edges.inside(events)
        self.hours = max(sum(clip.duration for clip in clips), 1e-12) / 3600
        self.class_hours = np.maximum(np.bincount(events.label, events.offset - events.onset), 1e-12) / 3600

    def one_class(self, label: int, column: int) -> tuple[dict[str, Curve], tuple[float, float]]:
        """Each scenario's curve; and PSDS1's F1, at the usual threshold and at the best."""
        everything, lowest_scores = self.edges.detections(column)
        found = everything[self.lengths(everything) > 0]
        overlap, lengths = self.coverage.with_class(found, label), self.lengths(found)
        events, curves, counts = np.count_nonzero(self.events.label == label), {}, {}
        for name, scenario in SCENARIOS.items():
            valid = reaches(overlap, scenario.overlap, lengths)
            right, wrong = self.true_positives(everything, found[valid], label, scenario), found[~valid]
            counts[name] = right, wrong.by_level()
            rates = counts[name][1] / self.hours
            if scenario.cross_cost and len(self.class_hours) > 1:
                # Cross-triggers only add, so they matter only at levels that are on the curve without them.
                on_curve = np.append(0, np.cumsum(rates <= MOST_FALSE_AN_HOUR))
                rates += self.cross_triggers(
                    wrong[on_curve[wrong.gone] > on_curve[wrong.born]], label, scenario
                )
            curves[name] = best_curve(rates, right / events)
        right, false = counts["psds1"]
        f1 = 2 * right / (right + false + events)
        return curves, (f1[np.count_nonzero(lowest_scores > F1_THRESHOLD)], f1.max())

    def lengths(self, found: Detections) -> Floats:
        return self.edges.times[found.stop] - self.edges.times[found.start]

    def true_positives(
        self, everything: Detections, valid: Detections, label: int, scenario: Scenario
    ) -> Floats:
        own = self.events.label == label
        instant = own & reaches(np.zeros(1), scenario.overlap, self.events.offset - self.events.onset)
        after, until = (edge[own & ~instant] for edge in self.inside)
        right = events_found(self.edges, valid, self.events[own & ~instant], after, until, scenario.overlap)
        if instant.any():  # sed_scores_eval finds an event of no length as soon as anything in its clip
            first = np.full(len(self.edges.clips), valid.levels)
            np.minimum.at(first, self.edges.clip_of[everything.start], everything.born)
            right = (
                right + np.cumsum(np.bincount(first[self.events.clip[instant]], None, valid.levels + 1))[:-1]
            )
        return right

    def cross_triggers(self, wrong: Detections, label: int, scenario: Scenario) -> Floats:
        """At each level, their cost: the other classes' mean of triggers for each hour of that class."""
        rows, others, overlap = self.coverage.with_each_class(wrong)
        triggers = (others != label) & reaches(overlap, scenario.cross_overlap, self.lengths(wrong)[rows])
        rates = wrong[rows[triggers]].by_level(1 / self.class_hours[others[triggers]])
        return scenario.cross_cost * np.maximum(rates, 0) / (len(self.class_hours) - 1)


def best_curve(false_rates: Floats, true_rates: Floats) -> Curve:
    """The operating points that no other beats. Level 0 is always among them."""
    rows = np.flatnonzero(false_rates <= MOST_FALSE_AN_HOUR)
    rows = rows[np.lexsort((-true_rates[rows], false_rates[rows]))]
    best = np.maximum.accumulate(true_rates[rows])
    rises = np.diff(best, prepend=-1) > 0
    return false_rates[rows[rises]], best[rises]


def effective_curve(curves: Sequence[Curve]) -> Curve:
    """The classes' mean true positive rate, less its standard deviation."""
    false_rates = np.unique(np.concatenate([[0, MOST_FALSE_AN_HOUR], *(rates for rates, _ in curves)]))

    def at_every_rate(curve: Curve) -> Floats:
        return curve[1][np.searchsorted(curve[0], false_rates, "right") - 1]

    zero, classes = np.zeros(len(false_rates)), max(len(curves), 1)
    mean = sum(map(at_every_rate, curves), zero) / classes
    variance = sum(((at_every_rate(curve) - mean) ** 2 for curve in curves), zero) / classes
    return false_rates, np.maximum(mean - np.sqrt(variance), 0)


def area(curve: Curve) -> float:
    return float(np.diff(curve[0], append=MOST_FALSE_AN_HOUR) @ curve[1]) / MOST_FALSE_AN_HOUR
