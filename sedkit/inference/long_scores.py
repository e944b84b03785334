"""Decoding hours of scores of many classes, which would not fit beside the model in memory."""

from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.inference.model import Model
from sedkit.inference.windows import Matrix

HELD_BYTES = 1 << 23
VALUE_BYTES = 4


class LongScores:
    """A recording's scores, kept in a file. Each stretch lies there column by column."""

    def __init__(self, model: Model, file: IO[bytes]) -> None:
        self.model, self.file = model, file
        self.lengths: list[int] = []
        self.tags: list[Matrix] = []
        self.width = 0

    def append(self, stretch: Scores) -> None:
        assert stretch.tags is not None
        self.file.write(stretch.values.T.tobytes())
        self.lengths.append(len(stretch.values))
        self.tags.append(stretch.tags)
        self.width = stretch.values.shape[1]

    def scores(self, duration: float, columns: slice = slice(None)) -> Scores:
        first, last, _ = columns.indices(self.width)
        values, start = np.empty((sum(self.lengths), last - first), np.float32), 0
        for length in self.lengths:
            self.file.seek(VALUE_BYTES * (start * self.width + first * length))
            stored = self.file.read(VALUE_BYTES * (last - first) * length)
            values[start : start + length] = np.frombuffer(stored, np.float32).reshape(-1, length).T
            start += length
        return Scores(values, self.model.grid, duration, np.max(self.tags, axis=0)[columns])

    def events(self, duration: float) -> list[Event]:
        """Time is never cut, so these are the events that decoding everything at once gives."""
        found = (model.decode([self.scores(duration, columns)])[0] for columns, model in self._few_classes())
        return sorted(event for decoded in found for event in decoded.events)

    def _few_classes(self) -> Iterator[tuple[slice, Model]]:
        """A rule reads its own class alone. Other decoders need every column of a frame."""
        about = self.model.description
        if not about.decoder.rules:
            yield slice(None), self.model
        step = max(HELD_BYTES // VALUE_BYTES // sum(self.lengths), 1)
        for first in range(0, len(about.decoder.rules), step):
            few = slice(first, first + step)
            own = replace(
                about,
                vocabulary=replace(about.vocabulary, classes=about.vocabulary.classes[few]),
                decoder=replace(about.decoder, rules=about.decoder.rules[few]),
            )
            yield few, replace(self.model, description=own)
