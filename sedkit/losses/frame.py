"""Losses on every frame. Each gives one sum a clip, over its real frames."""

import math

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus


def frame_loss(logits: Tensor, activity: Tensor, mask: Tensor) -> Tensor:
    """Binary cross-entropy of (batch, frames, classes), averaged over the classes."""
    losses = binary_cross_entropy_with_logits(logits, activity, reduction="none")
    return losses.mean(2).masked_fill(~mask, 0.0).sum(1)


def inherited_loss(logits: Tensor, tags: Tensor, chance: Tensor, mask: Tensor) -> Tensor:
    """Each frame must guess its clip's tags, which it can only do by `chance` where it hears nothing.

    So its guess is chance + (1 - chance) y, and y is high just where it can hear the sound. Unlike MIL, this
    cares about the whole extent of an event.
    """
    # The guess is (exp(x) + chance) / (exp(x) + 1). Only the few tagged classes need its numerator.
    rows, classes = tags.nonzero(as_tuple=True)
    tagged = torch.logaddexp(logits[rows, :, classes], chance[classes, None].log())
    untagged = ((1 - tags) * torch.log1p(-chance)).sum(1, keepdim=True)
    losses = softplus(logits).sum(2).index_add(0, rows, -tagged) - untagged
    return losses.masked_fill(~mask, 0.0).sum(1) / logits.shape[2]


def monophonic_loss(logits: Tensor, activity: Tensor, mask: Tensor) -> Tensor:
    """Minus the log of the probability given to any class that is on (Wang 2017, section 3.1).

    `logits` has the background first, which is on when nothing else is.
    """
    on = activity > 0
    allowed = torch.cat([~on.any(2, keepdim=True), on], dim=2)
    losses = logits.logsumexp(2) - logits.masked_fill(~allowed, -math.inf).logsumexp(2)
    return losses.masked_fill(~mask, 0.0).sum(1)
