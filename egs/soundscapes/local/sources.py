"""The recordings that are mixed: ESC-10's sounds, and the NIPS4B field recordings that hold no call."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from sedkit import InputError
from sedkit.core.errors import listed
from sedkit.io.audio import find_audio, read_audio

# Each class, and its folder in ESC-10. A folder named for the class serves too.
FOLDERS = {
    "Baby_cry": "004 - Baby cry",
    "Chainsaw": "008 - Chainsaw",
    "Clock_tick": "005 - Clock tick",
    "Dog": "001 - Dog bark",
    "Fire": "010 - Fire crackling",
    "Helicopter": "007 - Helicopter",
    "Rain": "002 - Rain",
    "Rooster": "009 - Rooster",
    "Sea_waves": "003 - Sea waves",
    "Sneeze": "006 - Person sneeze",
}
RECORDINGS_A_CLASS = 40
SUSTAINED = {"Rain", "Sea_waves", "Clock_tick", "Helicopter", "Chainsaw", "Fire"}
# NIPS4B's untagged training recordings, less those that egs/nips4b scores on.
QUIET = (
    *(30, 72, 79, 102, 109, 112, 116, 117, 146, 163, 184, 186, 203, 206, 209, 211, 214, 232, 235, 239),
    *(247, 271, 289, 294, 303, 310, 311, 327, 330, 341, 349, 360, 366, 371, 389, 390, 397, 426, 431, 463),
    *(471, 477, 490, 498, 499, 501, 511, 513, 526, 559, 569, 574, 575, 578, 582, 594, 616, 632, 669, 670),
)
ADVICE = """Fetch both sources, and unpack them anywhere under this folder or that of download.sources:
  https://github.com/karoldvl/ESC-10/archive/master.zip
  http://sabiod.univ-tln.fr/nips4b/media/birds/NIPS4B_BIRD_CHALLENGE_TRAIN_TEST_WAV.tar.gz"""

LEVELS_A_SECOND = 50
LONGEST_PAUSE, SHORTEST_SOUND = 13, 5  # in steps from one level to the next

Span = tuple[int, int]  # samples


class Sound(NamedTuple):
    samples: np.ndarray
    spans: list[Span]  # where it is heard


class Sources:
    def __init__(self, folder: Path, rate: int) -> None:
        files = find_audio(folder) if folder.is_dir() else []
        classes = {
            label: [path for path in files if path.parent.name in (label, name)]
            for label, name in FOLDERS.items()
        }
        numbered = ((re.fullmatch(r"(?:nips4b_birds_trainfile)?(\d{3})", path.stem), path) for path in files)
        places = {int(match[1]): path for match, path in numbered if match}
        faults = [
            f"{len(paths)} of ESC-10's {RECORDINGS_A_CLASS} recordings in '{FOLDERS[label]}'"
            for label, paths in classes.items()
            if len(paths) != RECORDINGS_A_CLASS
        ] + [f"no nips4b_birds_trainfile{number:03}.wav" for number in QUIET if number not in places]
        if faults:
            raise InputError.at(folder, None, f"found {listed(faults, 2)}.\n{ADVICE}")
        self.ambience = [loaded(places[number], rate) for number in QUIET]
        self.sounds = {
            label: {path.name: with_spans(loaded(path, rate), rate, label in SUSTAINED) for path in paths}
            for label, paths in classes.items()
        }

    def sounds_in(self, folds: list[str]) -> dict[str, list[Sound]]:
        """An ESC-10 file's name starts with its fold."""
        return {
            label: [sound for name, sound in sounds.items() if name[0] in folds and sound.spans]
            for label, sounds in self.sounds.items()
        }


def loaded(path: Path, rate: int) -> np.ndarray:
    samples, own_rate = read_audio(path)
    return soxr.resample(samples.mean(axis=1), own_rate, rate)


def with_spans(samples: np.ndarray, rate: int, sustained: bool) -> Sound:
    """The stretches within 22 dB of the loudest 20 ms. A sustained sound has one, down to 40 dB."""
    hop = rate // LEVELS_A_SECOND
    power = np.square(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(axis=1)
    loud = np.flatnonzero(power > power.max() * 10 ** (-4.0 if sustained else -2.2))
    if sustained:
        runs = [loud]
    else:
        runs = np.split(loud, np.flatnonzero(np.diff(loud) > LONGEST_PAUSE) + 1)
        runs = [run for run in runs if run[-1] - run[0] >= SHORTEST_SOUND]
    return Sound(samples, [(run[0] * hop, (run[-1] + 1) * hop) for run in runs])
