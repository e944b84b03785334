"""Settings of the front end."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator
from pydantic.dataclasses import dataclass
from pydantic_core import ArgsKwargs

from sedkit.core.settings.base import STRICT, Count, Positive, Weight

# What a kind means when nothing else is said: Kaldi's framing, and the thesis's 2 s windows at 10 Hz.
KIND_DEFAULTS: dict[str, dict[str, Any]] = {
    "fbank": {"window": 400, "hop": 160, "bands": 40, "low_hz": 20.0, "centred": False},
    "statistics": {"window": 32000, "hop": 1600, "bands": 26},
    "waveform": {"hop": 160},
    "transfer": {"hop": 1600},
}


@dataclass(frozen=True, config=STRICT)
class SourceSettings:
    """One of the first four, and for a network its layer."""

    features: FeatureSettings | None = None
    model: str | None = None
    soundnet: str | None = None
    huggingface: str | None = None
    layer: str | int | None = None

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in ("features", "model", "soundnet", "huggingface") if getattr(self, kind)]

    def __post_init__(self) -> None:
        if len(self.kinds) != 1 or (self.layer is None) != (self.features is not None):
            raise ValueError(
                "a source is `features`, or one of `model`, `soundnet` and `huggingface` with a `layer`"
            )
        if self.features and self.features.kind in ("transfer", "external"):
            raise ValueError(f"a source's features cannot be of kind {self.features.kind}")


@dataclass(frozen=True, config=STRICT)
class FeatureSettings:
    kind: Literal["logmel", "fbank", "statistics", "waveform", "transfer", "external"] = "logmel"
    sample_rate: Count = 16000
    window: Count = 640  # samples
    hop: Count = 320  # samples
    bands: Count = 64
    low_hz: Weight = 0.0
    high_hz: Positive | None = None  # half the sample rate
    deltas: Annotated[int, Field(ge=0, le=2)] = 0
    centred: bool = True
    channels: Literal["mix", "each"] = "mix"
    sources: tuple[SourceSettings, ...] = ()  # of `transfer`

    @property
    def is_spectrum(self) -> bool:
        return self.kind in ("logmel", "fbank")

    @property
    def top_hz(self) -> float:
        return self.high_hz or self.sample_rate / 2

    @property
    def short_hop(self) -> int:
        """Samples between the 10 ms frames that `statistics` summarises."""
        return max(self.sample_rate // 100, 1)

    @model_validator(mode="before")
    @classmethod
    def _fill_defaults_of_kind(cls, given: Any) -> Any:
        if isinstance(given, ArgsKwargs):
            return ArgsKwargs(given.args, cls._with_defaults(given.kwargs or {}))
        return cls._with_defaults(given) if isinstance(given, dict) else given

    @staticmethod
    def _with_defaults(given: dict[str, Any]) -> dict[str, Any]:
        return KIND_DEFAULTS.get(str(given.get("kind")), {}) | given

    def __post_init__(self) -> None:
        if bool(self.sources) != (self.kind == "transfer"):
            raise ValueError("kind transfer needs sources, and no other kind takes them")
        if self.deltas and self.kind in ("waveform", "transfer"):
            raise ValueError(f"kind {self.kind} takes no deltas")
        if self.kind in ("waveform", "transfer", "external"):
            return
        if self.hop > self.window:
            raise ValueError(f"hop ({self.hop}) is above window ({self.window}), so audio would be skipped")
        if self.top_hz > self.sample_rate / 2:
            raise ValueError(f"high_hz ({self.top_hz:g}) is above half of sample_rate ({self.sample_rate})")
        if self.low_hz >= self.top_hz:
            raise ValueError(f"low_hz ({self.low_hz:g}) must be below the highest frequency, {self.top_hz:g}")
        step = self.short_hop
        if self.kind == "statistics" and (self.hop % step or self.window % step or self.window < 2 * step):
            raise ValueError(
                f"statistics need a hop and a window that are multiples of {step} samples (10 ms), "
                f"and a window of at least {2 * step}"
            )
