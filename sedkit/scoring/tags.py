"""Scores of clip tags: average precision, area under the ROC curve, and F1."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sedkit.scoring.counts import Counts, json_rate, macro_average

THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class TagScore:
    """Arrays are in the order of `classes`, with NaN where a figure is undefined."""

    classes: tuple[str, ...]
    average_precision: NDArray[np.float64]
    auc: NDArray[np.float64]
    counts: Counts
    threshold: float

    @property
    def mean_average_precision(self) -> float:
        return macro_average(self.average_precision)

    @property
    def mean_auc(self) -> float:
        return macro_average(self.auc)

    @property
    def settings(self) -> dict[str, float]:
        return {"threshold": self.threshold}

    def to_json(self) -> dict[str, Any]:
        counted = self.counts.to_json(self.classes)
        for label, precision, auc in zip(self.classes, self.average_precision, self.auc, strict=True):
            counted["classes"][label] |= {"ap": json_rate(precision), "auc": json_rate(auc)}
        means = {"map": json_rate(self.mean_average_precision), "auc": json_rate(self.mean_auc)}
        return means | counted | {"settings": self.settings}


def score_tags(
    truth: ArrayLike, scores: ArrayLike, classes: Sequence[str], threshold: float = THRESHOLD
) -> TagScore:
    """`truth` and `scores` are (clips, classes). For F1, a score of `threshold` or more is a tag."""
    present, said = np.asarray(truth, dtype=bool), np.asarray(scores) >= threshold
    counts = Counts(present.sum(axis=0), said.sum(axis=0), (present & said).sum(axis=0))
    return TagScore(
        tuple(classes), average_precision(truth, scores), roc_auc(truth, scores), counts, threshold
    )


def tag_matrix(tags: Iterable[Collection[str]], classes: Sequence[str]) -> NDArray[np.bool_]:
    """Each clip's tags as a row of (clips, classes). `classes` must hold every tag."""
    clips = list(tags)
    index = {label: number for number, label in enumerate(classes)}
    truth = np.zeros((len(clips), len(classes)), dtype=bool)
    for row, labels in zip(truth, clips, strict=True):
        row[[index[label] for label in labels]] = True
    return truth


def average_precision(truth: ArrayLike, scores: ArrayLike) -> NDArray[np.float64]:
    """By class, from (clips, classes), with no interpolation. NaN for a class that no clip has."""
    by_class = []
    for positives, negatives in _sorted_scores(truth, scores):
        hits = len(positives) - np.searchsorted(positives, positives)
        false_alarms = len(negatives) - np.searchsorted(negatives, positives)
        by_class.append(np.mean(hits / (hits + false_alarms)) if len(positives) else np.nan)
    return np.array(by_class, dtype=np.float64)


def roc_auc(truth: ArrayLike, scores: ArrayLike) -> NDArray[np.float64]:
    """By class, how often a clip with it outscores one without; a tie is half. NaN if either is lacking."""
    by_class = []
    for positives, negatives in _sorted_scores(truth, scores):
        below = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
        pairs = len(positives) * len(negatives)
        by_class.append(below.sum() / (2 * pairs) if pairs else np.nan)
    return np.array(by_class, dtype=np.float64)


def _sorted_scores(truth: ArrayLike, scores: ArrayLike) -> Iterator[tuple[NDArray, NDArray]]:
    """For each class, the rising scores of the clips that have it, and of those that do not."""
    for present, values in zip(np.asarray(truth, dtype=bool).T, np.asarray(scores).T, strict=True):
        yield np.sort(values[present]), np.sort(values[~present])
