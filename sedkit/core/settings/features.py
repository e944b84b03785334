"""Settings of the front end."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from sedkit.core.settings.base import STRICT, Count, Positive, Weight


@dataclass(frozen=True, config=STRICT)
class FeatureSettings:
    kind: Literal["logmel", "fbank", "statistics", "external"] = "logmel"
    sample_rate: Count = 16000
    window: Count = 640  # samples
    hop: Count = 320  # samples
    bands: Count = 64
    low_hz: Weight = 0.0
    high_hz: Positive | None = None  # half the sample rate
    deltas: Annotated[int, Field(ge=0, le=2)] = 0
    centred: bool = True
    channels: Literal["mix", "each"] = "mix"
