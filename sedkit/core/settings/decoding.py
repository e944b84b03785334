"""Settings of decoding and scoring."""

from typing import Literal

from pydantic.dataclasses import dataclass

from sedkit.core.settings.base import STRICT, Count, Fraction, Positive, Weight

Method = Literal["auto", "scaled", "boxes", "double", "threshold", "best_path", "beam"]
F1Kind = Literal["event", "segment", "segment_micro"]


@dataclass(frozen=True, config=STRICT)
class Rule:
    """How one class's frame scores become events. The steps up to `confidence` run in order."""

    median_seconds: Weight = 0.0
    low: Fraction = 0.2  # a run is frames that score above this
    gap_seconds: Weight = 0.3  # runs this close are joined
    high: Fraction = 0.7  # a run must reach this
    gate: Fraction = 0.0  # and so must the class's tag, pooled over the audio around the run
    brief_seconds: Weight = 0.0  # a run's confidence is its mean score, as if it had this much silence more
    confidence: Weight = 0.0  # and must reach this
    step_seconds: Weight = 0.0  # above 0, change-point boxes with a filter this long take the place of runs
    margin: Fraction = 0.0  # boxes are joined across a dip that is less than this below both their peaks
    ratio: Weight = 0.0  # or that both peaks are less than this many times


@dataclass(frozen=True, config=STRICT)
class DecodingSettings:
    method: Method = "auto"
    rule: Rule = Rule()
    threshold: Fraction = 0.5  # of `threshold` and `boxes`, and of `best_path` over activity
    beam: Count = 16
    tune: bool = True
    tune_for: F1Kind = "event"
    false_alarms_per_hour: Weight | None = None  # of all classes together, on dev

    def __post_init__(self) -> None:
        if self.false_alarms_per_hour is not None and self.method in ("best_path", "beam"):
            raise ValueError(f"false_alarms_per_hour moves thresholds, and the method {self.method} has none")


@dataclass(frozen=True, config=STRICT)
class ScoringSettings:
    collar: Positive = 0.2
    segment: Positive = 1.0
    training_set: bool = False  # score the first training set too
