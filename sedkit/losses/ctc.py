"""Connectionist temporal classification: plain, with alignment hinting, and from counts.

A sequence that cannot fit its frames (`sedkit.core.alignable`) has an infinite loss and a zero gradient.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sedkit.core.alignable import ctc_fits
from sedkit.losses.lattice import (
    Integers,
    LogLikelihood,
    check_range,
    checked_logits,
    checked_targets,
    integers,
)


def ctc_loss(
    logits: Tensor,
    targets: Integers,
    frame_counts: Integers,
    target_counts: Integers,
    windows: Integers | None = None,
) -> Tensor:
    """−log P(targets) of each sequence (Graves et al. 2006).

    `logits` is (batch, frames, tokens) with blank 0, and `targets` is (batch, longest target).
    `windows`, (batch, longest target, 2), holds the first and last frame at which each target token may be
    emitted: alignment hinting (Wang 2017, section 3.2).
    """
    logits, frames = checked_logits(logits, frame_counts)
    tokens, lengths = checked_targets(targets, target_counts, len(logits), 1, logits.shape[2] - 1)
    hints = None if windows is None else integers("windows", windows, (*tokens.shape, 2))
    if hints is None and logits.is_cuda:
        return torch_ctc(logits.double().log_softmax(2), tokens, frames, lengths).to(logits.dtype)
    rows = [row[:length] for row, length in zip(tokens, lengths, strict=True)]
    return chain_losses(logits.log_softmax(2)[..., None], rows, frames, lengths[:, None], hints)[:, 0]


def count_ctc_loss(logits: Tensor, counts: Integers, frame_counts: Integers) -> Tensor:
    """−log P(count) of each clip and class: a two-token CTC a class (Wang 2017, section 4.1.2).

    `logits` is (batch, frames, classes), each the log-odds of its class's token against the blank, and
    `counts` is (batch, classes). An occurrence is a run of frames that emit the token.
    """
    logits, frames = checked_logits(logits, frame_counts)
    batch, longest, classes = logits.shape
    lengths = integers("counts", counts, (batch, classes))
    check_range("counts", lengths, 0, np.inf)
    lengths = lengths.clip(max=longest // 2 + 2)  # as impossible as any larger count, and cheaper
    pairs = torch.stack([torch.zeros_like(logits), logits], 2)
    if logits.is_cuda:
        return torch_count_ctc(pairs, frames, lengths)
    tokens = [np.ones(total, np.int64) for total in lengths.sum(1)]
    return chain_losses(pairs.log_softmax(2), tokens, frames, lengths)  # faster than two logsigmoids


def chain_losses(
    log_probs: Tensor,
    tokens: list[np.ndarray],
    frames: np.ndarray,
    lengths: np.ndarray,
    windows: np.ndarray | None = None,
) -> Tensor:
    """The compiled pass. `log_probs` is (batch, frames, symbols, chains); `lengths` is (batch, chains)."""
    from sedkit.losses.kernels.ctc import forward_backward

    whole_clip = np.tile([0, log_probs.shape[1]], (max(map(len, tokens), default=0), 1))

    def sequence_pass(index: int, scores: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        allowed = whole_clip if windows is None else windows[index]
        return forward_backward(scores, tokens[index], lengths[index], allowed, gradient)

    return -LogLikelihood.apply(log_probs, frames, sequence_pass)


def torch_ctc(log_probs: Tensor, tokens: np.ndarray, frames: np.ndarray, lengths: np.ndarray) -> Tensor:
    """torch's kernel, for a GPU. `log_probs` must be doubles straight from `log_softmax`.

    In single precision its gradient loses most digits on long clips.
    """
    rows = [row[:length] for row, length in zip(tokens.tolist(), lengths.tolist(), strict=True)]
    fits = torch.tensor(list(map(ctc_fits, rows, frames.tolist())), dtype=torch.bool)
    losses = functional.ctc_loss(
        log_probs.transpose(0, 1),
        torch.tensor([token for row in rows for token in row], dtype=torch.long).to(log_probs.device),
        torch.from_numpy(frames),
        torch.from_numpy(lengths),
        reduction="none",
        zero_infinity=True,  # for the zero gradient; the infinity is put back below
    )
    return losses.where(fits.to(losses.device), torch.inf)


def torch_count_ctc(pairs: Tensor, frames: np.ndarray, counts: np.ndarray) -> Tensor:
    """Count CTC as batch × classes sequences of torch's. `pairs` is logits (batch, frames, 2, classes)."""
    sequences = pairs.permute(0, 3, 1, 2).flatten(0, 1).double().log_softmax(2)
    tokens = np.ones((counts.size, counts.max(initial=0)), np.int64)
    losses = torch_ctc(sequences, tokens, frames.repeat(counts.shape[1]), counts.ravel())
    return losses.view(counts.shape).to(pairs.dtype)
