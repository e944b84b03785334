"""Running a network over audio of any length, in windows as long as the clips that it learned from."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from sedkit.networks.fusion import Fusion
from sedkit.networks.network import Network, Outputs

Matrix = NDArray[np.float32]

BATCH = 8  # windows
MARGIN = 0.1  # of a window, at each end: heard for context, but scored by the neighbouring window
SLACK = 0.25  # a clip or a last window may be this much longer than a window


class Window(NamedTuple):
    features: Matrix
    kept: slice  # of the output frames


class Part(NamedTuple):
    frames: torch.Tensor
    local: torch.Tensor | None
    tags: torch.Tensor | None


def windows_of(blocks: Iterable[Matrix], length: int, stride: int) -> Iterator[Window]:
    """Their kept frames join up exactly, since every window starts on a multiple of the stride."""
    outputs = max(-(-length // stride), 1)
    margin = int(outputs * MARGIN)
    length, step = outputs * stride, (outputs - 2 * margin) * stride
    pending: Matrix | None = None
    start = scored = 0  # where in `pending` the next window starts, and how far the output reaches
    for block in blocks:
        pending = block if pending is None else np.concatenate([pending, block])
        while len(pending) - start > length * (1 + SLACK):
            yield Window(pending[start : start + length], slice((scored - start) // stride, outputs - margin))
            # This window's frames stay, because the last window reaches back to be of full length.
            pending, start, scored = pending[start:], step, length - margin * stride
    if pending is not None and len(pending):
        start = min(start, max(len(pending) - length, 0) // stride * stride)
        yield Window(pending[start:], slice((scored - start) // stride, None))


def outputs_of(
    network: Network | Fusion, signals: Iterable[Iterable[Matrix]], length: int
) -> Iterator[Outputs]:
    """A batch of one for each signal, a stream of features. Windows of several signals run together."""
    stride = network.stride
    windows = ((n, it) for n, blocks in enumerate(signals) for it in windows_of(blocks, length, stride))

    def parts() -> Iterator[tuple[int, Part]]:
        while batch := list(islice(windows, BATCH)):
            numbers, own = zip(*batch, strict=True)
            yield from zip(numbers, kept_parts(network, own), strict=True)

    for _, numbered in groupby(parts(), key=lambda pair: pair[0]):
        yield joined([part for _, part in numbered])


@torch.inference_mode()
def kept_parts(network: Network | Fusion, windows: Sequence[Window]) -> list[Part]:
    device = next(network.parameters()).device
    rows = [torch.tensor(window.features) for window in windows]
    features = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    outputs = network(features.to(device), torch.tensor([len(row) for row in rows], device=device))
    return [
        Part(
            outputs.frames[row, :count][window.kept],
            None if outputs.local is None else outputs.local[row, :count][window.kept],
            None if outputs.tags is None else outputs.tags[row],
        )
        for row, (window, count) in enumerate(zip(windows, outputs.counts.tolist(), strict=True))
    ]


def joined(parts: Sequence[Part]) -> Outputs:
    """A signal's tags are the highest that any of its windows gives."""
    frames = torch.cat([part.frames for part in parts])[None]
    tags = [part.tags for part in parts if part.tags is not None]
    local = [part.local for part in parts if part.local is not None]
    return Outputs(
        frames,
        torch.tensor([frames.shape[1]], device=frames.device),
        torch.stack(tags).amax(0)[None] if tags else None,
        torch.cat(local)[None] if local else None,
    )
