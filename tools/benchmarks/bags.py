"""Rare events learned from long recordings that have only tags, and the memory that it takes.

Generates recordings in which three kinds of sound are common and unlabelled, and three are rare, then runs
egs/synth on them. Other options go to its run.sh.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import soundfile
from stage_costs import EGS, print_costs, stage_costs

from sedkit import Event
from sedkit.io.event_tables import format_events

sys.path.insert(0, str(EGS / "synth/local"))
from sounds import FAMILIES, RATE, at_unit_power, coloured_noise, faded

RARE, COMMON = ("Bleat", "Chirp", "Knock"), ("Alarm", "Motor", "Steam")
TRAINING_EVENTS, SCORED_EVENTS = 5, 30  # of each rare class that a recording has
COMMON_A_MINUTE = 15


def write_recording(path: Path, minutes: int, rare: list[str], rng: np.random.Generator) -> list[Event]:
    """Each has a background of its own, whose level drifts. Sounds are 0 to 15 dB above it."""
    slope, minute = rng.uniform(0.2, 0.8), 60 * RATE
    noise = at_unit_power(coloured_noise(rng, 2 * minute, lambda hz: (hz + 100) ** -slope))
    common = [faded(FAMILIES[label][0](rng)) for label in COMMON * 30]
    levels = 0.01 * np.exp(np.cumsum(rng.normal(0, 0.05, minutes + 1)))
    when, events = rng.integers(minutes, size=len(rare)), []
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for number in range(minutes):
            mix = noise[rng.integers(minute) :][:minute].copy()
            sounds = [(None, common[index]) for index in rng.integers(len(common), size=COMMON_A_MINUTE)]
            sounds += [(rare[i], faded(FAMILIES[rare[i]][0](rng))) for i in np.flatnonzero(when == number)]
            for label, sound in sounds:
                start = int(rng.integers(minute - len(sound)))
                mix[start : start + len(sound)] += sound * 10 ** (rng.uniform(0, 15) / 20)
                onset = 60 * number + start / RATE
                events += [Event(onset, onset + len(sound) / RATE, label)] if label else []
            file.write(np.clip(mix * np.linspace(*levels[number : number + 2], minute), -1, 1))
    return sorted(events)


def write_corpus(folder: Path, recordings: int, minutes: int, seed: int) -> None:
    """Each rare class is in half of the training recordings. Dev and eval are an hour each, in four parts."""
    training = [[label for bit, label in enumerate(RARE) if n >> bit & 1] for n in range(recordings)]
    scored = 15, [[*RARE] * (SCORED_EVENTS // 4)] * 4
    sets = {"train": (minutes, [tags * TRAINING_EVENTS for tags in training]), "dev": scored, "eval": scored}
    for number, (name, (length, contents)) in enumerate(sets.items()):
        (audio := folder / "audio" / name).mkdir(parents=True)
        labels = {}
        for index, rare in enumerate(contents):
            rng, file = np.random.default_rng([seed, number, index]), f"{name}_{index:03}.wav"
            labels[file] = write_recording(audio / file, length, rare, rng)
        (folder / f"{name}.tsv").write_text(format_events(labels), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="takes 160 MB for each hour")
    parser.add_argument("--recordings", type=int, default=16)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    args, others = parser.parse_known_args()
    if not (corpus := args.folder / "corpus").exists():
        write_corpus(corpus, args.recordings, args.minutes, args.seed)
    options = ["--corpus", corpus, "--workdir", args.folder / "work", "--tag", "bags", *others]
    print_costs(f"{args.recordings} of {args.minutes} min", stage_costs("synth", options))
    score = json.loads((args.folder / "work/exp/bags/eval/score.json").read_bytes())
    print(f"event macro F1 on eval: {100 * score['event']['macro_f1']:.1f}")


if __name__ == "__main__":
    main()
