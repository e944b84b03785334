"""Cutting a stream of any block sizes into overlapping windows, along its first axis."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Framing:
    """Centred window i has its middle at `(i + 1/2) * hop`, as with Kaldi's `--snip-edges=false`.

    Uncentred window i starts at `i * hop`. Either way, input too short for one window is padded to one.
    """

    window: int
    hop: int
    centred: bool
    padding: Literal["symmetric", "edge"] = "symmetric"

    @property
    def origin(self) -> int:
        """Where the `hop` steps in the middle of the first window begin."""
        return 0 if self.centred else (self.window - self.hop) // 2

    @property
    def lead(self) -> int:
        """The padding before the first step."""
        return self.window // 2 - self.hop // 2 if self.centred else 0

    @property
    def spare(self) -> int:
        """Add this to a length, and each whole hop in the sum is a window."""
        return self.hop // 2 if self.centred else self.hop - self.window

    def count(self, length: int) -> int:
        return max((length + self.spare) // self.hop, 1) if length else 0

    def stretches(self, blocks: Iterable[Floats], windows: int) -> Iterator[Floats]:
        """Padded stretches that hold that many windows each, and fewer at the end.

        The cuts do not depend on the sizes of the blocks, so neither do any results.
        """
        size, step = self._length(windows), windows * self.hop
        before = self.lead
        held: list[Floats] = []
        length = held_length = done = 0
        for block in blocks:
            held.append(block)
            length, held_length = length + len(block), held_length + len(block)
            # One window more than a stretch stays behind, for the end's padding to mirror.
            if held_length >= size + self.window:
                rest, before = self._padded(held, before, 0), 0
                while len(rest) >= size + self.window:
                    yield rest[:size]
                    rest, done = rest[step:], done + windows
                held, held_length = [rest], len(rest)
        if remaining := self.count(length) - done:
            needed = self._length(remaining)
            rest = self._padded(held, before, max(needed - before - held_length, 0))[:needed]
            for start in range(0, remaining * self.hop, step):
                yield rest[start : start + size]

    def view(self, stretch: Floats) -> Floats:
        """A stretch as (windows, ..., window), without copying."""
        return np.lib.stride_tricks.sliding_window_view(stretch, self.window, axis=0)[:: self.hop]

    def _length(self, windows: int) -> int:
        return (windows - 1) * self.hop + self.window

    def _padded(self, blocks: list[Floats], before: int, after: int) -> Floats:
        joined = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
        if not before and not after:
            return joined
        return np.pad(joined, [(before, after)] + [(0, 0)] * (joined.ndim - 1), self.padding)
