"""Generated audio, and corpora of it for egs/synth."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from timing import Bench

from sedkit import Event
from sedkit.io.event_tables import format_events

RATE = 16000


def noise(seconds: float, rng: np.random.Generator, rate: int = RATE) -> np.ndarray:
    """Its level changes ten times a second."""
    levels = np.repeat(rng.uniform(0.01, 0.2, round(10 * seconds)).astype(np.float32), rate // 10)
    return levels * rng.standard_normal(len(levels), np.float32)


def class_names(count: int) -> list[str]:
    return [f"class_{number}" for number in range(count)]


def two_events(number: int, classes: int) -> list[Event]:
    """For a clip of 2 s or more."""
    return [Event(0.2, 1.2, f"class_{number % classes}"), Event(0.7, 1.7, f"class_{(number + 1) % classes}")]


class Clips(NamedTuple):
    number: int
    seconds: int  # of each
    rate: int = RATE
    channels: int = 1
    suffix: str = "wav"

    def __str__(self) -> str:
        length = f"{self.seconds / 60:g} min" if self.seconds >= 60 else f"{self.seconds} s"
        form = f"{self.rate / 1000:g} kHz {'stereo ' * (self.channels == 2)}{self.suffix}"
        return f"{self.number} × {length} of {form}"

    def sized(self, bench: Bench) -> "Clips":
        return self._replace(number=bench.size(self.number, 2), seconds=bench.size(self.seconds, 10))

    def write(self, folder: Path, seed: int = 0) -> list[Path]:
        """Each file repeats a second of its own, at changing levels, which is quick to make."""
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{seed}_{number:04}.{self.suffix}" for number in range(self.number)]
        for number, path in enumerate(paths):
            rng = np.random.default_rng([seed, number])
            second = np.column_stack([noise(1, rng, self.rate) for _ in range(self.channels)])
            with soundfile.SoundFile(path, "w", self.rate, self.channels) as sound:
                for level in rng.uniform(0.1, 0.8, self.seconds).tolist():
                    sound.write(level * second)
        return paths


def write_corpus(folder: Path, train: Clips, dev: Clips | None = None, classes: int = 2) -> list[object]:
    """Gives the options with which egs/synth runs on it. No job reads its `eval`."""
    corpus, spare = folder / "corpus", Clips(2, 2)
    for seed, (name, clips) in enumerate({"train": train, "dev": dev or spare, "eval": spare}.items()):
        paths = clips.write(corpus / "audio" / name, seed)
        labels = {path.name: two_events(number, classes) for number, path in enumerate(paths)}
        (corpus / f"{name}.tsv").write_text(format_events(labels), encoding="utf-8")
    sets = f"data={{train: [train], dev: {'dev' if dev else 'null'}, test: []}}"
    return ["--corpus", corpus, "--workdir", folder / "work", "--set", sets]
