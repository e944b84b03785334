"""Settings of decoding and scoring."""

from typing import Literal

from pydantic.dataclasses import dataclass

from sedkit.core.settings.base import STRICT, Count, Fraction, Positive, Weight

Measure = Literal["event", "segment", "segment_micro"]


@dataclass(frozen=True, config=STRICT)
class Rule:
    """How one class's frame scores become events. The steps run in the order of the fields."""

    median_seconds: Weight = 0.0
    low: Fraction = 0.2  # a run is frames that score above this
    gap_seconds: Weight = 0.3  # runs this close are joined
    high: Fraction = 0.7  # a run must reach this
    gate: Fraction = 0.0  # and so must the class's tag, pooled over the audio around the run


@dataclass(frozen=True, config=STRICT)
class DecodingSettings:
    method: Literal["auto", "double", "threshold", "best_path", "beam"] = "auto"
    rule: Rule = Rule()
    threshold: Fraction = 0.5  # of `threshold`, and of `best_path` over activity
    beam: Count = 16
    tune: bool = True
    tune_for: Measure = "event"


@dataclass(frozen=True, config=STRICT)
class ScoringSettings:
    collar: Positive = 0.2
    segment: Positive = 1.0
    training_set: bool = False  # score the first training set too
