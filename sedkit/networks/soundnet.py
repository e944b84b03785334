"""SoundNet (Aytar, Vondrick and Torralba 2016), and its variants SN-F and SN-R (Wang 2017, Table 3.1)."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sedkit.core.errors import InputError
from sedkit.core.settings.network import NetworkSettings
from sedkit.networks.encoders import Encoded, Encoder
from sedkit.networks.padding import MaskedBatchNorm, subsampled
from sedkit.networks.recurrent import Bidirectional

FULL_SCALE = 256.0
CHANNELS = (16, 32, 64, 128, 256, 512, 1024)
KERNELS = (64, 32, 16, 8, 4, 4, 4)


class Layer(NamedTuple):
    """A max-pool has no channels of its own. The last three count samples of the waveform."""

    name: str
    channels: int
    kernel: int
    hop: int
    centre: float  # of its first frame
    field: int


def layer_table(convolutions: int, pools: Mapping[int, int]) -> Iterator[Layer]:
    """Each convolution has stride 2, and is padded by half its kernel."""
    hop, centre, field = 1, 0.5, 1
    for number, (channels, kernel) in enumerate(zip(CHANNELS[:convolutions], KERNELS, strict=False), 1):
        hop, centre, field = 2 * hop, centre - hop / 2, field + (kernel - 1) * hop
        yield Layer(f"conv{number}", channels, kernel, hop, centre, field)
        if size := pools.get(number):
            hop, centre, field = size * hop, centre + (size - 1) * hop / 2, field + (size - 1) * hop
            yield Layer(f"pool{number}", 0, size, hop, centre, field)


RELEASED = {layer.name: layer for layer in layer_table(7, {1: 8, 2: 8, 5: 4})}
VARIANTS = {layer.name: layer for layer in layer_table(5, {1: 5, 2: 5, 5: 2})}


def convolution(inputs: int, layer: Layer) -> nn.Conv2d:
    return nn.Conv2d(inputs, layer.channels, (layer.kernel, 1), (2, 1), (layer.kernel // 2, 0))


class SoundNet(nn.Module):
    """As released, for 22,050 Hz, up to the layer `last`. Its weights are named as in the PyTorch port."""

    RATE = 22050

    def __init__(self, last: str) -> None:
        super().__init__()
        if last not in (*RELEASED, "conv8"):
            raise InputError(f"SoundNet has no layer '{last}'; it has {', '.join(RELEASED)} and conv8")
        self.last, inputs = last, 1
        for name, layer in RELEASED.items():
            if layer.channels:
                self.add_module(
                    name, nn.Sequential(convolution(inputs, layer), nn.BatchNorm2d(layer.channels), nn.ReLU())
                )
            else:
                self.add_module(name, nn.MaxPool2d((layer.kernel, 1)))
            inputs, self.layer = layer.channels or inputs, layer
            if name == last:
                return
        self.conv8_objs, self.conv8_scns = (nn.Conv2d(inputs, size, (8, 1), (2, 1)) for size in (1000, 401))
        _, _, _, hop, centre, field = self.layer
        self.layer = Layer(last, 1401, 8, 2 * hop, centre + 3.5 * hop, field + 7 * hop)

    def forward(self, samples: Tensor) -> Tensor:
        """(n,) with full scale at 1, to (frames, channels). conv8 gives its two softmaxes side by side."""
        maps = (
            FULL_SCALE
            * functional.pad(samples, (0, max(self.layer.field - len(samples), 0)))[None, None, :, None]
        )
        for name, module in self.named_children():
            maps = module(maps) if name in RELEASED else maps
        if self.last == "conv8":
            maps = torch.cat([self.conv8_objs(maps).softmax(1), self.conv8_scns(maps).softmax(1)], dim=1)
        return maps[0, :, :, 0].T


def turned(maps: Tensor) -> Tensor:
    """A column of frames as a row, or back, with channels last. CPU kernels are twice as fast along a row."""
    batch, channels, height, width = maps.shape
    return maps.permute(0, 2, 3, 1).reshape(batch, width, height, channels).contiguous().permute(0, 3, 1, 2)


class Block(nn.Module):
    """A lower layer of the variants, on (batch, channels, frames, 1). n frames give ceil(n / stride)."""

    def __init__(self, inputs: int, layer: Layer) -> None:
        super().__init__()
        self.stride = 2 if layer.channels else layer.kernel
        self.convolution = convolution(inputs, layer) if layer.channels else None
        self.norm = MaskedBatchNorm(layer.channels) if layer.channels else None

    def forward(self, maps: Tensor, counts: Tensor) -> Tensor:
        if self.convolution is None or self.norm is None:  # padding is 0, and nothing is below 0
            return turned(functional.max_pool2d(turned(maps), (1, self.stride), ceil_mode=True))
        half = self.convolution.kernel_size[0] // 2
        padded = functional.pad(turned(maps), (half, half - 1))
        maps = functional.conv2d(padded, turned(self.convolution.weight), self.convolution.bias, (1, 2))
        return functional.relu(self.norm(turned(maps), subsampled(counts, 2)), inplace=True)


class Dense(nn.Linear):
    def forward(self, frames: Tensor, counts: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(frames).tanh()


class FrameNorm(MaskedBatchNorm):
    def forward(self, frames: Tensor, counts: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(frames.transpose(1, 2)[..., None], counts)[..., 0].transpose(1, 2)


class Variant(Encoder):
    """Convolutions from 16 kHz samples to 10 Hz, then dense (SN-F) or recurrent (SN-R) layers."""

    centred = True

    def __init__(self, settings: NetworkSettings, planes: int, bands: int) -> None:
        super().__init__()
        if planes != 1 or VARIANTS["pool5"].hop % bands:
            raise InputError(
                f"{settings.encoder} needs waveform features whose hop divides {VARIANTS['pool5'].hop}"
            )
        self.stride, self.lower, self.upper = VARIANTS["pool5"].hop // bands, nn.ModuleDict(), nn.ModuleDict()
        width = 1
        for name, layer in VARIANTS.items():
            self.lower[name], width = Block(width, layer), layer.channels or width
        self.local_width = width
        for number in range(1, settings.layers + 1):
            if settings.encoder == "sn_f":
                self.upper[f"fc{number}"], width = Dense(width, settings.cells), settings.cells
            else:
                name, kind = f"{settings.cell}{number}", nn.GRU if settings.cell == "gru" else nn.LSTM
                self.upper[name] = Bidirectional(
                    kind, width, settings.cells, 1, forget_bias=settings.forget_bias
                )
                width = 2 * settings.cells
                self.upper[f"{name}_bn"] = FrameNorm(width)
        self.context_width, self.dropout = width, nn.Dropout(settings.dropout)

    def forward(self, planes: Tensor, counts: Tensor) -> Encoded:
        maps, counts = FULL_SCALE * planes.flatten(1)[:, None, :, None], counts * planes.shape[3]
        for block, layer in zip(self.lower.values(), VARIANTS.values(), strict=True):
            maps, counts = block(maps, counts), subsampled(counts, 2 if layer.channels else layer.kernel)
        local = frames = self.dropout(maps[..., 0].transpose(1, 2))
        for module in self.upper.values():
            frames = module(frames, counts)
        return Encoded(local, frames)
