"""The sum of all the losses that a batch's labels allow."""

from collections.abc import Iterator
from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, kl_div, logsigmoid

from sedkit.core.settings.network import Output
from sedkit.core.settings.training import LossSettings
from sedkit.losses import count_ctc_loss, ctc_loss, ctl_loss
from sedkit.losses.frame import frame_loss, inherited_loss, monophonic_loss
from sedkit.networks.network import Outputs


class Known(NamedTuple):
    """One level of labels, for the rows of a batch that have it."""

    rows: Tensor
    values: Tensor
    lengths: Tensor | None = None
    windows: Tensor | None = None


class Targets(NamedTuple):
    """A level is None when no clip has it, or no loss reads it."""

    shares: Tensor  # (batch,): how much of each row's loss these labels make; below 1 under mixup
    activity: Known | None = None  # (rows, frames, classes)
    tokens: Known | None = None  # (rows, tokens)
    counts: Known | None = None  # (rows, classes)
    tags: Known | None = None  # (rows, classes)
    inherited: Known | None = None  # the tags of the clips that have no true times
    chance: Tensor | None = None  # (classes,): that a training clip has the tag
    keyframes: Known | None = None  # (rows, frames, 1 + classes): a teacher's distributions, and 0 between


def total_loss(outputs: Outputs, targets: Targets, output: Output, settings: LossSettings) -> Tensor:
    """Per frame and class, or per clip and class for MIL; a softmax's losses are per frame."""
    total = outputs.frames.sum() * 0.0  # a batch may hold no usable label
    losses = activity_losses(outputs, targets, settings) if output == "activity" else None
    for rows, values in losses or softmax_losses(outputs, targets):
        total = total + (values * targets.shares[rows]).sum()
    return total / outputs.counts.sum()


def softmax_losses(outputs: Outputs, targets: Targets) -> Iterator[tuple[Tensor, Tensor]]:
    if known := targets.activity:
        rows = known.rows
        yield rows, monophonic_loss(outputs.frames[rows], known.values, outputs.mask[rows])
    if known := targets.tokens:
        rows = known.rows
        assert known.lengths is not None
        yield (
            rows,
            ctc_loss(outputs.frames[rows], known.values, outputs.counts[rows], known.lengths, known.windows),
        )
    if known := targets.keyframes:  # in nats a keyframe
        divergences = kl_div(outputs.frames[known.rows].log_softmax(2), known.values, reduction="none").sum(
            (1, 2)
        )
        yield known.rows, divergences * outputs.counts.sum() / known.values.sum()
    if (known := targets.tags) and outputs.tags is not None:  # a tagger shares its softmax among the tags
        shares = known.values / known.values.sum(1, keepdim=True).clamp(min=1)
        yield (
            known.rows,
            -(shares * logsigmoid(outputs.tags[known.rows])).sum(1) * outputs.counts.float().mean(),
        )


def activity_losses(
    outputs: Outputs, targets: Targets, settings: LossSettings
) -> Iterator[tuple[Tensor, Tensor]]:
    """Rows of the batch, and each one's weighted loss summed over its frames."""
    logits, counts, mask = outputs.frames, outputs.counts, outputs.mask
    if known := targets.activity:
        rows = known.rows
        yield rows, settings.frame * frame_loss(logits[rows], known.values, mask[rows])
        if outputs.local is not None:
            yield rows, settings.frame * frame_loss(outputs.local[rows], known.values, mask[rows])
    if known := targets.tokens:
        rows = known.rows
        assert known.lengths is not None
        losses = ctl_loss(logits[rows], known.values, counts[rows], known.lengths, settings.max_concurrent)
        yield rows, settings.ctl * losses / logits.shape[2]
    if known := targets.counts:
        rows = known.rows
        yield rows, settings.count * count_ctc_loss(logits[rows], known.values, counts[rows]).mean(1)
    if (known := targets.tags) and outputs.tags is not None:
        losses = binary_cross_entropy_with_logits(outputs.tags[known.rows], known.values, reduction="none")
        frames = counts.float().mean() if settings.mil_per == "clip" else 1.0
        yield known.rows, settings.mil * losses.mean(1) * frames
    if (known := targets.inherited) and outputs.local is not None:
        rows = known.rows
        chance = logits.new_zeros(logits.shape[2]) if targets.chance is None else targets.chance
        yield rows, settings.inherited * inherited_loss(outputs.local[rows], known.values, chance, mask[rows])
