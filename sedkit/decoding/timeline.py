"""Many clips' frames on one line, and runs of frames along it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sedkit.core.scores import Scores

Floats = NDArray[np.floating]
Frames = NDArray[np.int64]

# A gate hears this far to each side of a run, so that it means the same in a clip and in an hour of audio.
GATE_SECONDS = 5.0


@dataclass(frozen=True)
class Runs:
    """Frames `starts` up to `stops` of a timeline."""

    starts: Frames
    stops: Frames

    @classmethod
    def where(cls, on: NDArray[np.bool_]) -> "Runs":
        """The last frame must be off."""
        edges = np.flatnonzero(np.diff(on, prepend=False))
        return cls(edges[::2], edges[1::2])

    def __getitem__(self, keep: NDArray[np.bool_]) -> "Runs":
        return Runs(self.starts[keep], self.stops[keep])

    def sums(self, column: Floats) -> Floats:
        totals = np.concatenate([[0.0], np.cumsum(column, dtype=np.float64)])
        return totals[self.stops] - totals[self.starts]

    def peaks(self, column: Floats) -> Floats:
        return np.maximum.reduceat(column, np.stack([self.starts, self.stops], axis=1).ravel())[::2]


class Timeline:
    """Clips laid end to end. One empty frame follows each, so that no run crosses into the next."""

    def __init__(self, clips: Sequence[Scores]) -> None:
        self.clips, self.grid = clips, clips[0].grid
        lengths = np.array([len(clip.values) + 1 for clip in clips])
        self.ends = np.cumsum(lengths)
        self.firsts = self.ends - lengths
        self.clip_of = np.repeat(np.arange(len(clips)), lengths)
        self.times = np.concatenate([clip.edge_times for clip in clips])

    def column(self, label: int, median_seconds: float = 0.0) -> Floats:
        """One class's scores, each clip filtered by itself."""
        columns = [clip.values[:, label] for clip in self.clips]
        if reach := self.grid.frames_in(median_seconds / 2):
            from scipy.ndimage import median_filter  # slow to import

            columns = [median_filter(column, 2 * reach + 1, mode="nearest") for column in columns]
        empty = np.zeros(1, np.float32)
        return np.concatenate([part for column in columns for part in (column, empty)])

    def runs(self, column: Floats, low: float, gap_seconds: float) -> Runs:
        runs = Runs.where(column > low)
        return self.joined(runs, runs.starts[1:] - runs.stops[:-1] <= self.grid.frames_in(gap_seconds))

    def joined(self, runs: Runs, closed: NDArray[np.bool_]) -> Runs:
        """`closed` has an entry for each gap between runs. One between two clips stays open."""
        opens = np.ones(len(runs.starts) + 1, dtype=bool)
        opens[1:-1] = ~closed | (self.clip_of[runs.starts[1:]] != self.clip_of[runs.starts[:-1]])
        return Runs(runs.starts[opens[:-1]], runs.stops[opens[1:]])

    def confidences(self, runs: Runs, column: Floats, brief_seconds: float | Floats) -> Floats:
        return runs.sums(column) / (runs.stops - runs.starts + brief_seconds / self.grid.seconds)

    def tags_around(self, runs: Runs, column: Floats) -> Floats:
        """Linear-softmax pooling of the scores near each run."""
        reach, clips = self.grid.frames_in(GATE_SECONDS), self.clip_of[runs.starts]
        near = Runs(
            np.maximum(runs.starts - reach, self.firsts[clips]),
            np.minimum(runs.stops + reach, self.ends[clips]),
        )
        return near.sums(np.square(column)) / np.maximum(near.sums(column), 1e-30)
