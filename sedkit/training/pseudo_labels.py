"""Tags for unlabelled clips from a tagger's softmax (Wang et al. 2018, section 2.1)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sedkit.core.labels import Labels
from sedkit.training.examples import Example


def top_tags(scores: np.ndarray, classes: Sequence[str], thresholds: Sequence[float]) -> Labels:
    """The top n classes, for the largest n whose nth score reaches the nth threshold. Else no labels."""
    order = np.argsort(-scores, kind="stable")
    reached = [
        n
        for n, (index, least) in enumerate(zip(order, thresholds, strict=False), 1)
        if scores[index] >= least
    ]
    return Labels.from_tags(classes[index] for index in order[: reached[-1]]) if reached else Labels()


def pseudo_labelled(
    examples: Sequence[Example],
    scores: Mapping[str, np.ndarray],
    classes: Sequence[str],
    thresholds: Sequence[float],
) -> list[Example]:
    return [
        example
        if example.labels.level
        else replace(example, labels=top_tags(scores[example.id], classes, thresholds))
        for example in examples
    ]
