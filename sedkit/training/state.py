"""Everything that changes during training, and its checkpoint."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import torch

from sedkit.core.errors import InputError
from sedkit.core.settings.experiment import Settings
from sedkit.inference.model import load_tensors, save_tensors
from sedkit.networks.network import Network
from sedkit.training.bags import Bags
from sedkit.training.mean_teacher import MeanTeacher
from sedkit.training.optimisers import build_optimiser
from sedkit.training.schedule import Progress
from sedkit.training.self_training import Guesses, guesses_as_tensors, guesses_from_tensors

Tensors = dict[str, torch.Tensor]


class TrainingState:
    def __init__(self, network: Network, settings: Settings, bags: Bags) -> None:
        self.network, self.device = network, next(network.parameters()).device
        self.random = torch.cuda if self.device.type == "cuda" else torch  # draws the dropout
        self.optimiser = build_optimiser(network, settings.training)
        self.teacher = MeanTeacher(network, settings.mean_teacher) if settings.mean_teacher.weight else None
        self.progress = Progress()
        self.best_weights: Tensors = {}
        self.guesses: Guesses = {}
        self.bags = bags

    def keep_as_best(self) -> None:
        self.best_weights = {name: tensor.cpu().clone() for name, tensor in self.network.state_dict().items()}
        self.progress.best_step = self.progress.step

    def save(self, path: Path) -> None:
        moments = self.optimiser.state_dict()["state"]
        parts = {
            "network": self.network.state_dict(),
            "teacher": self.teacher.network.state_dict() if self.teacher else {},
            "best": self.best_weights,
            "optimiser": {
                f"{index}/{key}": value for index in moments for key, value in moments[index].items()
            },
            "guesses": guesses_as_tensors(self.guesses, self.network.vocabulary),
            "bags": self.bags.tensors(),
            "random": {self.device.type: self.random.get_rng_state()},
        }
        tensors = {f"{part}/{name}": value for part in parts for name, value in parts[part].items()}
        save_tensors(path, tensors, asdict(self.progress))

    def load(self, path: Path) -> None:
        tensors, header = load_tensors(path)
        try:
            self.restore(tensors, header)
        except (LookupError, ValueError, TypeError, RuntimeError):
            cause = "this is not a checkpoint of this model; delete it to train from the start"
            raise InputError.at(path, None, cause) from None

    def restore(self, tensors: Tensors, header: dict) -> None:
        parts: dict[str, Tensors] = defaultdict(dict)
        for name, tensor in tensors.items():
            part, _, rest = name.partition("/")
            parts[part][rest] = tensor
        moments: dict[int, Tensors] = defaultdict(dict)
        for name, tensor in parts["optimiser"].items():
            index, _, key = name.partition("/")
            moments[int(index)][key] = tensor
        self.network.load_state_dict(parts["network"])
        if self.teacher:
            self.teacher.network.load_state_dict(parts["teacher"])
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": dict(moments)})
        # Files do not keep channels-last, and the fused optimiser takes a moment to lie as its weight does.
        for weight, own in self.optimiser.state.items():
            own.update({key: torch.empty_like(weight).copy_(own[key]) for key in own if key != "step"})
        self.progress, self.best_weights = Progress(**header), parts["best"]
        self.guesses = guesses_from_tensors(parts["guesses"], self.network.vocabulary)
        self.bags.restore(parts["bags"])
        if (random := parts["random"].get(self.device.type)) is not None:
            self.random.set_rng_state(random)
