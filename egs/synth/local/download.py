"""Generates the corpus: audio/<set>/*.wav, timed events in <set>.tsv, and tags alone in <set>_tags.csv."""

from pathlib import Path

import numpy as np
import soundfile
from pydantic import NonNegativeInt, PositiveInt
from sounds import FAMILIES, RATE, at_unit_power, coloured_noise, faded

from sedkit import Event
from sedkit.io.event_tables import format_events

CLIP_SECONDS = 6


def download(
    target: Path,
    train: PositiveInt = 600,
    dev: PositiveInt = 100,
    eval: PositiveInt = 150,
    seed: NonNegativeInt = 0,
) -> None:
    for number, (name, clips) in enumerate({"train": train, "dev": dev, "eval": eval}.items()):
        (target / "audio" / name).mkdir(parents=True)
        labels = {}
        for index in range(clips):
            file = f"{name}_{index:04}.wav"
            samples, labels[file] = scene(np.random.default_rng([seed, number, index]))
            soundfile.write(target / "audio" / name / file, samples, RATE)
        (target / f"{name}.tsv").write_text(format_events(labels), encoding="utf-8")
        tags = (f"{file},{';'.join(sorted({e.label for e in own}))}\n" for file, own in labels.items())
        (target / f"{name}_tags.csv").write_text("".join(["filename,tags\n", *tags]), encoding="utf-8")


def scene(rng: np.random.Generator) -> tuple[np.ndarray, list[Event]]:
    """Up to three families, which may overlap, 0 to 15 dB above a coloured noise."""
    slope = rng.uniform(0.2, 0.8)
    mix = at_unit_power(coloured_noise(rng, CLIP_SECONDS * RATE, lambda hz: (hz + 100) ** -slope))
    events = []
    for label in rng.choice(list(FAMILIES), rng.choice(4, p=[0.05, 0.35, 0.4, 0.2]), replace=False):
        make, most = FAMILIES[label]
        sound = faded(make(rng)) * 10 ** (rng.uniform(0, 15) / 20)
        period = len(sound) + round(rng.uniform(0.45, 0.8) * RATE)
        repeats = rng.integers(2, most + 1) if most > 1 else 1
        first = rng.integers(len(mix) - len(sound) - (repeats - 1) * period)
        for start in range(first, first + repeats * period, period):
            mix[start : start + len(sound)] += sound
            events.append(Event(start / RATE, (start + len(sound)) / RATE, str(label)))
    return mix * rng.uniform(0.1, 0.9) / np.abs(mix).max(), sorted(events)
