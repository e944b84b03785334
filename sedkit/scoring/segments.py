"""Segment-based counts (Mesaros, Heittola and Virtanen, 2016), equal to sed_eval's.

Segments are counted in runs, never one by one, so the cost depends on the events alone.
"""

import numpy as np
from numpy.typing import NDArray

from sedkit.scoring.counts import Counts
from sedkit.scoring.event_table import EventTable

SEGMENT = 1.0


def segment_counts(
    ref: EventTable,
    hyp: EventTable,
    classes: int,
    segment: float = SEGMENT,
    durations: NDArray[np.float64] | None = None,
) -> Counts:
    """A class is active in each `segment` seconds that one of its events touches.

    `durations` holds each clip's length in seconds. Segments that start after it are left out.
    """
    times = [np.floor(ref.onset / segment), np.ceil(ref.offset / segment)]
    times += [np.floor(hyp.onset / segment), np.ceil(hyp.offset / segment)]
    edge = np.concatenate(times)
    clip = np.concatenate([ref.clip, ref.clip, hyp.clip, hyp.clip])
    label = np.concatenate([ref.label, ref.label, hyp.label, hyp.label])
    # Narrow types, because with a million events the time goes on memory.
    steps = np.repeat(np.array([[1, -1, 0, 0], [0, 0, 1, -1]], np.int8), list(map(len, times)), axis=1)
    if durations is not None:
        edge = np.minimum(edge, np.ceil(durations / segment)[clip])

    # Each class by itself: from one edge to the next, is it on in the reference, and in the hypothesis?
    order = np.lexsort((edge, label, clip))
    edge, clip, label = edge[order], clip[order], label[order]
    in_ref, in_hyp = np.cumsum(steps.take(order, axis=1), axis=1, dtype=np.int32) > 0
    runs = _run_lengths(edge)
    reference, hypothesis, correct = (
        np.bincount(label, runs * active, classes).astype(np.int64)
        for active in (in_ref, in_hyp, in_ref & in_hyp)
    )

    # All classes together: how many are missed, and how many are false?
    errors = np.array([in_ref & ~in_hyp, in_hyp & ~in_ref], dtype=np.int8)
    order = np.lexsort((edge, clip))
    changes = np.diff(errors, prepend=np.int8(0)).take(order, axis=1)
    missed, false = np.cumsum(changes, axis=1, dtype=np.int32)
    substitutions = (np.minimum(missed, false) * _run_lengths(edge[order])).sum()
    return Counts(reference, hypothesis, correct, int(substitutions))


def _run_lengths(edge: NDArray[np.float64]) -> NDArray[np.float64]:
    """Segments up to the next edge. Meaningless after a group's last edge, where nothing is active."""
    return np.diff(edge, append=0.0)
