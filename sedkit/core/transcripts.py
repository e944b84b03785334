"""What a transcript holds. A plain string is a token, taken literally whatever its characters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class OptionalWord:
    """A word that counts as correct when the other side leaves it out: sclite's `(word)`."""

    word: str


@dataclass(frozen=True, slots=True)
class Alternation:
    """Any one of several readings: sclite's `{ a / b c / @ }`. An empty branch is `@`, no word."""

    branches: tuple[Transcript, ...]


Item = str | OptionalWord | Alternation
Transcript = Sequence[Item]
