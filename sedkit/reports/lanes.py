"""What to draw under a spectrogram: for each class that matters, its scores, references and detections."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.core.tokens import split_token
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.beam import best_path
from sedkit.scoring.alignment import Kind

NOTABLE = 0.5  # a class that scores this much gets a lane even if it is neither there nor detected
MOST_POINTS = 480  # of a curve


class Mark(NamedTuple):
    """An event, and its kind if it was scored."""

    event: Event
    kind: Kind | None = None


class Spike(NamedTuple):
    """A token where it peaks. `curve` is the number of the lane's curve that it sits on."""

    time: float
    probability: float
    text: str
    curve: int = 0


@dataclass(frozen=True)
class Lane:
    """`curves` is (times, curves): one for a class, or one for each of its tokens. None draws no row."""

    name: str
    times: np.ndarray
    curves: np.ndarray
    reference: Sequence[Mark] | None = None
    detected: Sequence[Mark] | None = None
    spikes: Sequence[Spike] = ()
    note: str = ""


@dataclass(frozen=True)
class Stretch:
    """Part of a clip, in seconds, with all that is known of the clip. `notes` are by class."""

    start: float
    end: float
    scores: Scores
    vocabulary: Vocabulary
    detected: Sequence[Mark]
    reference: Sequence[Mark] | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
    most_lanes: int = 8

    def lanes(self) -> tuple[list[Lane], int]:
        """The lanes, and how many classes with events are left out for want of room."""
        edges, classes = self.scores.edge_times, self.vocabulary.classes
        first = min(int(np.searchsorted(edges, self.start, "right")) - 1, len(edges) - 2)
        last = max(int(np.searchsorted(edges[:-1], self.end)), first + 1)
        values = self.scores.values[first:last]
        centres = (edges[first:last] + edges[first + 1 : last + 1]) / 2
        has_blank = values.shape[1] != len(classes)
        times, pooled = _pooled(centres, values[:, has_blank:])
        curves = pooled.reshape(len(times), len(classes), -1)
        detected, reference = self._within(self.detected), self._within(self.reference or ())
        if not self.vocabulary.has_boundaries:  # phones: a lane each would hide their order
            said = [Spike((it.onset + it.offset) / 2, it.confidence, it.label) for it, _ in detected]
            return [Lane("Tokens", times, curves.max(axis=1), spikes=said)], 0

        spikes = self._spikes(values, centres) if has_blank else {}
        heard = Counter(it.event.label for it in (*reference, *detected))
        lanes = [
            Lane(
                label,
                times,
                curves[:, self.vocabulary.class_index[label]],
                None if self.reference is None else [it for it in reference if it.event.label == label],
                [it for it in detected if it.event.label == label],
                spikes.get(label, ()),
                self.notes.get(label, ""),
            )
            for label in self._chosen([*reference, *detected], heard, curves.max(axis=(0, 2)))
        ]
        return lanes, len(heard.keys() - {lane.name for lane in lanes})

    def _within(self, marks: Sequence[Mark]) -> list[Mark]:
        return [it for it in marks if it.event.offset >= self.start and it.event.onset <= self.end]

    def _spikes(self, values: np.ndarray, centres: np.ndarray) -> dict[str, list[Spike]]:
        spikes: dict[str, list[Spike]] = {}
        for token, frame in best_path(values):
            label, ending = split_token(self.vocabulary.tokens[token])
            curve = self.vocabulary.endings.index(ending)
            spike = Spike(float(centres[frame]), float(values[frame, token]), ending[1:], curve)
            spikes.setdefault(label, []).append(spike)
        return spikes

    def _chosen(self, marks: Sequence[Mark], heard: Collection[str], peaks: np.ndarray) -> list[str]:
        """Classes with errors come first, then those with events or notes, then those with high scores."""
        wrong = {mark.event.label for mark in marks if mark.kind}
        highest = dict(zip(self.vocabulary.classes, peaks.tolist(), strict=True))
        claims = {it: (it in wrong, it in heard, it in self.notes, peak) for it, peak in highest.items()}
        ranked = sorted(claims, key=claims.__getitem__, reverse=True)[: self.most_lanes]
        return sorted([it for it in ranked if claims[it] >= (False, False, False, NOTABLE)] or ranked[:1])


def _pooled(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By the maximum, so that no peak is lost."""
    firsts = np.arange(0, len(times), -(-len(times) // MOST_POINTS))
    lasts = np.append(firsts[1:], len(times)) - 1
    return (times[firsts] + times[lasts]) / 2, np.maximum.reduceat(values, firsts)
