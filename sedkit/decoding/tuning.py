"""Choosing each class's decoding rule on timed development labels."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import product

import numpy as np
from numpy.typing import NDArray

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import Rule
from sedkit.decoding.aims import Aim, Count
from sedkit.decoding.runs import Timeline
from sedkit.scoring.event_table import EventTable

# Lengths are in frames, so that the grid suits any frame rate. The axes are the fields of Rule.
GRIDS = {
    "double": (
        (0, 2, 4),
        (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7),
        (0, 1, 2, 3, 5, 8, 12),
        (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
        (0.0, 0.2, 0.35, 0.5),
    ),
    "threshold": (
        (0, 2, 4, 6, 10, 14, 20, 28),
        tuple(step / 20 for step in range(1, 20)),
        (0,),
        (0.0,),
        (0.0, 0.5),
    ),
}
# A class with few events takes after the others: their mean F1 counts as much as this many of its own events.
PRIOR_EVENTS = 20

Grid = tuple[tuple[float, ...], ...]


def tuned_rules(
    clips: Sequence[Scores],
    references: Sequence[Sequence[Event]],
    classes: Sequence[str],
    method: str,
    aim: Aim,
) -> tuple[Rule, ...]:
    """The rules with the best F1, drawn towards the rule that is best for all classes."""
    from scipy.ndimage import uniform_filter  # slow to import

    timeline, reference = Timeline(clips), EventTable.from_clips(references, classes)
    medians, lows, gaps, highs, gates = GRIDS[method]
    in_seconds = [tuple(round(n * timeline.grid.seconds, 6) for n in axis) for axis in (medians, gaps)]
    grid = (in_seconds[0], lows, in_seconds[1], highs, gates)
    counts = np.bincount(reference.label, minlength=len(classes))
    counters = [aim.counter(timeline, reference[reference.label == label]) for label in range(len(classes))]
    tables = [count_table(timeline, label, grid, count) for label, (_, count) in enumerate(counters)]
    correct, said = np.stack(tables, axis=1)
    total = said + np.reshape([size for size, _ in counters], (-1, 1, 1, 1, 1, 1))
    if aim.measure == "segment_micro":
        # Micro F1 is a ratio of sums. Near its best value, it rises with this sum over the classes.
        gains = 2 * correct - (2 * correct.sum(axis=0) / np.maximum(total.sum(axis=0), 1)).max() * total
        shared = gains.sum(axis=0) / counts.sum()
    else:
        f1 = 2 * correct / np.maximum(total, 1)
        gains, shared = f1 * counts.reshape(-1, 1, 1, 1, 1, 1), f1[counts > 0].mean(axis=0)
    rules = []
    for table in gains + PRIOR_EVENTS * shared:
        # A peak that its neighbours do not share is luck.
        table += uniform_filter(table, (1, 3, 3, 3, 1), mode="nearest")
        best = np.unravel_index(np.argmax(table), table.shape)
        rules.append(Rule(**{f.name: axis[at] for f, axis, at in zip(fields(Rule), grid, best, strict=True)}))
    return tuple(rules)


def count_table(timeline: Timeline, label: int, grid: Grid, count: Count) -> NDArray[np.float64]:
    """How much of one class is correct, and how much is said, at every point of the grid."""
    medians, lows, gaps, highs, gates = grid
    table = np.zeros([2, *map(len, grid)])
    for m, median in enumerate(medians):
        column = timeline.column(label, median)
        for (lo, low), (g, gap) in product(enumerate(lows), enumerate(gaps)):
            runs = timeline.runs(column, low, gap)
            peaks = runs.peaks(column)
            runs, peaks = runs[peaks >= highs[0]], peaks[peaks >= highs[0]]
            if len(peaks):
                gated = timeline.tags_around(runs, column) >= np.array(gates)[:, None]
                table[:, m, lo, g] = count(runs, (peaks >= np.array(highs)[:, None])[:, None] & gated)
    return table
