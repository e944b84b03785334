"""Transfer features: layers of other networks, side by side on one frame grid (Wang 2017, 3.3 and 3.5.5)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from sedkit.core.settings.features import FeatureSettings
from sedkit.features.frontend import Frontend
from sedkit.inference.model import Stored
from sedkit.inference.sources import Frames, Source, opened, rebuilt
from sedkit.inference.windows import Matrix, windows_of

WINDOW_SECONDS = 20.0  # with a window's slack, still within Whisper's 30


def on_grid(frames: Frames, count: int, seconds: float) -> Tensor:
    """The mean over each of `count` frames of that length. The first and last rows hold outwards."""
    values = frames.values.double()
    places = (
        torch.arange(count + 1, device=values.device).double() * seconds - frames.first
    ) / frames.hop + 0.5
    rows = places.floor().clamp(0, len(values) - 1).long()
    areas = (values.cumsum(0) - values)[rows] + (places - rows)[:, None] * values[rows]
    return (areas.diff(dim=0) / places.diff()[:, None]).float()


class TransferFrontend:
    """Works as `Frontend` does."""

    def __init__(self, settings: FeatureSettings, sources: Sequence[Source], device: torch.device) -> None:
        self.sources, self.modules, self.device = sources, nn.ModuleList(sources).to(device), device
        self.samples = Frontend(
            FeatureSettings(kind="waveform", sample_rate=settings.sample_rate, hop=settings.hop)
        )
        self.grid = self.samples.grid

    @classmethod
    def open(cls, settings: FeatureSettings, folder: Path, device: torch.device) -> TransferFrontend:
        return cls(settings, [opened(source, folder) for source in settings.sources], device)

    @classmethod
    def from_stored(cls, settings: FeatureSettings, stored: Stored, device: torch.device) -> TransferFrontend:
        frontend = cls(settings, [rebuilt(about) for about in stored.abouts], device)
        frontend.modules.load_state_dict(stored.weights)
        return frontend

    def stored(self) -> Stored:
        return Stored([dict(source.about) for source in self.sources], self.modules.state_dict())

    def __call__(self, samples: ArrayLike, rate: int) -> Matrix:
        return np.concatenate(list(self.stream([samples], rate)))

    def stream(self, blocks: Iterable[ArrayLike], rate: int) -> Iterator[Matrix]:
        for window in windows_of(self.samples.stream(blocks, rate), self.grid.frames_in(WINDOW_SECONDS), 1):
            yield np.hstack([self.columns(source, window.features) for source in self.sources])[window.kept]

    @torch.inference_mode()
    def columns(self, source: Source, rows: Matrix) -> Matrix:
        samples = rows.ravel()
        if source.rate != self.grid.rate:
            samples = soxr.resample(samples, self.grid.rate, source.rate)
        frames = source(torch.tensor(samples, device=self.device))
        return on_grid(frames, len(rows), self.grid.seconds).cpu().numpy()
