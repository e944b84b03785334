import copy

import numpy as np
import pytest
import torch
from torch import nn

from sedkit.core.settings.features import FeatureSettings
from sedkit.networks.encoders import AcrossBands
from sedkit.networks.padding import frame_mask
from sedkit.networks.pooling import Pooling
from sedkit.networks.recurrent import Bidirectional

NETWORKS = [
    {"encoder": "image", "backbone": "resnet18", "cells": 4},
    {},
    {"layers": 0, "pooling": "attention", "normalise": "clip"},
    {"encoder": "cdur", "cells": 8, "normalise": "global", "pooling": "max"},
    {"encoder": "blstm", "stack": 3, "layers": 2, "cells": 8, "output": "tokens", "local_branch": True},
]


@pytest.mark.parametrize("settings", NETWORKS)
def test_a_clip_scores_the_same_alone_and_in_a_padded_batch(new_model, settings):
    network, counts = new_model(**settings).network, torch.tensor([37, 1, 22, 9])
    features = torch.randn(4, 40, 16).masked_fill(~frame_mask(counts, 40)[..., None], 1e4)
    together = network(features, counts)
    for row, count in enumerate(counts):
        alone = network(features[row : row + 1, :count], count[None])
        assert alone.frames.shape[1] == alone.counts == together.counts[row]
        torch.testing.assert_close(
            together.frames[row, : alone.counts], alone.frames[0], atol=1e-4, rtol=1e-4
        )
        if alone.tags is not None:
            torch.testing.assert_close(together.tags[row], alone.tags[0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("settings", NETWORKS)
def test_more_padding_changes_no_gradient_and_no_running_statistic(new_model, settings):
    first = new_model(dropout=0.0, **settings).network.double().train()
    second, counts = copy.deepcopy(first), torch.tensor([37, 22, 9])
    features = torch.randn(3, 60, 16, dtype=torch.double)
    for network, length in (first, 37), (second, 60):
        torch.manual_seed(0)
        outputs = network(features[:, :length], counts)
        network.probabilities(outputs)[outputs.mask].square().sum().backward()
    torch.testing.assert_close(first.state_dict(), second.state_dict())
    for one, other in zip(first.parameters(), second.parameters(), strict=True):
        torch.testing.assert_close(one.grad, other.grad, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_recurrent_layers_equal_torchs_on_packed_sequences(kind):
    ours, theirs = Bidirectional(kind, 5, 7, layers=2), kind(5, 7, 2, batch_first=True, bidirectional=True)
    for name, weight in theirs.named_parameters():
        stem, _, layer = name.removesuffix("_reverse").rpartition("_l")
        side = ours.backwards if name.endswith("_reverse") else ours.forwards
        weight.data = getattr(side[int(layer)], f"{stem}_l0").data
    frames, counts = torch.randn(3, 11, 5), torch.tensor([11, 6, 1])
    packed = theirs(nn.utils.rnn.pack_padded_sequence(frames, counts, batch_first=True))[0]
    expected, mask = nn.utils.rnn.pad_packed_sequence(packed, batch_first=True)[0], frame_mask(counts, 11)
    torch.testing.assert_close(ours(frames, counts)[mask], expected[mask])


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_the_layer_across_bands_equals_torchs_convolution_also_under_batch_norm(layout):
    torch.manual_seed(0)
    layer, norm, maps = AcrossBands(3, 5, 4), nn.BatchNorm2d(4), torch.randn(2, 3, 7, 5)
    found, expected = layer(maps), nn.functional.conv2d(maps, layer.weight)
    torch.testing.assert_close(found, expected)
    above = torch.randn(2, 4, 7, 1).clone(memory_format=layout)
    torch.testing.assert_close(
        *(torch.autograd.grad(norm(it), layer.weight, above) for it in (found, expected))
    )


def test_forget_gates_start_at_the_bias():
    layer = Bidirectional(nn.LSTM, 3, 4, 1, forget_bias=1.0).backwards[0]
    assert (layer.bias_ih_l0 + layer.bias_hh_l0)[4:8].tolist() == [1.0] * 4


def test_the_background_normaliser_ignores_gain_and_keeps_deltas(new_model):
    normaliser = new_model(FeatureSettings(bands=16, deltas=1)).network.normaliser
    features, counts = torch.randn(1, 50, 32), torch.tensor([50])
    louder = features + torch.tensor([7.0] * 16 + [0.0] * 16)
    torch.testing.assert_close(normaliser(features, counts), normaliser(louder, counts))
    torch.testing.assert_close(normaliser(features, counts)[:, :, 2], features[..., 16:] / 2)


def test_an_output_frame_is_centred_on_what_it_hears(new_model):
    model = new_model(layers=0, normalise="global")
    features = torch.randn(64, 100, 16, requires_grad=True)
    model.network(features, torch.full([64], 100)).frames[:, 10].sum().backward()
    heard = np.flatnonzero(features.grad.abs().sum((0, 2)))
    inputs, outputs = model.description.grid.edge_times(100, 2.0), model.grid.edge_times(25, 2.0)
    assert inputs[heard[0]] + inputs[heard[-1] + 1] == pytest.approx(outputs[10] + outputs[11])


FORMULAS = {
    "max": lambda y, a: y.max(0),
    "noisy_or": lambda y, a: 1 - (1 - y).prod(0),
    "p_norm": lambda y, a: 1 - np.exp(-((np.log(1 - y) ** 4).sum(0) ** 0.25)),
    "mean": lambda y, a: y.mean(0),
    "linear_softmax": lambda y, a: (y**2).sum(0) / y.sum(0),
    "exponential": lambda y, a: (y * np.exp(y)).sum(0) / np.exp(y).sum(0),
    "attention": lambda y, a: (y * a).sum(0) / a.sum(0),
    "auto": lambda y, a: (y * np.exp(2.5 * y)).sum(0) / np.exp(2.5 * y).sum(0),
    "power": lambda y, a: (y**3.5).sum(0) / (y**2.5).sum(0),
}


@pytest.mark.parametrize("kind", FORMULAS)
def test_pooling_follows_its_formula(kind):
    torch.manual_seed(0)
    pooling, logits, attention = (
        Pooling(kind, 3),
        torch.randn(1, 9, 3).double() - 1,
        torch.rand(1, 9, 3).double(),
    )
    for parameter in pooling.parameters():
        parameter.data.fill_(2.5)
    pooled = pooling(logits, frame_mask(torch.tensor([6]), 9), attention.log()).sigmoid()
    expected = FORMULAS[kind](logits[0, :6].sigmoid().numpy(), attention[0, :6].numpy())
    np.testing.assert_allclose(pooled[0].detach(), expected, rtol=1e-6)


@pytest.mark.parametrize("kind", FORMULAS)
@pytest.mark.parametrize("value", [-100.0, 0.0, 100.0])
def test_a_wrong_clip_always_gets_a_useful_gradient(kind, value):
    logits = torch.full((1, 6000, 1), value, requires_grad=True)
    pooled = Pooling(kind, 1)(logits, frame_mask(torch.tensor([5000]), 6000), torch.zeros_like(logits))
    loss = nn.functional.binary_cross_entropy_with_logits(pooled, torch.tensor([[float(value < 0)]]))
    loss.backward()
    assert loss.isfinite() and logits.grad.isfinite().all()
    assert logits.grad.sum() * (-1 if value < 0 else 1) > 0.1
