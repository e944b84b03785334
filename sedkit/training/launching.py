"""Starting a process for each GPU with torchrun, and joining them up."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed

PATIENCE = timedelta(days=1)  # ranks wait while the first validates; torchrun ends them all if one dies
ONE_NODE = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1")


def is_launched() -> bool:
    return "LOCAL_RANK" in os.environ and "WORLD_SIZE" in os.environ


def launch(processes: int, module: Sequence[str]) -> None:
    """Run `python -m` on each. torchrun takes its options for several nodes from PET_ variables."""
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
    from torch.distributed.run import parse_args, run

    logging.getLogger("torch.distributed.elastic.multiprocessing.api").setLevel(logging.CRITICAL)
    meeting = () if "PET_NNODES" in os.environ else ONE_NODE
    try:
        run(parse_args([*meeting, f"--nproc-per-node={processes}", "--module", *module]))
    except ChildFailedError as error:  # the rank has said why
        status = error.get_first_failure()[1].exitcode
        raise SystemExit(status if status > 0 else 128 - status) from None


@contextmanager
def joined(cuda: bool) -> Iterator[None]:
    """Join the other ranks, if there are any. The device `cuda` is then this rank's own GPU."""
    if not is_launched():
        yield
        return
    if cuda:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("cpu:gloo,cuda:nccl" if cuda else "gloo", timeout=PATIENCE)
    if distributed.get_rank():
        logging.getLogger("sedkit").setLevel(logging.ERROR)
    yield
    distributed.destroy_process_group()
