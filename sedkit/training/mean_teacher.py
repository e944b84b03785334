"""Mean teacher (Tarvainen and Valpola 2017): the network learns to agree with a running mean of itself."""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor

from sedkit.core.settings.training import MeanTeacherSettings
from sedkit.networks.network import Network, Outputs


class MeanTeacher:
    def __init__(self, student: Network, settings: MeanTeacherSettings) -> None:
        self.student, self.settings = student, settings
        self.network = copy.deepcopy(student).requires_grad_(False).eval()
        self.network.to(next(student.parameters()).device)  # packs the copied RNN weights for cuDNN

    def loss(
        self,
        outputs: Outputs,
        features: Tensor,
        counts: Tensor,
        done: float,
        run: Callable[[Network, Tensor, Tensor], Outputs] = Network.__call__,
    ) -> Tensor:
        """The squared distance of frame scores and tags. The student has dropout, and the teacher none."""
        with torch.no_grad():
            taught = run(self.network, features, counts)
        distance = self.student.probabilities(outputs) - self.network.probabilities(taught)
        loss = distance[outputs.mask].square().mean()
        if outputs.tags is not None and taught.tags is not None:
            loss = loss + (outputs.tags.sigmoid() - taught.tags.sigmoid()).square().mean()
        return self.settings.weight * math.exp(-5 * max(1 - done / self.settings.ramp, 0) ** 2) * loss

    @torch.no_grad()
    def update(self, step: int) -> None:
        """Until the running mean has enough to average, it is a plain mean."""
        share = max(1 - self.settings.decay, 1 / (step + 1))
        for own, new in zip(
            self.network.state_dict().values(), self.student.state_dict().values(), strict=True
        ):
            if own.is_floating_point():
                own.lerp_(new, share)
