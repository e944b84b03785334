"""Every detection that any threshold gives, and the intersection-based counts at every threshold.

As a threshold falls, runs of frames appear, grow and merge. Each run that ever exists has a lowest frame, so
there are at most as many runs as frames. Each is judged once, and counts for a range of thresholds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sedkit.scoring.event_table import EventTable
from sedkit.scoring.matching import Indices

Floats = NDArray[np.float64]


class FrameScores(Protocol):
    """`values` is (frames, classes), and `edge_times` has one time more than there are frames."""

    @property
    def values(self) -> NDArray[np.floating]: ...
    @property
    def edge_times(self) -> Floats: ...
    @property
    def duration(self) -> float: ...


@dataclass(frozen=True, slots=True)
class Detections:
    """Each lies between the edges `start` and `stop`, at the levels from `born` to just before `gone`.

    Level 0 detects nothing, and level n the frames with the n highest distinct scores.
    """

    start: Indices
    stop: Indices
    born: NDArray[np.int32]
    gone: NDArray[np.int32]
    levels: int

    def __getitem__(self, rows: NDArray) -> "Detections":
        return Detections(self.start[rows], self.stop[rows], self.born[rows], self.gone[rows], self.levels)

    def by_level(self, weights: NDArray | None = None) -> NDArray:
        """The number of detections at each level, or the sum of their weights."""
        comes, goes = (np.bincount(level, weights, self.levels + 1) for level in (self.born, self.gone))
        return np.cumsum(comes - goes)[:-1]


class Edges:
    """The frame edges of all clips, numbered along one line."""

    def __init__(self, clips: Sequence[FrameScores]) -> None:
        self.clips, self.by_clip = clips, [clip.edge_times for clip in clips]
        sizes = np.array([len(times) for times in self.by_clip])
        self.times, self.firsts = np.concatenate(self.by_clip), np.cumsum(sizes) - sizes
        self.clip_of, self.most_frames = np.repeat(np.arange(len(clips)), sizes), int(sizes.max()) - 1
        self.starts_frame = np.diff(self.clip_of, append=-1) == 0

    def inside(self, events: EventTable) -> tuple[Indices, Indices]:
        """For each event, the first edge after its onset, and the first at or after its offset."""
        keys = self.clip_of + 1j * self.times  # complex numbers sort as pairs
        return (
            np.searchsorted(keys, events.clip + 1j * events.onset, "right"),
            np.searchsorted(keys, events.clip + 1j * events.offset, "left"),
        )

    def detections(self, column: int) -> tuple[Detections, NDArray[np.floating]]:
        """Also the lowest score that each level from 1 on detects."""
        values = np.concatenate([clip.values[:, column] for clip in self.clips])
        negated, ranks = np.unique(-values, return_inverse=True)
        levels = len(negated) + 1
        level = np.full(len(self.times), levels, np.int32)  # a clip's last edge starts no frame
        level[self.starts_frame] = ranks + 1
        frames = np.flatnonzero(self.starts_frame)
        start, stop = widest_runs(level, frames, self.most_frames)
        found = Detections(start, stop, level[frames], np.minimum(level[start - 1], level[stop]), levels)
        # Where frames tie for lowest, the run of all but the first stops at an equal one, and never exists.
        return found[found.gone > found.born], -negated


def widest_runs(level: NDArray[np.int32], frames: Indices, longest: int) -> tuple[Indices, Indices]:
    """Around each frame, the run of lower levels to its left, and of no higher ones to its right."""
    maxima = [level]  # of the 1, 2, 4… levels from each place on; the line ends with the highest of all
    while (width := 1 << len(maxima) - 1) * 2 < longest:
        maxima.append(np.maximum(maxima[-1], np.roll(maxima[-1], -width)))
    own, start, stop = level[frames], frames.copy(), frames + 1
    for power, highest in reversed(list(enumerate(maxima))):
        start -= (highest[start - (1 << power)] < own) << power
        stop += (highest[stop] <= own) << power
    return start, stop


def reaches(overlap: Floats, share: float, length: Floats) -> NDArray[np.bool_]:
    """Times are compared to the microsecond, as in sed_scores_eval."""
    return overlap.round(6) >= (share * length).round(6)


def ranges(starts: Indices, stops: Indices) -> tuple[Indices, Indices]:
    """Every number in each range, after the row of its range."""
    sizes = stops - starts
    rows = np.repeat(np.arange(len(sizes)), sizes)
    return rows, np.arange(len(rows)) + (stops - np.cumsum(sizes))[rows]


class Coverage:
    """How long each class has been on, at each edge of each clip that has the class."""

    def __init__(self, edges: Edges, events: EventTable, classes: int) -> None:
        self.edges, self.classes = edges, classes
        events = events[np.lexsort((events.label, events.clip))]
        self.tracks, firsts = np.unique(events.clip * classes + events.label, return_index=True)
        self.clip, self.label = np.divmod(self.tracks, classes)
        parts = [
            seconds_since(events.onset[first:stop], edges.by_clip[clip])
            - seconds_since(events.offset[first:stop], edges.by_clip[clip])
            for clip, first, stop in zip(self.clip, firsts, [*firsts[1:], len(events)], strict=True)
        ]
        sizes = np.array([len(part) for part in parts])
        self.seconds, self.shifts = np.concatenate(parts), np.cumsum(sizes) - sizes - edges.firsts[self.clip]

    def overlap(self, found: Detections, tracks: Indices) -> Floats:
        shifts = self.shifts[tracks]
        return self.seconds[found.stop + shifts] - self.seconds[found.start + shifts]

    def with_class(self, found: Detections, label: int) -> Floats:
        """The seconds that each detection shares with events of one class."""
        track_of = np.full(len(self.edges.clips), -1)
        track_of[self.clip[self.label == label]] = np.flatnonzero(self.label == label)
        tracks, seconds = track_of[self.edges.clip_of[found.start]], np.zeros(len(found.start))
        seconds[tracks >= 0] = self.overlap(found[tracks >= 0], tracks[tracks >= 0])
        return seconds

    def with_each_class(self, found: Detections) -> tuple[Indices, Indices, Floats]:
        """A detection's row, a class of its clip, and the seconds that they share, for all such pairs."""
        clips = self.edges.clip_of[found.start]
        rows, tracks = ranges(np.searchsorted(self.clip, clips), np.searchsorted(self.clip, clips, "right"))
        return rows, self.label[tracks], self.overlap(found[rows], tracks)


