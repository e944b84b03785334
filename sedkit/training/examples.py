"""Clips as the trainer sees them: rows of an archive, and labels."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.io.archives import Archive


class Keyframes(NamedTuple):
    times: NDArray[np.float64]
    distributions: NDArray[np.float32]  # (keyframes, 1 + classes), with the background first


@dataclass(frozen=True, slots=True)
class Example:
    """`keys` names one matrix for each channel. `group` holds clips that must not be split between sets."""

    id: str
    archive: Archive
    keys: tuple[str, ...]
    frames: int
    duration: float
    labels: Labels
    group: str
    first: int = 0
    guessed: bool = False  # the times are the model's own
    keyframes: Keyframes | None = None
    bag: bool = False  # too long for a batch, and its tags hold only for the whole
    excerpts: tuple[int, ...] = ()  # of a bag's digest: where each starts. They share `frames` equally

    def channel(self, index: int = 0) -> NDArray[np.float32]:
        key = self.keys[index]
        if self.excerpts:
            length = self.frames // len(self.excerpts)
            return np.concatenate([self.archive.rows(key, at, at + length) for at in self.excerpts])
        return self.archive.rows(key, self.first, self.first + self.frames)

    def part(self, start: int, frames: int) -> Example:
        """Up to `frames` of its frames, with no labels."""
        frames = min(frames, self.frames - start)
        duration = self.duration * frames / self.frames
        return Example(
            self.id, self.archive, self.keys, frames, duration, Labels(), self.group, self.first + start
        )

    def channels(self) -> list[Iterator[NDArray[np.float32]]]:
        """Each channel as a stream of blocks."""
        if self.excerpts:
            return [map(self.channel, [index]) for index in range(len(self.keys))]
        return [self.archive.blocks(key, self.first, self.first + self.frames) for key in self.keys]


def held_out(
    examples: Sequence[Example], share: float, seed: int, part: int = 0
) -> tuple[list[Example], list[Example]]:
    """Training and validation clips. Whole speakers or recordings go to one side, if there are enough.

    Under one seed, each `part` holds out another share.
    """
    labelled = [example for example in examples if example.labels.level]
    by_group = len({example.group for example in labelled}) >= 1 / share
    unit = {example.id: example.group if by_group else example.id for example in examples}
    units = sorted({unit[example.id] for example in labelled})
    first, last = (math.ceil(round(edge * share * len(units), 6)) for edge in (part, part + 1))
    chosen = {units[index] for index in np.random.default_rng(seed).permutation(len(units))[first:last]}
    if not 0 < len(chosen) < len(units):
        raise InputError(
            f"{len(labelled)} labelled training clips are too few to hold some out for validation"
        )
    kept = [example for example in examples if unit[example.id] not in chosen]
    return kept, [example for example in labelled if unit[example.id] in chosen]


def cut_at_silences(example: Example, longest: int, grid: FrameGrid) -> Iterator[Example]:
    """Pieces of at most `longest` frames (Wang 2017, section 3.1). Only timed labels can be cut.

    Each cut falls in the middle of the last silence within reach, or at the limit if there is none.
    """
    events = example.labels.events
    if events is None or example.frames <= longest:
        yield example
        return
    onsets, offsets = np.array([event[:2] for event in events]).reshape(-1, 2).T
    silent = np.ones(example.frames, dtype=bool)
    for start, stop in zip(grid.nearest_edge(onsets), grid.nearest_edge(offsets), strict=True):
        silent[start : stop + 1] = False
    start = 0
    while start < example.frames:
        stop = min(start + longest, example.frames)
        quiet = np.flatnonzero(np.diff(silent[start:stop], prepend=False, append=False))
        if stop < example.frames and len(quiet) and quiet[-2] > 0:
            stop = start + int(quiet[-2] + quiet[-1] + 1) // 2
        begin = start * grid.seconds
        length = (stop * grid.seconds if stop < example.frames else example.duration) - begin
        inside = [events[index] for index in np.flatnonzero((onsets < begin + length) & (offsets > begin))]
        moved = [Event(max(e.onset - begin, 0.0), min(e.offset - begin, length), e.label) for e in inside]
        yield replace(
            example,
            id=f"{example.id}[{begin:.1f}s]",
            first=example.first + start,
            frames=stop - start,
            duration=length,
            labels=Labels.from_events(moved),
        )
        start = stop
