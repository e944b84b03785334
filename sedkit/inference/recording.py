"""Audio on its way through a front end."""

from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sedkit.core.errors import InputError
from sedkit.features.frontend import Frontend
from sedkit.inference.transfer import TransferFrontend
from sedkit.inference.windows import Matrix
from sedkit.io.audio import AudioStream, open_audio

Audio = str | PathLike[str] | tuple[ArrayLike, int]


class Recording:
    """`heard` is told the seconds in each block, as that is read."""

    def __init__(self, audio: Audio, heard: Callable[[float], object] = lambda _: None) -> None:
        self.audio, self.heard, self.stream = audio, heard, opened(audio)
        self.rate, self.samples_read = self.stream.rate, 0

    @property
    def duration(self) -> float:
        """Known only once the features have been read, since headers can be wrong."""
        return self.samples_read / self.rate

    def features(self, frontend: Frontend | TransferFrontend, apart: bool) -> list[Iterator[Matrix]]:
        """One stream for the mix of the channels, or one for each."""
        signals = [self._counted()]
        if apart and self.stream.channels > 1:
            # A pass for each channel keeps memory flat.
            passes = signals + [opened(self.audio).blocks for _ in range(1, self.stream.channels)]
            signals = [one_channel(blocks, channel) for channel, blocks in enumerate(passes)]
        return [frontend.stream(signal, self.rate) for signal in signals]

    def _counted(self) -> Iterator[Matrix]:
        for block in self.stream.blocks:
            yield block
            self.samples_read += len(block)
            self.heard(len(block) / self.rate)


def opened(audio: Audio) -> AudioStream:
    if isinstance(audio, str | PathLike):
        return open_audio(Path(audio))
    if not isinstance(audio, tuple) or len(audio) != 2:
        raise InputError("audio must be a path, or a tuple of samples and their rate")
    samples: Any = np.atleast_1d(audio[0])
    if not samples.size:
        raise InputError("the audio holds no samples")
    channels = samples.shape[1] if samples.ndim == 2 else 1
    return AudioStream(audio[1], channels, len(samples), iter([samples]))


def one_channel(blocks: Iterator[Matrix], channel: int) -> Iterator[Matrix]:
    return (block[:, channel] for block in blocks)