def seconds_since(moments: Floats, times: Floats) -> Floats:
    """At each time, the sum of the seconds since each earlier moment."""
    moments = np.sort(moments)
    passed = np.searchsorted(moments, times)
    return passed * times - np.append(0, np.cumsum(moments))[passed]


def events_found(
    edges: Edges, valid: Detections, events: EventTable, after: Indices, until: Indices, share: float
) -> Floats:
    """At each level, the events of which valid detections cover `share`. `Edges.inside` gives the edges."""
    # A detection that holds a whole event finds it alone. Only those that end inside one need adding up.
    pairs = []
    for ends in (valid.start, valid.stop):
        order = np.argsort(ends)
        event, place = ranges(np.searchsorted(ends[order], after), np.searchsorted(ends[order], until))
        pairs.append(np.stack([event, order[place]]))
    event, row = np.hstack([pairs[0], pairs[1][:, valid.start[pairs[1][1]] < after[pairs[1][0]]]])
    touched = np.searchsorted(np.sort(after), valid.stop, "right")
    touched -= np.searchsorted(np.sort(until), valid.start, "right")
    held = valid.by_level(touched - np.bincount(row, minlength=len(touched)))

    part = valid[row]
    seconds = np.minimum(edges.times[part.stop], events.offset[event])
    seconds -= np.maximum(edges.times[part.start], events.onset[event])
    steps, step_of = np.unique(
        np.tile(event, 2) * (valid.levels + 1) + np.append(part.born, part.gone), return_inverse=True
    )
    # Each event's last step takes its cover back to 0, so one running sum serves them all.
    covered = np.cumsum(np.bincount(step_of, np.append(seconds, -seconds)), dtype=np.float64)
    event, level = np.divmod(steps, valid.levels + 1)
    changes = np.diff(reaches(covered, share, (events.offset - events.onset)[event]).astype(int), prepend=0)
    return held + np.cumsum(np.bincount(level, changes, valid.levels + 1))[:-1]
