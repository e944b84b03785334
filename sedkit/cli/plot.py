"""`sedkit plot`"""

import argparse
import logging
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sedkit.core.errors import InputError
from sedkit.io.audio import stream_audio
from sedkit.io.files import write_text
from sedkit.reports.clip_picture import clip_picture
from sedkit.reports.lanes import Mark, Stretch
from sedkit.reports.page import HOW_TO_LISTEN, clip_figure, note, page
from sedkit.reports.sound import LONGEST_HEARD, sound_of

logger = logging.getLogger(__name__)

SUFFIXES = (".png", ".pdf", ".svg", ".html")
MOST_LANES = 30
SHORTEST = 0.01  # seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a model.safetensors from a recipe")
    add("audio", metavar="AUDIO", type=Path)
    add("-o", "--output", metavar="OUT", type=Path, help=f"{', '.join(SUFFIXES)} (default: AUDIO's name.png)")
    add("--start", metavar="SECONDS", type=float, default=0.0, help="draw from here")
    add("--end", metavar="SECONDS", type=float, default=math.inf, help="and up to here")
    add("--device", help="cpu, cuda or cuda:N (default: CUDA when there is one)")


def run(args: argparse.Namespace) -> int:
    output = args.output or Path(f"{args.audio.stem}.png")
    if output.suffix.lower() not in SUFFIXES or output.is_dir():
        raise InputError.at(output, None, f"-o takes the name of a file that ends in {', '.join(SUFFIXES)}")
    if not 0 <= args.start <= args.end - SHORTEST:
        raise InputError(f"--start must be 0 or more, and --end at least {SHORTEST} s after it")
    rate, blocks = stream_audio(args.audio)
    from sedkit.inference.detector import Detector  # torch is slow to import, and --help needs none

    detector = Detector.load(args.model, args.device)
    scores = detector.scores(args.audio)
    start, end = args.start, min(args.end, scores.duration)
    if round(start * rate) >= round(end * rate):
        raise InputError.at(args.audio, None, f"it lasts {scores.duration:g} s, so --start is past its end")
    detected = [Mark(event) for event in detector.model.decode([scores])[0].events]
    stretch = Stretch(
        start, end, scores, detector.model.description.vocabulary, detected, most_lanes=MOST_LANES
    )
    sound = sound_of(between(blocks, round(start * rate), round(end * rate)), rate, end - start)
    if output.suffix.lower() == ".html":
        advice = f"To listen, choose at most {LONGEST_HEARD:g} s with --start and --end."
        parts = [
            note(HOW_TO_LISTEN if sound.mp3 else advice),
            clip_figure(args.audio.name, f"Events in the whole file: {len(detected)}", stretch, sound),
        ]
        write_text(output, page(args.audio.name, f"Model: {args.model}", {}, {"Detections": parts}))
    else:
        from sedkit.reports.picture_files import save_drawing  # matplotlib is slow to import too

        save_drawing(clip_picture(args.audio.name, stretch, sound), output)
    logger.info("wrote %s", output)
    return 0


def between(blocks: Iterable[np.ndarray], first: int, last: int) -> Iterator[np.ndarray]:
    """The samples from `first` up to `last`."""
    position = 0
    for block in blocks:
        if position + len(block) > first:
            yield block[max(first - position, 0) : last - position]
        position += len(block)
        if position >= last:
            return
