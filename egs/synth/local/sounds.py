"""Six families of sound. Each call draws a new member."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

RATE = 16000


def times(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE)) / RATE


def coloured_noise(rng: Generator, length: int, gain: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`gain` maps frequencies in hertz to amplitudes."""
    size = 1 << (length - 1).bit_length()  # other sizes are slow to transform
    spectrum = np.fft.rfft(rng.standard_normal(size)) * gain(np.fft.rfftfreq(size, 1 / RATE))
    return np.fft.irfft(spectrum)[:length]


def band(rng: Generator, length: int, centre: float, octaves: float) -> np.ndarray:
    return coloured_noise(rng, length, lambda hz: np.exp(-0.5 * (np.log2((hz + 1) / centre) / octaves) ** 2))


def harmonics(pitch: np.ndarray, count: int, slope: float) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    return np.sum([np.sin(number * phase) / number**slope for number in range(1, count + 1)], axis=0)


def knock(rng: Generator) -> np.ndarray:
    t = times(rng.uniform(0.15, 0.3))
    modes = sum(np.sin(2 * np.pi * hz * t) for hz in rng.uniform(200, 1100, 5))
    return (modes + rng.standard_normal(len(t)) * np.exp(-t / 0.01) * 3) * np.exp(-2 * t / t[-1])


def chirp(rng: Generator) -> np.ndarray:
    t = times(rng.uniform(0.2, 0.5))
    return harmonics(np.geomspace(rng.uniform(1800, 2600), rng.uniform(3600, 5000), len(t)), 1, 0)


def motor(rng: Generator) -> np.ndarray:
    t = times(rng.uniform(1.5, 4.0))
    pitch = rng.uniform(70, 130) * (1 + 0.03 * np.sin(2 * np.pi * rng.uniform(0.2, 1) * t))
    return harmonics(pitch, 12, rng.uniform(0.4, 1.0))


def steam(rng: Generator) -> np.ndarray:
    return band(rng, len(times(rng.uniform(1.5, 4.0))), rng.uniform(4000, 6500), rng.uniform(0.25, 0.5))


def alarm(rng: Generator) -> np.ndarray:
    return harmonics(np.full(len(times(rng.uniform(0.2, 0.45))), rng.uniform(900, 1500)), 3, 1.0)


def bleat(rng: Generator) -> np.ndarray:
    t = times(rng.uniform(0.4, 0.9))
    shake = np.sin(2 * np.pi * rng.uniform(6, 10) * t)
    return harmonics(rng.uniform(280, 450) * (1 + 0.06 * shake - 0.15 * t), 8, 0.6) * (1 + 0.3 * shake)


# A family, and how many times it sounds in a row at most: transient, continuous and intermittent sounds.
FAMILIES = {
    "Knock": (knock, 1),
    "Chirp": (chirp, 1),
    "Motor": (motor, 1),
    "Steam": (steam, 1),
    "Alarm": (alarm, 4),
    "Bleat": (bleat, 3),
}


def at_unit_power(samples: np.ndarray) -> np.ndarray:
    return samples / np.sqrt(np.mean(np.square(samples)))


def faded(samples: np.ndarray) -> np.ndarray:
    steps = np.arange(len(samples))
    return at_unit_power(samples * np.minimum(np.minimum(steps, steps[::-1]) / (0.005 * RATE), 1))
