"""A stretch of audio as a spectrogram to see, and as an MP3 to hear."""

import io
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

COLUMNS, BANDS = 960, 144
WINDOW_SECONDS = 0.025
RANGE_DB = 70
LONGEST_HEARD = 120.0  # seconds; a longer stretch is only seen
MP3_RATES = (16000, 22050, 24000, 32000, 44100, 48000)
RAMP = np.array([(8, 10, 30), (40, 30, 100), (125, 45, 125), (215, 80, 85), (250, 165, 70), (255, 248, 200)])


class Sound(NamedTuple):
    jpeg: bytes
    top_hz: float
    mp3: bytes | None


def height_of(hertz: np.ndarray | float, top_hz: float) -> np.ndarray:
    """From 0 to 1, on the mel scale."""
    return np.log1p(hertz / np.float64(700)) / np.log1p(top_hz / 700)


def sound_of(blocks: Iterable[np.ndarray], rate: int, seconds: float) -> Sound:
    """From blocks of (samples, channels) that last this long together. Memory is flat in the length."""
    mono: Iterable[np.ndarray] = (block.mean(axis=1) for block in blocks)
    mp3 = None
    if seconds <= LONGEST_HEARD:
        mono = list(mono)
        mp3 = _mp3(np.concatenate(mono), rate)
    return Sound(_jpeg(band_powers(mono, rate, max(round(seconds * rate), 1))), rate / 2, mp3)


def band_powers(blocks: Iterable[np.ndarray], rate: int, samples: int) -> np.ndarray:
    """(columns, bands). A column keeps the loudest of its frames, so that a short call shows in an hour."""
    size = 1 << max(round(WINDOW_SECONDS * rate) - 1, 15).bit_length()
    hop = int(np.clip(samples // COLUMNS, 1, size // 2))
    window, power = np.hanning(size).astype(np.float32), np.zeros((min(COLUMNS, samples), size // 2 + 1))
    pending, done = np.zeros(size // 2, np.float32), 0  # frames are centred
    for block in _padded(blocks, size // 2):
        pending = np.concatenate([pending, block])
        if len(pending) >= size:
            frames = sliding_window_view(pending, size)[::hop]
            columns = np.minimum(
                (done + np.arange(len(frames))) * hop * len(power) // samples, len(power) - 1
            )
            columns, firsts = np.unique(columns, return_index=True)
            loudest = np.maximum.reduceat(np.abs(np.fft.rfft(frames * window)) ** 2, firsts)
            power[columns] = np.maximum(power[columns], loudest)
            pending, done = pending[len(frames) * hop :], done + len(frames)
    heights = height_of(np.fft.rfftfreq(size, 1 / rate), rate / 2)
    lowest = np.rint(np.interp(np.arange(BANDS) / BANDS, heights, np.arange(len(heights)))).astype(int)
    return np.maximum.reduceat(power, lowest, axis=1)


def _padded(blocks: Iterable[np.ndarray], zeros: int) -> Iterable[np.ndarray]:
    yield from blocks
    yield np.zeros(zeros, np.float32)


def _jpeg(power: np.ndarray) -> bytes:
    level = 10 * np.log10(power.T[::-1] + 1e-12)
    floor = max(np.percentile(level, 10), level.max() - RANGE_DB)
    shade = (level - floor) / max(level.max() - floor, 20)
    colours = [np.interp(shade, np.linspace(0, 1, len(RAMP)), channel) for channel in RAMP.T]
    stream = io.BytesIO()
    Image.fromarray(np.dstack(colours).astype(np.uint8)).save(stream, "JPEG", quality=80)
    return stream.getvalue()


def _mp3(samples: np.ndarray, rate: int) -> bytes | None:
    """Every browser plays it, and unlike Ogg it is the same bytes each time. Quiet audio is made louder."""
    if "MP3" not in soundfile.available_formats():
        return None
    heard = next((known for known in MP3_RATES if known >= rate), MP3_RATES[-1])
    samples = samples if heard == rate else soxr.resample(samples, rate, heard)
    stream = io.BytesIO()
    soundfile.write(stream, samples * (0.7 / max(np.abs(samples).max(initial=0), 0.007)), heard, format="MP3")
    return stream.getvalue()
