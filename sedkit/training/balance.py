"""How common each class is, and two ways to give rare ones their due (Wang et al. 2018, section 2.4)."""

import math
from collections import Counter
from collections.abc import Sequence

import torch

from sedkit.core.labels import Labels
from sedkit.training.examples import Example

WIDEST_RATIO = 6
HIGHEST_CHANCE = 0.9  # at 1, the inherited loss would be undefined


def tag_counts(examples: Sequence[Example]) -> Counter[str]:
    return Counter(tag for example in examples for tag in example.labels.tags or ())


def tag_chances(examples: Sequence[Example], classes: Sequence[str], addition: float) -> torch.Tensor:
    """That a clip has each tag, its own or that of a clip which is added to it."""
    counts, tagged = tag_counts(examples), sum(it.labels.tags is not None for it in examples)
    own = torch.tensor([counts[label] / max(tagged, 1) for label in classes])
    return (own + addition * own * (1 - own)).clamp(max=HIGHEST_CHANCE)


def repeats_of(examples: Sequence[Example]) -> list[int]:
    """How often each clip must come, for its rarest class to come a sixth as often as the commonest did."""
    counts = tag_counts(examples)
    least = max(counts.values(), default=0) / WIDEST_RATIO
    needed = {tag: math.ceil(least / count) for tag, count in counts.items()}
    return [max((needed[tag] for tag in example.labels.tags or ()), default=1) for example in examples]


class ClassWeights:
    """Each class weighs as much in all. A clip weighs the mean of its tags."""

    def __init__(self, examples: Sequence[Example]) -> None:
        counts = tag_counts(examples)
        self.weights = {tag: counts.total() / len(counts) / count for tag, count in counts.items()}

    def __call__(self, labels: Labels) -> float:
        return math.fsum(self.weights[tag] for tag in labels.tags) / len(labels.tags) if labels.tags else 1.0
