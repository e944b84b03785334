"""The only place where time becomes frames."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, slots=True)
class FrameGrid:
    """Frame i stands for samples `origin + i * hop` up to `origin + (i + 1) * hop`.

    The first frame also stands for what comes before it, and the last for what comes after.
    """

    rate: int
    hop: int
    origin: int = 0

    @property
    def seconds(self) -> float:
        """The length of one frame."""
        return self.hop / self.rate

    def subsampled(self, stride: int) -> FrameGrid:
        return replace(self, hop=self.hop * stride)

    def frames_in(self, seconds: float) -> int:
        """The whole number of frames nearest to a length of time."""
        return round(seconds / self.seconds)

    def nearest_edge(self, seconds: ArrayLike) -> NDArray[np.int64]:
        """The index of the frame that starts nearest to each time. Never negative."""
        samples = np.rint(np.asarray(seconds, dtype=np.float64) * self.rate).astype(np.int64)
        return np.maximum((2 * (samples - self.origin) + self.hop) // (2 * self.hop), 0)

    def edge_times(self, frames: int, duration: float) -> NDArray[np.float64]:
        """The `frames + 1` times that bound the frames of a clip, from 0 to its duration."""
        times = np.clip((self.origin + np.arange(frames + 1) * self.hop) / self.rate, 0.0, duration)
        times[0], times[-1] = 0.0, duration
        return times
