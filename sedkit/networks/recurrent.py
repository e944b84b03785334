"""Bidirectional recurrent layers over clips of unequal length."""

import torch
from torch import Tensor, nn

from sedkit.networks.padding import reversed_in_time


class Bidirectional(nn.Module):
    """Layers of LSTMs or GRUs: (batch, frames, inputs) to (batch, frames, 2 * cells).

    A packed sequence would leave the CPU's fast kernels. So each direction is a layer of its own, and
    the backward one reads each clip reversed: padding comes last for both, and reaches no real frame.
    """

    def __init__(
        self,
        kind: type[nn.LSTM] | type[nn.GRU],
        inputs: int,
        cells: int,
        layers: int,
        dropout: float = 0.0,
        forget_bias: float = 1.0,
    ) -> None:
        super().__init__()
        widths = [inputs] + [2 * cells] * (layers - 1)
        self.forwards = nn.ModuleList(kind(width, cells, batch_first=True) for width in widths)
        self.backwards = nn.ModuleList(kind(width, cells, batch_first=True) for width in widths)
        self.dropout = nn.Dropout(dropout)
        if kind is nn.LSTM:
            for name, parameter in self.named_parameters():
                if "bias" in name:  # an LSTM adds two biases, and its second gate is the forget gate
                    nn.init.constant_(parameter[cells : 2 * cells], forget_bias / 2)

    def forward(self, frames: Tensor, counts: Tensor) -> Tensor:
        for depth, (forwards, backwards) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            if depth:
                frames = self.dropout(frames)
            future = reversed_in_time(backwards(reversed_in_time(frames, counts))[0], counts)
            frames = torch.cat([forwards(frames)[0], future], dim=2)
        return frames
