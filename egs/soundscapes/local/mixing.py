"""One soundscape. The order of the random draws defines the benchmark, so it must not change."""

from dataclasses import dataclass

import numpy as np
from sources import SUSTAINED, Sound, Span

from sedkit import Event

CLIP_SECONDS = 10
CHANCE_OF_CLASSES = [0.03, 0.47, 0.37, 0.13]  # of none, one, two and three in a clip
DB_ABOVE_BACKGROUND = 3, 21
PEAK_DB = -18, -1


def rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(samples)))) + 1e-9


@dataclass(frozen=True)
class Mixer:
    sounds: dict[str, list[Sound]]
    ambience: list[np.ndarray]
    rate: int
    rng: np.random.Generator

    def soundscape(self) -> tuple[np.ndarray, list[Event]]:
        mix, events = self.background(CLIP_SECONDS * self.rate), []
        count = self.rng.choice(len(CHANCE_OF_CLASSES), p=CHANCE_OF_CLASSES)
        for label in map(str, self.rng.choice(sorted(self.sounds), count, replace=False)):
            events += [Event(a / self.rate, b / self.rate, label) for a, b in self.place(label, mix)]
        return mix * (self.gain(*PEAK_DB) / np.abs(mix).max()), sorted(events)

    def gain(self, least_db: float, most_db: float) -> float:
        return 10 ** (self.rng.uniform(least_db, most_db) / 20)

    def background(self, length: int) -> np.ndarray:
        """A field recording played to and fro, with coloured noise, at unit power."""
        rng = self.rng
        place = self.ambience[rng.integers(len(self.ambience))]
        looped = np.resize(np.concatenate([place, place[::-1]]), length + len(place))
        field = looped[rng.integers(len(place)) :][:length]
        spectrum = np.fft.rfft(rng.standard_normal(length))
        noise = np.fft.irfft(spectrum / (np.arange(len(spectrum)) + 500.0) ** rng.uniform(0.3, 1.0), length)
        mix = field / rms(field) + rng.uniform(0.2, 1.0) * noise / rms(noise)
        return (mix / rms(mix)).astype(np.float32)

    def place(self, label: str, mix: np.ndarray) -> list[Span]:
        """Add one or two excerpts of one recording, half a second or more apart, and say where they sound."""
        source = self.sounds[label][self.rng.integers(len(self.sounds[label]))]
        taken: list[Span] = []
        heard, apart = [], self.rate // 2
        for _ in range(self.rng.integers(1, 3)):
            piece, spans = self.excerpt(source, label in SUSTAINED)
            start = int(self.rng.integers(len(mix) - len(piece) + 1))
            end = start + len(piece)
            if not any(start < b + apart and a < end + apart for a, b in taken):
                taken.append((start, end))
                level = rms(np.concatenate([piece[a:b] for a, b in spans]))
                mix[start:end] += piece * (self.gain(*DB_ABOVE_BACKGROUND) / level)
                heard += [(start + a, start + b) for a, b in spans]
        return heard

    def excerpt(self, source: Sound, sustained: bool) -> Sound:
        """1.5 to 5 s of a sustained sound, or up to three spans in a row of any other, faded over 10 ms."""
        rng = self.rng
        if sustained:
            first, last = source.spans[0]
            length = min(last - first, int(rng.uniform(1.5, 5.0) * self.rate))
            start = first + rng.integers(last - first - length + 1)
            chosen = [(start, start + length)]
        else:
            index = rng.integers(len(source.spans))
            chosen = source.spans[index : index + rng.integers(1, 4)]
        start, end = chosen[0][0], chosen[-1][1]
        piece, fade = source.samples[start:end].copy(), np.linspace(0, 1, self.rate // 100, dtype=np.float32)
        piece[: len(fade)] *= fade
        piece[-len(fade) :] *= fade[::-1]
        return Sound(piece, [(a - start, b - start) for a, b in chosen])
