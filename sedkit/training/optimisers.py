"""The optimisers that `training.optimiser` names."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from sedkit.core.settings.training import TrainingSettings

NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # a quintic that lifts small singular values fast (Jordan et al. 2024)
ITERATIONS = 5
MUON_MOMENTUM = 0.95
MUON_SIZE = 0.3  # the root mean square of an update, in learning rates: a little above AdamW's
NARROWEST = 32  # thinner matrices, such as the first convolution and a few classes' output layer, keep AdamW


def build_optimiser(network: nn.Module, settings: TrainingSettings) -> torch.optim.Optimizer:
    matrices = [weight for weight in network.parameters() if weight.ndim > 1]
    vectors = {"params": [weight for weight in network.parameters() if weight.ndim <= 1], "weight_decay": 0.0}
    groups = [{"params": matrices, "weight_decay": settings.weight_decay}, vectors]
    if settings.optimiser == "sgd":
        return torch.optim.SGD(groups, settings.learning_rate, settings.momentum, nesterov=True)
    kind = Muon if settings.optimiser == "muon" else torch.optim.AdamW
    return kind(groups, settings.learning_rate, betas=(settings.momentum, 0.99), fused=True)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with all but the tiniest singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for the wide matrices (Jordan et al. 2024), and AdamW for the other weights.

    torch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, groups: Iterable[dict[str, Any]], *args: Any, **kwargs: Any) -> None:
        super().__init__(groups, *args, **kwargs)
        self._step_supports_amp_scaling = False  # so the gradient scaler itself skips a step that overflowed

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None or min(len(weight), weight.numel() // len(weight)) < NARROWEST:
                    continue
                if not (state := self.state[weight]):  # AdamW cannot load a state that has no step
                    state.update(momentum=torch.zeros_like(weight), step=torch.zeros(()))
                momentum = state["momentum"].lerp_(weight.grad, 1 - MUON_MOMENTUM)
                update = orthogonalised(weight.grad.lerp(momentum, MUON_MOMENTUM).flatten(1))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(
                    update.reshape_as(weight), alpha=group["lr"] * MUON_SIZE * max(update.shape) ** 0.5
                )
                weight.grad = None  # AdamW passes over it
        super().step()
