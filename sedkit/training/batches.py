"""Batches of clips of like length. Each depends on the seed and its step alone, so runs resume exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader, Dataset

from sedkit.core.settings.experiment import Settings
from sedkit.features.deltas import add_deltas
from sedkit.losses.objective import Targets
from sedkit.training.augmentation import Sample, augmented
from sedkit.training.balance import ClassWeights
from sedkit.training.examples import Example
from sedkit.training.targets import TargetMaker

LENGTH_JITTER = 0.1  # lets clips of nearly one length meet in new batches each epoch
LONGEST_EPOCH = 1 << 20  # clips that repeats may make; balancing 527 classes asks for 100 times that
LOADERS = 4  # processes that feed a GPU


class Batch(NamedTuple):
    features: Tensor  # (batch, frames, dim)
    counts: Tensor
    targets: list[Targets]  # two under mixup


class BatchPlan:
    """Which clips make each step's batch. Every epoch has the same number of batches."""

    def __init__(
        self,
        lengths: Sequence[int],
        batch_clips: int | None,
        batch_frames: int,
        seed: int,
        repeats: Sequence[int] | None = None,
    ) -> None:
        self.lengths, self.seed = np.array(lengths), seed
        self.repeats = np.array(repeats) if repeats else np.ones(len(lengths), np.int64)
        self.cuts, size = [], 0
        for index, length in enumerate(np.sort(self.lengths[self.members(1.0)]).tolist()):
            if size and (size == batch_clips or (size + 1) * length > batch_frames):
                self.cuts.append(index)
                size = 0
            size += 1

    def __len__(self) -> int:
        return len(self.cuts) + 1

    def members(self, phase: float) -> NDArray[np.int64]:
        """An epoch's clips, with their repeats. If those are too many, evenly spaced ones from `phase` on."""
        total, most = int(self.repeats.sum()), max(len(self.repeats), LONGEST_EPOCH)
        if total <= most:
            return np.repeat(np.arange(len(self.repeats)), self.repeats)
        by_length = np.argsort(self.lengths, kind="stable")  # so that phase 1 gives the longest
        places = (np.arange(most) + phase) * total / most
        return by_length[np.searchsorted(np.cumsum(self.repeats[by_length]), places)]

    def epoch(self, number: int) -> list[NDArray[np.int64]]:
        rng = np.random.default_rng([self.seed, 0, number])
        clips = self.members(np.random.default_rng([self.seed, 4, number]).random())
        order = np.argsort(self.lengths[clips] * rng.uniform(1, 1 + LENGTH_JITTER, len(clips)))
        batches = np.split(clips[order], self.cuts)
        return [batches[index] for index in rng.permutation(len(batches))]

    def steps(self, first: int) -> Iterator[tuple[int, NDArray[np.int64]]]:
        for epoch in count(first // len(self)):
            for step, batch in enumerate(self.epoch(epoch), epoch * len(self)):
                if step >= first:
                    yield step, batch


@dataclass
class BatchMaker(Dataset[Batch]):
    examples: Sequence[Example]
    settings: Settings
    targets: TargetMaker
    weights: ClassWeights | None = None

    def __getitem__(self, planned: tuple[int, NDArray[np.int64]]) -> Batch:
        step, indices = planned
        rng = np.random.default_rng([self.settings.training.seed, 1, step])
        deltas = self.settings.features.deltas
        samples = []
        for example in (self.examples[index] for index in indices):
            features = torch.tensor(example.channel(int(rng.integers(len(example.keys)))))
            static = features[:, : features.shape[1] // (deltas + 1)]
            samples.append(Sample(static, example.labels, example.guessed, example.keyframes))
        seconds = self.targets.grid.seconds / self.targets.stride
        samples = augmented(samples, self.settings.augmentation, seconds, self.targets.levels_read(), rng)
        # Deltas are taken afresh, so that they agree with the changed spectrum.
        rows = [
            torch.from_numpy(add_deltas(s.features.numpy(), deltas)) if deltas else s.features
            for s in samples
        ]
        if alpha := self.settings.augmentation.mixup:
            return self.mixed(samples, rows, torch.from_numpy(rng.beta(alpha, alpha, len(rows))).float())
        counts = [len(row) for row in rows]
        targets = self.targets_of(samples, counts, torch.ones(len(rows)))
        return Batch(pad_sequence(rows, batch_first=True), torch.tensor(counts), [targets])

    def mixed(self, samples: list[Sample], rows: list[Tensor], shares: Tensor) -> Batch:
        """Mixup (Zhang et al. 2018) of each clip with the next: features and losses mix alike."""
        blends = []
        for row, other, share in zip(rows, rows[1:] + rows[:1], shares, strict=True):
            frames = max(len(row), len(other))
            row, other = (torch.cat([x, x.amin(0).expand(frames - len(x), -1)]) for x in (row, other))
            blends.append(torch.lerp(other, row, share))
        counts = [len(blend) for blend in blends]
        targets = [
            self.targets_of(samples, counts, shares),
            self.targets_of(samples[1:] + samples[:1], counts, 1 - shares),
        ]
        return Batch(pad_sequence(blends, batch_first=True), torch.tensor(counts), targets)

    def targets_of(self, samples: list[Sample], counts: list[int], shares: Tensor) -> Targets:
        if self.weights:
            shares = shares * torch.tensor([self.weights(sample.labels) for sample in samples])
        targets = self.targets([s.labels for s in samples], [s.guessed for s in samples], counts, shares)
        return targets._replace(keyframes=self.targets.keyframes([s.keyframes for s in samples], counts))


def batches_from(step: int, plan: BatchPlan, maker: BatchMaker, device: torch.device) -> Iterator[Batch]:
    """On a GPU, other processes fill pinned memory meanwhile. On a CPU they would only take its cores."""
    cuda = device.type == "cuda"
    loader = DataLoader(
        maker,
        batch_size=None,
        sampler=plan.steps(step),
        num_workers=LOADERS if cuda else 0,
        pin_memory=cuda,
        generator=torch.Generator(),  # or starting a loader would draw from dropout's random numbers
    )
    return (moved(batch, device) for batch in loader)


def moved(value: Any, device: torch.device) -> Any:
    """A tensor, or lists and named tuples of them, on the device."""
    if isinstance(value, list | tuple):
        parts = [moved(part, device) for part in value]
        return parts if isinstance(value, list) else type(value)(*parts)
    return value if value is None else value.to(device, non_blocking=True)
