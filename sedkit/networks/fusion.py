"""Several networks as one, by a weighted mean of their probabilities (Wang et al. 2018, section 2.6)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sedkit.networks.network import Network, Outputs

EPSILON = 1e-7


class Fusion(nn.Module):
    """The members read the same features, and give the same outputs on the same frames."""

    def __init__(self, members: Sequence[Network], weights: Sequence[float]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)
        self.shares = [weight / sum(weights) for weight in weights]
        self.stride, self.grid = members[0].stride, members[0].grid

    def forward(self, features: Tensor, counts: Tensor) -> Outputs:
        scores, tags = [], []
        for member, share in zip(self.members, self.shares, strict=True):
            assert isinstance(member, Network)
            outputs = member(features, counts)
            scores.append(share * member.probabilities(outputs))
            tags += [] if outputs.tags is None else [share * outputs.tags.sigmoid()]
        pooled = torch.stack(tags).sum(0).logit(EPSILON) if tags else None
        return Outputs(torch.stack(scores).sum(0).logit(EPSILON), outputs.counts, pooled)

    def probabilities(self, outputs: Outputs) -> Tensor:
        return outputs.frames.sigmoid()
