"""Learning from a long recording that has only tags, at the cost of a short clip.

A bag's tag is the highest that any of its windows gives, so its loss depends only on the places where each
class scores highest. A search of the whole bag finds those, and they are spliced into a digest, which is
pooled as one clip under the bag's tags. No excerpt is told by itself that it holds a tag.
"""

import logging
from collections.abc import Iterator, Sequence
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
SHARPNESS = 8  # a lead is drawn as often as this power of its score
ANYWHERE = 0.1  # a cell taken at random counts as a false alarm of this score
QUIET = 0.2  # the share of a bag that is taken to hold none of its tags
SEARCH_FROM = 200  # steps: a younger network knows less than novelty does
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
        self.starts: dict[int, Starts] = {}
        if self.bags:
            logger.info("%d long clips train as bags", len(self.bags))
            self.novelty = Novelty(self.bags, self.cell, stride)
            self.starts = self.drawn(range(len(self.bags)), 0.0)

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

    def search(self, done: float, step: int) -> bool:
        """If a search is due, draw new digests of as many bags as there is time for, taken in turn."""
        if not self.bags or step < SEARCH_FROM:
            return False
        own = self.settings.self_training
        early = min(int(done / own.start * (EARLY_SEARCHES + 1)), EARLY_SEARCHES)
        due = early + rounds_due(replace(own, rounds=own.rounds or LATE_SEARCHES), done)
        if due == self.searches.made:
            return False
        training, digest = self.settings.training, 2 * EXCERPTS * self.cell
        frames_a_step = min(training.batch_frames, (training.batch_clips or training.batch_frames) * digest)
        allowed = HEARD_PER_LEARNED * (step - self.searches.step) * frames_a_step
        turn = np.roll(np.arange(len(self.bags)), -self.searches.next_bag)
        turn = turn[: np.searchsorted(np.cumsum([self.bags[number].frames for number in turn]), allowed) + 1]
        advice = "; more training.steps would reach more" if len(turn) < len(self.bags) else ""
        logger.info("searching %d of %d bags%s", len(turn), len(self.bags), advice)
        self.searches = Searches(due, step, int(turn[-1] + 1))
        self.model.network.eval()
        self.starts |= self.drawn(turn.tolist(), done)
        return True

    def drawn(self, numbers: Sequence[int], done: float) -> dict[int, Starts]:
        def draw_each(own: Sequence[int]) -> dict[int, Starts]:
            return {row: self.draw(n, *self.scores(self.bags[n], done)) for row, n in enumerate(own)}

        return {numbers[row]: starts for row, starts in self.ranks.spread(draw_each, numbers).items()}

    def scores(self, bag: Example, done: float) -> tuple[Floats, Floats]:
        """(cells, tags), and (cells, n) of false alarms. The network takes over from novelty in time."""
        novelty = heights(self.novelty.scores(bag))
        if not done:
            return novelty[:, :-1], novelty[:, -1:]
        heard, classes = self.heard(bag), self.model.description.vocabulary.class_index
        tagged = [classes[tag] for tag in sorted(bag.labels.tags or ())]
        return heights(heard[:, tagged]) * (done + (1 - done) * novelty[:, :-1]), np.delete(heard, tagged, 1)

    def heard(self, bag: Example) -> Floats:
        """(cells, classes): the highest score in each."""
        window, peaks = 2 * EXCERPTS * self.cell, []
        windows = (bag.part(start, window).channels() for start in range(0, bag.frames, window))
        for outputs in self.model.outputs(windows):
            values = self.model.scores(outputs, 0.0).values
            edges = range(0, len(values), self.cell // self.model.network.stride)
            peaks.append(np.maximum.reduceat(values, edges))
        return np.concatenate(peaks)

    def draw(self, number: int, tagged: Floats, false: Floats) -> Starts:
        """A digest has a lead for each tag, two likely false alarms, then more of each."""
        bag, (cells, tags) = self.bags[number], tagged.shape
        rng = np.random.default_rng([self.settings.training.seed, 2, self.searches.made, number])
        size = max(EXCERPTS, tags + 2)
        pairs = max(min(PAIRS // len(self.bags), cells // (4 * size), MOST_PAIRS), FEWEST_PAIRS)
        false = np.column_stack([false, np.full(cells, ANYWHERE)])
        alarms = false.max(axis=0) / false.max(axis=0).sum()

        def false_alarms() -> Starts:
            return np.concatenate(
                [leads(false[:, n], 1, rng) for n in rng.choice(len(alarms), pairs, p=alarms)]
            )

        slots = islice(cycle(range(tags + 2)), size)
        digests = np.column_stack(
            [leads(tagged[:, n], pairs, rng) if n < tags else false_alarms() for n in slots]
        )
        loudest = np.pad(heights(tagged).max(axis=1, initial=0), 1)
        nearby = np.maximum.reduce([loudest[:-2], loudest[1:-1], loudest[2:]])
        blanks = rng.choice(np.flatnonzero(nearby <= np.quantile(nearby, QUIET)), digests.shape)
        chosen = np.concatenate([rng.permuted(digests, axis=1), blanks])
        starts = chosen * self.cell - rng.integers(self.cell + 1, size=chosen.shape)
        return starts.clip(0, max(bag.frames - 2 * self.cell, 0))

    def tensors(self) -> dict[str, torch.Tensor]:
        """What a checkpoint keeps."""
        searches = torch.tensor([self.searches.made, self.searches.step, self.searches.next_bag])
        return {"searches": searches} | {str(n): torch.tensor(starts) for n, starts in self.starts.items()}

    def restore(self, tensors: dict[str, torch.Tensor]) -> None:
        if self.bags:
            self.searches = Searches(*tensors["searches"].tolist())
            self.starts = {number: tensors[str(number)].numpy() for number in self.starts}


def heights(scores: Floats) -> Floats:
    """Each column from 0 at its background to 1 at its peak."""
    above = np.maximum(scores - np.sort(scores, axis=0)[int(QUIET * len(scores))], 0)
    return above / np.maximum(above.max(axis=0), 1e-30)


def leads(scores: Floats, size: int, rng: np.random.Generator) -> Starts:
    """Cells, drawn from among the highest. Ties are broken at random."""
    own = scores + rng.uniform(1e-12, 1e-9, len(scores))
    best = np.argpartition(own, -min(LEADS, len(own)))[-LEADS:]
    weights = (own[best] / own.max()) ** SHARPNESS
    return rng.choice(best, size, p=weights / weights.sum())
