"""Frame logits to clip logits, for multiple-instance learning.

Everything stays in the log domain: in probabilities, linear softmax is 0/0 on silence and noisy-or
rounds to 1 after a few hundred frames.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, softplus

from sedkit.core.settings.network import PoolingKind

SMALL = -15.0  # below this, softplus(x) is exp(x) to single precision


def log_softplus(logits: Tensor) -> Tensor:
    return torch.where(logits < SMALL, logits, softplus(logits.clamp(min=SMALL)).log())


def inverse_log_softplus(values: Tensor) -> Tensor:
    rates = values.clamp(min=SMALL).exp()
    return torch.where(values < SMALL, values, rates + (-torch.expm1(-rates)).log())


class Pooling(nn.Module):
    """(batch, frames, classes) to (batch, classes). `mask` is (batch, frames), true on real frames."""

    def __init__(self, kind: PoolingKind, classes: int, p_norm: float = 4.0) -> None:
        super().__init__()
        self.kind = kind
        self.p_norm = p_norm if kind == "p_norm" else 1.0
        if kind in ("auto", "power"):  # they start as `exponential` and `linear_softmax`
            self.sharpness = nn.Parameter(torch.ones(classes))

    def forward(self, logits: Tensor, mask: Tensor, attention: Tensor | None = None) -> Tensor:
        padding = ~mask[..., None]
        if self.kind == "max":
            return logits.masked_fill(padding, -math.inf).amax(1)
        if self.kind in ("noisy_or", "p_norm"):
            # Noisy-or adds up the rates -log(1 - y), and max takes the largest: the p-norm lies between.
            log_rates = (self.p_norm * log_softplus(logits)).masked_fill(padding, -math.inf)
            return inverse_log_softplus(log_rates.logsumexp(1) / self.p_norm)
        log_on = logsigmoid(logits)
        weighted = (self.log_weights(log_on, attention) + log_on).masked_fill_(padding, -math.inf)
        # The weighted means of y and of 1 - y share a denominator, which cancels in the logit.
        return weighted.logsumexp(1) - (weighted - logits).logsumexp(1)

    def log_weights(self, log_on: Tensor, attention: Tensor | None) -> Tensor:
        match self.kind:
            case "linear_softmax":
                return log_on
            case "power":
                return self.sharpness * log_on
            case "exponential":
                return log_on.exp()
            case "auto":
                return self.sharpness * log_on.exp()
            case "attention":
                assert attention is not None
                return attention
        return torch.zeros_like(log_on)
