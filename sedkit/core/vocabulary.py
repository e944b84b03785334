"""The numbering of classes and tokens."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.tokens import MIDDLE, OFFSET, ONSET, split_token


@dataclass(frozen=True)
class Vocabulary:
    """Each class has one token for each of `endings`. Token 0 is CTC's blank."""

    classes: tuple[str, ...]
    endings: tuple[str, ...] = (ONSET, OFFSET)

    @classmethod
    def for_labels(cls, classes: Iterable[str], labels: Iterable[Labels], middle: bool = False) -> Vocabulary:
        """Plain tokens if the sequences hold those (phones, say), else boundary tokens."""
        used = {split_token(token)[1] for known in labels for token in known.sequence or ()}
        if "" in used and len(used) > 1:
            raise InputError("some clips have plain tokens, and others have times or boundary tokens")
        if "" in used:
            return cls(tuple(classes), ("",))
        return cls(tuple(classes), (ONSET, OFFSET, MIDDLE) if middle or MIDDLE in used else (ONSET, OFFSET))

    @property
    def has_boundaries(self) -> bool:
        return ONSET in self.endings

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return ("<blank>", *(label + ending for label in self.classes for ending in self.endings))

    @cached_property
    def class_index(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.classes)}

    @cached_property
    def token_index(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens) if index}

    def by_class(self, values: Mapping[str, int]) -> NDArray[np.int64]:
        row = np.zeros(len(self.classes), np.int64)
        row[[self.class_index[label] for label in values]] = list(values.values())
        return row

    def tag_row(self, labels: Labels) -> NDArray[np.float32]:
        return self.by_class(dict.fromkeys(labels.tags or (), 1)).astype(np.float32)

    def activity(self, events: Sequence[Event], frames: int, grid: FrameGrid) -> NDArray[np.float32]:
        """(frames, classes) of 0 and 1. An event shorter than a frame still gets one."""
        activity = np.zeros((frames, len(self.classes)), np.float32)
        edges = grid.nearest_edge([event[:2] for event in events]).tolist()
        for event, (start, stop) in zip(events, edges, strict=True):
            start = min(start, frames - 1) if start <= frames else frames  # not if it is past the end
            activity[start : max(stop, start + 1), self.class_index[event.label]] = 1.0
        return activity
