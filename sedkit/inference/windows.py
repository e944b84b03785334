"""Running a network over audio of any length, in windows as long as the clips that it learned from."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from sedkit.inference.threads import in_threads
from sedkit.networks.fusion import Fusion
from sedkit.networks.network import Network, Outputs

Matrix = NDArray[np.float32]
Item = TypeVar("Item")

BATCH = 8  # windows
PIECE = 32  # windows
MARGIN = 0.1  # of a window, at each end: heard for context, but scored by the neighbouring window
SLACK = 0.25  # a clip or a last window may be this much longer than a window


class Window(NamedTuple):
    features: Matrix
    kept: slice  # of the output frames


class Part(NamedTuple):
    """The outputs of one window of the signal with this number."""

    signal: int
    frames: torch.Tensor
    local: torch.Tensor | None
    tags: torch.Tensor | None
    start: int  # it scores its frames from here up to `stop`
    stop: int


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
    for _, parts in groupby(parts_of(network, signals, length), key=lambda part: part.signal):
        yield joined(list(parts))


def pieces_of(
    network: Network | Fusion, blocks: Iterable[Matrix], length: int, threads: int = 1
) -> Iterator[Outputs]:
    """The outputs of one signal, a stretch at a time."""
    return map(joined, batches(parts_of(network, [blocks], length, threads), PIECE))


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def parts_of(
    network: Network | Fusion, signals: Iterable[Iterable[Matrix]], length: int, threads: int = 1
) -> Iterator[Part]:
    stride, run = network.stride, partial(run_batch, network)
    windows = ((n, it) for n, blocks in enumerate(signals) for it in windows_of(blocks, length, stride))
    tasks, previous = batches(windows, BATCH), None
    for batch in map(run, tasks) if threads == 1 else in_threads(run, tasks, threads):
        for part in batch:
            if previous:
                shift = seam_shift(network, previous, part)
                yield previous._replace(stop=previous.stop + shift)
                part = part._replace(start=part.start + shift)
            previous = part
    if previous:
        yield previous


@torch.inference_mode()
def run_batch(network: Network | Fusion, batch: Sequence[tuple[int, Window]]) -> list[Part]:
    device = next(network.parameters()).device
    lengths = [len(window.features) for _, window in batch]
    features = np.zeros((len(batch), max(lengths), batch[0][1].features.shape[1]), np.float32)
    for row, (_, window) in zip(features, batch, strict=True):
        row[: len(window.features)] = window.features
    outputs = network(torch.from_numpy(features).to(device), torch.tensor(lengths, device=device))
    # What follows is many small steps, and a GPU would make each of them wait.
    outputs = Outputs._make(None if part is None else part.cpu() for part in outputs)
    return [
        Part(
            signal,
            outputs.frames[row, :count],
            None if outputs.local is None else outputs.local[row, :count],
            None if outputs.tags is None else outputs.tags[row],
            *window.kept.indices(count)[:2],
        )
        for row, ((signal, window), count) in enumerate(zip(batch, outputs.counts.tolist(), strict=True))
    ]


def seam_shift(network: Network | Fusion, before: Part, after: Part) -> int:
    """How many frames to move the seam between two windows, to where they agree best.

    They may put one peak on different frames. A seam between those would lose it, or give it twice.
    """
    reach = (len(before.frames) - before.stop) // 2
    if not reach:  # as at the end of a signal
        return 0
    first, second = (
        network.probabilities(joined([part._replace(start=seam - 2 * reach, stop=seam + 2 * reach)]))
        for part, seam in ((before, before.stop), (after, after.start))
    )
    differences = (first - second)[0].abs().sum(1).numpy()
    return int(np.convolve(differences, np.bartlett(2 * reach + 2)[1:-1], "valid").argmin()) - reach


def joined(parts: Sequence[Part]) -> Outputs:
    """A signal's tags are the highest that any of its windows gives."""
    frames = torch.cat([part.frames[part.start : part.stop] for part in parts])[None]
    tags = [part.tags for part in parts if part.tags is not None]
    local = [part.local[part.start : part.stop] for part in parts if part.local is not None]
    return Outputs(
        frames,
        torch.tensor([frames.shape[1]]),
        torch.stack(tags).amax(0)[None] if tags else None,
        torch.cat(local)[None] if local else None,
    )
