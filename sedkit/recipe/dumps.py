"""Reading the features that stage 2 wrote."""

import json
from collections.abc import Container, Iterator
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from sedkit.core.clips import Clip
from sedkit.core.grid import FrameGrid
from sedkit.features.normalisation import Moments
from sedkit.io.archives import Archive
from sedkit.io.files import write_json
from sedkit.io.kaldi_tables import read_lines


def channel_key(clip_id: str, channel: int) -> str:
    """The first channel has the clip's id. No id holds `%c`, as ids write % as %25."""
    return f"{clip_id}%channel{channel + 1}" if channel else clip_id


def channel_keys(clip: Clip, archive: Container[str]) -> tuple[str, ...]:
    return tuple(takewhile(archive.__contains__, (channel_key(clip.id, channel) for channel in count())))


class Dump:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.archive = Archive(folder / "feats.scp")
        self.grid = FrameGrid(**json.loads((folder / "grid.json").read_bytes()))
        self.frames = {line.key: int(line.rest) for line in read_lines(folder / "utt2num_frames", [])}
        self.moments = read_moments(folder / "moments.json")

    def channels(self, clip: Clip) -> list[Iterator[np.ndarray]]:
        """Each channel as a stream of blocks."""
        return [self.archive.blocks(key, 0, self.frames[key]) for key in channel_keys(clip, self.archive)]


def write_moments(path: Path, moments: Moments) -> None:
    write_json(
        path, {"count": moments.count, "mean": moments.centre.tolist(), "squares": moments.squares.tolist()}
    )


def read_moments(path: Path) -> Moments:
    stored = json.loads(path.read_bytes())
    return Moments(stored["count"], np.array(stored["mean"]), np.array(stored["squares"]))
