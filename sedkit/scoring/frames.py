"""Frame accuracy of a monophonic model (Wang 2017, section 3.1)."""

from collections.abc import Iterable, Sequence

import numpy as np

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.core.vocabulary import Vocabulary


def frame_accuracy(
    clips: Iterable[Scores], references: Iterable[Sequence[Event]], vocabulary: Vocabulary
) -> float:
    """A frame is right if its top class is any that is on. The background takes what the classes leave."""
    right = frames = 0
    for clip, events in zip(clips, references, strict=True):
        on = vocabulary.activity(events, len(clip.values), clip.grid) > 0
        allowed = np.column_stack([~on.any(axis=1), on])
        top = np.column_stack([1 - clip.values.sum(axis=1), clip.values]).argmax(axis=1)
        right, frames = right + int(allowed[np.arange(len(top)), top].sum()), frames + len(top)
    return right / frames
