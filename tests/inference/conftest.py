from dataclasses import replace

import numpy as np
import pytest
import torch

from sedkit.core.settings.decoding import Rule
from sedkit.decoding.decoder import Decoder


@pytest.fixture
def model_file(new_model, tmp_path):
    """A model built to hear class A wherever the audio is far above its background."""
    model = new_model(
        channels=(1,), time_kernels=(1,), time_strides=(1,), layers=0, cells=1, local_branch=False
    )
    for name, parameter in model.network.named_parameters():
        parameter.data.fill_(0.0 if "bias" in name else 0.5)
    model.network.head.bias.data = torch.tensor([-12.0, -1e4, -1e4])
    decoder = Decoder("double", (Rule(low=0.5, gap_seconds=0.1),) * 3)
    replace(model, description=replace(model.description, decoder=decoder)).save(
        tmp_path / "model.safetensors"
    )
    return tmp_path / "model.safetensors"


@pytest.fixture
def bursts():
    """Quiet noise at 16 kHz, loud within each (onset, offset)."""

    def make(seconds, *spans):
        samples = np.random.default_rng(0).normal(0, 1e-3, 16000 * seconds)
        for onset, offset in spans:
            samples[round(onset * 16000) : round(offset * 16000)] *= 100
        return samples

    return make
