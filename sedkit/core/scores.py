"""What a model says about each frame of a clip."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sedkit.core.grid import FrameGrid


@dataclass(frozen=True, slots=True)
class Scores:
    """`values` holds probabilities, (frames, classes) or (frames, tokens). `duration` is in seconds.

    `tags` holds each class's probability for the whole clip.
    """

    values: NDArray[np.float32]
    grid: FrameGrid
    duration: float
    tags: NDArray[np.float32] | None = None

    @property
    def edge_times(self) -> NDArray[np.float64]:
        return self.grid.edge_times(len(self.values), self.duration)
