"""What is known about a clip, and how each level follows from the one above it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from sedkit.core.events import Event
from sedkit.core.tokens import MIDDLE, ONSET, split_token, timed_tokens

Level = Literal["events", "sequence", "counts", "tags"]
LEVELS: tuple[Level, ...] = ("events", "sequence", "counts", "tags")


@dataclass(frozen=True, slots=True)
class Labels:
    """A level is None when it is not annotated, and empty when it is annotated and holds nothing.

    Build one with the `from_…` methods, which fill in every weaker level. `Labels()` is unlabelled.
    """

    events: tuple[Event, ...] | None = None
    sequence: tuple[str, ...] | None = None
    counts: Mapping[str, int] | None = None
    tags: frozenset[str] | None = None

    @classmethod
    def from_events(cls, events: Iterable[Event]) -> Labels:
        timed = tuple(sorted(events))
        weaker = cls.from_sequence(token for _, token in timed_tokens(timed))
        return cls(timed, weaker.sequence, weaker.counts, weaker.tags)

    @classmethod
    def from_sequence(cls, tokens: Iterable[str]) -> Labels:
        sequence = tuple(tokens)
        counts = Counter(label for label, ending in map(split_token, sequence) if ending in (ONSET, ""))
        weaker = cls.from_counts(counts)
        return cls(None, sequence, weaker.counts, weaker.tags)

    @classmethod
    def from_counts(cls, counts: Mapping[str, int]) -> Labels:
        present = {label: count for label, count in counts.items() if count}
        return cls(counts=present, tags=frozenset(present))

    @classmethod
    def from_tags(cls, tags: Iterable[str]) -> Labels:
        return cls(tags=frozenset(tags))

    @property
    def level(self) -> Level | None:
        """The strongest level that is annotated."""
        return next((level for level in LEVELS if getattr(self, level) is not None), None)

    @property
    def scored_tokens(self) -> list[str]:
        """The sequence without its middle tokens, which only help training."""
        return [token for token in self.sequence or () if not token.endswith(MIDDLE)]

    def at_most(self, level: Level) -> Labels:
        """These labels with everything stronger than `level` forgotten."""
        if self.level is None or LEVELS.index(self.level) >= LEVELS.index(level):
            return self
        return Labels(**{kept: getattr(self, kept) for kept in LEVELS[LEVELS.index(level) :]})

    def joined(self, other: Labels) -> Labels:
        """The labels of two clips played at once: as much as both of them tell."""
        if self.events is not None and other.events is not None:
            return Labels.from_events(self.events + other.events)
        if (
            self.counts is not None
            and other.counts is not None
            and self.counts.keys().isdisjoint(other.counts)
        ):
            # Two events of one class could overlap and sound as one, so shared classes give tags only.
            return Labels.from_counts({**self.counts, **other.counts})
        if self.tags is not None and other.tags is not None:
            return Labels.from_tags(self.tags | other.tags)
        return Labels()
