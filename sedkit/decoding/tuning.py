"""Choosing each class's decoding rule on timed development labels."""

from collections.abc import Sequence
from dataclasses import fields
from itertools import product

import numpy as np
from numpy.typing import NDArray

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import Rule
from sedkit.decoding.runs import Timeline
from sedkit.scoring.event_table import EventTable
from sedkit.scoring.events import matched_events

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
OFFSET_FRACTION = 0.2

Grid = tuple[tuple[float, ...], ...]


def tuned_rules(
    clips: Sequence[Scores],
    references: Sequence[Sequence[Event]],
    classes: Sequence[str],
    method: str,
    collar: float,
) -> tuple[Rule, ...]:
    """The rules with the best event F1, drawn towards the rule that is best for all classes."""
    from scipy.ndimage import uniform_filter  # slow to import

    timeline, reference = Timeline(clips), EventTable.from_clips(references, classes)
    medians, lows, gaps, highs, gates = GRIDS[method]
    in_seconds = [tuple(round(n * timeline.grid.seconds, 6) for n in axis) for axis in (medians, gaps)]
    grid = (in_seconds[0], lows, in_seconds[1], highs, gates)
    counts = np.bincount(reference.label, minlength=len(classes))
    tables = np.stack([f1_table(timeline, reference, label, grid, collar) for label in range(len(classes))])
    # A peak that its neighbours do not share is luck.
    tables = (tables + uniform_filter(tables, (1, 1, 3, 3, 3, 1), mode="nearest")) / 2
    shared = tables[counts > 0].mean(axis=0)
    rules = []
    for count, table in zip(counts, tables, strict=True):
        best = np.unravel_index(np.argmax(count * table + PRIOR_EVENTS * shared), table.shape)
        rules.append(Rule(**{f.name: axis[at] for f, axis, at in zip(fields(Rule), grid, best, strict=True)}))
    return tuple(rules)


def f1_table(
    timeline: Timeline, reference: EventTable, label: int, grid: Grid, collar: float
) -> NDArray[np.float64]:
    """One class's event F1 at every point of the grid."""
    medians, lows, gaps, highs, gates = grid
    table = np.zeros([len(axis) for axis in grid])
    own = reference.label == label
    if not own.any():
        return table
    truth = EventTable(reference.clip[own], reference.label[own], reference.onset[own], reference.offset[own])
    for m, median in enumerate(medians):
        column = timeline.column(label, median)
        for (lo, low), (g, gap) in product(enumerate(lows), enumerate(gaps)):
            runs = timeline.runs(column, low, gap)
            peaks = runs.peaks(column)
            runs, peaks = runs[peaks >= highs[0]], peaks[peaks >= highs[0]]
            times, labels = timeline.times, np.full(len(peaks), label)
            found = EventTable(timeline.clip_of[runs.starts], labels, times[runs.starts], times[runs.stops])
            # One matching serves all the thresholds that only drop runs.
            _, hits = matched_events(truth, found, collar, OFFSET_FRACTION)
            gated = timeline.tags_around(runs, column) >= np.array(gates)[:, None]
            kept = (peaks >= np.array(highs)[:, None])[:, None] & gated
            table[m, lo, g] = 2 * kept[..., hits].sum(axis=2) / (kept.sum(axis=2) + own.sum())
    return table
