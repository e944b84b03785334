"""Forward and backward of the lattice losses on the CPU, from logits, against torch's CTC."""

from collections.abc import Callable, Iterator

import torch
from peers import TORCH, Peer
from table import Row, versus
from timing import Bench, Work
from torch import Tensor
from torch.nn import functional

from sedkit.losses import count_ctc_loss, ctc_loss, ctl_loss

CASES = [(25, 800, 39, 90), (2, 50, 5, 6), (4, 3000, 200, 300)]  # clips, frames, classes and tokens
TOLERANCE = 5  # frames, as in the thesis


def step_of(loss: Callable[[Tensor], Tensor], logits: Tensor) -> Work:
    def step() -> None:
        loss(logits.detach().requires_grad_()).sum().backward()

    step()  # compiles the kernel, or loads it from the cache
    return step


def torch_loss(logits: Tensor, targets: Tensor, lengths: Tensor) -> Tensor:
    frames = torch.full((len(logits),), logits.shape[1])
    log_probs = logits.log_softmax(2).transpose(0, 1)
    return functional.ctc_loss(log_probs, targets, frames, lengths, reduction="none")


def compare(bench: Bench, clips: int, length: int, classes: int, tokens: int, is_main: bool) -> Iterator[Row]:
    logits, activity = torch.randn(clips, length, classes + 1), torch.randn(clips, length, classes)
    targets = torch.randint(1, classes + 1, (clips, tokens))
    frames, lengths = torch.full((clips,), length), torch.full((clips,), tokens)
    expected = torch_loss(logits.double(), targets, lengths).float()
    torch.testing.assert_close(ctc_loss(logits, targets, frames, lengths), expected, rtol=1e-5, atol=0)

    centres = torch.linspace(0, length - 1, tokens).long().expand(clips, -1)
    windows = torch.stack([centres - TOLERANCE, centres + TOLERANCE], 2)
    counts = functional.one_hot(targets - 1, classes).sum(1)
    ones = torch.ones(counts.numel(), int(counts.max()), dtype=torch.long)
    pairs = torch.stack([torch.zeros_like(activity), activity], 3).transpose(1, 2).flatten(0, 1)
    peer, plain, hinted, count_peer, count, ctl = bench.best(
        step_of(lambda x: torch_loss(x, targets, lengths), logits),
        step_of(lambda x: ctc_loss(x, targets, frames, lengths), logits),
        step_of(lambda x: ctc_loss(x, targets, frames, lengths, windows), logits),
        step_of(lambda x: torch_loss(x, ones, counts.flatten()), pairs),
        step_of(lambda x: count_ctc_loss(x, counts, frames), activity),
        step_of(lambda x: ctl_loss(x, targets, frames, lengths, 2), activity[:, :, : classes // 2 + 1]),
    )
    size = f"{clips} × {length} × {classes + 1}, {tokens} tokens"
    yield versus(f"CTC forward and backward, {size}", "Python", TORCH, peer, plain, 4).bold(is_main)
    work = f"CTC hinted within {TOLERANCE} frames, {size}"
    yield versus(work, "Python", Peer("unhinted"), plain, hinted, 1).bold(is_main)
    work = f"Count CTC, {clips} × {length} × {classes}"
    yield versus(work, "Python", TORCH, count_peer, count, 4).bold(is_main)
    yield versus(f"CTL, {size}", "Python", Peer("torch's CTC"), peer, ctl, None)


def rows(bench: Bench) -> Iterator[Row]:
    torch.manual_seed(0)
    for number, (clips, *shape) in enumerate(CASES):
        yield from compare(bench, bench.size(clips), *shape, number == 0)
