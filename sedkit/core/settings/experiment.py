"""All the settings of one model."""

from dataclasses import field
from typing import Annotated, Any

from pydantic import Field
from pydantic.dataclasses import dataclass

from sedkit.core.labels import Level
from sedkit.core.settings.base import STRICT, Count, Name, Positive
from sedkit.core.settings.decoding import DecodingSettings, ScoringSettings
from sedkit.core.settings.features import FeatureSettings
from sedkit.core.settings.network import NetworkSettings
from sedkit.core.settings.training import (
    AgreementSettings,
    AugmentationSettings,
    DistillationSettings,
    LossSettings,
    MeanTeacherSettings,
    PseudoLabelSettings,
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
    fold: Count | None = None  # hold out this one of `folds` parts of the training clips, and select on it
    folds: Annotated[int, Field(ge=2)] = 5
    allow_commands: bool = False
    skip_bad_clips: bool = False

    def __post_init__(self) -> None:
        if self.fold and self.fold > self.folds:
            raise ValueError(f"fold is {self.fold}, but there are only {self.folds} folds")
        names = [*self.learned_from, *self.test]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the set '{repeated[0]}' is named twice among train, dev and test")

    @property
    def learned_from(self) -> tuple[str, ...]:
        return (*self.train, self.dev) if self.dev else self.train


@dataclass(frozen=True, config=STRICT)
class FusionSettings:
    members: dict[Name, Positive] = field(default_factory=dict)  # earlier models, and their weights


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
    mean_teacher: MeanTeacherSettings = field(default_factory=MeanTeacherSettings)
    pseudo_labels: PseudoLabelSettings = field(default_factory=PseudoLabelSettings)
    agreement: AgreementSettings = field(default_factory=AgreementSettings)
    distillation: DistillationSettings = field(default_factory=DistillationSettings)
    fusion: FusionSettings = field(default_factory=FusionSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    decoding: DecodingSettings = field(default_factory=DecodingSettings)
    scoring: ScoringSettings = field(default_factory=ScoringSettings)

    @property
    def sources(self) -> list[tuple[tuple[str, ...], str]]:
        """The earlier models that this one builds on, each after the setting that names it."""
        named = [
            (("training", "start_from"), self.training.start_from),
            (("pseudo_labels", "tagger"), self.pseudo_labels.tagger),
            (("distillation", "teacher"), self.distillation.teacher),
            *((("agreement", "models"), name) for name in self.agreement.models or ()),
            *((("fusion", "members", name), name) for name in self.fusion.members),
        ]
        return [(key, name) for key, name in named if name]

    @property
    def scored_sets(self) -> tuple[str, ...]:
        data = self.data
        return (*data.train[: self.scoring.training_set], *filter(None, [data.dev]), *data.test)

    def __post_init__(self) -> None:
        if (self.network.encoder in ("sn_f", "sn_r")) != (self.features.kind == "waveform"):
            raise ValueError(
                "network.encoder sn_f and sn_r go with features.kind: waveform, and only they do"
            )
        if self.agreement.models and self.data.labels in ("counts", "tags"):
            raise ValueError(f"agreement gives sequences, which data.labels: {self.data.labels} would forget")
        output, method = self.network.output, self.decoding.method
        if output == "tokens" and method not in ("auto", "best_path", "beam"):
            raise ValueError(f"decoding.method {method} reads class activity, but network.output is tokens")
        if output != "tokens" and method == "beam":
            raise ValueError("decoding.method beam needs network.output: tokens")
        if output != "tokens" and (self.loss.hint_frames is not None or self.loss.middle_seconds):
            raise ValueError("loss.hint_frames and loss.middle_seconds need network.output: tokens")
        if output != "activity" and (self.self_training.rounds or self.loss.ctl or self.loss.count):
            raise ValueError("self_training, loss.ctl and loss.count need network.output: activity")
        moving = self.augmentation.shift or self.augmentation.stretch or self.augmentation.addition
        if self.distillation.teacher and (output != "monophonic" or moving or self.training.cut_frames):
            raise ValueError(
                "distillation needs network.output: monophonic, and keyframes that stay in place:"
                " no augmentation.shift, stretch or addition, and no training.cut_frames"
            )
        if self.self_training.rounds and not self.loss.frame:
            raise ValueError("self_training learns through the frame loss, but loss.frame is 0")
        if not self.features.is_spectrum:
            if self.network.normalise == "background":
                raise ValueError(
                    f"{self.features.kind} features are no spectrum: set network.normalise to global"
                )
            if self.features.kind == "waveform" and (self.augmentation.stretch or self.augmentation.masks):
                raise ValueError(
                    "a waveform cannot be stretched or masked: set augmentation.stretch and masks to 0"
                )
            spectral = ("warp", "slide_bands", "filter_db", "gain_db", "addition")
            if used := [f"augmentation.{name}" for name in spectral if getattr(self.augmentation, name)]:
                raise ValueError(f"{self.features.kind} features are no spectrum: set {', '.join(used)} to 0")
