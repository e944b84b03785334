"""Forward-backward over CTL's lattice (Wang and Metze 2019). State j: j boundaries have been emitted."""

import numpy as np

from sedkit.losses.kernels import wide
from sedkit.losses.kernels.wide import inlined, kernel, load, store


@inlined
def cross_edge(row: np.ndarray, odds: np.ndarray, way: int, max_concurrent: int, spare: np.ndarray) -> None:
    """Emit up to `max_concurrent` boundaries, going forward (`way` 1) or backward (-1), in place."""
    boundaries = odds.shape[1]
    source, target = (0, 1) if way == 1 else (1, 0)
    reached, extended = spare[0], spare[1]
    for index in range(boundaries):
        store(reached, index + source, load(row, index + source))
    for _ in range(min(max_concurrent, boundaries)):  # Horner's rule
        for index in range(boundaries):
            store(extended, index, wide.multiply(load(reached, index + source), load(odds, index)))
        for index in range(boundaries):
            store(reached, index + target, wide.add(load(row, index + target), load(extended, index)))
    for index in range(boundaries):
        store(row, index + target, wide.multiply(load(reached, index + target), (1.0, 0.0)))


@kernel
def forward_backward(
    log_odds: np.ndarray, tokens: np.ndarray, max_concurrent: int, gradient: np.ndarray
) -> float:
    """The log of the sum, over alignments, of the product of the emitted boundaries' odds.

    Its derivative by `log_odds`, (edges, 2 * classes), is added to `gradient`.
    """
    edges, size = len(log_odds), len(tokens) + 1
    alphas = np.empty((2, edges * size))  # before each edge
    odds, spare = np.empty((2, size - 1)), np.empty((2, 2, size))
    emitted = np.ones(size - 1)  # the probability that a boundary is out by the end of the edge
    total = (1.0, 0.0)

    for way in (1, -1):
        row = wide.zeros(size)
        store(row, 0 if way == 1 else size - 1, (1.0, 0.0))
        for step in range(edges):
            edge = step if way == 1 else edges - 1 - step
            if way == 1:
                for state in range(size):
                    store(alphas, edge * size + state, load(row, state))
            for index in range(size - 1):
                store(odds, index, wide.exp(log_odds[edge, np.uint64(tokens[index])]))
            cross_edge(row, odds, way, max_concurrent, spare)
            if way == -1:
                earlier = 0.0
                for state in range(size - 1, 0, -1):
                    earlier += wide.share(load(alphas, edge * size + state), load(row, state), total)
                    gradient[edge, tokens[state - 1]] += emitted[state - 1] - earlier
                    emitted[state - 1] = earlier
        if way == 1:
            total = load(row, size - 1)
            if wide.log(total) == -np.inf:
                break
    return wide.log(total)
