"""What the lattice losses share: checking a batch, and running a kernel over it as a step of autograd."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.autograd.function import once_differentiable

from sedkit.networks.padding import frame_mask

FEWEST_SHARED = 1 << 13  # scores; fewer are done before a thread has started

Integers = Tensor | ArrayLike

# Takes a sequence's index, its scores and a zeroed gradient to fill; gives each chain's log-likelihood.
SequencePass = Callable[[int, np.ndarray, np.ndarray], ArrayLike]


def integers(name: str, values: Integers, shape: tuple[int | None, ...]) -> np.ndarray:
    """`values` on the CPU as int64, checked against `shape`, in which None is any size."""
    array = values.numpy(force=True) if isinstance(values, Tensor) else np.asarray(values)
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        wanted = ", ".join("any" if size is None else str(size) for size in shape)
        raise ValueError(f"{name} must have the shape ({wanted}), not {array.shape}")
    if array.dtype.kind not in "iub" and not (np.isfinite(array) & (array == array.round())).all():
        raise ValueError(f"{name} must hold whole numbers")
    return np.array(array, np.int64, order="C")


def check_range(name: str, values: np.ndarray, low: float, high: float) -> None:
    """The kernels do not check their indices, so this must."""
    outside = values[(values < low) | (values > high)]
    if outside.size:
        raise ValueError(f"{name} must lie between {low} and {high}, but one is {outside[0]}")


def checked_logits(logits: Tensor, frame_counts: Integers) -> tuple[Tensor, np.ndarray]:
    """The logits in at least single precision with their padding zeroed, and the frame counts."""
    if logits.ndim != 3 or not logits.shape[2]:
        raise ValueError(f"logits must have the shape (batch, frames, outputs), not {tuple(logits.shape)}")
    frames = integers("frame_counts", frame_counts, (len(logits),))
    check_range("frame_counts", frames, 0, logits.shape[1])
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    if (frames < logits.shape[1]).any():  # a NaN in the padding would come back in the gradient
        counts = torch.as_tensor(frames, device=logits.device)
        logits = logits.where(frame_mask(counts, logits.shape[1])[..., None], 0.0)
    return logits, frames


def checked_targets(
    targets: Integers, target_counts: Integers, batch: int, low: int, high: int
) -> tuple[np.ndarray, np.ndarray]:
    """The padded tokens and their counts. Tokens lie between `low` and `high`; padding is not read."""
    tokens = integers("targets", targets, (batch, None))
    lengths = integers("target_counts", target_counts, (batch,))
    check_range("target_counts", lengths, 0, tokens.shape[1])
    check_range("targets", tokens[np.arange(tokens.shape[1]) < lengths[:, None]], low, high)
    return tokens, lengths


class LogLikelihood(torch.autograd.Function):
    """Scores (batch, frames, symbols, chains) to log-likelihoods (batch, chains), a sequence a thread."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, frames: np.ndarray, sequence_pass: SequencePass) -> Tensor:
        batch, _, _, chains = scores.shape
        values = scores.flatten(2).contiguous().numpy(force=True)
        gradient = np.zeros(values.shape, values.dtype)
        likelihoods = np.empty((batch, chains), values.dtype)

        def run(index: int) -> None:
            count = frames[index]
            likelihoods[index] = sequence_pass(index, values[index, :count], gradient[index, :count])

        threads = min(torch.get_num_threads(), batch) if values.size >= FEWEST_SHARED else 1
        with ThreadPoolExecutor(max(threads, 1)) as pool:  # the kernels release the GIL
            list((pool.map if threads > 1 else map)(run, np.argsort(-frames)))
        ctx.save_for_backward(torch.from_numpy(gradient).to(scores.device).view(scores.shape))
        # Wide numbers have no NaN, and a network that has diverged must not look healthy.
        broken = scores.sum(1).sum(1).isnan()
        return torch.from_numpy(likelihoods).to(scores.device).masked_fill(broken, torch.nan)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        return ctx.saved_tensors[0] * upstream[:, None, None, :], None, None
