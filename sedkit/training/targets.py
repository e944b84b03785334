"""Labels to the tensors that the losses read."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from sedkit.core.alignable import counts_fit, ctc_fits, ctl_fits
from sedkit.core.events import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.settings.network import Output
from sedkit.core.settings.training import LossSettings
from sedkit.core.tokens import MIDDLE, timed_tokens
from sedkit.core.vocabulary import Vocabulary
from sedkit.losses.objective import Known, Targets


def activity_of(events: Sequence[Event], frames: int, grid: FrameGrid, vocabulary: Vocabulary) -> NDArray[np.float32]:
    """(frames, classes) of 0 and 1. An event shorter than a frame still gets one."""
    activity = np.zeros((frames, len(vocabulary.classes)), np.float32)
    edges = grid.nearest_edge([event[:2] for event in events]).tolist()
    for event, (start, stop) in zip(events, edges, strict=True):
        start = min(start, frames - 1)
        activity[start : max(stop, start + 1), vocabulary.class_index[event.label]] = 1.0
    return activity


def padded(rows: Sequence[np.ndarray]) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence([torch.from_numpy(row) for row in rows], batch_first=True)


@dataclass(frozen=True)
class TargetMaker:
    """`grid` is that of the network's output, whose frames are `stride` feature frames long."""

    vocabulary: Vocabulary
    grid: FrameGrid
    stride: int
    output: Output
    loss: LossSettings

    def output_frames(self, feature_frames: int) -> int:
        return math.ceil(feature_frames / self.stride)

    def levels_read(self) -> set[str]:
        if self.output != "activity":
            return {"sequence" if self.output == "tokens" else "events"}
        loss = self.loss
        weights = {"events": loss.frame, "sequence": loss.ctl, "counts": loss.count, "tags": loss.mil}
        return {level for level, weight in weights.items() if weight}

    def tokens(self, labels: Labels, frames: int) -> tuple[list[int], NDArray[np.int64] | None]:
        """Token numbers and, under alignment hinting, the first and last frame that each may take."""
        assert labels.sequence is not None
        if self.output == "activity":  # CTL numbers the boundaries from 0
            index = Vocabulary(self.vocabulary.classes).token_index if MIDDLE in self.vocabulary.endings else None
            index = index or self.vocabulary.token_index
            return [index[token] - 1 for token in labels.sequence if token in index], None
        tokens, hint = list(labels.sequence), self.loss.hint_frames
        windows = None if hint is None else np.tile([0, frames - 1], (len(tokens), 1))
        if labels.events is not None and self.vocabulary.has_boundaries:
            timed = timed_tokens(labels.events, self.loss.middle_seconds)
            tokens = [token for _, token in timed]
            if hint is not None:
                centres = np.minimum(self.grid.nearest_edge([time for time, _ in timed]), frames - 1)
                windows = np.clip(centres[:, None] + [-hint, hint], 0, frames - 1)
        return [self.vocabulary.token_index[token] for token in tokens], windows

    def fits(self, labels: Labels, feature_frames: int) -> bool:
        """Whether there are frames enough for the lattice losses, which are infinite otherwise."""
        frames, read = self.output_frames(feature_frames), self.levels_read()
        if "counts" in read and labels.counts and not counts_fit(labels.counts.values(), frames):
            return False
        if "sequence" not in read or labels.sequence is None:
            return True
        tokens, windows = self.tokens(labels, frames)
        if self.output == "activity":
            return ctl_fits(tokens, frames, self.loss.max_concurrent)
        return ctc_fits(tokens, frames, None if windows is None else windows.tolist())

    def by_class(self, values: dict[str, int]) -> NDArray[np.int64]:
        row = np.zeros(len(self.vocabulary.classes), np.int64)
        row[[self.vocabulary.class_index[label] for label in values]] = list(values.values())
        return row

    def __call__(
        self, labels: Sequence[Labels], guessed: Sequence[bool], feature_frames: Sequence[int], shares: torch.Tensor
    ) -> Targets:
        read, frames = self.levels_read(), [self.output_frames(count) for count in feature_frames]
        # Augmentation can join or squeeze labels until they no longer fit.
        labels = [
            known if self.fits(known, count) else known.at_most("tags")
            for known, count in zip(labels, feature_frames, strict=True)
        ]
        having = {level: [i for i, known in enumerate(labels) if getattr(known, level) is not None] for level in read}

        def known(rows: list[int] | None, row_of: Callable[[int], np.ndarray]) -> Known | None:
            return Known(torch.tensor(rows), padded([row_of(row) for row in rows])) if rows else None

        def tags(row: int) -> np.ndarray:
            return self.by_class(dict.fromkeys(labels[row].tags or (), 1)).astype(np.float32)

        def activity(row: int) -> np.ndarray:
            return activity_of(labels[row].events or (), max(frames), self.grid, self.vocabulary)

        untimed = [i for i, it in enumerate(labels) if it.tags is not None and (it.events is None or guessed[i])]
        return Targets(
            shares,
            activity=known(having.get("events"), activity),
            tokens=self.sequences(having.get("sequence"), labels, frames),
            counts=known(having.get("counts"), lambda row: self.by_class(dict(labels[row].counts or {}))),
            tags=known(having.get("tags"), tags),
            inherited=known(untimed if self.loss.inherited and self.output == "activity" else None, tags),
        )

    def sequences(self, rows: list[int] | None, labels: Sequence[Labels], frames: Sequence[int]) -> Known | None:
        if not rows:
            return None
        tokens, windows = zip(*(self.tokens(labels[row], frames[row]) for row in rows), strict=True)
        return Known(
            torch.tensor(rows),
            padded([np.array(sequence, np.int64) for sequence in tokens]),
            torch.tensor([len(sequence) for sequence in tokens]),
            None if windows[0] is None else padded(windows),
        )
