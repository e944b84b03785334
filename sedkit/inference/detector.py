"""From audio to events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.features.frontend import Frontend
from sedkit.inference.model import Model
from sedkit.inference.transfer import TransferFrontend
from sedkit.io.audio import stream_audio

Audio = str | PathLike[str] | tuple[ArrayLike, int]


class Detector:
    """Audio is a file's path, or `(samples, rate)` with samples of shape (n,) or (n, channels)."""

    def __init__(self, model: Model) -> None:
        self.model = model
        features, device = model.description.features, next(model.network.parameters()).device
        self.frontend = (
            TransferFrontend.from_stored(features, model.sources, device)
            if model.sources
            else Frontend(features)
        )

    @classmethod
    def load(cls, path: str | Path, device: str | None = None) -> Detector:
        return cls(Model.load(path, device))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.model.description.vocabulary.classes

    def detect(self, audio: Audio) -> list[Event]:
        """The events, by onset."""
        return self.model.decode([self.scores(audio)])[0].events

    def scores(self, audio: Audio) -> Scores:
        """The probabilities of each frame, and of the whole clip's tags."""
        rate, blocks = opened(audio)
        first = next(stream := blocks())
        if not first.size:
            raise InputError("the audio holds no samples")
        samples = 0

        def counted(stream: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
            nonlocal samples
            for block in stream:
                samples += len(block)
                yield block

        signals: list[Iterable[np.ndarray]] = [counted(chain([first], stream))]
        if self.model.description.features.channels == "each" and first.ndim == 2:
            # One pass for each channel keeps memory flat.
            passes = signals + [blocks() for _ in range(1, first.shape[1])]
            signals = [one_channel(signal, channel) for channel, signal in enumerate(passes)]
        (outputs,) = self.model.outputs([[self.frontend.stream(signal, rate) for signal in signals]])
        return self.model.scores(outputs, samples / rate)


def opened(audio: Audio) -> tuple[int, Callable[[], Iterator[np.ndarray]]]:
    """The rate, and a way to go through the samples, in blocks, as often as is needed."""
    if isinstance(audio, str | PathLike):
        path = Path(audio)
        return stream_audio(path)[0], lambda: stream_audio(path)[1]
    if not isinstance(audio, tuple) or len(audio) != 2:
        raise InputError("audio must be a path, or a tuple of samples and their rate")
    samples = np.asarray(audio[0])
    return audio[1], lambda: iter([samples])


def one_channel(blocks: Iterable[np.ndarray], channel: int) -> Iterator[np.ndarray]:
    return (block[:, channel] for block in blocks)
