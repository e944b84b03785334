"""What becomes of a clip that is too long to learn from whole."""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from sedkit.core.errors import InputError, listed
from sedkit.core.grid import FrameGrid
from sedkit.core.settings.training import TrainingSettings
from sedkit.training.examples import Example, Keyframes, cut_at_silences

logger = logging.getLogger(__name__)

LONG_SECONDS = 75.0  # detection still hears this much as one window
PIECE_SECONDS = 10.0


def piece_frames(settings: TrainingSettings, grid: FrameGrid) -> int:
    """How much of a long clip the network hears at once."""
    return max(min(settings.cut_frames or grid.frames_in(PIECE_SECONDS), grid.frames_in(LONG_SECONDS)), 1)


def bounded(
    examples: Sequence[Example], read: Collection[str], settings: TrainingSettings, grid: FrameGrid
) -> list[Example]:
    """Long clips cut, or marked as bags, by the strongest of their labels that the losses `read`."""
    longest, piece = grid.frames_in(LONG_SECONDS), piece_frames(settings, grid)
    kept, pieces, untimed = [], list[Example](), []
    for example in examples:
        labels = example.labels
        if example.frames <= longest:
            kept.append(example)
            continue
        usable = {level for level in read if getattr(labels, level) is not None}
        if labels.events is not None or not usable:
            pieces += pieces_of(example, piece, grid)
        elif usable - {"tags"} and example.frames <= settings.batch_frames:
            kept.append(example)
        elif "tags" in usable:
            kept.append(replace(example, labels=labels.at_most("tags"), bag=True))
            untimed += [example.id] * (labels.level != "tags")
        else:
            raise InputError(
                f"'{example.id}' has {example.frames} frames, and with no times its {labels.level} can only"
                f" be learned whole: raise training.batch_frames from {settings.batch_frames}, or label"
                " shorter segments"
            )
    if untimed:
        cause = "are too long for their counts or sequences, so only their tags are used"
        logger.warning("%d clips %s: %s", len(untimed), cause, listed(untimed))
    return kept + with_events_repeated(pieces)


def pieces_of(example: Example, longest: int, grid: FrameGrid) -> Iterator[Example]:
    """Times and keyframes hold for a piece. No other label does."""
    if example.labels.events is not None:
        pieces = cut_at_silences(example, longest, grid)
    else:
        frames = math.ceil(example.frames / math.ceil(example.frames / longest))
        pieces = (
            replace(example.part(start, frames), id=f"{example.id}[{start * grid.seconds:.1f}s]")
            for start in range(0, example.frames, frames)
        )
    for piece in pieces:
        if example.keyframes:
            begin = (piece.first - example.first) * grid.seconds
            times, distributions = example.keyframes
            inside = slice(*np.searchsorted(times, [begin, begin + piece.frames * grid.seconds]))
            own = Keyframes(times[inside] - begin, distributions[inside])
            piece = replace(piece, keyframes=own if len(own.times) else None)
        yield piece


def with_events_repeated(pieces: list[Example]) -> list[Example]:
    """Hours of timed audio can be nearly all background. Pieces with events come about as often as that."""
    eventful = [piece for piece in pieces if piece.labels.events]
    empty = sum(piece.labels.events == () for piece in pieces)
    return pieces + eventful * (empty // max(len(eventful), 1) - 1)
