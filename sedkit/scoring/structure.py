"""How each class lies in time: its counts, durations and gaps, and its kind (Wang 2017, section 4.3)."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sedkit.core.events import Event
from sedkit.core.tokens import merge_overlaps
from sedkit.scoring.counts import json_rate

TemporalKind = Literal["transient", "continuous", "intermittent"]

FEWEST_EVENTS = 3  # to call a class anything
BRIEF_SECONDS = 1.0  # the thesis's bound on a transient sound
BURST_SECONDS = 2.0  # longer events that follow each other closely are one sound with pauses
NEAR_SECONDS = 1.5
DROP_OUT_SECONDS = 0.25
STEADY_RATIO = 1.2  # two gaps of a random process agree this well one time in 11

# Each bin holds its lower edge. Seconds double from bin to bin, as events last from milliseconds to minutes.
SECONDS_EDGES = (0.0, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
COUNT_EDGES = (1, 2, 3, 4, 5, 6, 10, 20, 50)


@dataclass(frozen=True, slots=True)
class Structure:
    """One class. `counts` has an entry for each clip that holds it, and gaps lie within a clip.

    The other fields are measured with drop-outs closed. `repeated` is the share of sounds with another near
    by, and `steady` the share that keep a beat.
    """

    counts: NDArray[np.int64]
    durations: NDArray[np.float64]
    gaps: NDArray[np.float64]
    median_duration: float
    median_gap: float
    repeated: float
    steady: float

    @property
    def kind(self) -> TemporalKind | None:
        if len(self.durations) < FEWEST_EVENTS:
            return None
        if self.steady >= 0.5 or (self.repeated >= 0.5 and self.median_duration < BURST_SECONDS):
            return "intermittent"
        return "transient" if self.median_duration < BRIEF_SECONDS else "continuous"

    def histograms(self) -> dict[str, list[int]]:
        parts = {
            "counts": (self.counts, COUNT_EDGES),
            "durations": (self.durations, SECONDS_EDGES),
            "gaps": (self.gaps, SECONDS_EDGES),
        }
        return {
            name: np.histogram(values, [*edges, math.inf])[0].tolist()
            for name, (values, edges) in parts.items()
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "events": len(self.durations),
            "clips": len(self.counts),
            "median_duration": self.median_duration,
            "median_gap": json_rate(self.median_gap),
            "repeated": self.repeated,
            "steady": self.steady,
            "histograms": self.histograms(),
        }


def temporal_structure(clips: Iterable[Sequence[Event]]) -> dict[str, Structure]:
    """Each class that occurs, sorted. Events of a class that overlap count as one."""
    rows = defaultdict(list)
    for number, events in enumerate(clips):
        for event in merge_overlaps(events):
            rows[event.label].append((number, event.onset, event.offset))
    return {label: _structure(*np.array(rows[label], np.float64).T) for label in sorted(rows)}


def structure_json(structures: dict[str, Structure]) -> dict[str, Any]:
    return {
        "classes": {label: structure.to_json() for label, structure in structures.items()},
        "bins": {"counts": COUNT_EDGES, "durations": SECONDS_EDGES, "gaps": SECONDS_EDGES},
    }


def _structure(clip: NDArray, onset: NDArray, offset: NDArray) -> Structure:
    # Rounded, or 2.3 - 1.3 would fall short of a second. There is no gap between two clips.
    durations = np.round(offset - onset, 6)
    gaps = np.where(np.diff(clip) == 0, np.round(onset[1:] - offset[:-1], 6), np.nan)
    # A detector that loses a long sound for a moment must not make it intermittent.
    is_pause = ~(gaps < np.minimum(DROP_OUT_SECONDS, np.maximum(durations[1:], durations[:-1]) / 4))
    starts, ends, pauses = onset[np.append(True, is_pause)], offset[np.append(is_pause, True)], gaps[is_pause]
    # A beat is three sounds in a row, with pauses that are alike and periods that are alike.
    beat = _alike(pauses) & _alike(np.diff(starts))
    return Structure(
        np.unique(clip, return_counts=True)[1],
        durations,
        gaps[~np.isnan(gaps)],
        _median(np.round(ends - starts, 6)),
        _median(pauses[~np.isnan(pauses)]),
        _share_in_runs(pauses <= NEAR_SECONDS, 2, len(starts)),
        _share_in_runs(beat, 3, len(starts)),
    )


def _median(values: NDArray) -> float:
    return float(np.median(values)) if len(values) else math.nan


def _alike(values: NDArray) -> NDArray[np.bool_]:
    return np.maximum(values[1:], values[:-1]) <= STEADY_RATIO * np.minimum(values[1:], values[:-1])


def _share_in_runs(starts: NDArray[np.bool_], length: int, events: int) -> float:
    """The share of events that lie in a run of this length, given the events at which one starts."""
    return len(np.unique(np.flatnonzero(starts)[:, None] + np.arange(length))) / events
