import copy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sedkit.core.settings.training import TrainingSettings
from sedkit.training.optimisers import build_optimiser, orthogonalised


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1e-6, 1.0, 1e6]))
def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values(rows, columns, scale):
    generator = torch.Generator().manual_seed(rows * columns)
    left, _, right = torch.linalg.svd(torch.randn(rows, columns, generator=generator), full_matrices=False)
    values = scale * torch.logspace(0, -1.5, min(rows, columns))
    core = left.T @ orthogonalised(left * values @ right) @ right.T
    assert core.diag().min() > 0.65 and core.diag().max() < 1.25
    assert (core - core.diag().diag()).abs().max() < 1e-3


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon to compare with")
def test_wide_weights_follow_torchs_muon_and_the_rest_its_adamw():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Conv2d(8, 40, 3), torch.nn.Linear(40, 5))
    ours.to(memory_format=torch.channels_last)
    start, theirs = ours[0].weight.detach().clone(), copy.deepcopy(ours[1])
    wide = torch.nn.Parameter(start.flatten(1).clone())
    optimisers = [
        build_optimiser(ours, TrainingSettings(optimiser="muon", learning_rate=0.01, weight_decay=0.3)),
        torch.optim.Muon([wide], 0.015, 0.2, adjust_lr_fn="match_rms_adamw"),
        build_optimiser(theirs, TrainingSettings(learning_rate=0.01, weight_decay=0.3)),
    ]
    for _ in range(3):
        for weight in ours.parameters():
            weight.grad = torch.randn_like(weight)
        wide.grad = ours[0].weight.grad.flatten(1).clone()
        theirs.weight.grad, theirs.bias.grad = ours[1].weight.grad.clone(), ours[1].bias.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours[0].weight.flatten(1) - wide).norm() < 0.03 * (wide - start.flatten(1)).norm()  # its bfloat16
    torch.testing.assert_close(ours[1].state_dict(), theirs.state_dict())


def test_muon_skips_a_step_whose_scaled_gradients_overflowed():
    layer, scaler = torch.nn.Linear(40, 40), torch.GradScaler("cpu")
    before, optimiser = copy.deepcopy(layer), build_optimiser(layer, TrainingSettings(optimiser="muon"))
    scaler.scale(layer(torch.full([40], 1e36)).sum()).backward()
    scaler.unscale_(optimiser)
    scaler.step(optimiser)
    torch.testing.assert_close(layer.state_dict(), before.state_dict(), atol=0, rtol=0)
