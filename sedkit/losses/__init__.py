"""Losses for each level of labels. Each returns one value a clip."""

from sedkit.losses.ctc import count_ctc_loss, ctc_loss
from sedkit.losses.ctl import ctl_loss

__all__ = ["count_ctc_loss", "ctc_loss", "ctl_loss"]
