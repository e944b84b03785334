"""Settings of the losses, the augmentation and the training loop."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from sedkit.core.settings.base import STRICT, Count, Fraction, Name, Positive, Weight, Whole

Measure = Literal["loss", "map", "event_f1", "token_error", "frame_accuracy"]


@dataclass(frozen=True, config=STRICT)
class LossSettings:
    """The first five are weights. A clip feeds each loss that has weight and that its labels allow."""

    frame: Weight = 1.0
    ctl: Weight = 0.0
    count: Weight = 0.0
    mil: Weight = 1.0
    inherited: Positive = 1.0  # never 0, as nothing else may train the local branch
    mil_per: Literal["clip", "frame"] = "clip"
    max_concurrent: Count = 2  # boundaries that CTL may emit at one frame edge
    hint_frames: Whole | None = None  # how far from its true time CTC may emit a token
    middle_seconds: Positive | None = None


@dataclass(frozen=True, config=STRICT)
class AugmentationSettings:
    shift: bool = True
    stretch: Annotated[float, Field(ge=0, le=0.5)] = 0.2
    warp: Annotated[float, Field(ge=0, le=0.5)] = 0.15
    slide_bands: Weight = 0.0
    interpolate: bool = True
    filter_db: Weight = 6.0
    gain_db: Weight = 3.0
    addition: Fraction = 0.5
    mixup: Weight = 0.0
    masks: Whole = 0
    mask_bands: Whole = 8
    mask_seconds: Weight = 0.0


@dataclass(frozen=True, config=STRICT)
class SelfTrainingSettings:
    rounds: Whole = 0
    start: Annotated[float, Field(gt=0, lt=1)] = 0.3  # the share of training before the first round


@dataclass(frozen=True, config=STRICT)
class MeanTeacherSettings:
    weight: Weight = 0.0
    decay: Fraction = 0.999
    ramp: Annotated[float, Field(gt=0, le=1)] = 0.3  # the share of training over which the weight rises


@dataclass(frozen=True, config=STRICT)
class PseudoLabelSettings:
    tagger: Name | None = None
    thresholds: Annotated[tuple[Fraction, ...], Field(min_length=1)] = (0.99, 0.47, 0.28)


@dataclass(frozen=True, config=STRICT)
class AgreementSettings:
    models: tuple[Name, Name] | None = None
    most_error: Weight = 0.0  # the token error rate between their sequences


@dataclass(frozen=True, config=STRICT)
class DistillationSettings:
    teacher: Name | None = None
    first_seconds: Weight = 3.0
    every_seconds: Annotated[float, Field(ge=0.001)] = 5.0


@dataclass(frozen=True, config=STRICT)
class TrainingSettings:
    # Training ends at the first of these three that is reached.
    steps: Count | None = 3000
    epochs: Count | None = None
    max_minutes: Positive | None = None
    batch_clips: Count | None = 16
    batch_frames: Count = 50000  # feature frames, padding included
    cut_frames: Count | None = None
    optimiser: Literal["adamw", "muon", "sgd"] = "adamw"
    learning_rate: Positive = 4e-3
    momentum: Annotated[float, Field(gt=0, lt=1)] = 0.9
    weight_decay: Weight = 0.05
    clip_norm: Positive | None = 2.0
    clip_value: Positive | None = None
    schedule: Literal["linear", "exponential", "adaptive", "plateau"] = "linear"
    warm_up: Fraction = 0.05
    hold: Annotated[float, Field(ge=0, lt=1)] = 0.4  # the share of training before the rate decays
    final_factor: Fraction = 0.0  # what the rate has been multiplied by at the end
    balance: Literal["none", "batches", "weights"] = "none"
    validations: Count | None = 10  # or one each epoch
    patience: Count | None = None  # validations with no new best that end training
    select_by: Literal["auto", "last"] | Measure = "auto"
    start_from: Name | None = None
    seed: Whole = 0

    def __post_init__(self) -> None:
        if self.steps is None and self.epochs is None and self.max_minutes is None:
            raise ValueError("one of steps, epochs and max_minutes must be set")
        if self.schedule == "exponential" and not self.final_factor:
            raise ValueError("the exponential schedule needs a final_factor above 0")
