"""What tuning aims at, and the counts behind it for many choices among one class's runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sedkit.core.settings.decoding import F1Kind
from sedkit.decoding.timeline import Runs, Timeline
from sedkit.scoring.event_table import EventTable
from sedkit.scoring.events import matched_events
from sedkit.scoring.segments import SEGMENT

Numbers = NDArray[np.number]
# From runs, and masks of shape (..., runs) that choose among them: how much is correct, and how much is said.
Count = Callable[[Runs, NDArray[np.bool_]], tuple[Numbers, Numbers]]


@dataclass(frozen=True)
class Aim:
    measure: F1Kind
    collar: float
    segment: float = SEGMENT

    def counter(self, timeline: Timeline, truth: EventTable) -> tuple[int, Count]:
        """The events or segments in one class's reference, and a way to count runs against them."""
        if self.measure == "event":
            return event_counter(timeline, truth, self.collar)
        return segment_counter(timeline, truth, self.segment)


def event_counter(timeline: Timeline, truth: EventTable, collar: float) -> tuple[int, Count]:
    def count(runs: Runs, kept: NDArray[np.bool_]) -> tuple[Numbers, Numbers]:
        times, labels = timeline.times, np.full(len(runs.starts), truth.label.max(initial=0))
        found = EventTable(timeline.clip_of[runs.starts], labels, times[runs.starts], times[runs.stops])
        _, hits = matched_events(truth, found, collar)  # one matching serves all the masks
        return kept[..., hits].sum(axis=-1), kept.sum(axis=-1)

    return len(truth), count


def segment_counter(timeline: Timeline, truth: EventTable, segment: float) -> tuple[int, Count]:
    # All the clips' segments are numbered along one line.
    stride = np.ceil(max(timeline.times.max(), truth.offset.max(initial=0)) / segment)
    truth = truth[np.lexsort((truth.onset, truth.clip))]
    starts, stops = (
        truth.clip * stride + edge
        for edge in (np.floor(truth.onset / segment), np.ceil(truth.offset / segment))
    )
    stops = np.maximum.accumulate(stops)
    starts = np.maximum(starts, np.append(0, stops[:-1]))
    edges = np.append(0, np.stack([starts, stops], axis=1))
    active_before = np.append(0, np.cumsum(np.stack([0 * starts, stops - starts], axis=1)))

    def count(runs: Runs, kept: NDArray[np.bool_]) -> tuple[Numbers, Numbers]:
        base = timeline.clip_of[runs.starts] * stride
        first = base + np.floor(timeline.times[runs.starts] / segment)
        last = base + np.ceil(timeline.times[runs.stops] / segment)
        # A run's first segment counts unless the last run that was kept ends in it.
        shared = np.zeros_like(kept)
        shared[..., 1:] = kept[..., 1:] & (np.maximum.accumulate(kept * last, axis=-1)[..., :-1] > first[1:])
        before, after_one, after = (np.interp(at, edges, active_before) for at in (first, first + 1, last))
        correct = kept @ (after - before) - shared @ (after_one - before)
        return correct, kept @ (last - first) - shared.sum(axis=-1)

    return int(active_before[-1]), count
