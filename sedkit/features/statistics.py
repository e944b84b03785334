"""Statistics of short-time descriptors over long windows (Wang's thesis proposal, section 3.1).

The thesis took openSMILE's 6,669 `emo_large` features. These are fewer, and of the same sort.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.fft

from sedkit.core.settings.features import FeatureSettings
from sedkit.features.deltas import stream_deltas
from sedkit.features.framing import Floats, Framing
from sedkit.features.mel import slaney_filters

CEPSTRA = 13
DESCRIPTORS = ("energy", "crossings", "pitch", "voicing", "centroid", "spread", "rolloff", "flatness", "flux")
STATISTICS = (
    *("mean", "deviation", "skewness", "kurtosis", "slope", "curvature"),
    *("minimum", "lower_quartile", "median", "upper_quartile", "maximum", "peak_position"),
)
PITCH_HZ = (60, 1000)
VOICED = 0.5  # the least autocorrelation that counts as a pitch
FLOOR = 1e-10


class WindowStatistics:
    """Columns run over `STATISTICS`, then [static, delta, delta-delta], then cepstra and `DESCRIPTORS`."""

    def __init__(self, settings: FeatureSettings) -> None:
        step = settings.short_hop
        self.descriptors = Descriptors(settings)
        self.framing = Framing(settings.window // step, settings.hop // step, settings.centred)
        self.dim = len(STATISTICS) * 3 * self.descriptors.dim

    def stream(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for stretch in self.framing.stretches(stream_deltas(self.descriptors.stream(blocks)), 8):
            yield summarise(self.framing.view(stretch))


class Descriptors:
    """Cepstra, then `DESCRIPTORS`, of 40 ms windows every 10 ms. Frequencies are in kHz."""

    def __init__(self, settings: FeatureSettings) -> None:
        self.rate = settings.sample_rate
        self.framing = Framing(4 * settings.short_hop, settings.short_hop, True)
        self.taper = np.hanning(self.framing.window + 1)[:-1].astype(np.float32)
        self.lags = np.arange(max(self.rate // PITCH_HZ[1], 1), self.rate // PITCH_HZ[0] + 2)
        # Long enough that the autocorrelation does not wrap round at those lags.
        self.size = 1 << (self.framing.window + int(self.lags[-1])).bit_length()
        self.filters = slaney_filters(settings, self.size).T.astype(np.float32)
        self.khz = np.fft.rfftfreq(self.size, 1000 / self.rate).astype(np.float32)
        self.dim = min(CEPSTRA, settings.bands) + len(DESCRIPTORS)

    def stream(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        previous = None
        for stretch in self.framing.stretches(blocks, 64):
            frames = self.framing.view(stretch)
            frames = frames - frames.mean(axis=1, keepdims=True)
            power = np.abs(scipy.fft.rfft(frames * self.taper, self.size)) ** 2
            logmel = np.log(np.maximum(power @ self.filters, FLOOR))
            change = np.diff(logmel, axis=0, prepend=logmel[:1] if previous is None else previous)
            previous = logmel[-1:]
            columns = [
                scipy.fft.dct(logmel, norm="ortho")[:, :CEPSTRA],
                np.log(np.maximum(np.mean(frames**2, axis=1), FLOOR)),
                np.diff(frames < 0, axis=1).mean(axis=1),
                *self._pitch(power),
                *self._shape(power + np.float32(FLOOR)),
                np.sqrt(np.mean(change**2, axis=1)),
            ]
            yield np.column_stack(columns).astype(np.float32)

    def _pitch(self, power: Floats) -> tuple[Floats, Floats]:
        """The highest peak of the autocorrelation. The taper lowers later ones, which avoids sub-octaves."""
        correlation = scipy.fft.irfft(power)[:, : self.lags[-1] + 2]
        correlation /= correlation[:, :1] + FLOOR
        left, middle, right = (correlation[:, self.lags + shift] for shift in (-1, 0, 1))
        peaks = np.where((middle > left) & (middle >= right), middle, 0)
        voicing = peaks.max(axis=1)
        return np.where(voicing > VOICED, self.rate / 1000 / self.lags[peaks.argmax(axis=1)], 0), voicing

    def _shape(self, power: Floats) -> tuple[Floats, ...]:
        share = power / power.sum(axis=1, keepdims=True)
        centroid = share @ self.khz
        spread = np.sqrt(np.sum(share * (self.khz - centroid[:, None]) ** 2, axis=1))
        rolloff = self.khz[np.argmax(share.cumsum(axis=1) >= 0.85, axis=1)]
        return centroid, spread, rolloff, np.exp(np.log(power).mean(axis=1)) / power.mean(axis=1)


def summarise(windows: Floats) -> Floats:
    """(windows, tracks, length) to (windows, `STATISTICS` * tracks). Time runs from -1 to 1 in a window."""
    values = np.ascontiguousarray(windows, dtype=np.float64)
    length = values.shape[-1]
    time = np.linspace(-1, 1, length)
    bend = time**2 - np.mean(time**2)
    mean = values.mean(axis=-1)
    centred = values - mean[..., None]
    squares = centred**2
    variance = squares.mean(axis=-1)
    # A flat track has no shape, only rounding noise.
    scale = np.where(variance > FLOOR, variance, np.inf)
    ordered = np.sort(windows, axis=-1)
    places = np.linspace(0, length - 1, 5)
    quartiles = [ordered[..., int(p)] * (1 - p % 1) + ordered[..., int(np.ceil(p))] * (p % 1) for p in places]
    statistics = [
        mean,
        np.sqrt(variance),
        np.einsum("wtl,wtl->wt", squares, centred) / length / scale**1.5,
        np.einsum("wtl,wtl->wt", squares, squares) / length / scale**2,
        centred @ time / (time @ time),
        centred @ bend / max(bend @ bend, FLOOR),
        *quartiles,
        time[values.argmax(axis=-1)],
    ]
    return np.concatenate(statistics, axis=1, dtype=np.float32)
