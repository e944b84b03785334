"""Settings of the network."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.dataclasses import dataclass

from sedkit.core.settings.base import STRICT, Count, Name, Whole

Output = Literal["activity", "monophonic", "tokens", "tagger"]
PoolingKind = Literal[
    "max", "noisy_or", "p_norm", "mean", "linear_softmax", "exponential", "attention", "auto", "power"
]


@dataclass(frozen=True, config=STRICT)
class NetworkSettings:
    normalise: Literal["background", "global", "clip", "pca", "none"] = "background"
    components: Count = 50  # kept by `pca`
    encoder: Literal["crnn", "cdur", "blstm", "image", "sn_f", "sn_r"] = "crnn"
    backbone: Name = "resnet50.a1_in1k"  # of `image`, as timm names it
    pretrained: bool = True
    # One entry for each convolution of `crnn`.
    channels: Annotated[tuple[Count, ...], Field(min_length=1)] = (16, 32, 64, 64)
    time_kernels: tuple[Count, ...] = (3, 3, 3, 1)
    time_strides: tuple[Count, ...] = (2, 2, 1, 1)
    stack: Count = 1  # frames that `blstm` reads as one
    layers: Whole = 1  # recurrent ones
    cells: Count = 48  # in each direction
    cell: Literal["gru", "lstm"] = "gru"  # of `sn_r`
    forget_bias: float = 1.0
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.1
    local_branch: bool | None = None  # on for `activity`
    output: Output = "activity"
    output_bias: float = -2.0  # where `activity` starts: most sounds are off most of the time
    pooling: PoolingKind = "linear_softmax"
    p_norm: Annotated[float, Field(ge=1)] = 4.0

    @property
    def has_local_branch(self) -> bool:
        return self.output == "activity" if self.local_branch is None else self.local_branch

    def __post_init__(self) -> None:
        if not len(self.channels) == len(self.time_kernels) == len(self.time_strides):
            raise ValueError("channels, time_kernels and time_strides must be equally long")
        if any(kernel % 2 == 0 for kernel in self.time_kernels):
            raise ValueError("time_kernels must be odd, so that each frame stays centred")
        if self.encoder in ("cdur", "blstm") and not self.layers:
            raise ValueError(f"the {self.encoder} encoder needs layers of 1 or more")
