"""Logarithms of mel band powers, in librosa's manner or in Kaldi's."""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.fft

from sedkit.core.settings.features import FeatureSettings
from sedkit.features.framing import Floats, Framing
from sedkit.features.mel import kaldi_filters, slaney_filters

LOGMEL_FLOOR = 1e-10  # just under the noise of 16-bit audio
KALDI_FLOOR = float(np.finfo(np.float32).eps)
KALDI_SCALE = 32768  # Kaldi takes samples as 16-bit integers
PREEMPHASIS = 0.97


class Filterbank:
    def __init__(self, settings: FeatureSettings) -> None:
        self.dim = settings.bands
        self.framing = Framing(settings.window, settings.hop, settings.centred)
        self.kaldi = settings.kind == "fbank"
        if self.kaldi:
            self.size = 1 << (settings.window - 1).bit_length()
            taper = KALDI_SCALE * np.hanning(settings.window) ** 0.85
            filters = kaldi_filters(settings, self.size)
        else:
            self.size = settings.window
            taper = np.hanning(settings.window + 1)[:-1]
            filters = slaney_filters(settings, self.size)
        self.taper, self.filters = taper.astype(np.float32), filters.T.astype(np.float32)

    def stream(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for stretch in self.framing.stretches(blocks, max(65536 // self.size, 1)):
            frames = self.framing.view(stretch)
            if self.kaldi:
                frames = frames - frames.mean(axis=1, keepdims=True)
                frames[:, 1:] -= PREEMPHASIS * frames[:, :-1]
            spectrum = scipy.fft.rfft(frames * self.taper, self.size)
            power = (spectrum.real**2 + spectrum.imag**2) @ self.filters
            yield np.log(np.maximum(power, KALDI_FLOOR if self.kaldi else LOGMEL_FLOOR))
