"""Labels to the tensors that the losses read."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from sedkit.core.alignable import counts_fit, ctc_fits, ctl_fits
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.settings.network import Output
from sedkit.core.settings.training import LossSettings
from sedkit.core.tokens import OFFSET, split_token, timed_tokens
from sedkit.core.vocabulary import Vocabulary
from sedkit.inference.model import Model
from sedkit.losses.objective import Known, Targets
from sedkit.training.examples import Keyframes


def padded(rows: Sequence[np.ndarray]) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence([torch.from_numpy(row) for row in rows], batch_first=True)


def levels_read(output: Output, loss: LossSettings) -> set[str]:
    if output != "activity":
        return {{"monophonic": "events", "tokens": "sequence", "tagger": "tags"}[output]}
    weights = {"events": loss.frame, "sequence": loss.ctl, "counts": loss.count, "tags": loss.mil}
    return {level for level, weight in weights.items() if weight}


@dataclass(frozen=True)
class TargetMaker:
    """`grid` is that of the network's output, whose frames are `stride` feature frames long."""

    vocabulary: Vocabulary
    grid: FrameGrid
    stride: int
    output: Output
    loss: LossSettings
    chance: torch.Tensor | None = None  # of each tag

    @classmethod
    def for_model(cls, model: Model, loss: LossSettings) -> "TargetMaker":
        about = model.description
        return cls(about.vocabulary, model.grid, model.network.stride, about.network.output, loss)

    def output_frames(self, feature_frames: int) -> int:
        return math.ceil(feature_frames / self.stride)

    def levels_read(self) -> set[str]:
        return levels_read(self.output, self.loss)

    def tokens(self, labels: Labels, frames: int) -> tuple[list[int], NDArray[np.int64] | None]:
        """Token numbers and, under alignment hinting, the first and last frame that each may take."""
        assert labels.sequence is not None
        if self.output == "activity":  # CTL numbers the boundaries from 0
            marks = map(split_token, labels.scored_tokens)
            return [
                2 * self.vocabulary.class_index[label] + (ending == OFFSET) for label, ending in marks
            ], None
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

    def __call__(
        self,
        labels: Sequence[Labels],
        guessed: Sequence[bool],
        feature_frames: Sequence[int],
        shares: torch.Tensor,
    ) -> Targets:
        read, frames = self.levels_read(), [self.output_frames(count) for count in feature_frames]
        # Augmentation can join or squeeze labels until they no longer fit.
        labels = [
            known if self.fits(known, count) else known.at_most("tags")
            for known, count in zip(labels, feature_frames, strict=True)
        ]
        having = {
            level: [i for i, known in enumerate(labels) if getattr(known, level) is not None]
            for level in read
        }

        def known(rows: list[int] | None, row_of: Callable[[int], np.ndarray]) -> Known | None:
            return Known(torch.tensor(rows), padded([row_of(row) for row in rows])) if rows else None

        def tags(row: int) -> np.ndarray:
            return self.vocabulary.tag_row(labels[row])

        def activity(row: int) -> np.ndarray:
            return self.vocabulary.activity(labels[row].events or (), max(frames), self.grid)

        untimed = [
            i for i, it in enumerate(labels) if it.tags is not None and (it.events is None or guessed[i])
        ]
        return Targets(
            shares,
            activity=known(having.get("events"), activity),
            tokens=self.sequences(having.get("sequence"), labels, frames),
            counts=known(
                having.get("counts"), lambda row: self.vocabulary.by_class(labels[row].counts or {})
            ),
            tags=known(having.get("tags"), tags),
            inherited=known(untimed if self.output == "activity" else None, tags),
            chance=self.chance,
        )

    def keyframes(self, taught: Sequence[Keyframes | None], feature_frames: Sequence[int]) -> Known | None:
        """Each clip's distributions at their frames, and 0 elsewhere."""
        rows = {row: own for row, own in enumerate(taught) if own}
        if not rows:
            return None
        shape = len(rows), self.output_frames(max(feature_frames)), 1 + len(self.vocabulary.classes)
        values = np.zeros(shape, np.float32)
        for dense, (row, (times, distributions)) in zip(values, rows.items(), strict=True):
            frames = self.grid.nearest_edge(np.maximum(times - self.grid.seconds / 2, 0))
            dense[np.minimum(frames, self.output_frames(feature_frames[row]) - 1)] = distributions
        return Known(torch.tensor(list(rows)), torch.from_numpy(values))

    def sequences(
        self, rows: list[int] | None, labels: Sequence[Labels], frames: Sequence[int]
    ) -> Known | None:
        if not rows:
            return None
        tokens, windows = zip(*(self.tokens(labels[row], frames[row]) for row in rows), strict=True)
        return Known(
            torch.tensor(rows),
            padded([np.array(sequence, np.int64) for sequence in tokens]),
            torch.tensor([len(sequence) for sequence in tokens]),
            None if windows[0] is None else padded(windows),
        )
