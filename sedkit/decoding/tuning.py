"""Choosing each class's decoding rule on timed development labels."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import Method, Rule
from sedkit.decoding.aims import Aim, Count
from sedkit.decoding.lengths import BRIEF, usual_lengths
from sedkit.decoding.runs import candidates
from sedkit.decoding.timeline import Timeline
from sedkit.scoring.event_table import EventTable

Axis = tuple[float, ...]
Table = NDArray[np.float64]


class Grid(NamedTuple):
    """The values to try for the fields of Rule. Those up to `margin` shape runs, and the rest drop some."""

    median: Axis = (0,)  # in frames, so that a grid suits any frame rate
    low: Axis = (0.2,)
    gap: Axis = (0,)  # in frames
    step_seconds: Axis = (0.0,)
    relative: Axis = (0,)  # whether the margin is a ratio
    margin: Axis = (0,)  # a place in MARGINS
    high: Axis = (0.0,)
    gate: Axis = (0.0,)
    brief: Axis = (0.0,)  # as a share of the class's usual length
    score: Axis = (0.0,)  # the mean score that an event of that length needs

    def rule(self, point: Sequence[int], frame: float, usual: float) -> Rule:
        median, low, gap, step, relative, place, high, gate, brief, score = (
            axis[at] for axis, at in zip(self, point, strict=True)
        )
        margin = MARGINS[int(relative)][int(place)] if step else 0.0
        joining = (0.0, margin) if relative else (margin, 0.0)
        fields = (
            median * frame,
            low,
            gap * frame,
            high,
            gate,
            brief * usual,
            score / (1 + brief),
            step,
            *joining,
        )
        return Rule(*(round(float(value), 6) for value in fields))


MARGINS = (0.15, 0.2, 0.3, 0.4), (1.5, 2.0, 3.0, 5.0)
LOWS, GAPS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9), (0, 1, 2, 3, 5, 8, 12)
TWENTIETHS = tuple(step / 20 for step in range(1, 20))
GRIDS: dict[Method, Grid] = {
    "scaled": Grid(
        low=LOWS, gap=GAPS, high=(0.0, 0.4, 0.5, 0.6, 0.7, 0.8), brief=(0.0, BRIEF), score=TWENTIETHS[1:-1]
    ),
    "boxes": Grid(
        step_seconds=(0.32, 0.48, 0.64),
        relative=(0, 1),
        margin=(0, 1, 2, 3),
        brief=(0.0, BRIEF),
        score=TWENTIETHS[1:-1],
    ),
    "double": Grid((0, 2, 4), LOWS, GAPS, high=TWENTIETHS[5:-1:2], gate=(0.0, 0.2, 0.35, 0.5)),
    "threshold": Grid((0, 2, 4, 6, 10, 14, 20, 28), TWENTIETHS, gate=(0.0, 0.5)),
}
# A class with few events takes after the others: their mean F1 counts as much as this many of its own events.
PRIOR_EVENTS = 30
# Rules that differ by about this many correct events, at an F1 of 1, may owe the difference to luck.
LUCK = 2.5
# A chosen rule may be this many times that behind the best. Where steps stand in for each other, as `high`
# and `gate` do, the good rules lie along a bend, and their middle is a poor one.
LEEWAY: dict[Method, float] = {"scaled": 3.0, "boxes": 3.0, "double": 0.3, "threshold": 0.3}


def tuned_rules(
    clips: Sequence[Scores],
    references: Sequence[Sequence[Event]],
    classes: Sequence[str],
    methods: Sequence[Method],
    aim: Aim,
) -> tuple[Method, tuple[Rule, ...]]:
    """The first method, unless another is clearly better; and its rules, drawn towards what suits all."""
    timeline, reference = Timeline(clips), EventTable.from_clips(references, classes)
    labels = range(len(classes))
    usual, events = usual_lengths(timeline, labels), np.bincount(reference.label, minlength=len(classes))
    sizes, counts = zip(
        *(aim.counter(timeline, reference[reference.label == label]) for label in labels), strict=True
    )
    micro, results = aim.measure == "segment_micro", []
    for method in methods:
        grid = GRIDS[method]
        tables = [count_table(timeline, label, grid, usual[label], counts[label]) for label in labels]
        correct, said = np.stack(tables, axis=1).reshape(2, len(classes), -1)
        total = said + np.array(sizes)[:, None]
        gains, best_f1 = gains_of(correct, total, events, micro)
        points = [
            steady_best(own.reshape([len(axis) for axis in grid]), LUCK * best_f1, LEEWAY[method])
            for own in gains
        ]
        chosen = labels, np.ravel_multi_index(tuple(np.transpose(points)), [len(axis) for axis in grid])
        rules = tuple(
            grid.rule(point, timeline.grid.seconds, own) for point, own in zip(points, usual, strict=True)
        )
        handicap = 0.0 if method == methods[0] else events.sum() ** -0.5  # about two standard errors
        results.append((overall_f1(correct[chosen], total[chosen], events, micro) - handicap, method, rules))
    return max(results, key=lambda result: float(result[0]))[1:]


def count_table(timeline: Timeline, label: int, grid: Grid, usual: float, count: Count) -> Table:
    """How much of one class is correct, and how much is said, at every point of the grid."""
    table, frame = np.zeros([2, *map(len, grid)]), timeline.grid.seconds
    high, gate, brief, score = (axis[..., None] for axis in np.ix_(*map(np.array, grid[-4:])))
    columns = [timeline.column(label, median * frame) for median in grid.median]
    for point in product(*(range(len(axis)) for axis in grid[:-4])):
        column = columns[point[0]]
        runs = candidates(timeline, column, grid.rule((*point, 0, 0, 0, 0), frame, usual))
        runs = runs[runs.peaks(column) >= max(grid.high[0], grid.score[0] / (1 + grid.brief[-1]))]
        if len(runs.starts):
            kept = timeline.confidences(runs, column, brief * usual) >= score / (1 + brief)
            kept = kept & (runs.peaks(column) >= high)
            if any(grid.gate):
                kept = kept & (timeline.tags_around(runs, column) >= gate)
            table[0][point], table[1][point] = count(runs, kept)
    return table


def overall_f1(correct: Table, total: Table, events: NDArray[np.int64], micro: bool) -> Table:
    """Over the first axis, which is the classes. `total` is the reference and the hypothesis together."""
    if micro:
        return 2 * correct.sum(axis=0) / np.maximum(total.sum(axis=0), 1)
    return (2 * correct / np.maximum(total, 1))[events > 0].mean(axis=0)


def gains_of(correct: Table, total: Table, events: NDArray[np.int64], micro: bool) -> tuple[Table, float]:
    """What each rule is worth to each class, in correct events, and the best F1 of one rule for all."""
    shared = overall_f1(correct, total, events, micro)
    if micro:
        # Micro F1 is a ratio of sums. Near its best value, it rises with this sum over the classes.
        own = (2 * correct - shared.max() * total) * events.sum() / max(total[:, shared.argmax()].sum(), 1)
    else:
        own = events[:, None] * 2 * correct / np.maximum(total, 1)
    return own + PRIOR_EVENTS * shared, float(shared.max())


def steady_best(gains: Table, luck: float, leeway: float) -> list[int]:
    """Of the points close to the best, the nearest to the middle of all the good ones.

    A peak that its neighbours do not share would not recur on other clips.
    """
    points, losses = np.indices(gains.shape).reshape(gains.ndim, -1).T, (gains.max() - gains).ravel()
    middle = np.average(points, axis=0, weights=np.exp(-losses / max(luck, 1e-9)))
    near = points[losses <= leeway * luck]
    return near[np.square(near - middle).sum(axis=1).argmin()].tolist()
