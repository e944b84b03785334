"""A model and its front end as one torch module, for export."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from sedkit.core.errors import InputError
from sedkit.core.settings.features import FeatureSettings
from sedkit.features.deltas import REACH, with_slopes
from sedkit.features.filterbanks import Filterbank
from sedkit.features.framing import Framing
from sedkit.features.waveform import Waveform
from sedkit.inference.model import Model

GATE_ORDERS = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2]}  # ONNX's gates, by their places in torch


def mirrored(samples: Tensor, framing: Framing) -> Tensor:
    """The samples that `framing` covers, padded as it pads them, however few they are."""
    length = samples.shape[0]
    # Less one before the division, so that torch can tell that there is a window.
    more_windows = torch.sym_max(length + framing.spare - framing.hop, 0) // framing.hop
    places = torch.arange(more_windows * framing.hop + framing.window) - framing.lead
    period = torch.full((), 2 * length)
    places = places % period
    return samples.index_select(0, torch.minimum(places, period - 1 - places))


class Spectrum(nn.Module):
    """`Filterbank` and deltas. The transform is a convolution, which every runtime has at any size."""

    def __init__(self, settings: FeatureSettings) -> None:
        super().__init__()
        bank = Filterbank(settings)
        self.framing, self.floor, self.order = bank.framing, float(bank.floor), settings.deltas
        self.kaldi = bank.kaldi
        self.basis = nn.Buffer(torch.tensor(bank.basis()[:, None], dtype=torch.float32))
        self.filters = nn.Buffer(torch.tensor(bank.filters, dtype=torch.float32).repeat(1, 2))

    def forward(self, samples: Tensor) -> Tensor:
        if self.kaldi:  # the basis takes each frame's mean off, but only to within rounding
            samples = samples - samples.mean()
        parts = functional.conv1d(
            mirrored(samples, self.framing)[None, None], self.basis, None, self.framing.hop
        )
        static = (self.filters @ parts[0].square()).clamp(min=self.floor).log().T
        reach, frames = REACH * self.order, static.shape[0]
        stretch = static.index_select(0, torch.arange(-reach, frames + reach).clamp(0, frames - 1))
        return torch.cat(with_slopes(stretch, self.order), dim=1)


class Rows(nn.Module):
    def __init__(self, settings: FeatureSettings) -> None:
        super().__init__()
        self.framing = Waveform(settings.hop).framing

    def forward(self, samples: Tensor) -> Tensor:
        return mirrored(samples, self.framing).view(-1, self.framing.hop)


class Recurrence(nn.Module):
    """One layer as ONNX's own operator. torch would trace a loop over the frames, for half a minute."""

    def __init__(self, layer: nn.LSTM | nn.GRU) -> None:
        super().__init__()
        self.operator, self.cells = layer.mode, layer.hidden_size
        self.attributes: dict[str, Any] = {"hidden_size": self.cells}
        if layer.mode == "GRU":
            self.attributes["linear_before_reset"] = 1
        inputs, states, *biases = (
            it.detach().unflatten(0, (-1, self.cells))[GATE_ORDERS[layer.mode]].flatten(0, 1)[None]
            for it in layer.parameters()
        )
        self.inputs, self.states, self.bias = map(nn.Buffer, (inputs, states, torch.cat(biases, dim=1)))

    def forward(self, frames: Tensor) -> tuple[Tensor]:
        given = [frames.transpose(0, 1), self.inputs, self.states, self.bias]
        shape = [frames.shape[1], 1, 1, self.cells]
        outputs = torch.onnx.ops.symbolic(
            self.operator, given, self.attributes, dtype=frames.dtype, shape=shape
        )
        return (outputs.view(1, -1, self.cells),)


class Graph(nn.Module):
    """One channel at the model's rate, heard as one window, to the probabilities of frames and of tags."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        settings = model.description.features
        if not settings.is_spectrum and settings.kind != "waveform":
            raise InputError(
                f"its features are of kind {settings.kind}; only logmel, fbank and waveform can be exported"
            )
        self.model, self.network = model, deepcopy(model.network)
        for name, layer in list(self.network.named_modules()):
            if isinstance(layer, nn.LSTM | nn.GRU):
                self.network.set_submodule(name, Recurrence(layer))
        self.frontend = Spectrum(settings) if settings.is_spectrum else Rows(settings)

    def forward(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        features = self.frontend(samples)
        return self.model.probabilities([self.network(features[None], torch.full([1], features.shape[0]))])
