"""Logarithms of mel band powers, in librosa's manner or in Kaldi's."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from sedkit.core.settings.features import FeatureSettings
from sedkit.features.framing import Floats, Framing
from sedkit.features.kernel import band_powers, fast_size, frame_means, make_plan
from sedkit.features.mel import kaldi_filters, slaney_filters

LOGMEL_FLOOR = 1e-10  # just under the noise of 16-bit audio
KALDI_FLOOR = float(np.finfo(np.float32).eps)
KALDI_SCALE = 32768  # Kaldi takes samples as 16-bit integers
KEPT = np.float32(1 - 0.97)  # what pre-emphasis leaves of a constant


class Filterbank:
    """The `logmel` and `fbank` kinds, from one channel at the settings' rate."""

    def __init__(self, settings: FeatureSettings) -> None:
        self.dim = settings.bands
        self.framing = Framing(settings.window, settings.hop, settings.centred)
        self.kaldi = settings.kind == "fbank"
        if self.kaldi:
            taper = KALDI_SCALE * np.hanning(settings.window) ** 0.85  # Povey's window
            filters = kaldi_filters(settings, 1 << (settings.window - 1).bit_length())
        else:
            taper = np.hanning(settings.window + 1)[:-1]
            filters = slaney_filters(settings, fast_size(settings.window))
        self.taper, self.filters, self.plan = taper, filters, make_plan(taper, filters)
        self.floor = np.float32(KALDI_FLOOR if self.kaldi else LOGMEL_FLOOR)

    def stream(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        window, hop = self.framing.window, self.framing.hop
        for stretch in self.framing.stretches(blocks, 512):
            frames = (len(stretch) - window) // hop + 1
            levels = np.zeros(frames, np.float32)
            if self.kaldi:
                stretch, levels = _emphasised(stretch), KEPT * frame_means(frames, stretch, window, hop)
            powers = np.empty((frames, self.dim), np.float32)
            band_powers(stretch, hop, levels, self.plan, powers)
            yield np.log(np.maximum(powers, self.floor, out=powers), out=powers)

    def basis(self) -> NDArray[np.float64]:
        """(2 * bins, window): all that comes before the power, as one matrix. Real parts are first."""
        bins, window = self.filters.shape[1], len(self.taper)
        waves = self.taper * np.exp(-1j * np.pi * np.outer(np.arange(bins), np.arange(window)) / (bins - 1))
        basis = np.vstack([waves.real, waves.imag])
        if self.kaldi:
            basis[:, :-1] -= (1 - KEPT) * basis[:, 1:]
            basis -= basis.mean(axis=1, keepdims=True)
        return basis


def _emphasised(samples: Floats) -> Floats:
    """Kaldi does this to each frame. That differs only in a frame's first sample, where the taper is 0."""
    result = np.zeros_like(samples)
    np.subtract(samples[1:], samples[:-1], out=result[1:])
    result[1:] += KEPT * samples[:-1]  # in this order, a constant offset cancels exactly
    return result
