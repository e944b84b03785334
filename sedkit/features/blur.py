"""How much features are smeared in time (Wang 2017, section 3.5.4)."""

from collections.abc import Iterable

import numpy as np

from sedkit.features.framing import Floats

MOST_LAG = 50  # frames


def blur_frames(matrices: Iterable[Floats]) -> float:
    """The lag at which a clip's features, less their mean, have lost half their correlation."""
    products = np.zeros(MOST_LAG + 1)
    for matrix in matrices:
        centred = matrix - matrix.mean(axis=0)
        for lag in range(min(len(matrix), MOST_LAG + 1)):
            products[lag] += np.vdot(centred[lag:], centred[: len(matrix) - lag])
    below = np.flatnonzero(products < products[0] / 2)
    if not len(below):
        return np.inf
    return float(np.interp(products[0] / 2, products[[below[0], below[0] - 1]], [below[0], below[0] - 1]))
