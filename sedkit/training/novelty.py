"""Where a bag's tags may sound, before any network can tell: wherever it is unlike the bags without them.

Each cell of a bag is compared with the others' by its spectrum above the background.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sedkit.training.examples import Example

Floats = NDArray[np.float32]

BLOCK_CELLS = 64  # share one background
KNOWN_SOUNDS = 4096  # from all bags together, so that time grows only as the audio does
FEWEST_SOUNDS, MOST_SOUNDS = 16, 256  # from one bag
RECURRENCE = 0.5  # what it counts against a sound that the other bags with the tag lack it


class Novelty:
    """A cell is `cell` frames, which are first averaged `stride` at a time to calm their noise."""

    def __init__(self, bags: Sequence[Example], cell: int, stride: int) -> None:
        self.cell, self.stride = cell, stride
        self.sources = bags[:: -(-len(bags) * FEWEST_SOUNDS // KNOWN_SOUNDS)]
        each = min(KNOWN_SOUNDS // len(self.sources), MOST_SOUNDS)
        self.known = np.concatenate([self.repertoire(bag, each) for bag in self.sources])

    def sounds(self, bag: Example) -> Iterator[Floats]:
        """Blocks of (cells, dim): how far each feature rises above its median."""
        for start in range(0, bag.frames, BLOCK_CELLS * self.cell):
            frames = bag.part(start, BLOCK_CELLS * self.cell).channel()
            frames = np.pad(frames, [(0, -len(frames) % self.cell), (0, 0)], mode="edge")
            calm = frames.reshape(-1, self.cell // self.stride, self.stride, frames.shape[1]).mean(2)
            yield np.maximum(calm.max(1) - np.median(calm[:, 0], axis=0), 0)

    def repertoire(self, bag: Example, size: int) -> Floats:
        """Its most varied cells, so that a rare sound is as likely to be among them as a common one."""
        held: list[Floats] = []
        for block in self.sounds(bag):
            held.append(block)
            if len(held) == BLOCK_CELLS:
                held = [farthest_apart(np.concatenate(held), size)]
        return farthest_apart(np.concatenate(held), size)

    def scores(self, bag: Example) -> Floats:
        """(cells, tags + 1): how well each cell would explain each tag, and last how unusual it is."""
        others = np.array([source is not bag for source in self.sources])
        tags = sorted(bag.labels.tags or ())
        having = [np.array([tag in (it.labels.tags or ()) for it in self.sources]) for tag in tags]
        squares, rows = np.square(self.known).sum(1), []
        for block in self.sounds(bag):
            own = np.square(block).sum(1, keepdims=True)
            nearest = (squares - 2 * block @ self.known.T).reshape(len(block), len(others), -1).min(2)
            distances = np.sqrt(np.maximum(own + np.minimum(nearest, 0), 0))  # every bag has silence too
            silence, columns = np.sqrt(own), []
            for tagged in (*having, np.zeros_like(others)):
                far = np.hstack([silence, distances[:, others & ~tagged]]).min(1)
                near = distances[:, others & tagged].sum(1) / max((others & tagged).sum(), 1)
                columns.append(np.maximum(far - RECURRENCE * near, 0) if (others & ~tagged).any() else far)
            rows.append(np.column_stack(columns))
        return np.concatenate(rows)


def farthest_apart(points: Floats, size: int) -> Floats:
    """Starting from the quietest, each next point is the farthest from those before it."""
    squares = np.square(points).sum(1)
    chosen, distances = [int(squares.argmin())], np.full(len(points), np.inf)
    while len(chosen) < size:
        distances = np.minimum(distances, squares + squares[chosen[-1]] - 2 * (points @ points[chosen[-1]]))
        chosen.append(int(distances.argmax()))
    return points[chosen]
