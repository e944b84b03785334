"""Slopes along time, as Kaldi's `add-deltas` computes them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from sedkit.features.framing import Floats, Framing

REACH = 2  # frames on each side that one slope is fitted to


def add_deltas(static: Floats, order: int = 2) -> Floats:
    """(frames, dim) to (frames, (order + 1) * dim), laid out [static, delta, delta-delta]."""
    empty = np.empty((0, static.shape[1] * (order + 1)), np.float32)
    return np.concatenate([empty, *stream_deltas([static], order)])


def stream_deltas(blocks: Iterable[Floats], order: int = 2) -> Iterator[Floats]:
    """`add_deltas` over consecutive blocks of frames. The first and last frames repeat outwards."""
    for stretch in Framing(2 * REACH * order + 1, 1, True, "edge").stretches(blocks, 512):
        yield np.concatenate(with_slopes(stretch, order), axis=1, dtype=np.float32)


def with_slopes(stretch: Any, order: int) -> list[Any]:
    """An array or tensor and its slopes, each `REACH * order` frames shorter at both ends."""
    levels = [stretch]
    for _ in range(order):
        last = levels[-1]
        slope = (last[3:-1] - last[1:-3] + 2 * (last[4:] - last[:-4])) / 10
        levels = [*(level[REACH:-REACH] for level in levels), slope]
    return levels
