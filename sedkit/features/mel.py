"""Triangular mel filters, as (bands, size // 2 + 1) weights on the bins of an FFT of that size."""

import numpy as np
from numpy.typing import NDArray

from sedkit.core.errors import InputError
from sedkit.core.settings.features import FeatureSettings

Doubles = NDArray[np.float64]

# Slaney's scale: 15 mels in equal steps up to 1 kHz, then 27 mels to each factor of 6.4.
KNEE_HZ, KNEE_MELS, LOG_STEP = 1000.0, 15.0, np.log(6.4) / 27


def slaney_filters(settings: FeatureSettings, size: int) -> Doubles:
    """Triangles in hertz with unit area: librosa's default."""
    ends = np.array([settings.low_hz, settings.top_hz]) / KNEE_HZ
    low, high = KNEE_MELS * np.minimum(ends, 1) + np.log(np.maximum(ends, 1)) / LOG_STEP
    mels = np.linspace(low, high, settings.bands + 2)
    corners = KNEE_HZ * np.where(mels < KNEE_MELS, mels / KNEE_MELS, np.exp((mels - KNEE_MELS) * LOG_STEP))
    triangles = _triangles(corners, np.fft.rfftfreq(size, 1 / settings.sample_rate))
    return triangles * (2 / (corners[2:] - corners[:-2]))[:, None]


def kaldi_filters(settings: FeatureSettings, size: int) -> Doubles:
    """Triangles of height 1 on the scale log(1 + hertz / 700)."""
    low, high = np.log1p(np.array([settings.low_hz, settings.top_hz]) / 700)
    bins = np.log1p(np.fft.rfftfreq(size, 1 / settings.sample_rate) / 700)
    return _triangles(np.linspace(low, high, settings.bands + 2), bins)


def _triangles(corners: Doubles, bins: NDArray[np.floating]) -> Doubles:
    bands = len(corners) - 2
    triangles = np.array([np.interp(bins, corners[band : band + 3], [0, 1, 0]) for band in range(bands)])
    if empty := np.count_nonzero(triangles.max(axis=1) < 1e-9):
        raise InputError(
            f"features.bands: {empty} of the {bands} bands fall between the spectrum's {len(bins)} bins; "
            "use fewer bands or a longer window"
        )
    return triangles
