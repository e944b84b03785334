"""Forward and backward of the lattice losses on the CPU, from logits, against torch's CTC."""

import argparse
from collections.abc import Callable

import torch
from timing import best_seconds, print_row
from torch import Tensor
from torch.nn import functional

from sedkit.losses import count_ctc_loss, ctc_loss, ctl_loss

BATCH, FRAMES, CLASSES, TOKENS = 25, 800, 39, 90
TOLERANCE = 5  # frames, as in the thesis


def seconds(loss: Callable[[Tensor], Tensor], logits: Tensor) -> float:
    def step() -> None:
        loss(logits.detach().requires_grad_()).sum().backward()

    step()  # compiles the kernel, or loads it from the cache
    return best_seconds(step, repeats=7)


def torch_loss(logits: Tensor, targets: Tensor, lengths: Tensor) -> Tensor:
    frames = torch.full((len(logits),), FRAMES)
    log_probs = logits.log_softmax(2).transpose(0, 1)
    return functional.ctc_loss(log_probs, targets, frames, lengths, reduction="none")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    torch.set_num_threads(parser.parse_args().threads)
    torch.manual_seed(0)
    print(f"{torch.get_num_threads()} threads, {BATCH} clips of {FRAMES} frames and {TOKENS} tokens")
    logits, activity = torch.randn(BATCH, FRAMES, CLASSES + 1), torch.randn(BATCH, FRAMES, CLASSES)
    targets = torch.randint(1, CLASSES + 1, (BATCH, TOKENS))
    frames, lengths = torch.full((BATCH,), FRAMES), torch.full((BATCH,), TOKENS)

    peer = seconds(lambda x: torch_loss(x, targets, lengths), logits)
    plain = seconds(lambda x: ctc_loss(x, targets, frames, lengths), logits)
    torch.testing.assert_close(
        ctc_loss(logits, targets, frames, lengths), torch_loss(logits, targets, lengths)
    )
    print_row(f"CTC, {CLASSES + 1} outputs", "torch", peer, plain, 4)

    centres = torch.linspace(0, FRAMES - 1, TOKENS).long().expand(BATCH, -1)
    windows = torch.stack([centres - TOLERANCE, centres + TOLERANCE], 2)
    hinted = seconds(lambda x: ctc_loss(x, targets, frames, lengths, windows), logits)
    print_row(f"CTC hinted within {TOLERANCE} frames", "unhinted", plain, hinted, 1)

    counts = functional.one_hot(targets - 1, CLASSES).sum(1)
    ones = torch.ones(counts.numel(), int(counts.max()), dtype=torch.long)
    pairs = torch.stack([torch.zeros_like(activity), activity], 3).transpose(1, 2).flatten(0, 1)
    count_peer = seconds(lambda x: torch_loss(x, ones, counts.flatten()), pairs)
    ours = seconds(lambda x: count_ctc_loss(x, counts, frames), activity)
    print_row(f"Count CTC, {CLASSES} classes", "torch", count_peer, ours, 4)

    ours = seconds(lambda x: ctl_loss(x, targets, frames, lengths, 2), activity[:, :, : CLASSES // 2 + 1])
    print_row(f"CTL, {CLASSES + 1} boundary types, 2 an edge", "torch CTC", peer, ours, None)


if __name__ == "__main__":
    main()
