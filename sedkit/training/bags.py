"""Learning from a long recording that has only tags, at the cost of a short clip.

A bag's tag is the highest that any of its windows gives, so its loss depends only on the places where each
class scores highest. A search of the whole bag finds those, and they are spliced into a digest, which is
pooled as one clip under the bag's tags. No excerpt is told by itself that it holds a tag.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np
import torch
from numpy.typing import NDArray

from sedkit.core.labels import Labels
from sedkit.core.settings.experiment import Settings
from sedkit.inference.model import Model
from sedkit.training.examples import Example
from sedkit.training.long_clips import piece_frames
from sedkit.training.novelty import Floats, Novelty
from sedkit.training.ranks import Ranks
from sedkit.training.self_training import rounds_due

logger = logging.getLogger(__name__)

Starts = NDArray[np.int64]  # (digests, excerpts), in frames. The second half of the digests are blanks

EXCERPTS = 6  # in a digest, unless the bag has more than four tags. An excerpt is two cells long
PAIRS = 2048  # of a digest and a blank, from all bags together
FEWEST_PAIRS, MOST_PAIRS = 2, 32  # from one bag
LEADS = 64  # the cells of a bag that are drawn from, for each tag
SHARPNESS = 6  # a lead is drawn as often as this power of its height
QUIET = 0.2  # the share of a bag that is taken to hold none of its tags
EARLY_SEARCHES, LATE_SEARCHES = 2, 5  # the late ones are self-training's rounds, if it has any
HEARD_PER_LEARNED = 3  # frames: so searching takes about as long as learning, at most


@dataclass
class Searches:
    made: int = 0
    step: int = 0  # of the last one
    next_bag: int = 0


class Bags:
    """Stands between the training clips and the loop, which sees only clips of bounded length."""

    def __init__(self, examples: Sequence[Example], model: Model, settings: Settings, ranks: Ranks) -> None:
        self.model, self.settings, self.ranks = model, settings, ranks
        self.short = [example for example in examples if not example.bag]
        self.bags = [example for example in examples if example.bag]
        piece, stride = piece_frames(settings.training, model.description.grid), model.network.stride
        self.cell = max(piece // (2 * EXCERPTS * stride), 1) * stride
        self.searches = Searches()
        self.hunches: dict[int, Starts] = {}
        if self.bags:
            logger.info("%d long clips train as bags", len(self.bags))
            self.hunches = self.drawn(range(len(self.bags)), Novelty(self.bags, self.cell, stride).scores)
        self.starts = dict(self.hunches)

    def clips(self) -> list[Example]:
        """The short clips, then the digests. A search changes what each holds, but not their places."""
        return self.short + [it for number in self.starts for it in self.digests(number)]

    def digests(self, number: int) -> Iterator[Example]:
        """Blanks show the bag's background with no tags, or the network would learn the place by heart."""
        bag, starts = self.bags[number], self.starts[number]
        frames = starts.shape[1] * 2 * self.cell
        digest = replace(bag, frames=frames, duration=bag.duration * frames / bag.frames, bag=False)
        for row, excerpts in enumerate((bag.first + starts).tolist()):
            labels = bag.labels if row < len(starts) // 2 else Labels.from_tags(())
            yield replace(digest, labels=labels, excerpts=tuple(excerpts))

    def due(self, done: float) -> int:
        """How many searches should have been made. Once times are guessed, each comes with a new guess."""
        own = self.settings.self_training
        early = min(int(done / own.start * (EARLY_SEARCHES + 1)), EARLY_SEARCHES)
        return early + rounds_due(replace(own, rounds=own.rounds or LATE_SEARCHES), done)

    def search(self, done: float, step: int) -> bool:
        """If a search is due, draw new digests of as many bags as there is time for, taken in turn."""
        if not self.bags or (due := self.due(done)) == self.searches.made:
            return False
        turn = np.roll(np.arange(len(self.bags)), -self.searches.next_bag)
        training, digest = self.settings.training, 2 * EXCERPTS * self.cell
        frames_a_step = min(training.batch_frames, (training.batch_clips or training.batch_frames) * digest)
        allowed = HEARD_PER_LEARNED * (step - self.searches.step) * frames_a_step
        turn = turn[: np.searchsorted(np.cumsum([self.bags[number].frames for number in turn]), allowed) + 1]
        advice = "; more training.steps would reach more" if len(turn) < len(self.bags) else ""
        logger.info("searching %d of %d bags%s", len(turn), len(self.bags), advice)
        self.searches = Searches(due, step, int(turn[-1] + 1))
        self.model.network.eval()
        self.starts |= self.drawn(turn.tolist(), self.heard)
        return True

    def heard(self, bag: Example) -> Floats:
        """(cells, tags + 1): the peak score of each tag, and last of any class that the bag lacks."""
        vocabulary, window = self.model.description.vocabulary, 2 * EXCERPTS * self.cell
        tagged = [vocabulary.class_index[tag] for tag in sorted(bag.labels.tags or ())]
        windows = (bag.part(start, window).channels() for start in range(0, bag.frames, window))
        cells = np.empty((-(-bag.frames // self.cell), len(tagged) + 1), np.float32)
        for first, outputs in zip(
            range(0, len(cells), 2 * EXCERPTS), self.model.outputs(windows), strict=True
        ):
            values = self.model.scores(outputs, 0.0).values
            peaks = np.maximum.reduceat(values, range(0, len(values), self.cell // self.model.network.stride))
            absent = np.delete(peaks, tagged, axis=1).max(axis=1, initial=0)
            cells[first : first + len(peaks)] = np.column_stack([peaks[:, tagged], absent])
        return cells

    def drawn(self, numbers: Sequence[int], score: Callable[[Example], Floats]) -> dict[int, Starts]:
        found = self.ranks.spread(
            lambda own: {row: self.draw(number, score(self.bags[number])) for row, number in enumerate(own)},
            numbers,
        )
        return {numbers[row]: starts for row, starts in found.items()}

    def draw(self, number: int, scores: Floats) -> Starts:
        """A digest has a lead for each tag, a likely false alarm, a first hunch, then more leads."""
        bag, tags = self.bags[number], scores.shape[1] - 1
        rng = np.random.default_rng([self.settings.training.seed, 2, self.searches.made, number])
        size = max(EXCERPTS, tags + 2)
        pairs = max(min(PAIRS // len(self.bags), len(scores) // (4 * size), MOST_PAIRS), FEWEST_PAIRS)

        def around(cells: NDArray[np.int64]) -> Starts:
            starts = cells * self.cell - rng.integers(self.cell + 1, size=cells.shape)
            return starts.clip(0, max(bag.frames - 2 * self.cell, 0))

        heights = heights_of(scores, rng)
        columns = islice(cycle([*range(tags), tags, tags]), size)
        digests = np.column_stack([around(leads(heights[:, column], pairs, rng)) for column in columns])
        if number in self.hunches:  # a class that the network has not found yet gets more chances
            digests[:, tags + 1] = rng.choice(self.hunches[number][:pairs].ravel(), pairs)
        loudest = np.pad(heights[:, :tags].max(axis=1) if tags else rng.random(len(heights)), 1)
        nearby = np.maximum.reduce([loudest[:-2], loudest[1:-1], loudest[2:]])
        quiet = np.flatnonzero(nearby <= np.quantile(nearby, QUIET))
        return np.concatenate([rng.permuted(digests, axis=1), around(rng.choice(quiet, digests.shape))])

    def tensors(self) -> dict[str, torch.Tensor]:
        """What a checkpoint keeps."""
        searches = torch.tensor([self.searches.made, self.searches.step, self.searches.next_bag])
        return {"searches": searches} | {str(n): torch.tensor(starts) for n, starts in self.starts.items()}

    def restore(self, tensors: dict[str, torch.Tensor]) -> None:
        if self.bags:
            self.searches = Searches(*tensors["searches"].tolist())
            self.starts = {number: tensors[str(number)].numpy() for number in self.starts}


def heights_of(scores: Floats, rng: np.random.Generator) -> NDArray[np.float64]:
    """Each column from 0 at its background to 1 at its peak, with ties broken at random."""
    above = np.maximum(scores - np.quantile(scores, QUIET, axis=0), 0) + rng.uniform(
        1e-12, 1e-9, scores.shape
    )
    return above / above.max(axis=0)


def leads(heights: NDArray[np.float64], size: int, rng: np.random.Generator) -> NDArray[np.int64]:
    best = np.argsort(heights)[-LEADS:]
    weights = heights[best] ** SHARPNESS
    return rng.choice(best, size, p=weights / weights.sum())
