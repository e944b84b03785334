"""Principal components, scaled to a fixed range (Wang's thesis proposal, section 3.1)."""

from collections.abc import Iterable

import numpy as np

from sedkit.core.errors import InputError
from sedkit.features.framing import Floats
from sedkit.features.normalisation import LEAST_STD, Moments


def fit_pca(matrices: Iterable[Floats], components: int, limit: float) -> tuple[Floats, Floats]:
    """`weight` (dim, components) and `bias`, with which `x @ weight + bias` spans ±limit on these matrices.

    Columns are standardised first, as their units differ. The matrices are read three times and never held
    together, so pass a list or an archive's `values()`, not a generator.
    """
    if iter(matrices) is matrices:
        raise TypeError("fit_pca reads the matrices more than once, which an iterator does not allow")
    moments = Moments()
    for matrix in matrices:
        moments.accumulate(matrix)
    dim = len(moments.mean)
    if components > dim:
        raise InputError(f"PCA cannot take {components} components from features of {dim} columns")
    scatter = np.zeros((dim, dim))
    for matrix in filter(len, matrices):
        standard = (matrix - moments.centre) / moments.std
        scatter += standard.T @ standard
    axes = np.linalg.eigh(scatter)[1][:, ::-1][:, :components]
    # An axis's sign is arbitrary; fixing it makes the result the same with any LAPACK.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(components)])
    weight = axes / moments.std[:, None]
    low, high = np.full(components, np.inf), np.full(components, -np.inf)
    for matrix in filter(len, matrices):
        projected = matrix @ weight
        low, high = np.minimum(low, projected.min(axis=0)), np.maximum(high, projected.max(axis=0))
    # Components beyond the data's rank hold only rounding noise, and become 0.
    scale = 2 * limit / np.where(high - low > 100 * LEAST_STD, high - low, np.inf)
    return (weight * scale).astype(np.float32), (-scale * (low + high) / 2).astype(np.float32)
