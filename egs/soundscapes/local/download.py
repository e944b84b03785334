"""Mixes the corpus, in the layout of DCASE 2018 task 4. Training, dev and eval share no source recording."""

from pathlib import Path
from typing import Annotated

import numpy as np
import soundfile
from mixing import Mixer
from pydantic import Field, NonNegativeInt, PositiveFloat
from sources import Sources

from sedkit import Event, InputError
from sedkit.io.files import write_text
from sedkit.io.tables import format_rows

FOLDS = "12345"
# Each set's audio folder and table, its clips, and its places in `folds`. `test` is the task's dev set.
SETS = {
    "weak": ("train/weak", "train/weak.csv", 1578, (0, 1)),
    "unlabel_in_domain": ("train/unlabel_in_domain", "train/unlabel_in_domain.csv", 3000, (0, 1, 2)),
    "test": ("test", "test/test.csv", 288, (3,)),
    "eval": ("eval", "eval/eval.csv", 880, (4,)),
}

Clips = dict[str, list[Event]]


def download(
    target: Path,
    sources: Path = Path("downloads/sources"),
    seed: NonNegativeInt = 0,
    rate: Annotated[int, Field(ge=8000)] = 16000,
    scale: PositiveFloat = 1.0,
    folds: int = int(FOLDS),
) -> None:
    if sorted(str(folds)) != list(FOLDS):
        raise InputError(f"download.folds is {folds}, but must be the digits of {FOLDS} in some order")
    recordings = Sources(sources, rate)
    for number, (name, (folder, table, count, places)) in enumerate(SETS.items()):
        rng = np.random.default_rng([seed, number])
        ambience = [it for index, it in enumerate(recordings.ambience) if index % len(FOLDS) in places]
        mixer = Mixer(recordings.sounds_in([str(folds)[place] for place in places]), ambience, rate, rng)
        (target / "audio" / folder).mkdir(parents=True)
        clips: Clips = {}
        for _ in range(round(count * scale)):
            file = f"Y{rng.bytes(5).hex()}_0.000_10.000.wav"
            samples, clips[file] = mixer.soundscape()
            soundfile.write(target / "audio" / folder / file, samples, rate, subtype="PCM_16")
        rows = {"weak": tag_rows, "unlabel_in_domain": name_rows}.get(name, timed_rows)
        write_text(target / "metadata" / table, format_rows(rows(clips)))
        if rows is not timed_rows:
            write_text(target / "metadata" / "oracle" / f"{name}.tsv", format_rows(timed_rows(clips)))


def timed_rows(clips: Clips) -> list[list[str]]:
    rows = [["filename", "onset", "offset", "event_label"]]
    for file, events in clips.items():
        rows += [[file, f"{e.onset:.3f}", f"{e.offset:.3f}", e.label] for e in events] or [[file, "", "", ""]]
    return rows


def tag_rows(clips: Clips) -> list[list[str]]:
    tags = ([file, ",".join(sorted({event.label for event in events}))] for file, events in clips.items())
    return [["filename", "event_labels"], *tags]


def name_rows(clips: Clips) -> list[list[str]]:
    return [[name] for name in ("filename", *clips)]
