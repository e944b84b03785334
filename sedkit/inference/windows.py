"""Running a network over audio of any length, in windows as long as the clips that it learned from."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from sedkit.networks.network import Network, Outputs

Matrix = NDArray[np.float32]

BATCH = 8  # windows
MARGIN = 0.1  # of a window, at each end: heard for context, but scored by the neighbouring window
SLACK = 0.25  # a clip or a last window may be this much longer than a window


class Window(NamedTuple):
    features: Matrix
    kept: slice  # of the output frames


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


@torch.inference_mode()
def clip_outputs(network: Network, blocks: Iterable[Matrix], length: int) -> Outputs:
    """A batch of one clip. Its tags are the highest that any window gives."""
    device = next(network.parameters()).device
    windows, parts = windows_of(blocks, length, network.encoder.stride), []
    while batch := list(islice(windows, BATCH)):
        rows = [torch.tensor(window.features) for window in batch]
        features = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        outputs = network(features.to(device), torch.tensor([len(row) for row in rows], device=device))
        for row, (window, count) in enumerate(zip(batch, outputs.counts.tolist(), strict=True)):
            local = None if outputs.local is None else outputs.local[row, :count][window.kept]
            tags = None if outputs.tags is None else outputs.tags[row]
            parts.append((outputs.frames[row, :count][window.kept], local, tags))
    frame_parts, local_parts, tag_parts = zip(*parts, strict=True)
    frames = torch.cat(frame_parts)[None]
    return Outputs(
        frames,
        torch.tensor([frames.shape[1]], device=device),
        None if tag_parts[0] is None else torch.stack(tag_parts).amax(0)[None],
        None if local_parts[0] is None else torch.cat(local_parts)[None],
    )
