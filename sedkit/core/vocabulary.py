"""The numbering of classes and tokens."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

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
