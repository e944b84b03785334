"""Counts by class, and the rates that follow from them: add first, divide once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, slots=True)
class Counts:
    """Events, segments or tags of each class: in the reference, in the hypothesis, and in both.

    A substitution is a miss and a false alarm at one time, which the overall error rate counts once.
    Rates by class are NaN for a class that the reference lacks, and macro averages leave it out.
    """

    reference: NDArray[np.int64]
    hypothesis: NDArray[np.int64]
    correct: NDArray[np.int64]
    substitutions: int = 0

    @property
    def precision(self) -> NDArray[np.float64]:
        """0 for a class that is never predicted, so that silence earns nothing."""
        return np.where(self.reference > 0, self.correct / np.maximum(self.hypothesis, 1), np.nan)

    @property
    def recall(self) -> NDArray[np.float64]:
        return ratio(self.correct, self.reference)

    @property
    def f1(self) -> NDArray[np.float64]:
        return np.where(self.reference > 0, ratio(2 * self.correct, self.reference + self.hypothesis), np.nan)

    @property
    def error_rate(self) -> NDArray[np.float64]:
        return ratio(self.reference + self.hypothesis - 2 * self.correct, self.reference)

    @property
    def total(self) -> "Counts":
        """All classes added into one."""
        sums = (counts.sum(keepdims=True) for counts in (self.reference, self.hypothesis, self.correct))
        return Counts(*sums)

    @property
    def macro_f1(self) -> float:
        return macro_average(self.f1)

    @property
    def micro_f1(self) -> float:
        return float(self.total.f1[0])

    @property
    def deletions(self) -> int:
        return int((self.reference - self.correct).sum()) - self.substitutions

    @property
    def insertions(self) -> int:
        return int((self.hypothesis - self.correct).sum()) - self.substitutions

    @property
    def micro_error_rate(self) -> float:
        return float(ratio(self.substitutions + self.deletions + self.insertions, self.reference.sum()))

    def to_json(self, classes: Sequence[str]) -> dict[str, Any]:
        """Rates are fractions, and None where they are undefined."""
        names = ("f1", "precision", "recall", "error_rate")
        rates = {name: getattr(self, name) for name in names}
        micro = {name: getattr(self.total, name)[0] for name in names} | {"error_rate": self.micro_error_rate}
        counts = {"reference": self.reference, "hypothesis": self.hypothesis, "correct": self.correct}
        return {
            **{f"macro_{name}": json_rate(macro_average(values)) for name, values in rates.items()},
            **{f"micro_{name}": json_rate(value) for name, value in micro.items()},
            **{name: int(values.sum()) for name, values in counts.items()},
            "sub": self.substitutions,
            "del": self.deletions,
            "ins": self.insertions,
            "classes": {
                label: {name: json_rate(values[index]) for name, values in rates.items()}
                | {name: int(values[index]) for name, values in counts.items()}
                for index, label in enumerate(classes)
            },
        }


def ratio(part: ArrayLike, whole: ArrayLike) -> NDArray[np.float64]:
    """NaN where `whole` is 0."""
    return np.divide(part, np.where(np.equal(whole, 0), np.nan, whole))


def macro_average(by_class: NDArray[np.float64]) -> float:
    """The mean over the classes where the rate is defined; NaN if there is none."""
    defined = by_class[~np.isnan(by_class)]
    return float(defined.mean()) if len(defined) else math.nan


def json_rate(rate: float) -> float | None:
    return None if math.isnan(rate) else float(rate)
