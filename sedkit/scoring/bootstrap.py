"""How far F1 depends on the choice of clips: bootstrap intervals, and a paired permutation test."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sedkit.core.events import Event
from sedkit.scoring.counts import json_rate, ratio
from sedkit.scoring.detection import EventsByClip, check_clips, classes_in
from sedkit.scoring.event_table import EventTable
from sedkit.scoring.events import COLLAR, OFFSET_FRACTION, matched_events
from sedkit.scoring.segments import SEGMENT, segment_counts

LEVEL = 0.95
RESAMPLES = 2000
BLOCK_CELLS = 1 << 21
KINDS, AVERAGES = ("event", "segment"), ("macro_f1", "micro_f1")

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Resampler:
    """Scores systems against one reference. Clips are matched once, and only their counts are redrawn."""

    reference: EventsByClip
    classes: tuple[str, ...]  # of the reference and of every system
    durations: Mapping[str, float] | None = None
    collar: float = COLLAR
    segment: float = SEGMENT
    offset_fraction: float = OFFSET_FRACTION
    seed: int = 0

    def counts(self, hypothesis: EventsByClip) -> Any:
        """A sparse array with a row a clip, of (KINDS, reference or hypothesis or correct, classes)."""
        from scipy.sparse import csr_array  # slow to import

        check_clips(self.reference, hypothesis, self.durations)
        names, classes = list(self.reference), len(self.classes)
        ref = EventTable.from_clips(self.reference.values(), self.classes)
        hyp = EventTable.from_clips((hypothesis.get(name, ()) for name in names), self.classes)
        found, _ = matched_events(ref, hyp, self.collar, self.offset_fraction)
        # Each class of each clip is counted as a class of its own.
        cells = np.concatenate([table.clip * classes + table.label for table in (ref, hyp)])
        cells, labels = np.unique(cells, return_inverse=True)
        ref, hyp = replace(ref, label=labels[: len(ref)]), replace(hyp, label=labels[len(ref) :])
        lengths = None if self.durations is None else np.array([self.durations[name] for name in names])
        segments = segment_counts(ref, hyp, len(cells), self.segment, lengths)
        counts = [np.bincount(label, None, len(cells)) for label in (ref.label, hyp.label, ref.label[found])]
        counts += [segments.reference, segments.hypothesis, segments.correct]
        rows = np.tile(cells // classes, 6)
        columns = (np.arange(6)[:, None] * classes + cells % classes).ravel()
        return csr_array((np.concatenate(counts), (rows, columns)), (len(names), 6 * classes), float)

    def draws(self) -> Iterator[NDArray[np.int64]]:
        """Blocks of resamples, each a row of clips drawn with replacement. They are the same at each call."""
        rng, clips = np.random.default_rng(self.seed), len(self.reference)
        block = max(BLOCK_CELLS // (clips + 6 * len(self.classes)), 1)
        for done in range(0, RESAMPLES, block):
            yield rng.integers(clips, size=(min(block, RESAMPLES - done), clips))

    def resampled(self, counts: Any) -> Floats:
        """(RESAMPLES, KINDS, AVERAGES)."""
        blocks = (np.array([np.bincount(row, None, len(row)) for row in block]) for block in self.draws())
        return np.concatenate([f1_of(times_drawn @ counts) for times_drawn in blocks])

    def p_values(self, first: Any, second: Any) -> Floats:
        """How often the two differ as much, in either direction, if each clip's outputs may change places."""
        totals, change = (first.sum(axis=0), second.sum(axis=0)), second - first
        seen, rng = np.abs(f1_of(totals[0]) - f1_of(totals[1])), np.random.default_rng([self.seed, 1])
        moves = ((rng.random(block.shape) < 0.5) @ change for block in self.draws())
        gaps = np.concatenate([np.abs(f1_of(totals[0] + move) - f1_of(totals[1] - move)) for move in moves])
        return (1 + (gaps >= seen - 1e-12).sum(axis=0)) / (1 + RESAMPLES)

    def intervals(self, resampled: Floats) -> list[list[list[float] | None]]:
        """None where there are too few clips to vary. A resample with no reference events has no F1."""

        def interval(values: Floats) -> list[float] | None:
            values = values[~np.isnan(values)]
            if len(self.reference) < 2 or not len(values):
                return None
            return np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()

        return [[interval(values) for values in kind] for kind in resampled.transpose(1, 2, 0)]


def f1_of(totals: Floats) -> Floats:
    """(..., KINDS, AVERAGES) from sums of rows of `Resampler.counts`, as `Counts` has them."""
    shaped = totals.reshape(*totals.shape[:-1], 2, 3, totals.shape[-1] // 6)
    reference, hypothesis, correct = np.moveaxis(shaped, -2, 0)
    total, present = reference + hypothesis, (reference > 0).sum(axis=-1)
    macro = ratio((2 * correct / np.maximum(total, 1)).sum(axis=-1), present)
    return np.stack([macro, ratio(2 * correct.sum(axis=-1), total.sum(axis=-1) * (present > 0))], axis=-1)


def by_measure(table: Any) -> dict[str, dict[str, Any]]:
    """A table of (KINDS, AVERAGES) as JSON."""
    rows = [list(map(json_rate, row)) for row in table] if isinstance(table, np.ndarray) else table
    return {kind: dict(zip(AVERAGES, row, strict=True)) for kind, row in zip(KINDS, rows, strict=True)}


def uncertainty(
    reference: EventsByClip,
    detected: EventsByClip,
    durations: Mapping[str, float],
    collar: float = COLLAR,
    segment: float = SEGMENT,
) -> dict[str, Any]:
    """For score.json: `intervals`, and the F1 of `whole_clip` events, one for each class found in a clip.

    A system that does no better than those has learned no timing. `durations` gives their ends, and as in
    stage 5 it cuts no segments.
    """
    resampler = Resampler(
        reference, classes_in([*reference.values(), *detected.values()]), None, collar, segment
    )
    intervals = resampler.intervals(resampler.resampled(resampler.counts(detected)))
    whole = {
        name: [Event(0.0, durations[name], label) for label in classes_in([events])]
        for name, events in detected.items()
    }
    return {
        "intervals": {"level": LEVEL, **by_measure(intervals)},
        "whole_clip": by_measure(f1_of(resampler.counts(whole).sum(axis=0))),
    }


def compare_systems(resampler: Resampler, systems: list[EventsByClip]) -> dict[str, Any]:
    """Each system's `f1` and `intervals`. With two, also the `difference`: the second less the first."""
    counts = [resampler.counts(system) for system in systems]
    f1, resampled = [f1_of(own.sum(axis=0)) for own in counts], [resampler.resampled(own) for own in counts]

    def estimate(f1: Floats, resampled: Floats) -> dict[str, Any]:
        return {"f1": by_measure(f1), "intervals": by_measure(resampler.intervals(resampled))}

    result: dict[str, Any] = {"systems": list(map(estimate, f1, resampled))}
    if len(systems) == 2:
        result["difference"] = estimate(f1[1] - f1[0], resampled[1] - resampled[0])
        result["difference"]["p"] = by_measure(resampler.p_values(*counts))
    return result | {"level": LEVEL, "resamples": RESAMPLES}
