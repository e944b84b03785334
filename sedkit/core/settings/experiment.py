"""All the settings of one model."""

from dataclasses import field
from typing import Annotated, Any

from pydantic import Field
from pydantic.dataclasses import dataclass

from sedkit.core.labels import Level
from sedkit.core.settings.base import STRICT, Name
from sedkit.core.settings.decoding import DecodingSettings, ScoringSettings
from sedkit.core.settings.features import FeatureSettings
from sedkit.core.settings.network import NetworkSettings
from sedkit.core.settings.training import (
    AugmentationSettings,
    LossSettings,
    SelfTrainingSettings,
    TrainingSettings,
)


@dataclass(frozen=True, config=STRICT)
class DataSettings:
    train: Annotated[tuple[Name, ...], Field(min_length=1)] = ("train",)
    dev: Name | None = "dev"
    test: tuple[Name, ...] = ("eval",)
    labels: Level = "events"  # training forgets anything stronger
    held_out: Annotated[float, Field(gt=0, le=0.5)] = 0.1  # of the training clips, when there is no dev set
    allow_commands: bool = False
    skip_bad_clips: bool = False

    def __post_init__(self) -> None:
        names = [*self.learned_from, *self.test]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the set '{repeated[0]}' is named twice among train, dev and test")

    @property
    def learned_from(self) -> tuple[str, ...]:
        return (*self.train, self.dev) if self.dev else self.train


@dataclass(frozen=True, config=STRICT)
class Settings:
    download: dict[str, Any] = field(default_factory=dict)  # keyword arguments of local/download.py
    prepare: dict[str, Any] = field(default_factory=dict)  # and of local/prepare.py
    data: DataSettings = field(default_factory=DataSettings)
    features: FeatureSettings = field(default_factory=FeatureSettings)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    loss: LossSettings = field(default_factory=LossSettings)
    augmentation: AugmentationSettings = field(default_factory=AugmentationSettings)
    self_training: SelfTrainingSettings = field(default_factory=SelfTrainingSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    decoding: DecodingSettings = field(default_factory=DecodingSettings)
    scoring: ScoringSettings = field(default_factory=ScoringSettings)

    @property
    def scored_sets(self) -> tuple[str, ...]:
        data = self.data
        return (*data.train[: self.scoring.training_set], *filter(None, [data.dev]), *data.test)

    def __post_init__(self) -> None:
        output, method = self.network.output, self.decoding.method
        if output == "tokens" and method in ("double", "threshold"):
            raise ValueError(f"decoding.method {method} reads class activity, but network.output is tokens")
        if output != "tokens" and method == "beam":
            raise ValueError("decoding.method beam needs network.output: tokens")
        if output != "tokens" and (self.loss.hint_frames is not None or self.loss.middle_seconds):
            raise ValueError("loss.hint_frames and loss.middle_seconds need network.output: tokens")
        if output != "activity" and (self.self_training.rounds or self.loss.ctl or self.loss.count):
            raise ValueError("self_training, loss.ctl and loss.count need network.output: activity")
        if self.self_training.rounds and not self.loss.frame:
            raise ValueError("self_training learns through the frame loss, but loss.frame is 0")
        if self.features.kind not in ("logmel", "fbank"):
            if self.network.normalise == "background":
                raise ValueError(
                    f"{self.features.kind} features are no spectrum: set network.normalise to global"
                )
            spectral = ("warp", "filter_db", "gain_db", "addition")
            if used := [f"augmentation.{name}" for name in spectral if getattr(self.augmentation, name)]:
                raise ValueError(f"{self.features.kind} features are no spectrum: set {', '.join(used)} to 0")
