"""Whether a clip has enough frames for its labels. Where it has not, its lattice loss is infinite."""

from collections.abc import Hashable, Iterable, Sequence, Sized


def ctc_fits(tokens: Sequence[Hashable], frames: int, windows: Sequence[Sequence[int]] | None = None) -> bool:
    """Each token needs a frame, inside its window (first and last frame), and equal neighbours a gap."""
    frame = -1
    for index, token in enumerate(tokens):
        first, last = (0, frames) if windows is None else windows[index]
        gap = index > 0 and token == tokens[index - 1]
        frame = max(frame + 1 + gap, first)  # the earliest frame leaves the most room for the rest
        if frame > min(last, frames - 1):
            return False
    return True


def counts_fit(counts: Iterable[int], frames: int) -> bool:
    """Each occurrence needs a frame, with a gap before the next one of its class."""
    return all(2 * count - 1 <= frames for count in counts)


def ctl_fits(tokens: Sized, frames: int, max_concurrent: int) -> bool:
    """Each edge of a frame takes `max_concurrent` boundaries at most."""
    return len(tokens) <= (frames + 1) * max_concurrent
