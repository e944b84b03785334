"""Connectionist temporal localization (Wang and Metze 2019): boundaries are changes in activity."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sedkit.losses.lattice import Integers, LogLikelihood, checked_logits, checked_targets
from sedkit.networks.padding import frame_mask

EPSILON = 1e-7  # the activity outside a clip, and the least probability of a boundary


def ctl_loss(
    logits: Tensor, targets: Integers, frame_counts: Integers, target_counts: Integers, max_concurrent: int
) -> Tensor:
    """−log P(boundary sequence) of each clip.

    `logits` is (batch, frames, classes), and their sigmoid is each class's activity. In `targets`,
    (batch, longest target), 2c is class c's onset and 2c + 1 its offset. At most `max_concurrent` boundaries
    fall on one edge of a frame. A sequence that cannot fit has an infinite loss and a zero gradient.
    """
    from sedkit.losses.kernels.ctl import forward_backward

    if max_concurrent < 1:
        raise ValueError(f"max_concurrent must be at least 1, not {max_concurrent}")
    logits, frames = checked_logits(logits, frame_counts)
    tokens, lengths = checked_targets(targets, target_counts, len(logits), 0, 2 * logits.shape[2] - 1)
    edges = frame_mask(torch.as_tensor(frames + 1, device=logits.device), logits.shape[1] + 1)[..., None]
    log_boundary, log_none = boundary_log_probs(logits.double(), edges[:, 1:])

    def sequence_pass(index: int, log_odds: np.ndarray, gradient: np.ndarray) -> float:
        return forward_backward(log_odds, tokens[index, : lengths[index]], max_concurrent, gradient)

    emitting = LogLikelihood.apply((log_boundary - log_none)[..., None], frames + 1, sequence_pass)[:, 0]
    silent = log_none.where(edges, 0.0).sum((1, 2))
    return (-emitting - silent).masked_fill(emitting.isneginf(), torch.inf).to(logits.dtype)


def boundary_log_probs(logits: Tensor, inside: Tensor) -> tuple[Tensor, Tensor]:
    """log z and log(1 − z) of each boundary at each edge: (batch, frames + 1, 2 * classes)."""

    def padded(probabilities: Tensor, outside: float) -> Tensor:
        return functional.pad(probabilities.where(inside, outside), (0, 0, 1, 1), value=outside)

    active, idle = padded(logits.sigmoid(), EPSILON), padded((-logits).sigmoid(), 1 - EPSILON)
    rise = active.diff(dim=1)
    boundary = torch.stack([rise, -rise], 3).flatten(2)
    # 1 − z written as a sum, because the difference rounds to 0 where the activity jumps from 0 to 1.
    none = torch.stack([idle[:, 1:] + active[:, :-1], idle[:, :-1] + active[:, 1:]], 3).flatten(2)
    return boundary.clamp(min=EPSILON).log(), none.clamp(1e-300, 1 - EPSILON).log()
