"""One training, shared by the processes that torchrun starts.

Every rank makes the same batch, runs the network on its own rows, and gathers the others' outputs. So each
loss sees the whole batch, just as in one process, and needs to know nothing of ranks.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from sedkit.networks.network import Network, Outputs
from sedkit.networks.padding import MaskedBatchNorm

Item = TypeVar("Item")
Result = TypeVar("Result")


class Ranks:
    """In a process by itself, each method just does the work."""

    def __init__(self) -> None:
        several = distributed.is_initialized()
        self.rank, self.size = (distributed.get_rank(), distributed.get_world_size()) if several else (0, 1)
        self.launcher = os.getppid()

    def by_first(self, work: Callable[[], Result]) -> Result:
        """Only the first rank does the work, and all get its result."""
        if self.size == 1:
            return work()
        if os.getppid() != self.launcher:  # ranks outlive a killed torchrun, and hold none of its locks
            raise SystemExit("torchrun has gone")
        box: list[Any] = [None if self.rank else work()]
        distributed.broadcast_object_list(box)
        return box[0]

    def spread(
        self, work: Callable[[Sequence[Item]], Mapping[int, Result]], items: Sequence[Item]
    ) -> Mapping[int, Result]:
        """`work(items)`, which gives results by their items' places, with each rank doing a share."""
        if self.size == 1:
            return work(items)
        shares: list[Any] = [None] * self.size
        distributed.all_gather_object(shares, work(items[self.rank :: self.size]))
        results = {rank + self.size * row: own[row] for rank, own in enumerate(shares) for row in own}
        return dict(sorted(results.items()))

    def wrapped(self, network: Network) -> nn.Module:
        """With gradients that are averaged over the ranks. A batch's labels may leave some layers idle."""
        return network if self.size == 1 else DistributedDataParallel(network, find_unused_parameters=True)

    def seed_dropout(self, seed: int, step: int) -> None:
        """A checkpoint holds one generator, and each rank needs numbers of its own."""
        if self.size > 1:
            torch.manual_seed(np.random.default_rng([seed, 3, step, self.rank]).integers(1 << 62))

    def outputs(self, network: nn.Module, features: Tensor, counts: Tensor) -> Outputs:
        """Of the whole batch. One with fewer clips than there are ranks is run whole by each."""
        if self.size == 1:
            return network(features, counts)
        shared = len(features) >= self.size
        for layer in network.modules():
            if isinstance(layer, MaskedBatchNorm):
                layer.over_ranks = Summed.apply if shared else None
        if not shared:
            return network(features, counts)
        rows = slice(self.rank, None, self.size)
        own = network(features[rows], counts[rows])
        return Outputs._make(None if part is None else gathered(part, rows, len(features)) for part in own)


def gathered(part: Tensor, rows: slice, batch: int) -> Tensor:
    """Each rank's loss is that of the whole batch, so its gradient comes back once from every rank.

    That undoes the averaging of the gradients, which must be summed.
    """
    whole = part.new_zeros(batch, *part.shape[1:])
    whole[rows] = part
    return Summed.apply(whole)


class Summed(torch.autograd.Function):
    """The sum over the ranks, and the same for its gradient."""

    @staticmethod
    def forward(context: Any, value: Tensor) -> Tensor:
        return summed(value)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return summed(gradient)


def summed(value: Tensor) -> Tensor:
    total = value.clone(memory_format=torch.contiguous_format)
    distributed.all_reduce(total)
    return total
