"""Two ways to give rare classes their due (Wang et al. 2018, section 2.4)."""

import math
from collections import Counter
from collections.abc import Sequence

from sedkit.core.labels import Labels
from sedkit.training.examples import Example

WIDEST_RATIO = 6


def tag_counts(examples: Sequence[Example]) -> Counter[str]:
    return Counter(tag for example in examples for tag in example.labels.tags or ())


def oversampled(examples: Sequence[Example]) -> list[Example]:
    """Clips repeated until their rarest class comes a sixth as often as the commonest did."""
    counts = tag_counts(examples)
    least = max(counts.values(), default=0) / WIDEST_RATIO
    return [
        example
        for example in examples
        for _ in range(max((math.ceil(least / counts[tag]) for tag in example.labels.tags or ()), default=1))
    ]


class ClassWeights:
    """Each class weighs as much in all. A clip weighs the mean of its tags."""

    def __init__(self, examples: Sequence[Example]) -> None:
        counts = tag_counts(examples)
        self.weights = {tag: counts.total() / len(counts) / count for tag, count in counts.items()}

    def __call__(self, labels: Labels) -> float:
        return math.fsum(self.weights[tag] for tag in labels.tags) / len(labels.tags) if labels.tags else 1.0
