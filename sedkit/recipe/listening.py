"""What recordings tell without their labels: how high their sounds reach, and how long they last."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median, median_high

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sedkit.core.clips import Clip, Segment
from sedkit.core.errors import InputError
from sedkit.io.audio import open_audio, read_audio

logger = logging.getLogger(__name__)

MOST_EXCERPTS = 120
EXCERPT_SAMPLES = 1 << 18
SMOOTHING = 3  # frames and bins, so that noise seldom passes for a sound
STANDING_OUT = 10.0  # times the background's power
BURST_RANGE = 20.0  # a burst lasts while it is within this factor of the strong frames
COVERED = 95  # percent of the excerpts


@dataclass(frozen=True)
class Heard:
    """A figure is None if no recording could be read, or nothing stands out from the background."""

    rate: int | None = None  # of the median recording
    top_hz: float | None = None
    burst_seconds: float | None = None
    clip_seconds: Sequence[float] = ()


def listen(clips: Sequence[Clip]) -> Heard:
    """To a bounded number of excerpts, so that a large corpus takes no longer than a small one."""
    rates, tops, bursts, lengths = [], [], [], []
    for clip in clips[:: len(clips) // MOST_EXCERPTS + 1]:
        try:
            segment = segment_of(clip)
            for samples, rate in excerpts(clip.audio, segment, MOST_EXCERPTS // len(clips)):
                rates.append(rate)
                window = shortest_window(rate)
                if len(samples) >= window:
                    spectrogram = Spectrogram(samples, window)
                    tops.append(spectrogram.top_bin() * rate / window)
                    bursts.append(spectrogram.burst_frames() * (window // 2) / rate)
            lengths.append(segment.end - segment.start)
        except InputError as error:
            logger.warning("not listened to: %s", error)
    tops, bursts = list(filter(None, tops)), list(filter(None, bursts))
    return Heard(
        median_high(rates) if rates else None,
        float(np.percentile(tops, COVERED)) if tops else None,
        median(bursts) if bursts else None,
        lengths,
    )


def shortest_window(rate: int) -> int:
    """Samples: few enough for a bird's note or a bat's pulse, and enough to tell their pitch."""
    return max(min(round(0.016 * rate), 512), 2)


def segment_of(clip: Clip) -> Segment:
    """The clip's part of its recording, going by the file's header if that is all of it."""
    if clip.segment:
        return clip.segment
    stream = open_audio(clip.audio)
    return Segment(clip.id, 0.0, stream.most_frames / stream.rate)


def excerpts(audio: str, segment: Segment, most: int) -> Iterator[tuple[NDArray[np.float32], int]]:
    """At least one, spread evenly over the segment."""
    duration = segment.end - segment.start
    seconds = min(EXCERPT_SAMPLES / open_audio(audio).rate, duration)
    count = max(min(most, int(duration / seconds)), 1)
    for index in range(count):
        start = segment.start + (index + 0.5) * (duration - seconds) / count
        samples, rate = read_audio(audio, start, start + seconds)
        yield samples.mean(axis=1), rate


class Spectrogram:
    def __init__(self, samples: NDArray[np.float32], window: int) -> None:
        from scipy.ndimage import uniform_filter  # slow to import

        frames = sliding_window_view(samples, window)[:: window // 2] * np.hanning(window)
        power = uniform_filter(np.abs(np.fft.rfft(frames)) ** 2, SMOOTHING)
        self.background = np.percentile(power, 30, axis=0)
        # Lossy codecs switch whole bands off and on, and edited files hold digital silence.
        self.usual = max(np.median(self.background), power.max() * 1e-9, 1e-30)
        ratios = power / np.maximum(self.background, self.usual / 2)
        self.strengths = np.where(ratios > STANDING_OUT, ratios, 0)

    def top_bin(self) -> int:
        """Of the sounds that come and go, or of steady ones such as insects', whichever reach higher."""
        totals = np.cumsum(self.strengths.sum(axis=0))
        steady = np.flatnonzero(self.background > STANDING_OUT * self.usual)
        return int(max(np.searchsorted(totals, 0.9 * totals[-1]), steady.max(initial=0)))

    def burst_frames(self) -> int:
        """Half of the sounding time is in longer bursts. A plain median would be that of the clicks."""
        strength = self.strengths.sum(axis=1)
        if not strength.any():
            return 0
        sounding = strength > np.percentile(strength[strength > 0], 90) / BURST_RANGE
        lengths = np.sort(np.diff(np.flatnonzero(np.diff(sounding, prepend=False, append=False)))[::2])
        return int(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])
