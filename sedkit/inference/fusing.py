"""Joining trained models into one."""

from collections.abc import Mapping
from dataclasses import replace

from sedkit.core.errors import InputError
from sedkit.inference.model import Member, Model
from sedkit.networks.fusion import Fusion
from sedkit.networks.network import Network


def fused(models: Mapping[str, Model], weights: Mapping[str, float]) -> Model:
    (first_name, first), networks = next(iter(models.items())), []
    for name, model in models.items():
        assert isinstance(model.network, Network)
        if (model.grid, model.description.vocabulary) != (first.grid, first.description.vocabulary):
            raise InputError(
                f"fusion.members: {first_name} and {name} differ in their frames or their tokens"
            )
        networks.append(model.network)
    members = tuple(Member(weights[name], model.description.network) for name, model in models.items())
    network = Fusion(networks, [member.weight for member in members])
    return Model(replace(first.description, members=members), network.eval(), first.sources)
