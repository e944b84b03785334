"""Audio of any rate and channel count to frames of features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import soxr
from numpy.typing import ArrayLike

from sedkit.core.errors import InputError
from sedkit.core.grid import FrameGrid
from sedkit.core.settings.features import FeatureSettings
from sedkit.features.deltas import stream_deltas
from sedkit.features.framing import Floats, Framing
from sedkit.features.waveform import Waveform

if TYPE_CHECKING:
    from sedkit.features.filterbanks import Filterbank
    from sedkit.features.statistics import WindowStatistics

PIECE = 1 << 18  # samples converted at once, however long a block is
MOST_CHANNELS = 1024  # libsndfile's limit
# A damaged header that says 1 Hz would turn a small file into days of audio.
MOST_UPSAMPLING, MOST_DOWNSAMPLING = 128, 4096


class Frontend:
    """Samples are (n,) or (n, channels): floats with full scale at 1, or signed integers.

    Channels are averaged. For `channels: each`, pass one channel at a time.
    """

    def __init__(self, settings: FeatureSettings) -> None:
        self.settings = settings
        self._static = _extractor(settings)
        self.grid = grid_of(settings)
        self.dim = self._static.dim * (settings.deltas + 1)

    def __call__(self, samples: ArrayLike, rate: int) -> Floats:
        """(frames, dim). There is at least one frame, unless there are no samples."""
        return np.concatenate([np.empty((0, self.dim), np.float32), *self.stream([samples], rate)])

    def stream(self, blocks: Iterable[ArrayLike], rate: int) -> Iterator[Floats]:
        """The same frames as one call on the joined blocks gives, some at a time, in bounded memory."""
        if not 0 < rate < np.inf:
            raise InputError(f"the sample rate must be positive, not {rate}")
        if not 1 / MOST_UPSAMPLING <= rate / self.settings.sample_rate <= MOST_DOWNSAMPLING:
            raise InputError(f"a sample rate of {rate} Hz is too far from {self.settings.sample_rate} Hz")
        signal = _mono(blocks)
        if rate != self.settings.sample_rate:
            signal = _resampled(signal, rate, self.settings.sample_rate)
        frames = self._static.stream(signal)
        for block in stream_deltas(frames, self.settings.deltas) if self.settings.deltas else frames:
            if not np.isfinite(block).all():
                raise InputError("the audio has samples that are NaN, infinite or far beyond full scale")
            yield block


def grid_of(settings: FeatureSettings) -> FrameGrid:
    """Of any kind of features, without loading what computes them."""
    step = settings.short_hop if settings.kind == "statistics" else 1
    centred = settings.centred or settings.kind in ("waveform", "transfer")
    framing = Framing(settings.window // step, settings.hop // step, centred)
    return FrameGrid(settings.sample_rate, settings.hop, framing.origin * step)


def _extractor(settings: FeatureSettings) -> Filterbank | WindowStatistics | Waveform:
    """Imported here, since numba is slow to load and a waveform needs none."""
    if settings.kind in ("external", "transfer"):
        raise InputError(
            f"features.kind is '{settings.kind}', so features cannot be computed from audio alone"
        )
    _refuse_huge(settings)
    if settings.kind == "statistics":
        from sedkit.features.statistics import WindowStatistics

        return WindowStatistics(settings)
    if settings.kind == "waveform":
        return Waveform(settings.hop)
    from sedkit.features.filterbanks import Filterbank

    return Filterbank(settings)


def _refuse_huge(settings: FeatureSettings) -> None:
    """Settings may come from a stranger's model file."""
    most = {"sample_rate": 1 << 22, "hop": 1 << 18}
    if settings.kind != "waveform":
        most |= {
            "window": min(1 << 20, 1024 * settings.hop),
            "bands": min(4096, (1 << 25) // settings.window),
        }
    for name, limit in most.items():
        if (value := getattr(settings, name)) > limit:
            raise InputError(f"features.{name} is {value}; with the other settings it can be {limit} at most")


def _mono(blocks: Iterable[ArrayLike]) -> Iterator[Floats]:
    for block in map(np.asarray, blocks):
        samples = block[:, None] if block.ndim == 1 else block
        if samples.ndim != 2 or not 0 < samples.shape[1] <= MOST_CHANNELS:
            raise InputError(f"samples must have shape (n,) or (n, channels), not {block.shape}")
        if samples.dtype.kind != "f" and samples.dtype not in (np.int16, np.int32):
            raise InputError(f"samples must be floats, int16 or int32, not {samples.dtype}")
        full_scale = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max + 1
        divisor = full_scale * samples.shape[1]
        for start in range(0, len(samples), PIECE):
            # Adding columns is many times faster than a mean over a short last axis.
            first, *others = samples[start : start + PIECE].astype(np.float32, copy=False).T
            total = sum(others, first)
            yield np.ascontiguousarray(total) if divisor == 1 else total * np.float32(1 / divisor)


def _resampled(blocks: Iterable[Floats], rate: int, new_rate: int) -> Iterator[Floats]:
    resampler = soxr.ResampleStream(rate, new_rate, 1, dtype="float32", quality="HQ")
    any_in = any_out = False
    for block in blocks:
        resampled = resampler.resample_chunk(block)
        any_in, any_out = True, any_out or len(resampled) > 0
        yield resampled
    rest = resampler.resample_chunk(np.empty(0, np.float32), last=True)
    # Audio shorter than one new sample still gets its frame.
    yield np.zeros(1, np.float32) if any_in and not any_out and not len(rest) else rest
