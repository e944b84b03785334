"""The mean and deviation of each feature, gathered in pieces."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

LEAST_STD = 1e-5


@dataclass(eq=False)
class Moments:
    """`squares` sums squared distances from the mean, as plain sums of squares cancel badly."""

    count: int = 0
    centre: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    squares: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

    def accumulate(self, matrix: NDArray[np.floating]) -> Moments:
        """Add the rows of a (frames, dim) matrix, in place."""
        if not len(matrix):
            return self
        centre = matrix.mean(axis=0, dtype=np.float64)
        distances = matrix - centre
        return self.merge(Moments(len(matrix), centre, np.einsum("fd,fd->d", distances, distances)))

    def merge(self, other: Moments) -> Moments:
        """Add what another has seen, in place."""
        if not self.count:
            self.count, self.centre, self.squares = other.count, other.centre, other.squares
        elif other.count:
            if other.centre.shape != self.centre.shape:
                raise ValueError(f"features of {len(other.centre)} columns follow ones of {len(self.centre)}")
            shift, share = other.centre - self.centre, other.count / (self.count + other.count)
            self.squares = self.squares + other.squares + shift**2 * self.count * share
            self.centre = self.centre + shift * share
            self.count += other.count
        return self

    @property
    def mean(self) -> NDArray[np.float32]:
        return self.centre.astype(np.float32)

    @property
    def std(self) -> NDArray[np.float32]:
        """Safe to divide by: a column that never varies gets 1, so that new data is not blown up."""
        std = np.sqrt(self.squares / max(self.count, 1))
        return np.where(std < LEAST_STD, 1, std).astype(np.float32)
