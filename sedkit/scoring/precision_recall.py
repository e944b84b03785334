"""Precision against recall, from scores that arrive a clip at a time."""

import numpy as np
from numpy.typing import NDArray

# Evenly spaced in log odds, since a confident model's scores crowd near 0 and 1.
THRESHOLDS = 1 / (1 + np.exp(-np.linspace(-14, 14, 1401)))


class PrecisionRecall:
    """Exact at each of THRESHOLDS, where a score at or above the threshold says yes."""

    def __init__(self, classes: int) -> None:
        self.counts = np.zeros((classes, 2, len(THRESHOLDS) + 1), np.int64)

    def add(self, truth: NDArray, scores: NDArray) -> None:
        """Both are (clips or frames, classes)."""
        levels = np.searchsorted(THRESHOLDS, scores, side="right")
        np.add.at(self.counts, (np.arange(len(self.counts)), truth.astype(np.intp), levels), 1)

    def curve(self, index: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Recall, rising, and precision. Both are empty for a class that never occurs."""
        falling = self.counts[index, :, ::-1]
        false, true = falling.cumsum(axis=1)[:, falling.any(axis=0) & (falling[1].cumsum() > 0)]
        return true / max(falling[1].sum(), 1), true / (true + false)
