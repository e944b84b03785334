"""Encoders: (batch, frames, planes, bands) to local and context vectors for fewer, longer frames."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sedkit.core.settings.network import NetworkSettings
from sedkit.networks.padding import MaskedBatchNorm, ZeroPadding, subsampled, without_padding
from sedkit.networks.recurrent import Bidirectional


class Encoded(NamedTuple):
    local: Tensor  # (batch, frames, local_width): has heard only a frame's neighbourhood
    context: Tensor  # (batch, frames, context_width): has heard the whole clip


class Encoder(nn.Module):
    """Padding must be 0 on the way in. A clip of n frames gives ceil(n / stride)."""

    stride: int
    local_width: int
    context_width: int
    # Output frame i is centred on input frame i * stride, as after strided convolutions.
    # Otherwise it covers the `stride` input frames from there on, as after pooling.
    centred = False


def padded_to(planes: Tensor, stride: int) -> Tensor:
    return functional.pad(planes, (0, 0, 0, 0, 0, -planes.shape[1] % stride))


def as_maps(planes: Tensor) -> Tensor:
    """Channels-last maps, which the convolution kernels of CPUs and GPUs both prefer."""
    return planes.transpose(1, 2).contiguous(memory_format=torch.channels_last)


class AcrossBands(nn.Conv2d):
    """Its kernel covers all the bands. With those taken as channels, a CPU runs it much faster."""

    def __init__(self, planes: int, bands: int, width: int) -> None:
        super().__init__(planes, width, (1, bands), bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        by_frame = maps.permute(0, 2, 3, 1).flatten(2)[:, None].permute(0, 3, 1, 2)
        kernel = self.weight.permute(0, 2, 3, 1).flatten(1)[..., None, None]
        frames = functional.conv2d(by_frame, kernel)[:, :, 0].transpose(1, 2)
        # A plain transpose leaves strides for which torch's batch norm can give a wrong gradient.
        return frames[:, :, None].permute(0, 3, 1, 2)


class Crnn(Encoder):
    """Strided convolutions with a short reach in time, then a BLSTM with a skip around it."""

    centred = True
    # Narrower layers have the largest maps: batch norm there takes a fifth of training and gains nothing.
    NORMED_CHANNELS = 64

    def __init__(self, settings: NetworkSettings, planes: int, bands: int) -> None:
        super().__init__()
        self.stride = math.prod(settings.time_strides)
        self.local_width = self.context_width = width = 2 * settings.cells
        self.convolutions, self.norms = nn.ModuleList(), nn.ModuleList()
        shapes = zip(settings.channels, settings.time_kernels, settings.time_strides, strict=True)
        for channels, kernel, stride in shapes:
            plain = channels < self.NORMED_CHANNELS
            convolution = nn.Conv2d(planes, channels, (kernel, 3), (stride, 2), (kernel // 2, 1), bias=plain)
            if convolution.bias is not None:
                nn.init.kaiming_normal_(convolution.weight)
                nn.init.zeros_(convolution.bias)
            self.convolutions.append(convolution)
            self.norms.append(ZeroPadding() if plain else MaskedBatchNorm(channels))
            planes, bands = channels, (bands + 1) // 2
        self.convolutions.append(AcrossBands(planes, bands, width))
        self.norms.append(MaskedBatchNorm(width))
        self.convolutions.to(memory_format=torch.channels_last)
        self.strides = (*settings.time_strides, 1)
        self.dropout = nn.Dropout(settings.dropout)
        self.recurrent = None
        if settings.layers:
            self.recurrent = Bidirectional(
                nn.LSTM, width, settings.cells, settings.layers, settings.dropout, settings.forget_bias
            )

    def forward(self, planes: Tensor, counts: Tensor) -> Encoded:
        maps = as_maps(planes)
        for convolution, norm, stride in zip(self.convolutions, self.norms, self.strides, strict=True):
            counts = subsampled(counts, stride)
            maps = functional.relu(norm(convolution(maps), counts), inplace=True)
        local = self.dropout(maps[..., 0].transpose(1, 2))
        return Encoded(local, local + self.recurrent(local, counts) if self.recurrent else local)


class Cdur(Encoder):
    """The shape of CDur (Dinkel, Wu and Yu 2021), the baseline for accuracy and speed."""

    BLOCKS = ((32, (2, 4)), (128, None), (128, (2, 4)), (128, None), (128, (1, 4)))  # channels, pooling
    stride = 4

    def __init__(self, settings: NetworkSettings, planes: int, bands: int) -> None:
        super().__init__()
        self.norms, self.convolutions = nn.ModuleList(), nn.ModuleList()
        for channels, pooling in self.BLOCKS:
            self.norms.append(MaskedBatchNorm(planes))
            self.convolutions.append(nn.Conv2d(planes, channels, 3, padding=1, bias=False))
            planes, bands = channels, math.ceil(bands / pooling[1]) if pooling else bands
        self.local_width, self.context_width = planes * bands, 2 * settings.cells
        self.dropout = nn.Dropout(settings.dropout)
        self.recurrent = Bidirectional(nn.GRU, self.local_width, settings.cells, settings.layers)

    def forward(self, planes: Tensor, counts: Tensor) -> Encoded:
        maps = planes.transpose(1, 2)
        for norm, convolution, (_, pooling) in zip(self.norms, self.convolutions, self.BLOCKS, strict=True):
            maps = functional.leaky_relu(convolution(norm(maps, counts)), 0.1, inplace=True)
            if pooling:
                maps = self.pooled(maps, counts, *pooling)
                counts = subsampled(counts, pooling[0])
        local = self.dropout(maps.transpose(1, 2).flatten(2))
        return Encoded(local, self.recurrent(local, counts))

    @staticmethod
    def pooled(maps: Tensor, counts: Tensor, frames: int, bands: int) -> Tensor:
        maps = without_padding(maps, counts)
        spare = (0, -maps.shape[3] % bands, 0, -maps.shape[2] % frames)
        if torch.compiler.is_exporting() or any(spare):
            maps = functional.pad(maps, spare)
        # Fourth powers overflow half precision.
        return functional.lp_pool2d(maps if maps.itemsize > 2 else maps.float(), 4, (frames, bands))


class Blstm(Encoder):
    """Stacked BLSTMs (Wang 2017, sections 3.1 and 4.2), and the feed-forward branch of section 3.5.3."""

    def __init__(self, settings: NetworkSettings, planes: int, bands: int) -> None:
        super().__init__()
        self.stride, inputs = settings.stack, settings.stack * planes * bands
        self.local_width, self.context_width = settings.cells, 2 * settings.cells
        self.recurrent = Bidirectional(
            nn.LSTM, inputs, settings.cells, settings.layers, settings.dropout, settings.forget_bias
        )
        branch = [nn.Linear(inputs, settings.cells), nn.ReLU()] if settings.has_local_branch else []
        self.feed_forward = nn.Sequential(*branch)

    def forward(self, planes: Tensor, counts: Tensor) -> Encoded:
        stacked = padded_to(planes, self.stride).unflatten(1, (-1, self.stride)).flatten(2)
        return Encoded(self.feed_forward(stacked), self.recurrent(stacked, subsampled(counts, self.stride)))
