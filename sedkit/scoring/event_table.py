"""The events of many clips as columns, so that scoring needs no loop over clips."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sedkit.core.events import Event


@dataclass(frozen=True, slots=True)
class EventTable:
    """One row an event, in any order. `clip` and `label` are indices, and times are seconds."""

    clip: NDArray[np.int64]
    label: NDArray[np.int64]
    onset: NDArray[np.float64]
    offset: NDArray[np.float64]

    @classmethod
    def from_clips(cls, clips: Iterable[Sequence[Event]], classes: Sequence[str]) -> EventTable:
        """`classes` must hold every event's label."""
        lists = list(clips)
        events = [event for clip in lists for event in clip]
        index = {label: number for number, label in enumerate(classes)}
        return cls(
            np.repeat(np.arange(len(lists)), [len(clip) for clip in lists]),
            np.array([index[event.label] for event in events], dtype=np.int64),
            np.array([event.onset for event in events], dtype=np.float64),
            np.array([event.offset for event in events], dtype=np.float64),
        )

    def __len__(self) -> int:
        return len(self.clip)

    def __getitem__(self, rows: NDArray | slice) -> EventTable:
        """The rows that a mask, an array of indices or a slice picks."""
        return EventTable(self.clip[rows], self.label[rows], self.onset[rows], self.offset[rows])
